"""The methods of `str`. Those about Unicode are known exactly on ASCII, and are opaque elsewhere."""

from typing import Any

from kern.python.models.lists import first_marked
from kern.python.models.primitives import (
    ABSENT,
    TooLarge,
    holds_only,
    is_constant,
    is_short,
    item,
    known,
    opaque,
    total,
    unsupported,
)
from kern.python.models.primitives import index as as_index

__all__ = [
    "capitalize",
    "casefold",
    "center",
    "count",
    "endswith",
    "find",
    "index",
    "isalnum",
    "isalpha",
    "isascii",
    "isdecimal",
    "isdigit",
    "isidentifier",
    "islower",
    "isnumeric",
    "isspace",
    "istitle",
    "isupper",
    "join",
    "ljust",
    "lower",
    "lstrip",
    "partition",
    "removeprefix",
    "removesuffix",
    "replace",
    "rfind",
    "rjust",
    "rstrip",
    "split",
    "splitlines",
    "startswith",
    "strip",
    "swapcase",
    "title",
    "upper",
    "zfill",
]

_ASCII = 128
_LONGEST_RESULT = 10_000


def _text(value: Any) -> str:
    """Of an argument that must be a string."""
    if value is None or isinstance(value, int):
        raise TypeError
    if not isinstance(value, str):
        unsupported(" with an argument of this type")
    return value[:]


@opaque
def _answer(method: str, text: str, arguments: Any) -> bool:
    return bool(getattr(text, method)(*arguments))


@opaque
def _number(method: str, text: str, arguments: Any) -> int:
    return int(getattr(text, method)(*arguments))


@opaque
def _result(method: str, text: str, arguments: Any) -> str:
    sizes = [each if isinstance(each, int) else len(each) * len(text) for each in arguments]
    if any(each > _LONGEST_RESULT for each in sizes):
        raise TooLarge
    return str(getattr(text, method)(*arguments))


@opaque
def _pieces(method: str, text: str, arguments: Any) -> tuple[str, ...]:
    return tuple(getattr(text, method)(*arguments)) if "" not in arguments else ()


def _occurs_at(text: str, part: str, start: int) -> bool:
    """It fits there."""
    return all(item(text, start + i) == item(part, i) for i in range(len(part)))


def contains(text: str, part: Any) -> bool:
    part = _text(part)
    if is_constant(text) and is_constant(part):
        return _number("find", text, (part,)) >= 0
    return any(_occurs_at(text, part, i) for i in range(len(text) - len(part) + 1))


def _options(affix: Any) -> Any:
    if isinstance(affix, tuple) and not (is_short(affix) and holds_only(affix, str)):
        unsupported(" with such a tuple")
    return affix if isinstance(affix, tuple) else (_text(affix),)


def startswith(self: str, prefix: Any, /) -> bool:
    return any(len(each) <= len(self) and _occurs_at(self, each, 0) for each in _options(prefix))


def endswith(self: str, suffix: Any, /) -> bool:
    return any(
        len(each) <= len(self) and _occurs_at(self, each, len(self) - len(each)) for each in _options(suffix)
    )


def removeprefix(self: str, prefix: Any, /) -> str:
    return self[len(prefix) :] if startswith(self, _text(prefix)) else self


def removesuffix(self: str, suffix: Any, /) -> str:
    return self[: len(self) - len(suffix)] if endswith(self, _text(suffix)) else self


def find(self: str, part: Any, /) -> int:
    part = _text(part)
    found = _number("find", self, (part,))
    last = len(self) - len(part)
    known(found == -1 or (0 <= found <= last and _occurs_at(self, part, found)))
    known(all(not _occurs_at(self, part, i) for i in range(last + 1 if found == -1 else found)))
    return found


def rfind(self: str, part: Any, /) -> int:
    part = _text(part)
    found = _number("rfind", self, (part,))
    last = len(self) - len(part)
    known(found == -1 or (0 <= found <= last and _occurs_at(self, part, found)))
    known(all(not _occurs_at(self, part, i) for i in range(found + 1, last + 1)))
    return found


def index(self: str, part: Any, /) -> int:
    found = find(self, part)
    if found < 0:
        raise ValueError
    return found


