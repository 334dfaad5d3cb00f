"""Lists, tuples and strings, as sequences of items."""

from collections.abc import Callable
from functools import partial

from kern.il import sums
from kern.il.formulas import Formulas, whole
from kern.il.sums import Series
from kern.logic.sorts import BOOL, INT
from kern.logic.terms import Term
from kern.logic.walk import postorder, subterms
from kern.python.lower import heap, models, objects, operators, shapes, tables
from kern.python.lower.context import Context
from kern.python.lower.flow import Target
from kern.python.lower.values import (
    NONE,
    Atom,
    Items,
    Listed,
    Mapped,
    Record,
    Scalar,
    Text,
    Value,
    View,
)

FEW_ITEMS = 64  # So many are written out, which spares a quantifier or an invariant.
_LARGEST_ITEM = 400  # In terms.
_MOST_CODE_POINTS = 0x110000
_LONGEST_SEQUENCE = 2**63


def new_list(cx: Context, items: Items) -> Value:
    return heap.allocate(cx, Listed("list", abridged(cx, held(cx, items))))


def abridged(cx: Context, items: Items) -> Items:
    """With a name for a large item. Else each `pop` or `insert` would double it."""
    if not (isinstance(items, View) and isinstance(items.item, Scalar)):
        return items
    f, term = cx.f, items.item.term
    if len(list(postorder([term], lambda each: each.args if each.has_free else ()))) < _LARGEST_ITEM:
        return items
    name = cx.symbol("item", term.sort, (items.hole,))
    cx.fact(f.forall(items.hole, f.equal(name, term)))
    return View(items.length, items.hole, Scalar(name))


def held(cx: Context, items: Items) -> Items:
    """As a container holds them."""
    return items if isinstance(items, View) else tuple(heap.as_item(cx, each) for each in items)


def tabulate(cx: Context, size: Term, item_at: Callable[[Term], Value]) -> Items:
    """`item_at` only builds a value: it makes no statement."""
    if (count := whole(size)) is not None and count <= FEW_ITEMS:
        return tuple(item_at(cx.f.integer(each)) for each in range(count))
    return shapes.view(cx.f, size, item_at)


def item(cx: Context, items: Items, index: Term) -> Value:
    """At an index that is known to be there."""
    if whole(index) is None:
        items = held(cx, items)
    found = shapes.at(cx.f, items, index)
    if isinstance(items, View):
        models.assume_valid(cx, found)
    return found


def items_of(cx: Context, atom: Atom) -> Items:
    """Those of a string are code points."""
    match found := objects.underlying(cx, atom):
        case Listed(_, items):
            return items
        case Text():
            return shapes.characters(cx.f, found)
    operators.mismatch(cx, atom)
    cx.refuse(" on a value of this type")


def size(cx: Context, atom: Atom) -> Term:
    if answer := objects.special(cx, atom, "__len__"):
        count = operators.integer(cx, answer)
        cx.raise_unless(cx.f.at_most(cx.f.zero, count), ValueError, "the length in `{}` may be negative")
        cx.raise_unless(
            cx.f.less(count, cx.f.integer(_LONGEST_SEQUENCE)), OverflowError, "`{}` may be too long"
        )
        return count
    if isinstance(atom, Text) and isinstance(atom.characters, str):
        return cx.f.integer(len(atom.characters))
    return shapes.length(cx.f, atom.keys if isinstance(atom, Mapped) else items_of(cx, atom))


def concatenate(cx: Context, a: Items, b: Items) -> Items:
    f = cx.f
    if isinstance(a, tuple) and isinstance(b, tuple):
        return a + b
    if not a or not b:
        return a or b
    first, second, joint = held(cx, a), held(cx, b), shapes.length(f, a)
    return shapes.view(
        f,
        f.add(joint, shapes.length(f, b)),
        lambda i: shapes.merge(
            f, f.less(i, joint), shapes.at(f, first, i), shapes.at(f, second, f.subtract(i, joint))
        ),
    )


