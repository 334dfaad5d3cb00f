"""kern beside Spacer alone: python evidence/loops.py LOOP_FUNCTIONS PLAIN_FUNCTIONS EARLIER_PYTHON

Each folder holds a folder for each function, with a `case.py`. Those in the first have a loop over ints,
an `assert`, and no invariant. Those in the second need no inference, and are also given to EARLIER_PYTHON,
an interpreter with a kern from before there was any.
"""

import json
import sys
from pathlib import Path
from statistics import median

from record import record, table
from timing import Timed, timed

SECONDS = "20"
SPACER = str(Path(__file__).resolve().with_name("spacer_alone.py"))


def cases(folder: str) -> list[str]:
    return [str(each.parent) for each in sorted(Path(folder).glob("*/case.py"))]


def prove(case: str, python: str = sys.executable) -> Timed:
    options = ["--format", "json", "--no-cache", "--timeout", SECONDS]
    return timed([python, "-m", "kern", "prove", "case.py", *options], case)


def row(name: str, verdicts: list[str], runs: list[Timed]) -> tuple[object, ...]:
    seconds = [each.cpu for each in runs]
    return name, *map(verdicts.count, "TFN"), f"{median(seconds):.2f}", round(sum(seconds))


def main(loops: str, plain: str, earlier: str) -> None:
    ours = [prove(each) for each in cases(loops)]
    theirs = [timed([sys.executable, SPACER, "case.py", SECONDS], each) for each in cases(loops)]
    found = [json.loads(each.output)["verdict"] for each in ours], [each.output.strip() for each in theirs]
    if any({*pair} == {"T", "F"} or not all(pair) for pair in zip(*found, strict=True)):
        sys.exit("the two disagree, or Spacer could not read a function")
    pairs = [(prove(each).cpu, prove(each, earlier).cpu) for each in cases(plain)]
    heading = ("", "Proved", "Refuted", "Undecided", "Median CPU, s", "Total CPU, s")
    figures = {
        "loops": len(ours),
        "tools": table(heading, row("kern", found[0], ours), row("Spacer alone", found[1], theirs)),
        "plain": len(pairs),
        "plain_ratio": f"{median(now / before for now, before in pairs):.2f}",
    }
    record("loops", "python evidence/loops.py LOOP_FUNCTIONS PLAIN_FUNCTIONS EARLIER_PYTHON", figures)


if __name__ == "__main__":
    main(*sys.argv[1:])
