"""One contract, as a property of the real function. It observes, and the caller words the outcome."""

from __future__ import annotations

import copy
import inspect
import pickle
import time
from collections import Counter
from contextlib import suppress
from functools import reduce
from types import ModuleType
from typing import Any

from hypothesis import HealthCheck, Phase, Verbosity, given, reject, settings
from hypothesis import strategies as st
from hypothesis.errors import HypothesisException, Unsatisfiable

from ...workers.confinement.refusals import Refusal
from ..agent.import_refusals import ProjectRefusals
from .bounds import bounds
from .exits import is_exhaustion, is_explicit, steps
from .guards import TooSlow, guarded

Message = dict[str, Any]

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
_OTHER_RESULTS: tuple[object, ...] = (None, 0, 1, -1, 10**30, -(10**30), 0.5, "", "?", [], [1, 0], (), {})

# The same texts as by default, without the seconds that it takes to try the codec on every character.
# As a function, so that Unicode is read only if a text is drawn.
st.register_type_strategy(str, lambda _: st.text(st.characters(exclude_categories=["Cs"])))


class _Violation(Exception):
    pass


class _Enough(BaseException):
    """Not an `Exception`, so that Hypothesis stops at once."""


class _CannotRun(BaseException):
    """Carries a finding and its cause."""


