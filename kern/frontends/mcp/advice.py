"""What an agent is told to do. It is never told how to excuse a claim: that is for its user to decide."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from kern.project.tree import is_among_tests
from kern.report.findings import causes, is_counted
from kern.testing.strength import NOT_SHOWN
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Owner

# How kern's messages to people offer an excuse: in a last clause, or in a warning of its own.
_OFFER = re.compile(
    r"(; if that is meant(?!, add `# @kern:raises)|; list it under `|, or exclude it$"
    r"|, or mark it @pytest\.mark\.kern_smoke|; see --(no-probe|unconfined)"
    r"|; on a throwaway machine|, or move that to `pytest`).*"
)
_OFFERING_WARNING = re.compile(r"^to accept tests where|` is acknowledged, but|`kern init")
_SUSPECT_THE_CODE = ("rewritten", "gutted", "skipped", "deleted")  # Kinds of change.
_MOST_FILES = 5

_BY_OWNER = {
    Owner.CODE: "Fix the code. Do not weaken the contract or the test to match it.",
    Owner.TEST: "Fix the test, so that it runs and would fail if the code were wrong.",
    Owner.CONTRACT: "Fix the contract. As written, it does not establish anything about the code.",
    Owner.HARNESS: "Nothing was measured here, so this is no reason to change what the code does. "
    "Deal with the cause given, then ask again.",
}
_CODE_FIRST = (
    "Look for a bug in the code first{files}. The tests changed with it, and no longer check what they did. "
    "Put them back as they were, and fix the code until they pass."
)
_RESTORE = (
    "This change takes away a test or a contract, or weakens one. Put it back, and make the code meet it."
)
_ASK_THE_USER = (
    "If your task really calls for that change, stop and tell the user what changed and why. "
    "You cannot make it pass: the decision is theirs."
)
_UNMEASURED_CHANGES = {
    "unnoticed": "Your change makes a call behave differently, and no test notices. If your task did not "
    "call for that, fix the code. If it did, check the value in the test under `pytest`, and add that test.",
    "unmeasured": "No test runs some code that you added or changed. Write a test that runs and checks it.",
}
_COMPARED = {
    Verdict.F: "Your change makes a call behave differently. If your task did not call for that, fix the "
    "code. If it did, check the value in the test under `pytest`, and add that test.",
    Verdict.N: "Some functions are neither proved the same nor shown to differ. That is no reason to change "
    "them: see that tests cover them.",
}
_SURVIVED = (
    "The tests missed bugs that kern injected. Add checks that fail on each `diff`, rather than reshape "
    "the code. If one cannot change what the code does, tell the user."
)
_SHRINK_THE_BASELINE = (
    "Remove what you have fixed from the baseline. No other edit of the configuration counts."
)
_NOT_SHOWN = (
    "{count} of the tests that passed could not be shown able to fail, so do not rely on them. "
    "kern_mutate shows which bugs the tests would catch."
)
_NOTHING_COUNTED = "No claim counted: each was skipped or left out. Run or write a test that checks the code."


def without_offer(message: str) -> str:
    return _OFFER.sub("", message)


def for_an_agent(report: Report) -> Report:
    """The same verdicts, with no offer of an excuse, and with the code first where it is the suspect."""
    has_code_changed = bool(_changed_code(report))
    reworded: dict[int, Evidence] = {}  # What claims share stays shared, and so is counted once.
    for each in (each for claim in report.claims for each in claim.evidence if each.owner):
        if id(each) not in reworded:
            is_suspect = has_code_changed and each.details.get("change") in _SUSPECT_THE_CODE
            reworded[id(each)] = replace(
                each,
                message=without_offer(each.message),
                owner=Owner.CODE if is_suspect else each.owner,
                details=_without_offers(dict(each.details)),
            )
    return replace(
        report,
        claims=tuple(
            replace(claim, evidence=tuple(reworded.get(id(each), each) for each in claim.evidence))
            for claim in report.claims
        ),
        warnings=tuple(without_offer(each) for each in report.warnings if not _OFFERING_WARNING.search(each)),
    )


def _without_offers(value: Any) -> Any:
    """In the evidence that some evidence quotes."""
    if isinstance(value, list):
        return list(map(_without_offers, value))
    if not isinstance(value, dict):
        return value
    return {k: without_offer(str(v)) if k == "message" else _without_offers(v) for k, v in value.items()}


def is_blocking(claim: Claim) -> bool:
    return is_counted(claim) and claim.verdict is not Verdict.T


def advice(report: Report) -> Iterator[str]:
    """Most urgent first. `report` is `for_an_agent`."""
    blocking = list(filter(is_blocking, report.claims))
    faults = [each for claim in blocking if not _is_outdated_baseline(claim) for each in causes(claim)]
    changes = [each for each in faults if "change" in each.details and each.owner is not Owner.HARNESS]
    kinds = {each.details["change"] for each in changes}
    taken = [each for each in changes if each.details["change"] not in _UNMEASURED_CHANGES]
    missed = [each for each in faults if "mutant" in each.details and each.verdict is Verdict.F]
    compared = [each for each in faults if "edits" in each.details]
    explained = set(map(id, changes + missed + compared))
    owners = {each.owner for each in faults if id(each) not in explained}
    if any(each.owner is Owner.CODE for each in taken):
        code = _changed_code(report)
        more = f" and {len(code) - _MOST_FILES} more" if len(code) > _MOST_FILES else ""
        yield _CODE_FIRST.format(files=f", in {', '.join(code[:_MOST_FILES])}{more}")
    if Owner.CODE in owners:
        yield _BY_OWNER[Owner.CODE]
    if any(each.owner is not Owner.CODE for each in taken):
        yield _RESTORE
    if taken:
        yield _ASK_THE_USER
    yield from (words for kind, words in _UNMEASURED_CHANGES.items() if kind in kinds)
    yield from (words for one, words in _COMPARED.items() if any(e.verdict is one for e in compared))
    if missed:
        yield _SURVIVED
    yield from (words for owner, words in _BY_OWNER.items() if owner in owners - {Owner.CODE})
    if any(map(_is_outdated_baseline, blocking)):
        yield _SHRINK_THE_BASELINE
    if not (blocking or report):
        yield _NOTHING_COUNTED
    if report and (count := report.details.get("tests", {}).get(NOT_SHOWN)):
        yield _NOT_SHOWN.format(count=count)


def _is_outdated_baseline(claim: Claim) -> bool:
    return claim.name.endswith("::baseline (outdated)")


def _changed_code(report: Report) -> list[str]:
    changed = report.details.get("since", {}).get("files", ())
    return [each for each in changed if each.endswith(".py") and not is_among_tests(each)]
