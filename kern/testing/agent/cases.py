"""A process that collects the tests, says what each one is given, and runs none."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from enum import Enum
from hashlib import sha256
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ..protocol.cases import Argument, Case
from .channel import Channel
from .roles import CODE
from .startup import add_project_to_path, start

_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_DEEPEST, _DEEPEST_OBJECT, _LONGEST = 8, 3, 200


def main(plan_path: str, descriptor: str, refusals: str | None = None) -> None:
    channel = Channel(int(descriptor))
    plan, _ = start(plan_path, channel.descriptor, refusals)
    add_project_to_path()
    sys.argv = ["pytest", *plan.arguments]
    import pytest

    from .record.recorder import Recorder

    recorder = Recorder(plan, channel)

    def is_code(kind: type) -> bool:
        return recorder.roles.of_file(getattr(sys.modules.get(kind.__module__), "__file__", None)) == CODE

    def text(value: object, hides: Callable[[type], bool]) -> str:
        whole = _described(value, hides, ()).replace(plan.copy or plan.folder, plan.folder)
        return (
            whole if len(whole) <= _LONGEST else whole[:_LONGEST] + sha256(ascii(whole).encode()).hexdigest()
        )

    class Lister:
        @pytest.hookimpl(trylast=True)
        def pytest_collection_finish(self, session: pytest.Session) -> None:
            for item in session.items:
                given = getattr(getattr(item, "callspec", None), "params", {})
                found = {k: Argument(text(v, lambda _: False), text(v, is_code)) for k, v in given.items()}
                channel.send(Case(item.nodeid, found))
            os._exit(0)

    pytest.main(list(plan.arguments), [recorder, Lister()])
    os._exit(0)


def _described(value: Any, hides: Callable[[type], bool], holders: tuple[int, ...]) -> str:
    def inner(each: object) -> str:
        return _described(each, hides, (*holders, id(value)))

    kind = type(value)
    if id(value) in holders or len(holders) > _DEEPEST:
        return "..."
    try:
        if isinstance(value, type):
            return value.__qualname__
        if isinstance(value, Enum):
            return f"{kind.__name__}.{value.name}"
        if hides(kind):
            return kind.__name__
        if kind in (str, bytes):
            return repr(value)
        if isinstance(value, dict):
            return f"{kind.__name__}({', '.join(f'{inner(k)}: {inner(v)}' for k, v in value.items())})"
        if isinstance(value, (list, tuple, set, frozenset)):
            ordered = sorted if isinstance(value, (set, frozenset)) else list
            return f"{kind.__name__}({', '.join(ordered(map(inner, value)))})"
        if kind is FunctionType and "<" in value.__qualname__:  # Its name does not tell it from its like.
            return inner(
                (value.__code__, value.__defaults__, [e.cell_contents for e in value.__closure__ or ()])
            )
        if kind is CodeType:
            return inner((value.co_code, value.co_consts, value.co_names))
        shown = repr(value)
        if shown == object.__repr__(value):  # That names its module, which may have moved.
            shown = kind.__name__
        if len(holders) <= _DEEPEST_OBJECT and kind is not ModuleType:  # A repr may leave something out.
            state = {k: v for k, v in getattr(value, "__dict__", {}).items() if not k.startswith("__")}
            shown += f" {inner(state)}" if state else ""
        return _ADDRESS.sub("", shown)
    except Exception:  # The project's own `__repr__` or `__iter__`.
        return kind.__name__
