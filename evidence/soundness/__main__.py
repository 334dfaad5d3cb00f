"""Runs the parts of the campaign, saves what they find, and records the figures of a full run."""

import argparse
import os
import re
import signal
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from hashlib import sha256
from importlib import import_module
from operator import call
from pathlib import Path
from time import monotonic

from evidence.record import record
from evidence.soundness.tally import Case, Plan, Tally

PARTS = {
    "verdicts": "formulas to put to both kern and cvc5",
    "steps": "accepted rule applications to put to Z3",
    "floats": "random arguments, for each format, to put to both a circuit and exact evaluation",
    "horn": "systems of Horn clauses to put to both kern and brute force",
    "forgeries": "forged certificates to put to kern check",
    "programs": "Python programs to put to both the translator and CPython",
    "sameness": "Python programs whose edits to put to both kern diff's prover and CPython",
    "fuzz": "inputs to put to kern's readers",
}
_SEED, _TIMEOUT = 1, 2.0


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "evidence/soundness/run",
        description="With no part named, all of them run at full size. Exits 1 on any finding.",
    )
    for part, meaning in PARTS.items():
        parser.add_argument(f"--{part}", type=int, nargs="?", const=-1, metavar="N", help=meaning)
    parser.add_argument("--seed", type=int, default=_SEED)
    parser.add_argument(
        "--only", default="", metavar="REGEX", help="the theories, rules, readers or loops to take"
    )
    parser.add_argument("--timeout", type=float, default=_TIMEOUT, help="seconds for each of kern's claims")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    # Hidden, or kern's gate on itself would take the saved cases for contracts.
    parser.add_argument("--out", type=Path, default=Path("build/.soundness"), help="where findings are saved")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="try one saved finding again")
    return parser.parse_args()


def _save(folder: Path, part: str, cases: list[Case]) -> list[str]:
    """Keeps the shortest case of each cause. Gives a line about each, the commonest first."""
    by_cause: dict[str, list[Case]] = {}
    for case in cases:
        by_cause.setdefault(case.cause, []).append(case)
    lines = []
    for alike in sorted(by_cause.values(), key=len, reverse=True):
        cause, suffix, content = min(alike, key=lambda case: len(case.content))
        path = folder / f"{part}-{sha256(content).hexdigest()[:10]}.{suffix}"
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        lines.append(f"{path}: {ascii(cause)[1:-1]} ({len(alike)} found)")
    return lines


def _die_on_interrupt() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _run(name: str, size: int, arguments: argparse.Namespace) -> int:
    part, tally, start = import_module(f"evidence.soundness.{name}"), Tally(), monotonic()
    groups = [group for group in part.GROUPS if re.search(arguments.only, group)]
    if not groups:
        sys.exit(f"--only matches none of: {', '.join(part.GROUPS)}")
    plan = Plan(arguments.seed, part.FULL if size < 0 else size, groups, arguments.timeout)
    jobs, done = list(part.jobs(plan)), 0
    with (
        suppress(KeyboardInterrupt),
        ProcessPoolExecutor(arguments.jobs, initializer=_die_on_interrupt) as pool,
    ):
        for done, result in enumerate(pool.map(call, jobs), 1):
            tally.absorb(result)
            for line in _save(arguments.out, name, result.findings):
                print(f"FINDING {line}", flush=True)
            print(f"{name}: {done} of {len(jobs)} jobs, {len(tally.findings)} findings", file=sys.stderr)
    if gaps := _save(arguments.out / "gaps", name, tally.gaps):
        (arguments.out / "gaps" / f"{name}.txt").write_text("\n".join(gaps) + "\n")
    figures = part.figures(tally) | {"findings": len(tally.findings), "seconds": round(monotonic() - start)}
    if done == len(jobs) and plan == Plan(_SEED, part.FULL, part.GROUPS, _TIMEOUT):
        record(f"soundness_{name}", "evidence/soundness/run", figures, part.PACKAGES)
    else:
        for key, figure in figures.items():
            print(f"{key}:", *(figure if isinstance(figure, list) else [figure]), sep="\n  ")
    if done < len(jobs):
        sys.exit(f"interrupted after {done} of {len(jobs)} jobs")
    return len(tally.findings)


def _replay(path: Path, timeout: float) -> int:
    name = path.name.partition("-")[0]
    if name not in PARTS or not path.is_file():
        sys.exit(f"{path}: this is not a saved finding")
    tally = import_module(f"evidence.soundness.{name}").replay(
        Case("", path.suffix[1:], path.read_bytes()), timeout
    )
    for label, cases in (("FINDING", tally.findings), ("gap", tally.gaps)):
        for case in cases:
            print(f"{label} {path}: {ascii(case.cause)[1:-1]}")
    return len(tally.findings)


def main() -> int:
    arguments = _arguments()
    if arguments.replay:
        findings = _replay(arguments.replay, arguments.timeout)
    else:
        named = {name: size for name in PARTS if (size := getattr(arguments, name)) is not None}
        findings = sum(_run(*each, arguments) for each in (named or dict.fromkeys(PARTS, -1)).items())
    print(f"{findings} findings")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
