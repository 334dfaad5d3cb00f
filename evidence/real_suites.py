"""Compare `kern test` with plain pytest on real suites: python evidence/real_suites.py [--rounds N]

It measures outcomes, accusations and time, and outcomes again with a fault in each library.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from statistics import median

from libraries import KERN, PYTEST, VERSIONS, interpreter, unpacked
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
    return timed(command, str(folder), **({"PYTHONPATH": "src"} if (folder / "src").is_dir() else {}))


def outcomes(python: str, folder: Path, *options: str) -> tuple[Counter[tuple[str, str]], Counter[str]]:
    """How often pytest says one thing and kern another, and what the probe found."""
    theirs = json.loads(run([python, "-c", LISTING], folder).output.splitlines()[-1])
    report = json.loads(run([KERN, "test", "--python", python, "--format", "json", *options], folder).output)
    ours = {claim["name"]: claim["evidence"][0] for claim in report["claims"]}
    pairs, findings = Counter(), Counter()
    for name in sorted(ours.keys() | theirs.keys()):
        evidence = ours.get(name, {})
        pair = theirs.get(name, "absent"), evidence.get("outcome", "absent")
        finding = evidence.get("probe", {}).get("finding")
        pairs[pair] += 1
        findings[finding] += 1
        if pair[0] != pair[1] or finding == "undecided":
            print(f"  {name}: {' / '.join(pair)}: {evidence.get('message')}")
    return pairs, findings


def agreed(pairs: Counter[tuple[str, str]]) -> int:
    return sum(n for pair, n in pairs.items() if pair[0] == pair[1] or pair == ("passed", "vacuous"))


def times(python: str, folder: Path, rounds: int) -> list[str]:
    kern = [KERN, "test", "--python", python]
    commands = [[python, "-m", "pytest"], kern, [*kern, "--no-probe"]]
    runs = [[run(each, folder) for each in commands] for _ in range(rounds)]
    ratios = [[median(each[n][kind] / each[0][kind] for each in runs) for kind in (0, 1)] for n in (1, 2)]
    return [f"{wall:.2f} ({cpu:.2f})" for wall, cpu in ratios]


def as_released(python: str, library: str, rounds: int) -> list[object]:
    with unpacked(library) as folder:
        pairs, findings = outcomes(python, folder)
        counts = [f"{agreed(pairs)} of {pairs.total()}", findings["vacuous"], findings["undecided"]]
        return [*counts, *times(python, folder, rounds)]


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
    rounds, python = parser.parse_args().rounds, interpreter(PYTEST)
    figures = {
        "pytest": PYTEST.partition("==")[2],
        "rounds": rounds,
        "faults": table(
            ["Suite", "Results", "Pytest fails", "kern: `failed`", "kern: `errored`", "Other differences"],
            *([f"{name} {version}", *with_faults(python, name)] for name, version in VERSIONS.items()),
        ),
        "released": table(
            ["Suite", "Same result as pytest", "Vacuous", "Undecided", "With probes", "`--no-probe`"],
            *(
                [f"{name} {version}", *as_released(python, name, rounds)]
                for name, version in VERSIONS.items()
            ),
        ),
    }
    record("real_suites", f"python evidence/real_suites.py --rounds {rounds}", figures)
