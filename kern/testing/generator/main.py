"""Importing one module, and trying each of its contracts in turn."""

from __future__ import annotations

import faulthandler
import importlib
import json
import os
import resource
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NoReturn

Message = dict[str, Any]
_POLL_SECONDS = 0.01


def main(plan_path: str, channel: int) -> NoReturn:
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = os.path.dirname(plan_path)
    sys.dont_write_bytecode = True
    faulthandler.register(signal.SIGUSR2)
    os.set_inheritable(channel, False)
    read = _noting_reads()
    with suppress(ImportError):  # It is reported for each contract.
        importlib.import_module(f"{__package__}.trial")
    while not os.path.exists(plan_path):
        time.sleep(_POLL_SECONDS)
    with open(plan_path, "rb") as stream:
        plan = json.load(stream)
    for kind, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, plan["memory"] << 20)):
        with suppress(ValueError, OverflowError):  # A stricter limit is in force already.
            resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))
    with open(channel, "w", buffering=1) as replies:
        for reply in _replies(plan):
            replies.write(json.dumps({**reply, "read": sorted(read)}) + "\n")
    os._exit(0)


def _noting_reads() -> set[str]:
    """The files below this folder that get opened, on which a finding may depend."""
    root, read = os.path.join(os.getcwd(), ""), set()

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], (str, bytes, os.PathLike)):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if (
                path.startswith(root)
                and not path.endswith((".py", ".pyc"))
                and "site-packages" not in path
                and path[-1] != ">"
            ):
                read.add(path[len(root) :])

    sys.addaudithook(audit)
    return read


def _replies(plan: Message) -> Iterator[Message]:
    try:
        from .trial import Trial
    except ImportError as problem:
        cause = f"{sys.executable} cannot import Hypothesis ({problem})"
        yield from ({"finding": "errored", "cause": cause} for _ in plan["contracts"])
        return
    sys.path[:0] = [plan["import_root"], os.getcwd()]
    sys.path.append(os.path.abspath("src"))
    try:
        module = importlib.import_module(plan["module"])
        if not os.path.samefile(module.__file__ or "", plan["path"]):
            raise ImportError(f"the name {plan['module']} leads to {module.__file__}")
    except BaseException as problem:
        cause = f"its module could not be imported: {problem!r}"
        yield from ({"finding": "errored", "cause": cause} for _ in plan["contracts"])
        return
    for contract in plan["contracts"]:
        yield Trial(module, contract, plan["seconds"]).run()
