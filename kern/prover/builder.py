"""Steps of a certificate under construction. The checker's own rules compute their clauses."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from kern.checker.rules import RULES, Clause, Context
from kern.checker.rules.registry import Numbers
from kern.logic.obligation import Obligation
from kern.logic.terms import Term


@dataclass(eq=False, slots=True)
class Step:
    clause: Clause
    rule: str
    terms: tuple[Term, ...]
    premises: Sequence["Step"] = field(default=(), repr=False)
    numbers: Numbers = ()


class Builder:
    def __init__(self, obligation: Obligation) -> None:
        self.context = Context(obligation)
        self.terms = obligation.terms
        self._axioms: dict[tuple[str, tuple[Term, ...], Numbers], Step] = {}

    def axiom(self, rule: str, *terms: Term, numbers: Numbers = ()) -> Step:
        """A step with no premises. Raises `Rejected` if the rule does not apply."""
        key = (rule, terms, numbers)
        step = self._axioms.get(key)
        if step is None:
            function, context = RULES[rule], self.context
            clause = function(context, *terms, numbers=numbers) if numbers else function(context, *terms)
            step = self._axioms[key] = Step(clause, rule, terms, (), numbers)
        return step

    def case(self, rule: str, term: Term, number: int) -> Step:
        return self.axiom(rule, term, numbers=(number,))

    def definition(self, formula: Term) -> list[Step]:
        """All the defining clauses of a connective."""
        return [self.case("connective", formula, number) for number in range(definition_size(formula))]

    def substitute(self, step: Step, values: dict[Term, Term], known: Mapping[Term, Term] = {}) -> Step:
        """`known` maps literals to their results. If it has them all, nothing is substituted again."""
        pairs = tuple([term for pair in values.items() if pair[0] is not pair[1] for term in pair])
        if not pairs:
            return step
        if all(literal in known for literal in step.clause):
            clause = tuple([known[literal] for literal in step.clause])
        else:
            clause = RULES["substitute"](self.context, *pairs, premises=(step.clause,))
        return Step(clause, "substitute", pairs, (step,))

    def derive(self, goal: Iterable[Term], steps: Sequence[Step]) -> Step | None:
        """`goal`, or a part of it, if unit propagation over `steps` refutes its negation."""
        goal = tuple(dict.fromkeys(goal))
        false = {self.terms.false, *goal}
        for literal in goal:
            if literal.negated in false:
                both = tuple(each for each in (literal, literal.negated) if each is not self.terms.false)
                return Step(both, "resolve", both)
        trail: list[tuple[Step, Term]] = []
        while True:
            progress, waiting = len(trail), []
            for step in steps:
                forced = None
                for literal in step.clause:
                    if literal in false or literal is forced:
                        continue
                    if literal.negated in false:
                        break
                    if forced is not None:
                        waiting.append(step)
                        break
                    forced = literal
                else:
                    if forced is None:
                        return self._resolution(goal, trail, step)
                    trail.append((step, forced.negated))
                    false.add(forced.negated)
            if len(trail) == progress:
                return None
            # Alternate the direction, so that a chain in either order takes two passes.
            steps = waiting[::-1]

    def _resolution(self, goal: Clause, trail: list[tuple[Step, Term]], conflict: Step) -> Step:
        needed, premises = set(conflict.clause), [conflict]
        for step, falsified in reversed(trail):
            if falsified in needed:
                needed.update(step.clause)
                premises.append(step)
        if len(premises) == 1 and self.terms.false not in needed:
            return conflict
        clause = tuple([literal for literal in goal if literal in needed and literal is not self.terms.false])
        return Step(clause, "resolve", clause, premises[::-1])

    def equivalence(self, equation: Term, forwards: Step, backwards: Step) -> Step | None:
        """p = q, from the clauses (not p, q) and (p, not q)."""
        if_true, if_false = self.case("connective", equation, 3), self.case("connective", equation, 2)
        half = self.derive([equation, -equation.args[0]], [forwards, if_true])
        return half and self.derive([equation], [half, if_false, backwards])


def definition_size(formula: Term) -> int:
    """How many defining clauses `formula` has: none unless it is a connective."""
    if formula.op in ("and", "or"):
        return len(formula.args) + 1
    if formula.op in ("=", "ite") and formula.args[1].sort.kind == "Bool":
        return 4
    return 3 if formula.op == "=>" else 0
