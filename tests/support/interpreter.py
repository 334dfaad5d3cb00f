"""Runs the intermediate language as `kern.il.syntax` describes it, with a random meaning for each symbol."""

from fractions import Fraction
from math import floor, prod
from random import Random

from kern.il import syntax as il
from kern.logic.sorts import BOOL

DOMAIN = range(-1, 3)  # Each quantifier must be guarded to lie within it.
ENDS, STOPS, FALSE_FACT = "ends", "stops", "meets a false fact"  # Else a run leaves a block, by its number.
_OPERATIONS = {
    "true": lambda: True,
    "not": lambda a: not a,
    "and": lambda *parts: all(parts),
    "or": lambda *parts: any(parts),
    "ite": lambda test, a, b: a if test else b,
    "=": lambda a, b: a == b,
    "<=": lambda a, b: a <= b,
    "+": lambda *parts: sum(parts),
    "*": lambda *parts: prod(parts),
    "/": lambda a, b: Fraction(a) / b,
    "div": lambda a, b: (a - a % abs(b)) // b,
    "mod": lambda a, b: a % abs(b),
    "to_real": Fraction,
    "to_int": floor,
}


class Interpreter:
    def __init__(self, seed):
        self._seed, self._drawn = seed, {}
        self.violated, self.marked, self.entered, self.repeated = set(), set(), set(), set()

    def _any(self, key, options):
        if key not in self._drawn:
            self._drawn[key] = Random(f"{self._seed} {key}").choice(options)
        return self._drawn[key]

    def value(self, term, variables=(), bound=()):
        """A variable that is not given has one arbitrary value."""
        if term.op in ("int", "real"):
            return term.params[0]
        if term.op == "free":
            return variables[term] if term in variables else self._any(term.params[0], DOMAIN)
        if term.op == "bound":
            return bound[-1 - term.params[0]]
        if term.op == "forall":
            return all(self.value(term.args[0], variables, (*bound, each)) for each in DOMAIN)
        args = [self.value(each, variables, bound) for each in term.args]
        if term.op == "function":
            return self._any((term.params[0].name, *args), (True, False) if term.sort is BOOL else DOMAIN)
        return _OPERATIONS[term.op](*args)

    def run(self, body, variables=None):
        """With `variables`, it is one of the runs that an `Each` goes on from, and nothing is noted."""
        for statement in body:
            if (outcome := self._step(statement, variables)) != ENDS:
                return outcome
        return ENDS

    def _step(self, statement, variables):
        def holds(condition):
            return self.value(condition, variables or {})

        def note(places, place, is_so=True):
            if is_so and variables is None:
                places.add(place)

        match statement:
            case il.Assert(condition, label):
                note(self.violated, label.line, not holds(condition))
            case il.Mark(number):
                note(self.marked, number)
            case il.Assume(condition) | il.Fact(condition) if not holds(condition):
                return FALSE_FACT if isinstance(statement, il.Fact) else STOPS
            case il.If(condition, then, otherwise):
                return self.run(then if holds(condition) else otherwise, variables)
            case il.Block(number, body):
                return ENDS if (outcome := self.run(body, variables)) == number else outcome
            case il.Exit(number):
                return number
            case il.Loop(number, body):
                note(self.entered, number)
                note(self.repeated, number, (outcome := self.run(body, variables)) == ENDS)
                return STOPS if outcome == ENDS else outcome
            case il.Each(fails=fails):
                return self._each(statement, variables, fails and holds(fails))
        return ENDS

    def _each(self, each, variables, fails):
        if fails is not False:
            is_one = self.value(each.guard, variables or {})
            outcome = self.run(each.body, variables) if is_one else STOPS
            if fails:
                return outcome if isinstance(outcome, int) else STOPS
        cases = [{**(variables or {}), each.variable: number} for number in DOMAIN]
        outcomes = {self.run(each.body, case) for case in cases if self.value(each.guard, case)}
        if FALSE_FACT in outcomes:
            return FALSE_FACT
        return STOPS if each.is_total and outcomes - {ENDS} else ENDS
