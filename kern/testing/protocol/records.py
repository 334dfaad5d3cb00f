"""What was observed of one test: its steps, its exceptions, and what its probe found."""

from enum import Enum
from typing import Optional, Union

from ...codec import Message
from ...workers.confinement.refusals import Refusal


class Signal(Message):
    """What decides an exception's outcome: its class and the frames it passed through, never its text."""

    kind: str
    phase: str = ""
    text: str = ""
    exception: str = ""  # The name of its class.
    raised_in: str = ""  # The role of the innermost frame of the project's.
    through_code: bool = False
    is_deliberate: bool = False  # A test's own `raise`.
    excuses_check: bool = False  # A skip in the handler of a failed check.
    path: str = ""
    line: int = 0
    test_lines: tuple[tuple[str, int], ...] = ()
    refusal: Optional[Refusal] = None

    @property
    def is_check(self) -> bool:
        """Whether a test objected, rather than fell over."""
        return self.kind == "check" or (self.is_deliberate and not self.through_code)


class Printed(Message):
    """A failure that a plugin reports in words, with the role of each file that it names."""

    text: str
    roles: dict[str, str]


class Step(Message):
    phase: str
    outcome: str
    seconds: float = 0.0
    signals: tuple[Signal, ...] = ()
    traceback: str = ""
    printed: Optional[Printed] = None
    reason: str = ""  # For a skip.
    has_died: bool = False


class FileReach(Message):
    lines: list[int]
    functions: list[tuple[str, int]]  # Each with its first line.


class Noticed(Message):
    injection: str
    functions: list[str]
    check: Optional[tuple[str, int]]


class Undecided(Message):
    reason: str
    needs_copy: bool = False


class Flaky(Message):
    signal: Signal


class Vacuous(Message):
    reason: str
    place: tuple[str, int]  # Of its check, or of the test if it has none.
    advice: str
    functions: tuple[str, ...] = ()
    tried: tuple[str, ...] = ()
    is_failing: bool = False  # Its check fails on the real code, unseen.


ProbeFinding = Union[Noticed, Undecided, Flaky, Vacuous]


class Green(Message):
    """What it takes to run a passing test again."""

    seconds: float
    setup_seconds: float
    seed: Optional[str]
    skips_subtests: bool = False


class Loss(str, Enum):
    """Why a record does not hold a whole run of a test."""

    SKIPPED_FILE = "skipped file"
    IGNORED_CLASS = "ignored class"
    UNCOLLECTED = "uncollected"
    HUNG = "hung"
    DIED = "died"
    UNRUN = "unrun"
    REJECTED = "rejected"  # A plugin failed the run as a whole.
    EXITED = "exited"


class Record(Message):
    steps: tuple[Step, ...] = ()
    seed: Optional[str] = None
    inputs: Optional[tuple[int, int]] = None  # Hypothesis's: those that reached the code, and all.
    output: str = ""
    is_smoke: bool = False
    reach: Optional[dict[str, FileReach]] = None
    probe: Optional[ProbeFinding] = None
    loss: Optional[Loss] = None
    cause: str = ""
    signals: tuple[Signal, ...] = ()  # Of its collection.
    traceback: str = ""

    @property
    def seconds(self) -> float:
        return sum(step.seconds for step in self.steps)

    @property
    def has_failed(self) -> bool:
        return any(step.outcome == "failed" for step in self.steps)

    def to_probe(self) -> Optional[Green]:
        """None unless it is green, which a skipped subtest leaves it."""
        has_passed = any(step.phase == "call" and step.outcome == "passed" for step in self.steps)
        is_green = has_passed and not (self.has_failed or self.loss or self.is_smoke)
        has_skips = any(step.outcome == "skipped" for step in self.steps)
        return Green(self.seconds, self.steps[0].seconds, self.seed, has_skips) if is_green else None
