"""Keeping the generator going until each contract has a finding, whatever the code does to its process."""

import json
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from time import monotonic

from kern.project.scratch import scratch_folder
from kern.testing.runner.launch import START_SECONDS, Setup, start_guest
from kern.workers.guest import GuestTimedOut, Message

_SECONDS_FOR_A_SEARCH = 10.0


class Generator(ExitStack):
    """An experiment that loads Hypothesis at once, and none of the project's code until it has orders."""

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self._setup = setup = replace(setup, is_experiment=True)
        with ExitStack() as held:
            folder = held.enter_context(scratch_folder("kern-generator-"))
            self._orders = os.path.join(folder, "orders.json")
            plan = {"orders": self._orders, "seconds": min(setup.timeout / 2, _SECONDS_FOR_A_SEARCH)}
            guest = start_guest(setup, "testing.generator.main", folder, threading.Event(), plan)
            self._guest = held.enter_context(guest)
            self.push(held.pop_all())

    def findings(self, module: Message, contracts: Sequence[Message]) -> Iterator[Message]:
        """Up to the first contract that the process does not survive."""
        setup, guest = self._setup, self._guest
        with open(f"{self._orders}.draft", "w", encoding="ascii") as stream:
            json.dump({**module, "contracts": contracts}, stream)
        os.replace(stream.name, self._orders)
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
            if finding.get("is_last"):
                return
            guest.deadline = monotonic() + setup.timeout


def try_contracts(
    setup: Setup, module: Message, contracts: Sequence[Message], started: Iterator[Generator]
) -> list[Message]:
    """`module` has the `path`, the dotted name (`module`) and the `import_root` of the contracts' file."""
    findings: list[Message] = []
    while len(findings) < len(contracts):
        with next(started, None) or Generator(setup) as generator:
            findings += generator.findings(module, contracts[len(findings) :])
    if not setup.copied and (places := [n for n, each in enumerate(findings) if each.get("needs_copy")]):
        in_copy = replace(setup, copied=setup.folder)
        again = try_contracts(in_copy, module, [contracts[n] for n in places], iter([]))
        for place, finding in zip(places, again, strict=True):
            findings[place] = finding
    return findings
