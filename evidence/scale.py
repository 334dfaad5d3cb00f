"""Start-up, jobs and growth, of the whole command with no cache: python evidence/scale.py. Linux only."""

import json
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import monotonic, sleep
from typing import NamedTuple

import psutil
from contenders import SMALL, Z3
from record import record, table
from timing import timed

KERN = [str(Path(sys.executable).with_name("kern")), "prove", "--no-cache"]
EXAMPLES = Path(SMALL).parent.parent
COLD_RUNS, ROUNDS, COPIES = 30, 3, 2


class Watched(NamedTuple):
    seconds: float
    megabytes: int  # The peaks of the command and its workers, summed.
    workers: int  # Those of the workers alone.
    steps: int


def watched(text: str) -> Watched:
    with TemporaryDirectory() as scratch:
        Path(scratch, "a.smt2").write_text(text)
        command = [*KERN, "a.smt2", "--jobs", "1", "--timeout", "600", "--output", "json=report"]
        start, peaks = monotonic(), {}
        with psutil.Popen(command, cwd=scratch, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                with suppress(psutil.Error, OSError, IndexError):
                    for each in [process, *process.children()]:
                        status = Path(f"/proc/{each.pid}/status").read_text()
                        peaks[each.pid] = int(status.partition("VmHWM:")[2].split()[0]) >> 10
                sleep(0.02)
        seconds, report = monotonic() - start, json.loads(Path(scratch, "report").read_text())
    if report["verdict"] != "T":
        sys.exit(f"not proved: {report['claims'][0]}")
    steps = sum(claim["evidence"][0]["proof"]["steps"] for claim in report["claims"])
    return Watched(seconds, sum(peaks.values()), sum(peaks.values()) - peaks[process.pid], steps)


def many_assertions(count: int) -> str:
    """The proof needs two of them."""
    bounds = "".join(f"(declare-const x{n} Int)(assert (<= {n} x{n} {n + 9}))\n" for n in range(count))
    return bounds + "(assert (not (< x0 x10)))(check-sat)"


def many_claims(count: int) -> str:
    claim = "(push)(declare-const y Int)(assert (> y (+ x {0})))(assert (not (> y x)))(check-sat)(pop)\n"
    return "(declare-const x Int)\n" + "".join(map(claim.format, range(count)))


def long_chain(count: int) -> str:
    """Two chains of calls that start out equal, with `count` assertions between them."""
    count //= 2
    lines = [
        "(declare-sort U 0)(declare-fun f (U) U)(declare-const a0 U)(declare-const b0 U)(assert (= a0 b0))"
    ]
    for n in range(1, count + 1):
        lines.append(f"(declare-const a{n} U)(declare-const b{n} U)")
        lines.append(f"(assert (= a{n} (f a{n - 1})))(assert (= b{n} (f b{n - 1})))")
    return "\n".join([*lines, f"(assert (not (= a{count} b{count})))(check-sat)"])


def many_words(count: int) -> str:
    """A short contract with a long proof: one law, bit by bit, of each pair of words."""
    declared = "(declare-const x{0} (_ BitVec 32))(declare-const y{0} (_ BitVec 32))\n"
    law = "(= (bvadd (bvand x{0} y{0}) (bvor x{0} y{0})) (bvadd x{0} y{0}))\n"
    words, laws = ("".join(map(each.format, range(count))) for each in (declared, law))
    return f"{words}(assert (not (and {laws})))(check-sat)"


def side_by_side(first: list[str], second: list[str], folder: str, rounds: int) -> tuple[float, float]:
    pairs = [(timed(first, folder).wall, timed(second, folder).wall) for _ in range(rounds + 1)][1:]
    return median(a for a, _ in pairs), median(b for _, b in pairs)


def start_up() -> dict[str, object]:
    ours, theirs = side_by_side([*KERN, SMALL], [Z3, SMALL], ".", COLD_RUNS)
    return {"cold_ms": round(1000 * ours), "cold_z3_ms": round(1000 * theirs), "cold": f"{ours / theirs:.1f}"}


def words() -> dict[str, object]:
    rows = [("Contract", "32 bits", "64 bits")]
    for wide in sorted(EXAMPLES.glob("fixed/*_64.smt2")):
        name = wide.stem.removesuffix("_64")
        commands = [[*KERN, str(wide.with_stem(f"{name}_{bits}"))] for bits in (32, 64)]
        rows.append((f"`{name}`", *(f"{each:.1f} s" for each in side_by_side(*commands, ".", ROUNDS))))
    return {"words": table(*rows)}


def jobs() -> dict[str, object]:
    with TemporaryDirectory() as scratch:
        files = [(copy, file) for copy in range(COPIES) for file in EXAMPLES.glob("*/*.smt2")]
        for copy, file in files:
            Path(scratch, f"{copy}-{file.parent.name}-{file.name}").write_bytes(file.read_bytes())
        commands = [[*KERN, ".", "--format", "json", "--jobs", count] for count in "12"]
        if timed(commands[0], scratch).output != timed(commands[1], scratch).output:
            sys.exit("the report depends on the number of jobs")
        # Two cores that share a host are less than twice one. Two separate runs at once show by how much.
        commands.append(["sh", "-c", '"$@" & "$@"; wait', "sh", *commands[0]])
        rounds = [[timed(command, scratch).wall for command in commands] for _ in range(ROUNDS)]
    return {
        "jobs_files": len(files),
        "jobs": f"{median(one / two for one, two, _ in rounds):.2f}",
        "jobs_ceiling": f"{median(2 * one / both for one, _, both in rounds):.2f}",
    }


def growth() -> dict[str, object]:
    kinds: dict[str, tuple[Callable[[int], str], int]] = {
        "assertions": (many_assertions, 3000),
        "claims": (many_claims, 1000),
        "assertions, all in the proof": (long_chain, 6000),
        "proof steps": (many_words, 20),
    }
    rows, figures = [("Ten times the", "From, to", "Seconds", "Time", "MB", "Memory")], {}
    for kind, (write, size) in kinds.items():
        small, large = watched(write(size)), watched(write(10 * size))
        sizes = (small.steps, large.steps) if write is many_words else (size, 10 * size)
        seconds, megabytes = (
            f"{small.seconds:.1f} to {large.seconds:.1f}",
            f"{small.megabytes} to {large.megabytes}",
        )
        times = f"{large.seconds / small.seconds:.1f}x", f"{large.megabytes / small.megabytes:.1f}x"
        rows.append((kind, "{:,} to {:,}".format(*sizes), seconds, times[0], megabytes, times[1]))
        if write is many_claims:
            figures |= {"claims_workers_mb": f"{small.workers} and {large.workers}"}
            figures |= {
                "claim_kb": round(
                    (large.megabytes - large.workers - small.megabytes + small.workers) * 1024 / (9 * size)
                )
            }
        if write is long_chain:
            figures |= {"chain_steps": large.steps, "chain_mb": large.megabytes}
        if write is many_words:
            figures |= {"long_proof_steps": large.steps, "long_proof_mb": large.megabytes}
    return figures | {"growth": table(*rows)}


if __name__ == "__main__":
    record("cold_start", "python evidence/scale.py", start_up())
    record("scale", "python evidence/scale.py", words() | jobs() | growth())
