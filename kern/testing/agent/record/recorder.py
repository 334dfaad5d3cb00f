"""The plugin that tells the supervisor what happens. It observes, and decides no outcome."""

from __future__ import annotations

import os
import re
import sys
import zlib
from collections.abc import Generator
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from ....codec import decode, encode
from ...protocol.events import (
    Broken,
    Collecting,
    Configured,
    Finishing,
    ForgetOutput,
    Listed,
    Recorded,
    SharedFixture,
    Started,
)
from ...protocol.plans import Plan
from ...protocol.records import Loss, Printed, Record, Step
from ..channel import Channel
from ..faults import signals
from ..roles import CODE, Roles
from . import thresholds
from .properties import Properties
from .reach import CallReach, Reach

Wrapper = Generator[None, Any, None]
SMOKE_MARKER = "kern_smoke"
_CARRIED = "kern_record"  # The attribute in which a report brings a record back from a fork.
_MOST_SOFT_TRACEBACKS = 100
_BENCHMARK_PLUGINS = ("pytest_benchmark.", "pytest_codspeed.")
# An experiment must reach each test, keep `tmp_path` in its scratch folder, and write no report.
_FOR_EXPERIMENTS = {
    **dict.fromkeys(["maxfail", "stepwise", "stepwise_skip", "stepwise_reset", "lf", "cacheclear"], False),
    **dict.fromkeys(["basetemp", "xmlpath", "htmlpath", "report_log"]),
    "log_file": os.devnull,
}
_FILE_IN_A_TRACEBACK = re.compile(r'File "(.+)", line |^(\S.*?\.py):\d', re.MULTILINE)
_fstat = os.fstat  # Bound now, since tests patch it.


