"""What the solver's process is asked, and what it answers. None of its answers is believed."""

from enum import StrEnum

from kern.codec import Message, Request
from kern.workers.frames import Promise


class Answer(StrEnum):
    SAT = "sat"
    UNSAT = "unsat"
    UNKNOWN = "unknown"
    TIMEOUT = "timeout"
    ERROR = "error"
    ENDLESS = "endless"  # A recursive definition was not shown to terminate.


class Stage(Promise):
    name: str
    attempt: int | None = None  # The number of the attempt that begins with it.


class Result(Message):
    answer: Answer
    reason: str | None = None
    entry: str | None = None  # A proof or a model, for the checker.
    rules: dict[str, int] | None = None  # How many steps of Z3's proof used each rule.
    holes: dict[str, int] | None = None  # And how many of those could not be re-derived.


class Solve(Request[Promise | Stage | Result]):
    obligation: str
    seconds: float
    first_attempt: int
    is_unsat: bool  # An earlier attempt said so.
    wants_proof: bool
    # It gives up unless Z3 says unsat in a few attempts, with this effort for each.
    patience: int | None = None


class Clash(Request[tuple[int, ...]]):
    """The places of a few assertions that have no model together."""

    obligation: str
    seconds: float
