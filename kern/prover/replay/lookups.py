"""Nests of `ite` with numbers at the leaves. Z3 sees in one step that such a nest never equals a number."""

from kern.logic.terms import Term
from kern.logic.walk import postorder
from kern.prover.builder import Builder, Step

_NUMBERS = ("int", "real", "bv")


class Lookups:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._leaves: dict[Term, frozenset[Term] | None] = {}
        self._lemmas: dict[Term, Step | None] = {}

    def exclusions(self, equation: Term, is_false: bool) -> list[Step]:
        """For `nest = number`: the whole nest if that `is_false`, else its branches that are not it."""
        nest, number = equation.args
        parts = (nest,) if is_false else _branches(nest)
        leaves = {part: self._leaves_of(part) for part in parts if number.op in _NUMBERS}
        found = (self._exclude(part, number) for part, each in leaves.items() if each and number not in each)
        return [step for step in found if step]

    def _leaves_of(self, root: Term) -> frozenset[Term] | None:
        known = self._leaves
        for term in postorder([root], lambda term: () if term in known else _branches(term)):
            if term in known:
                continue
            if term.op == "ite":
                then, otherwise = (known[branch] for branch in _branches(term))
                known[term] = then and otherwise and (then if otherwise <= then else then | otherwise)
            else:
                known[term] = frozenset([term]) if term.op in _NUMBERS else None
        return known[root]

    def _exclude(self, nest: Term, number: Term) -> Step | None:
        builder = self._builder
        denied = -builder.terms.equal(nest, number)
        if nest.op != "ite":
            return builder.axiom("evaluate", denied)
        if (lemma := self._lemma(nest)) is None:
            return None
        instance = builder.substitute(lemma, {builder.terms.free(0, nest.sort): number})
        different = [builder.axiom("evaluate", -each) for each in instance.clause if each is not denied]
        return builder.derive([denied], [*different, instance])

    def _lemma(self, root: Term) -> Step | None:
        """If the nest equals a variable, so does one of its leaves. One lemma serves every number."""
        builder, known = self._builder, self._lemmas
        variable = builder.terms.free(0, root.sort)
        for nest in postorder([root], lambda term: () if term in known else _branches(term)):
            if nest.op == "ite" and nest not in known:
                goal, steps = [-builder.terms.equal(nest, variable)], []
                for case, branch in enumerate(_branches(nest)):
                    below = known.get(branch)
                    goal += below.clause[1:] if below else [builder.terms.equal(branch, variable)]
                    steps += [below] if below else []
                    steps += [
                        builder.axiom("transitivity", branch, nest, variable),
                        builder.axiom("symmetry", nest, branch),
                        builder.case("branch", nest, case),
                    ]
                known[nest] = builder.derive(goal, steps)
        return known[root]


def _branches(term: Term) -> tuple[Term, ...]:
    return term.args[1:] if term.op == "ite" else ()
