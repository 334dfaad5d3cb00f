"""A contract's ruling on one call of its function."""

from __future__ import annotations

import io
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from .annotations import conforms
from .conditions import Condition, Past, Scope
from .exits import is_exhaustion, is_explicit, steps
from .isolation import TooCostly
from .objects import Undecided, is_immutable, shown

RETURNED, RAISED = "returned", "raised"  # As promised, and as declared.
OUTSIDE = "outside"  # The call is not allowed.
BROKEN = "broken"
INCOMPLETE = "incomplete"  # The contract leaves it unsaid.
ILL_FORMED = "ill_formed"
UNDECIDED, TOO_LARGE, TOO_SLOW = "undecided", "too_large", "too_slow"
_TRUE, _FALSE, _ERROR = "true", "false", "error"  # Of a condition.

_MADE_UP: tuple[object, ...] = (None, 0, 1, -1, 10**30, -(10**30), 0.5, "", "?", [], [1, 0], (), {})


class Ruling(NamedTuple):
    ending: str
    reason: str = ""
    line: int = 0
    output: str | None = None  # What a call that broke the contract returned.
    exception: str = ""  # The class that an incomplete contract has no `raises` for.


class Contract:
    def __init__(self, described: Mapping[str, Any], namespace: dict[str, Any]) -> None:
        """`namespace` has the globals of the function's module."""
        self.described, self.namespace = described, namespace
        owner = described["class"]
        self.requires = [Condition(each, owner) for each in described["requires"]]
        self.ensures = [Condition(each, owner, has_old=True) for each in described["ensures"]]
        self.raises = [(Condition(each, owner), each) for each in described["raises"]]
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

    def objection(self, scope: Scope) -> Ruling | None:
        """None if `requires` allows the call."""
        for condition in self.requires:
            if (found := _evaluate(condition, scope)).ending in (_FALSE, _ERROR):
                return Ruling(OUTSIDE, f"requires {condition.text}", condition.line)
            if found.ending != _TRUE:
                return found
        return None

    def scope(self, arguments: Scope) -> Scope:
        return ChainMap(dict(arguments), self.namespace)


