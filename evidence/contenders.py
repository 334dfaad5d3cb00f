"""Each solver's time and peak memory on one file. Linux only."""

import os
import subprocess
import sys
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from cvc5_service import DecideFile

from kern.api.prove import proved
from kern.project.limits import DEFAULT_MEMORY, DEFAULT_TIMEOUT
from kern.proving.contracts import Options
from kern.proving.pool import WorkerPair
from kern.proving.reports import decide_all
from kern.workers.process import Worker, WorkerFailed, WorkerTimedOut

Z3, KERN = (str(Path(sys.executable).with_name(each)) for each in ("z3", "kern"))
SMALL = str(Path(__file__).parent.parent / "contracts/fixed/withdraw.smt2")
STAGES = {
    "reading": "parse",
    "preparing": "parse",
    "solving": "solve",
    "reading the model": "solve",
    "searching": "search",
    "reading the proof": "read the DAG",
    "replaying the proof": "replay",
    "checking": "check",
}


class Run(NamedTuple):
    answer: str | None  # "sat" or "unsat", if decided.
    seconds: float
    megabytes: int
    stages: dict[str, float]


def peak_megabytes(*workers: Worker) -> int:
    """Summed, since this was last asked."""
    total = 0
    for worker in workers:
        process = Path(f"/proc/{worker.start().pid}")
        total += int((process / "status").read_text().partition("VmHWM:")[2].split()[0])
        (process / "clear_refs").write_text("5")
    return total >> 10


def run_z3(file: str, timeout: float) -> Run:
    start = monotonic()
    with subprocess.Popen([Z3, file], stdout=subprocess.PIPE, text=True) as process:
        (alarm := threading.Timer(timeout, process.kill)).start()
        answers = [word for word in process.stdout.read().split() if word in ("sat", "unsat")]
        usage = os.wait4(process.pid, 0)[2]
        alarm.cancel()
    return Run(next(iter(answers), None), monotonic() - start, usage.ru_maxrss >> 10, {})


def run_kern(file: str, timeout: float) -> Run:
    options = ["--no-cache", "--allow-vacuous", "--timeout", str(timeout)]
    start = monotonic()
    done = subprocess.run([KERN, "prove", file, *options], capture_output=True)
    return Run({0: "unsat", 1: "sat"}.get(done.returncode), monotonic() - start, 0, {})


class Peer:
    """A solver that keeps its process from file to file."""

    def __init__(self, service: str) -> None:
        self.worker = Worker(service, DEFAULT_MEMORY)

    def run(self, file: str, timeout: float) -> Run:
        self.worker.ask(DecideFile(SMALL), monotonic() + 60)  # A new process must not count against it.
        peak_megabytes(self.worker)
        start = monotonic()
        with suppress(WorkerFailed, WorkerTimedOut):
            answer = self.worker.ask(DecideFile(file), start + timeout)
            if answer in ("sat", "unsat"):
                return Run(answer, monotonic() - start, peak_megabytes(self.worker), {})
        return Run(None, monotonic() - start, 0, {})


class Kern:
    """As one `kern prove --jobs 1 --no-cache` of all the files works: with one pair of workers."""

    def __init__(self) -> None:
        self.pair = WorkerPair(DEFAULT_MEMORY)

    def prove(self, file: str, certificate: str | None, **options) -> Run:
        def claims(given: Options):
            return proved([file], given, None, DEFAULT_MEMORY, certificate).claims

        return self._run(claims, keeps_entries=certificate is not None, **options)

    def check(self, file: str, certificate: str, **options) -> Run:
        def claims(given: Options):
            return decide_all([Path(file)], given, None, DEFAULT_MEMORY, Path(certificate).read_text())[
                0
            ].claims

        return self._run(claims, **options)

    def _run(self, decide, **options) -> Run:
        marks = []
        peak_megabytes(self.pair.checker, self.pair.solver)
        start = monotonic()
        claims = decide(
            Options(progress=lambda line: marks.append((line, monotonic())), pair=self.pair, **options)
        )
        end, stages = monotonic(), Counter()
        for (line, began), (_, ended) in zip(marks, [*marks[1:], ("", end)], strict=True):
            stages[STAGES.get(line.rpartition(": ")[2], "solve")] += ended - began
        answer = {"proved": "unsat", "refuted": "sat"}.get(claims[0].evidence[0].outcome)
        return Run(answer, end - start, peak_megabytes(self.pair.checker, self.pair.solver), dict(stages))

    def warm(self) -> None:
        """After a file that was not decided, whose cost is left out, and with it that of a restart."""
        self.prove(SMALL, None, timeout=DEFAULT_TIMEOUT)