class Recorder:
    def __init__(self, plan: Plan, channel: Channel) -> None:
        self.plan = plan
        self.channel = channel
        self.properties = Properties()
        self.roles = Roles(Path.cwd(), plan.sources, ["test_*.py", "*_test.py"])
        self.items: dict[str, pytest.Item] = {}  # All that were collected, whether or not they run now.
        self.finished: dict[str, Record] = {}
        self.needs_every_test = False  # For a coverage threshold.
        self._send = channel.send
        self._steps: list[Step] = []
        self._seen = Record()  # Of the test in hand, apart from its steps.
        self._failed_reports: list[pytest.TestReport] = []
        self._retried: pytest.TestReport | None = None
        self._reach: Reach | None = None
        self._fixture_reach: dict[object, Reach] = {}
        self._importing = ExitStack()
        self._reach_kind = Reach
        self._shard = plan.orders.shard
        self._streams = [os.dup(1), os.dup(2)]  # Before pytest captures them.
        self._failures_of_tests: int | None = None

    def _printed_so_far(self) -> ForgetOutput:
        for stream in (sys.__stdout__, sys.__stderr__):
            with suppress(Exception):
                stream.flush()  # type: ignore[union-attr]
        try:
            return ForgetOutput((_fstat(self._streams[0]).st_size, _fstat(self._streams[1]).st_size))
        except OSError:  # A test closed them.
            return ForgetOutput((0, 0))

    def _tracing(self) -> AbstractContextManager[None]:
        return self._reach.tracing() if self._reach else nullcontext()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Wrapper:
        root, here = early_config.rootpath, Path.cwd()
        root = here if root.is_relative_to(here) or not early_config.inipath else root
        self.roles = Roles(root, self.plan.sources, early_config.getini("python_files"))
        self._arrange_coverage(early_config.known_args_namespace)
        if self.plan.reach:
            self._reach = self._reach_kind(self.roles, CODE)
            self._reach.include_loaded()
        self._importing.enter_context(self._tracing())
        outcome = yield
        if outcome.excinfo and not isinstance(error := outcome.excinfo[1], pytest.UsageError):
            name = os.path.relpath(getattr(error, "path", "conftest.py"), early_config.rootpath)
            record = Record(loss=Loss.UNCOLLECTED, signals=tuple(signals(error, "collect", self.roles)))
            self._send(Configured(str(early_config.rootpath), []))
            self._send(self.channel.new_variables(), Recorded(name, record))

    def _arrange_coverage(self, options: Any) -> None:
        """A threshold is on all the tests together. Where it is enforced, one process runs them all."""
        plan = self.plan
        is_no_verdict = plan.is_experiment or plan.needs_lines
        if is_no_verdict or not thresholds.has_threshold(options):
            is_measured = not (is_no_verdict or plan.reach)  # Python has room for one tracer.
        else:
            is_measured = not plan.orders.done and self._shard[0] == 0
            self._shard = (self._shard[0], 1)
            if is_measured and plan.usage:
                self._reach_kind = CallReach
                self.needs_every_test = True
        if not is_measured:
            options.cov_source = []

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Wrapper:
        if getattr(config.option, "help", False):
            raise pytest.UsageError("its help runs no test; see `kern test --help`, or run pytest itself")
        vars(config.option).update(continue_on_collection_errors=True, color="no", showcapture="no")
        if hasattr(config.option, "check_max_tb"):  # pytest-check keeps nothing else of an exception.
            config.option.check_max_tb = _MOST_SOFT_TRACEBACKS
        thresholds.omit_agent(config.pluginmanager.getplugin("_cov"))
        if hasattr(config.option, "numprocesses"):  # xdist's workers would run out of kern's sight.
            vars(config.option).update(numprocesses=0, dist="no", tx=[], distload=False, looponfail=False)
        config.addinivalue_line("markers", f"{SMOKE_MARKER}: passes by not raising; kern does not probe it")
        if self.plan.is_experiment:
            vars(config.option).update(_FOR_EXPERIMENTS)
        self._send(Configured(str(config.rootpath), config.option.file_or_dir))
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True, specname="pytest_make_collect_report")
    def pytest_watch_collection(self, collector: pytest.Collector) -> Wrapper:
        self._send(Collecting(collector.nodeid))
        report = (yield).get_result()
        self._send(Collecting(None))
        if report.skipped:
            record = Record(loss=Loss.SKIPPED_FILE, cause=_reason(report))
        elif report.failed:
            raised = getattr(getattr(report, "call", None), "excinfo", None)
            faults = signals(raised.value, "collect", self.roles) if raised else []
            record = Record(loss=Loss.UNCOLLECTED, signals=tuple(faults), traceback=report.longreprtext)
        elif not report.result and _has_lost_tests(collector):
            cause = "pytest runs no test of a class that has `__init__` or `__new__`; use a fixture"
            record = Record(loss=Loss.IGNORED_CLASS, cause=cause)
        else:
            return
        self._send(self.channel.new_variables(), Recorded(collector.nodeid, record))

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        is_fatal = collector.nodeid in self.plan.orders.fatal_collectors
        return pytest.CollectReport(collector.nodeid, "passed", None, []) if is_fatal else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._importing.close()
        share, shares = self._shard
        ours = [each for each in session.items if zlib.crc32(os.fsencode(each.path.name)) % shares == share]
        self.items = {item.nodeid: item for item in ours}
        done = set(self.plan.orders.done)
        session.items[:] = [item for item in ours if item.nodeid not in done]
        lines = {} if self.plan.orders.mutants else {each.nodeid: each.location[1] for each in session.items}
        self._send(self.channel.new_variables(), Listed(lines, self._reach.by_file() if self._reach else {}))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Wrapper:
        outcome = yield
        if not outcome.excinfo:
            self._failures_of_tests = session.testsfailed
            self._send(self._printed_so_far())

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        self._send(Started(item.nodeid))
        self._steps, self._seen, self._failed_reports = [], Record(), []
        self._reach = self._reach and self._reach_kind(self.roles, CODE)
        outcome = yield
        if outcome.excinfo:
            cause = f"it ended the run with {outcome.excinfo[1]!r}"
            self._send(Recorded(item.nodeid, Record(tuple(self._steps), loss=Loss.DIED, cause=cause)))
            return
        # A plugin made these reports by itself, or failed them after they were made.
        for report in () if _has_failed(self._steps) else self._failed_reports:
            text = report.longreprtext
            self._steps.append(Step(str(report.when), "failed", traceback=text, printed=self._in_words(text)))
        record = self.finished[item.nodeid] = self._record(item)
        if record.has_failed:
            self._send(self.channel.new_variables())
        self._send(self._printed_so_far(), Recorded(item.nodeid, record))

    def _record(self, item: pytest.Item) -> Record:
        seen, reach = self._seen, self._seen.reach
        if self._reach and reach is None:
            for definition in _fixtures(item):
                self._reach.include(self._fixture_reach.get(definition, self._reach))
            reach = self._reach.by_file()
        is_smoke = self.plan.probe and item.get_closest_marker(SMOKE_MARKER) is not None
        return Record(tuple(self._steps), seen.seed, seen.inputs, seen.output, is_smoke, reach)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        for definition in _fixtures(item) if self.plan.orders.fatal_fixtures else ():
            if _fixture_name(definition) in self.plan.orders.fatal_fixtures:
                pytest.fail(
                    f"the fixture {definition.argname} hung or died in an earlier test", pytrace=False
                )

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Wrapper:
        if fixturedef.scope == "function" or self.channel.is_in_a_fork():  # A fork's ends with its test.
            with self._tracing():
                yield
            return
        self._send(SharedFixture(_fixture_name(fixturedef)))
        shared = self._reach and self._fixture_reach.setdefault(
            fixturedef, self._reach_kind(self.roles, CODE)
        )
        with shared.tracing() if shared else nullcontext():
            outcome = yield
        if not outcome.excinfo:
            self._send(SharedFixture(None))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Wrapper:
        self.properties.attach()
        with self._tracing():
            yield
        self._seen = self.properties.take(item) or self._seen

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Wrapper:
        with self._tracing():
            yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Wrapper:
        raised = call.excinfo
        report = (yield).get_result()
        faults = signals(call.excinfo.value, call.when, self.roles) if call.excinfo else []
        said = report.longreprtext if report.failed and not faults else None
        is_replaced = call.excinfo is not raised and not any(each.raised_in for each in faults)
        if report.failed and is_replaced and call.excinfo and call.excinfo.errisinstance(AssertionError):
            # A plugin with soft assertions has put a summary in place of what the test raised, if anything.
            said = str(call.excinfo.value)
            faults = signals(raised.value, call.when, self.roles) if raised else []
        is_violated = any(each.kind == "check" and each.phase == "call" for each in faults)
        is_excused = report.skipped and is_violated and not item.get_closest_marker("xfail")
        is_overruled = (report.passed and faults) or is_excused  # By a plugin. What was raised still stands.
        phase, seconds = call.when, call.duration
        if report.failed or is_overruled:
            printed = None if said is None else self._in_words(said)
            step = Step(phase, "failed", seconds, tuple(faults), report.longreprtext, printed)
        elif report.skipped:
            step = Step(phase, "skipped", seconds, reason=_reason(report))
        elif hasattr(report, "wasxfail"):  # A failure would not have counted, so neither does a pass.
            step = Step(phase, "skipped", seconds, reason=f"passed, but is {_reason(report)}")
        elif phase == "call" and _is_benchmark(item):
            step = Step(phase, "skipped", seconds, reason="a benchmark: it ran, and claims nothing")
        else:
            step = Step(phase, report.outcome, seconds)
        self._steps.append(step)
        if phase == "teardown" and _has_failed(self._steps):
            self._seen = replace(self._seen, output=_output(report))
        if phase == "teardown" and self.channel.is_in_a_fork():
            setattr(report, _CARRIED, encode(self._record(item)))

    def _in_words(self, text: str) -> Printed:
        files = {quoted or bare for quoted, bare in _FILE_IN_A_TRACEBACK.findall(text)}
        return Printed(text, {each: self.roles.of_file(each) for each in files})

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """For attempts that were out of sight: in pytest-forked's process, or inside pytest-retry's hook."""
        if carried := vars(report).pop(_CARRIED, None):
            self._seen = decode(Record, carried)
            self._steps = list(self._seen.steps)
        elif report.when not in ("setup", "call", "teardown"):  # pytest-forked, of a fork that died.
            self._steps.append(Step("call", "failed", traceback=report.longreprtext, has_died=True))
            self._seen = replace(self._seen, output=_output(report))
        elif report.failed:
            self._failed_reports.append(report)
        elif report.outcome not in ("passed", "skipped"):
            self._retried = report
        elif report is self._retried and report.passed:  # pytest-retry edits the report, and logs it again.
            self._steps += [Step("setup", "passed"), Step("call", "passed", report.duration)]

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        sources = self.roles.source_files() if self.plan.reach else []
        objection = thresholds.shortfall(session.config.pluginmanager.getplugin("_cov"))
        if not objection and self._failures_of_tests not in (None, session.testsfailed):
            objection = "a plugin failed the run after its last test"
        stopped = str(session.shouldfail or session.shouldstop or "")
        self._send(Finishing(stopped, tuple(sources), objection))

    def pytest_internalerror(self, excrepr: object) -> None:
        self._send(Broken(str(excrepr)))


