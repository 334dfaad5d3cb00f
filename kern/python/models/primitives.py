"""What the models are written over. Lowering knows each by name; these bodies let the models run."""

import math
import operator
import sys
from collections.abc import Callable, Iterable, Sequence, Sized
from fractions import Fraction
from typing import Any, NoReturn, TypeVar, cast

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])
ABSENT = object()  # The default of a parameter that None can be passed for.


class Disproved(BaseException):
    """A model claimed something false."""


class Unmodelled(BaseException):
    """A model gives no answer here."""


class TooLarge(Exception):
    """An opaque function's result is not worth working out."""


def known(condition: object) -> None:
    """States what is always true here. A proof may use it."""
    if not condition:
        raise Disproved


def opaque(function: Function) -> Function:
    """A proof knows only that equal arguments give equal results, and the result for constant arguments.

    Where it raises an exception, a proof does not know the result.
    """
    return function


def monotone(function: Function) -> Function:
    """Opaque, but known never to fall as its one argument rises."""
    return function


def python_version() -> int:
    """Of the Python that runs the project. A proof knows nothing of it."""
    return sys.hexversion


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
    if not isinstance(number, int | None):
        unsupported(" on a value of this type")
    return operator.index(cast(int, number))


def is_ordered(items: Iterable[object]) -> bool:
    """Whether the type of the items has a total order, NaN aside."""
    return not may_hold(items, (type(None), set, frozenset, dict))


def is_uniform(items: Iterable[object]) -> bool:
    """Whether the items are of one type, so that equal ones cannot be told apart."""
    return len(set(map(type, items))) < 2


def floor(number: Fraction) -> int:
    return math.floor(number)


def total(numbers: Iterable[int]) -> int:
    return sum(numbers)


def add_key(keys: set[T], key: T) -> None:
    keys.add(key)


def remove_key(keys: set[T], key: T) -> None:
    """One that is there."""
    known(key in keys)
    keys.remove(key)


def become(table: Any, other: Any) -> None:
    """Gives a dict or a set the content of another."""
    table.clear()
    table.update(other)
