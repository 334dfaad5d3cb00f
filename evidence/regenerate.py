"""Measures everything again, and writes the results into the docs: python evidence/regenerate.py [CORPUS]

Each result file names the command that made it. This takes hours, and wants a quiet machine.
"""

import json
import shlex
import subprocess
import sys

from record import RESULTS

ROOT = RESULTS.parent.parent


def main(corpus: str | None = None) -> None:
    failed = []
    for result in sorted(RESULTS.glob("*.json")):
        words = shlex.split(json.loads(result.read_text())["command"])
        if "CORPUS" in words and corpus is None:
            print(f"{result.name} is kept as it is: it needs CORPUS, a folder of benchmarks")
            continue
        command = [{"python": sys.executable, "CORPUS": corpus}.get(word, word) for word in words]
        print("$", shlex.join(command), flush=True)
        if subprocess.run(command, cwd=ROOT).returncode:
            failed.append(result.name)
    if subprocess.run([sys.executable, "evidence/figures.py", "--write"], cwd=ROOT).returncode or failed:
        sys.exit(f"not measured again: {', '.join(failed) or 'a figure that the docs show'}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
