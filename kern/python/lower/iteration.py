"""What a loop or a consumer gets from an iterable. An iterator is no value: it is read where it is made."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from kern.il.formulas import whole
from kern.logic.terms import Term
from kern.python.lower import (
    comprehensions,
    expressions,
    heap,
    names,
    objects,
    operators,
    sequences,
    shapes,
    tables,
)
from kern.python.lower.context import Context
from kern.python.lower.flow import DeadEnd
from kern.python.lower.values import (
    NONE,
    Atom,
    Items,
    Listed,
    Mapped,
    Opaque,
    Record,
    Ref,
    Scalar,
    Value,
    atoms,
    children,
)

_ADAPTERS = {f"builtins.{each}" for each in ("enumerate", "zip", "reversed")}
_VIEWS = ("keys", "values", "items")
_OPERATORS = ("__add__", "__radd__", "__mul__", "__rmul__", "__lt__", "__gt__")
# Python lets the consumer work on each item before the next is made.
_INTERLEAVED = ", whose generator may raise or change something while its items are being used"


class Stream(NamedTuple):
    items: Items
    sources: dict[int, Value]  # The cells that Python reads as it goes, with the content that they must keep.
    first: Term | None = None  # Where the item, or its first part, counts: the first number,
    step: Term | None = None  # and the step.
    range: Record | None = None


def adapter(cx: Context, node: ast.expr) -> str | None:
    """The name of the built-in that it calls, if that gives an iterator."""
    is_named = (
        isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and names.is_global(cx, node.func)
    )
    found = names.resolve(cx, node.func) if isinstance(node, ast.Call) and is_named else None
    is_adapter = found in _ADAPTERS or found in ("builtins.map", "builtins.filter")
    return str(found).removeprefix("builtins.") if is_adapter else None


def is_view(cx: Context, node: ast.expr) -> bool:
    """Whether it reads like a view of a dict."""
    match node:
        case ast.Call(ast.Attribute(_, name) as method, [], []):
            return name in _VIEWS and not names.is_global(cx, method)
    return False


def is_lazy(cx: Context, node: ast.expr) -> bool:
    return isinstance(node, ast.GeneratorExp) or is_view(cx, node) or adapter(cx, node) is not None


def consume(cx: Context, node: ast.expr, is_summed: bool = False) -> Items:
    """For what goes through all of it at once."""
    return iterator(cx, node, is_summed=is_summed)(Scalar(cx.f.zero) if is_summed else None)


def iterator(
    cx: Context, node: ast.expr, is_busy: bool = False, is_summed: bool = False
) -> Callable[[Value | None], Items]:
    """Works out what Python does when it makes the iterator.

    What this gives goes through it, given the start of the sum or product that takes the items, if one does.
    """
    make: Callable[[], Items] | None = None
    if isinstance(node, ast.GeneratorExp):
        found = stream(cx, node.generators[0].iter)
        make = partial(comprehensions.collect, cx, node.elt, node.generators, found, is_summed)
    elif isinstance(node, ast.Call) and (name := adapter(cx, node)) in ("map", "filter"):
        if len(node.args) != 2 or node.keywords:
            cx.refuse()
        function, found = expressions.value(cx, node.args[0]), stream(cx, node.args[1])
        make = partial(comprehensions.mapped, cx, function, found, name == "filter")
    else:
        found = stream(cx, node)

    def go_through(start: Value | None) -> Items:
        require_unchanged(cx, found.sources)
        excused, before = cx.excused, cx.state.heap
        items = one_at_a_time(cx, make) if make else found.items
        has_effects = cx.excused > excused or any(cx.state.heap[cell] != old for cell, old in before.items())
        if has_effects:
            item = shapes.any_item(cx.f, items)
            if is_busy or not _is_inert(item) or (start and not _accumulates(cx, start, item)):
                cx.refuse(_INTERLEAVED)
        return items

    return go_through


def one_at_a_time(cx: Context, make: Callable[[], Items]) -> Items:
    """If making the items always raises, what Python does with the earlier ones would never be lowered."""
    excused = cx.excused
    try:
        return make()
    except DeadEnd:
        if cx.excused > excused:
            cx.refuse(_INTERLEAVED)
        raise


def _accumulates(cx: Context, start: Value, item: Value) -> bool:
    """Whether no partial sum or product of them raises."""
    is_small = isinstance(start, Scalar) and whole(start.term) in (0, 1)
    own = () if is_small else atoms(heap.read(cx, start))
    kinds = {_type_name(each) for each in (*own, *atoms(item))}
    if "Decimal" in kinds:
        cx.assumptions.add("no sum or product of Decimals overflows before its generator raises")
    return kinds <= {"int", "Decimal"} or kinds == {"Float"}


def _type_name(atom: Atom) -> str | None:
    if isinstance(atom, Record) and atom.kind.is_model:
        return atom.kind.name
    return "int" if sequences.is_integer(atom) else None


def _is_inert(item: Value) -> bool:
    """Whether adding or ordering such items runs no code of the project's, and meets no other type."""
    kinds = {int if sequences.is_integer(each) else shapes.kind_of(each) for each in atoms(item)}
    has_operators = any(
        isinstance(each, Record) and not each.kind.is_model and any(map(each.kind.find, _OPERATORS))
        for each in atoms(item)
    )
    inner = (child for each in atoms(item) for _, child in children(each) if isinstance(each, Listed))
    return len(kinds) < 2 and NONE not in kinds and not has_operators and all(map(_is_inert, inner))


