"""The baseline: the N's that a project had when it adopted kern. They do not block, and can only shrink."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from kern.project.configuration import Configuration, Debt
from kern.testing.strength import is_failing_unseen, strength
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome

WAIVER = "it is in the baseline"
_CHECK_SAT = re.compile(r"(.*\.smt2):(\d+)(?:#(\d+))?", re.IGNORECASE | re.DOTALL)


class Debts:
    """Of one run. A debt is an observation and not a claim, so it excuses nothing else about its claim."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._evidence = list({id(e): e for claim in report.claims for e in claim.evidence}.values())
        self._names = _lasting_names(self._evidence)
        self.breakdowns = [each for each in self._evidence if _is_breakdown(each)]

    def _name(self, evidence: Evidence) -> str:
        """As TOML can hold it."""
        return self._names.get(evidence.part, evidence.part).encode(errors="backslashreplace").decode()

    def _debt(self, evidence: Evidence) -> Debt:
        return Debt(self._name(evidence), evidence.source, evidence.outcome.value)

    def _owed_by(self, claim: Claim) -> set[Debt]:
        return {self._debt(each) for each in _gaps(claim) if _may_be_excused(each)}

    def owed(self) -> set[Debt]:
        """All that a baseline written now would list."""
        return {debt for claim in self._report.claims if not claim.waiver for debt in self._owed_by(claim)}

    def excused(self, baseline: frozenset[Debt]) -> list[Claim]:
        """The run's claims, with a waiver for those whose every gap is in the baseline."""

        def is_covered(claim: Claim) -> bool:
            gaps = _gaps(claim) if claim.verdict is Verdict.N and not claim.waiver else []
            return bool(gaps) and all(_may_be_excused(e) and self._debt(e) in baseline for e in gaps)

        claims = [replace(c, waiver=WAIVER) if is_covered(c) else c for c in self._report.claims]
        return [*claims, *_passes_within(claims)]

    def paid(self, baseline: frozenset[Debt], is_probed: bool) -> set[Debt]:
        """The entries that this run shows to be over. A new trouble in place of the old one shows nothing."""
        gaps = {id(each): each for claim in self._report.claims for each in _gaps(claim)}
        standing = {self._debt(each) for each in self._evidence}
        troubled = {debt.name for debt in map(self._debt, gaps.values()) if debt not in baseline}
        troubled |= {self._name(e) for e in self._evidence if e.verdict in (Verdict.F, Verdict.B)}
        troubled |= {self._name(e) for e in self._evidence if e.outcome is Outcome.SKIPPED}
        settled, spared = self._measured() - troubled, set(self._report.details.get("spared", ()))
        return {
            each
            for each in baseline - standing
            if each.name in settled and (each.source != "test" or (is_probed and each.name not in spared))
        }

    def gone(self, baseline: frozenset[Debt]) -> set[Debt]:
        """The entries that name nothing. Only a run of the whole project can tell."""
        measured = self._measured()
        # A file that is skipped or cannot be collected hides its tests' names.
        hidden = {e.part for e in self._evidence if e.details.get("basis") == "observed"}
        absent = (each for each in baseline if each.name not in measured and not self.breakdowns)
        return {each for each in absent if each.name.partition("::")[0] not in hidden}

    def _measured(self) -> set[str]:
        observed = {self._name(each) for each in self._evidence if "change" not in each.details}
        return observed | {claim.name for claim in self._report.claims if claim.requires}


def _gaps(claim: Claim) -> list[Evidence]:
    """The N's that count against it."""
    doubts = [
        e for e in claim.evidence if e.verdict is Verdict.N and (e.source, e.origin) not in claim.optional
    ]
    gaps = [each for each in doubts if each.outcome is not Outcome.SKIPPED]
    return gaps or (doubts if claim.requires and claim.verdict is Verdict.N else [])


def _may_be_excused(evidence: Evidence) -> bool:
    may_hide_a_failure = _is_breakdown(evidence) or is_failing_unseen(evidence)
    return bool(evidence.part) and "change" not in evidence.details and not may_hide_a_failure


def _is_breakdown(evidence: Evidence) -> bool:
    """Tests could not be found, imported or started, so nobody knows how many of them fail."""
    if evidence.verdict is not Verdict.N or evidence.outcome is Outcome.SKIPPED:
        return False
    if evidence.details.get("basis") != "observed":
        return not evidence.part
    is_unrun = (evidence.outcome, evidence.owner) == (Outcome.UNKNOWN, "harness")
    is_of_a_file = "::" not in evidence.part
    return is_unrun or is_of_a_file or evidence.message.startswith("an import failed")


def _lasting_names(evidence: Sequence[Evidence]) -> dict[str, str]:
    """A check-sat goes by its number in its file, since a comment can move its line."""
    places: dict[str, dict[tuple[int, int], str]] = defaultdict(dict)
    for found in filter(None, (_CHECK_SAT.fullmatch(each.part) for each in evidence)):
        places[found[1]][int(found[2]), int(found[3] or 0)] = found[0]
    return {
        parts[place]: f"{file}#{number}"
        for file, parts in places.items()
        for number, place in enumerate(sorted(parts), 1)
    }


def _passes_within(claims: Sequence[Claim]) -> Iterator[Claim]:
    """A test that passed still counts, though the only claims that took it up are excused."""
    counted = {id(each) for claim in claims if claim.waiver != WAIVER for each in claim.evidence}
    within = {id(e): e for c in claims if c.waiver == WAIVER for e in c.evidence if id(e) not in counted}
    for each in filter(strength, within.values()):
        yield Claim(name=each.part, path=each.part.partition("::")[0], evidence=(each,))


def loosenings(
    old: Configuration, new: Configuration, former: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    """By the setting's name. `former` has the names that functions and tests had under the `old` one."""
    known = old.baseline or frozenset()
    added = sorted(
        each
        for each in (new.baseline or frozenset()) - known
        if each._replace(name=former.get(each.name, each.name)) not in known
    )
    if added:
        yield f"{new.file}::baseline", f"the baseline gained {listed(added)}"
    if old.strict and not new.strict:
        yield f"{new.file}::strict", "the configuration is no longer strict"


def listed(debts: Sequence[Debt]) -> str:
    first = f"{debts[0].name} ({debts[0].cause})"
    return f"{first} and {len(debts) - 1:,} more" if debts[1:] else first
