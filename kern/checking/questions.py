"""Questions about a contract's conditions, as against its claims. It is light, like protocol.py."""

from enum import StrEnum

from kern.checking.protocol import Accepted, Contract, Rejection
from kern.codec import Request


class Implies(Request[Contract]):
    """Opens one claim: the goals hold, and raise nothing, wherever what is given holds.

    Conditions and types are Python expressions. A given one that cannot be translated is left out, and
    the reply lists it as a warning: a proof is then still good, but a counterexample may not be.
    """

    modules: dict[str, str]  # Each name stands for the file at that path, so two revisions can meet.
    types: dict[str, str | None]  # Of the variables.
    given: tuple[str, ...]
    goals: tuple[str, ...]


class Compared(StrEnum):
    DEFINITION = "definition"  # The new body equals the old one.
    ASSUMPTIONS = "assumptions"  # The old ones imply the new.
    GOALS = "goals"  # The new ones imply the old, whatever the old definitions stand for.


class ScriptImplies(Request[Contract]):
    """Opens one claim about two check-sats. Each is given by its script's text, and its place there."""

    old: tuple[str, int]
    new: tuple[str, int]
    compared: Compared
    name: str = ""  # Of the definition.


class Models(Request[str | None]):
    """An obligation whose models are further arguments that meet a `requires`. None when that is enough."""

    path: str
    line: int  # Of the function.
    is_first: bool = True
    should_fail: bool = False  # Whether they should also break the contract, in the part that is supported.


class ReadModel(Request[Accepted | Rejection]):
    """The arguments in a model of that obligation, as a `Counterexample`. Later obligations rule them out."""

    entry: str
