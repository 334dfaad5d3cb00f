"""One program of both versions, on the same arguments, and the obligations that it is free of differences."""

import ast
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, cast

from kern.il import lockstep
from kern.il import syntax as il
from kern.il.conditions import Conditions
from kern.logic.sorts import INT
from kern.logic.terms import Term
from kern.python.contracted import AnyFunction, parameters
from kern.python.errors import Unsupported
from kern.python.lower import calls, contracts, exceptions, heap, inputs, models, names, shapes
from kern.python.lower.claims import function_at
from kern.python.lower.context import Cut, Function, Plan, Recursion
from kern.python.lower.flow import MOST_STEPS, Boundary, State, TooLarge
from kern.python.lower.values import NONE, UNBOUND, Either, Listed, Ref, Scalar, Static, Thrown, Value, atoms
from kern.python.sameness import arguments, signatures
from kern.python.sameness.likeness import Likeness, Sameness
from kern.python.sameness.observing import Observing
from kern.python.sameness.recursion import Call, Recursive
from kern.python.sameness.references import Revision
from kern.python.sameness.signatures import Differs

_MOST_ATTEMPTS = 8
Link = tuple[int, str, str]  # A loop, and an old and a new slot of it.


class _Plan(NamedTuple):
    shares: bool = False  # As for `Plan`.
    is_widened: bool = False  # As for `arguments.typed`.
    recursive: frozenset[str] = frozenset()


class _AsksForTypes(Exception):
    pass


class _Exit(NamedTuple):
    mark: int
    value: Value  # The result, or what was thrown.
    heap: Mapping[int, Value]


class _Run(NamedTuple):
    conditions: Conditions
    exits: list[_Exit]
    calls: list[Call]
    start: Mapping[int, Value]

    def reaches(self, mark: int, otherwise: Term) -> Term:
        return self.conditions.marks.get(mark, otherwise)


class Slot(NamedTuple):
    at_first: Value
    at_head: Value
    after_round: Value


