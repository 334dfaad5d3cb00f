"""The methods of `dict`, but for its views."""

from typing import Any

from kern.python.models.primitives import ABSENT, become, is_short

__all__ = ["clear", "copy", "get", "pop", "setdefault", "update"]


def get(self: Any, key: Any, default: Any = None, /) -> Any:
    if key in self:
        return self[key]
    return default


def pop(self: Any, key: Any, default: Any = ABSENT, /) -> Any:
    if key not in self and default is not ABSENT:
        return default
    found = self[key]
    del self[key]
    return found


def setdefault(self: Any, key: Any, default: Any = None, /) -> Any:
    if key not in self:
        self[key] = default
    return self[key]


def copy(self: Any, /) -> Any:
    return dict(self)


def clear(self: Any, /) -> None:
    become(self, {})


def update(self: Any, other: Any, /) -> None:
    more = dict(other)
    if is_short(more):
        for key, value in more.items():
            self[key] = value
    else:
        become(self, dict([*self.items(), *more.items()]))


def are_equal(a: Any, b: Any) -> bool:
    if len(a) != len(b):
        return False
    return all(key in b and a[key] in (b[key],) for key in a) and all(key in a for key in b)
