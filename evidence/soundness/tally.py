"""What a part of the campaign is asked to do, and what its jobs hand back."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple


class Plan(NamedTuple):
    seed: int
    size: int
    groups: list[str]  # The theories, rules or readers to share `size` among.
    timeout: float  # Seconds for each of kern's claims.


class Case(NamedTuple):
    """An input worth keeping. Of those with one cause, only the shortest is kept."""

    cause: str
    suffix: str
    content: bytes


@dataclass
class Tally:
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)  # By row and column of a table.
    findings: list[Case] = field(default_factory=list)
    gaps: list[Case] = field(default_factory=list)  # Honest answers that could be better.

    def absorb(self, other: "Tally") -> None:
        self.counts.update(other.counts)
        self.findings += other.findings
        self.gaps += other.gaps

    def total(self, *columns: str) -> int:
        return sum(count for (_, column), count in self.counts.items() if column in columns)

    def rows(self, *columns: str) -> list[list[str]]:
        names = dict.fromkeys(name for name, _ in self.counts)
        return [[name, *(f"{self.counts[name, column]:,}" for column in columns)] for name in names]


Job = Callable[[], Tally]
