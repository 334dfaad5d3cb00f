"""Many small questions to one Z3, with no proofs. Formulas are switched on for each as it needs them."""

from collections.abc import Iterable, Sequence

from kern.logic.obligation import Obligation, Signature
from kern.logic.terms import Term, Terms
from kern.prover.deadline import Deadline
from kern.prover.z3.api import Pointer, Z3Error, pointers
from kern.prover.z3.solver import ANSWERS, Configuration, Solver

_SETTINGS = {
    # Else a quantifier whose variable stands only in an inner one gets no pattern.
    "smt.pull_nested_quantifiers": "true",
    # Later generations of instances wait. Each step of a sum brings up the step before it, without end.
    "smt.qi.eager_threshold": "3",
}


class Session(Solver):
    """All its questions draw on one budget, and raise `OutOfTime` when that is spent."""

    def __init__(self, terms: Terms, budget: Deadline) -> None:
        super().__init__(Obligation(terms, Signature(), ()), Configuration("simple_solver", False, _SETTINGS))
        self.budget = budget
        self._switches: dict[Term, Pointer] = {}
        self.core: set[Term] = set()  # After unsat: the premises that were needed.
        self.true: list[Term] | None = None  # Else: the watched formulas that hold, if Z3 came to a model.

    def forget(self) -> None:
        """Formulas that are switched off still cost time."""
        self._z3.call("solver_reset", self._solver)
        self._switches.clear()

    def ask(
        self,
        premises: Iterable[Term],
        formula: Term,
        effort: int,
        watched: Sequence[Term] = (),
        is_thorough: bool = True,
    ) -> str:
        """Unless it `is_thorough`, quantifiers are only matched, and a model may break them."""
        z3, switches = self._z3, {self._switch(each): each for each in premises}
        z3.call("solver_push", self._solver)
        z3.call("solver_assert", self._solver, self._writer.term(formula))
        self._limit(self.budget.within(self.budget.remaining, effort), mbqi=is_thorough)
        answer = ANSWERS[
            z3.call("solver_check_assumptions", self._solver, len(switches), pointers([*switches]))
        ]
        if answer == "unsat":
            self.core = {switches[each] for each in z3.vector(z3.call("solver_get_unsat_core", self._solver))}
        else:
            self.true = self._holding(watched) if watched else None
        z3.call("solver_pop", self._solver, 1)
        self.budget.check(self.effort_spent())
        return answer

    def _switch(self, formula: Term) -> Pointer:
        z3 = self._z3
        if formula not in self._switches:
            switch = self._switches[formula] = z3.make(
                "const", z3.symbol(f"on{formula.id}"), z3.make("bool_sort")
            )
            z3.call("solver_assert", self._solver, z3.make("implies", switch, self._writer.term(formula)))
        return self._switches[formula]

    def _holding(self, watched: Sequence[Term]) -> list[Term] | None:
        z3, value = self._z3, pointers([None])
        try:
            model = z3.hold("model", z3.call("solver_get_model", self._solver))
            found = [
                each
                for each in watched
                if z3.call("model_eval", model, self._writer.term(each), True, value)
                and z3.call("get_bool_value", value[0]) == 1
            ]
        except Z3Error:
            return None
        z3.call("model_dec_ref", model)
        return found
