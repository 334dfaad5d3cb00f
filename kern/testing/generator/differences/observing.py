"""One revision, imported, and all that a caller could see of one call of it."""

from __future__ import annotations

import ast
import builtins
import importlib
import importlib.util
import io
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from time import process_time
from types import FrameType, ModuleType
from typing import Any, NamedTuple

from ....python.rulings import RAISED, RETURNED, TOO_LARGE, TOO_SLOW, UNDECIDED
from ...agent.contracts.callees import CalleeChecks
from ...agent.experiment import Experiment
from ...agent.roles import Roles
from ...evaluator.exits import is_exhaustion, is_explicit
from ...protocol.contracts import Described
from ...protocol.differences import Revision, Trial
from ..guards import TooSlow, settle_in
from ..imports import import_from_source
from ..search.trials import UNBUILT
from .chance import Chance, with_sets_in_order
from .expressions import is_small
from .pictures import Camera, Picture, TooLarge

LINES_IN_A_FILE = 1_000_000  # A line's number is added to that many times its file's.
ENDLESS = "RecursionError"  # On small arguments, it is no matter of the size of the stack.
_SECONDS_TO_WAIT, _LONGEST_OUTPUT = 4.0, 100_000
_OF_THE_MACHINE = (ImportError, OSError, EOFError)
_NOTHING = Picture({}, [])


class Observation(NamedTuple):
    ending: str
    reason: str = ""  # With `RAISED`, the exception's class.
    before: Picture = _NOTHING  # Arguments and watched globals.
    after: Picture = _NOTHING  # With the result.
    printed: tuple[str, str] = ("", "")
    edges: frozenset[tuple[int, int]] = frozenset()
    lines: int = 0
    touched: frozenset[str] = frozenset()  # Globals that it changed, or that its result shares.
    is_changing: bool = False  # Whether it changed any.
    seconds: float = 0.0  # Of CPU.
    is_lost: bool = False  # Whether its process died.