def repeat(cx: Context, items: Items, count: Term) -> Items:
    f, items = cx.f, held(cx, items)
    cx.raise_unless(
        f.at_most(f.integer(-_LONGEST_SEQUENCE), count), OverflowError, "the count in `{}` may overflow"
    )
    once = shapes.length(f, items)
    if whole(once) in (None, 0):  # Else the result would not fit in memory.
        fits = f.either(f.less(f.zero, once), f.less(count, f.integer(_LONGEST_SEQUENCE)))
        cx.raise_unless(fits, OverflowError, "the count in `{}` may overflow")
    return tabulate(
        cx, f.multiply(once, f.largest(f.zero, count)), lambda i: shapes.at(f, items, f.mod(i, once))
    )


def sliced(cx: Context, items: Items, start: Term | None, stop: Term | None, step: int) -> Items:
    f, whole_length = cx.f, shapes.length(cx.f, items)
    bounds = [None if each is None else whole(each) for each in (start, stop)]
    if isinstance(items, tuple) and bounds.count(None) == [start, stop].count(None):
        return items[bounds[0] : bounds[1] : step]
    low, high = (f.zero, whole_length) if step > 0 else (f.integer(-1), f.subtract(whole_length, f.one))

    def clamped(bound: Term | None, default: Term) -> Term:
        if bound is None:
            return default
        is_negative = cx.decided(f.less(bound, f.zero))
        return f.choose(is_negative, f.largest(low, f.add(bound, whole_length)), f.smallest(bound, high))

    first, last = clamped(start, low if step > 0 else high), clamped(stop, high if step > 0 else low)
    span = f.subtract(last, first) if step > 0 else f.subtract(first, last)
    count = f.largest(f.zero, f.div(f.add(span, f.integer(abs(step) - 1)), f.integer(abs(step))))
    if step == 1 and start is None:
        count = last
    # Where there is an item at all, a constant start was not cut short.
    origin = start if step > 0 and start is not None and (whole(start) or 0) > 0 else first
    kept = held(cx, items)
    return tabulate(cx, count, lambda i: shapes.at(f, kept, f.add(origin, f.multiply(f.integer(step), i))))


def every(cx: Context, items: Items, holds: Callable[[Value, Term], Term]) -> Term:
    """Whether it holds of each item with its index. Like `all`, it may stop at the first that fails."""
    f = cx.f
    if isinstance(items, View):
        index = f.variable()
        return for_all(cx, index, f.within(index, items.length), lambda: holds(item(cx, items, index), index))

    def in_turn(done: Target) -> Value:
        for place, each in enumerate(items):
            cx.branch(holds(each, f.integer(place)), lambda: NONE, lambda: cx.leave(done, Scalar(f.false)))
        return Scalar(f.true)

    return operators.term_of(cx.block(in_turn))


def for_all(cx: Context, variable: Term, guard: Term, holds: Callable[[], Term]) -> Term:
    """Where the body raises, its value is of no account: Python has stopped before, or raises."""
    found = cx.each(variable, guard, holds)
    return cx.f.forall(variable, cx.f.implies(guard, found or cx.f.false))


