"""A check-sat as parts that can be compared with another script's, however each was spelt."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from kern.logic.obligation import Definition
from kern.logic.terms import Term
from kern.smtlib.scope import Entry, Recursive, SortName, signature_at
from kern.smtlib.script import Query


class Name(NamedTuple):
    text: str
    is_sort: bool = False


class Declaration(NamedTuple):
    heading: object  # All that it says apart from a function's body.
    definition: Definition | None


@dataclass(frozen=True)
class Parts:
    """Equal for two check-sats that ask the same, if both were read folded into one table of terms."""

    declarations: dict[Name, Declaration] = field(hash=False)
    assumptions: tuple[Term, ...]
    goals: tuple[Term, ...]  # As asserted, so denied.
    is_horn: bool = False
    unsupported: str | None = None

    def redeclared(self, new: "Parts") -> list[Name]:
        """The names that have another sort, kind or constructor there."""
        shared = ((name, now) for name, now in new.declarations.items() if name in self.declarations)
        return [name for name, now in shared if now.heading != self.declarations[name].heading]


def entries(entry: Entry | None) -> dict[Name, Entry]:
    """In order, without the `:named` labels, whose terms the reader has put in their place."""
    found = []
    while entry is not None:
        if not isinstance(entry.meaning, Term):
            found.append(entry)
        entry = entry.previous
    return {Name(each.name, isinstance(each.meaning, SortName)): each for each in reversed(found)}


@lru_cache(maxsize=1)  # As for `signature_at`.
def _declarations(moment: Entry | None) -> dict[Name, Declaration]:
    datatypes, declarations = signature_at(moment).datatypes, {}
    for name, entry in entries(moment).items():
        if isinstance(meaning := entry.meaning, Recursive):
            function = meaning.function
            declarations[name] = Declaration(("defined", function), meaning.definitions[function])
        else:
            declarations[name] = Declaration((meaning, name.is_sort and datatypes.get(name.text)), None)
    return declarations


def parts_of(query: Query) -> Parts:
    goals = dict.fromkeys(query.goals())
    assumptions = tuple(each.term for each in query.assertions() if each not in goals)
    denied = tuple(each.term for each in goals)
    return Parts(_declarations(query.moment), assumptions, denied, query.is_horn, query.unsupported)
