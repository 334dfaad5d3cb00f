"""The report for CI dashboards: a test case for each claim."""

from xml.etree.ElementTree import Element, indent

from kern.report.elements import element, serialised
from kern.report.findings import causes, is_counted
from kern.report.summary import headline
from kern.report.terminal import printable, shortened
from kern.report.text import plain_claim
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Outcome

_LONGEST_MESSAGE = 1000


def render(report: Report) -> str:
    cases = [_case(claim) for claim in report.claims]
    counts = {"tests": len(cases)} | {
        key: sum(case.find(tag) is not None for case in cases)
        for key, tag in [("failures", "failure"), ("errors", "error"), ("skipped", "skipped")]
    }
    warnings = "\n".join(f"warning: {printable(each)}" for each in report.warnings)
    properties = {"verdict": report.verdict, **report.details.get("tests", {})}
    suite = element(
        "testsuite",
        element("properties", *(element("property", name=k, value=v) for k, v in properties.items())),
        *cases,
        element("system-out", headline(report)),
        element("system-err", _inert(warnings)) if warnings else None,
        name="kern",
        **counts,
    )
    del counts["skipped"]  # Not an attribute of <testsuites> in Jenkins's schema.
    indent(root := element("testsuites", suite, name="kern", **counts))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{serialised(root, "xml")}\n'


def _case(claim: Claim) -> Element:
    seconds = sum(each.details.get("seconds", 0) for each in claim.evidence)
    return element(
        "testcase",
        _result(claim),
        classname=printable(claim.path or "kern"),
        name=printable(claim.name),
        file=claim.path and printable(claim.path),
        line=claim.line,
        time=f"{seconds:.3f}",
    )


def _result(claim: Claim) -> Element | None:
    if claim.waiver:
        return element("skipped", message=_message(f"{claim.verdict}, waived: {claim.waiver}"))
    if not is_counted(claim):
        return element("skipped", message=_message(claim.evidence[0].message))
    if claim.verdict is Verdict.T:
        return None
    cause = causes(claim)[0]
    outcome = Outcome.CONFLICT if claim.verdict is Verdict.B else cause.outcome
    return element(
        "error" if claim.verdict is Verdict.N else "failure",
        _inert(plain_claim(claim)),
        type=outcome,
        # Readers tell a runner's timeouts and crashes by the first words, so those are kern's.
        message=_message(f"{claim.verdict} {outcome}: {cause.message}"),
    )


def _message(text: str) -> str:
    return _inert(shortened(printable(text), _LONGEST_MESSAGE))


def _inert(text: str) -> str:
    """Jenkins and GitLab would publish the file that such a line names."""
    return text.replace("[[ATTACHMENT|", "[[ATTACHMENT\\|")
