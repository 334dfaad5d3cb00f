"""The clauses that come with a term about words as soon as a search meets it."""

from collections.abc import Iterator
from contextlib import suppress

from kern.checker import string_axioms
from kern.checker.models.operations import Undetermined
from kern.checker.string_axioms import Vocabulary
from kern.logic.sorts import BOOL, INT, STRING
from kern.logic.terms import Term
from kern.logic.walk import postorder
from kern.prover.builder import Builder, Step

_SYMBOLIC = ("function", "free", "witness", "element", "forall")
_TABLES = {
    "string_definition": string_axioms.definition,
    "string_unfolding": string_axioms.unfolding,
    "regular_form": string_axioms.regular_form,
}
WITH_PATTERN = {"str.contains": 1, "str.prefixof": 0, "str.suffixof": 0}  # Its place among the arguments.


def is_word(term: Term) -> bool:
    return term.sort is STRING or term.sort.kind == "Seq"


class Axioms:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self.v = Vocabulary(builder.terms)
        self._is_ground: dict[Term, bool] = {}
        self.restated: set[Term] = set()  # Memberships that only say what another operator does.

    def is_ground(self, root: Term) -> bool:
        known = self._is_ground
        if root not in known:
            for term in postorder([root], lambda term: [arg for arg in term.args if arg not in known]):
                known[term] = term.op not in _SYMBOLIC and all(known[arg] for arg in term.args)
        return known[root]

    def steps(self, rule: str, term: Term) -> list[Step]:
        """Every clause that one of the three table rules has for `term`."""
        return [self._builder.case(rule, term, case) for case in range(len(_TABLES[rule](self.v, term)))]

    def of(self, term: Term) -> Iterator[Step]:
        builder, v, op, args = self._builder, self.v, term.op, term.args
        if op == "=" and is_word(args[0]) and args[0] is not args[1]:
            yield builder.axiom("congruence", v("str.len", args[0]), args[1])
        elif op in ("<=", "=") and args[0].sort is INT:
            yield from self._trivial(term)
        if is_word(term) and op != "string":
            yield builder.case("string_definition", v.length(term), 0)
        if not op.startswith(("str.", "seq.")):
            return
        if self.is_ground(term) and (step := self._evaluated(term)):
            yield step
        elif op not in ("str.len", "str.code_at"):  # A code point's bounds seldom matter, and come on demand.
            yield from self.steps("string_definition", term)
            yield from self._as_membership(term)

    def _trivial(self, atom: Term) -> Iterator[Step]:
        """The value of a comparison whose unknowns cancel, which would otherwise cost a round."""
        builder = self._builder
        difference = builder.context.polynomials.difference(*atom.args)
        if any(difference):
            return
        excess = difference.get((), 0)
        if atom.op == "<=":
            yield builder.axiom("farkas", atom if excess > 0 else -atom, numbers=(1,))
        elif excess:
            yield builder.axiom("farkas", atom, numbers=(1 if excess > 0 else -1,))
        else:
            yield builder.axiom("polynomial", *atom.args)

    def _evaluated(self, term: Term) -> Step | None:
        with suppress(Undetermined):
            value = self._builder.context.evaluator.value(term)
            if term.sort is BOOL:
                return self._builder.axiom("evaluate", term if value else -term)
            if term.sort in (INT, STRING):
                constant = self.v.text(value) if term.sort is STRING else value
                return self._builder.axiom("evaluate", self.v("=", term, constant))
        return None

    def _as_membership(self, term: Term) -> Iterator[Step]:
        op, args = term.op, term.args
        if op == "str.in_re" and not self.is_ground(args[1]):
            yield from self.steps("regular_form", term)
        elif op == "str.indexof" and args[2] is self.v.number(0):
            yield from self.steps("string_definition", self.v("str.contains", *args[:2]))
        elif op in ("str.to_int", "str.from_int") or (
            op in WITH_PATTERN and args[0].sort is STRING and self.is_ground(args[WITH_PATTERN[op]])
        ):
            steps = self.steps("regular_form", term)
            self.restated.add(steps[0].clause[1])
            yield from steps
