"""Mutants to try, and what the tests made of each."""

from dataclasses import field
from enum import Enum
from typing import Optional

from ...codec import Message
from ...workers.confinement.refusals import Refusal
from .records import Signal


class Splice(Message):
    """`new` replaces `old`, which is the characters of a file from `start` to `end`."""

    path: str
    start: int
    end: int
    old: str
    new: str


class Change(Message):
    number: int
    splices: list[Splice]  # Each of another file. Only an early change has several, or moves a line.
    tests: list[str]  # Those that run its line.
    may_reach: list[str]  # Those that start a process.
    is_early: bool  # It acts while the code is imported.


class TryMutants(Message):
    changes: list[Change]  # Either all are early, or none is.
    budgets: dict[str, tuple[float, Optional[str]]]  # For each passing test: its seconds, and its seed.
    skipped: list[str]
    left_out: list[str]  # Files of tests, which need not be collected.


class Ending(str, Enum):
    CAUGHT = "caught"
    SURVIVED = "survived"
    CRASHED = "crashed"
    LOOPED = "looped"
    REFUSED = "refused"
    UNIMPORTABLE = "unimportable"
    RENAMED = "renamed"  # The tests have other names than in the baseline.
    UNREPEATABLE = "unrepeatable"  # They do not pass here even with no mutant.
    NEEDS_IMPORT = "needs import"  # It cannot be swapped into loaded functions.
    LOST = "lost"


class Result(Message):
    ending: Ending
    test: str = ""  # The one that settled it.
    signal: Optional[Signal] = None
    refusal: Optional[Refusal] = None  # The first.
    refused: dict[str, Refusal] = field(default_factory=dict)  # By test. Empty if an import was.
    cause: str = ""
    ran: tuple[str, ...] = ()  # It holds only if these pass, in this order, with no mutant.
    has_skips: bool = False
    crashes: tuple[tuple[str, Signal], ...] = ()  # Each with its test.
