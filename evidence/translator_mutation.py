"""Tries each bug of the translator's modules against their own tests, for self_mutation.py.

There are too many for `kern mutate`, which also cannot tell what reaches a model that is read as source.
Here each bug gets a fork of one pytest session, the likeliest tests come first, and the first failure
settles it. Every limit is in CPU time. It writes each bug to its file, so it runs in a copy of the project.
"""

import ast
import gc
import hashlib
import json
import mmap
import os
import resource
import signal
import sys
import time
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, partial
from itertools import zip_longest
from pathlib import Path
from types import CodeType, FunctionType
from unittest.mock import patch

import coverage
import pytest
from _pytest.runner import runtestprotocol

from evidence.harmless_bugs import harmless
from kern.mutation.mutants import LAMBDA, Mutant, mutants_of
from kern.testing.agent.mutate.mutants import _by_place

FATES = {0: "survived", 10: "caught", 11: "crashed", -signal.SIGPROF: "looped"}  # By a fork's exit code.
_CAUGHT, _CRASHED = 10, 11
_OPTIONS = ["-q", "--tb=line", "--assert=plain", "-p", "no:cacheprovider", "-p", "no:xdist"]
# A test is cut off after this much, and this many times what it took with no bug.
_LEAST_SECONDS, _SLOWDOWN = 1.0, 5
_TESTS = ["tests/python", "tests/checking"]
_MOST_BYTES = 3 << 30
_CACHED = type(cache(len))
_ON_IMPORT = ""  # The context of what runs outside any test.


def described(mutant: Mutant) -> str:
    """The function, and the line as the bug leaves it."""
    return f"{mutant.function}: {mutant.diff.splitlines()[-1][1:].strip()}".removeprefix(": ")


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:10]


def is_drawn(mutant: Mutant, one_in: int, seed: str) -> bool:
    """By the bug's text, so that edits elsewhere keep the sample."""
    return int(_digest(seed, mutant.path, described(mutant)), 16) % one_in == 0


class _Trial:
    """Runs tests in a fork, which ends at the first failure."""

    def __init__(self, seconds: dict[str, float]) -> None:
        self._seconds = seconds
        self._place = memoryview(mmap.mmap(-1, 4)).cast("i")
        self._tests: list[str] = []

    def run(self, tests: list[str], work: Callable[[], object]) -> tuple[str, str]:
        """The fate, and the test that settled it."""
        self._tests, self._place[0] = tests, 0
        if not (child := os.fork()):
            try:
                resource.setrlimit(resource.RLIMIT_AS, (_MOST_BYTES, _MOST_BYTES))
                signal.setitimer(signal.ITIMER_PROF, 30)
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
                work()
            finally:
                os._exit(_CRASHED)
        return FATES.get(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), "crashed"), tests[self._place[0]]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        named = {each.nodeid: each for each in session.items}
        items = [named.get(each) for each in self._tests]  # A bug may change the names of parameters.
        items = [each for each in items if each]
        for item, following in zip_longest(items, items[1:]):
            self._place[0] = self._tests.index(item.nodeid)
            signal.setitimer(signal.ITIMER_PROF, _LEAST_SECONDS + _SLOWDOWN * self._seconds[item.nodeid])
            runtestprotocol(item, log=False, nextitem=following)
        os._exit(_CRASHED if session.testsfailed else 0)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        if call.excinfo:
            is_check = call.excinfo.errisinstance((AssertionError, pytest.fail.Exception))
            os._exit(_CAUGHT if is_check else _CRASHED)


