"""Z3 with proofs off, on clauses over inequalities. It logs the lemmas of arithmetic that it learns from."""

import ctypes
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from kern.logic.obligation import Obligation, Signature
from kern.logic.terms import Term, Terms
from kern.prover.deadline import Deadline
from kern.prover.z3.api import Pointer, handle, pointers
from kern.prover.z3.reader import Foreign, Reader
from kern.prover.z3.solver import ANSWERS, Configuration, Solver

_Listener = ctypes.PYFUNCTYPE(None, *[ctypes.c_void_p] * 2, ctypes.c_uint, *[ctypes.c_void_p] * 2)
_OF_A_THEORY = "smt"  # The name of Z3's hint for such a lemma. It is one term throughout.


class LemmaLog(Solver):
    def __init__(self, terms: Terms, configuration: Configuration, unknowns: Iterable[Term]) -> None:
        """Z3 takes each of `unknowns` for a constant."""
        super().__init__(Obligation(terms, Signature(), ()), configuration)
        z3, writer = self._z3, self._writer
        for term in unknowns:
            writer.asts[term] = z3.make("const", z3.symbol(f"u{term.id}"), writer.sort(term.sort))
        self._logged: dict[tuple[Pointer, ...], None] = {}
        self._held: set[Pointer] = set()
        self._hint: Pointer | None = None
        self._listener = _Listener(self._note)
        z3.call("solver_register_on_clause", self._solver, None, self._listener)

    def add(self, atoms: Sequence[Term], bounds: set[Term], clauses: Iterable[Sequence[int]]) -> None:
        """Literal n is `atoms[n - 1]`, and -n its negation. Z3 sees inside only those among `bounds`."""
        make, boolean, literals = self._z3.make, self._z3.make("bool_sort"), {}
        for number, atom in enumerate(atoms, 1):
            ast = (
                self._writer.term(atom)
                if atom in bounds
                else make("const", make("int_symbol", number), boolean)
            )
            literals[number], literals[-number] = ast, make("not", ast)
        written = [make("or", len(each), pointers([literals[n] for n in each])) for each in clauses]
        self._z3.call("solver_assert", self._solver, make("and", len(written), pointers(written)))

    def lemmas(self) -> Iterator[list[Term]]:
        """They are only candidates, and some that Z3 used are missing."""
        bounds = self._bounds_among(self._held)
        return ([bounds[e] for e in lemma] for lemma in self._logged if all(e in bounds for e in lemma))

    def settled(self) -> Iterable[Term]:
        """The bounds that held with no guess when Z3 ended. It logs no conflict among those alone."""
        return self._bounds_among(self._z3.vector(self._z3.call("solver_get_trail", self._solver))).values()

    def clash_among(self, literals: Sequence[Term], deadline: Deadline) -> list[Term] | None:
        """Some of `literals` that cannot all hold. It forgets the clauses."""
        z3, written = self._z3, {self._writer.term(each): each for each in literals}
        z3.call("solver_reset", self._solver)
        self._limit(deadline)
        answer = z3.call("solver_check_assumptions", self._solver, len(written), pointers([*written]))
        if ANSWERS[answer] != "unsat":
            return None
        return [written[each] for each in z3.vector(z3.call("solver_get_unsat_core", self._solver))]

    def _bounds_among(self, literals: Iterable[Pointer]) -> dict[Pointer, Term]:
        reader, bounds = Reader(self._writer), {}
        for each in literals:
            with suppress(Foreign):
                if (literal := reader.term(each)).atom.op == "<=":
                    bounds[each] = literal
        return bounds

    def _note(self, _: object, hint: Pointer, count: int, dependencies: object, clause: Pointer) -> None:
        z3 = self._z3
        if not self._hint and z3.text(z3.call("get_decl_name", z3.declaration(handle(hint)))) == _OF_A_THEORY:
            self._hint = hint
        if hint == self._hint:
            lemma = tuple(z3.items(handle(clause)))
            for each in lemma:
                if each not in self._held:  # Z3 would free it on backtracking.
                    self._held.add(each)
                    z3.call("inc_ref", each)
            self._logged[lemma] = None