def kept(cx: Context, items: View, keeps: Term) -> Items:
    """Those for which `keeps` holds, which is over the view's hole."""
    f = cx.f

    def is_kept(index: Term) -> Term:
        return f.substitute(keeps, {items.hole: index})

    marks = shapes.view(f, items.length, lambda i: Scalar(f.choose(is_kept(i), f.one, f.zero)))
    count = total(cx, marks)

    def numbering(name: str) -> Callable[[Term], Term]:
        like = Scalar(f.zero)
        return lambda i: operators.term_of(
            shapes.function_of(f, name, name, [Listed("list", marks), Scalar(i)], like)
        )

    source, target = numbering("source"), numbering("target")

    def has_source(place: Term) -> Term:
        index = source(place)
        return f.both(f.within(index, items.length), is_kept(index), f.equal(target(index), place))

    def has_target(index: Term) -> Term:
        return f.implies(
            is_kept(index), f.both(f.within(target(index), count), f.equal(source(target(index)), index))
        )

    cx.fact(f.both(f.at_most(f.zero, count), f.at_most(count, items.length)))
    cx.fact(f.implies(f.less(f.zero, count), has_source(f.zero)))
    cx.fact(f.both(f.for_each_index(count, has_source), f.for_each_index(items.length, has_target)))
    cx.fact(f.for_each_index(count, lambda j: f.for_each_index(j, lambda i: f.less(source(i), source(j)))))
    return shapes.view(f, count, lambda place: shapes.at(f, items, source(place)))


def total(cx: Context, items: Items) -> Term:
    """The sum of some ints, with what follows from its recursive definition and the sums before it."""
    f, count, index = cx.f, shapes.length(cx.f, items), cx.f.variable()
    found = [(g, a) for g, a in shapes.cases(f, shapes.at(f, items, index)) if isinstance(a, Scalar)]
    merged = shapes.either(f, [(g, Scalar(operators.as_integer(cx, a.term))) for g, a in found])
    number = operators.term_of(merged) if found else f.zero
    # All the slices of one sequence are sums between two of its indexes.
    place = sums.shifted_index(number, index)
    origin = f.substitute(place, {index: f.zero})

    def at(i: Term) -> Term:
        return f.substitute(number, {place: i})

    def up_to(stop: Term) -> Term:
        whole_sum = entire.up_to(f.add(origin, stop))
        return whole_sum if origin is f.zero else f.subtract(whole_sum, entire.up_to(origin))

    entire = Series(at, partial(_of_prefix, f, "sum", at))
    series = Series(lambda i: f.substitute(number, {index: i}), up_to)
    cx.fact(f.equal(entire.up_to(f.zero), f.zero))
    cx.fact(f.implies(f.less(f.zero, count), sums.step(f, series, f.subtract(count, f.one))))
    for each in () if origin is f.zero else (f.subtract(origin, f.one), origin):
        cx.fact(sums.step(f, entire, each))
    cx.fact(sums.is_never_negative(f, series, count))
    cx.fact(sums.is_at_most_the_count(f, series, count))
    if _is_worked_out(number, index):
        cx.fact(_two_runs(f, series.item, count, up_to(count)))
    for other, other_count in cx.sums[-4:]:
        stop = f.smallest(count, other_count)
        cx.fact(f.implies(f.at_most(f.zero, stop), sums.agree(f, series, other, stop)))
    if not cx.indexes:
        cx.sums.append((series, count))
    return up_to(count)


def _of_prefix(f: Formulas, name: str, item: Callable[[Term], Term], stop: Term) -> Term:
    """An unknown int that depends only on these, and not on the length of a sequence."""
    endless = Listed("list", shapes.view(f, f.one, lambda i: Scalar(item(i))))
    return operators.term_of(shapes.function_of(f, name, name, [endless, Scalar(stop)], Scalar(f.zero)))


def _is_worked_out(item: Term, index: Term) -> bool:
    """Rather than read from an unknown sequence."""
    return not any(each.op == "function" and index in subterms(each) for each in subterms(item))


def _two_runs(f: Formulas, item: Callable[[Term], Term], count: Term, result: Term) -> Term:
    """The sum of copies of one number and then of another, as when a remainder is shared out."""
    run = _of_prefix(f, "run", item, count)
    first, last = item(f.zero), item(f.subtract(count, f.one))
    is_first_run = f.both(
        f.within(run, f.add(count, f.one)),
        f.for_each_index(run, lambda i: f.equal(item(i), first)),
        f.implies(f.less(run, count), -f.equal(item(run), first)),
    )
    has_two = f.for_each_index(count, lambda i: f.implies(f.at_most(run, i), f.equal(item(i), last)))
    both = f.add(f.multiply(run, first), f.multiply(f.subtract(count, run), last))
    return f.implies(f.less(f.zero, count), f.both(is_first_run, f.implies(has_two, f.equal(result, both))))


