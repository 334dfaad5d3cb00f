"""The text of `kern prove --survey`: what can crash, and what the prover can and cannot read."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from click import style

from kern.report.terminal import printable
from kern.verdict.claims import Claim, Report

_MOST_CRASHES, _MOST_NAMES, _MOST_OBSTACLES, _LONGEST = 40, 10, 8, 200


def render(report: Report) -> str:
    entries = list(zip(report.claims, report.details["survey"], strict=False))
    crashing = [claim for claim, entry in entries if entry["crashes"]]
    safe = [claim for claim, entry in entries if entry["crashes"] is False]
    undecided = [claim for claim, entry in entries if entry["crashes"] is None and entry["within_reach"]]
    beyond = [claim for claim, entry in entries if not entry["within_reach"]]
    # A private function's callers may never make the call.
    crashing.sort(key=lambda claim: bool(re.search(r"(::|\.)_(?!_\w+__)\w+(#\d+)?$", claim.name)))
    lines = [
        f"{len(entries):,} function{'' if len(entries) == 1 else 's'}: {len(crashing):,} can crash, "
        f"{len(safe):,} proved not to, {len(entries) - len(beyond):,} within the prover's reach",
        *_section(
            "can crash; fix the code, or add `# @kern:requires` or `raises`",
            list(map(_crash, crashing)),
            _MOST_CRASHES,
        ),
        *_section(
            "proved not to crash; add `# @kern:ensures` to prove more", [c.name for c in safe], _MOST_NAMES
        ),
        *_section("within reach, and undecided", [f"{c.name}: {_said(c)}" for c in undecided], _MOST_NAMES),
        *_section("what most often puts a function beyond reach", _obstacles(beyond), _MOST_OBSTACLES),
        *_section("warnings", report.warnings, _MOST_NAMES),
    ]
    return "\n".join(lines) + "\n"


def _said(claim: Claim) -> str:
    message = claim.evidence[0].message
    return (
        message if len(message) <= _LONGEST else f"{message[: _LONGEST // 2]} ... {message[-_LONGEST // 2 :]}"
    )


def _crash(claim: Claim) -> str:
    return f"{claim.path}:{claim.evidence[0].details['goal']['line']}: {_said(claim)}"


def _obstacles(claims: Sequence[Claim]) -> list[str]:
    unrefuted = (each.evidence[0].message for each in claims if "call" not in each.evidence[0].details)
    parts = (dict.fromkeys(re.split(r"(?:^|; )(?:[^;]*?, )?line \d+: ", each)) for each in unrefuted)
    counts = Counter(
        re.sub(r",? (is|are) not supported$", "", what) for each in parts for what in each if what
    )
    return [f"{count:4} {what[:_LONGEST]}" for what, count in counts.most_common()]


def _section(heading: str, entries: Sequence[str], most: int) -> Iterator[str]:
    if entries:
        yield from ("", style(f"{heading}:", bold=True), *(f"  {printable(each)}" for each in entries[:most]))
    if len(entries) > most:
        yield f"  ... and {len(entries) - most:,} more, with --format json"
