"""What the models are written over. Lowering knows each by name; these bodies let the models run."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence, Sized
from fractions import Fraction
from typing import Any, NoReturn, TypeVar

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])


class Disproved(BaseException):
    """A model claimed something false."""


class Unmodelled(BaseException):
    pass


def known(condition: object) -> None:
    """States what is always true here. A proof may use it."""
    if not condition:
        raise Disproved


def opaque(function: Function) -> Function:
    """A proof knows only that equal arguments give equal results, and the result for constant arguments.

    It raises nothing, but for `OverflowError` where the result is too large to work out.
    """
    return function


def monotone(function: Function) -> Function:
    """Opaque, but known never to fall as its one argument rises."""
    return function


def arbitrary(value: T) -> T:
    """A proof knows only its type."""
    return value


def unsupported(why: str) -> NoReturn:
    """A function whose types let it get here is unsupported."""
    raise Unmodelled(why)


def unmodelled(what: str) -> NoReturn:
    """A proof must show that no run gets here."""
    raise Unmodelled(what)


def assumes(what: str) -> None:
    """Lists an assumption in the evidence."""


def in_message() -> bool:
    """Whether the text being made is for an exception or a log."""
    return False


def is_constant(value: object) -> bool:
    return True


def is_short(items: Sized) -> bool:
    """Whether the length is a constant, so that a loop needs no invariant. Either answer is right."""
    return len(items) < 3


def item(items: Sequence[Any], index: int) -> Any:
    """At an index that is there, and not negative. Of a string, the code point."""
    known(0 <= index < len(items))
    return ord(items[index]) if isinstance(items, str) else items[index]


def holds_only(items: Iterable[object], kinds: type | tuple[type, ...]) -> bool:
    """By the type of the items, not their values."""
    return all(isinstance(each, kinds) for each in items)


def may_hold(items: Iterable[object], kinds: type | tuple[type, ...]) -> bool:
    return any(isinstance(each, kinds) for each in items)


def index(number: Any) -> int:
    """Of an argument that must be an int."""
    return operator.index(number)


def is_ordered(items: Iterable[object]) -> bool:
    """Whether the type of the items has a total order, NaN aside."""
    return True


def floor(number: Fraction) -> int:
    return math.floor(number)


def total(numbers: Iterable[int]) -> int:
    return sum(numbers)


def add_key(keys: set[T], key: T) -> None:
    keys.add(key)


def remove_key(keys: set[T], key: T) -> None:
    """One that is there."""
    keys.remove(key)


def become(table: Any, other: Any) -> None:
    """Gives a dict or a set the content of another."""
    table.clear()
    table.update(other)
