"""What a fault is, and the edits that inject one."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

Edit = Callable[[Path], None]


class Fault(NamedTuple):
    name: str
    at: str  # Words of the command that must be the one to fail.
    reason: str  # A pattern that its output must have, and must not have without the fault.
    edit: Edit


def append(file: str, text: str) -> Edit:
    """Makes the file if there is none."""

    def edit(root: Path) -> None:
        with (root / file).open("a", encoding="utf-8") as opened:
            opened.write(text + "\n")

    return edit


def replace(file: str, pattern: str, replacement: str) -> Edit:
    """The first match only."""

    def edit(root: Path) -> None:
        text, count = re.subn(pattern, replacement, (root / file).read_text(encoding="utf-8"), count=1)
        if not count:
            raise LookupError(f"{file} no longer has {pattern!r}")
        (root / file).write_text(text, encoding="utf-8")

    return edit


def delete(file: str) -> Edit:
    return lambda root: (root / file).unlink()