class Call:
    """Made just before the function is entered. If it has an `objection`, that is the ruling."""

    def __init__(self, contract: Contract, arguments: Scope) -> None:
        self.contract, self._arguments = contract, arguments
        self._scope = contract.scope(arguments)
        self._allowed: list[type] = []
        self._obliging: list[Condition] = []  # Those of `raises ... if` that hold.
        self._pasts: list[Past | Ruling | None] = []
        self._misuse: Ruling | None = None
        self.objection = contract.objection(self._scope) or self._read_raises()
        self.values: dict[str, str] = {}
        if not self.objection or self.objection.ending == INCOMPLETE:
            self.values = {name: shown(value) for name, value in arguments.items()}
            self._pasts = [self._past(each) for each in contract.ensures]

    def _read_raises(self) -> Ruling | None:
        for condition, marker in self.contract.raises:
            try:
                kind = eval(marker["exception"], self.contract.namespace)
                if not issubclass(kind, BaseException):
                    raise TypeError(f"{marker['exception']} is no class of exception")
            except Exception as problem:
                return Ruling(ILL_FORMED, str(problem), condition.line)
            found = _evaluate(condition, self._scope)
            if found.ending == _ERROR:
                reason = f"the condition of raises {condition.text} itself raises {found.reason}"
                return Ruling(INCOMPLETE, reason, condition.line)
            if found.ending == _TRUE:
                self._allowed.append(kind)
                self._obliging += [condition] if marker["is_conditional"] else []
            elif found.ending != _FALSE:
                return found
        return None

    def _past(self, condition: Condition) -> Past | Ruling | None:
        for name in condition.mentioned & self._arguments.keys() - {"result"}:
            kind = type(self._arguments[name])
            if issubclass(kind, Iterator) and not issubclass(kind, io.IOBase):
                return Ruling(UNDECIDED, f"`ensures` reads `{name}`, an iterator that the call may use up")
        if not condition.olds:
            return None
        if "old" in self._scope:
            return Ruling(ILL_FORMED, "`old` is also the name of something else", condition.line)
        try:
            return Past(condition, self._scope)
        except Undecided as problem:
            return _undecided(problem)

    def reads_state(self) -> bool:
        """Whether another thread could change what the contract speaks of."""
        conditions = [*self.contract.requires, *self.contract.ensures, *(c for c, _ in self.contract.raises)]
        names = {name for each in conditions for name in each.mentioned if name in self._scope}
        return not all(is_immutable(self._scope[name]) for name in names)

    def note_misuse(self, callee: Contract, objection: Ruling) -> None:
        reason = f"it calls {callee.described['name']} against {objection.reason}"
        self._misuse = self._misuse or Ruling(BROKEN, reason, self.contract.described["lines"][0])

    def returned(self, result: object) -> Ruling:
        if self._obliging:
            return Ruling(
                BROKEN, f"raises {self._obliging[0].text} fails", self._obliging[0].line, shown(result)
            )
        doubts = []
        for condition, past in zip(self.contract.ensures, self._pasts):
            if isinstance(past, Ruling):
                doubts.append(past)
                continue
            scope = self.contract.scope(
                {**self._arguments, "result": result, **({"old": past} if past else {})}
            )
            found = _evaluate(condition, scope)
            if found.ending in (_FALSE, _ERROR):
                why = f", as it raises {found.reason}" if found.reason else ""
                return Ruling(BROKEN, f"ensures {condition.text} fails{why}", condition.line, shown(result))
            if found.ending != _TRUE:
                doubts.append(found)
            elif not self.contract.can_fail:
                self.contract.can_fail = self._could_fail(condition, scope)
        doubts.sort(key=lambda each: each.ending != ILL_FORMED)
        return self._misuse or next(iter(doubts), Ruling(RETURNED))

    def raised(self, problem: BaseException, is_projects: Callable[[str], bool]) -> Ruling:
        """`is_projects` tells the files in which a `raise` statement counts as the function's own."""
        is_own = is_explicit(problem, is_projects)
        is_failed_assert = isinstance(problem, AssertionError) and not is_own
        if isinstance(problem, tuple(self._allowed)) and not is_failed_assert:
            return self._misuse or Ruling(RAISED)
        if not is_own and is_exhaustion(problem):
            return self._misuse or Ruling(TOO_LARGE, f"it met {type(problem).__name__}")
        if not is_own and not isinstance(problem, (Exception, SystemExit)):
            return Ruling(UNDECIDED, f"the call was ended by {type(problem).__name__}")
        here = [
            each.tb_lineno for each in steps(problem) if each.tb_frame.f_globals is self.contract.namespace
        ]
        reason, line = (
            f"it raises {shown(problem)}",
            here[-1] if here else self.contract.described["lines"][0],
        )
        if self.contract.raises:
            remark = "" if is_failed_assert else ", which no `raises` allows for this call"
            return Ruling(BROKEN, reason + remark, line)
        if is_own or isinstance(problem, SystemExit):
            return self._misuse or Ruling(INCOMPLETE, reason, line, exception=type(problem).__name__)
        return Ruling(BROKEN, reason, line)

    def _could_fail(self, condition: Condition, scope: Scope) -> bool:
        """Whether it is false with something made up for the result, or for what the call could change."""
        values = condition.values(scope)
        fixed = {"old", *(name for name, value in self._arguments.items() if is_immutable(value))} - {
            "result"
        }
        if "result" in values:
            fixed |= {name for name, value in values.items() if name != "result" and is_immutable(value)}
        elif not condition.only_reads:  # It may look at anything.
            return True
        changeable = values.keys() - fixed
        others = (*_MADE_UP, *self._arguments.values(), *condition.code.co_consts)

        def search() -> bool:
            tried = ({**values, name: other} for name in changeable for other in others)
            return any(_truth(condition, each).ending != _TRUE for each in tried)

        try:
            return condition.harmlessly(search, scope, others=self._arguments.values())
        except Undecided:
            return True


def _evaluate(condition: Condition, scope: Scope) -> Ruling:
    try:
        return condition.harmlessly(lambda: _truth(condition, scope), scope)
    except Undecided as problem:
        return _undecided(problem)


def _truth(condition: Condition, scope: Scope) -> Ruling:
    try:
        return Ruling(_TRUE if condition.value(scope) else _FALSE)
    except Undecided as problem:
        return _undecided(problem)
    except Exception as problem:
        if isinstance(problem, (NameError, AttributeError)) and "'NoneType'" not in str(problem):
            return Ruling(ILL_FORMED, str(problem), condition.line)
        if is_exhaustion(problem):
            return Ruling(TOO_LARGE, f"a condition met {type(problem).__name__}")
        if "PastObject" in str(problem):
            return Ruling(UNDECIDED, "a snapshot for `old` lacks an operation of its original")
        return Ruling(_ERROR, shown(problem))


def _undecided(problem: Undecided) -> Ruling:
    return Ruling(TOO_SLOW if isinstance(problem, TooCostly) else UNDECIDED, str(problem))
