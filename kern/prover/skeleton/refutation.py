"""Z3 finds the lemmas, CaDiCaL the resolutions, and kern proves only the lemmas that those use."""

from collections.abc import Iterable
from contextlib import closing, suppress

from kern.checker.rules import Clause
from kern.prover.builder import Builder, Step
from kern.prover.deadline import Deadline
from kern.prover.lookups import Lookups
from kern.prover.replay.tactics import Tactics
from kern.prover.search.clauses import Unproved
from kern.prover.skeleton.encoding import Encoding
from kern.prover.z3.lemmas import LemmaLog
from kern.prover.z3.solver import Configuration

_FURTHER_RUNS = 2


class Skeleton(LemmaLog):
    """A Z3 that holds the formulas as kern's clauses."""

    def __init__(
        self,
        builder: Builder,
        lookups: Lookups,
        given: Iterable[Step],
        deadline: Deadline,
        configuration: Configuration,
    ) -> None:
        self._builder = builder
        self._encoding = Encoding(builder, lookups, self._prove)
        self._encoding.add(given, deadline)
        super().__init__(builder.terms, configuration, self._encoding.unknowns)
        self._hand_to(self)

    def refutation(self, deadline: Deadline, effort: float) -> Step | None:
        """Once Z3 has said unsat. `effort` is for the lemmas that need a search."""
        self._tactics = Tactics(self._builder, deadline, effort)
        with closing(self._encoding.clauses) as clauses, suppress(Unproved):
            if self._learn(self, deadline) or any(self._run_again(deadline) for _ in range(_FURTHER_RUNS)):
                return clauses.refutation((), deadline)
        return None

    def _hand_to(self, log: LemmaLog) -> None:
        clauses = self._encoding.clauses
        log.add(clauses.atoms, self._encoding.bounds.atoms(), clauses.numbered)

    def _run_again(self, deadline: Deadline) -> bool:
        """Z3 logs no lemma that only shortened a learned clause. Given the others, it soon needs those."""
        with closing(LemmaLog(self._builder.terms, self.configuration, self._encoding.unknowns)) as log:
            self._hand_to(log)
            return log.check((), deadline) == "unsat" and self._learn(log, deadline)

    def _learn(self, log: LemmaLog, deadline: Deadline) -> bool:
        """Whether the clauses have no model once the lemmas are added."""
        encoding, clauses, chosen = self._encoding, self._encoding.clauses, self._encoding.bounds.chosen
        for lemma in log.lemmas():
            encoding.expect(*map(chosen, lemma))
        settled = list(dict.fromkeys(map(chosen, log.settled())))
        clash = log.clash_among(settled, deadline)
        while True:
            if clash:
                encoding.expect(*(each.negated for each in clash))
            clauses.close()  # A proof can be read only from a solver's first answer.
            if not clauses.solve(deadline, with_proof=True):
                return True
            in_the_model = [each if clauses.holds(each) else each.negated for each in settled]
            if not (clash := log.clash_among(in_the_model, deadline)):
                return False

    def _prove(self, lemma: Clause) -> Step | None:
        goal = tuple(each for each in lemma if each is not self._builder.terms.false)
        return self._tactics.prove(goal, is_lemma=True)
