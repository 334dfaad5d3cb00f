"""Running tests against changed source, which exists only in memory or in a copy of the project."""

from __future__ import annotations

import gc
import os
import tokenize
import warnings
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from functools import cache, partial
from importlib.machinery import ModuleSpec
from importlib.util import decode_source
from itertools import islice
from pathlib import Path
from time import monotonic
from types import CodeType, FunctionType
from typing import Any

import pytest
from _pytest.assertion.rewrite import AssertionRewritingHook

from ..channel import Message, send
from ..experiment import Experiment
from ..faults import is_check
from ..forks import Lost, Tell
from ..imports import on_import
from ..record.recorder import Recorder
from ..rerun import Rerunner, is_fatal, refusal_in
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

    def note(self, result: Message) -> None:
        # A steady order lets one run without the fault vouch for many catches.
        if result["fate"] == "caught" and result["test"] not in self._latest[:_MOST_LIKELY]:
            self._latest = list(dict.fromkeys([result["test"], *self._latest]))


class _MutantRunner:
    """Runs tests in forks of one collected session."""

    def __init__(self, recorder: Recorder, experiment: Experiment, tell: Tell) -> None:
        self._recorder = recorder
        self._experiment = experiment
        self._plan = recorder.plan
        self._tell = tell
        self._reported = 0.0
        self._rerunner: Rerunner

    def _report(self, message: Message) -> None:
        self._reported = monotonic()
        self._tell({**message, "allow": 3 * self._plan["timeout"] + 10})

    def _swap(self, mutant: Message) -> bool:
        return True

    def _run(self, tests: list[str], mutant: Message | None) -> Message:
        """A test that is refused something shows nothing. The rest go on, and the result says so."""
        result, refusal = self._run_until_refused(tests, mutant), None
        while "refusal" in result:
            refusal = refusal or {key: result[key] for key in ("refusal", "refused")}
            if result["refusal"][1] and not self._plan["original"]:  # It is tried again, in a copy.
                return {"fate": "unrepeatable", "refusal": result["refusal"]}
            tests = tests[len(result["ran"]) :]
            result = self._run_until_refused(tests, mutant)
        return {**result, **(refusal or {})}

    def _run_until_refused(self, tests: list[str], mutant: Message | None) -> Message:
        """A crash in one test does not end the search for a check that notices."""
        result: Message = {"fate": "survived"}
        if not tests:
            return result
        ran, work = 0, partial(self._run_in_fork, tests, mutant)

        def result_of(fate: str, **rest: object) -> Message:
            return {"fate": fate, "test": tests[ran - 1], "ran": tests[:ran], **rest}

        try:
            for message in self._rerunner.in_fork(work, self._plan["timeout"]):
                if monotonic() > self._reported + 1:
                    self._report({"event": "judging"})
                result = message if "fate" in message else result
                ran = message.get("ran", ran)
                if refusal := refusal_in(faults := message.get("faults", [])):
                    result = {"refusal": refusal, "refused": tests[ran - 1], "ran": tests[:ran]}
                elif check := next(filter(is_check, faults), None):
                    result = result_of("caught", fault=check)
                elif any(each["kind"] == "late" for each in faults):
                    result = result_of("looped")
                elif faults and result["fate"] == "survived":
                    result = result_of("crashed", fault=faults[0])
        except Lost as lost:
            if result.get("fate") in ("survived", "crashed", "looped"):
                return result_of("looped" if lost.is_late else "crashed")
        return result

    def _run_in_fork(self, tests: list[str], mutant: Message | None, tell: Tell) -> None:
        if mutant and not self._swap(mutant):
            tell({"fate": "needs_import"})
            return
        items, baseline = self._recorder.items, self._plan["baseline"]
        crashes: Counter[str] = Counter()
        for place, (name, following) in enumerate(zip(tests, [*tests[1:], ""])):
            function = name.partition("[")[0]
            if crashes[function] == _MOST_CRASHES_OF_ONE:
                self._rerunner.tear_down(items[name], items.get(following))
                continue
            seconds, seed = baseline.get(name) or max(baseline.values(), key=lambda each: each[0])
            tell({"allow": seconds + _GRACE_SECONDS, "ran": place + 1})
            faults = self._rerunner.run(items[name], items.get(following), seconds, seed)
            faults = [each for each in faults if each["kind"] != "skip"]
            if faults:
                tell({"faults": faults})
                crashes[function] += 1
            if is_fatal(faults) or any(map(is_check, faults)) or sum(crashes.values()) == _MOST_CRASHES:
                self._rerunner.tear_down(items[name])
                return

    def _is_target(self, file: str, mutant: Message) -> bool:
        roles = self._recorder.roles
        return roles.of_file(file) == CODE and str(roles.original(file)) in (
            mutant["path"],
            mutant.get("original"),
        )

    def _change_imports(self, mutant: Message) -> None:
        if os.path.realpath(mutant["path"]).startswith(os.path.join(self._experiment.scratch, "")):
            _write(mutant)  # For subprocesses.
        on_import(lambda file, code: _compiled(file, mutant) if self._is_target(file, mutant) else code)
        find_spec = AssertionRewritingHook.find_spec

        def find_others(*given: Any, **named: Any) -> ModuleSpec | None:
            """Pytest would load a plugin's module by itself, without the fault."""
            spec = find_spec(*given, **named)
            return None if spec and self._is_target(str(spec.origin), mutant) else spec

        AssertionRewritingHook.find_spec = find_others  # type: ignore[method-assign]


