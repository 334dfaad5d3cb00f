"""The formulas that the solver is given, each with the step that derives it from the contract."""

from kern.logic.binding import witnesses
from kern.logic.obligation import split_formula
from kern.logic.terms import Term
from kern.logic.walk import postorder
from kern.prover.builder import Builder, Step


def premises(builder: Builder, assertions: tuple[Term, ...]) -> dict[Term, Step]:
    """The assertions taken apart, so that a model gives values to the variables of an outer `exists`."""
    terms = builder.terms
    steps = {assertion: builder.axiom("assume", assertion) for assertion in assertions}
    given: dict[Term, Step] = {}

    def split(formula: Term) -> tuple[Term, ...]:
        parts, atom = split_formula(terms, formula), formula.atom
        for place, part in enumerate(parts):
            if atom.op == "forall":
                link = builder.axiom("witness", witnesses(terms, atom)[0])
            else:
                link = builder.case("connective", atom, place + (atom.op == "=>"))
            steps.setdefault(part, builder.derive([part], [steps[formula], link]) or steps[formula])
        if not parts:
            given[formula] = steps[formula]
        return parts

    for _ in postorder(assertions, split):
        pass
    return given
