"""A contract's ruling on a call in the project's process, where a condition may be any Python."""

from __future__ import annotations

import io
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from ...python.conditions import is_constructor
from ...python.rulings import (
    BROKEN,
    ERROR,
    FALSE,
    ILL_FORMED,
    INCOMPLETE,
    OUTSIDE,
    RAISED,
    RETURNED,
    TOO_LARGE,
    TOO_SLOW,
    TRUE,
    UNDECIDED,
    Promises,
    Ruling,
    objection,
)
from .annotations import conforms
from .conditions import Condition, Past, Scope
from .exits import is_exhaustion, is_explicit, steps
from .invariants import Invariant, Invariants
from .isolation import TooCostly
from .objects import Undecided, is_immutable, shown

_MADE_UP: tuple[object, ...] = (None, 0, 1, -1, 10**30, -(10**30), 0.5, "", "?", [], [1, 0], (), {})


class Contract:
    def __init__(
        self, described: Mapping[str, Any], namespace: dict[str, Any], invariants: Invariants | None = None
    ) -> None:
        """`namespace` has the globals of the function's module."""
        self.described, self.namespace, self.invariants = described, namespace, invariants or Invariants()
        self.is_quick = (
            False  # Whether conditions may disturb the call, as in a search that is confirmed later.
        )
        owner = described["class"]
        self.requires = [Condition(each, owner) for each in described["requires"]]
        self.ensures = [Condition(each, owner, has_old=True) for each in described["ensures"]]
        self.raises = [Condition(each, owner) for each in described["raises"]]
        self.can_fail = not self.ensures  # Whether `ensures` has been false of something made up.

    @cached_property
    def _types(self) -> dict[str, object]:
        found = {}
        for each in self.described["parameters"]:
            with suppress(Exception):  # It may be missing, or be imported only for type checkers.
                kind = eval(each["annotation"], self.namespace)
                found[each["name"]] = eval(kind, self.namespace) if isinstance(kind, str) else kind
        return found

    def is_well_typed(self, arguments: Scope) -> bool:
        for each in self.described["parameters"]:
            if (name := each["name"]) in self._types and name in arguments:
                value, stars = arguments[name], each["stars"]
                items = [value] if not stars else value if stars == 1 else value.values()
                is_default = value is None and each["may_be_none"]
                if not is_default and not all(conforms(item, self._types[name]) for item in items):
                    return False
        return True

    def evaluate(self, condition: Condition, scope: Scope) -> Ruling:
        try:
            truth = partial(_truth, condition, scope)
            return truth() if self.is_quick else condition.harmlessly(truth, scope)
        except Undecided as problem:
            return _undecided(problem)

    def objection(self, arguments: Scope) -> Ruling | None:
        """None if the invariants of its objects hold, and `requires` allows the call."""
        if self.described["assumes_invariants"]:
            new = self.new_object(arguments)
            holders = (each for each in self.invariants.holders(arguments.values()) if each is not new)
            for invariant, _, found in self.lapses(holders):
                is_false = found.ending in (FALSE, ERROR)
                return Ruling(OUTSIDE, f"invariant {invariant.text}", invariant.line) if is_false else found
        scope = self.scope(arguments)
        return objection(self.requires, lambda each: self.evaluate(each, scope))

    def new_object(self, arguments: Scope) -> object:
        """The one that a constructor is building."""
        is_new = self.described["class"] and is_constructor(self.described["name"].rpartition(".")[2])
        return arguments.get(self.described["parameters"][0]["name"]) if is_new else None

    def lapses(
        self, holders: Iterable[object], new: object = None
    ) -> Iterator[tuple[Invariant, object, Ruling]]:
        """Each invariant that is not true. A base's constructor owes `new` none of a subclass's."""
        for holder in holders:
            kind = type(holder)
            if holder is new:
                kind = next((each for each in kind.__mro__ if each.__name__ == self.described["class"]), kind)
            for each in self.invariants.of(kind):
                if (found := self.evaluate(each, ChainMap({"self": holder}, each.namespace))).ending != TRUE:
                    yield each, holder, found

    def scope(self, arguments: Scope) -> Scope:
        return ChainMap(dict(arguments), self.namespace)


