"""What keeps each claim from T, and the line at fault."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from kern.report.terminal import printable, shortened
from kern.verdict.belnap import Verdict, severity
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome, Owner

_NOT_FILES = ("", "since", "required")  # The values of `Evidence.origin` that name no file.
_LONGEST_NAME, _LONGEST_MESSAGE, _LONGEST_VALUES = 250, 700, 350


@dataclass(frozen=True)
class Finding:
    claim: Claim
    evidence: Evidence
    path: str | None
    line: int | None

    @property
    def level(self) -> str:
        """A warning is only that kern could not verify something. An error is for the project to fix."""
        if self.claim.waiver:
            return "note"
        is_unverified = self.evidence.verdict is Verdict.N and self.evidence.owner is Owner.HARNESS
        return "warning" if is_unverified else "error"

    @property
    def title(self) -> str:
        return shortened(printable(f"{self.claim.verdict} {self.claim.name}"), _LONGEST_NAME)

    @property
    def message(self) -> str:
        """A few short, printable lines."""
        claim, evidence = self.claim, self.evidence
        part = f" {evidence.part}" if evidence.part not in ("", claim.name) else ""
        said = printable(f"{evidence.outcome}{part}: {evidence.message}")
        lines = [f"{shortened(said, _LONGEST_MESSAGE)} [owner: {evidence.owner}]"]
        if values := evidence.details.get("counterexample"):
            lines.append("counterexample: " + ", ".join(f"{name} = {each}" for name, each in values.items()))
        if claim.verdict is Verdict.B and evidence.verdict is Verdict.F:
            lines.append("this conflicts with other evidence, which says that the claim holds")
        if "diff" in evidence.details:
            added = [each[1:].strip() for each in evidence.details["diff"].split("\n")[3:] if each[:1] == "+"]
            lines.append(f"injected: {' '.join(added)}")
        if claim.waiver:
            lines.append(f"waived: {claim.waiver}")
        return "\n".join([lines[0], *(shortened(printable(each), _LONGEST_VALUES) for each in lines[1:])])


def findings(report: Report) -> Iterator[Finding]:
    """Those of the worst claims first. An observation that several claims share comes once."""
    seen: dict[int, Evidence] = {}
    for claim in worst_first(filter(is_faulted, report.claims)):
        for evidence in causes(claim):
            if id(evidence) not in seen:
                seen[id(evidence)] = evidence
                yield Finding(claim, evidence, *place(claim, evidence))


def is_counted(claim: Claim) -> bool:
    """Whether it has a say in the run's verdict."""
    return not claim.waiver and bool(claim.requires or not claim.is_skipped)


def is_faulted(claim: Claim) -> bool:
    """Not T, and not just a deliberate skip."""
    return claim.verdict is not Verdict.T and bool(claim.waiver or is_counted(claim))


def is_reported(claim: Claim) -> bool:
    return any(each.details.get("basis") == "reported" for each in claim.evidence)


def worst_first(claims: Iterable[Claim]) -> list[Claim]:
    return sorted(claims, key=lambda claim: (not is_counted(claim), -severity(claim.verdict)))


def causes(claim: Claim) -> list[Evidence]:
    """The evidence that keeps a claim from T, worst first. Empty only if it is T."""
    if claim.verdict is Verdict.T:
        return []
    doubts = [each for each in claim.evidence if each.verdict is not Verdict.T]
    needed = [e for e in doubts if e.verdict is not Verdict.N or (e.source, e.origin) not in claim.optional]
    # A skip is a cause only where it leaves its source with nothing, and no other cause speaks of that test.
    ran = {(each.source, each.origin) for each in claim.evidence if each.outcome is not Outcome.SKIPPED}
    found = [each for each in needed if each.outcome is not Outcome.SKIPPED]
    explained = {each.part for each in found}
    found += [e for e in needed if (e.source, e.origin) not in ran and e.part not in explained]
    message = "something that this claim needs was not measured"
    unexplained = Evidence(source="test", outcome=Outcome.UNKNOWN, owner=Owner.HARNESS, message=message)
    return sorted(found or doubts or [unexplained], key=lambda each: -severity(each.verdict))


def place(claim: Claim, evidence: Evidence) -> tuple[str | None, int | None]:
    """A claim may gather evidence from many files, so the evidence's own file comes first."""
    details, file = evidence.details, evidence.part.partition("::")[0]
    if "report" in details:
        return details["report"], None
    if details.get("edits"):
        return details["edits"][0]["name"].rpartition("::")[0], details["edits"][0]["line"]
    if "change" in details and "line" in details:
        return file, details["line"]
    if evidence.source != "test" and evidence.origin not in _NOT_FILES:
        path = evidence.origin
        check_sat = re.fullmatch(rf"{re.escape(path)}:(\d+)(#\d+)?", evidence.part)
        line = next(iter(lines_at_fault(evidence)), check_sat and int(check_sat[1]))
    elif file.endswith(".py"):
        path = file
        frames = re.findall(rf"^{re.escape(path)}:([1-9]\d{{0,6}}): ", details.get("traceback", ""), re.M)
        line = int(frames[-1]) if frames else None
    else:
        return claim.path, claim.line
    return path, line or (claim.line if path == claim.path else None)


def lines_at_fault(evidence: Evidence) -> list[int]:
    details = evidence.details
    line = details.get("goal", details).get("line")
    return [line] if line else list(details.get("clashing_lines", ()))
