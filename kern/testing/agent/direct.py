"""Running a plain test without pytest's hooks and reports, which cost more than most tests do.

This second runner is here for speed alone. Without it, a suite of some 500 quick tests takes about a quarter
more CPU time to probe, and as much more to mutate.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import pytest
from _pytest import threadexception, tmpdir

_HOOKS = ("setup", "call", "teardown", "makereport")
# Their hooks do nothing for a plain test, or nothing that a second run needs.
_IDLE_PLUGINS = (
    "_pytest",
    __name__.partition(".")[0],
    "_hypothesis_pytestplugin",
    "pytest_cov",
    "pytest_timeout",
)
_PLAIN_ITEMS = ("_pytest.python", "_pytest.unittest", "_pytest.doctest")
_MARKS_OF_HOOKS = {"skip", "skipif", "xfail", "hypothesis"}
# Parameters, xunit's set-up and these are the only fixtures of pytest's own that no hook serves.
_PLAIN_FIXTURES = (*_PLAIN_ITEMS, "_pytest.monkeypatch", "_pytest.tmpdir")
# Through `request`, a fixture can ask for any other, or for what a hook leaves.
_USES_OF_REQUEST = frozenset(["getfixturevalue", "node", "applymarker", "config", "session"])

Phase = Callable[[str], AbstractContextManager[None]]
Raised = tuple[str, BaseException]  # With its phase.


def has_idle_hooks(config: pytest.Config) -> bool:
    callers = (getattr(config.hook, f"pytest_runtest_{name}") for name in _HOOKS)
    homes = {str(each.function.__module__) for caller in callers for each in caller.get_hookimpls()}
    logging: Any = config.pluginmanager.getplugin("logging-plugin")
    sets_level = logging is not None and logging.log_level is not None
    sees_threads = config.pluginmanager.has_plugin("threadexception")
    is_recent = hasattr(threadexception, "collect_thread_exception")
    return (
        not sets_level
        and sees_threads
        and is_recent
        and all(home.partition(".")[0] in _IDLE_PLUGINS for home in homes)
    )


def is_plain(item: Any) -> bool:
    if type(item).__module__ not in _PLAIN_ITEMS or "request" in item._fixtureinfo.argnames:
        return False
    fixtures = (each for same_name in item._fixtureinfo.name2fixturedefs.values() for each in same_name)
    marks = {each.name for each in item.iter_markers()}
    return all(map(_is_plain_fixture, fixtures)) and marks.isdisjoint(_MARKS_OF_HOOKS)


def _is_plain_fixture(definition: Any) -> bool:
    home = str(getattr(definition.func, "__module__", ""))
    if home.startswith("_pytest."):
        return home in _PLAIN_FIXTURES
    names = getattr(getattr(definition.func, "__code__", None), "co_names", ())
    return "request" not in definition.argnames or ("param" in names and _USES_OF_REQUEST.isdisjoint(names))


def run_directly(item: Any, following: pytest.Item | None, phase: Phase) -> list[Raised]:
    def attempt(name: str, step: Callable[[], None]) -> list[Raised]:
        os.environ["PYTEST_CURRENT_TEST"] = f"{item.nodeid} ({name})".replace("\0", "(null)")
        errors: list[BaseException] = []
        try:
            with phase(name):
                step()
            threadexception.collect_thread_exception(item.config)  # Raises if warnings are errors.
        except (KeyboardInterrupt, pytest.exit.Exception):
            raise
        except BaseException as error:
            errors.append(error)
        errors += [each.value for each in vars(item).pop("_excinfo", None) or ()]  # From unittest.
        return [(name, each) for each in errors]

    capture, state = item.config.pluginmanager.getplugin("capturemanager"), item.session._setupstate
    if not item._request:
        item._initrequest()
    item.stash[tmpdir.tmppath_result_key] = {}  # Where `tmp_path` looks for the reports.
    for name, value in getattr(getattr(item, "callspec", None), "params", {}).items():
        last = item._fixtureinfo.name2fixturedefs.get(name, ())[-1:]
        if any(each.func.__name__ == "get_direct_param_fixture_func" for each in last):  # It needs no set-up.
            item.funcargs[name] = value
    try:
        with capture.item_capture("call", item) if capture else nullcontext():
            raised = attempt("setup", lambda: state.setup(item)) or attempt("call", item.runtest)
            raised += attempt("teardown", lambda: state.teardown_exact(following))
    finally:
        item._request, item.funcargs = False, None
    return raised
