"""Keeping the generator going until each contract has a finding, whatever the code does to its process."""

import json
import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from time import monotonic

from kern.testing.launch import START_SECONDS, Setup
from kern.workers.guest import Guest, GuestTimedOut, Message

_GENERATOR = os.path.join(os.path.dirname(__file__), "generator")
# By path and under a name of its own, so that the project's interpreter sees nothing else of kern's.
_BOOT = """import sys
sys.path[:] = [each for each in sys.path if each]
package = sys.modules["_kern_generator"] = type(sys)("_kern_generator")
package.__path__ = [sys.argv[1]]
from _kern_generator.main import main
main(sys.argv[2], int(sys.argv[3]))"""
_SECONDS_FOR_A_SEARCH = 10.0


class Generator(ExitStack):
    """A process that loads Hypothesis at once, and none of the project's code until it has a plan."""

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self._setup = setup
        with ExitStack() as held:
            scratch = tempfile.TemporaryDirectory(prefix="kern-generator-", ignore_cleanup_errors=True)
            self._plan = os.path.join(held.enter_context(scratch), "plan.json")
            command = [setup.python, "-c", _BOOT, _GENERATOR, self._plan]
            self._guest = held.enter_context(Guest(command, setup.folder, threading.Event()))
            self.push(held.pop_all())

    def findings(self, module: Message, contracts: Sequence[Message]) -> Iterator[Message]:
        """Up to the first contract that the process does not survive."""
        setup, guest = self._setup, self._guest
        seconds = min(setup.timeout / 2, _SECONDS_FOR_A_SEARCH)
        with open(f"{self._plan}.draft", "w", encoding="ascii") as stream:
            json.dump({**module, "contracts": contracts, "memory": setup.memory, "seconds": seconds}, stream)
        os.replace(stream.name, self._plan)
        guest.deadline = monotonic() + setup.timeout + START_SECONDS
        messages = guest.messages()
        for contract in contracts:
            setup.announce(f"generating tests for {contract['name']}")
            try:
                finding = next(messages, None)
            except GuestTimedOut:
                yield {"finding": "timeout", "cause": f"still running after {setup.timeout:g} s"}
                return
            if finding is None:
                yield {"finding": "errored", "cause": f"the process {guest.cause_of_death()}"}
                return
            yield finding
            guest.deadline = monotonic() + setup.timeout


def try_contracts(
    setup: Setup, module: Message, contracts: Sequence[Message], started: Iterator[Generator]
) -> list[Message]:
    """`module` has the `path`, the dotted name (`module`) and the `import_root` of the contracts' file."""
    findings: list[Message] = []
    while len(findings) < len(contracts):
        with next(started, None) or Generator(setup) as generator:
            findings += generator.findings(module, contracts[len(findings) :])
    return findings
