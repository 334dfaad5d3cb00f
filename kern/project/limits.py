"""The limits that every verb takes."""

import math

from kern.project.errors import UsageError

DEFAULT_TIMEOUT = 60.0
SECONDS_TO_COMPARE = 20.0  # For each function, in `kern diff`.
DEFAULT_MEMORY = 4096
DEFAULT_MAX_DISCARDED = 90.0


def require_limits(timeout: float, memory: int, jobs: int | None) -> None:
    if not 0 < timeout < math.inf:
        raise UsageError("the timeout must be a positive number of seconds")
    if memory < 1 or (jobs is not None and jobs < 1):
        raise UsageError("the memory limit and the number of jobs must be at least 1")
