"""Compare `kern test` with plain pytest on real suites: python evidence/real_suites.py [--rounds N]

It measures outcomes, accusations and time, and outcomes again with a fault in some libraries.
--webapp FOLDER adds an application whose tests need FastAPI, SQLAlchemy, freezegun and pytest-asyncio.
"""

import argparse
import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

from libraries import KERN, NEEDS, PYTEST, VERSIONS, interpreter, unpacked
from record import record, table
from timing import Timed, timed

# Each is tried alone: a file, a text whose first occurrence changes, and what it becomes.
FAULTS = {
    "toolz": [
        ("toolz/itertoolz.py", "return tail(1, seq)[0]", "return tail(2, seq)[0]"),
        ("toolz/dicttoolz.py", "rv.update(d)", "rv.updat(d)"),
        ("toolz/functoolz.py", "data = func(data)", "func(data)"),
    ],
    "inflection": [
        ("inflection/__init__.py", "return word.lower()", "return word"),
        ("inflection/__init__.py", "(11, 12, 13)", "(11, 12)"),
        ("inflection/__init__.py", "in PLURALS:", "in PLURAL:"),
    ],
    "cachetools": [
        ("src/cachetools/__init__.py", "self.__currsize += diffsize", "self.__currsize += 2 * diffsize"),
        ("src/cachetools/__init__.py", "self.__order.move_to_end(key)", "self.__order[key]"),
        ("src/cachetools/keys.py", "return key + tuple(map(type, args))", "return key"),
    ],
}
WEBAPP_NEEDS = ["fastapi", "httpx", "sqlalchemy", "freezegun", "pytest-asyncio"]
# Timing loops would swell pytest's time, and without a loop scope pytest-asyncio warns, which these forbid.
_LOOP_SCOPE = "-o asyncio_default_fixture_loop_scope=function"
OPTIONS = {"humanize": "--benchmark-disable", "async_lru": _LOOP_SCOPE, "blinker": _LOOP_SCOPE}
# Pytest's own word on each test. A failure in any phase or subtest stands.
LISTING = """import json, sys, pytest
outcomes = {}
class Listing:
    def pytest_runtest_logreport(self, report):
        if outcomes.get(report.nodeid) != "failed" and (report.when == "call" or not report.passed):
            outcomes[report.nodeid] = report.outcome
pytest.main([], [Listing()])
print(json.dumps(outcomes))"""


def run(command: list[str], folder: Path) -> Timed:
    variables = {"PYTEST_ADDOPTS": OPTIONS.get(folder.name.rpartition("-")[0], "")}
    return timed(
        command, str(folder), **variables, **({"PYTHONPATH": "src"} if (folder / "src").is_dir() else {})
    )


def numbered(results: dict[str, object]) -> dict[str, object]:
    """Parameters go by their place, since some are named after a time or an address."""
    seen, found = Counter(), {}
    for name, result in results.items():
        seen[function := name.partition("[")[0]] += 1
        found[f"{function}[{seen[function]}]"] = result
    return found


def outcomes(python: str, folder: Path, *options: str) -> tuple[Counter[tuple[str, str]], Counter[str]]:
    """How often pytest says one thing and kern another, and what the probe found."""
    theirs = json.loads(run([python, "-c", LISTING], folder).output.splitlines()[-1])
    report = json.loads(run([KERN, "test", "--python", python, "--format", "json", *options], folder).output)
    ours = {claim["name"]: claim["evidence"][0] for claim in report["claims"]}
    ours, theirs = numbered(ours), numbered(theirs)
    pairs, findings = Counter(), Counter()
    for name in sorted(ours.keys() | theirs.keys()):
        evidence = ours.get(name, {})
        pair = theirs.get(name, "absent"), evidence.get("outcome", "absent")
        finding = evidence.get("probe", {}).get("finding")
        pairs[pair] += 1
        findings[finding] += 1
        if pair[0] != pair[1] or finding in ("undecided", "vacuous"):
            print(f"  {name}: {' / '.join(pair)}: {evidence.get('message')}")
    return pairs, findings


