"""Time `kern mutate` and mutmut on whole libraries, one process each: python evidence/mutation_speed.py"""

import json
import os
import re
from pathlib import Path

from libraries import KERN, PYTEST, VERSIONS, interpreter, unpacked
from record import record, table
from timing import Timed, timed

MUTMUT = "3.10.0"
SOURCES = {"cachetools": "src", "inflection": "inflection"}


def with_kern(python: str, folder: Path, source: str) -> tuple[Timed, int, int]:
    """With how many mutants it made, and how many of them it ran no test for."""
    run = timed([KERN, "mutate", "--python", python, "--source", source, "--format", "json"], str(folder))
    report = json.loads(run.output)
    if report["mutation"]["unjudged"]:
        raise SystemExit(f"kern left mutants unjudged: {report['mutation']}")
    return run, len(report["claims"]), report["mutation"]["unreached"]


def with_mutmut(python: str, folder: Path, source: str) -> tuple[Timed, int, int]:
    settings = {
        "source_paths": [source],
        "also_copy": [each for each in os.listdir(folder) if each != source],
    }
    with (folder / "pyproject.toml").open("a") as stream:
        stream.write("\n[tool.mutmut]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in settings.items()))
    run = timed([str(Path(python).with_name("mutmut")), "run", "--max-children", "1"], str(folder))
    # Its tally starts with the mutants done, those killed, and those with no test.
    tallies = re.findall(r"(\d+)/\d+ +\D+\d+\D+(\d+)", run.output)
    if not tallies:
        raise SystemExit(run.output[-3000:])
    return run, *map(int, tallies[-1])


if __name__ == "__main__":
    python, rows = interpreter(PYTEST, f"mutmut=={MUTMUT}"), []
    for library, source in SOURCES.items():
        for name, tool in [("kern", with_kern), (f"mutmut {MUTMUT}", with_mutmut)]:
            with unpacked(library) as folder:
                run, count, untested = tool(python, folder, source)
            each = [f"{1000 * seconds / count:.0f} ms" for seconds in (run.wall, run.cpu)]
            rows.append([f"{library} {VERSIONS[library]}", name, count, untested, *each])
            print(*rows[-1], flush=True)
    heading = ["Library", "Tool", "Mutants", "Run against no test", "Wall per mutant", "CPU per mutant"]
    record("mutation_speed", "python evidence/mutation_speed.py", {"side_by_side": table(heading, *rows)})