class ImportedMutantRunner(_MutantRunner):
    """For one mutant, which is in force from the start. The tests that it names as "first" go first."""

    def __init__(self, recorder: Recorder, experiment: Experiment, mutant: Message, tell: Tell) -> None:
        super().__init__(recorder, experiment, tell)
        self._mutant = mutant
        self._change_imports(mutant)
        gc.disable()  # Until the tests are collected, nearly all that is made is kept.

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._report({"on_import": self._experiment.take_refusal()})
        self._rerunner = Rerunner(self._recorder, session.config, self._experiment)
        gc.freeze()
        gc.enable()
        self._report(self._try_mutant(session))
        return True

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._report({"fate": "lost", "cause": excinfo.exconly().strip().rpartition("\n")[2]})

    def _try_mutant(self, session: pytest.Session) -> Message:
        # Parameters may come from the code, so the tests' names may have changed with it.
        items, skipped = self._recorder.items, set(self._plan["skipped"])
        if first := [name for name in self._mutant["first"] if name in items]:
            result = self._run(first, None)
            if not self._mutant["is_whole"]:
                return result
            if result["fate"] == "caught":
                return {**result, "shortcut": result["ran"]}
        result = self._run([name for name in items if name not in skipped], None)
        if result["fate"] == "caught" and "refusal" in result:  # It ran without the tests before it.
            return {**result, "shortcut": result["ran"]}
        return result if result["fate"] != "survived" or not session.testsfailed else {"fate": "unimportable"}


class LoadedMutantRunner(_MutantRunner):
    """Each mutant's code is swapped into the functions that are loaded."""

    def __init__(self, recorder: Recorder, experiment: Experiment) -> None:
        super().__init__(recorder, experiment, partial(send, recorder.channel))
        self._functions: dict[str, list[FunctionType]] = defaultdict(list)
        self._controls: dict[tuple[str, ...], Message] = {}
        self._catchers = Catchers()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._rerunner = Rerunner(self._recorder, session.config, self._experiment)
        on_import = self._experiment.take_refusal()
        is_whole = self._recorder.items.keys() >= self._plan["baseline"].keys()
        for function in self._recorder.roles.functions():
            if not function.__code__.co_filename.startswith("<"):
                self._functions[function.__globals__["__file__"]].append(function)
        for file in {str(item.path) for item in session.items}:
            statements_in(file)  # Once here, not in each fork.
        gc.freeze()
        for mutant in self._plan["mutants"]:
            if is_whole and not on_import:  # After a refusal, the import may have taken another path.
                result = self._try_mutant(mutant)
            else:
                result = {"fate": "renamed", **({"refusal": on_import} if on_import else {})}
            self._report({"event": "judged", "id": mutant["id"], **result, "ran": None})
        return True

    def _try_mutant(self, mutant: Message) -> Message:
        for file in (file for file in self._functions if self._is_target(file, mutant)):
            _original(file)  # Once here, not in each fork.
        reaching = [*mutant["tests"], *(name for name in mutant["may_reach"] if self._passes([name]))]
        tests = list(dict.fromkeys([*self._catchers.likely(set(reaching)), *reaching]))
        result = self._run(tests, mutant)
        if "ran" not in result:
            return result
        if self._passes(result["ran"]):
            self._catchers.note(result)
            return result
        # These tests fail by themselves even without the fault, so only the whole suite can tell.
        everything = list(self._plan["baseline"])
        control = self._control(everything)
        if control["fate"] != "survived":
            return {**control, "fate": "unrepeatable"}
        result = self._run(everything, mutant)
        is_sound = "refusal" not in result or self._passes(result.get("ran", []))
        return result if is_sound else {**result, "fate": "unrepeatable"}

    def _control(self, tests: list[str]) -> Message:
        if tuple(tests) not in self._controls:
            self._controls[tuple(tests)] = self._run(tests, None)
        return self._controls[tuple(tests)]

    def _passes(self, tests: list[str]) -> bool:
        return self._control(tests) == {"fate": "survived"}

    def _swap(self, mutant: Message) -> bool:
        """Gives loaded functions the mutant's code. False if that cannot stand in for importing it."""
        self._change_imports(mutant)
        for file, functions in self._functions.items():
            if not self._is_target(file, mutant):
                continue
            before, after = _original(file), dict(_by_place(_compiled(file, mutant)))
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


def _source(file: str) -> str:
    """As it was before any mutant was written to it."""
    return _first_read(os.path.realpath(file))


@cache
def _first_read(path: str) -> str:
    return decode_source(Path(path).read_bytes())


def _write(mutant: Message) -> None:
    text = _mutated(mutant["path"], mutant)
    with tokenize.open(mutant["path"]) as stream:
        encoding = stream.encoding
    os.chmod(mutant["path"], os.stat(mutant["path"]).st_mode | 0o200)
    Path(mutant["path"]).write_text(text, encoding)


def _mutated(file: str, mutant: Message) -> str:
    text = _source(file)
    if text != _source(mutant["path"]) or text[mutant["start"] : mutant["end"]] != mutant["old"]:
        raise RuntimeError(f"{file} is not the source that was mutated; reinstall it, or stop editing it")
    return text[: mutant["start"]] + str(mutant["new"]) + text[mutant["end"] :]


@cache
def _original(file: str) -> dict[object, CodeType]:
    return dict(_by_place(_compiled(file, None)))


def _compiled(file: str, mutant: Message | None) -> CodeType:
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
