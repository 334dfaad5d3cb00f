"""What a comparison is about, and what it finds. Paths are relative to the root of their revision."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome


class Place(NamedTuple):
    """A function or a method in one revision."""

    path: str
    name: str  # Such as `Invoice.pay`. A property's other parts end in `.setter` and `.deleter`.
    line: int  # Of its `def`.
    end_line: int

    def __str__(self) -> str:
        return f"{self.path}::{self.name}"

    @property
    def is_private(self) -> bool:
        return any(each.startswith("_") and not each.endswith("__") for each in self.name.split("."))


class Edit(NamedTuple):
    """A definition whose own text changed, came or went."""

    kind: Literal["function", "class", "constant", "import"]
    path: str
    name: str
    line: int  # The first that changed, in the new revision.

    def __str__(self) -> str:
        return f"{self.path}::{self.name}"


class Pair(NamedTuple):
    """The two versions of a function that a change reaches. They may differ in name and file."""

    old: Place
    new: Place
    edits: tuple[Edit, ...]  # That reach it, nearest first. Its own is the first, if it has one.
    distance: int = 0  # 0 if it is edited, 1 if it names something that is, and so on.
    is_renamed: bool = False  # Or moved.

    @property
    def name(self) -> str:
        return str(self.new)

    @property
    def is_edited(self) -> bool:
        return any(str(each) == self.name for each in self.edits)


class Difference(NamedTuple):
    """A call that CPython ran on both versions, more than once."""

    call: str  # An expression, for the namespace of the new version's module.
    before: str  # Such as `10`, `raises ValueError` or `None, and leaves xs as [1, 2]`.
    after: str
    message: str  # Such as "`discount(50)` was 10, and is now 5".
    pytest: str | None  # A file of one test, which passes on the new code and fails on the old.
    kind: str = "result"  # Or exception, signature, argument, global, output, sharing, private.
    is_guessed: bool = False  # Neither an annotation nor a test said what type some argument has.


@dataclass(frozen=True)
class Comparison:
    pair: Pair
    evidence: tuple[Evidence, ...]  # One for each difference. With none, one that is T or N.
    differences: tuple[Difference, ...] = ()  # Up to three, the plainest first.
    calls: int = 0  # On which the versions agreed.
    types: Mapping[str, str] = field(default_factory=dict)  # Of parameters, if a proof had them from tests.
    entry: Any = None  # What a certificate keeps of it.

    @property
    def is_proved(self) -> bool:
        return self.evidence[0].outcome is Outcome.PROVED

    @property
    def claim(self) -> Claim:
        return Claim(
            name=self.pair.name, evidence=self.evidence, path=self.pair.new.path, line=self.pair.new.line
        )


@dataclass(frozen=True)
class Compared:
    comparisons: tuple[Comparison, ...] = ()
    added: tuple[Place, ...] = ()  # Functions with no old version. Extracted helpers are among them.
    removed: tuple[Place, ...] = ()
    warnings: tuple[str, ...] = ()
    unparsed: tuple[str, ...] = ()  # Changed files that are no Python in one revision.
