"""What a process is told as it starts."""

import re
from dataclasses import field
from typing import Optional

from ...codec import Message
from .contracts import Described
from .mutants import TryMutants
from .records import Green


class Orders(Message):
    """Which tests to run, and what else to do with them."""

    shard: tuple[int, int] = (0, 1)  # Its number, and how many there are.
    done: tuple[str, ...] = ()
    fatal_collectors: tuple[str, ...] = ()  # These ended an earlier process.
    fatal_fixtures: tuple[str, ...] = ()
    unprobed: dict[str, Green] = field(default_factory=dict)
    only_probes: bool = False
    mutants: Optional[TryMutants] = None
    contracts: tuple[Described, ...] = ()


class UsageOrders(Message):
    log: str
    left_out: list[str]  # Files of tests.


class Plan(Message):
    orders: Orders
    temporary: str
    folder: str
    copy: Optional[str]  # Of `folder`, if the process works in one.
    # As in kern's `Setup`.
    arguments: list[str]
    sources: list[str]
    timeout: float
    memory: int
    probe: bool
    reach: bool
    needs_lines: bool
    usage: Optional[UsageOrders]
    is_confined: bool
    is_experiment: bool

    def in_copy(self, word: str) -> str:
        """A path or an argument, with the project's folder replaced by the copy."""
        return re.sub(rf"(^|(?<==)){re.escape(self.folder)}(?=/|::|$)", lambda at: self.copy or at[0], word)
