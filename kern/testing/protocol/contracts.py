"""Contracts to evaluate, and what calls showed of them."""

from typing import Any, Optional

from ...codec import Message

Described = dict[str, Any]  # The contract of a function or a class, as the evaluator takes it.
ORDERS_FILE = "orders.json"  # Where a generator that was started early awaits its `Generate`.


class Example(Message):
    """The evaluator's ruling on one call."""

    ending: str
    reason: str
    line: int
    output: Optional[str]
    exception: str
    values: dict[str, str]  # Its arguments.
    doubt: str = ""
    is_after_refusal: bool = False


class Tally(Message):
    counts: dict[str, int]  # By ending, as are the examples.
    examples: dict[str, Example]
    can_fail: bool
    is_cut_short: bool = False


class Generate(Message):
    """Paths are relative, so that they lead into a copy of the project too."""

    path: str
    module: str
    import_root: str
    contracts: list[Described]
    callees: list[Described]


class Generated(Message):
    """It has a tally, or else an outcome and its cause."""

    tally: Optional[Tally] = None
    outcome: str = ""
    cause: str = ""
    doubt: str = ""
    needs_copy: bool = False
    is_last: bool = False  # The process is unfit for more.
    read: tuple[str, ...] = ()  # The project's data files that have been opened.


class Failure(Message):
    """A call that breaks a contract. Until it is confirmed, it has only its arguments."""

    values: dict[str, str]
    text: str = ""  # The call.
    reason: str = ""
    line: int = 0
    output: Optional[str] = None
    pytest: Optional[str] = None


class Searched(Message):
    failure: Optional[Failure] = None
    calls: int = 0  # Those that were allowed, and ended.
    cause: str = ""  # Why there were none.
