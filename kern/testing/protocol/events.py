"""What the agent tells kern as pytest runs. Tests and collectors go by pytest's names."""

from typing import Optional, Union

from ...codec import Message
from ...workers.confinement.refusals import Refusal
from .contracts import Tally
from .mutants import Result
from .records import FileReach, ProbeFinding, Record


class Allow(Message):
    """From now on, each message comes within this time."""

    seconds: float


class NewVariables(Message):
    """Set in its environment, as from a .env file. They are masked if they look secret."""

    variables: dict[str, str]


class ForgetOutput(Message):
    """With `-s`, what passing tests print is in the process's own output."""

    sizes: tuple[int, int]  # So far, of standard output and standard error.


class Configured(Message):
    root: str
    paths: list[str]  # The arguments that chose tests.


class Collecting(Message):
    name: Optional[str]  # None once it is done.


class Listed(Message):
    lines: dict[str, Optional[int]]
    reach: dict[str, FileReach]  # While modules were imported.


class Started(Message):
    name: str


class SharedFixture(Message):
    name: Optional[str]  # None once it is set up.


class Recorded(Message):
    name: str
    record: Record


class Probed(Message):
    name: str
    finding: ProbeFinding


class Refused(Message):
    name: str
    refusal: Refusal


class Evaluated(Message):
    name: str
    claim: str
    tally: Tally


class Tried(Message):
    """A later one for the same mutant takes the place of an earlier one."""

    number: int
    result: Result


class Finishing(Message):
    reason: str = ""  # Why pytest stopped early.
    sources: tuple[str, ...] = ()
    objection: str = ""  # A plugin's, to the run as a whole.


class Broken(Message):
    traceback: str


class Ended(Message):
    status: Optional[int]
    missing: str  # Why pytest could not be imported.
    refusal: Optional[Refusal]


Event = Union[
    Recorded,
    Started,
    Probed,
    Collecting,
    Configured,
    Listed,
    SharedFixture,
    Refused,
    Evaluated,
    Tried,
    Finishing,
    Broken,
    Ended,
]
