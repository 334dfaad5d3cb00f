"""The process in which one `kern_test` or `kern_gate` runs, so that cancelling can end all of it."""

import os
import queue
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

import kern
from kern.codec import Message, Request
from kern.frontends.mcp import confinement
from kern.frontends.mcp.answers import Answer, answer
from kern.verdict.claims import Report


class Settings(Message):
    root: str  # With no link left in it.
    python: str | None
    timeout: float
    memory: int
    unconfined: bool = False  # Never from a caller or the project's configuration.


class Test(Message):
    tests: tuple[str, ...]
    keyword: str | None


class Gate(Message):
    since: str | None


class Run(Request[str | Answer]):
    """A line of progress for each stage, and then the answer."""

    settings: Settings
    folder: str
    verb: Test | Gate
    scratch: str = ""


def handle(request: Run) -> Iterator[str | Answer]:
    tempfile.tempdir = os.environ["TMPDIR"] = request.scratch
    replies: queue.SimpleQueue[str | Answer] = queue.SimpleQueue()
    threading.Thread(
        target=lambda: replies.put(answer(lambda: _run(request, replies.put))), daemon=True
    ).start()
    while isinstance(reply := replies.get(), str):
        yield reply
    yield reply


def _run(request: Run, progress: Callable[[str], None]) -> Report:
    options = asdict(request.settings)
    root, verb = Path(options.pop("root")), request.verb
    folder = confinement.project(root, request.folder)
    if isinstance(verb, Gate):
        return kern.gate(folder, since=verb.since, progress=progress, **options)
    tests = [confinement.test_name(root, folder, each) for each in verb.tests]
    chosen = [f"-k={verb.keyword}"] if verb.keyword else []
    return kern.test(*chosen, *tests, folder=folder, progress=progress, **options)
