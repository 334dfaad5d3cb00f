"""Small arguments, drawn at random but the same each time. A draw is a model, so the checker can read it."""

import ast
import random
from collections.abc import Callable
from fractions import Fraction
from itertools import accumulate, pairwise

from kern.checker.models.evaluator import Evaluator, Values
from kern.checker.models.operations import Value
from kern.inference.reading import Reading
from kern.logic.obligation import Model, Signature, Table
from kern.logic.sorts import BOOL, REAL, Sort
from kern.logic.symbols import Function
from kern.logic.terms import Term
from kern.logic.walk import Recursion, subterms
from kern.python.lower.claims import Claim
from kern.python.lower.values import Listed, Mapped, View, descendants

_RANGES = ((0, 1), (0, 3), (0, 9), (1, 9), (-4, 9), (-9, 4), (0, 30), (-12, 150))
_LENGTHS = (0, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7)
_LONG, _MOST_LITERALS = (45, 130), 40


class Sampler:
    def __init__(self, claim: Claim) -> None:
        self._claim, self._chance = claim, random.Random(0)
        markers = [each.condition for found in claim.function.module.markers.values() for each in found]
        code = [claim.function.node, *markers, claim.function.module.tree]
        literals = [e.value for each in code for e in ast.walk(each) if isinstance(e, ast.Constant)]
        self._numbers = sorted(
            [*dict.fromkeys([0, *(e for e in literals if type(e) is int)])][:_MOST_LITERALS]
        )
        words = "".join(each for each in literals if type(each) is str and len(each) < 30)
        self._characters = [*dict.fromkeys(map(ord, f"a{words}bA1 "))][:_MOST_LITERALS]
        parts = (e for each in (*claim.arguments.values(), *claim.inputs.values()) for e in descendants(each))
        sequences = (
            e.keys if isinstance(e, Mapped) else e.items for e in parts if isinstance(e, Listed | Mapped)
        )
        sizes = subterms(*(each.length for each in sequences if isinstance(each, View)))
        self._sizes = {each.params[0] for each in sizes if each.op == "function"}
        self._is_flat = not any(each.domain for each in self._sizes)

    def draw(self) -> "Draw":
        """Arguments are more often allowed, and run longer, if they are alike."""
        chance = self._chance
        length = chance.choice(_LENGTHS) if chance.random() < 0.4 else None
        length = chance.choice(_LONG) if self._is_flat and chance.random() < 0.06 else length
        shared, truth = (
            self._range() if chance.random() < 0.5 else None,
            chance.choice((0, 0.1, 0.5, 0.5, 0.9)),
        )

        def source(function: Function) -> Callable[[], Value]:
            if function.range is BOOL:
                return lambda: chance.random() < truth
            if function in self._sizes:
                return lambda: chance.choice(_LENGTHS) if length is None else length
            if function.name.startswith("len#"):  # Of a string.
                return lambda: chance.choice(_LENGTHS) if length is None or length in _LONG else length
            if function.name.startswith("character#"):
                alphabet = chance.choices(self._characters, k=chance.randint(1, 5))
                return lambda: chance.choice(alphabet)
            low, high = shared or self._range()
            if function.range is REAL:
                return lambda: Fraction(chance.randint(4 * low, 4 * high), 4)
            if function.domain and chance.random() < 0.2:
                least = chance.randint(0, 1)
                return accumulate(iter(lambda: chance.randint(least, 3), None), initial=low).__next__
            return lambda: chance.randint(low, high)

        return Draw(self._claim, source)

    def _range(self) -> tuple[int, int]:
        chance, number = self._chance, self._chance.choice(self._numbers)
        between = list(pairwise(self._numbers)) or [(0, 1)]
        near = ((number, number), (number - 1, number + 1), (number, number + 9), chance.choice(between))
        return chance.choice(_RANGES if chance.random() < 0.65 else near)


class Draw(Evaluator):
    def __init__(self, claim: Claim, source: Callable[[Function], Callable[[], Value]]) -> None:
        super().__init__(claim.cx.f.terms, Signature(), Model())
        self._claim, self._source = claim, source
        self._sources: dict[Function, Callable[[], Value]] = {}

    def arguments(self) -> dict[str, object]:
        reading = Reading(self._claim.cx.f, self._claim.inputs, self.value)
        return {name: reading.plain(each) for name, each in self._claim.arguments.items()}

    def _call(self, function: Function, args: Values) -> Recursion[Value]:
        if function not in self._sources:
            self._sources[function] = self._source(function)
        if args not in self.table(function):
            self.table(function)[args] = self._sources[function]()
        return (yield from super()._call(function, args))

    def as_model(self) -> Model:
        f = self._claim.cx.f

        def term(value: Value, sort: Sort) -> Term:
            return f.truth(value) if sort is BOOL else f.terms.number(value, sort)

        def table(function: Function) -> Table:
            drawn = self.table(function).items()
            rows = [
                (tuple(map(term, args, function.domain)), term(each, function.range)) for args, each in drawn
            ]
            return Table(rows if function.domain else [], rows[0][1])

        return Model(functions={each: table(each) for each in self._sources})
