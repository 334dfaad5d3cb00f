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
    commands = (json.loads(result.read_text())["command"] for result in sorted(RESULTS.glob("*.json")))
    for line in dict.fromkeys(commands):  # One command may make several results.
        if "CORPUS" in line and corpus is None:
            print(f"left out, for want of CORPUS, a folder of benchmarks: {line}")
            continue
        if "FUNCTIONS" in line:
            print(f"left out, since it needs a folder of functions: {line}")
            continue
        command = [{"python": sys.executable, "CORPUS": corpus}.get(word, word) for word in shlex.split(line)]
        print("$", shlex.join(command), flush=True)
        if subprocess.run(command, cwd=ROOT).returncode:
            failed.append(line)
    if subprocess.run([sys.executable, "evidence/figures.py", "--write"], cwd=ROOT).returncode or failed:
        sys.exit(f"not measured again: {', '.join(failed) or 'a figure that the docs show'}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
