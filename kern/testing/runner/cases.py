"""Asking the project's pytest what its parametrized tests are given."""

import os
from contextlib import suppress
from dataclasses import replace

from kern.project.scratch import scratch_folder
from kern.testing.protocol.cases import Argument, Case
from kern.testing.protocol.events import Configured, Event
from kern.testing.protocol.plans import Orders
from kern.testing.runner.guest import GuestTimedOut
from kern.testing.runner.launch import Setup, start_guest
from kern.testing.runner.supervisor import WHOLE_RUN
from kern.workers.masking import masker

Cases = dict[str, dict[str, Argument]]  # By the name of their claims, in pytest's order.


def claim_name(key: str, root: str, folder: str) -> str:
    """From pytest's name, which is relative to `root`."""
    file, separator, rest = key.partition("::")
    path = key if key == WHOLE_RUN else os.path.relpath(os.path.join(root, file), folder)
    return path + separator + rest


def collected_cases(setup: Setup) -> Cases:
    """It is an experiment, since it calls the project's `__repr__`. What cannot be collected is left out."""
    setup = replace(setup, probe=False, reach=False, usage=None, is_experiment=True)
    found: Cases = {}
    root, masked = setup.folder, masker().mask_parameters
    with (
        suppress(GuestTimedOut),
        scratch_folder("kern-pytest-") as folder,
        start_guest(setup, "testing.agent.cases", folder, Orders()) as guest,
    ):
        for message in guest.messages(Event | Case):
            if isinstance(message, Configured):
                root = message.root
            elif isinstance(message, Case):
                found[masked(claim_name(message.name, root, setup.folder))] = message.arguments
    return found
