"""One contract, as a property of the real function. It observes, and the caller words the outcome."""

from __future__ import annotations

import inspect
import time
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from functools import reduce
from gc import get_referents
from types import FrameType, ModuleType
from typing import Any

from hypothesis import HealthCheck, Phase, Verbosity, given, reject, settings
from hypothesis import strategies as st
from hypothesis.errors import HypothesisException, Unsatisfiable

from ...python.rulings import BROKEN, ILL_FORMED, INCOMPLETE, RETURNED, TOO_LARGE, TOO_SLOW, Ruling
from ...workers.confinement.refusals import Refusal
from ..agent.contracts.callees import CalleeChecks, Unlawful
from ..agent.experiment import Experiment
from ..evaluator.calls import Call, Contract
from ..evaluator.exits import is_explicit, steps
from ..evaluator.objects import reachable
from ..protocol.contracts import Described, Example, Generated, Tally
from .bounds import bounds
from .guards import LONGEST_SECONDS, TooSlow, guarded
from .progress import Progress

_SETTINGS = settings(
    max_examples=100,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate, Phase.shrink],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
    verbosity=Verbosity.quiet,
)
_MOST_SLOW_CALLS, _MOST_DRAWS = 2, 400
_SMALL = (-100, 300)
_SECONDS_FOR_A_DRAW = 5.0  # The first text that Hypothesis draws has it read all of Unicode.
_TINY = 12  # No number up to this explains a slow call.
_ENDLESS = "endless"

# The same texts as by default, without the seconds that it takes to try the codec on every character.
# As a function, so that Unicode is read only if a text is drawn.
st.register_type_strategy(str, lambda _: st.text(st.characters(exclude_categories=["Cs"])))


class _Violation(Exception):
    pass


class _Enough(BaseException):
    """Not an `Exception`, so that Hypothesis stops at once."""


class _CannotRun(BaseException):
    """Carries a finding and its cause."""


