"""The questions of a proof that two versions of a function behave alike. It is light, like protocol.py."""

from kern.checking.protocol import Contract
from kern.codec import Message, Request


class Version(Message):
    path: str  # From the root of its revision.
    name: str  # Such as `Invoice.pay`, or `Invoice.total.setter`.


class Versions(Message):
    old: Version
    new: Version
    edited: tuple[
        str, ...
    ] = ()  # Files whose changes may reach it, though its own imports do not lead there.


class Compare(Request[Contract]):
    """Opens a claim for each pair: wherever the old version ends, the new one ends and behaves the same."""

    old_root: str
    new_root: str
    pairs: tuple[Versions, ...]
    decorators: bool = False  # Whether icontract's and deal's are contracts.
    bundled: dict[str, str] | None = None  # All the files that there are, by absolute path.


class Link(Message):
    """At the head of two loops that go round together, an old and a new slot hold the same."""

    loop: int  # Loops are paired in the order in which they begin.
    old_slot: str
    new_slot: str


class Route(Message):
    """How to state a claim's obligations. Anyone may propose one, and the proofs of any one are enough."""

    is_joint: bool = False  # Else by normal form.
    links: tuple[Link, ...] = ()
    types: tuple[tuple[str, str], ...] = ()  # For parameters that have no annotation. They narrow the claim.
    unrolling: int | None = None  # Within so many rounds of each loop. Its proofs show nothing.


class Slot(Message):
    """A variable, an object or the count of rounds, which a loop changes."""

    name: str
    kind: int  # Equal for slots of one type.
    start: int  # Equal for slots that are plainly equal when their loops begin.


class Followed(Message):
    cases: int  # The obligations are `Case(0)` and up.
    assumptions: tuple[str, ...] = ()
    repeats: bool = False  # Whether a loop or a recursion is cut, so that a model may be of no real run.
    unpaired: int = 0  # How many loops one version has more than the other.
    loops: tuple[tuple[tuple[Slot, ...], tuple[Slot, ...]], ...] = ()  # Each old one, with its new one.


class Obstacle(Message):
    reason: str
    is_unsupported: bool = False


class Follow(Request[Followed | Obstacle]):
    """Starts on a claim afresh."""

    claim: int
    route: Route


class ListRevisions(Request[tuple[dict[str, str], dict[str, str]]]):
    """For the old and the new revision, the text of each file that has mattered so far, by path."""
