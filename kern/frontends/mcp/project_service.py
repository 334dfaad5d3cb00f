"""The process in which one `kern_test` or `kern_gate` runs, so that cancelling can end all of it."""

import os
import queue
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import kern
from kern.frontends.mcp import confinement
from kern.frontends.mcp.answers import answer
from kern.verdict.claims import Report


def handle(request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yields a `progress` line for each stage, and then the answer."""
    tempfile.tempdir = os.environ["TMPDIR"] = request["scratch"]
    replies: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()

    def work() -> None:
        replies.put(answer(lambda: _run(request, lambda stage: replies.put({"progress": stage}))))

    threading.Thread(target=work, daemon=True).start()
    while "progress" in (reply := replies.get()):
        yield reply
    yield reply


def _run(request: dict[str, Any], progress: Callable[[str], None]) -> Report:
    root = Path(request["root"])
    folder = confinement.project(root, request["folder"])
    options = {"progress": progress, **request["options"]}
    if request["verb"] == "gate":
        return kern.gate(folder, since=request["since"], **options)
    tests = [confinement.test_name(root, folder, each) for each in request["tests"]]
    chosen = [f"-k={request['keyword']}"] if request["keyword"] else []
    return kern.test(*chosen, *tests, folder=folder, **options)
