"""The domains of values that have parts: collections, unions, calls, and objects with a past."""

from __future__ import annotations

import keyword
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from .draws import Draws
from .scalars import Listed, Scalar, shorter
from .values import Domain, Value, Writer, is_deep

ABSENT = Listed([""])  # Of an argument or a key that is left out.
_MOST_STEPS = 3


class Choice(Domain):
    """A union. The first option is the simplest."""

    def __init__(self, options: Sequence[Domain], is_guess: bool = False) -> None:
        self.options, self.is_guess = list(options), is_guess

    def draw(self, draws: Draws, depth: int) -> Value:
        options = self.options[:1] if is_deep(depth) else [*self.options, *self.options[1:]]
        return Value(self, None, [draws.pick(options).value(draws, depth)])

    def text(self, value: Value, writer: Writer) -> str:
        return writer.text(value.parts[0])

    def simpler(self, value: Value) -> Iterator[Value]:
        if value.parts[0].domain is not self.options[0]:
            yield value.having([self.options[0].draw(Draws(0, {}), 99)])


class Collection(Domain):
    def __init__(self, item: Domain | None, form: str, empty: str = "", is_mutable: bool = True) -> None:
        """`form` has `...` for the items. With no `item` it is always empty."""
        self._item, self._form, self._empty, self.is_mutable = item, form, empty, is_mutable

    def draw(self, draws: Draws, depth: int) -> Value:
        if self._item is None or is_deep(depth):
            return Value(self)
        length = draws.length() if depth < 2 else min(draws.length(), 5)
        items = [self._item.value(draws, depth + 1) for _ in range(length)]
        if items and all(type(each.data) is int for each in items) and draws.chance() < 0.25:
            items.sort(key=lambda each: each.data)
        return Value(self, None, items)

    def text(self, value: Value, writer: Writer) -> str:
        if not value.parts and self._empty:
            return self._empty
        comma = "," if self._form == "(...)" and len(value.parts) == 1 else ""
        return self._form.replace("...", ", ".join(map(writer.text, value.parts)) + comma)

    def simpler(self, value: Value) -> Iterable[Value]:
        return map(value.having, shorter(value.parts))

    def varied(self, value: Value, draws: Draws, depth: int) -> Value:
        if self._item is None or (roll := draws.chance()) < 0.2:
            return self.draw(draws, depth)
        at, new = (
            draws.within(0, len(value.parts)),
            [] if roll < 0.5 else [self._item.value(draws, depth + 1)],
        )
        return value.having([*value.parts[:at], *new, *value.parts[at + (not new) :]])


class Record(Domain):
    """A fixed number of parts, whose texts `write` puts together."""

    def __init__(
        self, fields: Sequence[Domain], write: Callable[[list[str]], str], is_mutable: bool = False
    ) -> None:
        self.fields, self._write, self.is_mutable = fields, write, is_mutable

    def draw(self, draws: Draws, depth: int) -> Value:
        return Value(self, None, [each.value(draws, depth + 1) for each in self.fields])

    def value(self, draws: Draws, depth: int) -> Value:
        return super().value(draws, depth) if self.fields else self.draw(draws, depth)

    def text(self, value: Value, writer: Writer) -> str:
        return self._write([writer.text(each) for each in value.parts])


class Constant(Record):
    """A function that always gives the same. Its body is evaluated late, so nothing in it has an alias."""

    def __init__(self, result: Domain) -> None:
        super().__init__([result], lambda texts: f"lambda *_: {texts[0]}")

    def draw(self, draws: Draws, depth: int) -> Value:
        return super().draw(draws, depth).copy()


class Used(Domain):
    """An object on which some of its methods have been called, to reach states that it is not built in."""

    is_mutable = True

    def __init__(self, name: str, new: Domain, steps: Callable[[], Sequence[Domain]]) -> None:
        self._name = f"{name}_" if keyword.iskeyword(name) else name
        self._new, self._steps = new, steps

    def draw(self, draws: Draws, depth: int) -> Value:
        new, steps = self._new.draw(draws, depth), self._steps() if depth < 3 and draws.size > 1 else ()
        count = draws.within(0, _MOST_STEPS) if steps and draws.chance() < 0.7 else 0
        return Value(self, None, [new, *(draws.pick(steps).draw(draws, depth + 1) for _ in range(count))])

    def text(self, value: Value, writer: Writer) -> str:
        new, *steps = map(writer.text, value.parts)
        if not steps:
            return new
        name = writer.new_name(self._name)
        made = (
            f"[{name}{text}]" if isinstance(step.domain, Repeated) else name + text
            for step, text in zip(value.parts[1:], steps)
        )
        return f"[{name} := {new}, {', '.join(made)}][0]"

    def simpler(self, value: Value) -> Iterable[Value]:
        return (value.having([value.parts[0], *each]) for each in shorter(value.parts[1:]))

    def varied(self, value: Value, draws: Draws, depth: int) -> Value:
        if not (steps := self._steps()) or len(value.parts) > 2 * _MOST_STEPS:
            return self.draw(draws, depth)
        return value.having([*value.parts, draws.pick(steps).draw(draws, depth + 1)])


class Repeated(Record):
    """A step of a `Used` object, taken many times, to reach a limit that it counts towards."""

    def __init__(self, step: Domain) -> None:
        times = Scalar(Draws.repeats, str, lambda count: (2, 3, count // 2, count - 1) if count > 3 else ())
        super().__init__([step, times], lambda texts: f"{texts[0]} for _ in range({texts[1]})")

    def draw(self, draws: Draws, depth: int) -> Value:
        return Value(self, None, [each.draw(draws, depth + 1).copy() for each in self.fields])


class Refined(Domain):
    """The values of another domain that pass a test, as `Annotated[int, Gt(0)]` has them."""

    def __init__(self, whole: Domain, accepts: Callable[[Value], bool], edges: Sequence[Value]) -> None:
        self._whole, self._accepts, self._edges = whole, accepts, edges

    def draw(self, draws: Draws, depth: int) -> Value:
        for _ in range(40):
            is_edge = self._edges and draws.chance() < 0.3
            if self._accepts(found := draws.pick(self._edges) if is_edge else self._whole.draw(draws, depth)):
                return Value(self, None, [found])
        raise ValueError("no value was drawn within the bounds of an annotation")

    def text(self, value: Value, writer: Writer) -> str:
        if not self._accepts(value.parts[0]):  # It was varied or simplified.
            raise ValueError("a value is beyond the bounds of its annotation")
        return writer.text(value.parts[0])


class Parameter(NamedTuple):
    name: str
    domain: Domain
    is_positional_only: bool = False
    is_keyword_only: bool = False
    is_starred: bool = False


def argument_list(parameters: Sequence[Parameter], texts: Iterable[str], by_name: bool) -> str:
    """An empty text is an argument that is left out."""
    pairs, written = list(zip(parameters, texts)), list[str]()
    by_name &= not any(each.is_starred and text not in ("", "()") for each, text in pairs)
    for each, text in pairs:
        if not text:
            by_name = True
        elif each.is_starred:
            is_display = text.startswith("(") and ":=" not in text
            written += filter(None, [text[1:-1].removesuffix(",") if is_display else f"*{text}"])
        elif each.is_keyword_only or (by_name and not each.is_positional_only):
            written.append(f"{each.name}={text}")
        else:
            written.append(text)
    return ", ".join(written)
