"""One run of Z3."""

from collections.abc import Sequence
from typing import NamedTuple

from kern.logic.obligation import Obligation
from kern.logic.terms import Term
from kern.prover.deadline import Deadline
from kern.prover.z3.api import Z3, configure, pointers
from kern.prover.z3.models import ModelReader
from kern.prover.z3.proofs import Proof
from kern.prover.z3.reader import Reader
from kern.prover.z3.writer import Writer

ANSWERS = {-1: "unsat", 0: "unknown", 1: "sat"}


class Configuration(NamedTuple):
    solver: str  # "simple_solver", "solver" with its preprocessing tactics, or the name of a logic.
    proofs: bool
    settings: dict[str, str]
    pace: int = 1  # How many of its resource units make one of effort. Some engines count far faster.
    logs_lemmas: bool = False  # Then it is given clauses, and the proof is made from its log.


class Solver:
    def __init__(self, obligation: Obligation, configuration: Configuration) -> None:
        self._z3 = z3 = Z3(configuration.proofs, configuration.settings)
        self._writer = Writer(z3, obligation)
        self.configuration = configuration
        self._units_counted = 0
        name = configuration.solver
        made = z3.make("solver_for_logic", z3.symbol(name)) if name.isupper() else z3.make(name)
        self._solver = z3.hold("solver", made)
        if not configuration.proofs:
            self._writer.define_recursive_functions()

    def close(self) -> None:
        """Safe to call twice."""
        self._z3.close()
        self._writer.asts.clear()

    def check(self, formulas: Sequence[Term], deadline: Deadline) -> str:
        for formula in formulas:
            self._z3.call("solver_assert", self._solver, self._writer.term(formula))
        self._limit(deadline)
        return ANSWERS[self._z3.call("solver_check", self._solver)]

    def clashing(self, formulas: Sequence[Term], deadline: Deadline) -> list[int]:
        """The places of formulas that are contradictory together: as few as there is time to find."""
        z3, boolean = self._z3, self._z3.make("bool_sort")
        switches = {z3.make("const", z3.symbol(f"on{i}"), boolean): i for i in range(len(formulas))}
        for switch, formula in zip(switches, formulas, strict=True):
            z3.call("solver_assert", self._solver, z3.make("implies", switch, self._writer.term(formula)))

        def core_among(tried: list[int]) -> list[int] | None:
            self._limit(deadline)
            if z3.call("solver_check_assumptions", self._solver, len(tried), pointers(tried)) != -1:
                return None
            return z3.vector(z3.call("solver_get_unsat_core", self._solver))

        core = core_among(list(switches))
        if core is None:
            return list(switches.values())
        for switch in list(core):
            if switch in core and deadline.remaining:
                smaller = core_among([other for other in core if other != switch])
                core = core if smaller is None else smaller
        return sorted(switches[switch] for switch in core)

    def _limit(self, deadline: Deadline, **options: bool) -> None:
        z3 = self._z3
        configure(self.configuration.settings)  # Another solver may have run since.
        parameters = z3.hold("params", z3.make("params"))
        units = self.configuration.pace * deadline.effort
        milliseconds = max(1, int(min(deadline.remaining, 2e6) * 1000))
        for name, value in [("timeout", milliseconds), ("rlimit", int(units) if units < 2**32 else 0)]:
            z3.call("params_set_uint", parameters, z3.symbol(name), value)
        for name, is_on in {"ctrl_c": False, **options}.items():
            z3.call("params_set_bool", parameters, z3.symbol(name), is_on)
        z3.call("solver_set_params", self._solver, parameters)

    def reason(self) -> str:
        return str(self._z3.call("solver_get_reason_unknown", self._solver).decode(errors="replace"))

    def effort_spent(self) -> int:
        """Since this was last asked."""
        call = self._z3.call
        counts = self._z3.hold("stats", call("solver_get_statistics", self._solver))
        places = (i for i in range(call("stats_size", counts)) if call("stats_is_uint", counts, i))
        units: int = sum(
            call("stats_get_uint_value", counts, i)
            for i in places
            if call("stats_get_key", counts, i) == b"rlimit count"
        )
        before, self._units_counted = self._units_counted, units
        return (units - before) // self.configuration.pace + 1

    def proof(self, deadline: Deadline) -> Proof:
        return Proof(Reader(self._writer), self._z3.call("solver_get_proof", self._solver), deadline)

    def model(self) -> ModelReader:
        model = self._z3.hold("model", self._z3.call("solver_get_model", self._solver))
        return ModelReader(self._writer, model)
