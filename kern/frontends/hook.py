"""The pre-commit hook: `kern prove` on those of the changed files that hold contracts."""

import sys
from pathlib import Path

from kern.frontends.start import run_command
from kern.project.sources import may_have_markers
from kern.python.errors import SourceError
from kern.python.modules import Module


def main(words: list[str]) -> None:
    """pre-commit gives the options first, then each changed file."""
    files = [each for each in words if each.lower().endswith((".py", ".smt2")) and Path(each).is_file()]
    if contracts := [f"./{each}" if each.startswith("-") else each for each in files if _has_contracts(each)]:
        run_command(["prove", *(each for each in words if each not in files), *contracts])


def _has_contracts(file: str) -> bool:
    if file.lower().endswith(".smt2"):
        return True
    try:
        return may_have_markers(path := Path(file)) and bool(Module(path.read_bytes(), None).markers)
    except SourceError:
        return True  # For `kern prove` to report.


if __name__ == "__main__":
    main(sys.argv[1:])
