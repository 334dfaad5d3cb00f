"""Generated programs with contracts. The translator's conditions must allow what CPython does with each."""

import json
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random

from hypothesis import HealthCheck, Phase, find, settings
from hypothesis.errors import NoSuchExample

from evidence.generators.programs import Program, programs
from evidence.record import table
from evidence.soundness.behaviours import ALLOWED, PASSED_OVER, REFUSED, UNDECIDED, UNROLLING, Lost, compare
from evidence.soundness.replays import Misjudged
from evidence.soundness.tally import Case, Job, Plan, Tally

FULL, PACKAGES = 3_000, ["hypothesis"]
_UNROLLING = {"cut": None, "unrolled": UNROLLING}
GROUPS = list(_UNROLLING)
_EACH_JOB = 50  # Hypothesis varies its earlier examples, so many short runs reach more than one long one.
_MOST_UNDECIDED = 0.05


def jobs(plan: Plan) -> Iterator[Job]:
    for number, done in enumerate(range(0, plan.size, _EACH_JOB)):
        loops = plan.groups[number % len(plan.groups)]
        yield partial(campaign, loops, f"{plan.seed} {number}", min(_EACH_JOB, plan.size - done))


def _smallest(is_wanted, seed: object, size: int) -> Program | None:
    chosen = settings(
        max_examples=size,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
    )
    with suppress(NoSuchExample):
        return find(programs(), is_wanted, settings=chosen, random=Random(str(seed)))
    return None


def sample(seed: object, size: int) -> list[Program]:
    found: list[Program] = []
    _smallest(found.append, seed, size)
    return found


def _tried(loops: str, program: Program) -> Tally:
    try:
        counts = compare(program, _UNROLLING[loops])
    except Lost as problem:
        cause = f"the conditions rule out a behaviour: {problem}"
    except Misjudged as problem:
        cause = f"a replay differs from CPython: {problem}"
    except Exception as problem:
        place = traceback.extract_tb(problem.__traceback__)[-1]
        cause = f"{type(problem).__name__} in {Path(place.filename).name}, {place.name}"
    else:
        return Tally(Counter({(loops, each): count for each, count in counts.items()}))
    stored = {"loops": loops, "source": program.source.splitlines(), "calls": program.calls}
    return Tally(findings=[Case(cause, "json", json.dumps(stored, indent=1).encode() + b"\n")])


def campaign(loops: str, seed: object, size: int) -> Tally:
    """It ends at the first finding, which it shrinks."""
    tally, sources = Tally(), set[str]()

    def fails(program: Program) -> bool:
        tried = _tried(loops, program)
        if not tally.findings and program.source not in sources:
            sources.add(program.source)
            tally.absorb(tried)
        return bool(tried.findings)

    if smallest := _smallest(fails, seed, size):
        tally.findings = _tried(loops, smallest).findings
    tally.counts[loops, "programs"] = len(sources)
    return tally


def replay(case: Case, timeout: float) -> Tally:
    stored = json.loads(case.content)
    return _tried(stored["loops"], Program("\n".join(stored["source"]) + "\n", stored["calls"]))


def is_conclusive(tally: Tally) -> bool:
    """A call that Z3 leaves undecided shows nothing."""
    return tally.total(UNDECIDED) < _MOST_UNDECIDED * tally.total(ALLOWED, UNDECIDED)


def figures(tally: Tally) -> dict[str, object]:
    if not is_conclusive(tally):
        tally.findings.append(Case("Z3 decided too few of the calls", "txt", b""))
    heading = ["Loops", "Programs", "Calls allowed", "Undecided", "Unsupported", "Passed over"]
    return {
        "programs": tally.total("programs"),
        "allowed": tally.total(ALLOWED),
        "undecided": tally.total(UNDECIDED),
        "by_loops": table(heading, *tally.rows("programs", ALLOWED, UNDECIDED, REFUSED, PASSED_OVER)),
    }
