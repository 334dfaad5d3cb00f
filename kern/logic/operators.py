"""The core operators, and the sort that each gives to its arguments.

Every other operator of the standard is defined from these in `derived`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from kern.logic.errors import IllFormed
from kern.logic.sorts import (
    BOOL,
    DECLARED,
    INT,
    REAL,
    REGEX,
    ROUNDING_MODE,
    STRING,
    Sort,
    array,
    bit_vector,
    floating_point,
    sequence,
)

Sorts = tuple[Sort, ...]
Params = tuple[Any, ...]
SortRule = Callable[[Sorts, Params], Sort]

MAX_CODE_POINT = 0x2FFFF
ROUNDING_MODES = ("RNE", "RNA", "RTP", "RTN", "RTZ")


class Operator(NamedTuple):
    result: SortRule
    # The kind of each parameter, by which `table` stores it. A last "..." repeats the kind before it.
    params: tuple[str, ...]


OPERATORS: dict[str, Operator] = {}


def _define(names: str, result: SortRule, params: str = "") -> None:
    OPERATORS.update(dict.fromkeys(names.split(), Operator(result, tuple(params.split()))))


def _mismatch(wanted: str, sorts: Sorts) -> IllFormed:
    shown = " ".join(map(str, sorts[:8])) + (" ..." if len(sorts) > 8 else "")
    return IllFormed(f"takes {wanted}, but got " + (f"({shown})" if sorts else "none"))


def _exactly(domain: Sorts, sorts: Sorts, result: Sort) -> Sort:
    if sorts != domain:
        raise _mismatch(f"({' '.join(map(str, domain))})" if domain else "no arguments", sorts)
    return result


def _fixed(*rank: Sort) -> SortRule:
    return lambda sorts, _: _exactly(rank[:-1], sorts, rank[-1])


def _common(sorts: Sorts, kinds: str, count: int | None) -> Sort:
    """The one sort of `count` arguments (None: two or more), which is of one of `kinds` (empty: any)."""
    counted = len(sorts) >= 2 if count is None else len(sorts) == count
    if counted and sorts.count(sorts[0]) == len(sorts) and (not kinds or sorts[0].kind in kinds.split()):
        return sorts[0]
    kind = kinds.replace(" ", " or ") + " " if kinds else ""
    wanted = f"one {kind}argument" if count == 1 else f"{count or '2 or more'} {kind}arguments of one sort"
    raise _mismatch(wanted, sorts)


def _uniform(kinds: str, count: int | None, result: Sort | None = None) -> SortRule:
    def rule(sorts: Sorts, _: Params) -> Sort:
        common = _common(sorts, kinds, count)
        return result or common

    return rule


def _ite(sorts: Sorts, _: Params) -> Sort:
    if len(sorts) != 3 or sorts[0] is not BOOL or sorts[1] is not sorts[2]:
        raise _mismatch("a Bool and two branches of one sort", sorts)
    return sorts[1]


def _variable(sorts: Sorts, params: Params) -> Sort:
    return _exactly((), sorts, params[1])


def _forall(sorts: Sorts, params: Params) -> Sort:
    if not params:
        raise IllFormed("needs a variable")
    return _exactly((BOOL,), sorts, BOOL)


def _witness(sorts: Sorts, params: Params) -> Sort:
    """The arguments stand for the template's loose variables, the last one for index 0."""
    template, position = params
    if template.op != "forall" or template.has_free or position >= len(template.params):
        raise IllFormed("needs a variable of a quantifier that has no free variables")
    if any(index >= len(sorts) or sorts[-1 - index] is not sort for index, sort in template.loose):
        raise _mismatch("an argument for each loose variable of its quantifier", sorts)
    result: Sort = template.params[position]
    return result


def _element(sorts: Sorts, params: Params) -> Sort:
    if params[1].kind != DECLARED:
        raise IllFormed("needs a declared sort")
    return _variable(sorts, params)


_define("true", _fixed(BOOL))
_define("not", _fixed(BOOL, BOOL))
_define("and or", _uniform("Bool", None))
_define("=>", _fixed(BOOL, BOOL, BOOL))
_define("=", _uniform("", 2, BOOL))
_define("distinct", _uniform("", None, BOOL))
_define("ite", _ite)
_define("function", lambda sorts, params: _exactly(params[0].domain, sorts, params[0].range), "function")
_define("bound free", _variable, "natural sort")
_define("forall", _forall, "sort ...")
_define("witness", _witness, "term natural")
# Only in models: a member of a declared sort, and the one root between two bounds of a polynomial
# whose coefficients follow, the constant first.
_define("element", _element, "natural sort")
_define("root", _fixed(REAL), "rational rational integer ...")

