"""What every verb shares: its limits, and how it reports a fault of its own."""

import math

from kern.gateway.errors import UsageError
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome, Owner

DEFAULT_TIMEOUT = 60.0
DEFAULT_MEMORY = 4096
DEFAULT_MAX_DISCARDED = 90.0


def require_limits(timeout: float, memory: int, jobs: int | None) -> None:
    if not 0 < timeout < math.inf:
        raise UsageError("the timeout must be a positive number of seconds")
    if memory < 1 or (jobs is not None and jobs < 1):
        raise UsageError("the memory limit and the number of jobs must be at least 1")


def fault(name: str, message: str, source: str = "proof") -> Claim:
    """A fault of kern's own, or of the machine's: N, never F."""
    evidence = Evidence(source=source, outcome=Outcome.ERRORED, owner=Owner.HARNESS, message=message)
    return Claim(name=name, evidence=(evidence,))


def own_fault(problem: Exception) -> Report:
    """Exit 1 means refuted, so no exception may end a run that way."""
    return Report(claims=(fault("kern", f"a fault in kern: {type(problem).__name__}: {problem}"),))
