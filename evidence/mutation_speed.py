"""Time `kern mutate` and mutmut side by side, one process each, on copies of a library.

    python evidence/mutation_speed.py PYTHON FOLDER SOURCE [--only FILE] [--rounds N]

PYTHON has pytest and mutmut installed. SOURCE is the package, relative to FOLDER.
"""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from timing import Timed, timed

KERN = str(Path(sys.executable).with_name("kern"))


def with_kern(given: argparse.Namespace, copy: str) -> tuple[Timed, int, str]:
    options = ["--python", given.python, "--source", given.only or given.source, "--format", "json"]
    run = timed([KERN, "mutate", *options], copy)
    report = json.loads(run.output)
    return run, len(report["claims"]), str(report["mutation"])


def with_mutmut(given: argparse.Namespace, copy: str) -> tuple[Timed, int, str]:
    rest = [name for name in os.listdir(copy) if name != Path(given.source).parts[0]]
    settings = {"source_paths": [given.source], "also_copy": rest, "only_mutate": [given.only or "*"]}
    with Path(copy, "pyproject.toml").open("a") as stream:
        stream.write("\n[tool.mutmut]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in settings.items()))
    run = timed([str(Path(given.python).with_name("mutmut")), "run", "--max-children", "1"], copy)
    tallies = re.findall(r"(\d+)/\d+ +(\D.*)", run.output)
    if not tallies:
        sys.exit(run.output[-3000:])
    return run, int(tallies[-1][0]), tallies[-1][1].strip()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=os.path.abspath)
    parser.add_argument("folder")
    parser.add_argument("source")
    parser.add_argument("--only", help="one file of SOURCE")
    parser.add_argument("--rounds", type=int, default=1)
    given = parser.parse_args()
    for name, tool in [("mutmut", with_mutmut), ("kern", with_kern)] * given.rounds:
        with tempfile.TemporaryDirectory() as scratch:
            run, count, tally = tool(given, shutil.copytree(given.folder, f"{scratch}/library"))
        each = f"{1000 * run.wall / count:.0f} ms wall and {1000 * run.cpu / count:.0f} ms CPU each"
        print(f"{name:7}{count} mutants in {run.wall:.0f} s: {each}   {tally}", flush=True)
