"""What solvers read and kern gives no meaning. It is no error, but leaves each claim that sees it open."""

import re

_KNOWN = {
    "function": r"""
        (bv[us](div|rem)|bvsmod|div|mod|rem|/|\^)0 | root-obj | a?(sin|cos|tan)h? | exp
        | default | array-ext | update-field | (partial|linear|tree|piecewise-linear)-order
        | transitive-closure | Char | char\.(<=|to_int|to_bv|from_bv|is_digit) | iand | int\.pow2
        | (seq|str)\.(last_indexof|mapi?|fold_?l(eft)?i?|nth_[iu]|rev|update|to_(lower|upper)|from_[us]bv)
        | seq\.(to|in)[._]re | re\.(reverse|of\.pred|derivative) | (set|bag|rel|ff|sep)\.[a-z_]+""",
    "name": r"(real\.)?pi | euler | (set|bag|sep)\.[a-z_]+",
    "sort": "Unicode | Char | Set | Bag | FiniteSet | FiniteField | Tuple | ->",
    "command": """
        minimize | maximize | assert-soft | assert-not | declare-sort-parameter | declare-type-var
        | declare-codatatypes | declare-tactic | declare-map | define | model-add | model-del""",
}


class Unsupported(Exception):
    """Its message names the construct."""


def refuse_if_known(kind: str, name: str) -> None:
    """For a name that is not in scope."""
    if re.fullmatch(_KNOWN.get(kind, "(?!)"), name, re.VERBOSE):
        raise Unsupported(f"the {kind} `{name}`")
