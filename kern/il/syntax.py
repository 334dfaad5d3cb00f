"""The statements of the intermediate language.

An expression is a term, so it is pure, total and sort-checked. Nothing is assigned: a symbol stands for one
arbitrary value, which `Assume` and `Fact` narrow, and where paths meet a value is an `ite` over their tests.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple

from kern.logic.terms import Term


class Label(NamedTuple):
    line: int
    describe: Callable[[], str]  # What may go wrong. Few are ever shown, so the text is made on demand.
    is_invariant: bool
    is_gap: bool  # The contract is incomplete here, which does not make the code wrong.
    hint: Hashable = None  # The guessed marker that it is about.


class Assert(NamedTuple):
    """It is a violation to get here unless the condition holds. The run goes on either way."""

    condition: Term
    label: Label


class Assume(NamedTuple):
    """The run goes on only if the condition holds."""

    condition: Term


class Fact(NamedTuple):
    """True of every real run that gets here. It differs from `Assume` only inside `Each`."""

    condition: Term


class If(NamedTuple):
    condition: Term
    then: Body
    otherwise: Body


class Block(NamedTuple):
    number: int
    body: Body


class Exit(NamedTuple):
    """Goes on after the enclosing block of this number."""

    block: int


class Each(NamedTuple):
    """The body for every value of `variable` that meets `guard`, or with no variable just once.

    If `fails`, the run is that of the body for some one value, which ends in an `Exit` or not at all. Else
    it goes on, with the body's facts for every value, and if `is_total`, knowing that the body never stopped.
    """

    variable: Term | None
    guard: Term
    body: Body
    fails: Term | None
    is_total: bool


class Loop(NamedTuple):
    """One arbitrary round, in symbols of its own. Only an `Exit` leaves it."""

    number: int
    body: Body


class Mark(NamedTuple):
    """A place of which the conditions say when it is reached."""

    number: int


Statement = Assert | Assume | Fact | If | Block | Exit | Each | Loop | Mark
Body = tuple[Statement, ...]
