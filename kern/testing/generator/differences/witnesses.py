"""A difference that the code shows as it is, in words and as a test."""

from __future__ import annotations

import ast
import re

from ...protocol.differences import Subject, Suspect, Trial, Witness
from .contrast import EXCEPTION, OUTPUT, RESULT, SHARING, SIGNATURE, Gap, differences
from .expressions import applied, inlined, narrated, spelt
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
        seen = next(
            (each for each in differences(old, new, trial, False) if each.digest == suspect.digest), None
        )
        if versions.refusal() or seen is None:
            return None
        gap = seen
    test = regression_test(subject, trial, gap, new, versions)
    before, after = _cut(gap.before), _cut(gap.after)
    text, call = _sentence(trial, gap._replace(before=before, after=after)), spelt(trial)
    if gap.kind == SHARING:
        call = _as_one_call(trial, gap)
    elif gap.kind == OUTPUT:
        before, after = (f"prints {each}" for each in (before, after))
    elif gap.subject != "result":
        before, after = (f"{gap.subject} = {each}" for each in (before, after))
    call = (
        f"(lambda: {call})()"
        if call.startswith("(") and isinstance(ast.parse(call, mode="eval").body, ast.Tuple)
        else call
    )
    return Witness(gap.kind, {"call": call, "before": before, "after": after}, text, test, suspect.is_guessed)


def _sentence(trial: Trial, gap: Gap) -> str:
    (earlier, call), (kind, subject, before, after) = narrated(trial), gap
    if kind in (EXCEPTION, SIGNATURE):
        was = before.replace(_RAISES, "raised ") if before.startswith(_RAISES) else f"was {before}"
        text = f"`{call}` {was}, and now {after if after.startswith(_RAISES) else f'returns {after}'}"
    elif kind == OUTPUT:
        where = "" if subject == "stdout" else " on standard error"
        text = f"`{call}` printed {before}{where}, and now prints {after}"
    elif kind == RESULT:
        text = f"`{inlined(subject, {'result': call})}` was {before}, and is now {after}"
    else:
        steps = f"{earlier} and `{call}`" if earlier else f"`{call}`"
        return f"after {steps}, `{subject}` was {before}, and is now {after}"
    return f"after {earlier}, {text}" if earlier else text


def _as_one_call(trial: Trial, gap: Gap) -> str:
    """Its value is whether the two are one object."""
    uses = len(re.findall(r"\bresult\b", gap.subject))
    if uses == 1:
        return applied(inlined(gap.subject, {"result": trial.new}), trial.values)
    return applied(applied(gap.subject, {"result": trial.new}), trial.values)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."
