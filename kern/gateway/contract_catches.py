"""Putting the faults that tests missed before the contracts of their own files."""

import ast
from collections.abc import Collection, Sequence
from importlib.util import decode_source
from pathlib import Path

from kern.gateway.contracts import Options
from kern.gateway.desk import Desk, at_desks
from kern.gateway.functions import FunctionRun
from kern.gateway.sources import FileSource, Source
from kern.gateway.survey import Survey
from kern.mutation.campaign import Fate, Judge, Ruling
from kern.mutation.mutants import Mutant
from kern.project.configuration import Configuration
from kern.project.tree import Tree
from kern.testing.launch import Setup
from kern.verdict.evidence import Evidence, Outcome, Owner

_SECONDS_FOR_A_FAULT = 10.0  # Most counterexamples come at once, and there may be hundreds of faults.


def contracted_files(folder: str) -> list[str]:
    survey = Survey(Tree(folder), Configuration())
    return [str(survey.tree.root / each) for each in survey.contracts if each.endswith(".py")]


def with_contracts(by_tests: Judge, setup: Setup, mutants: Sequence[Mutant]) -> list[Ruling]:
    """Only a contract that is proved of the real code can catch anything. Raises `ContractError`."""
    files = sorted({each.path for each in mutants} & {*contracted_files(setup.folder)})
    texts = {file: decode_source(Path(file).read_bytes()) for file in files}

    def proved_in(desk: Desk, file: str) -> set[str]:
        decided = FunctionRun(desk, FileSource(texts[file], file), Options(setup.timeout)).run()
        return {claim.name.rpartition("::")[2] for claim in decided.claims if claim.verdict}

    found = at_desks(proved_in, files, setup.jobs, setup.memory) if files else []
    proved = dict(zip(files, found, strict=True))
    rulings = list(by_tests(mutants))

    def rule(desk: Desk, number: int) -> Ruling:
        mutant, missed = mutants[number], rulings[number]
        text = texts[mutant.path]
        if not (names := proved[mutant.path] & _affected(text, mutant)):
            return missed
        setup.announce(f"proving fault {number + 1} of {len(mutants)}")
        source = FileSource(text[: mutant.start] + mutant.new + text[mutant.end :], mutant.path)
        run = _Refutation(desk, source, min(setup.timeout, _SECONDS_FOR_A_FAULT), names)
        for claim in run.run().claims:
            if claim.evidence[0].outcome is Outcome.REFUTED:
                name, message = claim.name.rpartition("::")[2], claim.evidence[0].message
                return Ruling(Fate.CAUGHT, f"caught by the contract of {name}: {message}", source="proof")
        return missed._replace(message=f"{missed.message}; no contract was refuted")

    missed = [n for n, each in enumerate(mutants) if proved.get(each.path) and rulings[n].fate != Fate.CAUGHT]
    later = dict(zip(missed, at_desks(rule, missed, setup.jobs, setup.memory) if missed else (), strict=True))
    return [later.get(number, ruling) for number, ruling in enumerate(rulings)]


def _affected(text: str, mutant: Mutant) -> set[str]:
    """The functions that hold the fault or lead to it. A constant may be used by any."""
    functions = [each for each in ast.parse(text).body if isinstance(each, ast.FunctionDef)]
    uses = {f.name: {each.id for each in ast.walk(f) if isinstance(each, ast.Name)} for f in functions}
    found = {mutant.function.partition(".")[0]} if mutant.function else set(uses)
    while callers := {name for name, used in uses.items() if used & found} - found:
        found |= callers
    return found


class _Refutation(FunctionRun):
    def __init__(self, desk: Desk, source: Source, timeout: float, names: Collection[str]) -> None:
        super().__init__(desk, source, Options(timeout, allow_vacuous=True))
        self._names = names

    def _prove(self) -> Evidence:
        if self._name.rpartition("::")[2] in self._names:
            return super()._prove()
        return Evidence(source="proof", outcome=Outcome.SKIPPED, owner=Owner.HARNESS, message="not affected")
