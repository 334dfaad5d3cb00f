"""The plugin that evaluates contracts on the calls that tests make, in a run that is an experiment."""

from __future__ import annotations

import inspect
import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from os import times  # A clock that tests do not freeze.
from pathlib import Path
from types import FunctionType
from typing import Any

import pytest

from ....python.rulings import BROKEN, INCOMPLETE, OUTSIDE, UNDECIDED, Ruling
from ....workers.confinement.refusals import Refusal, most_telling
from ...evaluator.calls import Call, Contract
from ...evaluator.exits import steps
from ...evaluator.objects import Undecided
from ...protocol.contracts import Example, Tally
from ...protocol.events import Evaluated, Refused
from ...protocol.plans import Plan
from ..channel import Channel
from ..experiment import Experiment
from ..record.recorder import Wrapper
from ..roles import TEST, Roles
from .callees import CalleeChecks, bound, is_lazy

# For each function in each test. Once it has had its share of the run, only the fewest are evaluated.
_FEWEST_CALLS, _MOST_CALLS = 20, 5_000
_SECONDS_IN_A_TEST, _SECONDS_IN_THE_RUN = 1.0, 10.0
_FRAMES_FOR_A_CALL = 3  # The stub, the wrapper and the function.


class _Tally:
    """What one test's calls showed of one contract."""

    def __init__(self) -> None:
        self.calls = 0
        self.seconds = 0.0
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, Example] = {}  # The first of each ending.
        self.can_fail = self.is_cut_short = False


class _Ending:
    """It holds an exception back from contextlib, which would write to it even if it is frozen."""

    result: object = None
    problem: BaseException | None = None

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, problem: BaseException | None, _traceback: object) -> bool:
        self.problem = problem
        return True

    def passed_on(self) -> object:
        if self.problem is not None:
            raise self.problem
        return self.result