class Observer:
    """Making one imports the revision. With no `chance`, its code runs as it is."""

    def __init__(
        self,
        revision: Revision,
        experiment: Experiment,
        chance: Chance | None,
        renamed: dict[str, str] | None = None,
        callees: list[Described] | None = None,
    ) -> None:
        self._chance = chance
        self._numbers = {file: place + 1 for place, file in enumerate(revision.files)}
        self.roles = Roles(Path(revision.root), [revision.root], ())
        import_from_source(self.roles, self._read)
        self.callees = CalleeChecks(callees or [], self.roles)
        self.is_projects = cache(self.callees.is_projects)
        self._camera = Camera(cache(self._is_projects_class), revision.root, renamed or {})
        self._streams = [io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace") for _ in range(2)]
        sys.stdout, sys.stderr = self._streams
        logging.disable(logging.CRITICAL)
        _enter(revision)
        self.greeting: dict[str, str] = {}  # Why some modules are of no use.
        self.modules: dict[str, ModuleType] = {}
        for name, path in revision.modules.items():
            try:
                self.modules[name] = _imported(name, path)
            except BaseException as problem:
                self.greeting[name] = f"its module could not be imported: {problem!r}"
            if refusal := experiment.take_refusal():
                self.greeting[name] = (
                    f"importing its module tried to {refusal.action}, which confinement refuses"
                )

    def _read(self, data: bytes, path: str) -> object:
        return with_sets_in_order(ast.parse(data, path)) if self._chance and path in self._numbers else data

    def _is_projects_class(self, kind: type) -> bool:
        return self.is_projects(
            getattr(sys.modules.get(kind.__module__), "__dict__", {}).get("__file__") or ""
        )

    def settle_in(self) -> None:
        settle_in()
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        sys.stdout, sys.stderr = self._streams

    def scope(self, module: str, imports: dict[str, str]) -> dict[str, Any]:
        """A name that is not where `imports` has it, having moved, is the module's."""
        found = dict(vars(self.modules[module]))
        for name, origin in imports.items():
            home, _, attribute = origin.partition(":")
            with suppress(ImportError, AttributeError):
                source = sys.modules.get(home) or importlib.import_module(home)
                found[name] = getattr(source, attribute) if attribute else source
        return found

    @contextmanager
    def limited(self, seconds: float, seed: int = 0) -> Iterator[None]:
        """Past that much CPU, the process dies. No handler runs, which could fail a confined system call."""
        if self._chance:
            self._chance.reseed(seed)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        signal.setitimer(signal.ITIMER_REAL, seconds + _SECONDS_TO_WAIT)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.setitimer(signal.ITIMER_REAL, 0)

    def observe(
        self, module: str, expression: str, trial: Trial, variables: list[str], limits: tuple[int, float, int]
    ) -> Observation:
        """`variables` are the globals that it may touch. `limits` are lines, seconds and a seed."""
        started, tracer = process_time(), _Tracer(self._numbers, self.is_projects, limits[0])
        try:
            with self.limited(*limits[1:]):
                found = self._observed(
                    self.scope(module, trial.imports), expression, trial, variables, tracer
                )
        except TooSlow:
            found = Observation(TOO_SLOW)
        except (TooLarge, MemoryError, RecursionError) as problem:
            found = Observation(TOO_LARGE, f"it met {type(problem).__name__}")
        except Exception as problem:
            found = Observation(UNDECIDED, f"its values could not be read: {problem!r}")
        finally:
            sys.settrace(None)
        return found._replace(
            edges=frozenset(tracer.edges), lines=tracer.lines, seconds=process_time() - started
        )

    def _observed(
        self, scope: dict[str, Any], expression: str, trial: Trial, variables: list[str], tracer: _Tracer
    ) -> Observation:
        at_first = _states(scope, variables)
        try:
            sys.settrace(tracer.on_call)
            for name, text in trial.values.items():
                scope[name] = eval(text, scope)
        except (Exception, SystemExit) as unbuilt:
            return Observation(UNBUILT, repr(unbuilt), is_changing=_states(scope, variables) != at_first)
        finally:
            sys.settrace(None)
        names = [*trial.values, *trial.watched]
        before, states = self._camera.picture(_values(scope, names), False), _states(scope, variables)
        tracer.begin()
        self._printed()
        ending, reason, result = RETURNED, "", {}
        try:
            sys.settrace(tracer.on_call)
            result["result"] = eval(_compiled(expression), scope)
        except (Exception, SystemExit) as problem:
            if isinstance(problem, RecursionError) and is_small(trial):
                return Observation(RAISED, ENDLESS, before)
            if is_exhaustion(problem):
                return Observation(TOO_LARGE, f"it met {type(problem).__name__}", before)
            ending, reason = RAISED, self._camera.name_of(type(problem))
            if is_explicit(problem, self.is_projects):
                tracer.troubles = [each for each in tracer.troubles if each is not problem]
        after = self._camera.picture({**result, **_values(scope, names)}, True)
        if sys.gettrace() is None:  # An exception in a trace function ends the tracing.
            return Observation(TOO_SLOW)
        sys.settrace(None)
        if tracer.troubles:
            return Observation(UNDECIDED, f"it met {type(tracer.troubles[0]).__name__}")
        at_last = _states(scope, variables)
        touched = {name for name in variables if states.get(name) != at_last.get(name)}
        touched |= {
            name for name, value in _values(scope, variables).items() if id(value) in self._camera.seen
        }
        return Observation(
            ending,
            reason,
            before,
            after,
            self._printed(),
            touched=frozenset(touched),
            is_changing=at_first != at_last,
        )

    def _printed(self) -> tuple[str, str]:
        """Since this was last called."""
        found = []
        for stream in self._streams:
            stream.seek(0)
            found.append(self._camera.steady(stream.read(_LONGEST_OUTPUT)))
            stream.seek(0)
            stream.truncate()
        return found[0], found[1]

    def origins(self, module: str, imports: dict[str, str], names: list[str]) -> list[tuple[str, str, str]]:
        """For each of the names that is no built-in: its module, its name there if any, and the name."""
        scope, found = self.scope(module, imports), []
        for name in (each for each in names if each not in scope and each not in vars(builtins)):
            homes = (e for e in list(sys.modules) if isinstance(vars(sys.modules[e] or sys).get(name), type))
            found += [(each, name, name) for each in sorted(homes, key=lambda e: (e[0] == "_", len(e)))[:1]]
        for name in (each for each in names if each in scope):
            own = f"{getattr(scope[name], '__module__', '')}:{name}" if isinstance(scope[name], type) else ""
            home, _, attribute = imports.get(name, own).partition(":")
            places = [home.partition(".")[0].lstrip("_"), home]
            origins = [e for e in places if getattr(sys.modules.get(e), attribute, None) is scope[name]]
            if isinstance(scope[name], ModuleType):
                found.append((scope[name].__name__, "", name))
            else:
                found.append((origins[0], attribute, name) if origins else (module, name, name))
        return found

    def passes(self, test: str, seconds: float) -> bool:
        """Pytest takes longer to import than all else here, so what a test needs of it is imitated."""
        sys.modules.setdefault("pytest", pytest := ModuleType("pytest"))
        vars(pytest).update(raises=_Raises)
        namespace: dict[str, Any] = {}
        try:
            with self.limited(seconds):
                exec(test, namespace)
                list(namespace.values())[-1]()
        except BaseException:
            return False
        return True


class _Raises:
    def __init__(self, expected: type[BaseException]) -> None:
        self._expected = expected

    def __enter__(self) -> _Raises:
        return self

    def __exit__(self, kind: type | None, *_: object) -> bool:
        self.type = kind
        if kind is None:
            raise AssertionError
        return issubclass(kind, self._expected)


class _Tracer:
    def __init__(self, numbers: dict[str, int], is_projects: Callable[[str], bool], most_lines: int) -> None:
        self._numbers, self._is_projects, self._most_lines = numbers, is_projects, most_lines
        self.lines = 0
        self.edges: set[tuple[int, int]] = set()  # A call enters from 0, and leaves for a negative number.
        self.troubles: list[BaseException] = []  # Whatever follows one speaks of the machine, even if caught.

    def begin(self) -> None:
        """The arguments are built."""
        self.edges.clear()

    def on_call(self, frame: FrameType, _event: str, _argument: object) -> Any:
        if not self._is_projects(file := frame.f_code.co_filename):
            return None
        start, last, edges = self._numbers.get(file, 0) * LINES_IN_A_FILE, 0, self.edges

        def on_line(frame: FrameType, event: str, argument: Any) -> Any:
            nonlocal last
            self.lines += 1
            if self.lines > self._most_lines:
                raise TooSlow(False)
            if event == "line":
                edges.add((last, last := start + frame.f_lineno))
            else:
                edges.add((last, -1))
                if event == "exception" and issubclass(argument[0], _OF_THE_MACHINE):
                    self.troubles.append(argument[1])
            return on_line

        return on_line


@cache
def _compiled(expression: str) -> Any:
    return compile(expression, "<call>", "eval")


def _values(scope: dict[str, Any], names: list[str]) -> dict[str, object]:
    found = {}
    for name in names:
        with suppress(NameError, AttributeError):  # Only the other revision has it.
            found[name] = eval(_compiled(name), scope)
    return found


def _states(scope: dict[str, Any], variables: list[str]) -> dict[str, str]:
    """Cheaper than pictures, and enough to tell which may have changed."""
    found = {}
    for name, value in _values(scope, variables).items():
        with suppress(Exception):
            found[name] = repr((value, getattr(value, "__dict__", None)))
    return found


def _enter(revision: Revision) -> None:
    """The working folder is the new revision's for both, so that they find the same files."""
    here = os.getcwd()
    inside = [each for each in map(os.path.realpath, sys.path) if Path(each).is_relative_to(here)]
    own = [each for each in inside if "site-packages" not in each and not each.startswith(sys.base_prefix)]
    moved = [os.path.normpath(os.path.join(revision.root, os.path.relpath(each, here))) for each in own]
    others = [each for each in sys.path if os.path.realpath(each) not in own]
    sys.path[:] = [*revision.import_roots, *moved, revision.root, *others, os.path.join(revision.root, "src")]


def _imported(name: str, path: str) -> ModuleType:
    """A file of another name is imported under this one, which is the other version's."""
    loaded = getattr(sys.modules.get(name), "__file__", None)
    if "." not in name and loaded != path:  # It may be named like a module that kern has loaded.
        sys.modules.pop(name, None)
    if "." in name and name.rpartition(".")[2] in (Path(path).stem, Path(path).parent.name):
        module = importlib.import_module(name)
        if not os.path.samefile(getattr(module, "__file__", None) or "/", path):
            raise ImportError(f"the name {name} leads to {getattr(module, '__file__', 'a built-in')}")
    elif loaded != path:
        spec: Any = importlib.util.spec_from_file_location(name, path, loader=SourceFileLoader(name, path))
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]
