"""The library's verbs: gather evidence from the workers, and join it. Private."""

# The modules that its two kinds of worker run.
JUDGE_SERVICE = "kern.gateway.judge"
SOLVER_SERVICE = "kern.prover.service"
