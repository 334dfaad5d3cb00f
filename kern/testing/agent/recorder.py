"""The plugin that tells the supervisor what happens. It observes, and judges nothing."""

from __future__ import annotations

import os
import zlib
from collections.abc import Generator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from typing import Any

import pytest

from .channel import Message, send
from .faults import signals
from .properties import Properties
from .reach import Reach
from .roles import CODE, Roles

Wrapper = Generator[None, Any, None]
SMOKE_MARKER = "kern_smoke"
_getpid = os.getpid


class Recorder:
    def __init__(self, plan: Message, channel: int) -> None:
        self.plan = plan
        self.channel = channel
        self.properties = Properties()
        self.roles = Roles(Path.cwd(), plan["sources"], ["test_*.py", "*_test.py"])
        self.items: dict[str, pytest.Item] = {}  # All that were collected, whether or not they run now.
        self.finished: dict[str, Message] = {}
        self._process = _getpid()
        self._steps: list[Message] = []
        self._seen: Message = {}
        self._reach: Reach | None = None
        self._fixture_reach: dict[object, Reach] = {}
        self._importing = ExitStack()

    def _send(self, event: str, **rest: object) -> None:
        if _getpid() != self._process:  # A test forked, and its child ran on into pytest.
            os._exit(0)
        send(self.channel, {"event": event, **rest})

    def _tracing(self) -> AbstractContextManager[None]:
        return self._reach.tracing() if self._reach else nullcontext()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Wrapper:
        root, here = early_config.rootpath, Path.cwd()
        root = here if root.is_relative_to(here) or not early_config.inipath else root
        self.roles = Roles(root, self.plan["sources"], early_config.getini("python_files"))
        if self.plan["reach"] or self.plan.get("mutants"):
            early_config.known_args_namespace.cov_source = []  # Python has room for one tracer.
        if self.plan["reach"]:
            self._reach = Reach(self.roles, CODE)
            self._reach.include_loaded()
        self._importing.enter_context(self._tracing())
        outcome = yield
        if outcome.excinfo and not isinstance(error := outcome.excinfo[1], pytest.UsageError):
            name = os.path.relpath(getattr(error, "path", "conftest.py"), early_config.rootpath)
            faults = signals(error, "collect", self.roles)
            self._send("uncollected", id=name, root=str(early_config.rootpath), faults=faults)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Wrapper:
        if getattr(config.option, "help", False):
            raise pytest.UsageError("its help runs no test; see `kern test --help`, or run pytest itself")
        vars(config.option).update(continue_on_collection_errors=True, color="no")
        if hasattr(config.option, "numprocesses"):  # xdist's workers would run out of kern's sight.
            vars(config.option).update(numprocesses=0, dist="no", tx=[], distload=False, looponfail=False)
        config.addinivalue_line("markers", f"{SMOKE_MARKER}: passes by not raising; kern does not probe it")
        self._send("configured", root=str(config.rootpath), paths=config.option.file_or_dir)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True, specname="pytest_make_collect_report")
    def pytest_watch_collection(self, collector: pytest.Collector) -> Wrapper:
        self._send("collecting", id=collector.nodeid)
        report = (yield).get_result()
        self._send("collected")
        if report.skipped:
            self._send("uncollected", id=collector.nodeid, skipped=_reason(report))
        elif report.failed:
            raised = getattr(getattr(report, "call", None), "excinfo", None)
            faults = signals(raised.value, "collect", self.roles) if raised else []
            self._send("uncollected", id=collector.nodeid, faults=faults, traceback=report.longreprtext)
        elif not report.result and _has_lost_tests(collector):
            cause = "pytest runs no test of a class that has `__init__` or `__new__`; use a fixture"
            self._send("uncollected", id=collector.nodeid, refused=cause)

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        is_fatal = collector.nodeid in self.plan["fatal_collectors"]
        return pytest.CollectReport(collector.nodeid, "passed", None, []) if is_fatal else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._importing.close()
        share, shares = self.plan["shard"]
        ours = [each for each in session.items if zlib.crc32(os.fsencode(each.path.name)) % shares == share]
        self.items = {item.nodeid: item for item in ours}
        done = set(self.plan["done"])
        session.items[:] = [item for item in ours if item.nodeid not in done]
        self._send(
            "listed",
            tests={}
            if self.plan.get("mutants")
            else {item.nodeid: item.location[1] for item in session.items},
            reach=self._reach and self._reach.to_message(),
        )

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        self._send("started", id=item.nodeid)
        self._steps, self._seen = [], {}
        self._reach = self._reach and Reach(self.roles, CODE)
        outcome = yield
        if outcome.excinfo:
            self._send("left", id=item.nodeid, cause=repr(outcome.excinfo[1]), steps=self._steps)
            return
        record = {"steps": self._steps, **self._seen}
        if self.plan["probe"] and item.get_closest_marker(SMOKE_MARKER):
            record["is_smoke"] = True
        if self._reach:
            for definition in _fixtures(item):
                self._reach.include(self._fixture_reach.get(definition, self._reach))
            record["reach"] = self._reach.to_message()
        self.finished[item.nodeid] = record
        self._send("finished", id=item.nodeid, **record)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        for definition in _fixtures(item) if self.plan["fatal_fixtures"] else ():
            if _fixture_name(definition) in self.plan["fatal_fixtures"]:
                pytest.fail(
                    f"the fixture {definition.argname} hung or died in an earlier test", pytrace=False
                )

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Wrapper:
        if fixturedef.scope == "function":
            with self._tracing():
                yield
            return
        self._send("fixture", name=_fixture_name(fixturedef))
        shared = self._reach and self._fixture_reach.setdefault(fixturedef, Reach(self.roles, CODE))
        with shared.tracing() if shared else nullcontext():
            outcome = yield
        if not outcome.excinfo:
            self._send("fixture", name=None)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Wrapper:
        self.properties.attach()
        with self._tracing():
            yield
        self._seen.update(self.properties.take(item))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Wrapper:
        with self._tracing():
            yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Wrapper:
        report = (yield).get_result()
        faults = signals(call.excinfo.value, call.when, self.roles) if call.excinfo else []
        is_violated = any(each["kind"] == "check" and each["phase"] == "call" for each in faults)
        is_excused = report.skipped and is_violated and not item.get_closest_marker("xfail")
        is_overruled = (report.passed and faults) or is_excused  # By a plugin. What was raised still stands.
        step = {
            "phase": call.when,
            "outcome": "failed" if is_overruled else report.outcome,
            "seconds": call.duration,
        }
        if report.failed or is_overruled:
            step.update(faults=faults, traceback=report.longreprtext)
        elif report.skipped:
            step["reason"] = _reason(report)
        elif hasattr(report, "wasxfail"):  # A failure would not have counted, so neither does a pass.
            step.update(outcome="skipped", reason=f"passed, but is {_reason(report)}")
        if call.when == "teardown" and report.sections:
            self._seen["output"] = "\n".join(f"--- {title}\n{_ends(text)}" for title, text in report.sections)
        self._steps.append(step)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        sources = self.roles.source_files() if self.plan["reach"] else []
        self._send("finishing", stopped=str(session.shouldfail or session.shouldstop or ""), sources=sources)

    def pytest_internalerror(self, excrepr: object) -> None:
        self._send("broken", traceback=str(excrepr))


def _has_lost_tests(collector: Any) -> bool:
    """Pytest only warns of these. A base class is spared, since its subclasses run them."""
    if type(collector) is not pytest.Class:
        return False
    kind = collector.obj
    is_own = kind.__module__ == collector.module.__name__ and not type.__subclasses__(kind)
    is_refused = kind.__init__ is not object.__init__ or kind.__new__ is not object.__new__
    has_tests = any(collector.istestfunction(each, name) for name, each in vars(kind).items())
    return bool(is_own and is_refused and has_tests and getattr(kind, "__test__", True))


def _fixtures(item: pytest.Item) -> list[Any]:
    by_name = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    return [definition for definitions in by_name.values() for definition in definitions]


def _fixture_name(definition: Any) -> str:
    return f"{definition.baseid}::{definition.argname}"


def _reason(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return f"expected to fail: {report.wasxfail or 'no reason given'}"
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longrepr
    return str(reason).removeprefix("Skipped: ")


def _ends(text: str, most: int = 100_000) -> str:
    return text if len(text) <= 2 * most else f"{text[:most]}\n...\n{text[-most:]}"
