"""Comprehensions and generator expressions, over few items one by one, and else for an arbitrary index."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kern.logic.sorts import INT
from kern.logic.terms import Term
from kern.python.lower import (
    calls,
    comparisons,
    expressions,
    heap,
    iteration,
    sequences,
    shapes,
    statements,
)
from kern.python.lower.context import Context
from kern.python.lower.flow import Frame, Generator, Target
from kern.python.lower.iteration import Stream
from kern.python.lower.values import NONE, NOTHING, Items, Listed, Scalar, Value, View, atoms
from kern.python.modules import bound_names

_FEW_CASES = 16


@contextmanager
def _scope(cx: Context, loops: list[ast.comprehension]) -> Iterator[None]:
    targets = [name for loop in loops for name in set(bound_names([loop.target]))]
    if len(set(targets)) < len(targets):  # An inner loop would change the variable under the outer one.
        cx.refuse(", a generator with two loops over one name")
    if any(loop.is_async for loop in loops):
        cx.refuse(", an asynchronous generator")
    for place, inner in enumerate(loops[1:], 1):
        earlier = [*(e for loop in loops[:place] for e in loop.ifs), *(e.iter for e in loops[1 : place + 1])]
        used = {e.id for part in earlier for e in ast.walk(part) if isinstance(e, ast.Name)}
        if not used.isdisjoint(bound_names([inner.target])):  # It would hold an item of the round before.
            cx.refuse(", a generator that uses a name before its loop")
    scope = Frame(cx.frame.module, frozenset(targets), cx.frame, cx.frame.owner)
    with cx.inside(scope, {}), cx.handling(Generator()):
        yield


def _passes(cx: Context, loop: ast.comprehension, item: Value) -> Term:
    statements.assign(cx, loop.target, item)
    return expressions.test(cx, ast.BoolOp(ast.And(), loop.ifs)) if loop.ifs else cx.f.true


def every(cx: Context, node: ast.expr, wanted: bool) -> Term:
    """Whether each item of a generator or an iterable has this truth value."""

    def matches(truth: Term) -> Term:
        return truth if wanted else -truth

    if not isinstance(node, ast.GeneratorExp):
        items = iteration.stream(cx, node).items
        return sequences.every(cx, items, lambda each, _: matches(comparisons.truth(cx, each)))

    def over(found: Stream, loop: ast.comprehension, *inner: ast.comprehension) -> Term:
        def rest() -> Term:
            if inner:
                return over(iteration.stream(cx, inner[0].iter), *inner)
            return matches(expressions.test(cx, node.elt))

        def holds(item: Value) -> Term:
            iteration.require_unchanged(cx, found.sources)
            return -comparisons.also(cx, _passes(cx, loop, item), lambda: -rest())

        if found.range and not (isinstance(found.items, tuple) and len(found.items) <= _FEW_CASES):
            number = Scalar(cx.f.variable())  # The number itself makes better patterns than its place does.
            guard = comparisons.compare(cx, ast.In, number, found.range)
            return sequences.for_all(cx, number.term, guard, lambda: holds(number))
        result = sequences.every(cx, found.items, lambda each, _: holds(each))
        iteration.require_unchanged(cx, found.sources)
        return result

    outermost = iteration.stream(cx, node.generators[0].iter)
    with _scope(cx, node.generators):
        return over(outermost, *node.generators)


def collect(
    cx: Context,
    item: ast.expr,
    loops: list[ast.comprehension],
    outermost: Stream | None = None,
    is_summed: bool = False,
) -> Items:
    """If it `is_summed`, an int that is filtered out may be left in as a zero."""

    def over(found: Stream, loop: ast.comprehension, *inner: ast.comprehension) -> Items:
        if not inner:
            return _select(
                cx, found, lambda e: _passes(cx, loop, e), lambda _: expressions.value(cx, item), is_summed
            )
        if isinstance(found.items, View):
            cx.refuse(", with a loop inside one of unknown length")
        result: Items = ()
        for each in found.items:
            more = cx.branch(
                _passes(cx, loop, each),
                lambda: Listed("list", over(iteration.stream(cx, inner[0].iter), *inner)),
                lambda: Listed("list", ()),
            )
            iteration.require_unchanged(cx, found.sources)
            result = sequences.concatenate(cx, result, iteration.of_value(cx, more))
        return result

    outermost = outermost or iteration.stream(cx, loops[0].iter)
    with _scope(cx, loops):
        return over(outermost, *loops)


def mapped(cx: Context, function: Value, found: Stream, is_filter: bool) -> Items:
    """Of `map` or `filter`."""

    def applied(item: Value) -> Value:
        return item if is_filter and function == NONE else calls.apply(cx, function, [item], {})

    with _scope(cx, []):
        if is_filter:
            return _select(cx, found, lambda each: comparisons.truth(cx, applied(each)), lambda each: each)
        return _select(cx, found, lambda _: cx.f.true, applied)


def _select(
    cx: Context,
    found: Stream,
    keeps: Callable[[Value], Term],
    gives: Callable[[Value], Value],
    is_summed: bool = False,
) -> Items:
    f = cx.f

    def outcome(item: Value) -> tuple[Term, Value]:
        is_kept = keeps(item)
        given = cx.branch(is_kept, lambda: heap.as_item(cx, gives(item)), lambda: NOTHING)
        iteration.require_unchanged(cx, found.sources)
        if is_summed and all(map(sequences.is_integer, atoms(given))):
            return f.true, shapes.merge(f, is_kept, given, Scalar(f.zero))
        return cx.decided(is_kept), given

    if isinstance(items := found.items, tuple):
        result: Items = ()
        for each in items:
            is_kept, given = outcome(each)
            if is_kept is not f.false:
                more = (given,) if is_kept is f.true else shapes.merge_items(f, is_kept, (given,), ())
                result = sequences.concatenate(cx, result, more)
        return result
    index = f.variable()
    each_one = cx.each(
        index, f.within(index, items.length), lambda: outcome(sequences.item(cx, items, index)), True
    )
    if each_one is None or each_one[0] is f.false:
        return ()
    hole = f.variable()
    given_view = View(items.length, hole, shapes.substitute(f, each_one[1], {index: hole}))
    return (
        given_view
        if each_one[0] is f.true
        else sequences.kept(cx, given_view, f.substitute(each_one[0], {index: hole}))
    )


def first(cx: Context, node: ast.GeneratorExp, default: list[ast.expr]) -> Value:
    """Of `next`, with no default or one."""
    f, [loop, *inner] = cx.f, node.generators
    if inner:
        cx.refuse()
    found = iteration.stream(cx, loop.iter)
    items, given = found.items, [expressions.value(cx, each) for each in default]
    iteration.require_unchanged(cx, found.sources)

    def one_by_one(done: Target, few: tuple[Value, ...]) -> None:
        for each in few:
            cx.branch(
                _passes(cx, loop, each), lambda: cx.leave(done, expressions.value(cx, node.elt)), lambda: NONE
            )

    def at_some_place(done: Target, many: View) -> None:
        place, index = cx.symbol("first", INT), f.variable()
        guard = f.within(index, many.length)
        passes = cx.each(index, guard, lambda: _passes(cx, loop, sequences.item(cx, many, index))) or f.true
        cx.fact(f.both(f.at_most(f.zero, place), f.at_most(place, many.length)))
        cx.fact(f.for_each_index(place, lambda i: -f.substitute(passes, {index: i})))

        def chosen() -> Value:
            cx.assume(_passes(cx, loop, sequences.item(cx, many, place)))
            cx.leave(done, expressions.value(cx, node.elt))

        cx.branch(f.less(place, many.length), chosen, lambda: NONE)

    def search(done: Target) -> Value:
        with _scope(cx, node.generators), cx.changed(oldest_cell=next(cx.numbers)):
            if isinstance(items, View):
                at_some_place(done, items)
            else:
                one_by_one(done, items)
        return given[0] if given else cx.fail(StopIteration, "`{}` may find nothing")

    return cx.block(search)
