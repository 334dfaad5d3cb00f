"""Seeking a proof that each new version behaves as the old one. Only the checker can conclude so."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from time import monotonic
from typing import NamedTuple, cast

from kern.checking.endorsement import endorsed
from kern.checking.protocol import (
    Accepted,
    Case,
    Conclusion,
    Proof,
    Rejection,
    Satisfied,
    State,
    Stated,
    Suspect,
    Verify,
)
from kern.checking.versions import Compare, Follow, Followed, ListRevisions, Obstacle, Route
from kern.inference import alignment
from kern.proving import wording
from kern.proving.comparisons import Entry, Stored, claim_name
from kern.proving.contracts import Options
from kern.proving.function_wording import together
from kern.proving.pool import WorkerPair, on_pairs
from kern.proving.solve_loop import Findings, SolveLoop
from kern.verdict.evidence import Evidence, Outcome
from kern.workers.process import WorkerFailed, WorkerTimedOut

_UNROLLINGS = (3, 8)  # Rounds of each loop, and lengths of each list, within which to look for a difference.
_SHARE_LEFT = 0.2
_LONGEST_TRIVIAL = 300  # Characters of an obligation.


class Attempt(NamedTuple):
    evidence: Evidence  # Proved, or else N with the reason.
    candidates: tuple[dict[str, str], ...] = ()  # Arguments that may differ, as Python text. None was run.
    entry: Entry | None = None  # What a certificate keeps of the proof.


def attempts(
    question: Compare,
    attempt: "Callable[[Search, int], Attempt]",
    options: Options,
    jobs: int | None,
    memory: int,
) -> list[Attempt]:
    """One for each of the question's claims."""
    opened: set[WorkerPair] = set()

    def guarded(workers: WorkerPair, claim: int) -> Attempt:
        search = Search(workers, question, claim, options)
        if options.progress:
            options.progress(f"{claim_name(question.pairs[claim])}: proving")
        try:
            if workers not in opened:
                opened.add(workers)
                workers.open(question, search.deadline)
            return attempt(search, claim)
        except WorkerTimedOut:
            return Attempt(wording.timed_out(options.timeout, "no proof"))
        except WorkerFailed as problem:
            return Attempt(wording.observed(Outcome.ERRORED, f"the checker failed: {problem}"))

    if options.pair:
        return [guarded(options.pair, each) for each in range(len(question.pairs))]
    return on_pairs(guarded, range(len(question.pairs)), jobs, memory)


def rechecked(
    question: Compare,
    stored: Mapping[str, Stored],
    is_outdated: bool,
    options: Options,
    jobs: int | None,
    memory: int,
) -> list[Evidence]:
    """With no search, unless an earlier translator made the proofs."""

    def attempt(search: Search, claim: int) -> Attempt:
        if (own := stored.get(claim_name(question.pairs[claim]))) is None:
            return Attempt(
                wording.observed(Outcome.UNCHECKED, "the certificate holds no proof that it is the same")
            )
        if not is_outdated:
            return search.recheck(own)
        again = search.run(dict(own.route.types), solves=True).evidence
        return Attempt(wording.proved_again(again, "its certificate is from an earlier translator"))

    return [each.evidence for each in attempts(question, attempt, options, jobs, memory)]


