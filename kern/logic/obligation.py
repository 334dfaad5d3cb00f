"""What is to be decided, and a candidate answer to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kern.logic.binding import instantiate, witnesses
from kern.logic.sorts import Sort
from kern.logic.symbols import Constructor, Datatype, Function
from kern.logic.terms import Term, Terms
from kern.logic.walk import postorder


class Definition(NamedTuple):
    """A recursive function's body, over its parameters as loose variables."""

    body: Term
    group: tuple[Function, ...]  # The functions defined together with it, and itself.


@dataclass
class Signature:
    """The symbols in scope. Datatypes are well-founded."""

    sorts: dict[str, int] = field(default_factory=dict)  # Declared sorts, and their arities.
    datatypes: dict[str, Datatype] = field(default_factory=dict)
    functions: dict[str, Function] = field(default_factory=dict)
    definitions: dict[Function, Definition] = field(default_factory=dict)

    def constructors(self, sort: Sort) -> tuple[Constructor, ...]:
        return self.datatypes[sort.name].constructors_at(sort)


@dataclass(frozen=True)
class Obligation:
    """Is there a model of all the assertions? They are closed and have no free variables."""

    terms: Terms
    signature: Signature
    assertions: tuple[Term, ...]
    # Instantiation patterns by quantifier. Advice to the solver, with no meaning.
    patterns: dict[Term, tuple[tuple[Term, ...], ...]] = field(default_factory=dict)


class Table(NamedTuple):
    """A function: the value of the first row with matching arguments, else a term over its parameters."""

    rows: list[tuple[tuple[Term, ...], Term]]
    otherwise: Term

    def at(self, terms: Terms, args: Sequence[Term]) -> Term:
        """Its value at `args`, as one term."""
        result = instantiate(terms, self.otherwise, args)
        for listed, value in reversed(self.rows):
            result = terms.apply("ite", terms.all_of(list(map(terms.equal, args, listed))), value, result)
        return result


@dataclass
class Model:
    """Meanings for the symbols, as terms. Whatever is left out takes a default value."""

    sizes: dict[Sort, int] = field(default_factory=dict)  # How many elements each declared sort has.
    functions: dict[Function, Table] = field(default_factory=dict)
    # Array constants that are no finite table: each element as a term over its index.
    arrays: dict[Function, Term] = field(default_factory=dict)
    witnesses: dict[Term, Term] = field(default_factory=dict)
    # Values that the standard leaves open, such as (div 1 0): the application, and its value.
    choices: list[tuple[Term, Term]] = field(default_factory=list)
    # For each recursive function, what shrinks in its calls: a term over its parameters.
    measures: dict[Function, Term] = field(default_factory=dict)


def split_formula(terms: Terms, formula: Term) -> tuple[Term, ...]:
    """Formulas that together imply `formula`: its conjuncts, or a counterexample to its `forall`."""
    atom = formula.atom
    if formula.op == "and":
        return formula.args
    if formula is atom:
        return ()
    if atom.op == "or":
        return tuple(-arg for arg in atom.args)
    if atom.op == "=>":
        return (atom.args[0], -atom.args[1])
    if atom.op == "forall":
        return (-instantiate(terms, atom.args[0], witnesses(terms, atom)),)
    return ()


def conjuncts(terms: Terms, formula: Term) -> list[Term]:
    """`formula` taken apart by `split_formula`, as far as that goes."""
    leaves = []

    def split(part: Term) -> tuple[Term, ...]:
        smaller = split_formula(terms, part)
        if not smaller:
            leaves.append(part)
        return smaller

    for _ in postorder([formula], split):
        pass
    return leaves