def joint(old: Revision, new: Revision, types: Mapping[str, str], unrolling: int | None) -> "Joint":
    """Raises `Unsupported` or `Differs`. It starts again whenever it finds its plan too simple."""
    plan = _Plan()
    while True:
        cx = Observing(old.entry.module, Plan(shares=plan.shares), unrolling, MOST_STEPS // 2)
        try:
            made = Joint(cx, old, new, types, plan)
            if not cx.obstacles and (plan.shares or not made.needs_sharing):
                return made
        except _AsksForTypes:
            plan = plan._replace(is_widened=True)
            continue
        except Recursion as found:
            if (name := _name(found.node, old, new)) in plan.recursive:
                raise Unsupported(found.node, "a recursion of this kind") from None
            plan = plan._replace(recursive=plan.recursive | {name})
            continue
        except TooLarge:
            raise Unsupported(new.entry.node, "calls and loops that unfold into too many steps") from None
        except Unsupported as problem:
            cx.obstacles.append(problem)
        if plan.shares or not cx.is_sharing_needed:
            raise cx.obstacles[0]
        plan = plan._replace(shares=True)


def _name(node: ast.AST, *revisions: Revision) -> str:
    """The same for both versions of a function."""
    return "" if any(node is each.entry.node for each in revisions) else getattr(node, "name", "lambda")


def _asks_for_type(node: ast.AST) -> bool:
    match node:
        case ast.Compare(left, ops, rights) if any(isinstance(each, ast.Is | ast.IsNot) for each in ops):
            return any(isinstance(getattr(each, "value", None), bool) for each in (left, *rights))
        case ast.Name(word) | ast.Attribute(_, word):
            return word in ("isinstance", "type", "__class__")
        case ast.MatchSingleton(bool()) | ast.MatchClass():
            return True
    return False


class Joint:
    def __init__(
        self, cx: Observing, old: Revision, new: Revision, types: Mapping[str, str], plan: _Plan
    ) -> None:
        self.cx, self._revisions, self._plan = cx, (old, new), plan
        self.classes = arguments.Counterparts(cx, old, new)
        self._functions = [
            function_at(cx, e.entry.module, cast(AnyFunction, e.entry.node)) for e in (old, new)
        ]
        self._recursive = {name: Recursive(name) for name in sorted(plan.recursive)}
        self.needs_sharing, self.is_recursive = False, bool(plan.recursive)
        self.arguments: dict[str, Value] = {}
        self.inputs: Mapping[int, Value] = {}  # The heap on entry.
        cx.node, entering = new.entry.node, Conditions(cx.f)
        if any(each.node.args.vararg or each.node.args.kwarg for each in self._functions):
            raise Unsupported(cx.node, "*args or **kwargs")
        with cx.handling(Boundary(lambda _: cx.f.false)):
            entry, starts = cx.nested(partial(self._enter, types))
            if starts is None:
                raise Differs("no arguments meet the old version's `requires`")
            self.allowed = entering.add(entry)
            self._on_entry = [each.condition for each in entering.violations]
            self._settle(starts)

    def _enter(self, types: Mapping[str, str]) -> list[tuple[State, dict[str, Value]]]:
        cx, (old, new) = self.cx, self._functions
        annotated = arguments.typed(cast(ast.FunctionDef, old.node), types, self._plan.is_widened)
        self.arguments = inputs.arguments_of(cx, old._replace(node=annotated))
        self.inputs = cx.state.heap
        holders = Listed("tuple", tuple(self.arguments.values())[contracts.keeping(old).assumed])
        contracts.class_invariants(cx, holders, None, {})
        contracts.assume_requires(cx, old, self.arguments)
        given = {name: arguments.marked(cx, each) for name, each in self.arguments.items()}
        cells = {cell: arguments.marked(cx, each) for cell, each in self.inputs.items()}
        cells[cx.output] = shapes.text(cx.f, "")
        added = signatures.added_parameters(*(each.entry for each in self._revisions))
        taken = {name: self.classes.translated(each) for name, each in given.items()}
        taken |= {name: names.constant(cx, new.module, each) for name, each in added.items()}
        translated = {cell: self.classes.translated(each) for cell, each in cells.items()}
        return [
            (cx.state._replace(heap=cells), given),
            (cx.state._replace(heap=translated), {name: taken[name] for name in parameters(new.node.args)}),
        ]

    def _settle(self, starts: list[tuple[State, dict[str, Value]]]) -> None:
        """Widens the types of the recursive functions until they cover what their calls and bodies do."""
        cx = self.cx
        for _ in range(_MOST_ATTEMPTS):
            before = [each.types(cx) for each in self._recursive.values()]
            self._old, self._new = (self._run(n, self._functions[n], *each) for n, each in enumerate(starts))
            self._recursions = [self._bodies(each) for each in self._recursive.values() if each.versions]
            if before == [each.types(cx) for each in self._recursive.values()]:
                self._faults = self._differences(self._old, self._new)
                return
        cx.refuse(", a recursion whose values keep changing type")

    def _bodies(self, callee: Recursive) -> Term:
        """When the two bodies of a recursive function differ, on any arguments of its types."""
        cx, f = self.cx, self.cx.f
        if len(callee.versions) < 2 or not isinstance(callee.parameters, Listed):
            raise Differs("the versions do not recurse in the same way")
        cx.state = State(({},), {cx.output: shapes.text(f, "")})
        given = cast(Listed, cx.unknown("argument", callee.parameters))
        valid, start = Conditions(f).add(cx.nested(partial(models.assume_valid, cx, given))[0]), cx.state
        values, runs = cast(tuple[Value, ...], given.items), []
        for side, function in sorted(callee.versions.items()):
            if function.node.args.vararg:
                cx.refuse(", a recursion of this kind")
            runs.append(
                self._run(
                    side, function, start, dict(zip(parameters(function.node.args), values, strict=True))
                )
            )
        if any(e.heap[cx.output] != run.start[cx.output] for run in runs for e in run.exits):
            cx.refuse(", a recursion that prints")
        for each in runs[0].exits:
            callee.note(cx, each.value)
        [case] = self._cases(runs[0], runs[1], [], self._differences(*runs))
        return f.both(valid, *case.assertions)

    def _run(self, side: int, function: Function, start: State, given: dict[str, Value]) -> _Run:
        cx = self.cx
        run = _Run(Conditions(cx.f), [], [], start.heap)

        def on_call(callee: Function, passed: dict[str, Value]) -> Value | None:
            self._note(callee)
            recursive = self._recursive.get(_name(callee.node, *self._revisions))
            if recursive is None:
                return None
            made = recursive.call(cx, side, callee, passed)
            run.calls.append(made)
            return recursive.outcome(cx, made.arguments)

        def leave(value: Value) -> Value:
            cx.statements.append(il.Mark(mark := next(cx.numbers)))
            run.exits.append(_Exit(mark, value, cx.state.heap))
            return NONE

        self._note(function)
        cx.state, cx.on_call, body = start, on_call, partial(calls.inline, cx, function, given)
        with cx.changed(checks_requires=False):
            run.conditions.add(
                cx.nested(lambda: exceptions.catching(cx, lambda _: True, body, leave, leave))[0]
            )
        if run.conditions.rounds and self._recursive:
            cx.refuse(", with both a loop and a recursion")
        return run

    def _note(self, function: Function) -> None:
        if not self._plan.is_widened and any(map(_asks_for_type, ast.walk(function.node))):
            raise _AsksForTypes

    def _differences(self, old: _Run, new: _Run) -> list[Term]:
        cx, f, found = self.cx, self.cx.f, []
        before, cx.is_sharing_needed = cx.is_sharing_needed, False
        for a, b in ((a, b) for a in old.exits for b in new.exits):
            sameness = Sameness(cx, self.classes.outline, (old.start, new.start), (a.heap, b.heap))
            same = sameness.outcome(*(_comparable(cx, each.value) for each in (a, b)))
            found.append(f.both(old.reaches(a.mark, f.false), new.reaches(b.mark, f.false), -same))
        self.needs_sharing |= cx.is_sharing_needed
        cx.is_sharing_needed |= before
        likeness = Likeness(cx, self.classes.outline)
        for call in new.calls:  # The induction says nothing of a call that the old version does not make.
            alike = (
                f.both(old.reaches(each.mark, f.false), likeness.of(each.arguments, call.arguments))
                for each in old.calls
                if each.callee is call.callee
            )
            found.append(f.both(self._ends(old), new.reaches(call.mark, f.false), -f.either(*alike)))
        return found

    def _ends(self, run: _Run) -> Term:
        return self.cx.f.either(*(run.reaches(each.mark, self.cx.f.false) for each in run.exits))

    def _cases(
        self, old: _Run, new: _Run, links: list[lockstep.Link], faults: list[Term]
    ) -> list[lockstep.Case]:
        first, second = (lockstep.Run(each.conditions, self._ends(each)) for each in (old, new))
        return lockstep.cases(self.cx.f, first, second, links, faults)

    def loops(self, side: int) -> list[dict[str, Slot]]:
        """What each loop of one version changes."""
        rounds = sorted((self._old, self._new)[side].conditions.rounds, key=lambda each: each.rank)
        return [self._slots(self.cx.cuts[each.number]) for each in rounds]

    def _slots(self, cut: Cut) -> dict[str, Slot]:
        cx, states = self.cx, (cut.entry, cut.head, cut.end or cut.head)

        def content(state: State, place: str | int) -> Value:
            cx.state = state
            return heap.copy(
                cx, state.variables[-1].get(place, UNBOUND) if isinstance(place, str) else Ref(place)
            )

        named = {
            each.cell
            for value in cut.entry.variables[-1].values()
            for each in atoms(value)
            if isinstance(each, Ref)
        }
        places: list[str | int] = [
            *cut.head.variables[-1],
            *(each for each in cut.entry.heap if each not in named),
        ]
        slots = {str(each): Slot(*(content(state, each) for state in states)) for each in places}
        counters = {f"#{name}": Slot(*(each[name] for each in cut.counters)) for name in cut.counters[0]}
        return {name: each for name, each in (slots | counters).items() if each.at_first != each.at_head}

    def cases(self, links: Sequence[Link]) -> list[lockstep.Case]:
        """Raises `LookupError` for a link that names no slot."""
        f, loops = self.cx.f, [self.loops(side) for side in (0, 1)] if links else []
        made = [self._link(loop, loops[0][loop][a], loops[1][loop][b]) for loop, a, b in links]
        own = [
            e._replace(assertions=(self.allowed, *e.assertions))
            for e in self._cases(self._old, self._new, made, self._faults)
        ]
        others = [each for each in (*self._on_entry, *self._recursions) if each is not f.false]
        return [*own, *(lockstep.Case((each,), {}) for each in others)]

    def _link(self, loop: int, old: Slot, new: Slot) -> lockstep.Link:
        """Two ints stay as far apart as they began. Anything else stays alike."""
        cx, f = self.cx, self.cx.f
        if all(map(is_number, (old, new))):
            first, head, after = (
                f.subtract(cast(Scalar, a).term, cast(Scalar, b).term) for a, b in zip(old, new, strict=True)
            )
            return lockstep.Link(loop, f.true, f.equal(head, first), f.equal(after, first))
        ways = [Likeness(cx, self.classes.outline, assumed) for assumed in (False, True, False)]
        return lockstep.Link(loop, *(way.of(a, b) for way, a, b in zip(ways, old, new, strict=True)))

    def kind_of(self, slot: Slot) -> Hashable:
        """Equal for slots that may well be alike."""
        kinds = map(shapes.kind_of, atoms(slot.at_head))
        return frozenset(getattr(each, "name", each) for each in kinds)


def is_number(slot: Slot) -> bool:
    return all(isinstance(each, Scalar) and each.term.sort is INT for each in slot)


def _comparable(cx: Observing, outcome: Value) -> Value:
    """An exception is told apart by its class and its fields, and a result is never taken for one."""
    options: list[tuple[Term, Listed]] = []
    for guard, atom in shapes.cases(cx.f, outcome):
        if not isinstance(atom, Thrown):
            return Listed("tuple", (outcome,))
        kind, fields = atom.exception.kind, atom.exception.fields
        has_value = atom.origin.is_explicit and kind.derives_from(cx.classes.built_in(StopIteration))
        if has_value or not kind.derives_from(cx.classes.built_in(Exception)):
            raise Unsupported(atom.origin.node, f"`{kind.name}`, whose arguments matter")
        parts = [each for name in sorted(fields) for each in (shapes.text(cx.f, name), fields[name])]
        options.append((guard, Listed("tuple", (Static(kind), NONE, *parts))))
    return Either(tuple(options))