class _Campaign:
    def __init__(
        self, keep: Path, patience: float, drawn: Callable[[Mutant], bool], modules: list[str]
    ) -> None:
        self._keep, self._patience, self._drawn, self._modules = keep, patience, drawn, modules
        self._seconds: dict[str, float] = {}
        self._reaching: dict[tuple[str, int], set[str]] = defaultdict(set)
        self._test = _ON_IMPORT
        self._trial = _Trial(self._seconds)
        self._tracer = coverage.Coverage(
            data_file=None, config_file=False, include=[f"kern/{each}.py" for each in modules]
        )
        self._tracer.start()
        self._reasons = tomllib.loads(Path("evidence/survivors.toml").read_text())
        self._old: set[str] = set()  # The tests of the last run on this module.
        self._collected: set[str] = set()

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._collected.add(item.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._session = session
        self._trace()
        self._functions = [each for each in gc.get_objects() if type(each) is FunctionType]
        gc.freeze()
        for module in self._modules:
            self._mutate(module)
        return True

    def _trace(self) -> None:
        """Finds what each test costs, and which lines it runs or lowers."""
        from kern.python.lower import statements

        def noting(cx, node, lower=statements._statement):
            path = f"{getattr(cx.frame.module, 'name', '')}".replace(".", "/") + ".py"
            self._reaching[path, node.lineno].add(self._test)
            lower(cx, node)

        items = self._session.items
        with patch.object(statements, "_statement", noting):
            for item, following in zip_longest(items, items[1:]):
                self._test = item.nodeid
                self._tracer.switch_context(item.nodeid)
                start = time.process_time()
                reports = runtestprotocol(item, log=False, nextitem=following)
                if any(each.failed for each in reports):
                    sys.exit(f"{item.nodeid} fails with no bug")
                if all(each.passed for each in reports):
                    self._seconds[item.nodeid] = time.process_time() - start
        self._tracer.stop()
        data = self._tracer.get_data()
        for file in data.measured_files():
            for line, tests in data.contexts_by_lineno(file).items():
                self._reaching[os.path.relpath(file), line].update(tests)

    def _mutate(self, module: str) -> None:
        """A catch holds while its function and its test stay. An unexplained miss gets other tests."""
        path, kept = Path(f"kern/{module}.py"), self._keep / f"{module.replace('/', '.')}.json"
        text, start = path.read_text(), sum(os.times()[:4])
        earlier = json.loads(kept.read_text()) if kept.exists() else {}
        listed = kept.with_suffix(".tests")
        self._old = set(listed.read_text().split()) if listed.exists() else set()
        rows, spans = text.split("\n"), _function_spans(text)
        found: dict[str, dict] = {}
        catchers: dict[str, list[str]] = defaultdict(list)  # By function, the latest first.
        mutants = list(filter(self._drawn, mutants_of(str(path), text)))
        spared = harmless(text, mutants)
        for mutant in mutants:
            span = next((each for each in spans if mutant.line in each), mutant.statement)
            key = _digest(*rows[span[0] - 1 : span[-1]], str(mutant.line - span[0]), described(mutant))
            bug = earlier.get(key)
            if mutant in spared:
                bug = {"fate": "harmless", "test": None, "passed": []}
            elif not bug or not self._is_settled(bug, module):
                likely = [*catchers[mutant.function][:4], *catchers[_ON_IMPORT][:2]]
                bug = self._try(
                    mutant, text, self._ordered(mutant, span, likely), bug["passed"] if bug else []
                )
            if bug["test"]:
                for each in (mutant.function, _ON_IMPORT):
                    catchers[each] = list(dict.fromkeys([bug["test"], *catchers[each]]))
            found[key] = bug | {"bug": described(mutant), "line": mutant.line}
        kept.write_text(json.dumps(found))
        listed.write_text(" ".join(map(_version, self._seconds)))
        fates = dict(Counter(each["fate"] for each in found.values()))
        print(module, fates, f"{sum(os.times()[:4]) - start:.0f} s", flush=True)

    def _is_settled(self, bug: dict, module: str) -> bool:
        return bug["test"] in self._collected if bug["test"] else bug["bug"] in self._reasons.get(module, ())

    def _reach(self, path: str, lines: range) -> set[str]:
        return set().union(*(self._reaching.get((path, line), ()) for line in lines))

    def _is_early(self, mutant: Mutant) -> bool:
        """Whether it acts while modules are imported."""
        runs = _ON_IMPORT in self._reach(mutant.path, mutant.statement)
        return not mutant.function or (runs and not mutant.function.endswith(LAMBDA))

    def _ordered(self, mutant: Mutant, span: range, likely: list[str]) -> list[str]:
        """The tests that reach it: new ones first, and then those most about its function and its module."""
        whole = range(1, Path(mutant.path).read_text().count("\n") + 1)
        reaching = self._reach(mutant.path, whole if self._is_early(mutant) else mutant.statement)
        near, far = self._interest(mutant.path, span), self._interest(mutant.path, whole)

        def rank(test: str) -> tuple[bool, bool, float]:
            interest = (5 * near[test] + far[test]) / (self._seconds[test] + 0.02)
            return test not in likely, _version(test) in self._old, -interest

        return sorted(sorted(reaching & self._seconds.keys()), key=rank)

    @cache  # noqa: B019
    def _interest(self, path: str, lines: range) -> Counter[str]:
        """The tests that reach a line share one point."""
        found = Counter[str]()
        for tests in filter(None, (self._reaching.get((path, line)) for line in lines)):
            found.update(dict.fromkeys(tests, 1 / len(tests)))
        return found

    def _try(self, mutant: Mutant, text: str, reaching: list[str], passed: list[str]) -> dict:
        tests, seconds, tried = [], 0.0, set(passed)
        for test in reaching:
            if _version(test) not in tried and seconds < self._patience:
                tests.append(test)
                seconds += self._seconds[test]
        fate = "survived" if reaching else "unreached"
        if tests:
            changed = text[: mutant.start] + mutant.new + text[mutant.end :]
            swaps = None if self._is_early(mutant) else self._swaps(mutant.path, text, changed)
            work = (
                partial(self._imported, tests)
                if swaps is None
                else partial(self._swapped, mutant.path, swaps)
            )
            Path(mutant.path).write_text(changed)
            fate, test = self._trial.run(tests, work)
            Path(mutant.path).write_text(text)
            if fate != "survived":
                if not self._passes_alone(test, is_imported=swaps is None):
                    sys.exit(f"{test} fails by itself with no bug")
                return {"fate": fate, "test": test, "passed": []}
        passed = [each for each in map(_version, reaching) if each in tried] + list(map(_version, tests))
        return {"fate": "unfinished" if len(passed) < len(reaching) else fate, "test": None, "passed": passed}

    @cache  # noqa: B019
    def _passes_alone(self, test: str, is_imported: bool) -> bool:
        work = partial(self._imported, [test]) if is_imported else self._in_this_session
        return self._trial.run([test], work)[0] == "survived"

    @cache  # noqa: B019
    def _holding(self, path: str, text: str) -> list[tuple[FunctionType, object]]:
        """The module's loaded functions, each with the place of its code."""
        places = {code: place for place, code in _by_place(_compiled(path, text))}
        own = (each for each in self._functions if each.__code__.co_filename == os.path.abspath(path))
        return [(each, places[each.__code__]) for each in own]

    def _swaps(self, path: str, text: str, changed: str) -> dict[FunctionType, CodeType] | None:
        """The new code of each loaded function, or None if one cannot take it."""
        codes = dict(_by_place(_compiled(path, changed)))
        swaps = {function: codes[place] for function, place in self._holding(path, text) if place in codes}
        fits = all(code.co_freevars == function.__code__.co_freevars for function, code in swaps.items())
        return swaps if fits else None

    def _swapped(self, path: str, swaps: dict[FunctionType, CodeType]) -> None:
        for function, code in swaps.items():
            function.__code__ = code
        # Any cache may hold what the right code gave. That of the models is slow to fill.
        is_library = "/models/" in path or path.endswith("/library.py")
        for name, module in list(sys.modules.items()):
            if name.startswith("kern.python") and (is_library or name != "kern.python.library"):
                for each in vars(module).values():
                    if isinstance(each, _CACHED) and each.__module__ == name:
                        each.cache_clear()
        self._in_this_session()

    def _in_this_session(self) -> None:
        self._session.config.pluginmanager.register(self._trial)
        self._trial.pytest_runtestloop(self._session)

    def _imported(self, tests: list[str]) -> None:
        # All of kern, since a module that stayed would hold the old classes and fail on the new.
        for name in [each for each in sys.modules if each.partition(".")[0] in ("kern", "tests", "evidence")]:
            del sys.modules[name]
        files = dict.fromkeys(each.partition("::")[0] for each in tests)
        pytest.main([*_OPTIONS, *files], [self._trial])


def _compiled(path: str, text: str) -> CodeType:
    return compile(text, os.path.abspath(path), "exec", dont_inherit=True)


def _function_spans(text: str) -> list[range]:
    """The outer ones first."""
    functions = (each for each in ast.walk(ast.parse(text)) if isinstance(each, ast.FunctionDef))
    return [range(each.lineno, each.end_lineno + 1) for each in functions]


@cache
def _version(test: str) -> str:
    """Other tests have their cases in their names."""
    return _digest(test, Path("tests/support/library_table.py").read_text() if "/models/" in test else "")


if __name__ == "__main__":
    _, keep, one_in, seed, patience, left_out, *modules = sys.argv
    campaign = _Campaign(
        Path(keep), float(patience), partial(is_drawn, one_in=int(one_in), seed=seed), modules
    )
    sys.exit(pytest.main([*_OPTIONS, "--capture=no", "-k", f"not ({left_out})", *_TESTS], [campaign]))
