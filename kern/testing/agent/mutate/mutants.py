"""Running tests against changed source, which exists only in memory or in a copy of the project."""

from __future__ import annotations

import gc
import os
import tokenize
import warnings
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.machinery import ModuleSpec
from importlib.util import decode_source
from itertools import islice
from pathlib import Path
from time import monotonic
from types import CodeType, FunctionType
from typing import Any, Union

import pytest
from _pytest.assertion.rewrite import AssertionRewritingHook

from ....workers.confinement.refusals import Refusal
from ...protocol.events import Allow, Tried
from ...protocol.mutants import Change, Ending, Result, Splice, TryMutants
from ...protocol.records import Signal
from ..experiment import Experiment
from ..forks import Lost, Tell
from ..imports import on_import
from ..record.recorder import Recorder
from ..rerun import Rerunner, check_in, is_fatal, refusal_in
from ..roles import CODE
from ..statements import statements_in

_GRACE_SECONDS = 1.0
_MOST_LIKELY = 5
# The search for a check that notices gives up after this many crashes, and one test function after these.
_MOST_CRASHES, _MOST_CRASHES_OF_ONE = 20, 3


class Catchers:
    """Neighbouring faults tend to be caught by the same test."""

    def __init__(self) -> None:
        self._latest: list[str] = []

    def likely(self, among: Container[str]) -> list[str]:
        return list(islice((name for name in self._latest if name in among), _MOST_LIKELY))

    def note(self, result: Result) -> None:
        # A steady order lets one run without the fault vouch for many catches.
        if result.ending is Ending.CAUGHT and result.test not in self._latest[:_MOST_LIKELY]:
            self._latest = list(dict.fromkeys([result.test, *self._latest]))


class _MutantRunner:
    """Runs tests in forks of one collected session."""

    def __init__(self, recorder: Recorder, orders: TryMutants, experiment: Experiment, tell: Tell) -> None:
        self._recorder = recorder
        self._orders = orders
        self._experiment = experiment
        self._plan = recorder.plan
        self._tell = tell
        self._reported = 0.0
        self._rerunner: Rerunner
        self._left_out = {self._plan.in_copy(each) for each in orders.left_out}

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return True if str(collection_path) in self._left_out else None

    def _show_life(self) -> None:
        if monotonic() > self._reported + 1:
            self._reported = monotonic()
            self._tell(Allow(3 * self._plan.timeout + 10))

    def _swap(self, change: Change) -> bool:
        return True

    def _run(self, tests: Sequence[str], change: Change | None) -> Result:
        """A test that is refused something shows nothing. The rest go on, and the result says so."""
        first = result = self._run_until_refused(tests, change)
        crashes, refused = first.crashes, {}
        while result.refusal:
            if result.refusal.is_local and not self._plan.copy:  # It is tried again, in a copy.
                return Result(Ending.UNREPEATABLE, refusal=result.refusal)
            refused[result.test] = result.refusal
            tests = tests[len(result.ran) :]
            result = self._run_until_refused(tests, change)
            crashes += result.crashes
        return replace(result, refusal=first.refusal, refused=refused, crashes=crashes)

    def _run_until_refused(self, tests: Sequence[str], change: Change | None) -> Result:
        """A crash in one test does not end the search for a check that notices."""
        result, place = Result(Ending.SURVIVED), 0
        crashes: list[tuple[str, Signal]] = []
        if not tests:
            return result

        def ending(kind: Ending, signal: Signal | None = None, refusal: Refusal | None = None) -> Result:
            return Result(kind, tests[place], signal, refusal, ran=tuple(tests[: place + 1]))

        work = partial(self._run_in_fork, tests, change)
        try:
            for told in self._rerunner.in_fork(work, Union[int, Result, list[Signal]], self._plan.timeout):
                self._show_life()
                if isinstance(told, int):
                    place = told
                elif isinstance(told, Result):
                    result = told
                elif refusal := refusal_in(told):
                    result = ending(Ending.REFUSED, refusal=refusal)
                elif check := check_in(told):
                    result = ending(Ending.CAUGHT, check)
                elif any(each.kind == "late" for each in told):
                    result = ending(Ending.LOOPED)
                elif told[0].kind == "skip":
                    result = replace(result, has_skips=result.ending is Ending.SURVIVED)
                else:
                    crashes.append((tests[place], told[0]))
                    result = ending(Ending.CRASHED, told[0]) if result.ending is Ending.SURVIVED else result
        except Lost as lost:
            if result.ending in (Ending.SURVIVED, Ending.CRASHED, Ending.LOOPED):
                return ending(Ending.LOOPED if lost.is_late else Ending.CRASHED)
        return replace(result, crashes=tuple(crashes))

    def _run_in_fork(self, tests: Sequence[str], change: Change | None, tell: Tell) -> None:
        """Tells the place of each test as it begins, and then its signals if it has any."""
        if change and not self._swap(change):
            tell(Result(Ending.NEEDS_IMPORT))
            return
        items, budgets = self._recorder.items, self._orders.budgets
        crashes: Counter[str] = Counter()
        for place, (name, following) in enumerate(zip(tests, [*tests[1:], ""])):
            function = name.partition("[")[0]
            if crashes[function] == _MOST_CRASHES_OF_ONE:
                self._rerunner.tear_down(items[name], items.get(following))
                continue
            seconds, seed = budgets.get(name) or max(budgets.values(), key=lambda each: each[0])
            tell(Allow(seconds + _GRACE_SECONDS), place)
            raised = self._rerunner.run(items[name], items.get(following), seconds, seed)
            if faults := [each for each in raised if each.kind != "skip"]:
                tell(faults)
                crashes[function] += 1
            elif name in budgets and any(each.phase == "setup" for each in raised):
                tell(raised)  # It ran in the baseline, and now a marker or a fixture skips it.
            if is_fatal(faults) or check_in(faults) or sum(crashes.values()) == _MOST_CRASHES:
                self._rerunner.tear_down(items[name])
                return

    def _splice_of(self, file: str, change: Change) -> Splice | None:
        """With the path that its file has in this process."""
        roles = self._recorder.roles
        for each in change.splices if roles.of_file(file) == CODE else ():
            if str(roles.original(file)) in (each.path, moved := self._plan.in_copy(each.path)):
                return replace(each, path=moved)
        return None

    def _change_imports(self, change: Change) -> None:
        for moved in (replace(each, path=self._plan.in_copy(each.path)) for each in change.splices):
            if os.path.realpath(moved.path).startswith(os.path.join(self._experiment.scratch, "")):
                _write(moved)  # For subprocesses.
        on_import(lambda file, code: _compiled(file, at) if (at := self._splice_of(file, change)) else code)
        find_spec = AssertionRewritingHook.find_spec

        def find_others(*given: Any, **named: Any) -> ModuleSpec | None:
            """Pytest would load a plugin's module by itself, without the fault."""
            spec = find_spec(*given, **named)
            return None if spec and self._splice_of(str(spec.origin), change) else spec

        AssertionRewritingHook.find_spec = find_others  # type: ignore[method-assign]