class Search:
    def __init__(self, workers: WorkerPair, question: Compare, claim: int, options: Options) -> None:
        self._workers, self._question, self._claim, self._options = workers, question, claim, options
        self.deadline = monotonic() + options.timeout
        self._conclusion = Conclusion(claim)

    def run(self, types: Mapping[str, str], solves: bool) -> Attempt:
        """The cheapest route first."""
        followed = self._follow(Route())
        if isinstance(followed, Followed):
            return self._attempt(Route(), followed, self._settle(followed))
        if not solves:
            return Attempt(wording.observed(Outcome.UNKNOWN, followed.reason))
        route, mismatch = Route(is_joint=True), followed.reason
        followed = self._follow(route)
        if isinstance(followed, Obstacle) and types:
            followed = self._follow(route := replace(route, types=tuple(sorted(types.items()))))
        if isinstance(followed, Obstacle):
            why = followed.reason + (" is not supported" if followed.is_unsupported else "")
            outcome = Outcome.UNSUPPORTED if followed.is_unsupported else Outcome.UNKNOWN
            return Attempt(
                wording.observed(outcome, why if why.startswith(mismatch) else f"{mismatch}, and {why}")
            )
        return self._jointly(replace(route, links=alignment.links(followed)), followed)

    def _jointly(self, route: Route, followed: Followed) -> Attempt:
        """Drops the links that models break, as Houdini does."""
        if followed.unpaired:
            why = "the versions do not have the same number of loops"
            return Attempt(wording.observed(Outcome.UNKNOWN, why), _candidates(self._unrolled(route)))
        while True:
            followed = cast(Followed, self._follow(route)) if followed.loops else followed
            findings = self._settle(followed)
            if not (isinstance(last := findings[-1].finding, Satisfied) and last.facts):
                break
            route = replace(route, links=tuple(e for n, e in enumerate(route.links) if n not in last.facts))
        attempt = self._attempt(route, followed, findings)
        if attempt.evidence.outcome is Outcome.PROVED:
            return attempt
        unrolled = self._unrolled(route) if followed.repeats else []
        return attempt._replace(candidates=_candidates([*unrolled, findings[-1]]))

    def _unrolled(self, route: Route) -> list[Findings]:
        with suppress(WorkerTimedOut):
            for rounds in _UNROLLINGS:
                followed = self._follow(replace(route, links=(), unrolling=rounds))
                found = self._solve(0, wants_proof=False) if isinstance(followed, Followed) else Findings()
                if isinstance(found.finding, Suspect):
                    return [found]
        return []

    def recheck(self, stored: Stored) -> Attempt:
        route, proofs = stored.route, stored.proofs
        if isinstance(followed := self._follow(route), Obstacle):
            return Attempt(wording.rejected(followed.reason))
        if len(proofs) != followed.cases or route.unrolling is not None:
            return Attempt(wording.rejected("it does not have one proof for each obligation"))
        findings = [self._offer(case, json.dumps(each)) for case, each in enumerate(proofs)]
        return self._attempt(route, followed, findings)

    def _follow(self, route: Route) -> Followed | Obstacle:
        self._conclusion = Conclusion(self._claim)
        return self._workers.ask(Follow(self._claim, route), self.deadline)

    def _settle(self, followed: Followed) -> list[Findings]:
        """Up to the first obligation that is not proved."""
        findings = [self._solve(0)]
        while len(findings) < followed.cases and isinstance(findings[-1].finding, Proof):
            findings.append(self._solve(len(findings)))
        return findings

    def _verify(self, case: int, entry: str, deadline: float) -> Accepted | Rejection:
        reply = self._workers.ask(Verify(self._claim, Case(case), entry), deadline)
        self._conclusion = reply.conclusion if isinstance(reply, Accepted) else self._conclusion
        return reply

    def _offer(self, case: int, entry: str) -> Findings:
        reply = self._verify(case, entry, self.deadline)
        if isinstance(reply, Accepted) and isinstance(reply.finding, Proof):
            return Findings(reply.finding, entry)
        return Findings(rejection=getattr(reply, "reason", "it holds no proof"))

    def _solve(self, case: int, wants_proof: bool = True) -> Findings:
        stated = cast(Stated, self._workers.ask(State(self._claim, Case(case)), self.deadline)).obligation
        if len(stated) < _LONGEST_TRIVIAL:  # It may be plainly false, and a solver takes a while to load.
            data = json.loads(stated)
            steps = [["assume", data["assertions"][-1:]], ["resolve", [], [1]]]
            if (
                found := self._offer(case, json.dumps({"proof": {"terms": data["terms"], "steps": steps}}))
            ).finding:
                return found
        # One hard obligation must leave time to look for a call that differs.
        deadline = self.deadline - (self.deadline - monotonic()) * _SHARE_LEFT
        loop = SolveLoop(self._workers.solver, partial(self._verify, case), deadline, lambda _: None)
        return loop.run(stated, wants_proof, self._options.cache)

    def _attempt(self, route: Route, followed: Followed, findings: list[Findings]) -> Attempt:
        failed = next((each for each in findings if not isinstance(each.finding, Proof)), None)
        if failed and failed.finding:
            why = "they go round their loops or recurse in step" if followed.repeats else "they are the same"
            return Attempt(wording.observed(Outcome.UNKNOWN, f"the solver could not show that {why}"))
        if failed:
            return Attempt(wording.undecided(failed, self._options.timeout, False))
        proved = reduce(
            together, [wording.proved(cast(Proof, each.finding), each.rules) for each in findings]
        )
        typed = wording.listed([f"`{name}: {each}`" for name, each in route.types])
        how = f"it is the same for {typed}" if typed else "it is the same on every allowed call"
        message = f"{how if route.is_joint else 'it is the same up to normal forms'}; {proved.message}"
        further = {"assumptions": list(followed.assumptions), "types": dict(route.types)}
        details = {**proved.details, **{key: each for key, each in further.items() if each}}
        evidence = endorsed(
            replace(proved, message=message, details=details), self._claim, self._conclusion, False
        )
        if not self._options.keeps_entries or evidence.outcome is not Outcome.PROVED:
            return Attempt(evidence)
        stored = Stored(
            self._question.pairs[self._claim], route, [json.loads(e.entry or "") for e in findings]
        )
        files = self._workers.ask(ListRevisions(), self.deadline)
        return Attempt(evidence, (), Entry(stored, (self._question.old_root, self._question.new_root), files))


def _candidates(findings: list[Findings]) -> tuple[dict[str, str], ...]:
    return tuple(
        e.finding.candidate for e in findings if isinstance(e.finding, Suspect) and e.finding.candidate
    )
