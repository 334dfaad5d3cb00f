"""Questions and answers as lines of words, in the form that Main.lean reads and writes."""

from collections.abc import Iterable
from typing import NamedTuple

from kern.checker.kernel import apply_rule
from kern.checker.rejection import Rejected
from kern.checker.rules import Clause, Context
from kern.logic.numerals import Rational
from kern.logic.terms import Term

REJECTED = "rejected"


class Case(NamedTuple):
    question: str
    answer: str  # kern's.


class Step(NamedTuple):
    context: Context
    rule: str
    terms: tuple[Term, ...]
    premises: tuple[Clause, ...] = ()
    numbers: tuple[Rational, ...] = ()

    def derive(self) -> Clause | None:
        try:
            return apply_rule(*self)
        except Rejected:
            return None


def listed(items: Iterable[object]) -> str:
    words = list(map(str, items))
    return " ".join([str(len(words)), *words])


def rational(number: Rational) -> str:
    return f"{number.numerator} {number.denominator}"


def atom_number(atom: Term) -> int:
    return 0 if atom.op == "true" else atom.id + 1


def literal(formula: Term) -> str:
    return f"{formula.op != 'not':d} {atom_number(formula.atom)}"