class Call:
    """Made just before the function is entered. If it has an `objection`, that is the ruling."""

    def __init__(self, contract: Contract, arguments: Scope) -> None:
        self.contract, self.arguments = contract, arguments
        self._scope = contract.scope(arguments)
        self.promises = Promises(contract.raises, contract.ensures)
        self._classes: dict[Condition, type] = {}  # Of the `raises` markers.
        self._pasts: dict[Condition, Past | Ruling | None] = {}
        self.objection = contract.objection(arguments) or self.promises.enter(self._evaluate_raises)
        self.values: dict[str, str] = {}
        self._held: list[object] = []  # The objects with invariants that it received.
        self.lapse: tuple[Invariant, object] | None = None  # One that the call broke, and of which object.
        self.at_exit = arguments  # With the result, if it has returned.
        if not self.objection or self.objection.ending == INCOMPLETE:
            self.values = {} if contract.is_quick else {name: shown(each) for name, each in arguments.items()}
            if contract.described["keeps_invariants"]:
                self._held += contract.invariants.holders(arguments.values())
            self._pasts = {each: self._past(each) for each in contract.ensures}

    def _evaluate_raises(self, condition: Condition) -> Ruling:
        try:
            self._classes[condition] = kind = eval(condition.exception, self.contract.namespace)
            if not issubclass(kind, BaseException):
                raise TypeError(f"{condition.exception} is no class of exception")
        except Exception as problem:
            return Ruling(ILL_FORMED, str(problem), condition.line)
        return self.contract.evaluate(condition, self._scope)

    def _past(self, condition: Condition) -> Past | Ruling | None:
        for name in condition.mentioned & self.arguments.keys() - {"result"}:
            kind = type(self.arguments[name])
            if issubclass(kind, Iterator) and not issubclass(kind, io.IOBase):
                return Ruling(UNDECIDED, f"`ensures` reads `{name}`, an iterator that the call may use up")
        if not condition.olds:
            return None
        if "old" in self._scope:
            return Ruling(ILL_FORMED, "`old` is also the name of something else", condition.line)
        try:
            return Past(condition, self._scope, self.contract.is_quick)
        except Undecided as problem:
            return _undecided(problem)

    def reads_state(self) -> bool:
        """Whether another thread could change what the contract speaks of."""
        conditions = [*self.contract.requires, *self.contract.ensures, *self.contract.raises]
        names = {name for each in conditions for name in each.mentioned if name in self._scope}
        return bool(self._held) or not all(is_immutable(self._scope[name]) for name in names)

    def note_misuse(self, callee: Contract, unmet: Ruling) -> None:
        self.promises.note_misuse(callee.described["name"], unmet, self.contract.described["lines"][0])

    def returned(self, result: object) -> Ruling:
        def evaluate(condition: Condition) -> Ruling:
            if isinstance(past := self._pasts[condition], Ruling):
                return past
            old = {"old": past} if past else {}
            scope = self.contract.scope({**self.arguments, "result": result, **old})
            if (
                found := self.contract.evaluate(condition, scope)
            ).ending == TRUE and not self.contract.can_fail:
                self.contract.can_fail = self._could_fail(condition, scope)
            return found

        ruling = self.promises.returned(evaluate)
        is_about_result = ruling.ending == BROKEN and ruling is not self.promises.misuse
        self.at_exit = {**self.arguments, "result": result}
        return ruling._replace(output=shown(result)) if is_about_result else self._with_invariants(ruling)

    def _with_invariants(self, ruling: Ruling, raised: BaseException | None = None) -> Ruling:
        """They must hold at every exit, but for an object whose constructor raises."""
        contract = self.contract
        if not contract.described["keeps_invariants"] or ruling.ending == BROKEN:
            return ruling
        new = contract.new_object(self.arguments)
        holders = contract.invariants.holders([*self._held, *self.at_exit.values()])
        for invariant, holder, found in contract.lapses(
            (e for e in holders if raised is None or e is not new), new
        ):
            if found.ending in (FALSE, ERROR):
                self.lapse = invariant, holder
                why = f", as it raises {found.reason}" if found.ending == ERROR else ""
                when = "" if raised is None else f" after {shown(raised)}"
                line = (
                    invariant.line
                    if invariant.namespace is contract.namespace
                    else contract.described["lines"][0]
                )
                return Ruling(BROKEN, f"invariant {invariant.text} fails{when}{why}", line)
            ruling = found if ruling.ending in (RETURNED, RAISED) else ruling
        return ruling

    def raised(self, problem: BaseException, is_projects: Callable[[str], bool]) -> Ruling:
        """`is_projects` tells the files in which a `raise` statement counts as the function's own."""

        def is_named_by(condition: Condition) -> bool:
            return isinstance(problem, self._classes[condition])

        is_own = is_explicit(problem, is_projects) or isinstance(problem, SystemExit)
        if not is_own and not any(map(is_named_by, self.promises.allowing)):
            if is_exhaustion(problem):
                return self.promises.misuse or Ruling(TOO_LARGE, f"it met {type(problem).__name__}")
            if not isinstance(problem, Exception):
                return Ruling(UNDECIDED, f"the call was ended by {type(problem).__name__}")
        here = [s.tb_lineno for s in steps(problem) if s.tb_frame.f_globals is self.contract.namespace]
        line = here[-1] if here else self.contract.described["lines"][0]
        ruling = self.promises.raised(type(problem), shown(problem), line, is_own, is_named_by)
        return self._with_invariants(ruling, problem)

    def _could_fail(self, condition: Condition, scope: Scope) -> bool:
        """Whether it is false with something made up for the result, or for what the call could change."""
        values = condition.values(scope)
        fixed = {"old", *(name for name, value in self.arguments.items() if is_immutable(value))} - {"result"}
        if "result" in values:
            fixed |= {name for name, value in values.items() if name != "result" and is_immutable(value)}
        elif not condition.only_reads:  # It may look at anything.
            return True
        changeable = values.keys() - fixed
        others = (*_MADE_UP, *self.arguments.values(), *condition.code.co_consts)

        def search() -> bool:
            tried = ({**values, name: other} for name in changeable for other in others)
            return any(_truth(condition, each).ending != TRUE for each in tried)

        try:
            return condition.harmlessly(search, scope, others=self.arguments.values())
        except Undecided:
            return True


def _truth(condition: Condition, scope: Scope) -> Ruling:
    try:
        return Ruling(TRUE if condition.value(scope) else FALSE)
    except Undecided as problem:
        return _undecided(problem)
    except Exception as problem:
        if isinstance(problem, (NameError, AttributeError)) and "'NoneType'" not in str(problem):
            return Ruling(ILL_FORMED, str(problem), condition.line)
        if is_exhaustion(problem):
            return Ruling(TOO_LARGE, f"a condition met {type(problem).__name__}")
        if "PastObject" in str(problem):
            return Ruling(UNDECIDED, "a snapshot for `old` lacks an operation of its original")
        return Ruling(ERROR, shown(problem))


def _undecided(problem: Undecided) -> Ruling:
    return Ruling(TOO_SLOW if isinstance(problem, TooCostly) else UNDECIDED, str(problem))