def text_of(cx: Context, characters: Items) -> Text:
    f = cx.f
    if isinstance(characters, tuple):
        points = [whole(operators.term_of(each)) for each in characters]
        if all(each is not None and 0 <= each < _MOST_CODE_POINTS for each in points):
            return shapes.text(f, "".join(chr(each or 0) for each in points))
    code = shapes.function_of(f, "text", "text", [Listed("list", characters)], Scalar(f.zero))
    return Text(operators.term_of(code), characters)


def join_texts(cx: Context, a: Text, b: Text) -> Text:
    if isinstance(a.characters, str) and isinstance(b.characters, str):
        return shapes.text(cx.f, a.characters + b.characters)
    if cx.mode.in_message:  # Its characters are seldom of use, and cost a term each.
        return shapes.text_with_code(cx.f, cx.f.apply("joined", "joined", (a.code, b.code), INT))
    return text_of(cx, concatenate(cx, shapes.characters(cx.f, a), shapes.characters(cx.f, b)))


def is_plain_text(cx: Context, text: Text) -> bool:
    """Whether its length and characters are plainly those of its code."""
    f, index = cx.f, cx.f.canonical_variable(0)
    own, plain = (shapes.characters(f, each) for each in (text, shapes.text_with_code(f, text.code)))
    return shapes.length(f, own) is shapes.length(f, plain) and shapes.at(f, own, index) == shapes.at(
        f, plain, index
    )


def code_point(cx: Context, text: Text) -> Term:
    f, found = cx.f, shapes.characters(cx.f, text)
    cx.raise_unless(f.equal(shapes.length(f, found), f.one), TypeError, "`{}` may not be given one character")
    point = operators.term_of(shapes.at(f, found, f.zero))
    cx.fact(f.within(point, f.integer(_MOST_CODE_POINTS)))
    return point


def elements(cx: Context, atom: Atom) -> Items:
    """What a loop over it gives."""
    f = cx.f
    match found := objects.underlying(cx, atom):
        case Text():
            points = shapes.characters(f, found)
            return tabulate(cx, shapes.length(f, points), lambda i: text_of(cx, (shapes.at(f, points, i),)))
        case Mapped():
            return tables.keys_of(cx, found)
        case Record(kind, fields) if kind.is_model and kind.name == "range":
            start, step, count = (operators.term_of(fields[each]) for each in ("start", "step", "_length"))
            return tabulate(cx, count, lambda i: Scalar(f.add(start, f.multiply(step, i))))
    if (of := objects.class_of_atom(cx, atom)) and of.find("__iter__"):
        cx.refuse(", which uses a class's own `__iter__`")
    return objects.members_of(cx, atom) or items_of(cx, atom)


def is_integer(atom: Atom) -> bool:
    return isinstance(atom, Scalar) and atom.term.sort in (INT, BOOL)


def unpack(cx: Context, items: Items, targets: int, star: int | None) -> list[Value]:
    """A value for each target. The one at `star` gets a list."""
    f, count = cx.f, shapes.length(cx.f, items)
    fits = f.equal(count, f.integer(targets)) if star is None else f.at_most(f.integer(targets - 1), count)
    cx.raise_unless(fits, ValueError, "`{}` may unpack too many or too few values")
    if star is None:
        return [item(cx, items, f.integer(each)) for each in range(targets)]
    after = [f.subtract(count, f.integer(each)) for each in range(targets - 1 - star, 0, -1)]
    middle = sliced(cx, items, f.integer(star), after[0] if after else None, 1)
    return [
        *(item(cx, items, f.integer(e)) for e in range(star)),
        new_list(cx, middle),
        *(item(cx, items, e) for e in after),
    ]
