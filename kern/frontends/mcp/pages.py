"""The whole of each report that did not fit in its answer, kept for `kern_more`."""

import json
from collections.abc import Iterable
from typing import Any

from kern.project.errors import UsageError

_MOST_REPORTS, _MOST_CHARACTERS = 8, 16_000_000
_PAGE = 9_000  # It may double when it is quoted.
_CUT_SHORT = json.dumps(
    {"left_out": f"kern keeps {_MOST_CHARACTERS:,} characters of a report; ask about less"}
)


def as_lines(objects: Iterable[object]) -> list[str]:
    lines, size = list[str](), 0
    for each in objects:
        lines.append(json.dumps(each)[: _MOST_CHARACTERS - size])
        if (size := size + len(lines[-1])) >= _MOST_CHARACTERS:
            return [*lines, _CUT_SHORT]
    return lines


class Pages:
    def __init__(self) -> None:
        self._reports: dict[str, list[str]] = {}

    def keep(self, result: str, lines: list[str]) -> None:
        self._reports[result] = lines
        if len(self._reports) > _MOST_REPORTS:
            del self._reports[next(iter(self._reports))]

    def page(self, result: str, line: int, column: int, containing: str) -> dict[str, Any]:
        """Raises `UsageError`."""
        if (lines := self._reports.get(result)) is None:
            raise UsageError(f"no such result: the server keeps the last {_MOST_REPORTS} that were cut")
        text, wanted = "", json.dumps(containing)[1:-1]
        for number in (each for each in range(line, len(lines)) if wanted in lines[each]):
            start = column if number == line else 0
            rest = lines[number][start : start + _PAGE] + "\n"
            if text and len(text) + len(rest) > _PAGE:
                return {"next": {"line": number, "column": 0}, "text": text}
            if start + _PAGE < len(lines[number]):
                return {"next": {"line": number, "column": start + _PAGE}, "text": rest[:-1]}
            text += rest
        return {"next": None, "text": text}
