"""Running a function on small arguments. That finds some bugs, and rules out most false candidates."""

import json
import random
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from kern.checker.models.operations import Undetermined
from kern.checker.rejection import Rejected
from kern.checking.calls import Calls
from kern.inference import phrases
from kern.inference.reading import TooLong
from kern.inference.sampling import Sampler
from kern.inference.tracing import Point, Sample, Trace
from kern.logic.transport import write_model
from kern.prover.deadline import Deadline

_FEWEST_RUNS, _MOST_DRAWS, _ROUNDS_FOR_A_RUN, _ROUNDS_FOR_ALL = 60, 600, 4000, 150_000
_MOST_LONG_RUNS, _ROUNDS_THEREAFTER = 8, 300  # Runs that are cut off tell little more for being long.
_MOST_SAMPLES, _ROUNDS_FOR_A_VALUE = 120, 1000
_EFFORT_FOR_A_ROUND, _EFFORT_FOR_A_CHARACTER = 2, 20
TOO_DEAR = object()  # In place of a value that takes too long to work out. It counts as true.


class Runs:
    def __init__(self, calls: Calls, points: Iterable[Point], budget: Deadline) -> None:
        claim = calls.translation.claim
        calls.replay = self._trace = trace = Trace(claim.cx.classes, points)
        self._budget = budget
        self.failing_call: str | None = None  # As a model.
        self.has_gap = False  # Whether some call shows the contract to be incomplete.
        sampler, spent, reached = Sampler(claim), 0, dict.fromkeys(trace.samples, 0)
        cut_off = 0
        for _ in range(_MOST_DRAWS):
            trace.start_run()
            most = _ROUNDS_FOR_A_RUN if cut_off < _MOST_LONG_RUNS else _ROUNDS_THEREAFTER
            with suppress(Rejected, TooLong, Undetermined):
                failed = calls.run((draw := sampler.draw()).arguments(), most)
                if failed and not failed.failure.is_gap:
                    self.failing_call = json.dumps({"model": write_model(draw.as_model())})
                    return
                self.has_gap |= bool(failed)
                spent += (rounds := most - trace.rounds_left)
                cut_off += rounds >= most
                budget.check(_EFFORT_FOR_A_ROUND * rounds)
            reached = {point: count + (trace.counts[point] > 1) for point, count in reached.items()}
            if spent > _ROUNDS_FOR_ALL or min(reached.values(), default=0) >= _FEWEST_RUNS:
                break
        trace.start_run()

    def at(self, point: Point, variables: Collection[str], may_run: Callable[[str], bool]) -> "Observed":
        found = self._trace.samples.get(point, [])
        chosen = random.Random(0).sample(found, min(len(found), _MOST_SAMPLES))

        def evaluator(text: str) -> Callable[[Sample], Any]:
            self._budget.check(_EFFORT_FOR_A_CHARACTER * len(text))
            return (
                partial(self._value, self._trace.evaluator(point[0], text, variables))
                if may_run(text)
                else lambda _: None
            )

        return Observed(chosen, evaluator)

    def _value(self, evaluate: Callable[[Sample, int], Any], sample: Sample) -> Any:
        found = evaluate(sample, _ROUNDS_FOR_A_VALUE)
        self._budget.check(_EFFORT_FOR_A_ROUND * (1 + _ROUNDS_FOR_A_VALUE - self._trace.rounds_left))
        return TOO_DEAR if self._trace.rounds_left < 0 else found


class Observed:
    """The states that were seen at one point."""

    def __init__(self, samples: list[Sample], evaluator: Callable[[str], Callable[[Sample], Any]]) -> None:
        self._samples, self._make = samples, evaluator
        self._evaluators: dict[str, Callable[[Sample], Any]] = {}
        self._values: dict[str, list[Any]] = {}

    def __len__(self) -> int:
        return len(self._samples)

    def _evaluator(self, text: str) -> Callable[[Sample], Any]:
        if text not in self._evaluators:
            self._evaluators[text] = self._make(text)
        return self._evaluators[text]

    def values(self, text: str) -> list[Any]:
        """With None where it has none."""
        if text not in self._values:
            self._values[text] = list(map(self._evaluator(text), self._samples))
        return self._values[text]

    def numbers(self, text: str) -> list[int] | None:
        """None unless it is always an int."""
        if text not in self._values and not all(
            isinstance(self._evaluator(text)(each), int) for each in self._samples[:8]
        ):
            return None
        found = self.values(text)
        return found if all(isinstance(each, int) for each in found) else None

    def where_a_number(self, text: str) -> "Observed | None":
        """The states in which an int can be afforded. None if it is not always one."""
        kept = []
        for each in self._samples:
            if isinstance(found := self._evaluator(text)(each), int):
                kept.append(each)
            elif found is not TOO_DEAR:
                return None
        return Observed(kept, self._evaluator)

    def unless(self, guard: str) -> "Observed":
        kept = [each for each, holds in zip(self._samples, self.values(guard), strict=True) if not holds]
        return Observed(kept, self._evaluator)

    def holds(self, text: str) -> bool:
        return all(map(self._evaluator(text), self._samples))

    def ways(self, text: str, guards: Sequence[str], is_denied: bool = False) -> list[str]:
        """The condition or its denial if that always holds, or else with each guard that covers the rest."""
        evaluate, left, has_failed = self._evaluator(text), list(guards), False
        for place, sample in enumerate(self._samples):
            if (found := evaluate(sample)) is None or (found is not TOO_DEAR and bool(found) == is_denied):
                left, has_failed = [each for each in left if self.values(each)[place]], True
                if not left:
                    return []
        stated = phrases.negated(text) if is_denied else text
        return [phrases.tidied(f"{each} or ({stated})") for each in left] if has_failed else [stated]