def agreed(pairs: Counter[tuple[str, str]]) -> int:
    return sum(n for pair, n in pairs.items() if pair[0] == pair[1] or pair == ("passed", "vacuous"))


def ratios(python: str, folder: Path, rounds: int) -> list[float]:
    """Of CPU time, with probes and without."""
    kern = [KERN, "test", "--python", python]
    commands = [[python, "-m", "pytest"], kern, [*kern, "--no-probe"]]
    runs = [[run(each, folder).cpu for each in commands] for _ in range(rounds)]
    return [median(each[n] / each[0] for each in runs) for n in (1, 2)]


def as_released(name: str, folder: Path, needs: list[str], rounds: int) -> list[object]:
    python = interpreter(PYTEST, *needs)
    pairs, findings = outcomes(python, folder)
    shown, others = findings["noticed"], [findings["undecided"], findings["vacuous"]]
    counts = [
        f"{agreed(pairs)} of {pairs.total()}",
        f"{shown} ({shown / (shown + sum(others)):.1%})",
        *others,
    ]
    row = [name, *counts, *ratios(python, folder, rounds)]
    print(*row, flush=True)
    return row


def released(webapp: str | None, rounds: int) -> list[list[object]]:
    rows = []
    for name, version in VERSIONS.items():
        with unpacked(name) as folder:
            rows.append(as_released(f"{name} {version}", folder, NEEDS.get(name, []), rounds))
    if webapp:
        with TemporaryDirectory() as scratch:
            folder = shutil.copytree(webapp, Path(scratch, "webapp"))
            rows.append(as_released("webapp", folder, WEBAPP_NEEDS, rounds))
    rows.append(
        ["Geometric mean", "", "", "", "", *(geometric_mean(row[n] for row in rows) for n in (-2, -1))]
    )
    return [[*row[:-2], *(f"{ratio:.2f}" for ratio in row[-2:])] for row in rows]


def with_faults(python: str, library: str) -> list[object]:
    pairs = Counter()
    for file, old, new in FAULTS[library]:
        with unpacked(library) as folder:
            text = (folder / file).read_text()
            (folder / file).write_text(text.replace(old, new, 1))
            found, _ = outcomes(python, folder, "--no-probe")
        if not any(theirs == "failed" for theirs, _ in found):
            raise SystemExit(f"no test of {library} fails with {new!r}")
        pairs += found
    failures = sum(n for (theirs, _), n in pairs.items() if theirs == "failed")
    errored = pairs["failed", "errored"]
    return [
        pairs.total(),
        failures,
        pairs["failed", "failed"],
        errored,
        pairs.total() - agreed(pairs) - errored,
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--webapp", metavar="FOLDER")
    given, python = parser.parse_args(), interpreter(PYTEST)
    rounds = given.rounds
    # As an installation does. A probe, being confined, cannot.
    subprocess.run([sys.executable, "-m", "compileall", "-q", Path(__file__).parents[1] / "kern"], check=True)
    figures = {
        "pytest": PYTEST.partition("==")[2],
        "rounds": rounds,
        "faults": table(
            ["Suite", "Results", "Pytest fails", "kern: `failed`", "kern: `errored`", "Other differences"],
            *([f"{name} {VERSIONS[name]}", *with_faults(python, name)] for name in FAULTS),
        ),
        "released": table(
            [
                "Suite",
                "Same result as pytest",
                "Shown able to fail",
                "Not shown",
                "Vacuous",
                "With probes",
                "`--no-probe`",
            ],
            *released(given.webapp, rounds),
        ),
    }
    command = f"python evidence/real_suites.py --rounds {rounds}" + (
        " --webapp FOLDER" if given.webapp else ""
    )
    record("real_suites", command, figures)
