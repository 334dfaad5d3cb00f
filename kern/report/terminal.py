"""Text that is safe to show: nothing from a contract can move the cursor, recolour or reorder it."""

import unicodedata

from kern.project.errors import ContractError

_CONTROLLING = ("Cc", "Cf", "Cs", "Zl", "Zp")
_WIDEST_EXCERPT = 120


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in _CONTROLLING else c for c in text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.expandtabs(4).split("\n")))


def shortened(text: str, most_bytes: int) -> str:
    """By its size in UTF-8, which is how services state their limits."""
    data = text.encode(errors="backslashreplace")
    return text if len(data) <= most_bytes else data[: most_bytes - 4].decode(errors="ignore") + " ..."


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text
    )


def located(error: ContractError) -> str:
    """The place and the cause, then the source line with a caret under the place."""
    heading = printable(f"{error.path}:{error.line}:{error.column}: error: {error.message[:2000]}")
    if not error.source_line:
        return heading
    line, place = error.source_line.replace("\t", " "), error.column - 1
    start = max(0, min(place - _WIDEST_EXCERPT // 2, len(line) - _WIDEST_EXCERPT))
    end = start + _WIDEST_EXCERPT
    before = ("..." if start else "") + printable(line[start:place])
    after = printable(line[place:end]) + ("..." if end < len(line) else "")
    margin = " " * len(str(error.line))
    return f"{heading}\n {error.line} | {before}{after}\n {margin} | {' ' * _width(before)}^"
