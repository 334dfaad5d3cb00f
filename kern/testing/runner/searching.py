"""Running the search for failing calls until each function has a finding, whatever the code does."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Event

from kern.codec import encode
from kern.project.scratch import scratch_folder
from kern.testing.protocol.contracts import ORDERS_FILE, Generate, Searched
from kern.testing.protocol.plans import Orders
from kern.testing.runner.guest import GuestTimedOut
from kern.testing.runner.launch import Setup, start_guest


def search_calls(setup: Setup, orders: Generate, stop: Event) -> list[Searched]:
    """A failure counts only if a second process shows it too, with its own hash seed and random numbers."""
    findings = _findings(setup, orders, stop)
    suspects = {place: each.failure for place, each in enumerate(findings) if each.failure}
    again = [
        orders.contracts[n] | {"candidates": [each.values], "draws": False} for n, each in suspects.items()
    ]
    for place, second in zip(suspects, _findings(setup, replace(orders, contracts=again), stop), strict=True):
        if not second.failure or second.failure.line != suspects[place].line:
            findings[place] = Searched(cause="a call failed, but not each time that it was made")
    return findings


def _findings(setup: Setup, orders: Generate, stop: Event) -> list[Searched]:
    findings: list[Searched] = []
    while pending := orders.contracts[len(findings) :]:
        found = list(_from_one_process(setup, replace(orders, contracts=pending), stop))
        # Calls are made in forks, so it is the import that this process does not survive.
        findings += found or [
            Searched(cause="importing its module ended the process, or took too long")
        ] * len(pending)
    return findings


def _from_one_process(setup: Setup, orders: Generate, stop: Event) -> Iterator[Searched]:
    with scratch_folder("kern-search-") as folder, suppress(GuestTimedOut):
        Path(folder, ORDERS_FILE).write_text(encode(orders), encoding="ascii")
        experiment = replace(setup, is_experiment=True)
        with start_guest(experiment, "testing.generator.search.main", folder, Orders(), stop) as guest:
            messages = guest.messages(Searched)
            for contract in orders.contracts:
                setup.announce(f"{contract['claim']}: looking for a failing call")
                if (finding := next(messages, None)) is None:
                    return
                yield finding
