"""Z3's operators beyond the standard, which the tools that are built on it write. Each is defined from it."""

from collections.abc import Callable, Sequence
from functools import partial

from kern.logic.derived import NUMBERS, Standard, build
from kern.logic.errors import IllFormed
from kern.logic.operators import OPERATORS
from kern.logic.sorts import INT, REAL, STRING
from kern.logic.terms import Term, Terms
from kern.smtlib.lambdas import array_of, elements, everywhere
from kern.smtlib.unsupported import Unsupported

_GREATEST_POWER = 1024


def _width(*words: Term) -> int:
    return OPERATORS["bvand"].result(tuple(word.sort for word in words * 2), ()).width


def _product_fits(is_upper: bool, terms: Terms, left: Term, right: Term) -> Term:
    """Whether the exact signed product respects one of its two bounds."""
    width = _width(left, right)
    exact = terms.apply("bvmul", *(build(terms, "sign_extend", [each], [width]) for each in (left, right)))
    least = build(terms, "sign_extend", [terms.bit_vector(1 << width - 1, width)], [width])
    return terms.apply("bvsle", *((exact, terms.apply("bvnot", least)) if is_upper else (least, exact)))


def _rotated(forth: str, back: str, terms: Terms, word: Term, amount: Term) -> Term:
    width = terms.bit_vector(_width(word, amount), word.sort.width)
    places = terms.apply("bvurem", amount, width)
    wrapped = terms.apply(back, word, terms.apply("bvsub", width, places))
    return terms.apply("bvor", terms.apply(forth, word, places), wrapped)


def _is_clear(terms: Terms, word: Term) -> Term:
    return build(terms, "bvcomp", [word, terms.bit_vector(0, _width(word))])


def _from_bits(terms: Terms, *bits: Term) -> Term:
    one, zero = terms.bit_vector(1, 1), terms.bit_vector(0, 1)
    return build(terms, "concat", [terms.apply("ite", bit, one, zero) for bit in reversed(bits)])


def _remainder(terms: Terms, dividend: Term, divisor: Term) -> Term:
    """It has the divisor's sign, unlike C's."""
    modulus = terms.apply("mod", dividend, divisor)
    is_positive = terms.at_most(terms.number(0, INT), divisor)
    return terms.apply("ite", is_positive, modulus, build(terms, "-", [modulus]))


def _power(terms: Terms, base: Term, exponent: Term) -> Term:
    """Versions of Z3 differ on 0^0 and on negative exponents."""
    OPERATORS["*"].result((base.sort, exponent.sort), ())
    if exponent.op not in NUMBERS or exponent.params[0] not in range(1, _GREATEST_POWER + 1):
        raise Unsupported(f"a power whose exponent is not a whole number from 1 to {_GREATEST_POWER:,}")
    return build(terms, "*", [base] * exponent.params[0])


def _pointwise(combine: Callable[..., Term]) -> Callable[..., Term]:
    def mapped(terms: Terms, *arrays: Term) -> Term:
        element = combine(terms, *elements(terms, *arrays))
        return array_of(terms, arrays[0].sort.args[0], element)

    return mapped


# Each is as an entry of `STANDARD`. No name is reserved: a contract may declare it.
EXTENSIONS = {
    "iff": Standard(lambda t, a, b: -build(t, "xor", [a, b]), 0, 2),
    "rem": Standard(_remainder, 0, 2),
    "^": Standard(_power, 0, 2),
    "**": Standard(_power, 0, 2),
    "bvumul_noovfl": Standard(lambda t, a, b: -build(t, "bvumulo", [a, b]), 0, 2),
    "bvsmul_noovfl": Standard(partial(_product_fits, True), 0, 2),
    "bvsmul_noudfl": Standard(partial(_product_fits, False), 0, 2),
    "ext_rotate_left": Standard(partial(_rotated, "bvshl", "bvlshr"), 0, 2),
    "ext_rotate_right": Standard(partial(_rotated, "bvlshr", "bvshl"), 0, 2),
    "bvredor": Standard(lambda t, a: t.apply("bvnot", _is_clear(t, a)), 0, 1),
    "bvredand": Standard(lambda t, a: _is_clear(t, t.apply("bvnot", a)), 0, 1),
    "bit2bool": Standard(lambda t, n, a: t.equal(build(t, "extract", [a], [n, n]), t.bit_vector(1, 1)), 1, 1),
    "mkbv": Standard(_from_bits, 0, None),
    "union": Standard(_pointwise(lambda t, *members: t.any_of(members)), 0, None),
    "intersection": Standard(_pointwise(lambda t, *members: t.all_of(members)), 0, None),
    "complement": Standard(_pointwise(lambda t, a: t.apply("not", a)), 0, 1),
    "setminus": Standard(_pointwise(lambda t, a, b: t.apply("and", a, t.apply("not", b))), 0, 2),
    "subset": Standard(lambda t, a, b: everywhere(t, "=>", a, b), 0, 2),
}
# Each compares the weights of the formulas that hold with its first index. The others are the weights.
COUNTS = {"at-most": "<=", "at-least": ">=", "pble": "<=", "pbge": ">=", "pbeq": "="}


def counted(terms: Terms, name: str, formulas: Sequence[Term], indices: Sequence[int]) -> Term:
    bound, *weights = [*indices, *[1] * len(formulas)] if name.startswith("at-") else indices
    if len(weights) != len(formulas):
        raise IllFormed("takes one index" + ("" if name.startswith("at-") else ", and one for each argument"))
    zero = terms.number(0, INT)
    parts = [
        terms.apply("ite", f, terms.number(w, INT), zero) for f, w in zip(formulas, weights, strict=True)
    ]
    return build(terms, COUNTS[name], [build(terms, "+", parts), terms.number(bound, INT)])


def respelt(terms: Terms, name: str, args: Sequence[Term], indices: Sequence[int]) -> Term | None:
    """A standard operator, with a number of arguments or indices that only Z3 gives it."""
    if name in ("and", "or") and not args and not indices:
        return terms.true if name == "and" else terms.false
    if name == "re.loop" and len(indices) == 1:
        return terms.apply("re.++", build(terms, "re.^", args, indices), build(terms, "re.*", args))
    if name == "str.indexof" and len(args) == 2:
        return build(terms, name, [*args, terms.number(0, INT)], indices)
    if name == "seq.nth" and args and args[0].sort is STRING:
        raise Unsupported("`seq.nth` of a string, which is a character")
    if name == "to_fp" and len(args) == 3 and {arg.sort for arg in args[1:]} <= {INT, REAL}:
        raise Unsupported("`to_fp` of a significand and an exponent")
    return None
