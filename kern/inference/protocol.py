"""What the process that infers hints is asked, and what it answers. None of its answers is believed."""

from kern.checking.protocol import Read
from kern.checking.questions import Implies
from kern.codec import Message, Request
from kern.python.hints import Hint


class Inferred(Message):
    hints: tuple[
        Hint, ...
    ] = ()  # Those that the proof needs, or where there is none, the plainest that hold.
    failing_call: str | None = None  # As a model, in JSON.
    is_late: bool = False  # The search was cut short.
    fault: str | None = None  # Why its process gave no answer.


class Infer(Request[Inferred]):
    contract: Read | Implies
    claim: int
    earlier: tuple[Hint, ...]  # To be tried first.
    seconds: float
    effort: float
