"""Cutting a JSON report down to what a client passes on whole to its model."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

MOST_CHARACTERS = 20_000
_MOST_OTHER_CLAIMS = 10
_MOST_KEYS = 30  # More than any object of the schema has.

Json = dict[str, Any]


class _Limits(NamedTuple):
    characters: int  # Of each string.
    items: int  # Of each list.


_ROOMY, _TIGHT = _Limits(3000, 30), _Limits(500, 5)
_LAST_RESORTS = (_Limits(150, 2), _Limits(40, 1))


def fits(value: object) -> bool:
    """As the most wasteful client would write it: indented, and in ASCII."""
    size = 0
    for piece in json.JSONEncoder(indent=2).iterencode(value):
        if (size := size + len(piece)) >= MOST_CHARACTERS:
            return False
    return True


def fitted(result: Json, blocking: int, how: Callable[[int], str]) -> Json:
    """`result` does not fit, and its first `blocking` claims are those that keep it from T.

    `how` says how to get the claims from some place on.
    """
    for limits in (_ROOMY, _TIGHT, *_LAST_RESORTS):
        found = _within(result, blocking, limits, how)
        wanted = max(1, blocking) if limits is _ROOMY else 1
        if len(found["claims"]) >= wanted:
            break
    return found


def _within(result: Json, blocking: int, limits: _Limits, how: Callable[[int], str]) -> Json:
    claims, warnings = result["claims"], result["warnings"]
    # Advice is kern's own words, but for the names of a few files.
    head = {key: _cut(result[key], _TIGHT._replace(items=10)) for key in ("verdict", "summary", "advice")}
    others = (key for key in result if key not in head)
    rest: Json = {key: [] if key == "claims" else _cut(result[key], limits) for key in others}

    def holding(kept: list[Json]) -> Json:
        left_out = {
            "claims": len(claims) - len(kept),
            "claims_not_T": max(0, blocking - len(kept)),
            "warnings": max(0, len(warnings) - limits.items),
            "cut": f"texts to {limits.characters} characters, and lists to their first {limits.items} items",
            "how": how(len(kept)),
        }
        return head | {"left_out": left_out} | rest | {"claims": kept}

    kept: list[Json] = []
    for claim in claims[: blocking + _MOST_OTHER_CLAIMS]:
        if not fits(holding(more := [*kept, _cut(claim, limits)])):
            break
        kept = more
    return holding(kept)


def _cut(value: Any, limits: _Limits) -> Any:
    if isinstance(value, dict):
        pairs = list(value.items())[:_MOST_KEYS]
        return {shortened(key, limits.characters): _cut(each, limits) for key, each in pairs}
    if isinstance(value, list | tuple):
        return [_cut(each, limits) for each in value[: limits.items]]
    return shortened(value, limits.characters) if isinstance(value, str) else value


def shortened(text: str, most: int) -> str:
    """The start and the end, where a traceback has its cause."""
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]} ... {len(text) - 2 * half:,} characters left out ... {text[-half:]}"