def count(self: str, part: Any, /) -> int:
    part = _text(part)
    found = _number("count", self, (part,))
    known(0 <= found <= len(self) + (0 if part else 1) and (found > 0) == contains(self, part))
    return found


def partition(self: str, separator: Any, /) -> tuple[str, str, str]:
    if not _text(separator):
        raise ValueError
    place = find(self, separator)
    return (self, "", "") if place < 0 else (self[:place], _text(separator), self[place + len(separator) :])


def precedes(a: str, b: str, is_strict: bool) -> bool:
    shared = len(a) if len(a) < len(b) else len(b)
    if is_short(a) or is_short(b):
        for i in range(len(a) if is_short(a) else len(b)):
            if i < shared and item(a, i) != item(b, i):
                return bool(item(a, i) < item(b, i))
    else:
        place = first_marked([item(a, i) != item(b, i) for i in range(shared)])
        known((a == b) == (place == len(a) == len(b)))
        if place < shared:
            return bool(item(a, place) < item(b, place))
    return len(a) < len(b) if is_strict else len(a) <= len(b)


@opaque
def _is_wide(method: str, point: int) -> bool:
    return 0 <= point < 0x110000 and bool(getattr(chr(point), method)())


def _is(method: str, point: int) -> bool:
    if point >= _ASCII:
        return _is_wide(method, point)
    if method == "isspace":
        return 9 <= point <= 13 or 28 <= point <= 32
    is_letter, is_digit = 65 <= point <= 90 or 97 <= point <= 122, 48 <= point <= 57
    return is_letter if method == "isalpha" else is_letter or is_digit if method == "isalnum" else is_digit


def _all_are(method: str, text: str) -> bool:
    if is_constant(text):
        return _answer(method, text, ())
    return len(text) > 0 and all(_is(method, item(text, i)) for i in range(len(text)))


def isdigit(self: str, /) -> bool:
    return _all_are("isdigit", self)


def isdecimal(self: str, /) -> bool:
    return _all_are("isdecimal", self)


def isnumeric(self: str, /) -> bool:
    return _all_are("isnumeric", self)


def isalpha(self: str, /) -> bool:
    return _all_are("isalpha", self)


def isalnum(self: str, /) -> bool:
    return _all_are("isalnum", self)


def isspace(self: str, /) -> bool:
    return _all_are("isspace", self)


def isascii(self: str, /) -> bool:
    return all(item(self, i) < _ASCII for i in range(len(self)))


def _has_between(text: str, low: int, high: int) -> bool:
    return any(low <= item(text, i) <= high for i in range(len(text)))


def isupper(self: str, /) -> bool:
    found = _answer("isupper", self, ())
    known(not isascii(self) or found == (_has_between(self, 65, 90) and not _has_between(self, 97, 122)))
    return found


def islower(self: str, /) -> bool:
    found = _answer("islower", self, ())
    known(not isascii(self) or found == (_has_between(self, 97, 122) and not _has_between(self, 65, 90)))
    return found


def istitle(self: str, /) -> bool:
    return len(self) > 0 and _answer("istitle", self, ())


def isidentifier(self: str, /) -> bool:
    return len(self) > 0 and _answer("isidentifier", self, ())


def _recased(method: str, text: str) -> str:
    """A letter outside ASCII may become up to three."""
    found = _result(method, text, ())
    known(len(text) <= len(found) <= 3 * len(text) and (len(found) == len(text) or not isascii(text)))
    return found


def _shifted(method: str, text: str, low: int, shift: int) -> str:
    found = _recased(method, text)
    known(
        not isascii(text)
        or all(item(found, i) == _moved(item(text, i), low, shift) for i in range(len(text)))
    )
    return found


def _moved(point: int, low: int, shift: int) -> int:
    return point + shift if low <= point < low + 26 else point


def upper(self: str, /) -> str:
    return _shifted("upper", self, 97, -32)


def lower(self: str, /) -> str:
    return _shifted("lower", self, 65, 32)


def casefold(self: str, /) -> str:
    return _shifted("casefold", self, 65, 32)


def capitalize(self: str, /) -> str:
    return _recased("capitalize", self)


def title(self: str, /) -> str:
    return _recased("title", self)


def swapcase(self: str, /) -> str:
    return _recased("swapcase", self)