class ContractCalls(CalleeChecks):
    def __init__(self, plan: Plan, channel: Channel, experiment: Experiment) -> None:
        super().__init__(plan.orders.contracts, Roles(Path.cwd(), plan.sources, ["test_*.py", "*_test.py"]))
        self._channel = channel
        self._experiment = experiment
        self._test = ""  # Empty between tests.
        self._tallies: dict[str, _Tally] = defaultdict(_Tally)
        self._seconds: dict[str, float] = defaultdict(float)
        self._refused: list[Refusal] = []  # In this test.
        self._refused_at_import: Refusal | None = None
        self._under_way: dict[object, object] = {}  # For each call, its thread or task.
        self._overlapping: set[object] = set()
        sys.setrecursionlimit(_FRAMES_FOR_A_CALL * sys.getrecursionlimit())

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        self._refused_at_import = self._refused_at_import or self._experiment.take_refusal()
        self._test, self._tallies, self._refused = item.nodeid, defaultdict(_Tally), []
        with self.watching():
            yield
        for claim in list(self._tallies):
            self._report(claim)
        self._count_refusals()
        if refusal := most_telling(filter(None, [self._refused_at_import, *self._refused])):
            self._send(Refused(self._test, refusal))
        self._test = ""

    def _send(self, event: Evaluated | Refused) -> None:
        self._channel.send_from_any_process(self._channel.new_variables(), event)

    def _report(self, claim: str) -> None:
        calls = self._tallies[claim]
        self._send(
            Evaluated(
                self._test, claim, Tally(calls.counts, calls.examples, calls.can_fail, calls.is_cut_short)
            )
        )

    def _count_refusals(self) -> int:
        self._refused += filter(None, [self._experiment.take_refusal()])
        return len(self._refused)

    def wrap(self, real: FunctionType, contract: Contract) -> Callable[..., Any] | None:
        if not contract.described["is_wanted"]:
            return super().wrap(real, contract)
        claim = contract.described["claim"]
        tally = self._tallies[claim]
        tally.calls += 1
        is_costly = tally.seconds > _SECONDS_IN_A_TEST or self._seconds[claim] > _SECONDS_IN_THE_RUN
        if tally.calls > (_FEWEST_CALLS if is_costly else _MOST_CALLS):
            tally.is_cut_short = True
            return None

        def called(*positional: object, **named: object) -> object:
            with self._observed(real, contract, bound(real, positional, named)) as ending, ending:
                ending.result = real(*positional, **named)
            return ending.passed_on()

        async def awaited(*positional: object, **named: object) -> object:
            with self._observed(real, contract, bound(real, positional, named)) as ending, ending:
                ending.result = await real(*positional, **named)
            return ending.passed_on()

        return awaited if real.__code__.co_flags & inspect.CO_COROUTINE else called

    @contextmanager
    def _observed(
        self, real: FunctionType, contract: Contract, arguments: dict[str, object]
    ) -> Iterator[_Ending]:
        """The block makes the call."""
        ending, refusals = _Ending(), self._count_refusals()
        with self._tracking() as has_overlapped:
            call = self._enter(real, contract, arguments)
            with self.within(call) if call else nullcontext():
                yield ending
            if call:
                self._leave(call, ending, refusals, has_overlapped)

    @contextmanager
    def _tracking(self) -> Iterator[Callable[[], bool]]:
        """Gives a way to ask whether another thread or task has been in a contracted function meanwhile."""
        token, runner = object(), _runner()
        self._under_way[token] = runner
        if any(each != runner for each in list(self._under_way.values())):
            self._overlapping.update(list(self._under_way))
        try:
            yield lambda: token in self._overlapping
        finally:
            del self._under_way[token]
            self._overlapping.discard(token)

    @contextmanager
    def _charged(self, contract: Contract) -> Iterator[None]:
        """Nothing that goes wrong in kern's evaluation may reach the test."""
        claim, started = contract.described["claim"], times().elapsed
        with self.evaluating(), suppress(RecursionError):
            try:
                yield
            except (Exception, Undecided) as problem:
                self._note(contract, Ruling(UNDECIDED, f"evaluating it met {problem!r}"))
        spent = times().elapsed - started
        self._tallies[claim].seconds += spent
        self._seconds[claim] += spent

    def _enter(self, real: FunctionType, contract: Contract, arguments: dict[str, object]) -> Call | None:
        with self._charged(contract):
            if not contract.is_well_typed(arguments):
                self._note(contract, Ruling(OUTSIDE, "the annotated types"))
            elif is_lazy(real) and not _is_about_items(real, contract):
                self._note(contract, Ruling(UNDECIDED, "a generator's body does not run when it is called"))
            elif objection := (call := Call(contract, {**_captured(real), **arguments})).objection:
                self._note(contract, objection, call)
                self.blame_callers(contract, None if is_lazy(real) else objection)
            else:
                return call
        return None

    def _raised(self, call: Call, problem: BaseException) -> Ruling:
        *_, last = steps(problem)
        file = last.tb_frame.f_code.co_filename
        is_mock = last.tb_frame.f_globals.get("__name__") in ("unittest.mock", "mock.mock")
        if is_mock or (self.roles.of_file(file) == TEST and not self.has_contracts(file)):
            return Ruling(UNDECIDED, "the exception came from the test's own code")
        return call.raised(problem, self.is_projects)

    def _leave(self, call: Call, ending: _Ending, refusals: int, has_overlapped: Callable[[], bool]) -> None:
        with self._charged(call.contract):
            problem, doubt = ending.problem, ""
            ruling = call.returned(ending.result) if problem is None else self._raised(call, problem)
            if self._count_refusals() > refusals:
                ruling = Ruling(
                    UNDECIDED, f"it tried to {self._refused[-1].action}, which confinement refuses"
                )
            elif ruling.ending == BROKEN and call.reads_state():
                if has_overlapped():
                    ruling = Ruling(UNDECIDED, "another thread or task may have changed what it speaks of")
                elif threading.active_count() > 2:  # The main one may be waiting for this one.
                    doubt = "another thread may have changed what it speaks of"
            self._note(call.contract, ruling, call, doubt)

    def _note(self, contract: Contract, ruling: Ruling, call: Call | None = None, doubt: str = "") -> None:
        claim = contract.described["claim"]
        tally = self._tallies[claim]
        refusal = next(iter(self._refused), self._refused_at_import)
        if refusal:
            doubt = f"before that, the run tried to {refusal.action}, which confinement refuses"
        if refusal and ruling.ending not in (BROKEN, INCOMPLETE, UNDECIDED):
            return  # The real run may have made other calls.
        tally.counts[ruling.ending] += 1
        tally.can_fail = contract.can_fail
        earlier = tally.examples.get(ruling.ending)
        if earlier is None or (earlier.doubt and not doubt):
            names = {each["name"] for each in contract.described["parameters"]}
            values = {name: text for name, text in (call.values if call else {}).items() if name in names}
            tally.examples[ruling.ending] = Example(*ruling, values, doubt, bool(refusal))
            self._report(claim)  # At once, since this may be a fork that never sees the test end.


def _runner() -> object:
    with suppress(RuntimeError, KeyError):
        return sys.modules["asyncio"].current_task() or threading.get_ident()
    return threading.get_ident()


def _is_about_items(generator: FunctionType, contract: Contract) -> bool:
    """Such a contract can be evaluated on the generator before it starts."""
    is_bare = generator.__code__.co_flags & inspect.CO_GENERATOR and not contract.described["is_decorated"]
    only_items = all("result" in each.mentioned and not each.olds for each in contract.ensures)
    return bool(is_bare and contract.ensures and only_items and not contract.raises)


def _captured(function: FunctionType) -> dict[str, object]:
    """The variables of an enclosing function, as they are on entry."""
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        with suppress(ValueError):  # It has no value yet.
            found[name] = cell.cell_contents
    return found
