"""`bisect`, on a whole sequence. Sorted or not, the place lies between a low item and a high one."""

import bisect as real
from typing import Any

from kern.python.models.primitives import is_ordered, item, known, opaque, unsupported

__all__ = ["bisect", "bisect_left", "bisect_right"]


@opaque
def _place(items: Any, wanted: Any, is_right: bool) -> int:
    return (real.bisect_right if is_right else real.bisect_left)(items, wanted)


def _search(items: Any, wanted: Any, is_right: bool) -> int:
    if not isinstance(items, (list, tuple)) or not is_ordered((wanted, *items)):
        unsupported(", on values that may have no order")
    place = _place(items, wanted, is_right)
    known(0 <= place <= len(items))
    known(place == 0 or _goes_before(item(items, place - 1), wanted, is_right))
    known(place == len(items) or not _goes_before(item(items, place), wanted, is_right))
    return place


def _goes_before(each: Any, wanted: Any, is_right: bool) -> Any:
    return not wanted < each if is_right else each < wanted


def bisect_left(a: Any, x: Any) -> int:
    return _search(a, x, False)


def bisect_right(a: Any, x: Any) -> int:
    return _search(a, x, True)


def bisect(a: Any, x: Any) -> int:
    return _search(a, x, True)
