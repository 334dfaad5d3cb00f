"""Which tests are run against each mutant, where they run, and what their results mean."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from kern.mutation.campaign import Fate, MutantResult
from kern.mutation.mutants import LAMBDA, Mutant
from kern.testing.blame import Classifier
from kern.testing.protocol.mutants import Change, Ending, Result, Splice
from kern.testing.runner.mutating import MutantRuns
from kern.testing.runner.usage import Usage
from kern.workers.confinement.refusals import Refusal
from kern.workers.masking import mask, mask_parameters


class MutantTests:
    def __init__(self, runs: MutantRuns, classifier: Classifier, usage: Usage) -> None:
        self._runs, self._classifier = runs, classifier
        # A subprocess may run any line, and sees a mutant only if that is written to its file.
        self._starting = list(filter(usage.starts_a_process, self._runs.tests))

    def run(self, mutants: Sequence[Mutant]) -> list[MutantResult]:
        changes = {number: self._change(number, each) for number, each in enumerate(mutants)}
        results = {} if self._starting else self._run(changes, changes, in_copy=False)
        again = changes if self._starting else [n for n, each in results.items() if needs_copy(each)]
        results |= self._run(changes, again, in_copy=True)
        return [_masked(self._meaning(results.get(n), each.tests)) for n, each in changes.items()]

    def _change(self, number: int, mutant: Mutant) -> Change:
        runs = self._runs
        tests = runs.reaching(mutant.path, mutant.statement)
        # Changing a loaded function does not change what was computed while modules were imported.
        is_early = runs.runs_on_import(mutant.path, mutant.statement)
        if mutant.function.endswith(LAMBDA):
            is_early = runs.calls_on_import(mutant.path, LAMBDA, mutant.statement)
        is_early |= bool(tests) and not mutant.function
        # A cache lets later tests see a result without running its line.
        if is_early or (tests and mutant.is_cached):
            tests = runs.tests
        others = [name for name in self._starting if name not in tests]
        splice = Splice(mutant.path, mutant.start, mutant.end, mutant.old, mutant.new)
        return Change(number, [splice], tests, others, is_early)

    def _run(self, changes: dict[int, Change], numbers: Collection[int], in_copy: bool) -> dict[int, Result]:
        late = [c for n in numbers if not (c := changes[n]).is_early and (c.tests or c.may_reach)]
        results = self._runs.run(late, in_copy, len(changes))
        for number, result in results.items():
            if result.ending is Ending.NEEDS_IMPORT:
                changes[number] = replace(changes[number], is_early=True, tests=self._runs.tests)
        early = [changes[n] for n in sorted(numbers) if changes[n].is_early]
        return results | self._runs.run(early, in_copy, len(changes))

    def _meaning(self, result: Result | None, tests: list[str]) -> MutantResult:
        match result:
            case None:
                return MutantResult(Fate.UNREACHED, "no test runs this line")
            case Result(Ending.CAUGHT, test):
                return MutantResult(Fate.CAUGHT, f"caught by {test}", [test])
            case Result(refusal=Refusal(action), refused=refused):
                test = next(iter(refused), "")
                message = (
                    f"{test or 'the suite'} tries to {action}, which a mutant's run may not; see --unconfined"
                )
                return MutantResult(Fate.UNJUDGED, message, [test] if test else [])
            case Result(Ending.SURVIVED) if tests:
                who = tests[0] if len(tests) == 1 else f"{len(tests)} tests"
                return MutantResult(Fate.SURVIVED, f"{who} ran with this fault, and passed", tests)
            case Result(Ending.SURVIVED):
                return MutantResult(Fate.UNREACHED, "no test runs this line, or notices it in a subprocess")
            case Result(Ending.CRASHED, test, signal):
                how = self._classifier.describe(signal) if signal and signal.exception else "it died"
                return MutantResult(Fate.CRASHED, f"{test} crashed, and no check noticed: {how}", [test])
            case Result(Ending.LOOPED, test):
                return MutantResult(
                    Fate.LOOPED, f"{test or 'importing it'} was cut off", [test] if test else []
                )
            case Result(Ending.UNIMPORTABLE):
                return MutantResult(Fate.CRASHED, "a module can no longer be imported")
            case Result(Ending.RENAMED):
                return MutantResult(Fate.UNJUDGED, "the tests have other names each time they are collected")
            case Result(Ending.UNREPEATABLE):
                return MutantResult(Fate.UNJUDGED, "the tests do not pass a second time, even with no fault")
        return MutantResult(Fate.UNJUDGED, f"it could not be tried: {result.cause}")


def _masked(result: MutantResult) -> MutantResult:
    return result._replace(message=mask(result.message), tests=list(map(mask_parameters, result.tests)))


def needs_copy(result: Result) -> bool:
    if result.refusal and result.ending is not Ending.CAUGHT:
        return result.refusal.is_local
    return result.ending is Ending.LOST  # Pytest itself may have been refused its log file.
