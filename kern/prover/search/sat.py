"""CaDiCaL, with LRAT proofs. The calls for those are not public in python-sat, so they all stand here."""

from collections.abc import Iterator, Sequence
from tempfile import TemporaryFile

import pysolvers

from kern.prover.deadline import Deadline

_CONFLICTS_BETWEEN_CLOCK_CHECKS = 5_000
_EFFORT_FOR_A_CONFLICT = 30


class Sat:
    """Variable 1 is true. No clause may repeat a variable.

    CaDiCaL numbers given and derived clauses in one sequence, and derives as soon as it sees a
    unit. So each unit is padded with the literal -1, and the unit 1 comes last: the clauses given
    before the first `solve` then have the numbers 1, 2, 3 and so on in the proof.
    """

    def __init__(self, with_proof: bool) -> None:
        self._solver = pysolvers.cadical195_new()
        self._file = TemporaryFile() if with_proof else None  # noqa: SIM115 (closed by `close`)
        if self._file:
            pysolvers.cadical195_set(self._solver, "lrat", 1)
            pysolvers.cadical195_set(self._solver, "binary", 0)
            self._trace = pysolvers.cadical195_tracepr(self._solver, self._file)
        self._started = False

    def close(self) -> None:
        pysolvers.cadical195_del(self._solver, self._file)
        if self._file:
            self._file.close()

    def add(self, clause: Sequence[int]) -> None:
        pysolvers.cadical195_add_cl(self._solver, clause if len(clause) > 1 else [*clause, -1])

    def prefer(self, literals: Sequence[int]) -> None:
        """Decides these variables this way from now on."""
        pysolvers.cadical195_setphases(self._solver, literals)

    def solve(self, deadline: Deadline) -> list[int] | None:
        """A model, whose item n - 1 is n or -n; or None if there is none."""
        if not self._started:
            pysolvers.cadical195_add_cl(self._solver, [1])
            self._started = True
        while True:
            deadline.check()
            pysolvers.cadical195_cbudget(self._solver, _CONFLICTS_BETWEEN_CLOCK_CHECKS)
            answer = pysolvers.cadical195_solve_lim(self._solver, [], 0)
            if answer:  # 1 for a model, -1 for none, 0 when the budget ran out.
                return list(pysolvers.cadical195_model(self._solver)) if answer > 0 else None
            deadline.check(_EFFORT_FOR_A_CONFLICT * _CONFLICTS_BETWEEN_CLOCK_CHECKS)

    def proof(self) -> Iterator[tuple[int, list[int], list[int]]]:
        """The derived clauses that the empty one rests on, the empty one first: number, literals, hints."""
        if self._file is None:
            raise ValueError("this solver keeps no proof")
        pysolvers.flushpr(self._trace)
        self._file.seek(0)
        needed: set[int] = set()
        for line in reversed(self._file.readlines()):
            head, _, rest = line.partition(b" ")
            if rest.startswith(b"d") or not (int(head) in needed if needed else rest.startswith(b"0 ")):
                continue
            numbers = list(map(int, rest.split()))
            end = numbers.index(0)
            hints = numbers[end + 1 : -1]
            needed.update(hints)
            yield int(head), numbers[:end], hints
