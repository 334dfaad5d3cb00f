"""CaDiCaL, with LRAT proofs. The calls for those are not public in python-sat, so they all stand here."""

import ctypes
import os
from collections.abc import Iterator, Sequence
from io import FileIO
from tempfile import TemporaryFile

import pysolvers

from kern.prover.deadline import Deadline

_CONFLICTS_BETWEEN_CLOCK_CHECKS = 5_000
_EFFORT_FOR_A_CONFLICT = 30
_stream_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_close_stream = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(("fclose", ctypes.CDLL(None)))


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
            self._lent = FileIO(os.dup(self._file.fileno()), "w", closefd=False)
            self._trace = pysolvers.cadical195_tracepr(self._solver, self._lent)
        self._started = False

    def close(self) -> None:
        pysolvers.cadical195_del(self._solver, self._lent if self._file else None)
        if self._file:
            # python-sat never closes the C stream that it opens, which would leak 4 kB for each proof.
            _close_stream(_stream_in(self._trace, None))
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
