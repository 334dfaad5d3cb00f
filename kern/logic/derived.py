"""The standard's operators, each defined from the core ones as the standard defines it."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial, reduce
from itertools import pairwise
from typing import NamedTuple

from kern.logic.errors import IllFormed
from kern.logic.numerals import is_oversized
from kern.logic.operators import MAX_CODE_POINT, OPERATORS, ROUNDING_MODES
from kern.logic.sorts import INT, REAL, bit_vector, floating_point
from kern.logic.terms import Term, Terms

Binary = Callable[[Terms, Term, Term], Term]
NUMBERS = ("int", "real")


class Standard(NamedTuple):
    build: Callable[..., Term]  # Takes the table, then the indices, then the arguments.
    indices: int
    arguments: int | None  # None: `build` takes any number from one up.


STANDARD: dict[str, Standard] = {}


def build(terms: Terms, name: str, args: Sequence[Term], indices: Sequence[int] = ()) -> Term:
    """The standard operator `name` applied to `args`."""
    return applied(terms, STANDARD[name], args, indices)


def applied(terms: Terms, standard: Standard, args: Sequence[Term], indices: Sequence[int]) -> Term:
    if len(indices) != standard.indices:
        raise IllFormed(f"takes {standard.indices} indices, but got {len(indices)}")
    if standard.arguments is None and not args:
        raise IllFormed("needs arguments")
    if standard.arguments not in (None, len(args)):
        plural = "" if standard.arguments == 1 else "s"
        raise IllFormed(f"takes {standard.arguments} argument{plural}, but got {len(args)}")
    return standard.build(terms, *indices, *args)


def _define(name: str, arguments: int | None, function: Callable[..., Term], indices: int = 0) -> None:
    STANDARD[name] = Standard(function, indices, arguments)


def _core(op: str, terms: Terms, *rest: Term) -> Term:
    indices = len(OPERATORS[op].params)
    return terms.make(op, rest[indices:], rest[:indices])


def _as_core(names: str, arguments: int | None) -> None:
    for name in names.split():
        _define(name, arguments, partial(_core, name), len(OPERATORS[name].params))


def _two_or_more(args: tuple[Term, ...]) -> tuple[Term, ...]:
    if len(args) < 2:
        raise IllFormed("takes 2 or more arguments, but got 1")
    return args


def _chainable(name: str, link: Binary) -> None:
    _define(name, None, lambda t, *args: t.all_of([link(t, a, b) for a, b in pairwise(_two_or_more(args))]))


def _left_associative(name: str, join: Binary) -> None:
    _define(name, None, lambda t, *args: reduce(partial(join, t), _two_or_more(args)))


def _associative(op: str, terms: Terms, *args: Term) -> Term:
    """Generated files often apply these to a single argument, which stands for itself."""
    if len(args) > 1:
        return terms.make(op, args)
    OPERATORS[op].result((args[0].sort,) * 2, ())
    return args[0]


for _name in "and or + * bvand bvor bvxor bvadd bvmul concat str.++ re.++ re.union re.inter".split():  # noqa: SIM905
    _define(_name, None, partial(_associative, _name))


# Core


def _xor(terms: Terms, left: Term, right: Term) -> Term:
    OPERATORS["=>"].result((left.sort, right.sort), ())
    return -terms.equal(left, right)


def _implies(terms: Terms, *args: Term) -> Term:
    return reduce(lambda then, given: terms.apply("=>", given, then), reversed(_two_or_more(args)))


_as_core("true", 0)
_as_core("not", 1)
_as_core("ite", 3)
_define("false", 0, lambda t: t.false)
_define("=>", None, _implies)
_define("distinct", None, lambda t, *args: -t.equal(*args) if len(args) == 2 else t.make("distinct", args))
_left_associative("xor", _xor)
_chainable("=", Terms.equal)


# Arithmetic


def _zero(terms: Terms, like: Term) -> Term:
    if like.sort not in (INT, REAL):
        raise IllFormed(f"takes Int or Real arguments, but got ({like.sort})")
    return terms.number(0, like.sort)


def negative(terms: Terms, term: Term) -> Term:
    if term.op in NUMBERS:
        return terms.number(-term.params[0], term.sort)
    return terms.apply("*", terms.number(-1, _zero(terms, term).sort), term)


def _minus(terms: Terms, first: Term, *rest: Term) -> Term:
    if not rest:
        return negative(terms, first)
    return terms.apply("+", first, *(negative(terms, term) for term in rest))


def _divide(terms: Terms, left: Term, right: Term) -> Term:
    if left.op == right.op == "real" and right.params[0]:
        quotient = Fraction(left.params[0], right.params[0])
        if not is_oversized(quotient):
            return terms.number(quotient, REAL)
    return terms.apply("/", left, right)


def _to_real(terms: Terms, term: Term) -> Term:
    if term.sort is REAL:
        return term
    return terms.number(term.params[0], REAL) if term.op == "int" else terms.apply("to_real", term)


def _divisible(terms: Terms, divisor: int, term: Term) -> Term:
    if not divisor:
        raise IllFormed("needs a positive index")
    return terms.equal(terms.apply("mod", term, terms.number(divisor, INT)), terms.number(0, INT))


_as_core("mod", 2)
_as_core("to_int", 1)
_define("-", None, _minus)
_define("abs", 1, lambda t, x: t.apply("ite", t.at_most(_zero(t, x), x), x, negative(t, x)))
_define("to_real", 1, _to_real)
_define("is_int", 1, lambda t, x: t.equal(t.apply("to_real", t.apply("to_int", x)), x))
_define("divisible", 1, _divisible, indices=1)
_left_associative("/", _divide)
_left_associative("div", lambda t, a, b: t.apply("div", a, b))
_chainable("<=", Terms.at_most)
_chainable("<", Terms.less)
_chainable(">=", lambda t, a, b: t.at_most(b, a))
_chainable(">", lambda t, a, b: t.less(b, a))

_as_core("select", 2)
_as_core("store", 3)


# Bit-vectors


def _width(*args: Term) -> int:
    sorts = [arg.sort for arg in args]
    if sorts[0].kind != "BitVec" or sorts[0] is not sorts[-1]:
        raise IllFormed(f"takes BitVec arguments of one width, but got ({' '.join(map(str, sorts))})")
    return sorts[0].width


def _extract(terms: Terms, high: int, low: int, term: Term) -> Term:
    return terms.make("extract", (term,), (high, low))


def _zero_extend(terms: Terms, extra: int, term: Term) -> Term:
    bit_vector(_width(term) + extra)
    return terms.apply("concat", terms.bit_vector(0, extra), term) if extra else term


def _repeat(terms: Terms, times: int, term: Term) -> Term:
    bit_vector(_width(term) * times)
    return terms.make("concat", (term,) * times) if times > 1 else term


def _rotate_left(terms: Terms, places: int, term: Term) -> Term:
    width = _width(term)
    kept = width - places % width
    if kept == width:
        return term
    return terms.apply("concat", _extract(terms, kept - 1, 0, term), _extract(terms, width - 1, kept, term))


def _is_negative(terms: Terms, term: Term) -> Term:
    top = _width(term) - 1
    return terms.equal(_extract(terms, top, top, term), terms.bit_vector(1, 1))


def _negated_if(terms: Terms, condition: Term, term: Term) -> Term:
    return terms.apply("ite", condition, terms.apply("bvneg", term), term)


def _on_magnitudes(terms: Terms, op: str, *args: Term) -> Term:
    return terms.apply(op, *(_negated_if(terms, _is_negative(terms, arg), arg) for arg in args))


def _signs_differ(terms: Terms, left: Term, right: Term) -> Term:
    return -terms.equal(_is_negative(terms, left), _is_negative(terms, right))


def _signed_quotient(terms: Terms, left: Term, right: Term) -> Term:
    return _negated_if(terms, _signs_differ(terms, left, right), _on_magnitudes(terms, "bvudiv", left, right))


def _signed_remainder(terms: Terms, left: Term, right: Term) -> Term:
    return _negated_if(terms, _is_negative(terms, left), _on_magnitudes(terms, "bvurem", left, right))


def _signed_modulus(terms: Terms, left: Term, right: Term) -> Term:
    remainder = _signed_remainder(terms, left, right)
    inexact = -terms.equal(remainder, terms.bit_vector(0, _width(left)))
    moved = terms.apply("and", inexact, _signs_differ(terms, left, right))
    return terms.apply("ite", moved, terms.apply("bvadd", remainder, right), remainder)


def _overflows(op: str, signed: bool, terms: Terms, left: Term, right: Term) -> Term:
    """Whether the exact result, taken at a greater width, is out of range."""
    width = _width(left, right)
    extra = width if op == "bvmul" else 1

    def widen(term: Term) -> Term:
        return terms.make("sign_extend", (term,), (extra,)) if signed else _zero_extend(terms, extra, term)

    exact = terms.apply(op, widen(left), widen(right))
    return -terms.equal(exact, widen(_extract(terms, width - 1, 0, exact)))


def _is_least(terms: Terms, term: Term) -> Term:
    return terms.equal(term, terms.bit_vector(1 << _width(term) - 1, _width(term)))


def _division_overflows(terms: Terms, left: Term, right: Term) -> Term:
    minus_one = terms.bit_vector((1 << _width(left, right)) - 1, _width(left))
    return terms.apply("and", _is_least(terms, left), terms.equal(right, minus_one))


def _compare(terms: Terms, left: Term, right: Term) -> Term:
    _width(left, right)
    return terms.apply("ite", terms.equal(left, right), terms.bit_vector(1, 1), terms.bit_vector(0, 1))


def _signed_value(terms: Terms, term: Term) -> Term:
    unsigned = terms.apply("ubv_to_int", term)
    wrapped = terms.apply("+", unsigned, terms.number(-(1 << _width(term)), INT))
    return terms.apply("ite", _is_negative(terms, term), wrapped, unsigned)


def _orderings(sign: str) -> None:
    at_most = f"bv{sign}le"
    _as_core(at_most, 2)
    _define(f"bv{sign}ge", 2, lambda t, a, b: t.apply(at_most, b, a))
    _define(f"bv{sign}lt", 2, lambda t, a, b: -t.apply(at_most, b, a))
    _define(f"bv{sign}gt", 2, lambda t, a, b: -t.apply(at_most, a, b))
    for operation in ("add", "sub", "mul"):
        _define(f"bv{sign}{operation}o", 2, partial(_overflows, f"bv{operation}", sign == "s"))


_orderings("u")
_orderings("s")
_as_core("bvnot bvneg extract sign_extend ubv_to_int int_to_bv", 1)
_as_core("bvudiv bvurem bvshl bvlshr bvashr", 2)
_left_associative("bvsub", lambda t, a, b: t.apply("bvsub", a, b))
_define("zero_extend", 1, _zero_extend, indices=1)
_define("repeat", 1, _repeat, indices=1)
_define("rotate_left", 1, _rotate_left, indices=1)
_define("rotate_right", 1, lambda t, places, x: _rotate_left(t, -places, x), indices=1)
_define("bvnand", 2, lambda t, a, b: t.apply("bvnot", t.apply("bvand", a, b)))
_define("bvnor", 2, lambda t, a, b: t.apply("bvnot", t.apply("bvor", a, b)))
_define("bvxnor", 2, lambda t, a, b: t.apply("bvnot", t.apply("bvxor", a, b)))
_define("bvcomp", 2, _compare)
_define("bvsdiv", 2, _signed_quotient)
_define("bvsrem", 2, _signed_remainder)
_define("bvsmod", 2, _signed_modulus)
_define("bvnego", 1, _is_least)
_define("bvsdivo", 2, _division_overflows)
_define("sbv_to_int", 1, _signed_value)


# Strings


def _character(terms: Terms, code: int) -> Term:
    if code > MAX_CODE_POINT:
        raise IllFormed("needs a code point of at most #x2FFFF")
    return terms.make("string", (), (chr(code),))


# The operators that strings share with sequences, and what Z3 and cvc5 call them there.
SEQUENCE_NAMES = {"str.substr": "seq.extract"} | {
    f"str.{name}": f"seq.{name}"
    for name in ("++", "len", "at", "prefixof", "suffixof", "contains", "indexof", "replace", "replace_all")
}

_as_core("seq.unit", 1)
_as_core("seq.nth", 2)
_as_core("re.none re.all re.allchar", 0)
_as_core("str.len str.to_code str.to_int str.is_digit str.from_code str.from_int str.to_re", 1)
_as_core("re.* re.+ re.opt re.comp re.loop", 1)
_as_core("str.prefixof str.suffixof str.contains str.at str.in_re re.range", 2)
_as_core("str.substr str.indexof str.replace str.replace_all str.replace_re str.replace_re_all", 3)
_define("char", 0, _character, indices=1)
_define("re.^", 1, lambda t, times, r: t.make("re.loop", (r,), (times, times)), indices=1)
_left_associative("re.diff", lambda t, a, b: t.apply("re.inter", a, t.apply("re.comp", b)))
_chainable("str.<", lambda t, a, b: t.apply("str.<", a, b))
_chainable("str.<=", lambda t, a, b: t.apply("str.<=", a, b))


# Floats


def _special(sign: int, saturated: bool, fraction: int, terms: Terms, exponent: int, precision: int) -> Term:
    floating_point(exponent, precision)
    fields = [(sign, 1), ((1 << exponent) - 1 if saturated else 0, exponent), (fraction, precision - 1)]
    return terms.apply("fp", *(terms.bit_vector(*field) for field in fields))


def _to_float(terms: Terms, exponent: int, precision: int, *args: Term) -> Term:
    return terms.make("fp.from_bits" if len(args) == 1 else "to_fp", args, (exponent, precision))


_as_core(" ".join(ROUNDING_MODES), 0)
_as_core("fp.abs fp.neg fp.to_real fp.isNormal fp.isSubnormal fp.isZero fp.isInfinite fp.isNaN", 1)
_as_core("fp.isNegative fp.isPositive fp.to_ieee_bv", 1)
_as_core("fp.sqrt fp.roundToIntegral fp.rem fp.min fp.max to_fp_unsigned fp.to_ubv fp.to_sbv", 2)
_as_core("fp fp.add fp.sub fp.mul fp.div", 3)
_as_core("fp.fma", 4)
_define("to_fp", None, _to_float, indices=2)
_define("+zero", 0, partial(_special, 0, False, 0), indices=2)
_define("-zero", 0, partial(_special, 1, False, 0), indices=2)
_define("+oo", 0, partial(_special, 0, True, 0), indices=2)
_define("-oo", 0, partial(_special, 1, True, 0), indices=2)
_define("NaN", 0, partial(_special, 0, True, 1), indices=2)
_chainable("fp.eq", lambda t, a, b: t.apply("fp.eq", a, b))
_chainable("fp.leq", lambda t, a, b: t.apply("fp.leq", a, b))
_chainable("fp.lt", lambda t, a, b: t.apply("fp.lt", a, b))
_chainable("fp.geq", lambda t, a, b: t.apply("fp.leq", b, a))
_chainable("fp.gt", lambda t, a, b: t.apply("fp.lt", b, a))
