"""A difference that the code shows as it is, in words and as a test."""

from __future__ import annotations

import re

from ...protocol.differences import Subject, Suspect, Trial, Witness
from .contrast import EXCEPTION, OUTPUT, RESULT, SHARING, SIGNATURE, Gap, differences
from .expressions import applied, inlined, spelt
from .regressions import regression_test
from .versions import Versions

_REPEATS, _LINES, _SECONDS = 2, 20_000_000, 5.0
_LONGEST_SHOWN = 300
_RAISES = "raises "


def witness(subject: Subject, suspect: Suspect, versions: Versions) -> Witness | None:
    """None unless this process, with the real clock and its own hashes, sees the very same."""
    trial = suspect.trial
    for _ in range(_REPEATS):
        versions.restart()
        old, new = versions.observe(subject, trial, [], (_LINES, _SECONDS, 0))
        seen = next((each for each in differences(old, new, trial) if each.digest == suspect.digest), None)
        if versions.refusal() or seen is None:
            return None
        gap = seen
    test = regression_test(subject, trial, gap, new, versions)
    call, before, after = spelt(trial), _cut(gap.before), _cut(gap.after)
    if gap.kind in (EXCEPTION, SIGNATURE):
        was = before.replace(_RAISES, "raised ") if before.startswith(_RAISES) else f"was {before}"
        text = f"`{call}` {was}, and now {after if after.startswith(_RAISES) else f'returns {after}'}"
    elif gap.kind == OUTPUT:
        verb = ("printed", "prints") if gap.subject == "stdout" else ("wrote to standard error", "writes")
        text = f"`{call}` {verb[0]} {before}, and now {verb[1]} {after}"
        before, after = f"{verb[1]} {before}", f"{verb[1]} {after}"
    elif gap.kind == RESULT:
        text = f"`{inlined(gap.subject, {'result': call})}` was {before}, and is now {after}"
        if gap.subject != "result":
            before, after = f"{gap.subject} = {before}", f"{gap.subject} = {after}"
    else:
        text = f"after `{call}`, `{gap.subject}` was {before}, and is now {after}"
        if gap.kind == SHARING:
            call = _as_one_call(trial, gap)
        else:
            before, after = f"{gap.subject} = {before}", f"{gap.subject} = {after}"
    call = f"(lambda: {call})()" if trial.new[0] == "(" and gap.kind != SHARING else call
    return Witness(gap.kind, {"call": call, "before": before, "after": after}, text, test, suspect.is_guessed)


def _as_one_call(trial: Trial, gap: Gap) -> str:
    """Its value is whether the two are one object."""
    uses = len(re.findall(r"\bresult\b", gap.subject))
    if uses == 1:
        return applied(inlined(gap.subject, {"result": trial.new}), trial.values)
    return applied(applied(gap.subject, {"result": trial.new}), trial.values)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."
