"""Writes a measurement to evidence/results, with what it takes to repeat it."""

import json
import os
import platform
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

RESULTS = Path(__file__).parent / "results"


def record(name: str, command: str, figures: Mapping[str, object], packages: Iterable[str] = ()) -> None:
    """`figures` are as the docs show them. `command` names folders by placeholder, such as CORPUS."""
    result = {
        "command": command,
        "versions": {"python": platform.python_version()}
        | {package: version(package) for package in ("kern-smt", "z3-solver", *packages)},
        "hardware": _hardware(),
        "figures": figures,
    }
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.json").write_text(json.dumps(result, indent=2, ensure_ascii=False) + "\n")
    for key, figure in figures.items():
        print(f"{key}:", *(["", *figure] if isinstance(figure, list) else [figure]), sep="\n  ")


def table(*rows: Sequence[object]) -> list[str]:
    """A figure that is a whole Markdown table, whose first row is its heading."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    return [lines[0], "|---" * len(rows[0]) + "|", *lines[1:]]


def _hardware() -> str:
    described = Path("/proc/cpuinfo").read_text().splitlines() if platform.system() == "Linux" else []
    models = [line.partition(":")[2].strip() for line in described if line.startswith("model name")]
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    processor = models[0] if models else platform.machine()
    return f"{os.cpu_count()} cores of {processor}, {gigabytes:.0f} GB, {platform.system()}"