_define("int", _fixed(INT), "integer")
_define("real", _fixed(REAL), "rational")
_define("+ *", _uniform("Int Real", None))
_define("<=", _uniform("Int Real", 2, BOOL))
_define("/", _fixed(REAL, REAL, REAL))
_define("div mod", _fixed(INT, INT, INT))
_define("to_real", _fixed(INT, REAL))
_define("to_int", _fixed(REAL, INT))


def _select(sorts: Sorts, _: Params) -> Sort:
    if not sorts or sorts[0].kind != "Array":
        raise _mismatch("an array and an index", sorts)
    return _exactly((sorts[0], sorts[0].args[0]), sorts, sorts[0].args[1])


def _store(sorts: Sorts, _: Params) -> Sort:
    if not sorts or sorts[0].kind != "Array":
        raise _mismatch("an array, an index and an element", sorts)
    return _exactly((sorts[0], *sorts[0].args), sorts, sorts[0])


def _selector(sorts: Sorts, params: Params) -> Sort:
    constructor, position = params
    if position >= len(constructor.fields):
        raise IllFormed("names no field of its constructor")
    return _exactly((constructor.sort,), sorts, constructor.fields[position])


_define("select", _select)
_define("store", _store)
_define("const", lambda sorts, params: array(params[0], _common(sorts, "", 1)), "sort")
_define("constructor", lambda sorts, params: _exactly(params[0].fields, sorts, params[0].sort), "constructor")
_define("selector", _selector, "constructor natural")
_define("tester", lambda sorts, params: _exactly((params[0].sort,), sorts, BOOL), "constructor")


def _bit_vector_value(sorts: Sorts, params: Params) -> Sort:
    value, width = params
    sort = bit_vector(width)
    if value >> width:
        raise IllFormed(f"does not fit in {width} bits")
    return _exactly((), sorts, sort)


def _width(sorts: Sorts) -> int:
    return _common(sorts, "BitVec", 1).width


def _concat(sorts: Sorts, _: Params) -> Sort:
    if len(sorts) < 2 or any(sort.kind != "BitVec" for sort in sorts):
        raise _mismatch("2 or more BitVec arguments", sorts)
    return bit_vector(sum(sort.width for sort in sorts))


def _extract(sorts: Sorts, params: Params) -> Sort:
    high, low = params
    if not low <= high < _width(sorts):
        raise IllFormed(f"needs indices with {_width(sorts)} > high >= low")
    return bit_vector(high - low + 1)


def _bit(sorts: Sorts, params: Params) -> Sort:
    if params[0] >= _width(sorts):
        raise IllFormed("names a bit past the width")
    return BOOL


_define("bv", _bit_vector_value, "natural natural")
_define("bit", _bit, "natural")
_define("concat", _concat)
_define("extract", _extract, "natural natural")
_define("sign_extend", lambda sorts, params: bit_vector(_width(sorts) + params[0]), "natural")
_define("bvnot bvneg", _uniform("BitVec", 1))
_define("bvand bvor bvxor bvadd bvmul", _uniform("BitVec", None))
_define("bvsub bvudiv bvurem bvshl bvlshr bvashr", _uniform("BitVec", 2))
_define("bvule bvsle", _uniform("BitVec", 2, BOOL))
_define("ubv_to_int", _uniform("BitVec", 1, INT))
_define("int_to_bv", lambda sorts, params: _exactly((INT,), sorts, bit_vector(params[0])), "natural")


def _string_value(sorts: Sorts, params: Params) -> Sort:
    if any(ord(character) > MAX_CODE_POINT for character in params[0]):
        raise IllFormed("holds a character past \\u{2FFFF}, the last of SMT-LIB's alphabet")
    return _exactly((), sorts, STRING)


def _on_sequences(*rank: Sort) -> SortRule:
    """An operator on strings that takes sequences too, of one sort, wherever `rank` has String."""

    def rule(sorts: Sorts, _: Params) -> Sort:
        own = sorts[0] if sorts and sorts[0].kind == "Seq" else STRING
        *domain, result = (own if sort is STRING else sort for sort in rank)
        return _exactly(tuple(domain), sorts, result)

    return rule


def _nth(sorts: Sorts, _: Params) -> Sort:
    if not sorts or sorts[0].kind != "Seq":
        raise _mismatch("a Seq and an index", sorts)
    return _exactly((sorts[0], INT), sorts, sorts[0].args[0])


