"""What the checker's process is asked, and what it answers. The caller imports this too, so it is light."""

from enum import StrEnum

from kern.codec import Message, Request
from kern.python.hints import Hint
from kern.verdict.evidence import Outcome


class Goal(StrEnum):
    """The obligations that take no parameters."""

    ANSWER = "answer"  # Has no model if the claim holds.
    ASSUMPTIONS = "assumptions"  # Of a check-sat, without its goal.
    GAPS = "gaps"  # Has no model if the function raises only what its contract speaks of.
    CALLABLE = "callable"  # Has a model if some arguments meet `requires`.
    RETURNING = "returning"  # Has a model if some call returns.
    WRONG_RESULT = "wrong_result"  # Has a model if `ensures` rules out some result.


class Case(Message):
    """A function's ANSWER may cover only some of what can go wrong. Each case, from 1, covers more of it."""

    number: int


class Unrolled(Message):
    """ANSWER or GAPS within a number of rounds of each loop. Its proof shows nothing."""

    goal: Goal
    rounds: int


class LoopEnds(Message):
    """Has no model if this guessed variant falls, or with none, the loop's own `decreases`."""

    loop: int
    variant: str | None = None


class WrongConstant(Message):
    """Has no model if always returning this value would meet the contract."""

    value: int


Part = Goal | Case | Unrolled | LoopEnds | WrongConstant  # One obligation of a claim.
# A certificate's other keys: the hints that its proofs are about, and the reply to `DigestAssumptions`.
HINTS, WAIVED = "hints", "vacuity_waived"


def certificate_key(part: Part) -> str:
    match part:
        case Case(number):
            return f"{Goal.ANSWER} {number}"
        case Unrolled(goal, rounds):
            return f"unrolled {rounds}" if goal is Goal.ANSWER else f"unrolled_{goal} {rounds}"
        case LoopEnds(loop):
            return f"termination {loop}"
        case WrongConstant(value):
            return f"{Goal.WRONG_RESULT} {value}"
        case _:
            return part.value


class Conclusion(Message):
    """What follows from all that the checker has accepted for this claim so far."""

    claim: int
    # UNKNOWN while a proof is missing. UNCHECKED if a stored proof comes without a model of its assumptions.
    outcome: Outcome = Outcome.UNKNOWN
    is_waived: bool = False  # The stored proof passed without a model, for exactly today's assumptions.


class Heading(Message):
    """Where a claim stands in its file."""

    line: int
    first_line: int
    last_line: int
    name: str | None = None
    status: str | None = None  # What (set-info :status) declares.
    unsupported: str | None = None
    is_horn: bool = False  # Then sat proves it, and unsat refutes it.


class Contract(Message):
    """It has no claims if it is ill-formed."""

    claims: tuple[Heading, ...] = ()
    warnings: tuple[str, ...] = ()
    error: tuple[str, int, int] | None = None  # With its line and column.
    is_outdated: bool = False  # The certificate is from an earlier translator, and has been set aside.
    is_partial: bool = False  # An old bundle lacks some imported modules, whose effects are unknown.


class Read(Request[Contract]):
    """Drops the earlier contract. The other requests are about this one."""

    text: str
    is_python: bool = False
    path: str | None = None
    certificate: str | None = None
    bundled: dict[str, str] | None = None  # For a bundle's contract: all that it may import, by path.
    allow_vacuous: bool = False
    strict: bool = False
    decorators: bool = False  # As for `Module`, and so is `survey`.
    survey: bool = False


class Refusal(Message):
    """The function is outside what can be translated."""

    reason: str
    line: int
    is_undefined_name: bool
    is_forbidden: bool
    others: tuple[str, ...] = ()  # The further obstacles.


class Place(Message):
    """What a hint can be about."""

    line: int
    path: str | None  # Unless it is in the contract's own file.


class Function(Message):
    proofs: tuple[Goal | Case, ...]  # What must be proved, apart from termination.
    models: tuple[Goal, ...]  # What must have a model, or the claim may be vacuous.
    has_cut_loops: bool
    constants: tuple[int | bool, ...]  # Results that a weak contract might allow of every call.
    is_recursive: bool = False
    assumptions: tuple[str, ...] = ()  # What its proof takes for granted, beyond what every proof does.
    hints: tuple[Hint, ...] = ()
    places: tuple[tuple[str, Place], ...] = ()  # By name.
    has_written_invariants: bool = False


class Describe(Request[Function | Refusal]):
    """Starts on a function afresh."""

    claim: int
    hints: tuple[Hint, ...] | None = None  # With None, the certificate's.


class ListImported(Request[dict[str, str]]):
    """The text of each file read since this was last asked, by path."""


class Loop(Message):
    """A `while` or a recursion that must be shown to end."""

    number: int
    line: int
    place: str
    declared: tuple[str, ...]  # Its `decreases` markers.
    function: str | None = None  # The name of the one that calls itself.


class Loops(Message):
    must_end: tuple[Loop, ...]
    terminates: bool  # Whether the function does, if those do.
    undeclared_call: str | None  # One that may not return, with no `diverges` here to allow it.


class ListLoops(Request[Loops]):
    claim: int


class GuessVariant(Request[str | None]):
    """The likeliest."""

    claim: int
    loop: int


class Stated(Message):
    obligation: str  # As JSON, for the solver.
    lines: tuple[int, ...] = ()  # Of a check-sat's assumptions.
    goal_lines: tuple[int, ...] = ()


class State(Request[Stated | Refusal]):
    claim: int
    part: Part


class DigestAssumptions(Request[str]):
    """What a certificate stores as its waiver."""

    claim: int


class Rejection(Message):
    reason: str
    candidate: dict[str, str] | None = None  # The values of a model that was not confirmed.


class Proof(Message):
    rules: dict[str, int]
    premises: int
    premises_bound: int
    graph: tuple[tuple[str, str, tuple[int, ...]], ...] | None  # Each step's rule, clause and premises.
    # The rest is for a check-sat.
    premise_lines: tuple[int, ...] | None = None
    goal_lines: tuple[int, ...] = ()
    uses_goal: bool = True
    assumes: bool = True


class Satisfied(Message):
    """A model. In a comparison of two versions, it comes with the guesses that it breaks."""

    facts: tuple[int, ...] = ()


class Counterexample(Message):
    values: dict[str, str]
    choices: tuple[str, ...]
    goal_line: int | None
    failing_line: int | None


class Invariant(Message):
    """A model of Horn clauses."""

    meanings: dict[str, str]  # Of the predicates.
    proof: Proof
    idleness: str | None  # Why the clauses would be safe whatever they said.


class FailingCall(Message):
    values: dict[str, str]
    call: str
    what: str
    line: int
    returned: str | None
    pytest: str | None
    is_gap: bool
    raised: str | None


class Suspect(Message):
    """The violation that a model makes out, where no call near it fails."""

    what: str
    line: int
    is_invariant: bool
    is_past_a_limit: bool = False  # A replay was cut short, so the call may well fail.
    candidate: dict[str, str] | None = None  # The model's arguments, as Python text.
    head: tuple[int, dict[str, str]] | None = None  # The line of the last loop on the way, and its variables.


Finding = Proof | Satisfied | Counterexample | Invariant | FailingCall | Suspect


class Accepted(Message):
    finding: Finding
    conclusion: Conclusion


class Verify(Request[Accepted | Rejection]):
    claim: int
    part: Part
    entry: str | None = None  # A proof or a model, as JSON. With None, the certificate's.
    draws: bool = False  # Also give the steps, for the HTML report's picture of the proof.
    is_brief: bool = False  # Spend little on running what a model proposes.
