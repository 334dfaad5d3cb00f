"""Run `kern gate --since` on real commits, with and without comparing: python evidence/real_changes.py

It takes the last 30 commits that edit each library's code, and clones the libraries unless --clones has them,
as OWNER+NAME/repo. It runs their tests with your rights. With --keep FOLDER each report is kept there to be
read, and one that is there already is not made again.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from libraries import KERN, NEEDS, PYTEST, interpreter
from record import record, table
from timing import timed

COMMITS = 30
LIBRARIES = {  # Each with its last commit, its code, and what pytest must be told.
    "pallets-eco/blinker": ("16e4bd7", "src/*.py", "-o asyncio_default_fixture_loop_scope=function"),
    "tkem/cachetools": ("28d4506", "src/*.py", ""),
    "dbader/schedule": ("2dcb583", "schedule/*.py", ""),
}
STANDINGS = ("same", "noticed", "tested", "unnoticed", "unmeasured")
_MODULE = "".join(f"def step_{n}(count: int) -> int:\n    return count + {n}\n\n\n" for n in range(20))
_TEST = "import part_{0}\n\n\ndef test_step():\n    assert part_{0}.step_1(70) == 71\n"
_SIZES = (100, 1000)  # In files.


class Run(NamedTuple):
    cpu: float
    report: dict[str, Any]


def git(folder: Path, *arguments: object) -> str:
    command = ["git", "-c", "user.name=kern", "-c", "user.email=kern@example.org", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def gate(folder: Path, python: str, since: str, compares: bool, kept: Path, **variables: str) -> Run:
    if not kept.exists():
        (settings := folder.with_name("settings.toml")).write_text(f"compare = {str(compares).lower()}\n")
        git(folder, "clean", "-qfdx")
        command = [KERN, "gate", "--since", since, "--python", python, "--config", str(settings)]
        done = timed([*command, "--format", "json"], str(folder), **variables)
        kept.write_text(json.dumps(Run(done.cpu, json.loads(done.output))))
    return Run(*json.loads(kept.read_text()))


def history(repository: str, clones: str | None, kept: Path, sides: list[bool]) -> Iterator[list[Run]]:
    name, (last, code, options) = repository.partition("/")[2], LIBRARIES[repository]
    python = interpreter(PYTEST, *NEEDS.get(name, []), *["mock"] * (name == "schedule"))
    origin = f"{clones}/{repository.replace('/', '+')}/repo" if clones else f"https://github.com/{repository}"
    with TemporaryDirectory() as scratch:
        git(Path(scratch), "clone", "-q", origin, folder := Path(scratch, name))
        listing = ("log", "--first-parent", "--format=%h", f"-{COMMITS}", last, "--", code)
        variables = {"PYTHONPATH": "src", "PYTEST_ADDOPTS": options}
        for commit in git(folder, *listing).split():
            git(folder, "checkout", "-qf", commit)
            runs = [
                gate(folder, python, "HEAD^", each, kept / f"{name}-{commit}-{each}.json", **variables)
                for each in sides
            ]
            print(
                name, commit, *(f"{each.cpu:.1f} s" for each in runs), dict(standings(runs[-1])), flush=True
            )
            yield runs


def standings(run: Run) -> Counter[str]:
    return Counter(each["standing"] for each in run.report.get("changes", ()))


def row(name: str, runs: list[list[Run]]) -> list[object]:
    found = [standings(comparing) for _, comparing in runs]
    stopped = sum(bool(each["unnoticed"] or each["unmeasured"]) for each in found)
    added = [(comparing.cpu - plain.cpu) / plain.cpu for plain, comparing in runs]
    return [
        name,
        f"{sum(map(bool, found))} of {len(runs)}",
        *(sum(each[standing] for each in found) for standing in STANDINGS),
        stopped,
        f"{median(plain.cpu for plain, _ in runs):.1f}",
        f"{median(added):.2f}",
        f"{max(added):.2f}",
    ]


def at_size(files: int, kept: Path) -> list[object]:
    """One function differs and nothing notices, whatever the size of the project."""
    with TemporaryDirectory() as scratch:
        (folder := Path(scratch, "project")).mkdir()
        for number in range(files // 2):
            (folder / f"part_{number}.py").write_text(_MODULE)
            (folder / f"test_part_{number}.py").write_text(_TEST.format(number))
        for command in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "base")):
            git(folder, *command)
        (folder / "part_0.py").write_text(_MODULE.replace("count + 1\n", "count + (count != 50)\n"))
        rounds = [
            [
                gate(folder, sys.executable, "HEAD", each, kept / f"size-{files}-{number}-{each}.json")
                for each in (False, True)
            ]
            for number in range(3)
        ]
    if standings(rounds[0][1]) != {"unnoticed": 1}:
        raise SystemExit(f"the change was not found among {files} files")
    plain, comparing = (median(each.cpu for each in side) for side in zip(*rounds, strict=True))
    return [f"{files:,}", f"{plain:.1f}", f"{comparing - plain:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", metavar="FOLDER")
    parser.add_argument("--keep", metavar="FOLDER")
    given = parser.parse_args()
    # As an installation does. An experiment, being confined, cannot.
    subprocess.run([sys.executable, "-m", "compileall", "-q", Path(__file__).parents[1] / "kern"], check=True)
    with TemporaryDirectory() as scratch:
        (kept := Path(given.keep or scratch)).mkdir(exist_ok=True)
        runs = {each: list(history(each, given.clones, kept, [False, True])) for each in LIBRARIES}
        sizes = [at_size(each, kept) for each in _SIZES]
    rows = [row(repository.partition("/")[2], each) for repository, each in runs.items()]
    rows.append(row("All", [pair for each in runs.values() for pair in each]))
    heading = ["Library", "Commits that change a function", *(f"`{each}`" for each in STANDINGS)]
    heading += ["Commits with a new N", "Gate alone, s", "Added, median", "Added, most"]
    figures = {
        "libraries": table(heading, *rows),
        "commits": sum(map(len, runs.values())),
        "stopped": rows[-1][-4],
        "added": rows[-1][-2],
        "sizes": table(["Files", "Gate alone, s", "Comparing adds, s"], *sizes),
    }
    record("real_changes", "python evidence/real_changes.py", figures)


if __name__ == "__main__":
    main()
