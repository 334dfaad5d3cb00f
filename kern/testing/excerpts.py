"""Keeping evidence to a size that a report can carry. Secrets are masked before a cut can disguise them."""

from kern.workers.masking import mask

_LONGEST_TEXT, _LONGEST_LINE = 20_000, 300
_MARGIN = 100  # Enough of a secret to know it by.


def excerpt(text: str) -> str:
    """The start and the end."""
    text, half = text.strip("\n").rstrip(), _LONGEST_TEXT // 2
    if len(text) <= _LONGEST_TEXT:
        return mask(text)
    start, end = mask(text[: half + _MARGIN])[:half], mask(text[-half - _MARGIN :])[-half:]
    return f"{start}\n... {len(text) - 2 * half:,} characters left out ...\n{end}"


def headline(text: str) -> str:
    line = text.strip().partition("\n")[0].rstrip()
    shown = mask(line[: _LONGEST_LINE + _MARGIN])
    return shown if len(line) <= _LONGEST_LINE else shown[:_LONGEST_LINE] + " ..."


def last_line(text: str) -> str:
    return headline(text.strip().rpartition("\n")[2])
