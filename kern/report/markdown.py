"""The report for a pull request or a job summary. Users' text stands only in code spans and blocks."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from kern.report.changes import (
    Entry,
    advice,
    callers,
    changes,
    offered_test,
    verdict_of,
    without_changes,
    word,
)
from kern.report.findings import is_counted, is_faulted, worst_first
from kern.report.grid import cell, sources, tally
from kern.report.summary import MEANINGS, summary
from kern.report.terminal import printable, printable_lines, shortened
from kern.report.text import plain_asides, plain_claim
from kern.verdict.claims import Claim, Report

MOST_BYTES = 60_000  # GitHub takes 65,535 in a comment or a check run.
_LONGEST_NAME, _LONGEST_BLOCK, _MOST_ROWS = 250, 5000, 50
_UNDER = "\N{DOWNWARDS ARROW WITH TIP RIGHTWARDS}"
_WARNING_BYTES, _TABLE_BYTES, _FRAME_BYTES = 6000, 12_000, 1000


def render(report: Report, after_changes: str = "") -> str:
    """`after_changes` is Markdown."""
    claims = worst_first(without_changes(report).claims)
    warnings = [f"> **Warning:** {_code(each, 600)}\n\n" for each in report.warnings]
    opening = [
        f"## kern: {report.verdict} {MEANINGS[report.verdict]}\n\n",
        f"{summary(report)}\n\n",
        *_changes(report),
        after_changes,
        *_fitting(warnings, len(warnings), _WARNING_BYTES, "warnings"),
        *(_table(claims) if claims or not changes(report) else ()),
    ]
    closing = [block(asides)] if (asides := plain_asides(report)) else []
    excused = set(report.details.get("baselined", ()))
    faulted = [each for each in claims if is_faulted(each) and each.name not in excused]
    sections = (f"### {each.verdict} {_code(each.name)}\n\n{block(plain_claim(each))}" for each in faulted)
    room = MOST_BYTES - _FRAME_BYTES - len("".join(opening + closing).encode())
    return "".join(chain(opening, _fitting(sections, len(faulted), room, "claims that are not T"), closing))


def _changes(report: Report) -> Iterator[str]:
    if not (entries := changes(report)):
        return
    found = "Who noticed" if "since" in report.details else "Finding"
    yield _row(["Change", "Call", "Before", "After", found]) + _row(["---"] * 5)
    yield from _fitting(("".join(_rows(each)) for each in entries), len(entries), _TABLE_BYTES, "changes")
    yield "\n"
    tests = [
        f"### {verdict_of(each)} {_code(each['name'])}\n\n"
        f"{(advice(each) or 'as a test').capitalize()}:\n\n{block(test, 'python')}"
        for each in entries
        if (test := offered_test(each))
    ]
    yield from _fitting(tests, len(tests), _TABLE_BYTES, "tests to paste")


def _rows(entry: Entry) -> Iterator[str]:
    calls = [
        [_code(each[key]) for key in ("call", "before", "after")] for each in entry.get("differences", ())
    ]
    first, *others = calls or [["new" if entry["behaviour"] == "new" else "", "", ""]]
    place = _code(f"{entry['path']}:{entry['line']}")
    yield _row([f"{_code(entry['name'].rpartition('::')[2])} in {place}", *first, _standing(entry)])
    yield from (_row(["", *each, ""]) for each in others)
    for each in entry.get("mutants", {}).get("survivors", ()):
        code = [_code(" ".join(each[key].split())) for key in ("old", "new")]
        yield _row([f"{_UNDER} line {each['line']}", "an injected bug", *code, "no test catches it"])
    shown, more = callers(entry)
    if shown:
        names = ", ".join(_code(each["name"]) for each in shown) + (f" and {more:,} more" if more else "")
        yield _row([f"{_UNDER} reaches {names}", "", "", "", ""])


def _standing(entry: Entry) -> str:
    """Only the messages of these standings have no name in them. A long name needs a place to break."""
    verdict, said = verdict_of(entry), entry.get("waiver", entry.get("message", entry.get("reason")))
    label = word(entry) if verdict is None else f"**{verdict}** {word(entry)}"
    is_plain = "standing" in entry and word(entry) in ("unnoticed", "unmeasured", "same", "exempt")
    return f"{label}: {said if is_plain else _code(said.replace('::', ' :: '))}" if said else label


def block(text: str, language: str = "text") -> str:
    shown = shortened(printable_lines(text), _LONGEST_BLOCK)
    fence = "`" * max(3, _longest_run(shown) + 1)
    return f"{fence}{language}\n{shown}\n{fence}\n\n"


def _code(text: str, most_bytes: int = _LONGEST_NAME) -> str:
    shown = shortened(printable(text), most_bytes)
    fence, padding = "`" * (_longest_run(shown) + 1), " " if "`" in shown or not shown else ""
    return f"{fence}{padding}{shown}{padding}{fence}"


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _table(claims: list[Claim]) -> Iterator[str]:
    columns = sources(claims)
    yield _row(["Verdict", "Claim", *map(str.capitalize, columns)]) + _row(["---"] * (len(columns) + 2))
    rows = (
        _row([_verdict(claim), _code(claim.name), *(tally(cell(claim, each)) for each in columns)])
        for claim in claims[:_MOST_ROWS]
    )
    yield from _fitting(rows, len(claims), _TABLE_BYTES, "claims")
    yield "\n"


def _verdict(claim: Claim) -> str:
    remark = ", waived" if claim.waiver else "" if is_counted(claim) else ", left out"
    return f"**{claim.verdict}**{remark}"


def _row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(each.replace("|", "\\|") for each in cells) + " |\n"


def _fitting(pieces: Iterable[str], total: int, room: int, what: str) -> Iterator[str]:
    """Whole pieces only: a cut could leave a code block open."""
    for piece in pieces:
        if (room := room - len(piece.encode())) < 0:
            break
        total -= 1
        yield piece
    if total:
        yield f"\nThe JSON and HTML reports have {total:,} more {what}.\n\n"
