"""A process that runs some tests, as an experiment, and says what they pass to some functions."""

from __future__ import annotations

import inspect
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from os import times  # A clock that tests do not freeze.
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import pytest

from ....codec import decode
from ...protocol.contracts import ORDERS_FILE
from ...protocol.differences import Sample, Sampled, TakeSamples
from ..channel import Channel
from ..record.recorder import Recorder, Wrapper
from ..roles import CODE, TEST
from ..startup import add_project_to_path, start
from ..tracing import traced_by
from .spelling import Speller, Unspellable, annotation

_MOST_SAMPLES, _MOST_IN_A_TEST, _MOST_CALLS_IN_A_TEST = 60, 6, 2_000
_STEPS = ("__setitem__", "__delitem__", "__iadd__", "__call__")


def main(plan_path: str, descriptor: str, refusals: str | None = None) -> None:
    channel = Channel(int(descriptor))
    plan, experiment = start(plan_path, channel.descriptor, refusals)
    if experiment is None:
        sys.exit("calls are noted only in an experiment")
    orders = decode(TakeSamples, Path(plan.temporary, ORDERS_FILE).read_bytes())
    add_project_to_path()
    sys.argv = ["pytest", *plan.arguments]
    recorder = Recorder(plan, channel)
    pytest.main(list(plan.arguments), [recorder, Sampler(orders, recorder)])
    os._exit(0)


class Sampler:
    def __init__(self, orders: TakeSamples, recorder: Recorder) -> None:
        self._orders, self._recorder = orders, recorder
        self._unwanted = set(orders.ignored)
        self._words = {word for claim in orders.functions for word in claim.rpartition("::")[2].split(".")}
        self._claims = {place: claim for claim, place in orders.functions.items()}
        role = cache(lambda name: recorder.roles.of_file(getattr(sys.modules.get(name), "__file__", None)))
        self._speller = Speller(lambda name: role(name) == TEST, lambda name: role(name) == CODE)
        self._interest = cache(self._interest_in)
        self._samples: dict[str, set[str]] = defaultdict(set)
        self._in_this_test: Counter[str] = Counter()
        self._busy: set[int] = set()  # Objects that are in a method, whose inner calls are no steps.
        self._deadline = 0.0

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return str(collection_path) in self._unwanted or None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        session.items.sort(key=lambda item: not self._names_one(item))
        self._deadline = times().elapsed + self._orders.seconds

    def _names_one(self, item: pytest.Item) -> bool:
        code = getattr(getattr(item, "function", None), "__code__", None)
        return bool(code and not self._words.isdisjoint(code.co_names))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        enough = _MOST_SAMPLES if self._names_one(item) else _MOST_IN_A_TEST
        if times().elapsed > self._deadline or all(
            len(self._samples[e]) >= enough for e in self._orders.functions
        ):
            os._exit(0)
        self._in_this_test.clear()
        self._busy.clear()
        yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Iterator[None]:
        with traced_by(self._on_call):
            yield

    pytest_runtest_setup = pytest_runtest_call

    def _interest_in(self, code: CodeType, file: str) -> tuple[str, bool] | None:
        """Its claim, and whether it may make or change an object."""
        if self._recorder.roles.of_file(file) != CODE:
            return None
        place = str(self._recorder.roles.original(file)), code.co_firstlineno, code.co_name
        is_step = code.co_name[0] not in "_<" or code.co_name in ("__init__", *_STEPS)
        return self._claims.get(place, ""), is_step and code.co_argcount > 0 and code.co_varnames[0] == "self"

    def _on_call(self, frame: FrameType, _event: str, _argument: object) -> Any:
        code = frame.f_code
        interest = self._interest(code, code.co_filename)
        if not interest or frame.f_lineno != code.co_firstlineno or not any(interest):  # Or it is resumed.
            return None
        self._in_this_test[""] += 1
        claim, is_method = interest
        with suppress(Exception):  # Nothing that goes wrong here may reach the test.
            if (
                claim
                and self._in_this_test[claim] < _MOST_IN_A_TEST
                and len(self._samples[claim]) < _MOST_SAMPLES
            ):
                self._take(claim, frame)
            if is_method and self._in_this_test[""] < _MOST_CALLS_IN_A_TEST:
                return self._following(frame)
        return None

    def _take(self, claim: str, frame: FrameType) -> None:
        """An argument that cannot be spelt is left out, as it may be a default."""
        names, starred, named, given = inspect.getargvalues(frame)
        is_bound = frame.f_code.co_name in ("__init__", "__new__") or names[:1] == ["cls"]
        arguments = {name: given[name] for name in (*names[is_bound:], *filter(None, [starred]))}
        values = {}
        for name, value in {**arguments, **(given[named] if named else {})}.items():
            with suppress(Unspellable):
                values[name] = self._speller.text(value)
        self._in_this_test[claim] += 1
        if (key := repr(values)) not in self._samples[claim]:
            self._samples[claim].add(key)
            words = set(re.findall(r"\w+", key))
            imports = {name: origin for name, origin in self._speller.imports.items() if name in words}
            types = {name: annotation(value) for name, value in arguments.items()}
            channel = self._recorder.channel
            channel.send_from_any_process(
                channel.new_variables(), Sampled(claim, Sample(values, imports, types))
            )

    def _following(self, frame: FrameType) -> Callable[..., Any] | None:
        """What notes the call in its object's history, once it has returned."""
        names, starred, named, given = inspect.getargvalues(frame)
        code, own = frame.f_code, given["self"]
        is_new = code.co_name == "__init__"
        if id(own) in self._busy or not (is_new or self._speller.may_note_step(own)):
            return None
        listed, state, has_raised = None, _state(own), False
        with suppress(Unspellable):
            listed = self._listed(frame, type(own), names, starred, named)
        self._busy.add(id(own))
        frame.f_trace_lines = False

        def on_event(_frame: FrameType, event: str, result: object) -> Any:
            nonlocal has_raised
            has_raised |= event == "exception"
            if event == "return":
                self._busy.discard(id(own))
                with suppress(Exception):
                    if listed is not None and is_new:
                        self._speller.note_making(own, listed)
                    elif listed is not None and (_state(own) != state or (result is None and not has_raised)):
                        self._speller.note_step(own, f".{code.co_name}({listed})")
            return on_event

        return on_event

    def _listed(
        self, frame: FrameType, kind: type, names: list[str], starred: str | None, named: str | None
    ) -> str:
        """A call's arguments, without those that are defaults."""
        given, count = frame.f_locals, frame.f_code.co_argcount
        method = inspect.unwrap(inspect.getattr_static(kind, frame.f_code.co_name))
        if getattr(method, "__code__", None) is not frame.f_code:  # A property, or a base's method.
            raise Unspellable
        defaults = {name: each.default for name, each in inspect.signature(method).parameters.items()}
        passed = [name for name in names[1:] if given[name] is not defaults.get(name, self)]
        more = given[starred] if starred else ()
        leading = next(
            (place for place, name in enumerate(names[1:count]) if name not in passed and not more), count - 1
        )
        by_name = {name: given[name] for name in names[1 + leading :] if name in passed}
        positional = [*(given[name] for name in names[1 : 1 + leading]), *more]
        return self._speller.listed(positional, {**by_name, **(given[named] if named else {})})


def _state(value: object) -> str:
    with suppress(Exception):
        return repr(vars(value))
    return ""
