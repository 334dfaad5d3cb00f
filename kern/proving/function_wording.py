"""Findings about one function, as evidence."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from kern.checking.protocol import FailingCall, Function, Loop, Place, Refusal, Suspect
from kern.proving import wording
from kern.python.hints import Hint
from kern.verdict.evidence import Evidence, Outcome, Owner

_MOST_OBSTACLES = 20  # In a message.


def together(proved: Evidence, further: Evidence) -> Evidence:
    """One claim's evidence from two of its obligations. It is as weak as the weaker."""
    if further.outcome is not Outcome.PROVED:
        return further
    first, second = proved.details["proof"], further.details["proof"]
    if first["trusted"] or second["trusted"]:
        return proved if first["trusted"] else further
    counts = {key: first[key] + second[key] for key in ("premises", "premises_bound")}
    checked, solver = (dict(Counter(first[key]) + Counter(second[key])) for key in ("checker_rules", "rules"))
    return wording.counted(first | counts | {"rules": checked}, solver)


def with_inferred(evidence: Evidence, hints: Sequence[Hint], places: Mapping[str, Place]) -> Evidence:
    """Each as a marker, with the line that it would stand above."""
    inferred = [
        {
            "line": place.line,
            **({"path": place.path} if place.path else {}),
            "marker": f"# @kern:{kind} {text}",
        }
        for name, kind, text in hints
        if (place := places.get(name))
    ]
    if not inferred or evidence.outcome not in (Outcome.PROVED, Outcome.UNKNOWN, Outcome.VACUOUS):
        return evidence
    inferred.sort(key=lambda each: (each.get("path", ""), each["line"]))
    return replace(evidence, details={**evidence.details, "inferred": inferred})


def _to_add(exception: str) -> str:
    return f"if that is meant, add `# @kern:raises {exception}`, with `if` and a condition to say when"


def unsupported(refusal: Refusal, lines: Sequence[str]) -> Evidence:
    what, line, owner = refusal.reason, refusal.line, Owner.HARNESS
    if refusal.is_forbidden:
        return wording.observed(Outcome.UNKNOWN, what, Owner.CONTRACT, line=line)
    if refusal.is_undefined_name:
        owner = Owner.CONTRACT if lines[line - 1].lstrip().startswith("#") else Owner.CODE
    comma = "," if "`, " in what or ", which " in what else ""  # It closes an aside.
    message, obstacles = f"{what}{comma} is not supported", [what, *refusal.others]
    if refusal.others:
        listed, more = refusal.others[:_MOST_OBSTACLES], len(refusal.others) - _MOST_OBSTACLES
        message += "".join(f"; {each} is not supported" for each in listed)
        message += f"; and {more} more" if more > 0 else ""
    return wording.observed(Outcome.UNSUPPORTED, message, owner, line=line, obstacles=obstacles)


def _head(suspect: Suspect) -> dict[str, Any]:
    return {"loop_state": {"line": suspect.head[0], "variables": suspect.head[1]}} if suspect.head else {}


def suspected(suspect: Suspect, function: Function, is_late: bool) -> Evidence:
    doubt = f"line {suspect.line}: {suspect.what}, but no call was found that fails"
    details: dict[str, Any] = {"candidates": [suspect.candidate]} if suspect.candidate else {}
    details |= _head(suspect)
    if suspect.is_invariant:
        advice = "correct or strengthen the invariants"
    elif suspect.is_past_a_limit:
        advice = "the solver's call is past a replay's limits of 3,000,000 rounds and lists of 1,000 items"
        advice += ", and may well fail" + (
            ", unless a loop needs more invariants" if function.has_cut_loops else ""
        )
        return wording.observed(Outcome.UNKNOWN, f"{doubt}; {advice}", **details)
    elif function.has_cut_loops:
        advice = "a loop's invariants are too weak; state what holds with `# @kern:invariant`"
    elif function.is_recursive:
        advice = "a recursive call is known only by its contract; state more with `# @kern:ensures`"
    else:
        return wording.observed(Outcome.UNKNOWN, doubt, **details)
    advice += ", or raise --timeout, which cut inference short" if is_late else ""
    return wording.observed(Outcome.UNKNOWN, f"{doubt}; {advice}", Owner.CONTRACT, **details)


def possibly_incomplete(suspect: Suspect, function: Function) -> Evidence:
    message = f"line {suspect.line}: {suspect.what}"
    if raised := re.fullmatch("`raise (.*)` may be reached", suspect.what):
        message += f", and the contract has no `raises`; {_to_add(raised[1])}"
        message += "; if not, strengthen the invariants" if function.has_cut_loops else ""
    return wording.observed(Outcome.UNKNOWN, message, Owner.CONTRACT, line=suspect.line, **_head(suspect))


def may_not_end(message: str) -> Evidence:
    return wording.observed(Outcome.UNKNOWN, message, Owner.CONTRACT, terminates=False)


def repetition(loop: Loop) -> str:
    return f"{f'the recursion of `{loop.function}`' if loop.function else 'the `while`'} on line {loop.line}"


def endless(loop: Loop, is_late: bool) -> str:
    subject = f"{repetition(loop)} was not shown to end{' in the time given' if is_late else ''}"
    if loop.declared:
        return (
            f"{subject}: decreases {loop.declared[0]} may not fall, or may have no lower bound; "
            f"correct it, or strengthen {'`requires`' if loop.function else 'the invariants'}"
        )
    return (
        f"{subject}; say what falls in each {'call' if loop.function else 'round'} "
        "with `# @kern:decreases` above it, "
        "or put `# @kern:diverges` above the function if it need not return"
    )


def incomplete(found: FailingCall) -> Evidence:
    message = f"{found.call[:400]}: {found.what}"
    if found.raised:
        message += f" on line {found.line}, and the contract has no `raises`; {_to_add(found.raised)}"
    details = {"call": found.call, "arguments": found.values, "line": found.line}
    return wording.observed(Outcome.UNKNOWN, message, Owner.CONTRACT, **details)


def refuted(found: FailingCall, lines: Sequence[str]) -> Evidence:
    call, what, returned = found.call[:400], found.what, found.returned
    goal = {"line": found.line, "text": lines[found.line - 1].strip()[:200]}
    details = {"call": found.call, "goal": goal, "returned": returned, "pytest": found.pytest}
    message = f"{call}: {what}" if returned is None else f"{what}: {call} returned {returned[:400]}"
    given = {key: value for key, value in details.items() if value is not None}
    return wording.observed(Outcome.REFUTED, message, Owner.CODE, counterexample=found.values, **given)
