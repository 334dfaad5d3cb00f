"""Z3's process. It is given text alone."""

from collections.abc import Iterator

import z3

from evidence.soundness.opinions import Decide, Opinion
from kern.workers.frames import Promise

# In Z3's own steps, which not every theory counts.
_LIMITS = "(set-option :rlimit 400000) (set-option :timeout 2000)"


def _run(context: z3.Context, commands: str) -> str:
    return z3.Z3_eval_smtlib2_string(context.ref(), commands).strip()


def handle(request: Decide) -> Iterator[Promise | Opinion]:
    """Each item is commands to decide together with the prelude."""
    prelude = request.prelude
    shared = z3.Context()
    _run(shared, _LIMITS + prelude)
    for commands in request.items:
        yield Promise(5)
        try:
            answer = _run(shared, f"(push) {commands} (check-sat) (pop)")
        except z3.Z3Exception:  # Such as a limit reached outside check-sat.
            shared, answer = z3.Context(), "unknown"
            _run(shared, _LIMITS + prelude)
        if answer == "unknown":  # On its own, a query gets Z3's preprocessing too.
            try:
                answer = _run(z3.Context(), f"{_LIMITS} {prelude} {commands} (check-sat)")
            except z3.Z3Exception as problem:
                answer = "unknown" if "limit" in str(problem) or "canceled" in str(problem) else str(problem)
        yield Opinion(answer)
