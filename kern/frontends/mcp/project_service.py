"""The process in which one call on the project runs, so that cancelling can end all of it."""

import os
import queue
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import kern
from kern.codec import Message, Request
from kern.frontends.mcp import confinement
from kern.frontends.mcp.answers import Answer, answer
from kern.frontends.mcp.policy import Policy, no_later_than
from kern.project.errors import UsageError
from kern.project.limits import DEFAULT_MEMORY, SECONDS_TO_COMPARE
from kern.verdict.claims import Report

_SECONDS = 50.0  # Some clients give up at 60.
_ONLY_AS_THEY_STAND = (
    "This is about the tests and contracts as they now stand. "
    "Before you finish, call kern_gate, which also compares them with the base."
)
_NOT_THE_GATE = "Before you finish, call kern_gate, which also runs the tests and proves the contracts."
_SET_ASIDE = (
    "the working tree's configuration was not used: it differs from {}, which only the user can replace"
)
_NOT_COMPARED = "there is no base commit, so a test or contract that was weakened would go unnoticed"


class Settings(Message):
    root: str  # With no link left in it.
    python: str | None
    timeout: float | None  # None leaves it to the project's configuration, where there is one.
    memory: int | None
    unconfined: bool = False  # Never from a caller or the project's configuration.

    @property
    def seconds(self) -> float:
        return _SECONDS if self.timeout is None else self.timeout

    @property
    def megabytes(self) -> int:
        return DEFAULT_MEMORY if self.memory is None else self.memory


class Prove(Message):
    paths: tuple[str, ...]


class Test(Message):
    folder: str
    policy: Policy
    tests: tuple[str, ...]
    keyword: str | None


class Mutate(Message):
    folder: str
    policy: Policy
    tests: tuple[str, ...]
    keyword: str | None
    sources: tuple[str, ...]
    since: str | None


class Gate(Message):
    folder: str
    policy: Policy
    since: str | None


class Diff(Message):
    folder: str
    policy: Policy
    since: str | None


Verb = Prove | Test | Mutate | Gate | Diff


class Run(Request[str | Answer]):
    """A line of progress for each stage, and then the answer."""

    settings: Settings
    verb: Verb
    scratch: str = ""


def handle(request: Run) -> Iterator[str | Answer]:
    tempfile.tempdir = os.environ["TMPDIR"] = request.scratch
    replies: queue.SimpleQueue[str | Answer] = queue.SimpleQueue()
    if_true = {Gate: [], Diff: [_NOT_THE_GATE]}.get(type(request.verb), [_ONLY_AS_THEY_STAND])
    threading.Thread(
        target=lambda: replies.put(answer(lambda: _run(request, replies.put), if_true=if_true)), daemon=True
    ).start()
    while isinstance(reply := replies.get(), str):
        yield reply
    yield reply


def _run(request: Run, progress: Callable[[str], None]) -> Report:
    settings, verb = request.settings, request.verb
    root = Path(settings.root)
    if isinstance(verb, Prove):
        os.chdir(root)  # So that claims are named from there.
        contracts = confinement.contracts(root, verb.paths)
        return kern.prove(
            *contracts,
            timeout=settings.seconds,
            memory=settings.megabytes,
            python=settings.python,
            unconfined=settings.unconfined,
            progress=progress,
        )
    folder, policy = confinement.project(root, verb.folder), verb.policy
    options: dict[str, Any] = asdict(settings) | {"config": policy.source, "progress": progress}
    del options["root"]
    warnings = [_SET_ASIDE.format(policy.origin)] if policy.differs_from_that_in(folder) else []
    if isinstance(verb, Gate):
        since = no_later_than(policy.base, folder, verb.since) if verb.since else policy.base
        warnings += [] if since else [_NOT_COMPARED]
        report = kern.gate(folder, since=since, whole=not verb.since, **options)
    elif isinstance(verb, Diff):
        if not (since := verb.since or policy.base):
            raise UsageError("there is no base commit to compare with")
        options["timeout"] = settings.timeout or SECONDS_TO_COMPARE
        report = kern.diff(since=since, folder=folder, **options)
    else:
        arguments = [f"-k={verb.keyword}"] if verb.keyword else []
        arguments += [confinement.test_name(root, folder, each) for each in verb.tests]
        if isinstance(verb, Mutate):
            sources = [confinement.relative(root, folder, each) for each in verb.sources]
            report = kern.mutate(*arguments, folder=folder, sources=sources, since=verb.since, **options)
        else:
            report = kern.test(*arguments, folder=folder, **options)
    details = {"policy": policy.origin, **report.details}
    return replace(report, warnings=(*warnings, *report.warnings), details=details)
