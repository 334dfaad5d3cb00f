"""Evidence about a function that has no fault, but may raise or hang where its contract is silent."""

import re
from collections import Counter

from kern.proving import wording
from kern.verdict.evidence import Evidence, Outcome, Owner
from kern.workers.process import Message


def together(proved: Evidence, further: Evidence) -> Evidence:
    """One claim's evidence from two of its obligations. It is as weak as the weaker."""
    if further.outcome is not Outcome.PROVED:
        return further
    first, second = proved.details["proof"], further.details["proof"]
    if first["trusted"] or second["trusted"]:
        return proved if first["trusted"] else further
    counts = {key: first[key] + second[key] for key in ("premises", "premises_bound")}
    checked, solver = (dict(Counter(first[key]) + Counter(second[key])) for key in ("checker_rules", "rules"))
    return wording.proved(first | counts | {"rules": checked}, solver)


def _to_add(exception: str) -> str:
    return f"if that is meant, add `# @kern:raises {exception}`, with `if` and a condition to say when"


def possibly_incomplete(suspect: Message, described: Message) -> Evidence:
    message = f"line {suspect['line']}: {suspect['what']}"
    if raised := re.fullmatch("`raise (.*)` may be reached", suspect["what"]):
        message += f", and the contract has no `raises`; {_to_add(raised[1])}"
        message += "; if not, strengthen the invariants" if described["has_cut_loops"] else ""
    return wording.observed(Outcome.UNKNOWN, message, Owner.CONTRACT, line=suspect["line"])


def may_not_end(message: str) -> Evidence:
    return wording.observed(Outcome.UNKNOWN, message, Owner.CONTRACT, terminates=False)


def endless(loop: Message, is_late: bool) -> str:
    subject = (
        f"the `while` on line {loop['line']} was not shown to end{' in the time given' if is_late else ''}"
    )
    if loop["declared"]:
        return (
            f"{subject}: decreases {loop['declared'][0]} may not fall, or may have no lower bound; "
            "correct it, or strengthen the invariants"
        )
    return (
        f"{subject}; say what falls in each round with `# @kern:decreases` above it, "
        "or put `# @kern:diverges` above the function if it need not return"
    )


def incomplete(found: Message) -> Evidence:
    message = f"{found['call'][:400]}: {found['what']}"
    if found["raised"]:
        message += f" on line {found['line']}, and the contract has no `raises`; {_to_add(found['raised'])}"
    return wording.observed(
        Outcome.UNKNOWN,
        message,
        Owner.CONTRACT,
        call=found["call"],
        arguments=found["values"],
        line=found["line"],
    )