@contextmanager
def filling(cx: Context, place: Atom, sources: list[ast.expr]) -> Iterator[None]:
    """A container grows while an iterator that fills it runs, so it cannot be read until that has ended."""
    is_hidden = any(is_lazy(cx, each) and not is_view(cx, each) for each in sources)
    content = heap.read(cx, place)
    if is_hidden:
        heap.write(cx, place, Opaque("a container that an iterator may have filled in part"))
    yield
    if is_hidden:
        heap.write(cx, place, content)


@contextmanager
def undisturbed(cx: Context) -> Iterator[None]:
    """A model copies its items first. Python reads them as it goes, so it would see what a `key` changes."""
    outer, cx.written, older = cx.written, set(), cx.state.heap.keys()
    try:
        yield
    finally:
        inner, cx.written = cx.written, outer | cx.written
        if not inner.isdisjoint(older):
            cx.refuse(", which may change what it is going through")


def of_value(cx: Context, value: Value) -> Items:
    found = objects.with_content(cx, value, lambda each: _as_list(cx, sequences.elements(cx, each), value))
    return found.items if isinstance(found, Listed) else ()


def _as_list(cx: Context, items: Items, whole: Value) -> Listed:
    """Lists of two lengths merge, where tuples do not."""
    return Listed("list", items if len(atoms(whole)) == 1 else sequences.held(cx, items))


def stream(cx: Context, node: ast.expr) -> Stream:
    if isinstance(node, ast.Call) and (name := adapter(cx, node)):
        return _adapted(cx, name, node)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and is_view(cx, node):
        owner, name = expressions.value(cx, node.func.value), node.func.attr

        def view_of(table: Atom) -> Value:
            operators.mismatch_of_attribute(cx, table, name)
            if not isinstance(table, Mapped) or table.kind != "dict":
                cx.refuse(" on anything but a dict")
            found = (
                tables.keys_of(cx, table) if name == "keys" else tables.entries_of(cx, table, name == "items")
            )
            return Listed("list", found)

        return Stream(of_value(cx, objects.with_content(cx, owner, view_of)), _sources(cx, owner))
    value = expressions.value(cx, node)
    items, sources = of_value(cx, value), _sources(cx, value)
    if isinstance(value, Record) and value.kind.is_model and value.kind.name == "range":
        start, step = (operators.term_of(value.fields[each]) for each in ("start", "step"))
        return Stream(items, sources, start, step, value)
    return Stream(items, sources)


def _sources(cx: Context, value: Value) -> dict[int, Value]:
    return {each.cell: cx.state.heap[each.cell] for each in atoms(value) if isinstance(each, Ref)}


def require_unchanged(cx: Context, sources: dict[int, Value]) -> None:
    if any(cx.state.heap[cell] != content for cell, content in sources.items()):
        cx.refuse(", which may change what it is going through")


def _adapted(cx: Context, name: str, node: ast.Call) -> Stream:
    f, options = cx.f, {each.arg: each.value for each in node.keywords}
    match name, node.args, list(options):
        case "enumerate", [inner, *start], [] | ["start"] if len(start) + len(options) < 2:
            found = stream(cx, inner)
            given = [
                operators.integer(cx, expressions.value(cx, each)) for each in (*start, *options.values())
            ]
            first, items = [*given, f.zero][0], _held(cx, found)
            pairs = sequences.tabulate(
                cx,
                shapes.length(f, items),
                lambda i: Listed("tuple", (Scalar(f.add(first, i)), shapes.at(f, items, i))),
            )
            return Stream(pairs, found.sources, first, f.one)
        case "reversed", [inner], [] if not is_lazy(cx, inner):
            value = expressions.value(cx, inner)
            if any(isinstance(each, Mapped) for each in atoms(heap.read(cx, value))):
                cx.refuse()
            return Stream(sequences.sliced(cx, of_value(cx, value), None, None, -1), _sources(cx, value))
        case "zip", [_, *_], [] | ["strict"]:
            return _zipped(cx, [stream(cx, each) for each in node.args], options.get("strict"))
    cx.refuse()


def _held(cx: Context, found: Stream) -> Items:
    require_unchanged(cx, found.sources)
    is_few = isinstance(found.items, tuple) and len(found.items) <= sequences.FEW_ITEMS
    return found.items if is_few else sequences.held(cx, found.items)


def _zipped(cx: Context, streams: list[Stream], strict: ast.expr | None) -> Stream:
    f, columns = cx.f, [sequences.held(cx, _held(cx, each)) for each in streams]
    size, *others = (shapes.length(f, each) for each in columns)
    if strict and expressions.test(cx, strict) is not f.false:
        # Python raises only once the shortest is used up, after rounds that may have left the loop.
        same = f.both(*(f.equal(size, each) for each in others))
        cx.check(same, cx.label("the sequences in `{}` may differ in length"))
        if not cx.mode.checks_requires and cx.decided(same) is not f.true:
            cx.refuse(" in a `requires`")
    for each in others:
        size = f.smallest(size, each)
    rows = sequences.tabulate(cx, size, lambda i: Listed("tuple", tuple(shapes.at(f, e, i) for e in columns)))
    return Stream(rows, {cell: content for each in streams for cell, content in each.sources.items()})
