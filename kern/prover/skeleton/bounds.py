"""One literal for each bound, however it is written."""

from collections.abc import Hashable
from fractions import Fraction

from kern.logic.terms import Term
from kern.prover.builder import Builder


class Bounds:
    def __init__(self, builder: Builder) -> None:
        self._terms = builder.terms
        self._bound = builder.context.polynomials.bound
        self._by_meaning: dict[Hashable, Term] = {}
        self._chosen: dict[Term, Term] = {}

    def atoms(self) -> set[Term]:
        return {literal.atom for literal in self._by_meaning.values()}

    def chosen(self, literal: Term) -> Term:
        """The first literal met that means the same as this inequality, or else `true` or `false`."""
        if literal not in self._chosen:
            atom = literal.atom
            same = self._chosen[atom] = self._choose(atom)
            self._chosen[atom.negated] = same.negated
        return self._chosen[literal]

    def _choose(self, atom: Term) -> Term:
        low, high = atom.args
        unknowns, constant, strict = self._bound(low, high, False)
        if not unknowns:
            return self._terms.true if constant <= 0 else self._terms.false
        first = min(unknowns, key=lambda monomial: monomial[0].id)
        literal = atom if unknowns[first] > 0 else atom.negated
        if literal is not atom:
            unknowns, constant, strict = self._bound(high, low, True)
        if (scale := unknowns[first]) != 1:
            unknowns = {monomial: Fraction(each, scale) for monomial, each in unknowns.items()}
            constant = Fraction(constant, scale)
        same = self._by_meaning.setdefault((frozenset(unknowns.items()), constant, strict), literal)
        return same if literal is atom else same.negated
