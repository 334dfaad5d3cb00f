"""The theory of Unicode strings. Python's strings are sequences of code points too, in the same order."""

from kern.checker.models.operations import OPERATIONS, Undetermined, operation
from kern.checker.models.regexes import Regex
from kern.logic.limits import MAX_NUMERAL_DIGITS
from kern.logic.numerals import parse_integer, show_rational
from kern.logic.operators import MAX_CODE_POINT
from kern.logic.terms import Term

# A few dozen nested terms can each double a string.
MAX_LENGTH = 2**26


def _join(separator: str, *pieces: str) -> str:
    if sum(map(len, pieces)) + len(separator) * (len(pieces) - 1) > MAX_LENGTH:
        raise Undetermined(f"a string has more than {MAX_LENGTH:,} characters")
    return separator.join(pieces)


def _all_digits(word: str) -> bool:
    return word.isascii() and word.isdigit()


@operation("str.to_int")
def _to_integer(_: Term, word: str) -> int:
    if not _all_digits(word):
        return -1
    if len(word) > MAX_NUMERAL_DIGITS:
        raise Undetermined(f"a string of more than {MAX_NUMERAL_DIGITS:,} digits is read as a number")
    return parse_integer(word)


@operation("str.substr")
def _substring(_: Term, word: str, start: int, length: int) -> str:
    return word[start : start + length] if start >= 0 and length > 0 else ""


@operation("str.indexof")
def _index(_: Term, word: str, pattern: str, start: int) -> int:
    return word.find(pattern, start) if 0 <= start <= len(word) else -1


@operation("str.replace")
def _replace(_: Term, word: str, pattern: str, replacement: str) -> str:
    return _join(replacement, *(word.split(pattern, 1) if pattern else ("", word)))


@operation("str.replace_all")
def _replace_all(_: Term, word: str, pattern: str, replacement: str) -> str:
    return _join(replacement, *word.split(pattern)) if pattern else word


@operation("str.replace_re")
def _replace_match(_: Term, word: str, regex: Regex, replacement: str) -> str:
    match = (0, 0) if "" in regex else next(regex.matches(word), None)
    return word if match is None else _join(replacement, word[: match[0]], word[match[1] :])


@operation("str.replace_re_all")
def _replace_matches(_: Term, word: str, regex: Regex, replacement: str) -> str:
    kept, position = [], 0
    for start, end in regex.matches(word):
        kept.append(word[position:start])
        position = end
    return _join(replacement, *kept, word[position:])


OPERATIONS.update(
    {
        "string": lambda term: term.params[0],
        "str.++": lambda _, *words: _join("", *words),
        "str.len": lambda _, word: len(word),
        "str.<": lambda _, left, right: left < right,
        "str.<=": lambda _, left, right: left <= right,
        "str.at": lambda term, word, position: _substring(term, word, position, 1),
        "str.prefixof": lambda _, prefix, word: word.startswith(prefix),
        "str.suffixof": lambda _, suffix, word: word.endswith(suffix),
        "str.contains": lambda _, word, part: part in word,
        "str.is_digit": lambda _, word: len(word) == 1 and _all_digits(word),
        "str.code_at": lambda _, word, position: ord(word[position]) if 0 <= position < len(word) else -1,
        "str.count": lambda _, word, letter: word.count(letter) if len(letter) == 1 else 0,
        "str.to_code": lambda _, word: ord(word) if len(word) == 1 else -1,
        "str.from_code": lambda _, code: chr(code) if 0 <= code <= MAX_CODE_POINT else "",
        "str.from_int": lambda _, number: show_rational(number) if number >= 0 else "",
    }
)