class Trial:
    def __init__(
        self, module: ModuleType, contract: Message, seconds: float, refusals: ProjectRefusals
    ) -> None:
        self._refusals = refusals
        self._module = module
        self._contract = contract
        self._deadline = time.monotonic() + seconds
        self._counts: Counter[str] = Counter()
        self._failure: Message | None = None
        self._can_fail = not contract["ensures"]
        self._slow_calls = 0
        self._refusal: Refusal | None = None

    def run(self) -> Message:
        finding = self._finding()
        if not self._failure and (refusal := self._refusal or self._refusals.take()):
            return refused("it", refusal)
        return {**finding, "is_last": self._refusal is not None}

    def _finding(self) -> Message:
        try:
            self._search()
        except _CannotRun as problem:
            if not self._failure:
                return {"finding": problem.args[0], "cause": problem.args[1]}
        except BaseException as problem:
            if not self._failure:
                finding = "unsupported" if isinstance(problem, HypothesisException) else "errored"
                return {"finding": finding, "cause": f"no arguments could be made: {problem!r}"}
        if self._failure:
            return {"finding": "failed", **self._failure}
        return {"finding": "held", "counts": self._counts, "can_fail": self._can_fail}

    def _search(self) -> None:
        *outer, name = self._contract["name"].split(".")
        owner = reduce(getattr, outer, self._module)
        self._function = getattr(owner, name)
        if isinstance(self._function, property):
            self._function = self._function.fget
        kinds = {
            each["name"]: self._type(each["annotation"]) if each["annotation"] else owner
            for each in self._contract["parameters"]
        }
        self._compiled = {
            each["text"]: compile(each["text"], "<contract>", "eval")
            for each in (*self._contract["requires"], *self._contract["ensures"])
        }
        for is_small in (False, True):  # A loop up to a huge number would never end.
            self._slow_calls = 0
            if is_small:
                st.register_type_strategy(int, st.integers(*_SMALL))
            try:
                with suppress(_Enough, _Violation, Unsatisfiable):
                    _SETTINGS(
                        given(self._arguments(kinds, is_small))(lambda arguments: self._try(arguments))
                    )()
            finally:
                st.register_type_strategy(int, st.integers())
            if self._failure or self._refusal or self._slow_calls < _MOST_SLOW_CALLS:
                return

    def _type(self, annotation: str) -> Any:
        found = eval(annotation, vars(self._module))
        return self._type(found) if isinstance(found, str) else type(None) if found is None else found

    def _values(self, name: str, kinds: Message, is_small: bool) -> st.SearchStrategy[object]:
        if kinds[name] is not int:
            return st.from_type(kinds[name])
        required = [each["text"] for each in self._contract["requires"]]
        least, greatest = bounds(name, required, kinds, vars(self._module))
        if is_small:
            low = max(_SMALL[0], least) if least is not None else _SMALL[0]
            low = low if greatest is None else min(low, greatest)
            high = max(low, 0) + _SMALL[1]
            least, greatest = low, high if greatest is None else min(high, greatest)
        return st.integers(least, greatest)

    def _arguments(self, kinds: Message, is_small: bool) -> st.SearchStrategy[Message]:
        def including(solved: dict[str, str]) -> st.SearchStrategy[tuple[object, ...]]:
            fixed = {name: st.just(eval(text, vars(self._module))) for name, text in solved.items()}
            return st.tuples(*(fixed[n] if n in fixed else self._values(n, kinds, is_small) for n in kinds))

        drawn = st.one_of([including(each) for each in self._contract["solved"] or [{}]])

        @st.composite
        def built(draw: st.DrawFn) -> Message:
            try:
                with guarded(_SECONDS_FOR_A_DRAW):  # Constructors are the project's code too.
                    return dict(zip(kinds, draw(drawn)))
            except TooSlow:
                reject()
            except Exception as problem:
                if is_explicit(problem):  # A constructor refused these.
                    reject()
                raise

        return built()

    def _try(self, arguments: Message) -> None:
        is_spent = sum(self._counts.values()) >= _MOST_DRAWS and not self._failure
        if is_spent or time.monotonic() > self._deadline or self._slow_calls >= _MOST_SLOW_CALLS:
            raise _Enough
        earlier = self._failure
        try:
            with guarded():
                ending = self._call(arguments)
        except TooSlow:
            self._slow_calls += 1
            ending = "too_large"
        finally:
            if refusal := self._refusals.take():  # Whatever the call did may be due to that.
                self._refusal, self._failure = refusal, earlier
                raise _Enough
        self._counts[ending] += 1
        if ending == "violated":
            raise _Violation
        if ending != "returned":
            reject()

    def _holds(self, marker: Message, known: Message, is_made_up: bool = False) -> bool:
        try:
            return bool(eval(self._compiled[marker["text"]], {**vars(self._module), **known}))
        except Exception as problem:
            if is_made_up:
                return False
            if isinstance(problem, (NameError, AttributeError)) and "'NoneType'" not in str(problem):
                raise _CannotRun("ill_formed", f"line {marker['line']}: {problem}") from None
            if is_exhaustion(problem):
                raise TooSlow from None
            return False

    def _call(self, arguments: Message) -> str:
        if not all(self._holds(each, arguments) for each in self._contract["requires"]):
            return "refused"
        passed = copy.deepcopy(arguments)
        before = {name: _state(value) for name, value in passed.items()}
        named = {name: passed[name] for name in self._contract["keyword_only"]}
        try:
            result = self._function(*(passed[name] for name in passed if name not in named), **named)
        except (Exception, SystemExit) as problem:
            return self._raised(arguments, problem)
        if inspect.isgenerator(result) or inspect.isawaitable(result):
            raise _CannotRun("unsupported", "its body does not run when it is called")
        # Parameters mean their values on entry. One that is unchanged keeps its identity too.
        unchanged = {name: value for name, value in passed.items() if _state(value) == before[name]}
        known = {**arguments, **unchanged, "result": result}
        for marker in self._contract["ensures"]:
            if not self._holds(marker, known):
                what = f"ensures {marker['text']} fails"
                return self._violated(arguments, what=what, line=marker["line"], returned=_shown(result))
        self._can_fail = self._can_fail or not all(
            self._holds(marker, {**known, "result": other}, is_made_up=True)
            for marker in self._contract["ensures"]
            for other in (*_OTHER_RESULTS, *arguments.values(), *self._compiled[marker["text"]].co_consts)
        )
        return "returned"

    def _raised(self, arguments: Message, problem: BaseException) -> str:
        if is_exhaustion(problem):
            return "too_large"
        if isinstance(problem, SystemExit) or is_explicit(problem):
            return "raised"
        first, last = self._contract["lines"]
        here = [each.tb_lineno for each in steps(problem) if each.tb_frame.f_globals is vars(self._module)]
        if isinstance(problem, (OSError, ImportError, EOFError)) or not any(first <= n <= last for n in here):
            raise _CannotRun("errored", f"it could not be run here: {problem!r}")
        return self._violated(arguments, what=f"it raises {problem!r}", line=here[-1], returned=None)

    def _violated(self, arguments: Message, **failure: object) -> str:
        """Hypothesis ends on its simplest failure, so the last one is kept."""
        self._failure = {"values": {name: _shown(value) for name, value in arguments.items()}, **failure}
        return "violated"


def refused(subject: str, refusal: Refusal) -> Message:
    """The process is unfit for more, since the refusal may have left something half made."""
    cause = f"{subject} tried to {refusal.action}, which confinement refuses"
    return {"finding": "unsupported", "cause": cause, "needs_copy": refusal.is_local, "is_last": True}


def _state(value: object) -> object:
    try:
        return pickle.dumps(value)
    except Exception:
        return _shown(value)


def _shown(value: object) -> str:
    kind: Any = type(value)
    if kind.__repr__ is object.__repr__ and hasattr(value, "__dict__"):
        return f"<{kind.__name__} with {vars(value)!r}>"
    try:
        return repr(value)
    except Exception:
        return f"<{kind.__name__}>"