class PropertyTest:
    def __init__(
        self,
        module: ModuleType,
        described: Described,
        seconds: float,
        experiment: Experiment,
        callees: CalleeChecks,
    ) -> None:
        self._module, self._described = module, described
        self._experiment, self._callees = experiment, callees
        self._deadline = time.monotonic() + seconds
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, Example] = {}  # The simplest call of each ending.
        self._slow_calls = 0
        self._is_confirmed = False  # Whether a call that no signal interrupted broke the contract.
        self._progress = Progress(callees.is_projects)
        self._refusal: Refusal | None = None

    def run(self) -> Generated:
        obstacle = Generated()
        try:
            self._search()
        except _CannotRun as problem:
            obstacle = Generated(outcome=problem.args[0], cause=problem.args[1])
        except BaseException as problem:
            outcome = "unsupported" if isinstance(problem, HypothesisException) else "errored"
            obstacle = Generated(outcome=outcome, cause=f"no arguments could be made: {problem!r}")
        if refusal := self._refusal or self._experiment.take_refusal():
            obstacle = refused("it", refusal)
            if (
                not self._is_confirmed
            ):  # A signal can fail a held system call before its refusal is announced.
                self._examples.pop(BROKEN, None)
        if obstacle.cause and self._examples.keys().isdisjoint([BROKEN, INCOMPLETE, ILL_FORMED, _ENDLESS]):
            return obstacle
        tally = Tally(self._counts, self._examples, self._contract.can_fail)
        needs_copy = obstacle.needs_copy and BROKEN not in self._examples
        return Generated(tally, needs_copy=needs_copy, is_last=obstacle.is_last)

    def _search(self) -> None:
        *outer, name = self._described["name"].split(".")
        owner = reduce(getattr, outer, self._module)
        self._function = getattr(owner, name)
        if isinstance(self._function, property):
            self._function = self._function.fget
        if not self._described["is_decorated"] and inspect.isfunction(self._function):
            self._function = inspect.unwrap(self._function)  # The evaluator does icontract's and deal's work.
        kinds = {
            each["name"]: self._type(each["annotation"]) if each["annotation"] else owner
            for each in self._described["parameters"][self._described["is_classmethod"] :]
        }
        self._contract = Contract(self._described, vars(self._module), self._callees.invariants)
        first = self._described["parameters"][: self._described["is_classmethod"]]
        self._bound = {each["name"]: owner for each in first}
        for span in (None, _SMALL, (-_TINY, _TINY)):  # A loop up to a huge number would never end.
            self._slow_calls, too_large = 0, self._counts[TOO_LARGE]
            if span:
                st.register_type_strategy(int, st.integers(*span))
            try:
                with suppress(_Enough, _Violation, Unsatisfiable):
                    _SETTINGS(given(self._arguments(kinds, span))(lambda arguments: self._try(arguments)))()
            finally:
                st.register_type_strategy(int, st.integers())
            is_settled = self._refusal or self._examples.keys() & {BROKEN, _ENDLESS, ILL_FORMED}
            if is_settled or not (self._slow_calls or self._counts[TOO_LARGE] > too_large):
                return

    def _type(self, annotation: str) -> Any:
        found = eval(annotation, vars(self._module))
        return self._type(found) if isinstance(found, str) else type(None) if found is None else found

    def _value(self, text: str) -> object:
        return eval(text, vars(self._module))

    def _values(
        self, name: str, kinds: dict[str, Any], span: tuple[int, int] | None
    ) -> st.SearchStrategy[object]:
        if self._described["name"].endswith(".__init__") and name == next(iter(kinds)):
            return st.just(kinds[name]).map(object.__new__)
        if kinds[name] is not int:
            return st.from_type(kinds[name])
        required = [each["condition"] for each in self._described["requires"]]
        least, greatest = bounds(name, required, kinds, vars(self._module))
        if span:
            low = max(span[0], least) if least is not None else span[0]
            low = low if greatest is None else min(low, greatest)
            high = max(low, 0) + span[1]
            least, greatest = low, high if greatest is None else min(high, greatest)
        return st.integers(least, greatest)

    def _arguments(
        self, kinds: dict[str, Any], span: tuple[int, int] | None
    ) -> st.SearchStrategy[dict[str, Any]]:
        def including(solved: dict[str, str]) -> st.SearchStrategy[tuple[object, ...]]:
            fixed = {name: st.just(text).map(self._value) for name, text in solved.items()}
            return st.tuples(*(fixed[n] if n in fixed else self._values(n, kinds, span) for n in kinds))

        drawn = st.one_of([including(each) for each in self._described["solved"] or [{}]])

        @st.composite
        def built(draw: st.DrawFn) -> dict[str, Any]:
            try:
                # Constructors are the project's code too.
                with self._callees.watching(), self._callees.lawfully(), guarded(_SECONDS_FOR_A_DRAW):
                    return dict(zip(kinds, draw(drawn)))
            except (TooSlow, Unlawful):
                reject()
            except Exception as problem:
                is_by_contract = type(problem).__module__.partition(".")[0] in ("icontract", "deal")
                if is_by_contract or is_explicit(problem, self._callees.is_projects):
                    reject()  # A constructor refused these.
                raise

        return built()

    def _try(self, arguments: dict[str, Any]) -> None:
        is_spent = sum(self._counts.values()) >= _MOST_DRAWS and BROKEN not in self._examples
        if is_spent or time.monotonic() > self._deadline or self._slow_calls >= _MOST_SLOW_CALLS:
            raise _Enough
        try:
            ruling, values = self._ruling(arguments)
        finally:
            if refusal := self._experiment.take_refusal():  # Whatever the call did may be due to that.
                self._refusal = refusal
                raise _Enough
        self._counts[ruling.ending] += 1
        self._slow_calls += ruling.ending in (TOO_SLOW, _ENDLESS)
        example = Example(*ruling, {name: values[name] for name in arguments if values})
        earlier = self._examples.get(ruling.ending)
        # Hypothesis ends on its simplest failure, so the last one is kept.
        if ruling.ending == BROKEN or not earlier or len(str(example)) < len(str(earlier)):
            self._examples[ruling.ending] = example
        if ruling.ending == BROKEN:
            self._is_confirmed |= not self._progress.samples
            raise _Violation
        if ruling.ending == ILL_FORMED:
            raise _Enough
        if ruling.ending != RETURNED:
            reject()

    def _ruling(self, arguments: dict[str, Any]) -> tuple[Ruling, dict[str, str]]:
        try:
            with guarded(), self._callees.evaluating():
                call = Call(self._contract, {**self._bound, **arguments})
            return call.objection or self._call(call, arguments), call.values
        except TooSlow:
            return Ruling(TOO_SLOW), {}

    def _call(self, call: Call, arguments: dict[str, Any]) -> Ruling:
        named = {name: arguments[name] for name in self._described["keyword_only"]}
        positional = [value for name, value in arguments.items() if name not in named]
        must_end = self._described["must_end"]
        is_tiny, is_small = (_are_within(arguments, limit) for limit in (_TINY, _SMALL[1]))
        progress = self._progress = Progress(self._callees.is_projects)

        def is_suspect(frame: FrameType | None) -> bool:
            progress.sample(frame)
            return must_end and (is_tiny or progress.is_stuck())

        problem: BaseException | None = None
        try:
            with self._callees.watching(), self._callees.within(call), guarded(is_suspect=is_suspect):
                try:
                    result = self._function(*positional, **named)
                except (Exception, SystemExit) as raised:  # Here, since contextlib writes to an exception.
                    problem = raised
        except TooSlow as stop:
            reason = f"it had not ended after {LONGEST_SECONDS:g} s"
            return Ruling(_ENDLESS if stop.is_suspect else TOO_SLOW, reason)
        if problem is not None:
            ruling = self._raised(call, problem)
            is_runaway = must_end and (
                is_small
                if isinstance(problem, RecursionError)
                else is_tiny and isinstance(problem, MemoryError)
            )
            return ruling._replace(ending=_ENDLESS) if is_runaway and ruling.ending == TOO_LARGE else ruling
        if inspect.isgenerator(result) or inspect.isawaitable(result) or inspect.isasyncgen(result):
            raise _CannotRun("unsupported", "its body does not run when it is called")
        with guarded(), self._callees.evaluating():
            return call.returned(result)

    def _raised(self, call: Call, problem: BaseException) -> Ruling:
        with self._callees.evaluating():
            ruling = call.raised(problem, self._callees.is_projects)
        if ruling.ending == BROKEN and not is_explicit(problem, self._callees.is_projects):
            first, last = self._described["lines"]
            here = [s.tb_lineno for s in steps(problem) if s.tb_frame.f_globals is vars(self._module)]
            if isinstance(problem, (OSError, ImportError, EOFError)) or not any(
                first <= n <= last for n in here
            ):
                raise _CannotRun("errored", f"it could not be run here: {problem!r}")
        return ruling


def _are_within(arguments: dict[str, Any], limit: int) -> bool:
    """Whether no number in the arguments is further from zero."""
    inner = (each for whole in reachable([arguments]) for each in get_referents(whole))
    numbers = (each for each in inner if isinstance(each, (int, float, Decimal)))
    return all(
        n.is_finite() and n.copy_abs() <= limit if isinstance(n, Decimal) else abs(n) <= limit
        for n in numbers
    )


def refused(subject: str, refusal: Refusal) -> Generated:
    """The process is unfit for more, since the refusal may have left something half made."""
    cause = f"{subject} tried to {refusal.action}, which confinement refuses"
    return Generated(outcome="unsupported", cause=cause, needs_copy=refusal.is_local, is_last=True)
