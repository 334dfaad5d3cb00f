"""Which names the standard's theories own, and the other spellings that files use for them."""

import re

from kern.logic.derived import SEQUENCE_NAMES, STANDARD
from kern.logic.operators import ROUNDING_MODES
from kern.logic.sorts import SIMPLE_SORTS, floating_point

_LONG_ROUNDING_MODES = {
    "roundNearestTiesToEven": "RNE",
    "roundNearestTiesToAway": "RNA",
    "roundTowardPositive": "RTP",
    "roundTowardNegative": "RTN",
    "roundTowardZero": "RTZ",
}
# Older or solver-made spellings. They are not reserved: a contract may declare them.
_HABITS = {
    "implies": "=>",
    "bv2nat": "ubv_to_int",
    "bv2int": "ubv_to_int",
    "int2bv": "int_to_bv",
    "nat2bv": "int_to_bv",
    "str.in.re": "str.in_re",
    "str.to.re": "str.to_re",
    "str.to.int": "str.to_int",
    "int.to.str": "str.from_int",
    "fp.to_ieee_bv": "fp.to_ieee_bv",
    "to_ieee_bv": "fp.to_ieee_bv",
    **{f"{name}_i": name for name in ("bvudiv", "bvurem", "bvsdiv", "bvsrem", "bvsmod")},
    "re.nostr": "re.none",
    "seq.unit": "seq.unit",
    "seq.nth": "seq.nth",
    **{spelling: name for name, spelling in SEQUENCE_NAMES.items()},
}
OPERATOR_NAMES = {name: name for name in STANDARD} | _LONG_ROUNDING_MODES | _HABITS

NAMED_SORTS = SIMPLE_SORTS | {
    "Float16": floating_point(5, 11),
    "Float32": floating_point(8, 24),
    "Float64": floating_point(11, 53),
    "Float128": floating_point(15, 113),
}

# Names, and the logics that have them. Whatever is not listed is in every logic.
_OWNERS = [
    (r"Array|select|store", r"^(QF_)?A"),
    (r"Int|div|mod|abs", r"I(R?A|DL)"),
    (r"Real|/", r"R(A|DL)|FP"),
    (r"to_real|to_int|is_int", r"IRA"),
    (r"[-+*]|[<>]=?", r"[IR](A|DL)"),
    (r"BitVec|bv.*|concat|[us]bv_to_int", r"BV|FP"),
    (r"String|RegLan|RegEx|Seq|(str|re)\..*", r"S"),
    (rf"Float.*|RoundingMode|fp|fp\..*|round.*|{'|'.join(ROUNDING_MODES)}", r"FP"),
]


def in_logic(name: str, logic: str) -> bool:
    owner = next((logics for names, logics in _OWNERS if re.fullmatch(names, name)), "")
    return "ALL" in logic or re.search(owner, logic) is not None


def has_only_reals(logic: str) -> bool:
    """Whether its numerals are Real. Strings bring Int with them."""
    return re.search(r"[LN]RA|RDL", logic) is not None and not in_logic("String", logic)


def owns_operator(name: str, logic: str) -> bool:
    """Whether `logic` forbids declaring `name`. QF_LRA, say, leaves `abs` to the contract."""
    if name not in OPERATOR_NAMES or name in _HABITS or STANDARD[OPERATOR_NAMES[name]].indices:
        return False
    return in_logic(name, logic)


def owns_sort(name: str, logic: str) -> bool:
    return (name in NAMED_SORTS or name == "Array") and in_logic(name, logic)
