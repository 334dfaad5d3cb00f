"""Which of the functions that went are among those that came, under another name or in another file."""

from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import TypeVar

from kern.compare.units import Unit

Key = TypeVar("Key")

_LEAST_LIKENESS = 0.8
_FEWEST_PARTS = 30  # Smaller functions are alike by chance, so one of them must keep its name or its code.
_MOST_PAIRS = 2_500  # Beyond these, likeness is not measured.


def renames(gone: Mapping[Key, Unit], come: Mapping[Key, Unit]) -> dict[Key, Key]:
    """From new to old. The closest are matched first."""
    may_measure = len(gone) * len(come) <= _MOST_PAIRS
    scored = [
        (score, new, old)
        for new, after in come.items()
        for old, before in gone.items()
        if (score := _likeness(before, after, may_measure))
    ]
    found: dict[Key, Key] = {}
    taken = set()
    for _, new, old in sorted(scored, key=lambda each: -each[0]):
        if new not in found and old not in taken:
            found[new] = old
            taken.add(old)
    return found


def _likeness(old: Unit, new: Unit, may_measure: bool) -> float:
    """Zero if they are two functions."""
    if bool(old.owner) != bool(new.owner) or (old.word != new.word and old.word.endswith("__")):
        return 0
    before, after = old.text[1:], new.text[1:]  # The first label has the name.
    is_moved = old.name == new.name
    if before == after:
        return 1 + 2 * is_moved + (old.word == new.word)
    if is_moved:
        return 2
    if not may_measure or len(before) < _FEWEST_PARTS:
        return 0
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    is_alike = matcher.quick_ratio() >= _LEAST_LIKENESS and matcher.ratio() >= _LEAST_LIKENESS
    return matcher.ratio() if is_alike else 0
