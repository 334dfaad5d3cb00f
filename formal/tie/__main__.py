"""python -m formal.tie [SUBJECT...], from the project's root, after `lake build`."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from random import Random
from textwrap import shorten
from types import ModuleType

from formal.tie import circuits, derivatives, farkas, resolution, verdicts
from formal.tie.proofs import real_steps
from formal.tie.wire import REJECTED, Case, Step

_MODEL = Path(__file__).parents[1] / ".lake" / "build" / "bin" / "model"
_SEED = 1

# What is asked, the cases, and how many kern must at least answer and reject for agreement to mean much.
Group = tuple[str, Iterable[Case], int, int]


@cache
def _real_steps() -> dict[str, list[Step]]:
    return real_steps(Random(_SEED))


def _verdicts(random: Random) -> Iterator[Group]:
    yield "Every list of up to five verdicts", verdicts.lists(), 1000, 0
    yield "Every small claim", verdicts.small_claims(), 1000, 0
    yield "Random runs", verdicts.random_runs(random), 1000, 0


def _circuits(random: Random) -> Iterator[Group]:
    yield "Circuits on every small word", circuits.small_words(), 1000, 0
    yield "Circuits on unknown words of 1 to 64 and 128 bits", circuits.unknown_words(), 100, 0
    yield "Circuits on random words of up to 128 bits", circuits.wide_words(random), 100, 0


def _from_certificates(random: Random, name: str, rule: ModuleType) -> Iterator[Group]:
    steps = _real_steps()[name]
    yield f"`{name}` steps from certificates", map(rule.case, steps), 1000, 0
    mutants = (rule.mutated(random, step) for step in steps for _ in range(3))
    yield f"Those `{name}` steps, mutated", map(rule.case, mutants), 1000, 1000


def _resolve(random: Random) -> Iterator[Group]:
    yield "Every small `resolve` step", map(resolution.case, resolution.small_steps()), 1000, 1000
    yield from _from_certificates(random, "resolve", resolution)


def _farkas(random: Random) -> Iterator[Group]:
    yield "Borderline `farkas` steps", map(farkas.case, farkas.borderline_steps(random)), 1000, 1000
    yield from _from_certificates(random, "farkas", farkas)


def _derivatives(random: Random) -> Iterator[Group]:
    yield "Every small `derivatives` step", map(derivatives.case, derivatives.small_steps()), 1000, 1000
    yield "Random `derivatives` steps", map(derivatives.case, derivatives.random_steps(random)), 1000, 1000


_SUBJECTS = {
    "verdicts": _verdicts,
    "circuits": _circuits,
    "resolve": _resolve,
    "farkas": _farkas,
    "derivatives": _derivatives,
}


def _compare(title: str, asked: Iterable[Case], least_answered: int, least_rejected: int) -> dict[str, int]:
    cases = list(dict.fromkeys(asked))
    questions = "".join(f"{case.question}\n" for case in cases)
    model = subprocess.run([_MODEL], input=questions, stdout=subprocess.PIPE, text=True, check=True)
    differences = [(c, a) for c, a in zip(cases, model.stdout.splitlines(), strict=True) if c.answer != a]
    if differences:
        case, answer = min(differences, key=lambda difference: len(difference[0].question))
        sys.exit(
            f"{title}: kern and Lean differ on {len(differences)} of {len(cases)}. The shortest:\n"
            f"  {case.question}\n  kern: {shorten(case.answer, 400)}\n  Lean: {shorten(answer, 400)}"
        )
    rejected = sum(case.answer == REJECTED for case in cases)
    if len(cases) - rejected < least_answered or rejected < least_rejected:
        sys.exit(f"{title}: too few cases to mean much: {len(cases)}, of which {rejected} are rejected")
    print(f"{title}: {len(cases):,} agree" + f", {rejected:,} by rejecting" * bool(rejected), flush=True)
    return {"cases": len(cases), "rejected": rejected}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*", help=f"any of {', '.join(_SUBJECTS)}; all if none")
    parser.add_argument("--counts", type=Path, help="a file for the counts, as JSON")
    arguments = parser.parse_args()
    if unknown := set(arguments.subjects) - set(_SUBJECTS):
        parser.error(f"there is no subject {unknown.pop()}")
    groups = (group for name in arguments.subjects or _SUBJECTS for group in _SUBJECTS[name](Random(_SEED)))
    counts = {group[0]: _compare(*group) for group in groups}
    if arguments.counts:
        arguments.counts.write_text(json.dumps(counts))


if __name__ == "__main__":
    main()
