"""Holds each figure in the docs to its result file: python evidence/figures.py [--write]

A figure in a sentence is a link to its file, with its key as the title:

    [411](../evidence/results/coverage.json "checked")

A table stands between `<!-- table coverage.by_group -->` and `<!-- end -->`.
"""

import argparse
import json
import re
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
_FIGURES = [
    re.compile(r'\[(?P<shown>[^\]]*)\]\([./]*evidence/results/(?P<file>\w+)\.json "(?P<key>[^"]+)"\)'),
    re.compile(r"<!-- table (?P<file>\w+)\.(?P<key>\S+) -->\n(?P<shown>.*?)\n?<!-- end -->", re.DOTALL),
]


def _measured(file: str, key: str) -> str | None:
    path = ROOT / "evidence" / "results" / f"{file}.json"
    figure = json.loads(path.read_text())["figures"].get(key) if path.exists() else None
    if isinstance(figure, list):
        return "\n".join(figure)
    return None if figure is None else f"{figure:,}" if isinstance(figure, int) else str(figure)


def compare(page: Path, should_write: bool) -> list[str]:
    """What is wrong with the page, after any rewriting."""
    text, problems = page.read_text(), []
    for pattern in _FIGURES:
        for found in reversed(list(pattern.finditer(text))):
            line = text.count("\n", 0, found.start()) + 1
            place = f"{page.relative_to(ROOT)}:{line}: {found['file']}.{found['key']}"
            measured = _measured(found["file"], found["key"])
            if measured is None:
                problems.append(f"{place} has no result")
            elif measured != found["shown"] and should_write:
                is_empty_table = "\n" in measured and not found["shown"]
                text = (
                    text[: found.start("shown")]
                    + measured
                    + "\n" * is_empty_table
                    + text[found.end("shown") :]
                )
            elif measured != found["shown"]:
                problems.append(f"{place} disagrees with its result: {found['shown']!r}, not {measured!r}")
    if should_write:
        page.write_text(text)
    return problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--write", action="store_true", help="copy the results into the docs")
    should_write = parser.parse_args().write
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    sys.exit("\n".join(problem for page in pages for problem in compare(page, should_write)) or None)


if __name__ == "__main__":
    main()