class ImportedMutantRunner(_MutantRunner):
    """For one mutant, in force from the start. It tries the `first` tests, and then its own if `is_whole`."""

    def __init__(
        self,
        recorder: Recorder,
        orders: TryMutants,
        experiment: Experiment,
        tell: Tell,
        first: Sequence[str],
        is_whole: bool,
    ) -> None:
        super().__init__(recorder, orders, experiment, tell)
        self._first, self._is_whole = first, is_whole
        self._change_imports(orders.changes[0])
        gc.disable()  # Until the tests are collected, nearly all that is made is kept.

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if refusal := self._experiment.take_refusal():  # The import may have taken another path.
            self._tell(Result(Ending.UNREPEATABLE, refusal=refusal))
            return True
        self._show_life()
        self._rerunner = Rerunner(self._recorder, session.config, self._experiment)
        gc.freeze()
        gc.enable()
        self._tell(self._try_mutant(session))
        return True

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._tell(Result(Ending.LOST, cause=excinfo.exconly().strip().rpartition("\n")[2]))

    def _try_mutant(self, session: pytest.Session) -> Result:
        # Parameters may come from the code, so the tests' names may have changed with it.
        items, unwanted = self._recorder.items, self._orders.budgets.keys() - self._orders.changes[0].tests
        skipped = unwanted.union(self._orders.skipped)
        if first := [name for name in self._first if name in items]:
            result = self._run(first, None)
            if result.ending is Ending.CAUGHT or not self._is_whole:
                return result
        result = self._run(tests := [name for name in items if name not in skipped], None)
        if result.ending is Ending.SURVIVED and session.testsfailed:
            return Result(Ending.UNIMPORTABLE)
        if unwanted and result.ending in (Ending.CAUGHT, Ending.CRASHED) and not result.refusal:
            return replace(result, ran=tuple(tests))  # They may fail for want of the others.
        # Only after a refusal did it run without the tests before it.
        return result if result.ending is Ending.CAUGHT and result.refusal else replace(result, ran=())


