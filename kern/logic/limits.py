"""Sizes past which input is refused. docs/reference/smtlib.md lists them for users."""

MAX_FILE_BYTES = 64 * 2**20
MAX_CERTIFICATE_BYTES = 512 * 2**20
MAX_NUMERAL_DIGITS = 100_000
# Of a number that kern works out. A few dozen nested products can each double its length.
MAX_NUMBER_BITS = 2**20
MAX_BIT_WIDTH = 65_536
MAX_EXPONENT_BITS = 24
# Small enough that code may recurse over sorts.
MAX_SORT_SIZE = 200
# Terms that define-fun may unfold into, beyond those written in the file.
MAX_EXPANSION_TERMS = 1_000_000
