"""When a caller could not tell a value of the old version's from one of the new version's."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import cast

from kern.logic.sorts import INT
from kern.logic.terms import Term
from kern.python.classes import Class
from kern.python.lower import heap, shapes
from kern.python.lower.context import Context
from kern.python.lower.values import (
    UNBOUND,
    Atom,
    Items,
    Listed,
    Mapped,
    Member,
    Opaque,
    Record,
    Ref,
    Scalar,
    Static,
    Text,
    Value,
    atoms,
    children,
    descendants,
    is_changeable,
)

# Fields that no code can spell. Objects of one identity are one object. A Decimal's form is twice its
# exponent, plus one for a negative zero.
IDENTITY, FORM = "is", "as"
Heap = Mapping[int, Value]


@dataclass(frozen=True)
class Argument(Opaque):
    """One object of a type that is not supported, which the caller has passed."""

    number: int


def is_model(atom: Atom, name: str) -> bool:
    return isinstance(atom, Record) and atom.kind.is_model and atom.kind.name == name


class Likeness:
    """Of contents alone. Its terms are goals, unless they are `assumed`: then they have quantifiers."""

    def __init__(self, cx: Context, outline: Callable[[Class], Hashable], assumed: bool = False) -> None:
        """Classes correspond if their outlines are equal."""
        self._cx, self._f, self._outline, self._assumed = cx, cx.f, outline, assumed

    def of(self, old: Value, new: Value) -> Term:
        f = self._f
        pairs = ((p, a, q, b) for p, a in shapes.cases(f, old) for q, b in shapes.cases(f, new))
        return f.either(*(f.both(p, q, self._atoms(f.both(p, q), a, b)) for p, a, q, b in pairs))

    def _atoms(self, guard: Term, a: Atom, b: Atom) -> Term:
        return self._contents(a, b)

    def _always(self, holds: Callable[[Term], Term]) -> Term:
        """A goal that holds of one arbitrary number holds of all."""
        f = self._f
        if not self._assumed:
            return holds(f.unknown("any", INT))
        return f.forall(number := f.variable(), holds(number))

    def _contents(self, a: Atom, b: Atom) -> Term:
        f = self._f
        match a, b:
            case Scalar(), Scalar() if a.term.sort is b.term.sort:
                return f.equal(a.term, b.term)
            case Text(), Text():
                if (same := f.equal(a.code, b.code)).atom is f.true:
                    return same
                spelt_alike = self._items(shapes.characters(f, a), shapes.characters(f, b))
                return f.both(same, spelt_alike) if self._assumed else f.either(same, spelt_alike)
            case Member(), Member() if self._outline(a.enum) == self._outline(b.enum):
                return f.equal(a.index, b.index)
            case Record(), Record() if self._outline(a.kind) == self._outline(b.kind):
                return self._records(a, b)
            case Listed(), Listed() if a.kind == b.kind:
                return self._items(a.items, b.items)
            case Mapped(), Mapped() if a.kind == b.kind:
                return self._tables(a, b)
            case Static(Class() as first), Static(Class() as second):
                return f.truth(self._outline(first) == self._outline(second))
        is_one = isinstance(a, Argument) or a in (Static(None), UNBOUND) or _is_built_in(a)
        return f.truth(is_one and a == b)

    def _records(self, a: Record, b: Record) -> Term:
        f, names = self._f, list(a.fields | b.fields)
        if is_model(a, "Decimal"):
            has_forms = all(isinstance(each.fields.get(FORM), Scalar) for each in (a, b))
            return (
                f.both(*(self.of(a.fields[n], b.fields[n]) for n in ("_value", FORM)))
                if has_forms
                else f.false
            )
        same = f.both(*(self.of(a.fields.get(n, UNBOUND), b.fields.get(n, UNBOUND)) for n in names))
        if not is_model(a, "Float"):
            return same
        return f.either(same, f.both(*(cast(Scalar, each.fields["_is_nan"]).term for each in (a, b))))

    def _items(self, a: Items, b: Items) -> Term:
        f = self._f
        if (are_as_long := f.equal(size := shapes.length(f, a), shapes.length(f, b))) is f.false:
            return are_as_long

        def at(index: Term) -> Term:
            return self.of(shapes.at(f, a, index), shapes.at(f, b, index))

        if few := [each for each in (a, b) if isinstance(each, tuple)]:
            return f.both(are_as_long, *(at(f.integer(each)) for each in range(len(few[0]))))
        return f.both(are_as_long, self._always(lambda i: f.implies(f.within(i, size), at(i))))

    def _tables(self, a: Mapped, b: Mapped) -> Term:
        """A code does not tell 1 from True, so a set with keys of two types goes by their order too."""
        f = self._f

        def at(code: Term) -> Term:
            (p, x), (q, y) = shapes.look_up(f, a, code), shapes.look_up(f, b, code)
            return f.both(f.equal(p, q), f.implies(p, self.of(x, y)) if a.kind == "dict" else f.true)

        first, second = (shapes.any_item(f, each.keys) for each in (a, b))
        if a.kind == "dict" or not self._are_one_type(first, second):
            return f.both(self._items(a.keys, b.keys), self._always(at))
        are_as_long = f.equal(shapes.length(f, a.keys), shapes.length(f, b.keys))
        return f.both(self._always(at), are_as_long if self._assumed else f.true)

    def _are_one_type(self, *samples: Value) -> bool:
        def kind(atom: Atom) -> Hashable:
            found = shapes.kind_of(atom)
            return self._outline(found) if isinstance(found, Class) else found

        kinds = {tuple(map(kind, descendants(each))) for each in samples if atoms(each)}
        return len(kinds) < 2 and all(map(_has_one_type, samples))


def _has_one_type(value: Value) -> bool:
    return len(atoms(value)) < 2 and all(_has_one_type(part) for e in atoms(value) for _, part in children(e))


def _is_built_in(atom: Atom) -> bool:
    return isinstance(atom, Static) and str(atom.thing).startswith("builtins.")


class Sameness(Likeness):
    """Of objects too. An argument is itself, and the new objects of the two runs correspond one to one."""

    def __init__(
        self,
        cx: Context,
        outline: Callable[[Class], Hashable],
        starts: tuple[Heap, Heap],
        ends: tuple[Heap, Heap],
    ) -> None:
        super().__init__(cx, outline)
        self._starts, self._ends = starts, ends
        self._matched: dict[
            tuple[int, int], list[Term]
        ] = {}  # New objects, and when they stand at one place.

    def outcome(self, old: Value, new: Value) -> Term:
        """These results are the same, and so is all that the arguments led to."""
        f, runs = self._f, list(zip(self._starts, self._ends, strict=True))
        changed = [cell for cell in self._starts[0] if any(start[cell] != end[cell] for start, end in runs)]
        same = f.both(self.of(old, new), *map(self._cells, changed, changed))
        clashes = []
        for (a, b), (c, d) in combinations(self._matched, 2):
            if (a == c) != (b == d) or self._are_rivals(a, c) or self._are_rivals(b, d):
                clashes.append(f.both(f.either(*self._matched[a, b]), f.either(*self._matched[c, d])))
        return f.both(same, -f.either(*clashes))

    def _are_rivals(self, a: int, b: int) -> bool:
        return b in self._cx.rivals.get(a, ())

    def _cells(self, old: int, new: int) -> Term:
        f, (first, second) = self._f, (self._ends[0][old], self._ends[1][new])
        self._cx.is_sharing_needed |= heap.STALE in (*atoms(first), *atoms(second))
        pairs = ((p, a, q, b) for p, a in shapes.cases(f, first) for q, b in shapes.cases(f, second))
        return f.either(*(f.both(p, q, self._contents(a, b)) for p, a, q, b in pairs))

    def _atoms(self, guard: Term, a: Atom, b: Atom) -> Term:
        f, given = self._f, self._starts[0]
        match a, b:
            case Ref(old), Ref(new) if old in given or new in given:
                return f.truth(old == new)
            case Ref(old), Ref(new):
                if any(self._are_rivals(cell, each) for cell in (old, new) for each in given):
                    return f.false
                self._matched.setdefault((old, new), []).append(guard)
                return self._cells(old, new)
            case Record(), Record() if is_changeable(a):  # Items of containers.
                identities = [each.fields.get(IDENTITY, UNBOUND) for each in (a, b)]
                return f.false if UNBOUND in atoms(identities[0]) else self.of(*identities)
        is_item = not isinstance(a, Argument) and (is_changeable(a) or is_changeable(b))
        return f.false if is_item else self._contents(a, b)