class LoadedMutantRunner(_MutantRunner):
    """Each mutant's code is swapped into the functions that are loaded."""

    def __init__(self, recorder: Recorder, orders: TryMutants, experiment: Experiment) -> None:
        super().__init__(recorder, orders, experiment, recorder.channel.send)
        self._functions: dict[str, list[FunctionType]] = defaultdict(list)
        self._controls: dict[tuple[str, ...], Result] = {}
        self._catchers = Catchers()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._rerunner = Rerunner(self._recorder, session.config, self._experiment)
        refusal = self._experiment.take_refusal()  # If there was one, an import may have taken another path.
        if refusal or not self._recorder.items.keys() >= self._orders.budgets.keys():
            self._tell(
                *(
                    Tried(each.number, Result(Ending.RENAMED, refusal=refusal))
                    for each in self._orders.changes
                )
            )
            return True
        for function in self._recorder.roles.functions():
            if not function.__code__.co_filename.startswith("<"):
                self._functions[function.__globals__["__file__"]].append(function)
        for file in {str(item.path) for item in session.items}:
            statements_in(file)  # Once here, not in each fork.
        gc.freeze()
        catches: dict[int, Result] = {}
        for change in self._orders.changes:
            if (result := self._try_mutant(change)).ending is Ending.CAUGHT:
                catches[change.number] = result
            self._tell(Tried(change.number, replace(result, ran=())))
        self._confirm(catches)
        return True

    def _confirm(self, catches: dict[int, Result]) -> None:
        """Earlier forks may have used up something that imports made and all share, such as an open file."""
        self._controls.clear()
        catchers = {each.test for each in catches.values()}
        if not self._passes([name for name in self._orders.budgets if name in catchers]):
            for number in (number for number, each in catches.items() if not self._passes(each.ran)):
                self._tell(Tried(number, Result(Ending.UNREPEATABLE)))

    def _try_mutant(self, change: Change) -> Result:
        for file in (file for file in self._functions if self._splice_of(file, change)):
            _original(file)  # Once here, not in each fork.
        reaching = [*change.tests, *(name for name in change.may_reach if self._passes([name]))]
        tests = list(dict.fromkeys([*self._catchers.likely(set(reaching)), *reaching]))
        result = self._run(tests, change)
        if result.has_skips and self._control(tests).has_skips:
            return replace(result, ending=Ending.UNREPEATABLE)
        if self._passes(result.ran):
            self._catchers.note(result)
            return result
        # These tests fail by themselves even without the fault, so only the whole suite can tell.
        everything = list(self._orders.budgets)
        if (control := self._control(everything)).ending is not Ending.SURVIVED:
            return replace(control, ending=Ending.UNREPEATABLE)
        result = self._run(everything, change)
        is_sound = not result.refusal or self._passes(result.ran)
        return result if is_sound else replace(result, ending=Ending.UNREPEATABLE)

    def _control(self, tests: Sequence[str]) -> Result:
        if tuple(tests) not in self._controls:
            self._controls[tuple(tests)] = self._run(tests, None)
        return self._controls[tuple(tests)]

    def _passes(self, tests: Sequence[str]) -> bool:
        return passed(self._control(tests))

    def _swap(self, change: Change) -> bool:
        """Gives loaded functions the mutant's code. False if that cannot stand in for importing it."""
        self._change_imports(change)
        for file, functions in self._functions.items():
            if not (moved := self._splice_of(file, change)):
                continue
            before, after = _original(file), dict(_by_place(_compiled(file, moved)))
            changed = {code: after.get(place) for place, code in before.items() if code != after.get(place)}
            known = set(before.values())
            for function in functions:
                code = function.__code__
                if code in changed:
                    if (new := changed[code]) is None or new.co_freevars != code.co_freevars:
                        return False
                    function.__code__ = new
                elif code not in known:  # An import hook or a decorator has rewritten it.
                    return False
        return True


def passed(control: Result) -> bool:
    return control.ending is Ending.SURVIVED and not control.refusal


def _source(file: str) -> str:
    """As it was before any mutant was written to it."""
    return _first_read(os.path.realpath(file))


@cache
def _first_read(path: str) -> str:
    return decode_source(Path(path).read_bytes())


def _write(mutant: Splice) -> None:
    text = _mutated(mutant.path, mutant)
    with tokenize.open(mutant.path) as stream:
        encoding = stream.encoding
    os.chmod(mutant.path, os.stat(mutant.path).st_mode | 0o200)
    Path(mutant.path).write_text(text, encoding)


def _mutated(file: str, mutant: Splice) -> str:
    text = _source(file)
    if text != _source(mutant.path) or text[mutant.start : mutant.end] != mutant.old:
        raise RuntimeError(f"{file} is not the source that was mutated; reinstall it, or stop editing it")
    return text[: mutant.start] + mutant.new + text[mutant.end :]


@cache
def _original(file: str) -> dict[object, CodeType]:
    return dict(_by_place(_compiled(file, None)))


def _compiled(file: str, mutant: Splice | None) -> CodeType:
    text = _mutated(file, mutant) if mutant else _source(file)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code: CodeType = compile(text, file, "exec", dont_inherit=True)
    return code


def _by_place(module: CodeType) -> Iterator[tuple[object, CodeType]]:
    """Mutants keep every line where it was."""
    taken: Counter[object] = Counter()
    pending = [module]
    while pending:
        code = pending.pop()
        place = (code.co_name, code.co_firstlineno)
        taken[place] += 1
        yield (place, taken[place]), code
        pending += [each for each in code.co_consts if isinstance(each, CodeType)]
