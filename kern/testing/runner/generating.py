"""Keeping the generator going until each contract has a finding, whatever the code does to its process."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from kern.codec import encode
from kern.project.scratch import scratch_folder
from kern.testing.protocol.contracts import ORDERS_FILE, Generate, Generated
from kern.testing.protocol.plans import Orders
from kern.testing.runner.guest import GuestTimedOut
from kern.testing.runner.launch import Setup, start_guest


class Generator(ExitStack):
    """An experiment that loads Hypothesis at once, and none of the project's code until it has orders."""

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self._setup = setup = replace(setup, is_experiment=True)
        with ExitStack() as held:
            self._folder = held.enter_context(scratch_folder("kern-generator-"))
            self._guest = held.enter_context(
                start_guest(setup, "testing.generator.main", self._folder, Orders())
            )
            self.push(held.pop_all())

    def findings(self, orders: Generate) -> Iterator[Generated]:
        """Up to the first contract that the process does not survive."""
        setup, guest, draft = self._setup, self._guest, Path(self._folder, "draft")
        draft.write_text(encode(orders), encoding="ascii")
        draft.replace(draft.with_name(ORDERS_FILE))
        messages = guest.messages(Generated)
        for contract in orders.contracts:
            setup.announce(f"generating tests for {contract['name']}")
            try:
                finding: Generated | None = next(messages, None)
            except GuestTimedOut:
                yield Generated(outcome="timeout", cause=f"still running after {setup.timeout:g} s")
                return
            yield finding or Generated(outcome="errored", cause=f"the process {guest.cause_of_death()}")
            if finding is None or finding.is_last:
                return
            guest.allowance = setup.timeout


def try_contracts(setup: Setup, orders: Generate, started: Iterator[Generator]) -> list[Generated]:
    findings: list[Generated] = []
    while pending := orders.contracts[len(findings) :]:
        with next(started, None) or Generator(setup) as generator:
            findings += generator.findings(replace(orders, contracts=pending))
    if not setup.copied and (places := [n for n, each in enumerate(findings) if each.needs_copy]):
        again = replace(orders, contracts=[orders.contracts[n] for n in places])
        in_copy = try_contracts(replace(setup, copied=setup.folder), again, iter([]))
        for place, finding in zip(places, in_copy, strict=True):
            findings[place] = finding
    return findings
