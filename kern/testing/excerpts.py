"""Keeping evidence to a size that a report can carry."""

_LONGEST_TEXT, _LONGEST_LINE = 20_000, 300


def excerpt(text: str) -> str:
    """The start and the end."""
    text, half = text.strip("\n").rstrip(), _LONGEST_TEXT // 2
    if len(text) <= _LONGEST_TEXT:
        return text
    return f"{text[:half]}\n... {len(text) - 2 * half:,} characters left out ...\n{text[-half:]}"


def headline(text: str) -> str:
    line = text.strip().partition("\n")[0].rstrip()
    return line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + " ..."


def last_line(text: str) -> str:
    return headline(text.strip().rpartition("\n")[2])
