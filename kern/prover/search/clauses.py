"""The propositional side of a search: atoms as variables, steps as clauses, and LRAT as steps."""

from collections.abc import Callable, Iterable
from contextlib import closing

from kern.checker.rules import Clause
from kern.checker.rules.boolean import defining_clauses
from kern.logic.terms import Term
from kern.prover.builder import Builder, Step
from kern.prover.deadline import Deadline
from kern.prover.search.sat import Sat

# Where a clause comes from: a step, a connective's defining clause not yet made one, a way to prove it
# should it be needed, or the denied goal.
Origin = Step | tuple[Term, int] | Callable[[], Step | None] | None


class Unproved(Exception):
    """A clause that was taken on trust is needed, and has no proof."""


class Clauses:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        true = builder.terms.true
        self.numbers: dict[Term, int] = {true: 1, -true: -1}
        self.atoms = [true]
        self.numbered: list[list[int]] = []
        self._origins: list[Origin] = []
        self._sat: Sat | None = None
        self._given = 0
        self._solved = 0
        self._model: list[int] = []
        self.preferred: list[Term] = []  # Literals to try first in the next model.
        self._false_clause: int | None = None

    def close(self) -> None:
        if self._sat:
            self._sat.close()
            self._sat = None

    def __len__(self) -> int:
        return len(self.numbered)

    def number(self, literal: Term) -> int:
        number = self.numbers.get(literal)
        if number is None:
            atom = literal.atom
            self.atoms.append(atom)
            self.numbers[atom], self.numbers[atom.negated] = len(self.atoms), -len(self.atoms)
            return self.numbers[literal]
        return number

    def add(self, literals: Iterable[Term], origin: Origin) -> None:
        clause = dict.fromkeys(map(self.number, literals))
        clause.pop(-1, None)
        for number in clause:
            if number == 1 or -number in clause:
                return
        if not clause:
            self._false_clause = len(self.numbered)
        self.numbered.append(list(clause))
        self._origins.append(origin)

    def define(self, formula: Term) -> None:
        args, denied = formula.args, formula.negated
        if formula.op == "and":
            clauses = [*[(denied, arg) for arg in args], (formula, *[arg.negated for arg in args])]
        elif formula.op == "or":
            clauses = [*[(formula, arg.negated) for arg in args], (denied, *args)]
        else:
            clauses = defining_clauses(formula)
        for case, clause in enumerate(clauses):
            self.add(clause, (formula, case))

    def holds(self, literal: Term) -> bool:
        """In the last model. An atom that it does not know is false."""
        number = self.numbers.get(literal)
        if number is None or abs(number) > len(self._model):
            return literal.op == "not"
        return self._model[abs(number) - 1] == number

    def solve(self, deadline: Deadline, with_proof: bool) -> bool:
        """`with_proof` is a guess that the first answer will be the last, and saves solving twice."""
        if self._false_clause is not None:
            return False
        if self._sat is None:
            self._sat, self._given, self._solved = Sat(with_proof), 0, 0 if with_proof else 1
        for clause in self.numbered[self._given :]:
            self._sat.add(clause)
        self._given = len(self.numbered)
        self._sat.prefer([self.numbers[literal] for literal in self.preferred])
        self.preferred = []
        self._solved += 1
        model = self._sat.solve(deadline)
        self._model = model or []
        return model is not None

    def refutation(self, goal: Clause, deadline: Deadline) -> Step | None:
        """`goal`, whose literals were denied in the clauses that have no model."""
        if self._false_clause is not None:
            step = self._step(self._false_clause)
            return self._builder.derive(goal, [step] if step else [])
        if self._sat and self._solved == 1:
            return self._replay(self._sat, goal)
        with closing(Sat(with_proof=True)) as sat:
            for clause in self.numbered:
                sat.add(clause)
            sat.solve(deadline)
            return self._replay(sat, goal)

    def _step(self, place: int) -> Step | None:
        origin = self._origins[place]
        if callable(origin):
            if step := origin():
                return step
            raise Unproved
        return self._builder.case("connective", *origin) if isinstance(origin, tuple) else origin

    def _replay(self, sat: Sat, goal: Clause) -> Step | None:
        # Each derived clause carries the goal, so that the denied literals need no premise.
        literals = {number: literal for literal, number in self.numbers.items()}
        steps: dict[int, Step | None] = {len(self.numbered) + 1: None}
        last = None
        for number, clause, hints in reversed(list(sat.proof())):
            for hint in hints:
                if hint not in steps:
                    steps[hint] = self._step(hint - 1)
            derived = (*[literals[each] for each in clause if each != -1], *goal)
            premises = [step for hint in hints if (step := steps[hint])]
            last = steps[number] = Step(derived, "resolve", derived, premises)
        return last
