"""Compare `kern test` with plain pytest on real test suites: outcomes, accusations and time.

    python evidence/real_suites.py PYTHON FOLDER...

PYTHON has pytest installed, and each FOLDER is an unpacked source package.
"""

import argparse
import json
import os
import re
import sys
from pathlib import Path
from statistics import median

from timing import timed

KERN = str(Path(sys.executable).with_name("kern"))
AS_PYTEST_SEES_IT = {"passed": "PASSED", "vacuous": "PASSED", "failed": "FAILED", "skipped": "SKIPPED"}


def compare(python: str, folder: str, rounds: int) -> None:
    variables = {"PYTHONPATH": "src"} if Path(folder, "src").is_dir() else {}
    commands = {
        "pytest": [python, "-m", "pytest"],
        "kern test --no-probe": [KERN, "test", "--python", python, "--no-probe"],
        "kern test": [KERN, "test", "--python", python],
    }
    listing = timed([*commands["pytest"], "-v"], folder, **variables).output
    theirs = dict(
        re.findall(r"^(\S+::.*?)(?: <- \S+)? (PASSED|FAILED|ERROR|SKIPPED)\b", listing, re.MULTILINE)
    )
    report = json.loads(timed([*commands["kern test"], "--format", "json"], folder, **variables).output)
    ours = {claim["name"]: claim["evidence"][0] for claim in report["claims"]}
    agreed = sum(AS_PYTEST_SEES_IT.get(each["outcome"]) == theirs.get(name) for name, each in ours.items())
    print(
        f"{Path(folder).name}: agrees on {agreed} of {len(ours.keys() | theirs.keys())}; {report['counts']}"
    )
    for name, each in ours.items():
        if (finding := each.get("probe", {}).get("finding")) in ("vacuous", "undecided"):
            print(f"  {finding}: {name}")
    runs = [
        {name: timed(each, folder, **variables) for name, each in commands.items()} for _ in range(rounds)
    ]
    for name in commands:
        wall, cpu = (median(run[name][kind] for run in runs) for kind in (0, 1))
        ratios = [median(run[name][kind] / run["pytest"][kind] for run in runs) for kind in (0, 1)]
        print(f"  {name:21} wall {wall:5.2f} s ({ratios[0]:.2f}x)   CPU {cpu:5.2f} s ({ratios[1]:.2f}x)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=os.path.abspath)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--rounds", type=int, default=7)
    given = parser.parse_args()
    for each in given.folders:
        compare(given.python, each, given.rounds)
