"""Nests of `ite` with numbers at the leaves, such as the state of a machine after each of its steps.

A nest equals no number but its leaves. That settles some conditions, which cuts branches from later nests.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from kern.logic.numerals import Rational
from kern.logic.sorts import BOOL
from kern.logic.terms import Term
from kern.logic.walk import postorder
from kern.prover.builder import Builder, Step

_NUMBERS = ("int", "real", "bv")
_FOLLOWED = frozenset(["not", "and", "or", "ite", "=", "+", "*"])
_MOST_LEAVES = 4096


class Lookups:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._seen: set[Term] = set()
        self._values: dict[Term, Rational] = {}  # The value of each leaf. Leaf n has bit n in the masks.
        self._with_value: dict[Rational, int] = defaultdict(int)
        self._leaves: dict[Term, int] = {}  # The mask of the leaves that a term can equal.
        self._true: set[Term] = set()
        # For a true formula, that it holds. For a nest: if a variable equals it, it equals one of its leaves.
        self._steps: dict[Term, Step | None] = {}

    def refutation(self, given: Mapping[Term, Step]) -> Step | None:
        """The empty clause, if comparing nests with their leaves shows one of the formulas false."""
        self._follow(*given)
        for formula, step in given.items():
            if formula.negated in self._true and (denial := self.step(formula.negated)):
                return self._builder.derive([], [denial, step])
        return None

    def exclusions(self, equation: Term, is_false: bool) -> list[Step]:
        """For `nest = number`: the whole nest if that `is_false`, else its branches that are not it."""
        nest, number = equation.args
        if number.op not in _NUMBERS:
            return []
        parts = (nest,) if is_false else nest.args[1:] if nest.op == "ite" else ()
        denials = [-self._builder.terms.equal(part, number) for part in parts]
        self._follow(*denials)
        return [step for each in denials if each in self._true and (step := self.step(each))]

    def known(self, formula: Term) -> Term | None:
        """`formula` or its negation, if the leaves show which holds."""
        if formula not in self._seen:
            self._follow(formula)
        return next((each for each in (formula, formula.negated) if each in self._true), None)

    def _follow(self, *roots: Term) -> None:
        seen = self._seen
        for term in postorder(roots, lambda t: t.args if t.op in _FOLLOWED and t not in seen else ()):
            if term in seen:
                continue
            seen.add(term)
            if term.sort is not BOOL:
                self._find_leaves(term)
            elif (truth := self._truth(term)) is not None:
                self._true.add(term if truth else term.negated)

    def _find_leaves(self, term: Term) -> None:
        leaves, values = self._leaves, self._values
        if term.op == "ite" and all(each in leaves for each in self._branches(term)):
            leaves[term] = leaves[self._branches(term)[0]] | leaves[self._branches(term)[-1]]
        elif term.op in _NUMBERS or (term.op in ("+", "*") and all(arg in values for arg in term.args)):
            form = self._builder.context.polynomials.of(term)
            if len(values) < _MOST_LEAVES and not any(form):  # A vast product is left as an unknown.
                leaves[term], values[term] = 1 << len(values), form.get((), 0)
                self._with_value[values[term]] |= leaves[term]

    def _branches(self, term: Term) -> tuple[Term, ...]:
        """The branches of an `ite` that its condition does not rule out."""
        condition, then, otherwise = term.args
        if condition in self._true:
            return (then,)
        return (otherwise,) if condition.negated in self._true else (then, otherwise)

    def _truth(self, formula: Term) -> bool | None:
        true, args = self._true, formula.args
        match formula.op:
            case "true":
                return True
            case "and" if any(arg.negated in true for arg in args):
                return False
            case "or" if any(arg in true for arg in args):
                return True
            case "and" | "or" | "ite":
                parts = self._branches(formula) if formula.op == "ite" else args
                if true.issuperset(parts) or true.issuperset(part.negated for part in parts):
                    return parts[0] in true
            case "=":
                nest, number = self._sides(formula)
                if nest in self._leaves and number in self._values:
                    matching = self._leaves[nest] & self._with_value[self._values[number]]
                    return bool(matching) if matching in (0, self._leaves[nest]) else None
        return None

    def _sides(self, equation: Term) -> Sequence[Term]:
        return equation.args if equation.args[1] in self._values else equation.args[::-1]

    def step(self, root: Term) -> Step | None:
        steps = self._steps
        for term in postorder([root], lambda term: () if term in steps else self._reasons(term)):
            if term not in steps:
                below = [step for reason in self._reasons(term) if (step := steps[reason])]
                steps[term] = self._derived(term, below)
        return steps[root]

    def _reasons(self, term: Term) -> list[Term]:
        """The true formulas and the nests whose steps give this one's."""
        atom = term.atom
        if atom.op == "=":
            return [side for side in atom.args if side.op == "ite"]
        if atom.op == "ite" and atom.sort is not BOOL:
            return [
                *self._all_known(atom.args[:1]),
                *(each for each in self._branches(atom) if each.op == "ite"),
            ]
        if atom.op == "ite":
            return self._all_known([atom.args[0], *self._branches(atom)])
        agreeing = [arg if term is atom else arg.negated for arg in atom.args]
        needs_all = (atom.op == "and") == (term is atom)
        return agreeing if needs_all else [each for each in agreeing if each in self._true][:1]

    def _all_known(self, formulas: Sequence[Term]) -> list[Term]:
        return list(filter(None, map(self.known, formulas)))

    def _derived(self, term: Term, below: list[Step]) -> Step | None:
        builder = self._builder
        if term.sort is not BOOL:
            return self._lemma(term, below)
        if term.atom.op != "=":
            return builder.derive([term], [*below, *builder.definition(term.atom)])
        return self._comparison(term, below[0]) if below else builder.axiom("evaluate", term)

    def _lemma(self, nest: Term, below: list[Step]) -> Step | None:
        """If a variable equals `nest`, it equals a leaf. Substitution then gives this for any number."""
        builder, equal = self._builder, self._builder.terms.equal
        variable = builder.terms.free(0, nest.sort)
        goal, steps = [-equal(variable, nest)], below[:]
        for case, branch in enumerate(nest.args[1:]):
            if branch in self._branches(nest):
                lemma = self._steps.get(branch)
                goal += lemma.clause[1:] if lemma else [equal(variable, branch)]
                steps += [
                    builder.axiom("transitivity", variable, nest, branch),
                    builder.case("branch", nest, case),
                ]
        return builder.derive(goal, steps)

    def _comparison(self, literal: Term, lemma: Step) -> Step | None:
        builder, equal = self._builder, self._builder.terms.equal
        nest, number = self._sides(literal.atom)
        variable = builder.terms.free(0, nest.sort)
        leaves = [each.args[1] for each in lemma.clause[1:]]
        if literal.op == "not":
            steps = [builder.axiom("evaluate", -equal(number, leaf)) for leaf in leaves]
            steps += [builder.axiom("symmetry", nest, number), builder.substitute(lemma, {variable: number})]
        else:
            steps = [builder.axiom("evaluate", equal(leaf, number)) for leaf in leaves]
            steps += [builder.axiom("symmetry", nest, number), builder.axiom("reflexivity", nest)]
            steps += [builder.axiom("transitivity", nest, leaf, number) for leaf in leaves]
            steps += [builder.substitute(lemma, {variable: nest})]
        return builder.derive([literal], steps)
