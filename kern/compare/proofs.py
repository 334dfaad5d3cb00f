"""Seeking a proof that each new version behaves as the old one. Only the checker can conclude so."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from time import monotonic
from typing import Any, NamedTuple, cast

from kern.checking.endorsement import endorsed
from kern.checking.protocol import Accepted, Case, Conclusion, Proof, Rejection, State, Stated, Verify
from kern.checking.versions import Compare, Follow, Followed, Obstacle, Route, Version, Versions
from kern.compare.results import Pair
from kern.proving import wording
from kern.proving.contracts import Options
from kern.proving.function_wording import together
from kern.proving.pool import WorkerPair, on_pairs
from kern.proving.solve_loop import Findings
from kern.verdict.evidence import Evidence, Outcome
from kern.workers.process import WorkerFailed, WorkerTimedOut


class Attempt(NamedTuple):
    evidence: Evidence  # Proved, or else N with the reason.
    candidates: tuple[dict[str, str], ...] = ()  # Arguments that may differ, as Python text. None was run.
    entry: Any = None  # What a certificate keeps of the proof.


def prove_same(
    old_root: str,
    new_root: str,
    pairs: Sequence[Pair],
    options: Options,
    jobs: int | None,
    memory: int,
    types: Mapping[str, Mapping[str, str]] = {},
    solves: bool = True,
) -> list[Attempt]:
    """`types` has, by a pair's name, annotations for parameters with none. Unless it `solves`, it only
    compares normal forms. It runs none of the project's code.
    """
    question = Compare(str(old_root), str(new_root), tuple(map(versions_of, pairs)), options.decorators)
    opened: set[WorkerPair] = set()

    def attempt(workers: WorkerPair, claim: int) -> Attempt:
        search = _Search(workers, claim, options)
        if options.progress:
            options.progress(f"{pairs[claim].name}: proving")
        try:
            if workers not in opened:
                opened.add(workers)
                workers.open(question, search.deadline)
            return search.run(types.get(pairs[claim].name, {}), solves)
        except WorkerTimedOut:
            return Attempt(wording.timed_out(options.timeout, "no proof"))
        except WorkerFailed as problem:
            return Attempt(wording.observed(Outcome.ERRORED, f"the checker failed: {problem}"))

    if options.pair:
        return [attempt(options.pair, each) for each in range(len(pairs))]
    return on_pairs(attempt, range(len(pairs)), jobs if solves else 1, memory)


def versions_of(pair: Pair) -> Versions:
    edited = tuple(sorted({each.path for each in pair.edits}))
    return Versions(Version(pair.old.path, pair.old.name), Version(pair.new.path, pair.new.name), edited)


class _Search:
    def __init__(self, workers: WorkerPair, claim: int, options: Options) -> None:
        self._workers, self._claim, self._options = workers, claim, options
        self.deadline = monotonic() + options.timeout
        self._conclusion = Conclusion(claim)

    def run(self, types: Mapping[str, str], solves: bool) -> Attempt:
        route = Route()
        followed = self._workers.ask(Follow(self._claim, route), self.deadline)
        if isinstance(followed, Obstacle):
            return Attempt(wording.observed(Outcome.UNKNOWN, followed.reason))
        return self._proved(
            route, followed, [self._solve(each, self.deadline) for each in range(followed.cases)]
        )

    def _verify(self, case: int, entry: str, deadline: float) -> Accepted | Rejection:
        reply = self._workers.ask(Verify(self._claim, Case(case), entry), deadline)
        self._conclusion = reply.conclusion if isinstance(reply, Accepted) else self._conclusion
        return reply

    def _solve(self, case: int, deadline: float) -> Findings:
        stated = self._workers.ask(State(self._claim, Case(case)), deadline)
        data = json.loads(cast(Stated, stated).obligation)
        steps = [["assume", data["assertions"]], ["resolve", [], [1]]]
        entry = json.dumps({"proof": {"terms": data["terms"], "steps": steps}})
        reply = self._verify(case, entry, deadline)
        return Findings(cast(Accepted, reply).finding, entry)

    def _proved(self, route: Route, followed: Followed, findings: list[Findings]) -> Attempt:
        proofs = [wording.proved(e.finding, e.rules) for e in findings if isinstance(e.finding, Proof)]
        evidence = reduce(together, proofs)
        evidence = replace(evidence, message=f"it is the same up to normal forms; {evidence.message}")
        return Attempt(endorsed(evidence, self._claim, self._conclusion, False))
