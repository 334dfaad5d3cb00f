"""The checker's process. It holds kern's own parse of one file, and never loads a solver."""

from collections.abc import Iterator
from typing import Any

from kern.workers.garbage import tidy

_judge: object = None


def handle(request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    global _judge
    task = request.pop("task")
    if task == "outline":
        from kern.gateway.entries import outline

        yield outline(**request)
        return
    if task == "read":
        _judge = None
        tidy()
        # Each is slow to import, and a run may need only one.
        if request.pop("is_python"):
            from kern.gateway.python_judge import PythonJudge

            _judge = PythonJudge()
        else:
            from kern.gateway.script_judge import ScriptJudge

            _judge = ScriptJudge()
    yield getattr(_judge, task)(**request)
