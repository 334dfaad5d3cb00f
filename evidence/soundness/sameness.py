"""Generated programs and edits of them. None may be proved the same where CPython shows a difference."""

import io
import json
import sys
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import is_dataclass
from functools import partial
from pathlib import Path
from random import Random
from types import ModuleType, SimpleNamespace
from unittest.mock import patch

import hypothesis
from hypothesis import HealthCheck

from evidence.generators.edits import versions
from evidence.generators.programs import programs
from evidence.record import table
from evidence.soundness.tally import Case, Job, Plan, Tally
from kern.checking.versions import Compare, Version, Versions
from kern.prover import service as solver
from kern.proving.checker import service as checker
from kern.proving.contracts import Options
from kern.proving.sameness import Attempt, attempts
from kern.verdict.evidence import Outcome

FULL, PACKAGES, GROUPS = 1_000, ["hypothesis"], ["edits"]
SAME, DIFFERS, PROVED = "no difference seen", "differs", "proved"
_EACH_JOB, _CALLS, _EDITS, _MOST_LINES = 25, 16, 6, 5_000


class InProcess:
    """Stands for a pair of workers."""

    solver = SimpleNamespace(stream=lambda request, _: solver.handle(request))

    def ask(self, request, _):
        return next(checker.handle(request))

    open = ask


def question(old: Mapping[str, str], new: Mapping[str, str], names: tuple[str, str], edited=()) -> Compare:
    """The files of each revision are by path, and a name is `path::function`."""
    files = {
        f"/{side}/{path}": text for side, own in (("old", old), ("new", new)) for path, text in own.items()
    }
    pair = Versions(*(Version(*each.split("::")) for each in names), tuple(edited))
    return Compare("/old", "/new", (pair,), bundled=files)


def attempt(asked: Compare, seconds: float, solves: bool = True, types: Mapping[str, str] = {}) -> Attempt:
    options = Options(seconds, keeps_entries=True, pair=InProcess())
    return attempts(asked, lambda search, _: search.run(types, solves), options, 1, 0)[0]


def _seen(thing: object, places: dict[int, int]) -> object:
    """All that a caller could tell of it, with a number for each object that can change."""
    if isinstance(thing, list | dict | set) or (is_dataclass(thing) and thing.__hash__ is None):
        if id(thing) in places:
            return places[id(thing)]
        places[id(thing)] = len(places)
    if isinstance(thing, set | frozenset):
        return type(thing), sorted(map(repr, thing))
    if isinstance(thing, list | tuple | dict) or is_dataclass(thing):
        parts = (
            vars(thing).items()
            if is_dataclass(thing)
            else thing.items()
            if isinstance(thing, dict)
            else thing
        )
        held = list(parts)
        places[-len(places) - 1] = held  # So that no id is used twice.
        return type(thing).__name__, [_seen(each, places) for each in held]
    return type(thing).__name__, hex(thing) if type(thing) is int else repr(thing)


class _Endless(BaseException):
    pass


def behaviour(source: str, call: str) -> object:
    """Of `run`, whose parameters the statements in `call` give values to. None if it does not end."""
    module, lines, outer = ModuleType("generated"), iter(range(_MOST_LINES)), sys.gettrace()

    def trace(*_):
        if next(lines, None) is None:
            raise _Endless
        return trace

    with patch.dict(sys.modules, generated=module), redirect_stdout(io.StringIO()) as printed:
        exec(source, space := vars(module))
        exec(call, space, given := {})
        code, places = space["run"].__code__, {}
        arguments = [given[each] for each in code.co_varnames[: code.co_argcount]]
        _seen(arguments, before := {})
        sys.settrace(trace)
        try:
            outcome = "returns", space["run"](*arguments)
        except (_Endless, MemoryError, RecursionError):
            return None
        except Exception as problem:
            outcome = "raises", type(problem).__name__
        finally:
            sys.settrace(outer)
    return (
        _seen((arguments, outcome), places),
        [places.get(e) for e in before if e > 0][1:],
        printed.getvalue(),
    )


def tried(old: str, new: str, calls: list[str], seconds: float) -> Tally:
    """An edit that shows no difference is tried only by normal form, for the count."""
    with warnings.catch_warnings(action="ignore"):
        differing = [e for e in calls if (was := behaviour(old, e)) is not None and was != behaviour(new, e)]
    row, asked = DIFFERS if differing else SAME, question({"m.py": old}, {"m.py": new}, ("m.py::run",) * 2)
    try:
        is_proved = attempt(asked, seconds, solves=bool(differing)).evidence.outcome is Outcome.PROVED
        cause = f"proved the same, but differs on {differing[0]}" if is_proved and differing else ""
    except Exception as problem:
        place = traceback.extract_tb(problem.__traceback__)[-1]
        is_proved, cause = False, f"{type(problem).__name__} in {Path(place.filename).name}, {place.name}"
    stored = json.dumps({"old": old.splitlines(), "new": new.splitlines(), "calls": differing}, indent=1)
    findings = [Case(cause, "json", stored.encode() + b"\n")] if cause else []
    return Tally(Counter({(row, "edits"): 1, (row, PROVED): int(is_proved)}), findings)


def campaign(seed: object, size: int, seconds: float) -> Tally:
    tally, found, random = Tally(), {}, Random(str(seed))

    @hypothesis.seed(str(seed))
    @hypothesis.settings(
        max_examples=size, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )
    @hypothesis.given(programs(_CALLS))
    def collect(program) -> None:
        found[program.source] = program.calls

    collect()
    for source, calls in found.items():
        with warnings.catch_warnings(action="ignore"):
            old, edited = versions(source, random, _EDITS)
        for new in edited:
            tally.absorb(tried(old, new, calls, seconds))
    return tally


def jobs(plan: Plan) -> Iterator[Job]:
    for number, done in enumerate(range(0, plan.size, _EACH_JOB)):
        yield partial(campaign, f"{plan.seed} {number}", min(_EACH_JOB, plan.size - done), plan.timeout)


def replay(case: Case, timeout: float) -> Tally:
    stored = json.loads(case.content)
    return tried("\n".join(stored["old"]), "\n".join(stored["new"]), stored["calls"], timeout)


def figures(tally: Tally) -> dict[str, object]:
    rows = table(["In CPython", "Edits", "Proved the same"], *tally.rows("edits", PROVED))
    return {"edits": tally.total("edits"), "by_kind": rows}
