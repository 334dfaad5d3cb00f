"""The checker's process. It holds kern's own parse of one file, and never loads a solver."""

from collections.abc import Iterator
from typing import Any

from kern.checking.garbage import tidy

_judge: object = None


def handle(request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    global _judge
    task = request.pop("task")
    if task == "outline":
        from kern.checking.entries import outline

        yield outline(**request)
        return
    if task == "read":
        _judge = None
        tidy()
        # Each is slow to import, and a run may need only one.
        if request.pop("is_python"):
            from kern.checking.functions import FunctionChecker

            _judge = FunctionChecker()
        else:
            from kern.checking.scripts import ScriptChecker

            _judge = ScriptChecker()
    yield getattr(_judge, task)(**request)
