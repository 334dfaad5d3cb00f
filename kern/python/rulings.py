"""What a contract says of one call: the same rules for a replay, a generated call and a test's call.

The caller evaluates the conditions and makes the call. This file is also loaded into the project's
interpreter, so it imports only the standard library of Python 3.9.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

RETURNED, RAISED = "returned", "raised"  # As promised, and as declared.
OUTSIDE = "outside"  # The call is not allowed.
BROKEN = "broken"
INCOMPLETE = "incomplete"  # The contract leaves it unsaid.
ILL_FORMED = "ill_formed"
UNDECIDED, TOO_LARGE, TOO_SLOW = "undecided", "too_large", "too_slow"
TRUE, FALSE, ERROR = "true", "false", "error"  # Of one condition. With `ERROR`, the reason is what it raised.


class Ruling(NamedTuple):
    ending: str
    reason: str = ""
    line: int = 0
    output: str | None = None  # What a call that broke the contract returned.
    exception: str = ""  # The class that an incomplete contract has no `raises` for.


class Clause(Protocol):
    """One marker of a contract."""

    @property
    @abstractmethod
    def text(self) -> str: ...
    @property
    @abstractmethod
    def line(self) -> int: ...
    @property
    @abstractmethod
    def is_conditional(self) -> bool: ...


C = TypeVar("C", bound=Clause)


def objection(requires: Iterable[C], evaluate: Callable[[C], Ruling]) -> Ruling | None:
    """None if the call is allowed. A `requires` that raises rules it out."""
    for clause in requires:
        if (found := evaluate(clause)).ending in (FALSE, ERROR):
            return Ruling(OUTSIDE, f"requires {clause.text}", clause.line)
        if found.ending != TRUE:
            return found
    return None


class Promises(Generic[C]):
    """What one allowed call must do. Call `enter` before it, and `returned` or `raised` after it."""

    def __init__(self, raises: Sequence[C], ensures: Sequence[C]) -> None:
        self._raises, self._ensures = raises, ensures
        self.allowing: list[C] = []  # The `raises` markers whose conditions held on entry.
        self.misuse: Ruling | None = None  # The first call that it made against a callee's `requires`.

    @property
    def demanding(self) -> list[C]:
        """The `raises ... if` markers that forbid it to return."""
        return [each for each in self.allowing if each.is_conditional]

    def enter(self, evaluate: Callable[[C], Ruling]) -> Ruling | None:
        """None unless the condition of a `raises` has no truth value."""
        for clause in self._raises:
            if (found := evaluate(clause)).ending == TRUE:
                self.allowing.append(clause)
            elif found.ending == ERROR:
                reason = f"the condition of raises {clause.text} itself raises {found.reason}"
                return Ruling(INCOMPLETE, reason, clause.line)
            elif found.ending != FALSE:
                return found
        return None

    def note_misuse(self, callee: str, unmet: Ruling, line: int) -> None:
        """Python ignores `requires`, so the call goes on, and may yet show a plainer fault."""
        self.misuse = self.misuse or Ruling(BROKEN, f"it calls {callee} against {unmet.reason}", line)

    def returned(self, evaluate: Callable[[C], Ruling]) -> Ruling:
        if demanding := self.demanding:
            return Ruling(BROKEN, f"raises {demanding[0].text} fails", demanding[0].line)
        doubts = []
        for clause in self._ensures:
            if (found := evaluate(clause)).ending in (FALSE, ERROR):
                why = f", as it raises {found.reason}" if found.ending == ERROR else ""
                return Ruling(BROKEN, f"ensures {clause.text} fails{why}", clause.line)
            if found.ending != TRUE:
                doubts.append(found)
        doubt = min(doubts, key=lambda each: each.ending != ILL_FORMED, default=None)
        return self.misuse or doubt or Ruling(RETURNED)

    def raised(
        self, kind: type, shown: str, line: int, is_explicit: bool, is_named_by: Callable[[C], bool]
    ) -> Ruling:
        """It `is_explicit` if a `raise` statement sent it, and `is_named_by` a `raises` of it or a base."""
        is_failed_assert = issubclass(kind, AssertionError) and not is_explicit  # No `raises` excuses that.
        if not is_failed_assert and any(map(is_named_by, self.allowing)):
            return self.misuse or Ruling(RAISED)
        reason = f"it raises {shown}"
        if self._raises:
            return Ruling(BROKEN, f"{reason}, which no `raises` allows for this call", line)
        if is_explicit:
            return self.misuse or Ruling(INCOMPLETE, reason, line, exception=kind.__name__)
        return Ruling(BROKEN, reason, line)
