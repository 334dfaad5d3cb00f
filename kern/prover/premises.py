"""The formulas that the solver is given, each with the step that derives it from the contract."""

from kern.logic.binding import witnesses
from kern.logic.obligation import conjuncts, split_formula
from kern.logic.terms import Term
from kern.logic.walk import postorder, subterms
from kern.prover.builder import Builder, Step


def premises(builder: Builder, assertions: tuple[Term, ...]) -> dict[Term, Step]:
    """An assertion with an outer `exists` is taken apart, so that a model gives its variables values."""
    given: dict[Term, Step] = {}
    quantified: set[Term] = set()
    for term in subterms(*assertions):
        if term.op == "forall" or not quantified.isdisjoint(term.args):
            quantified.add(term)
    for assertion in assertions:
        step = builder.axiom("assume", assertion)
        given |= _taken_apart(builder, assertion, step) if assertion in quantified else {assertion: step}
    return given


def _taken_apart(builder: Builder, assertion: Term, assumed: Step) -> dict[Term, Step]:
    terms, steps = builder.terms, {assertion: assumed}

    def split(formula: Term) -> tuple[Term, ...]:
        parts, atom = split_formula(terms, formula), formula.atom
        for place, part in enumerate(parts):
            if atom.op == "forall":
                link = builder.axiom("witness", witnesses(terms, atom)[0])
            else:
                link = builder.case("connective", atom, place + (atom.op == "=>"))
            steps.setdefault(part, builder.derive([part], [steps[formula], link]) or steps[formula])
        return parts

    for _ in postorder([assertion], split):
        pass
    return {part: steps[part] for part in conjuncts(terms, assertion)}
