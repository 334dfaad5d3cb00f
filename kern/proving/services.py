"""The modules that the two kinds of worker run."""

CHECKER_SERVICE = "kern.proving.checker.service"
SOLVER_SERVICE = "kern.prover.service"
