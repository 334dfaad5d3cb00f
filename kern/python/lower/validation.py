"""Building a pydantic model from values that it takes as they are."""

from kern.python.classes import Class
from kern.python.lower import annotations, contracts, heap, objects, shapes
from kern.python.lower.context import Context
from kern.python.lower.flow import Boundary, Frame
from kern.python.lower.values import Atom, Record, Value
from kern.python.pydantic_models import ValidationError


def validated(cx: Context, kind: Class, named: dict[str, Value]) -> dict[str, Value]:
    """Pydantic copies a container, but not an instance."""

    def kept(place: Atom, content: Atom) -> Value:
        return (
            heap.allocate(cx, content) if place is not content and not isinstance(content, Record) else place
        )

    given = {}
    for name in (each for each in kind.fields if each in named):
        field, rule, value = kind.fields[name], kind.rules[name], named[name]
        like = annotations.Reader(cx, name).read(field.owner.module, field.annotation)
        found = heap.boxed(cx, value, {}, lambda _: True)
        if not rule.is_plain or shapes.shape(cx.f, shapes.widen(cx.f, like, found)) != shapes.shape(
            cx.f, like
        ):
            cx.refuse(f", whose `{name}` pydantic may convert or check")
        scope = Frame(field.owner.module, frozenset(["self"]))
        known: dict[str, Value] = {"self": Record(kind, {name: value})}
        holds = contracts.evaluate(cx, scope, known, rule.checked.condition, Boundary(lambda _: cx.f.false))
        cx.raise_unless(holds, ValidationError, f"`{{}}` may break the bounds of `{name}`")
        given[name] = objects.with_place(cx, value, kept)
    return named | given
