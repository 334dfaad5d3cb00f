"""From a program to the conditions under which each of its places is reached, and each assertion fails."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple, assert_never

from kern.il.formulas import Formulas, constant
from kern.il.syntax import Assert, Assume, Block, Body, Each, Exit, Fact, If, Label, Loop, Mark, Statement
from kern.logic.obligation import Obligation, Signature
from kern.logic.terms import Term
from kern.logic.walk import subterms

_MOST_MONOTONE_USES = 40  # Each pair gets an axiom.


class Violation(NamedTuple):
    condition: Term
    label: Label


class Round(NamedTuple):
    """Of a loop. Loops are ranked from 1 as they begin."""

    number: int
    rank: int
    last_inner: int  # The rank of the last loop to begin before this round ends.
    entered: Term
    repeats: Term


class Conditions:
    def __init__(self, formulas: Formulas) -> None:
        self._formulas = formulas
        self.violations: list[Violation] = []
        self.rounds: list[Round] = []
        self.marks: dict[int, Term] = {}
        self._begun = 0
        self._exits: dict[int, list[Term]] = defaultdict(list)
        # Inside an `Each`, conditions are relative to its start, which is reached under `_outer`.
        self._outer: list[Term] = []
        self._facts: list[Term] = []
        self._depths: dict[int, int] = {}  # Of each open block, in `_outer`.

    def add(self, program: Body) -> Term:
        """Gives the condition under which it runs to its end."""
        return self._run(program, self._formulas.true)

    def _run(self, body: Body, reached: Term) -> Term:
        for statement in body:
            reached = self._step(statement, reached)
        return reached

    def _step(self, statement: Statement, reached: Term) -> Term:
        both, either = self._formulas.both, self._formulas.either
        match statement:
            case Assert(condition, label):
                if (fails := both(*self._outer, reached, -condition)) is not self._formulas.false:
                    self.violations.append(Violation(fails, label))
                return reached
            case Fact(condition):
                self._facts.append(self._formulas.implies(reached, condition))
                return both(reached, condition)
            case Assume(condition):
                return both(reached, condition)
            case If(condition, then, otherwise):
                starts = both(reached, condition), both(reached, -condition)
                ends = self._run(then, starts[0]), self._run(otherwise, starts[1])
                return reached if ends == starts else either(*ends)
            case Block(number, body):
                self._depths[number] = len(self._outer)
                if _only_leaves(body, number):
                    self._run(body, reached)
                    self._exits.pop(number, None)
                    return reached
                return either(self._run(body, reached), *self._exits.pop(number, ()))
            case Exit(number):
                self._exits[number].append(both(*self._outer[self._depths[number] :], reached))
                return self._formulas.false
            case Each():
                return self._each(statement, reached)
            case Loop(number, body):
                rank = self._begun = self._begun + 1
                repeats = self._run(body, reached)
                entered = both(*self._outer, reached)
                self.rounds.append(Round(number, rank, self._begun, entered, both(*self._outer, repeats)))
                return self._formulas.false
            case Mark(number):
                self.marks[number] = both(*self._outer, reached)
                return reached
        assert_never(statement)

    def _each(self, each: Each, reached: Term) -> Term:
        formulas = self._formulas
        outer_facts, self._facts = self._facts, []
        self._outer.append(formulas.both(reached, each.guard, each.fails or formulas.true))
        ends = self._run(each.body, formulas.true)
        self._outer.pop()
        facts, self._facts = list(dict.fromkeys(self._facts)), outer_facts

        def always(holds: Term) -> Term:
            guarded = formulas.implies(each.guard, holds)
            return formulas.forall(each.variable, guarded) if each.variable else guarded

        reached = formulas.both(reached, -each.fails) if each.fails else reached
        reached = self._step(Fact(formulas.both(*map(always, facts))), reached)
        return formulas.both(reached, always(ends)) if each.is_total else reached


def _only_leaves(body: Body, block: int) -> bool:
    """Whether every run of the body ends by leaving this block, having learnt nothing."""
    for statement in body:
        match statement:
            case If(_, then, otherwise) if _only_leaves(then, block) and _only_leaves(otherwise, block):
                pass
            case Exit(number) if number == block:
                pass
            case _:
                return False
    return True


def closed(formulas: Formulas, term: Term) -> Term:
    """With one arbitrary value for the variable of each `Each` that it stands in."""
    free = [each for each in subterms(term) if each.op == "free"] if term.has_free else []
    return formulas.substitute(term, {each: formulas.apply(each, "item", (), each.sort) for each in free})


def obligation(formulas: Formulas, assertions: Iterable[Term], symbols: Iterable[Term] = ()) -> Obligation:
    """A model gives values to the symbols in the assertions, and to those in `symbols`."""
    stated = [closed(formulas, each) for each in assertions]
    calls = [each for each in subterms(*stated, *symbols) if each.op == "function"]
    functions = {each.params[0].name: each.params[0] for each in calls}
    for function in sorted(formulas.monotone, key=lambda each: each.name):
        uses = [each for each in calls if each.params == (function,) and not (each.loose or each.has_free)]
        for a, b in combinations(uses[:_MOST_MONOTONE_USES], 2):
            if constant(a.args[0]) is None or constant(b.args[0]) is None:
                stated += [
                    formulas.implies(formulas.at_most(x.args[0], y.args[0]), formulas.at_most(x, y))
                    for x, y in ((a, b), (b, a))
                ]
    return Obligation(formulas.terms, Signature(functions=dict(sorted(functions.items()))), tuple(stated))