_define("string", _string_value, "text")
_define("seq.empty", lambda sorts, params: _exactly((), sorts, sequence(params[0])), "sort")
_define("seq.unit", lambda sorts, _: sequence(_common(sorts, "", 1)))
_define("seq.nth", _nth)
_define("str.++", _uniform("String Seq", None))
_define("str.len", _on_sequences(STRING, INT))
_define("str.prefixof str.suffixof str.contains", _on_sequences(STRING, STRING, BOOL))
_define("str.at", _on_sequences(STRING, INT, STRING))
_define("str.substr", _on_sequences(STRING, INT, INT, STRING))
_define("str.indexof", _on_sequences(STRING, STRING, INT, INT))
_define("str.replace str.replace_all", _on_sequences(STRING, STRING, STRING, STRING))
# Only in proofs: to_code(at(s, i)) as one term, and the number of positions i in s with at(s, i) = t.
_define("str.code_at", _fixed(STRING, INT, INT))
_define("str.count", _on_sequences(STRING, STRING, INT))
_define("str.to_code str.to_int", _fixed(STRING, INT))
_define("str.< str.<=", _fixed(STRING, STRING, BOOL))
_define("str.replace_re str.replace_re_all", _fixed(STRING, REGEX, STRING, STRING))
_define("str.is_digit", _fixed(STRING, BOOL))
_define("str.from_code str.from_int", _fixed(INT, STRING))
_define("str.to_re", _fixed(STRING, REGEX))
_define("str.in_re", _fixed(STRING, REGEX, BOOL))
_define("re.none re.all re.allchar", _fixed(REGEX))
_define("re.++ re.union re.inter", _uniform("RegLan", None))
_define("re.* re.+ re.opt re.comp", _fixed(REGEX, REGEX))
_define("re.range", _fixed(STRING, STRING, REGEX))
_define("re.loop", _fixed(REGEX, REGEX), "natural natural")


def _rounded(count: int) -> SortRule:
    def rule(sorts: Sorts, _: Params) -> Sort:
        if sorts[:1] != (ROUNDING_MODE,):
            raise _mismatch("a rounding mode first", sorts)
        return _common(sorts[1:], "FloatingPoint", count)

    return rule


def _float_value(sorts: Sorts, _: Params) -> Sort:
    if [sort.kind for sort in sorts] != ["BitVec"] * 3 or sorts[0].width != 1:
        raise _mismatch("a sign bit, an exponent and a significand", sorts)
    return floating_point(sorts[1].width, sorts[2].width + 1)


def _to_float(*kinds: str) -> SortRule:
    def rule(sorts: Sorts, params: Params) -> Sort:
        if len(sorts) != 2 or sorts[0] is not ROUNDING_MODE or sorts[1].kind not in kinds:
            raise _mismatch(f"a rounding mode and a {' or '.join(kinds)}", sorts)
        return floating_point(*params)

    return rule


def _from_bits(sorts: Sorts, params: Params) -> Sort:
    result = floating_point(*params)
    return _exactly((bit_vector(sum(params)),), sorts, result)


def _to_bit_vector(sorts: Sorts, params: Params) -> Sort:
    _rounded(1)(sorts, ())
    return bit_vector(params[0])


_define(" ".join(ROUNDING_MODES), _fixed(ROUNDING_MODE))
_define("fp", _float_value)
_define("fp.abs fp.neg", _uniform("FloatingPoint", 1))
_define("fp.add fp.sub fp.mul fp.div", _rounded(2))
_define("fp.fma", _rounded(3))
_define("fp.sqrt fp.roundToIntegral", _rounded(1))
_define("fp.rem fp.min fp.max", _uniform("FloatingPoint", 2))
_define("fp.leq fp.lt fp.eq", _uniform("FloatingPoint", 2, BOOL))
_define(
    "fp.isNormal fp.isSubnormal fp.isZero fp.isInfinite fp.isNaN fp.isNegative fp.isPositive",
    _uniform("FloatingPoint", 1, BOOL),
)
_define("fp.from_bits", _from_bits, "natural natural")
_define("to_fp", _to_float("FloatingPoint", "Real", "BitVec"), "natural natural")
_define("to_fp_unsigned", _to_float("BitVec"), "natural natural")
_define("fp.to_ubv fp.to_sbv", _to_bit_vector, "natural")
# Not in the standard: a float's encoding. Which of NaN's encodings it gives is left open.
_define("fp.to_ieee_bv", lambda sorts, _: bit_vector(sum(_common(sorts, "FloatingPoint", 1).indices)))
_define("fp.to_real", _uniform("FloatingPoint", 1, REAL))
