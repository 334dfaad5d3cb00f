"""One comparison of two revisions. For each function, the cheapest means that may decide it comes first."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from kern.compare.heirs import overriding
from kern.compare.proofs import Attempt, prove_same
from kern.compare.reach import Reach, reached
from kern.compare.results import Compared, Comparison, Difference, Pair, Place
from kern.compare.running import Effort, Runner
from kern.project.limits import SECONDS_TO_COMPARE
from kern.project.tree import Tree
from kern.proving.contracts import Options
from kern.proving.pool import WorkerPair
from kern.proving.wording import observed
from kern.testing.protocol.differences import Contrasted, Sample, Witness
from kern.testing.runner.launch import Setup
from kern.testing.runner.preparation import unconfinable
from kern.verdict.evidence import Evidence, Outcome, Owner

_FOR_CANDIDATES = Effort(40, 3)
_FEW_CALLS, _FEW_PROOFS, _LONGEST_TEXT = 20, 2, 400


class Budget(NamedTuple):
    edit: Effort
    user: Effort  # For one that uses a changed constant, class or import.
    caller: Effort
    seconds_of_tests: float
    most_users: int  # Any more are compared only by normal form.
    most_callers: int
    seconds_to_prove: float  # A caller, or in the gate a function that a test runs.


THOROUGH = Budget(Effort(1500, 3), Effort(1500, 3), Effort(400, 1), 15.0, 100, 100, 5.0)
BRIEF = Budget(Effort(300, 3), Effort(150, 3), Effort(100, 1), 3.0, 10, 3, 4.0)


def compare(
    old: Tree,
    new: Tree,
    changed: Collection[str],
    setup: Setup,
    options: Options,
    jobs: int | None = None,
    *,
    wanted: Callable[[str], bool] = lambda _: True,
    former: Mapping[str, str] | None = None,
    is_tested: Callable[[Place], bool] | None = None,
) -> Compared:
    """`wanted` and `former` are as for `reached`. The gate knows whether a function `is_tested`, and is
    briefer: one that only calls what changed is compared only if that tells more than the callee did.
    """
    reach = reached(old, new, changed, wanted, former)
    names = _nearest(reach.pairs)
    nearest, callers = ([e for e in reach.pairs if (e.name in names) is near] for near in (True, False))
    with closing(WorkerPair(setup.memory)) as workers:
        run = _Run(old, new, reach, setup, options, jobs, workers, is_tested)
        if is_tested:
            run.expected = callers[: BRIEF.most_callers]
            run.settle(nearest, [])
            run.settle([], list(filter(run.may_tell_more, callers)))
        else:
            run.settle(nearest, callers)
    comparisons = tuple(run.cases[each.name].comparison() for each in reach.pairs)
    return Compared(
        comparisons, tuple(reach.added), tuple(reach.removed), tuple(run.warnings), tuple(reach.unparsed)
    )


def _nearest(pairs: Sequence[Pair]) -> set[str]:
    """The edited functions, and the closest users of each edit that is no function with two versions."""
    edited = {each.name for each in pairs if each.is_edited}
    closest: dict[object, int] = {}
    for pair in pairs:
        for edit in (each for each in pair.edits if str(each) not in edited):
            closest.setdefault(edit, max(pair.distance, edit.kind != "function"))
    return edited | {p.name for p in pairs if any(p.distance <= closest.get(e, -1) for e in p.edits)}


@dataclass
class _Case:
    """What is known of one function."""

    pair: Pair
    attempt: Attempt | None = None
    witnesses: Sequence[Witness] = ()
    calls: int = 0
    obstacle: str = ""
    types: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_proved(self) -> bool:
        return bool(self.attempt and self.attempt.evidence.outcome is Outcome.PROVED)

    @property
    def is_open(self) -> bool:
        return not (self.witnesses or self.is_proved)

    def note(self, finding: Contrasted) -> None:
        self.witnesses, self.calls = finding.witnesses, self.calls + finding.calls
        self.obstacle = finding.cause if finding.calls or not self.calls else self.obstacle

    def comparison(self) -> Comparison:
        pair = self.pair
        about: dict[str, Any] = {
            "edits": [{"kind": e.kind, "name": str(e), "line": e.line} for e in pair.edits]
        }
        about |= {"was": str(pair.old)} if pair.is_renamed else {}
        differences = tuple(
            Difference(
                each.values["call"],
                each.values["before"],
                each.values["after"],
                each.text,
                each.pytest,
                each.kind,
                each.is_guessed,
            )
            for each in self.witnesses
        )
        found = [_refuted(each, place) for place, each in enumerate(differences, 1)] or [self._unrefuted()]
        evidence = tuple(replace(each, details={**each.details, **about}) for each in found)
        entry = self.attempt.entry if self.attempt and self.is_proved else None
        return Comparison(
            pair, evidence, differences, self.calls, self.types if self.is_proved else {}, entry
        )

    def _unrefuted(self) -> Evidence:
        if self.attempt and self.is_proved:
            return self.attempt.evidence
        obstacle = self.obstacle[:_LONGEST_TEXT]
        ran = (
            f"{self.calls:,} call{'s' if self.calls != 1 else ''} agreed"
            if self.calls
            else "no call was compared"
        )
        reasons = [f"{ran}{'; ' if self.calls else ': '}{obstacle}" if obstacle else ran]
        reasons += [f"not proved: {self.attempt.evidence.message}"] if self.attempt else []
        is_tried = self.attempt or self.calls or obstacle
        message = "; ".join(reasons) if is_tried else "not compared: it only calls code that changed"
        details = {"calls": self.calls, **({"obstacle": obstacle} if obstacle else {})}
        return Evidence(
            source="diff", outcome=Outcome.UNKNOWN, owner=Owner.HARNESS, message=message, details=details
        )


def _refuted(difference: Difference, place: int) -> Evidence:
    details = {key: getattr(difference, key) for key in ("call", "before", "after", "pytest")}
    details |= {"differs_in": difference.kind, "guessed": difference.is_guessed or None}
    return Evidence(
        source="diff",
        outcome=Outcome.REFUTED,
        owner=Owner.CODE,
        part=str(place),
        message=difference.message,
        details={key: value for key, value in details.items() if value is not None},
    )


class _Run:
    def __init__(
        self,
        old: Tree,
        new: Tree,
        reach: Reach,
        setup: Setup,
        options: Options,
        jobs: int | None,
        workers: WorkerPair,
        is_tested: Callable[[Place], bool] | None,
    ) -> None:
        self._trees, self._roots, self._uses = (old, new), (str(old.root), str(new.root)), reach.uses
        self._setup, self._options, self._jobs, self._workers = setup, options, jobs, workers
        self._is_tested, self._budget = is_tested, BRIEF if is_tested else THOROUGH
        self._runner = Runner(old, new, reach, setup, options.decorators)
        self.cases = {each.name: _Case(each) for each in reach.pairs}
        self.warnings: dict[str, None] = {}
        self.expected: Sequence[Pair] = ()  # Their calls are noted with others', to spare a run of the tests.
        self._sampled: dict[str, list[Sample]] = {}

    def may_tell_more(self, caller: Pair) -> bool:
        """Whether it reaches an edit that differs but is private, or one of which little is known."""

        def is_obscure(case: _Case) -> bool:
            return case.is_open and (case.calls < _FEW_CALLS or not self._has_tests(case.pair))

        cases = filter(None, (self.cases.get(str(each)) for each in caller.edits))
        return any(is_obscure(each) or (each.witnesses and each.pair.new.is_private) for each in cases)

    def _is_worth_proving(self, caller: Pair) -> bool:
        """In the gate, that changes nothing for an edit which is undecided and tested."""
        cases = filter(None, (self.cases.get(str(each)) for each in caller.edits))
        return not self._is_tested or any(each.witnesses or not self._has_tests(each.pair) for each in cases)

    def _has_tests(self, pair: Pair) -> bool:
        return bool(self._is_tested and self._is_tested(pair.new))

    def settle(self, nearest: Sequence[Pair], callers: Sequence[Pair]) -> None:
        budget, callers = self._budget, callers[: self._budget.most_callers]
        provable = list(filter(self._is_worth_proving, callers))
        self._prove([*nearest, *provable], self._options.timeout, solves=False)
        edited = [each for each in nearest if each.is_edited]
        users = [each for each in self._open(nearest) if not each.is_edited][: budget.most_users]
        groups = ((edited, budget.edit), (users, budget.user), (callers, budget.caller))
        efforts = {each.name: effort for group, effort in groups for each in group}
        pairs = [*edited, *users, *callers]
        # The tests' calls cost a run of the tests, and taking them late costs a second search.
        is_early = bool(self._is_tested) or any(map(self._runner.untyped, self._open(pairs)))
        self._contrast(pairs, efforts, self._samples(pairs) if is_early else {})
        # Where a verdict hangs on a proof, a busy machine must not cut that short.
        urgent = [each for each in (*edited, *users) if not self._has_tests(each)]
        self._prove(urgent, SECONDS_TO_COMPARE if self._is_tested else self._options.timeout)
        self._prove([e for e in (*edited, *users, *provable) if e not in urgent], budget.seconds_to_prove)
        later = {} if is_early else self._samples(pairs)
        efforts = {name: efforts[name] for name in later}
        for pair in self._open(pairs):
            if (attempt := self.cases[pair.name].attempt) and attempt.candidates:
                later[pair.name] = [*map(Sample, attempt.candidates), *later.get(pair.name, ())]
                efforts.setdefault(pair.name, _FOR_CANDIDATES)
        self._contrast([each for each in pairs if each.name in later], efforts, later)

    def _open(self, pairs: Sequence[Pair]) -> list[Pair]:
        return [each for each in pairs if self.cases[each.name].is_open]

    def _prove(self, pairs: Sequence[Pair], seconds: float, solves: bool = True) -> None:
        if pairs := self._open(pairs):
            warm = self._workers if len(pairs) <= _FEW_PROOFS or self._jobs == 1 or not solves else None
            options = replace(self._options, timeout=min(seconds, self._options.timeout), pair=warm)
            types = {each.name: self.cases[each.name].types for each in pairs}
            attempts = prove_same(*self._roots, pairs, options, self._jobs, self._setup.memory, types, solves)
            for pair, attempt in zip(pairs, attempts, strict=True):
                if seconds < self._options.timeout and attempt.evidence.outcome is Outcome.TIMEOUT:
                    cut_off = observed(Outcome.TIMEOUT, f"no proof within {seconds:g} s")  # No option helps.
                    attempt = attempt._replace(evidence=cut_off)
                self.cases[pair.name].attempt = self._unless_overridden(pair, attempt)

    def _unless_overridden(self, pair: Pair, attempt: Attempt) -> Attempt:
        """A proof's assumption about subclasses must not be one that the project plainly breaks."""
        assumes = any("of a subclass" in each for each in attempt.evidence.details.get("assumptions", ()))
        if assumes and (member := overriding(*self._trees, pair, self._uses[pair.name])):
            return Attempt(observed(Outcome.UNKNOWN, f"the proof does not cover the subclass with {member}"))
        return attempt

    def _samples(self, pairs: Sequence[Pair]) -> dict[str, list[Sample]]:
        pairs = [each for each in self._open(pairs) if self._has_tests(each) or not self._is_tested]
        if self._setup.obstacle or not pairs:
            return {}
        if due := [each for each in pairs if each.name not in self._sampled]:
            due += [each for each in self.expected if each not in due and each.name not in self._sampled]
            noted = self._runner.samples(due, self._budget.seconds_of_tests)
            self._sampled |= {each.name: noted.get(each.name, []) for each in due}
        found = {each.name: calls for each in pairs if (calls := self._sampled[each.name])}
        for pair in (each for each in pairs if each.name in found):
            seen = {
                name: {each.types.get(name, "") for each in found[pair.name]}
                for name in self._runner.untyped(pair)
            }
            self.cases[pair.name].types = {
                name: " | ".join(sorted(each)) for name, each in seen.items() if all(each)
            }
        return found

    def _contrast(
        self, pairs: Sequence[Pair], efforts: Mapping[str, Effort], samples: Mapping[str, list[Sample]]
    ) -> None:
        pairs = self._open(pairs)
        if self._setup.obstacle:
            self.warnings |= {f"no version was run: {unconfinable(self._setup)}": None for _ in pairs}
            return
        for name, finding in self._runner.contrast(pairs, [efforts[e.name] for e in pairs], samples).items():
            self.cases[name].note(finding)
            if "No module named" in finding.cause:
                path = self.cases[name].pair.new.path
                self.warnings[f"{path}: {finding.cause}; --python names the project's interpreter"] = None
