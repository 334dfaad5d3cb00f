"""Probing again, in a copy of the project, the tests that confinement kept from writing in the original."""

import threading
from contextlib import suppress
from dataclasses import replace
from time import monotonic

from kern.testing.runner.launch import START_SECONDS, Setup, launched
from kern.workers.guest import GuestTimedOut, Message
from kern.workers.masking import mask_parameters


def reprobe(setup: Setup, records: dict[str, Message]) -> None:
    """A test that is not reached there keeps the finding that it had."""
    pending = {name: each for name, each in records.items() if each.get("probe", {}).get("needs_copy")}
    if not pending or setup.copied:
        return
    setup = replace(setup, reach=False, usage=None, is_experiment=True, copied=setup.folder)
    with (
        suppress(GuestTimedOut),
        launched(setup, threading.Event(), only_probes=True, unprobed=pending) as guest,
    ):
        for message in guest.messages():
            guest.deadline = monotonic() + message.get("allow", setup.timeout + START_SECONDS)
            if message.pop("event") == "probed":
                setup.announce(f"probing {mask_parameters(message['id'])}")
                pending[message["id"]]["probe"] = message
