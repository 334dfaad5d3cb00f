"""The changes to the code's behaviour, which reports for people show first, and each of them once."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from kern.verdict.belnap import Verdict
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence

Entry = Mapping[str, Any]  # Of the report's `changes`.
_MOST_CALLERS = 5
_FLAGS = ("unnoticed", "unmeasured")
# The gate's standings that neither block nor vouch for a change have no verdict.
_VERDICTS = {
    "unnoticed": Verdict.N,
    "unmeasured": Verdict.N,
    "noticed": Verdict.T,
    "same": Verdict.T,
    "differs": Verdict.F,
    "undecided": Verdict.N,
}
_PLURALS = {"differs": "differ"}


def changes(report: Report) -> Sequence[Entry]:
    """What needs acting on comes first, then the other differences, and last what is proved the same."""

    def rank(entry: Entry) -> tuple[bool, ...]:
        return not is_blocking(entry), "differences" not in entry, entry["behaviour"] == "same"

    return sorted(report.details.get("changes", ()), key=rank)


def is_blocking(entry: Entry) -> bool:
    return verdict_of(entry) in (Verdict.F, Verdict.N)


def heading(report: Report) -> str:
    return f"changes since {since['ref']}" if (since := report.details.get("since")) else "changes"


def word(entry: Entry) -> str:
    return "acknowledged" if "waiver" in entry else str(entry.get("standing", entry["behaviour"]))


def verdict_of(entry: Entry) -> Verdict | None:
    return _VERDICTS.get(word(entry))


def counted(report: Report) -> str:
    words = Counter(map(word, changes(report)))
    each = ", ".join(f"{n} {_PLURALS.get(w, w) if n > 1 else w}" for w, n in words.items())
    return f"{words.total()} change{'s' * (words.total() > 1)} ({each.replace('same', 'proved the same')})"


def what_was_found(entry: Entry) -> str:
    """What was found of it, apart from its differences."""
    if "standing" not in entry:
        return str(entry.get("reason", "it has no old version" if entry["behaviour"] == "new" else ""))
    state = {
        "new": "it is new, and ",
        "undecided": "it is not proved the same, and ",
    }
    waiver = f"; acknowledged: {entry['waiver']}" if "waiver" in entry else ""
    return f"{state.get(entry['behaviour'], '')}{entry['message']}{waiver}"


def advice(entry: Entry) -> str:
    if word(entry) == "unnoticed":
        test = "the test below" if offered_test(entry) else "a test of the difference"
        return f"if that is meant, add {test}, or acknowledge the change"
    return "add a test that runs it, or acknowledge the change" if word(entry) == "unmeasured" else ""


def offered_test(entry: Entry) -> str | None:
    """Unless a test notices already."""
    tests = (each["pytest"] for each in entry.get("differences", ()) if "pytest" in each)
    return next(tests, None) if word(entry) in ("unnoticed", "differs") else None


def callers(entry: Entry) -> tuple[list[Entry], int]:
    """Some, without their files or a call that is shown already; and how many more there are."""
    listed, said = entry["callers"], [each["message"] for each in entry.get("differences", ())]
    shown: list[Entry] = [
        {key: text for key, text in each.items() if text not in said}
        | {"name": each["name"].rpartition("::")[2]}
        for each in listed[:_MOST_CALLERS]
    ]
    return shown, len(listed) - len(shown) + entry.get("more_callers", 0)


def other_callers(shown: Sequence[Entry], more: int) -> str:
    """Those for which no call is known to differ."""
    names = [c["name"] + " (the same)" * (c["behaviour"] == "same") for c in shown if "message" not in c]
    return ", ".join([*names, *([f"{more:,} more"] if more else [])])


def mutants_tried(entry: Entry) -> str:
    found = entry["mutants"]
    tried = f"{found['tried']} of {found['total']}" if found["total"] > found["tried"] else found["tried"]
    return (
        f"bugs in its changed lines: {tried} tried, {len(found['survivors']) or 'none'} missed by the tests"
    )


def without_changes(report: Report) -> Report:
    """The claims, less what its `changes` show."""
    if "changes" not in report.details:
        return report
    kept = (
        replace(c, evidence=tuple(_rest(c))) if any(map(_is_shown, c.evidence)) else c for c in report.claims
    )
    return replace(report, claims=tuple(each for each in kept if each.evidence))


def _rest(claim: Claim) -> list[Evidence]:
    return [each for each in claim.evidence if not _is_shown(each)]


def _is_shown(evidence: Evidence) -> bool:
    return "edits" in evidence.details or evidence.details.get("change") in _FLAGS