def _is_stripped(point: int, characters: Any) -> bool:
    if characters is None:
        return _is("isspace", point)
    return any(item(characters, i) == point for i in range(len(characters)))


@opaque
def _length_after(method: str, text: str, arguments: Any) -> int:
    return len(getattr(text, method)(*arguments))


def lstrip(self: str, characters: Any = None, /) -> str:
    characters = None if characters is None else _text(characters)
    start = len(self) - _length_after("lstrip", self, () if characters is None else (characters,))
    known(0 <= start <= len(self) and (start == len(self) or not _is_stripped(item(self, start), characters)))
    known(all(_is_stripped(item(self, i), characters) for i in range(start)))
    return self[start:]


def rstrip(self: str, characters: Any = None, /) -> str:
    characters = None if characters is None else _text(characters)
    stop = _length_after("rstrip", self, () if characters is None else (characters,))
    known(0 <= stop <= len(self) and (stop == 0 or not _is_stripped(item(self, stop - 1), characters)))
    known(all(_is_stripped(item(self, i), characters) for i in range(stop, len(self))))
    return self[:stop]


def strip(self: str, characters: Any = None, /) -> str:
    return lstrip(rstrip(self, characters), characters)


def _as_size(number: Any) -> int:
    if not -(2**63) <= as_index(number) < 2**63:
        raise OverflowError
    return as_index(number)


def split(self: str, /, sep: Any = None, maxsplit: Any = -1) -> list[str]:
    limit = _as_size(maxsplit)
    if sep is None:
        if not is_constant(limit) or limit >= 0:
            unsupported(" at spaces, with a limit")
        found = _pieces("split", self, ())
        known(all(0 < len(each) <= len(self) for each in found) and len(found) <= len(self))
        known((len(found) == 0) == (not self or isspace(self)))
        return list(found)
    if not _text(sep):
        raise ValueError
    found = _pieces("split", self, (_text(sep), limit))
    known(1 <= len(found) <= len(self) + 1 and (limit < 0 or len(found) <= limit + 1))
    known(
        (len(found) > 1) == (limit != 0 and contains(self, sep))
        and (len(found) > 1 or item(found, 0) == self)
    )
    known(limit >= 0 or len(found) == _number("count", self, (_text(sep),)) + 1)
    known(all(len(each) <= len(self) for each in found))
    return list(found)


def splitlines(self: str, /) -> list[str]:
    found = _pieces("splitlines", self, ())
    known((len(found) > 0) == (len(self) > 0) and len(found) <= len(self))
    return list(found)


def join(self: str, items: Any, /) -> str:
    pieces = tuple(items)
    if is_short(pieces):
        found = ""
        for place, each in enumerate(pieces):
            found = found + self + _text(each) if place else _text(each)
        return found
    pieces = tuple(_text(each) for each in pieces)
    found = _result("join", self, (pieces,))
    separators = len(pieces) - 1 if pieces else 0
    known(len(found) == total([len(each) for each in pieces]) + len(self) * separators)
    return found


def replace(self: str, old: Any, new: Any, /) -> str:
    old, new = _text(old), _text(new)
    found = _result("replace", self, (old, new))
    known(contains(self, old) or found == self)
    known(
        (len(new) > len(old) or len(found) <= len(self)) and (len(new) < len(old) or len(found) >= len(self))
    )
    known(len(old) != 1 or contains(new, old) or not contains(found, old))
    return found


def _padded(method: str, text: str, width: Any, fill: Any) -> str:
    width = _as_size(width)
    if fill is not ABSENT and len(_text(fill)) != 1:
        raise TypeError
    found = _result(method, text, (width,) if fill is ABSENT else (width, _text(fill)))
    known(len(found) == width if width > len(text) else found == text)
    return found


def zfill(self: str, width: Any, /) -> str:
    return _padded("zfill", self, width, ABSENT)


def ljust(self: str, width: Any, fill: Any = " ", /) -> str:
    return _padded("ljust", self, width, fill)


def rjust(self: str, width: Any, fill: Any = " ", /) -> str:
    return _padded("rjust", self, width, fill)


def center(self: str, width: Any, fill: Any = " ", /) -> str:
    return _padded("center", self, width, fill)
