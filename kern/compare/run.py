"""One comparison of two revisions. For each function, the cheapest means that may decide it comes first."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from kern.compare.heirs import overriding
from kern.compare.proofs import Attempt, prove_same
from kern.compare.reach import Reach, reached
from kern.compare.results import Compared, Comparison, Difference, Pair, Place
from kern.compare.running import Effort, Runner
from kern.project.limits import SECONDS_TO_COMPARE
from kern.project.tree import Tree
from kern.proving.contracts import Options
from kern.proving.wording import observed
from kern.testing.protocol.differences import Contrasted, Sample, Witness
from kern.testing.runner.launch import Setup
from kern.testing.runner.preparation import unconfinable
from kern.verdict.evidence import Evidence, Outcome, Owner

_FOR_AN_EDIT, _FOR_A_CALLER, _FOR_CANDIDATES = Effort(1500, 3), Effort(400, 1), Effort(100, 3)
_BRIEFLY = 0.4  # The share of the calls that a comparison makes if it is not thorough.
_SECONDS_TO_PROVE_BRIEFLY, _SECONDS_TO_PROVE_A_CALLER = 4.0, 5.0
_SECONDS_OF_TESTS = {True: 15.0, False: 3.0}  # By whether it is thorough.
_MOST_CALLERS = {True: 100, False: 5}
_LONGEST_TEXT = 400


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
    thorough: bool = True,
    needs_proof: Callable[[Place], bool] = lambda _: False,
) -> Compared:
    """`wanted` and `former` are as for `reached`. Unless it is `thorough`, each function gets less effort,
    and one that only calls what changed is compared only if that tells more than the callee's comparison.
    One that `needs_proof` still gets the solver's whole time, so that a busy machine changes no verdict.
    """
    reach = reached(old, new, changed, wanted, former)
    run = _Run(old, new, reach, setup, options, jobs, thorough)
    nearest, callers = _nearest(reach.pairs), list[Pair]()
    callers += (each for each in reach.pairs if each.name not in nearest)
    first = [each for each in reach.pairs if each.name in nearest]
    if thorough:
        run.settle(first, callers[: _MOST_CALLERS[True]])
    else:
        run.settle(first, [], needs_proof)
        run.settle([], list(filter(run.may_tell_more, callers))[: _MOST_CALLERS[False]])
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
        message = "; ".join(reasons) if self.attempt else "not compared: it only calls code that changed"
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
        thorough: bool,
    ) -> None:
        self._trees, self._roots, self._uses = (old, new), (str(old.root), str(new.root)), reach.uses
        self._setup, self._options, self._jobs, self._thorough = setup, options, jobs, thorough
        self._whole = options.timeout if thorough else SECONDS_TO_COMPARE
        self._runner = Runner(old, new, reach, setup, options.decorators)
        self.cases = {each.name: _Case(each) for each in reach.pairs}
        self.warnings: dict[str, None] = {}

    def may_tell_more(self, caller: Pair) -> bool:
        """Whether it reaches an edit that is undecided, or one that differs but is private."""
        cases = filter(None, (self.cases.get(str(each)) for each in caller.edits))
        return any(each.is_open or (each.witnesses and each.pair.new.is_private) for each in cases)

    def settle(
        self,
        nearest: Sequence[Pair],
        callers: Sequence[Pair],
        needs_proof: Callable[[Place], bool] = lambda _: True,
    ) -> None:
        efforts = {each.name: _FOR_AN_EDIT for each in nearest} | {
            each.name: _FOR_A_CALLER for each in callers
        }
        pairs = [*nearest, *callers]
        self._prove(pairs, self._options.timeout, solves=False)
        has_untyped = any(map(self._runner.untyped, self._open(pairs)))
        samples = self._samples(pairs) if has_untyped else {}
        self._contrast(pairs, efforts, samples)
        limit = self._whole if self._thorough else _SECONDS_TO_PROVE_BRIEFLY
        self._prove([each for each in nearest if needs_proof(each.new)], self._whole)
        self._prove([each for each in nearest if not needs_proof(each.new)], limit)
        self._prove(callers, min(limit, _SECONDS_TO_PROVE_A_CALLER))
        later = {} if has_untyped else self._samples(pairs)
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
            options = replace(self._options, timeout=min(seconds, self._options.timeout))
            types = {each.name: self.cases[each.name].types for each in pairs}
            attempts = prove_same(*self._roots, pairs, options, self._jobs, self._setup.memory, types, solves)
            for pair, attempt in zip(pairs, attempts, strict=True):
                self.cases[pair.name].attempt = self._unless_overridden(pair, attempt)

    def _unless_overridden(self, pair: Pair, attempt: Attempt) -> Attempt:
        """A proof's assumption about subclasses must not be one that the project plainly breaks."""
        assumes = any("of a subclass" in each for each in attempt.evidence.details.get("assumptions", ()))
        if assumes and (member := overriding(*self._trees, pair, self._uses[pair.name])):
            return Attempt(observed(Outcome.UNKNOWN, f"the proof does not cover the subclass with {member}"))
        return attempt

    def _samples(self, pairs: Sequence[Pair]) -> dict[str, list[Sample]]:
        if self._setup.obstacle or not (pairs := self._open(pairs)):
            return {}
        found = self._runner.samples(pairs, _SECONDS_OF_TESTS[self._thorough])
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
        share = 1 if self._thorough else _BRIEFLY
        scaled = [Effort(int(share * efforts[e.name].calls), efforts[e.name].differences) for e in pairs]
        for name, finding in self._runner.contrast(pairs, scaled, samples).items():
            self.cases[name].note(finding)
            if "No module named" in finding.cause:
                path = self.cases[name].pair.new.path
                self.warnings[f"{path}: {finding.cause}; --python names the project's interpreter"] = None