def _has_lost_tests(collector: Any) -> bool:
    """Pytest only warns of these. A base class is exempt, since its subclasses run them."""
    if type(collector) is not pytest.Class:
        return False
    kind = collector.obj
    is_own = kind.__module__ == collector.module.__name__ and not type.__subclasses__(kind)
    is_refused = kind.__init__ is not object.__init__ or kind.__new__ is not object.__new__
    has_tests = any(collector.istestfunction(each, name) for name, each in vars(kind).items())
    return bool(is_own and is_refused and has_tests and getattr(kind, "__test__", True))


def _is_benchmark(item: pytest.Item) -> bool:
    """By the fixture's class, since a project may have a fixture of its own called `benchmark`."""
    fixtures = getattr(item, "funcargs", {}).values()
    return any(str(type(each).__module__).startswith(_BENCHMARK_PLUGINS) for each in fixtures)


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


def _has_failed(steps: list[Step]) -> bool:
    return any(step.outcome == "failed" for step in steps)


def _output(report: pytest.TestReport) -> str:
    return "\n".join(f"--- {title}\n{_ends(text)}" for title, text in report.sections)


def _ends(text: str, most: int = 100_000) -> str:
    return text if len(text) <= 2 * most else f"{text[:most]}\n...\n{text[-most:]}"
