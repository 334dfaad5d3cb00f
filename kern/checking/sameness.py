"""The claims that functions behave as their old versions did."""

import ast
import os
import sys
from functools import cache
from pathlib import Path

from kern.checker.rejection import require
from kern.checking.claims import Checker, Record
from kern.checking.garbage import tidy
from kern.checking.protocol import Case, Contract, Goal, Heading, Part, Read
from kern.checking.text import encoded
from kern.checking.versions import Compare, Followed, Obstacle, Route, Slot, Version, Versions
from kern.il import lockstep
from kern.il.conditions import obligation
from kern.il.formulas import Formulas
from kern.logic.obligation import Obligation
from kern.python.errors import SourceError, Unsupported
from kern.python.files import Disk, Sealed
from kern.python.functions import lengths_in
from kern.python.modules import Module, bound_names
from kern.python.sameness import joint
from kern.python.sameness.definitions import Matching, Modules, match
from kern.python.sameness.references import Function, Revision, renamed_variable
from kern.python.sameness.signatures import Differs

_RECURSION_LIMIT = 30_000  # The worker's stack has room for that.


class SamenessChecker(Checker):
    def __init__(self, question: Compare) -> None:
        super().__init__(Read("", is_python=True, allow_vacuous=True))
        sys.setrecursionlimit(_RECURSION_LIMIT)
        sys.set_int_max_str_digits(0)
        self._question, self._module = question, cache(self._read)
        sealed = {Path(path): encoded(text) for path, text in (question.bundled or {}).items()}
        self._disks = [Disk() if question.bundled is None else Sealed(sealed) for _ in range(2)]
        self._roots = [self._disks[0].resolve(Path(each)) for each in (question.old_root, question.new_root)]
        self.contract = Contract(tuple(Heading(0, 0, 0, each.new.name) for each in question.pairs))

    def _read(self, side: int, path: str) -> Module:
        place, disk = self._roots[side] / path, self._disks[side]
        try:
            return Module(disk.read(place), place, disk, decorators=self._question.decorators)
        except (OSError, KeyError, SourceError) as problem:
            raise Differs(f"{path} cannot be read: {problem}") from None

    def _begin(self, claim: int) -> None:
        self._obligations: list[Obligation] = []
        self._route = Route()
        self.cases: list[lockstep.Case] = []  # Of a joint program.
        tidy()

    def follow(self, claim: int, route: Route) -> Followed | Obstacle:
        self._latest = None
        self._record(claim)
        self._route, pair = route, self._question.pairs[claim]
        try:
            if any(
                os.path.isabs(each) or ".." in Path(each).parts for each in (pair.old.path, pair.new.path)
            ):
                raise Differs("a version is not in its revision")
            return (self._jointly if route.is_joint else self._by_normal_form)(pair, *self._revisions(pair))
        except Differs as problem:
            return Obstacle(str(problem))
        except Unsupported as problem:
            return Obstacle(f"line {problem.line}: {problem}", is_unsupported=True)
        except RecursionError:
            return Obstacle("code that nests too deep, or is defined by itself", is_unsupported=True)

    def _revisions(self, pair: Versions) -> tuple[Revision, Revision, list[Modules]]:
        entries = [self._function(side, each) for side, each in enumerate((pair.old, pair.new))]
        old_root, new_root = self._roots

        def has(side: int, path: str) -> bool:
            return self._disks[side].has(self._roots[side] / path)

        # Else the function has moved from one file to another, and both are still there.
        is_one_file = (
            pair.old.path == pair.new.path
            or old_root == new_root
            or not (has(0, pair.new.path) or has(1, pair.old.path))
        )

        def revision(side: int, renamed: tuple[str, str] | None) -> Revision:
            entry, root = entries[side], self._roots[side]

            def key_of(module: Module) -> str:
                place, own = (self._disks[0].resolve(each.path or root) for each in (module, entry.module))
                return "" if is_one_file and place == own else os.path.relpath(place, root)

            return Revision(
                entry, key_of, [entries[1 - side].module, *(e[1 - side] for e in edited)], renamed
            )

        renamed = renamed_variable(entries[0].module, entries[1].module) if is_one_file else None
        edited = [
            (self._module(0, each), self._module(1, each))
            for each in pair.edited
            if each != pair.new.path and has(0, each) and has(1, each)
        ]
        return revision(0, renamed), revision(1, None), edited

    def _function(self, side: int, version: Version) -> Function:
        """Its name has no other binding, but for overloads and the other parts of a property."""
        module, parts = self._module(side, version.path), version.name.split(".")
        role = parts.pop() if len(parts) > 2 and parts[-1] in ("setter", "deleter") else ""
        owner: ast.ClassDef | None = None
        body, unsure = module.tree.body, f"{version.path} has no one plain `{version.name}`"
        for name in parts[:-1]:
            match [each for each in body if name in bound_names([each])]:
                case [ast.ClassDef() as inner]:
                    owner, body = inner, inner.body
                case _:
                    raise Differs(unsure)
        match [each for each in body if parts[-1] in bound_names([each]) and _role(each) == role]:
            case [ast.FunctionDef() | ast.AsyncFunctionDef() as node] if node.name == parts[-1]:
                return Function(module, node, owner)
        raise Differs(unsure)

    def _by_normal_form(
        self, pair: Versions, old: Revision, new: Revision, edited: list[Modules]
    ) -> Followed:
        matching = match(old, new, edited, Matching.entries)
        for path in pair.edited:
            for name in sorted(matching.outside.intersection(Path(path).with_suffix("").parts)):
                raise Differs(f"`{name}` may be {path}, which has changed, but its import was not followed")
        f = Formulas()
        self._obligations = [obligation(f, [f.false])]  # The normal forms leave nothing that could differ.
        return Followed(1)

    def _jointly(self, pair: Versions, old: Revision, new: Revision, edited: list[Modules]) -> Followed:
        route = self._route
        match(old, new, edited, Matching.signatures)
        self.joint = made = joint.joint(old, new, dict(route.types), route.unrolling)
        match(old, new, edited, lambda each: each.constructors(made.classes.constructors()))
        loops, numbers = list(zip(made.loops(0), made.loops(1), strict=False)), list[object]()
        for each in route.links:
            slots = loops[each.loop] if 0 <= each.loop < len(loops) else ({}, {})
            if each.old_slot not in slots[0] or each.new_slot not in slots[1]:
                raise Differs("a link names what no loop changes")
        self.cases = made.cases([(each.loop, each.old_slot, each.new_slot) for each in route.links])
        f = made.cx.f
        lengths = lengths_in(f, [*made.arguments.values(), *made.inputs.values()])
        short = [f.at_most(each, f.integer(route.unrolling)) for each in lengths] if route.unrolling else []
        self._obligations = [obligation(f, [*each.assertions, *short]) for each in self.cases]

        def number(thing: object) -> int:
            numbers.append(thing)
            return numbers.index(thing)

        def described(slots: dict[str, joint.Slot]) -> tuple[Slot, ...]:
            return tuple(Slot(n, number(made.kind_of(e)), number(e.at_first)) for n, e in slots.items())

        assumptions = made.cx.assumptions | ({"the stack is deep enough"} if made.is_recursive else set())
        return Followed(
            len(self.cases),
            tuple(sorted(assumptions)),
            bool(made.cx.cuts) or made.is_recursive,
            abs(len(made.loops(0)) - len(made.loops(1))),
            tuple((described(a), described(b)) for a, b in loops),
        )

    def revisions(self) -> list[dict[str, str]]:
        """With the text too of a file that mattered only by being there, since a bundle lists its digest."""
        return [
            {
                str(path): (data or (disk.read(path) if path.suffix == ".py" else b"")).decode(
                    errors="surrogateescape"
                )
                for path, data in list(disk.found.items())
            }
            for disk in self._disks
        ]

    def obligation(self, claim: int, part: Part) -> Obligation:
        self._record(claim)
        number = part.number if isinstance(part, Case) else -1
        require(0 <= number < len(self._obligations), "this route has no such obligation")
        return self._obligations[number]

    def _is_refuted(self, record: Record) -> bool:
        return False

    def _is_proved(self, record: Record) -> bool:
        is_whole = bool(self._obligations) and self._route.unrolling is None
        return is_whole and all(Case(each) in record.proved for each in range(len(self._obligations)))

    def _models_needed(self, claim: int) -> tuple[Goal, ...]:
        return ()

    def _doubt(self, record: Record, is_waived: bool) -> None:
        """There is none, since no model is needed."""


def _role(node: ast.stmt) -> str:
    words = (ast.unparse(each).rpartition(".")[2] for each in getattr(node, "decorator_list", ()))
    return next((each for each in words if each in ("setter", "deleter", "overload")), "")
