"""Importing one module, and seeking a failing call of each of its functions in turn.

This process makes no call itself. Each search and each confirmation is a fork of it, so a call that is
confirmed owes nothing to earlier ones, and one that crashes or hangs costs only its fork.
"""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import NoReturn, Union

from ....codec import decode
from ....python.rulings import BROKEN, INCOMPLETE, RAISED, RETURNED
from ...agent.channel import Channel
from ...agent.contracts.callees import CalleeChecks
from ...agent.experiment import Experiment
from ...agent.forks import AgentFault, Lost, Tell, in_fork
from ...agent.roles import Roles
from ...agent.startup import start
from ...evaluator.conditions import Condition
from ...protocol.contracts import ORDERS_FILE, Described, Failure, Generate, Searched
from ..guards import settle_in
from ..imports import import_from_source, import_module
from .constants import Constants, constants_in
from .domains import NoValues
from .loop import FailureSearch
from .regressions import regression_test
from .trials import Texts, Trials, with_aliases

_ATTEMPTS, _REPEATS, _MOST_CONFIRMED = 3, 4, 3
_SECONDS_TO_CONFIRM, _LINES_TO_CONFIRM = 2.0, 20_000_000


def main(plan_path: str, descriptor: str, refusals: str | None = None) -> NoReturn:
    channel = Channel(int(descriptor))
    plan, experiment = start(plan_path, channel.descriptor, refusals)
    if experiment is None:
        sys.exit("a search runs only as an experiment")
    orders = decode(Generate, Path(plan.temporary, ORDERS_FILE).read_bytes())
    for finding in _findings(orders, experiment):
        channel.send(channel.new_variables(), finding)
    os._exit(0)


def _findings(orders: Generate, experiment: Experiment) -> Iterator[Searched]:
    top = Path(orders.import_root, orders.module.partition(".")[0])
    roles = Roles(Path.cwd(), [orders.path, str(top)], ())
    import_from_source(roles)
    callees = CalleeChecks(orders.callees, roles)
    cause = ""
    try:
        module = import_module(orders)
    except BaseException as problem:
        cause = f"its module could not be imported: {problem!r}"
    if refusal := experiment.take_refusal():
        cause = f"importing its module tried to {refusal.action}, which confinement refuses"
    for each in orders.contracts:
        yield Searched(cause=cause) if cause else _Seeker(module, each, callees, experiment).finding()


class _Seeker:
    def __init__(
        self, module: ModuleType, described: Described, callees: CalleeChecks, experiment: Experiment
    ) -> None:
        self._described, self._callees, self._experiment = described, callees, experiment
        self._trials = partial(Trials, module, described, callees, experiment)
        self._deadline = time.monotonic() + described["seconds"]

    def finding(self) -> Searched:
        for candidate in self._described["candidates"]:
            if time.monotonic() < self._deadline and (failure := self._confirmed(candidate)):
                return Searched(failure=failure)
        finding = Searched(cause="its calls ended their process, or took too long")
        for attempt in range(_ATTEMPTS if self._described["draws"] else 0):
            suspects, is_over = list[Texts](), False
            try:
                waiting = max(self._deadline - time.monotonic(), 0) + _SECONDS_TO_CONFIRM
                for told in in_fork(partial(self._search, attempt), Union[Failure, Searched], waiting):
                    if isinstance(told, Failure):
                        suspects.append(told.values)
                    else:
                        finding, is_over = told, True
            except Lost:
                pass
            except AgentFault as fault:
                finding = Searched(cause=f"a fault in kern: {str(fault)[-300:]}")
            for texts in [*suspects[:0:-1][:_MOST_CONFIRMED], *suspects[:1]]:
                if failure := self._confirmed(texts):
                    return replace(finding, failure=failure)
            if suspects:
                finding = replace(finding, cause="a call failed, but not each time that it was made")
            if (is_over and not suspects) or time.monotonic() > self._deadline:
                break
        return finding

    def _search(self, attempt: int, tell: Tell) -> None:
        settle_in()
        try:
            trials = self._trials()
        except NoValues as problem:
            return tell(Searched(cause=f"kern cannot make a value for {problem}"))
        except Exception as problem:
            return tell(Searched(cause=f"it could not be called: {problem}"))
        contract, callees = trials.contract, self._callees
        contract.is_quick = callees.is_quick = True
        conditions = [*contract.requires, *contract.ensures, *contract.raises]
        conditions += [each for kind in trials.target.classes[:1] for each in callees.invariants.of(kind)]
        starts = [trials.target.plain, *(each.code for each in conditions), *trials.target.classes]

        def constants(condition: Condition | None = None) -> Constants:
            sources = [condition.code] if condition else starts
            return constants_in(sources, trials.namespace, callees.is_projects, callees.code_of)

        search = FailureSearch(trials, constants, attempt, self._deadline)
        for texts in search.failures():
            tell(Failure(dict(texts)))
        calls = sum(search.counts[each] for each in (RETURNED, RAISED, INCOMPLETE))
        return tell(Searched(calls=calls, cause="" if calls else search.doubt))

    def _confirmed(self, texts: Texts) -> Failure | None:
        """If it fails in the same place each time."""
        found: list[Failure] = []
        for _ in range(_REPEATS):
            self._experiment.take_refusal()
            told: list[Failure] = []
            with suppress(Lost, AgentFault):
                told += in_fork(partial(self._confirm, texts), Failure, 5 * _SECONDS_TO_CONFIRM)
            if not told or (found and told[0].line != found[0].line):
                return None
            found += told
        return found[0]

    def _confirm(self, texts: Texts, tell: Tell) -> None:
        """No handler of a signal runs here, since that could fail a system call that confinement holds."""
        settle_in()
        signal.setitimer(signal.ITIMER_PROF, _SECONDS_TO_CONFIRM)
        trials = self._trials()
        texts = with_aliases({p.name: texts[p.name] for p in trials.target.parameters if p.name in texts})
        ruling = trials.run(texts, _LINES_TO_CONFIRM)
        if ruling.ending == BROKEN and trials.call:
            test = regression_test(trials, trials.call, texts, ruling)
            tell(Failure(texts, trials.target.text(texts), ruling.reason, ruling.line, ruling.output, test))
