"""The modules that the two kinds of worker run."""

CHECKER_SERVICE = "kern.checking.service"
SOLVER_SERVICE = "kern.prover.service"
