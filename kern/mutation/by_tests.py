"""Which tests are run against each mutant, where they run, and what their results mean."""

from collections.abc import Sequence

from kern.mutation.campaign import Fate, MutantResult
from kern.mutation.mutants import LAMBDA, Mutant
from kern.testing.runner.launch import Setup
from kern.testing.runner.suite import SuiteRun
from kern.testing.runner.trials import Trials
from kern.testing.runner.usage import Usage
from kern.workers.guest import Message
from kern.workers.masking import mask, mask_parameters


class MutantTests:
    def __init__(self, setup: Setup, baseline: SuiteRun, usage: Usage) -> None:
        self._trials = Trials(setup, baseline)
        self._classifier = baseline.classifier
        # A subprocess may run any line, and sees a mutant only if that is written to its file.
        self._starting = list(filter(usage.starts_a_process, self._trials.tests))

    def run(self, mutants: Sequence[Mutant]) -> list[MutantResult]:
        changes = [self._change(number, each, len(mutants)) for number, each in enumerate(mutants)]
        results = {} if self._starting else self._run(changes, in_copy=False)
        again = [each for each in changes if self._starting or _needs_copy(results.get(each["id"], {}))]
        results |= self._run(again, in_copy=True)
        return [_masked(self._meaning(results.get(each["id"], {}), each["tests"])) for each in changes]

    def _change(self, number: int, mutant: Mutant, count: int) -> Message:
        trials = self._trials
        tests = trials.reaching(mutant.path, mutant.statement)
        # Changing a loaded function does not change what was computed while modules were imported.
        is_early = trials.runs_on_import(mutant.path, mutant.statement)
        if mutant.function.endswith(LAMBDA):
            is_early = trials.calls_on_import(mutant.path, LAMBDA, mutant.statement)
        is_early |= bool(tests) and not mutant.function
        if is_early or (
            tests and mutant.is_cached
        ):  # A cache lets later tests see a result without its line.
            tests = trials.tests
        edit = {key: getattr(mutant, key) for key in ("path", "start", "end", "old", "new")}
        others = [name for name in self._starting if name not in tests]
        order = {"tests": tests, "may_reach": others, "is_early": is_early}
        return {"id": number, "name": f"{number + 1} of {count}", **edit, **order}

    def _run(self, changes: list[Message], in_copy: bool) -> dict[int, Message]:
        late = [each for each in changes if not each["is_early"] and (each["tests"] or each["may_reach"])]
        results = self._trials.run(late, on_import=False, in_copy=in_copy)
        for each in late:
            if results[each["id"]]["fate"] == "needs_import":
                each.update(is_early=True, tests=self._trials.tests)
        return results | self._trials.run(
            [e for e in changes if e["is_early"]], on_import=True, in_copy=in_copy
        )

    def _meaning(self, result: Message, tests: list[str]) -> MutantResult:
        match result:
            case {"fate": "caught", "test": test}:
                return MutantResult(Fate.CAUGHT, f"caught by {test}", [test])
            case {"refusal": [action, _]}:
                culprit = [result["refused"]] if "refused" in result else []
                who = "".join(culprit) or "the suite"
                message = f"{who} tries to {action}, which a mutant's run may not; see --unconfined"
                return MutantResult(Fate.UNJUDGED, message, culprit)
            case {"fate": "survived"} if tests:
                who = tests[0] if len(tests) == 1 else f"{len(tests)} tests"
                return MutantResult(Fate.SURVIVED, f"{who} ran with this fault, and passed", tests)
            case {"fate": "survived"}:
                return MutantResult(Fate.UNREACHED, "no test runs this line, or notices it in a subprocess")
            case {"fate": "crashed", "test": test}:
                fault = result.get("fault", {})
                how = self._classifier.describe(fault) if fault.get("type") else "it died"
                return MutantResult(Fate.CRASHED, f"{test} crashed, and no check noticed: {how}", [test])
            case {"fate": "looped"}:
                culprit = [result["test"]] if "test" in result else []
                return MutantResult(Fate.LOOPED, f"{''.join(culprit) or 'importing it'} was cut off", culprit)
            case {"fate": "unimportable"}:
                return MutantResult(Fate.CRASHED, "a module can no longer be imported")
            case {"fate": "renamed"}:
                return MutantResult(Fate.UNJUDGED, "the tests have other names each time they are collected")
            case {"fate": "unrepeatable"}:
                return MutantResult(Fate.UNJUDGED, "the tests do not pass a second time, even with no fault")
            case {"cause": cause}:
                return MutantResult(Fate.UNJUDGED, f"it could not be tried: {cause}")
        return MutantResult(Fate.UNREACHED, "no test runs this line")


def _masked(result: MutantResult) -> MutantResult:
    return result._replace(message=mask(result.message), tests=list(map(mask_parameters, result.tests)))


def _needs_copy(result: Message) -> bool:
    match result:
        case {"refusal": [_, is_local], "fate": fate} if fate != "caught":
            return bool(is_local)
    return result.get("fate") == "lost"  # Pytest itself may have been refused its log file.
