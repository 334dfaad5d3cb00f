"""Of some candidates, the most that are invariants together; and of those, the few that a goal needs."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from kern.il.conditions import Round
from kern.il.formulas import Formulas
from kern.inference.sites import Candidate
from kern.logic.terms import Term
from kern.prover.deadline import OutOfTime
from kern.prover.z3.session import Session

Candidates = dict[Candidate, None]  # A set with an order, so that each run goes the same way.
_EFFORT_FOR_MANY, _EFFORT_TO_MATCH, _EFFORT_FOR_ONE = 200_000, 40_000, 80_000
_EFFORT_FOR_A_GOAL = 400_000
_EVERY_LOOP = 10**9


class Duty(NamedTuple):
    """That a formula is false wherever a place is reached."""

    reached: Term
    fails: Term
    begun: int = _EVERY_LOOP  # Only loops up to this rank may be relied on, or a fact would vouch for itself.
    check: tuple[Candidate, Round, int] | None = None  # Those before this one have been checked by then.


class Houdini:
    def __init__(self, f: Formulas, session: Session) -> None:
        self._f, self._session = f, session
        self.invariants: Candidates = {}
        self._needs: dict[Duty, set[Candidate]] = {}  # What each proof so far relied on.
        self._too_hard: dict[Duty, set[Candidate]] = {}  # With all that was given in vain.

    def establish(self, candidates: Iterable[Candidate]) -> None:
        """Adds those that hold to `invariants`."""
        alive, is_stable = self.invariants | dict.fromkeys(candidates), False
        rounds = sorted({round for each in alive for round in each.instances}, key=lambda each: each.rank)
        while not is_stable:
            before = len(alive)
            self._session.forget()
            for moment, round in ((moment, round) for moment in (0, 1) for round in rounds):
                duties = {each: _duty(each, round, moment) for each in alive if round in each.instances}
                self._drop_broken({c: d for c, d in duties.items() if not self._stands(d, alive)}, alive)
            is_stable = len(alive) == before
        self.invariants = alive

    def _stands(self, duty: Duty, given: Collection[Candidate]) -> bool:
        return duty in self._needs and all(each in given for each in self._needs[duty])

    def _drop_broken(self, duties: dict[Candidate, Duty], alive: Candidates) -> None:
        """One model breaks many of the plain ones at once."""
        plain = {each: duty for each, duty in duties.items() if not each.has_quantifier}
        while len(plain) > 1:
            watched = [each.fails for each in plain.values()]
            together = next(iter(plain.values()))._replace(fails=self._f.either(*watched))
            if self._ask(together, alive, _EFFORT_FOR_MANY, watched, is_thorough=False) == "unsat":
                self._needs |= dict.fromkeys(plain.values(), self._needs[together])
                break
            if not (broken := set(self._session.true or ())):
                break
            for each in [each for each, duty in plain.items() if duty.fails in broken]:
                del plain[each], alive[each]
        for each, duty in duties.items():
            if each in alive and not self._stands(duty, alive) and not self._holds(duty, each, alive):
                del alive[each]

    def _holds(self, duty: Duty, candidate: Candidate, given: Candidates) -> bool:
        """A search for instances gets lost among many quantifiers, and most candidates need no other."""
        answer = self._ask(duty, given, _EFFORT_TO_MATCH, is_thorough=False)
        if answer == "unknown" and not given.keys() <= (in_vain := self._too_hard.get(duty, set())):
            own = {each: None for each in given if each is candidate or not each.has_quantifier}
            for tried in (own, given) if own != given and not in_vain else (given,):
                if self._ask(duty, tried, _EFFORT_FOR_ONE) == "unsat":
                    return True
            self._too_hard[duty] = in_vain | given.keys()
        return answer == "unsat"

    def proves(self, goal: Duty) -> bool:
        answer = self._ask(goal, self.invariants, _EFFORT_FOR_MANY, is_thorough=False)
        return (
            self._ask(goal, self.invariants, _EFFORT_FOR_A_GOAL) if answer == "unknown" else answer
        ) == "unsat"

    def refutes(self, duty: Duty, others: list[Term]) -> list[Term] | None:
        """None if it is proved. Else those of the others that fail in the same run."""
        answer = self._ask(duty, self.invariants, _EFFORT_FOR_ONE, others, is_thorough=False)
        return None if answer == "unsat" else self._session.true or []

    def _ask(
        self,
        duty: Duty,
        given: Candidates,
        effort: int,
        watched: list[Term] | None = None,
        is_thorough: bool = True,
    ) -> str:
        owners = {
            instance.assumed: each
            for each in reversed(given)
            for round, instance in each.instances.items()
            if round.rank <= duty.begun
        }
        if duty.check and duty.check[0].has_quantifier and duty.check[0] in given:
            checked, round, moment = duty.check
            earlier = takewhile(lambda each: each is not checked, given)
            lemmas = {
                each.instances[round].lemmas[moment]: each for each in earlier if round in each.instances
            }
            owners |= {lemma: each for lemma, each in lemmas.items() if lemma is not self._f.true}
        answer = self._session.ask(
            [duty.reached, *reversed(owners)], duty.fails, effort, watched or (), is_thorough
        )
        if answer == "unsat":
            self._needs[duty] = {owners[each] for each in self._session.core if each in owners}
        return answer

    def strongest(self, invariants: list[Candidate]) -> list[Duty]:
        """Those that the others do not imply, as goals."""
        kept = dict.fromkeys(invariants)
        with suppress(OutOfTime):
            for each in reversed(invariants):
                rest = {other: None for other in kept if other is not each}
                kept = rest if self._follows(each, rest) else kept
        goals = {Duty(self._f.true, -i.assumed): {each} for each in kept for i in each.instances.values()}
        self._needs |= goals
        return list(goals)

    def needed_for(self, goals: list[Duty]) -> Candidates:
        """The goals have been proved. Short of time, this keeps more."""
        with suppress(OutOfTime):
            self._session.forget()
            kept = self._closure(goals, again=self._closure(goals))
            # An equation reads better than two bounds, so it is the last to go.
            pool = {each: None for each in self.invariants if each in kept or _is_an_equation(each)}
            order = sorted(pool, key=lambda each: (_is_an_equation(each), -len(each.hint.text)))
            for each in order:
                rest = {other: None for other in pool if other is not each}
                pool = rest if self._follows(each, rest) else pool
            kept = self._closure(goals, again=pool)
            order = sorted(kept, key=lambda e: (e.has_quantifier, _is_an_equation(e), -len(e.hint.text)))
            for each in order:
                rest = {other: None for other in self._closure(goals) if other is not each}
                for duty in (*goals, *(duty for other in rest for duty in _duties(other))):
                    if not (self._stands(duty, rest) or self._is_plain(duty, rest)):
                        break
        return self._closure(goals)

    def _follows(self, candidate: Candidate, given: Candidates) -> bool:
        """If it does, what relied on it now relies on those."""
        duty = Duty(self._f.true, self._f.either(*(-each.assumed for each in candidate.instances.values())))
        if candidate.has_quantifier or not self._is_plain(duty, given):
            return False
        for each, needs in self._needs.items():
            self._needs[each] = (needs - {candidate}) | self._needs[duty] if candidate in needs else needs
        return True

    def _is_plain(self, duty: Duty, given: Candidates) -> bool:
        return self._ask(duty, given, _EFFORT_TO_MATCH, is_thorough=False) == "unsat"

    def _closure(self, goals: list[Duty], again: Candidates | None = None) -> Candidates:
        """Those that were proved in one go rely on much. With `again`, each is proved alone from those."""
        found, duties = set[Candidate](), list(goals)
        for duty in duties:
            if again:
                self._is_plain(duty, again)
            for each in self.invariants:
                if each in self._needs[duty] and each not in found:
                    found.add(each)
                    duties += _duties(each)
        return {each: None for each in self.invariants if each in found}


def _is_an_equation(candidate: Candidate) -> bool:
    return (
        not candidate.has_quantifier and " == " in candidate.hint.text and " or " not in candidate.hint.text
    )


def _duty(candidate: Candidate, round: Round, moment: int) -> Duty:
    reached, begun = (round.repeats, round.last_inner) if moment else (round.entered, round.rank - 1)
    return Duty(reached, candidate.instances[round].broken[moment], begun, (candidate, round, moment))


def _duties(candidate: Candidate) -> Iterator[Duty]:
    return (_duty(candidate, round, moment) for round in candidate.instances for moment in (0, 1))
