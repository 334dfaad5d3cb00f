"""Clauses about strings and sequences, tested by exact evaluation on small words."""

from itertools import product

import pytest

from evidence.generators.language import World
from evidence.generators.steps import near_miss
from kern.checker.models.evaluator import Evaluator, Frame
from kern.checker.rejection import Rejected
from kern.logic.errors import IllFormed
from kern.logic.obligation import Model, Table
from kern.logic.walk import subterms
from kern.smtlib.syntax import ReadError
from tests.support.rules import derive, world_of
from tests.support.seeds import seeded

_TEXTS = ["".join(word) for size in range(4) for word in product("ab", repeat=size)]
_TEXTS += ["", "a", "0", "9", "/", ":", "07", "19", "a1", "1a", "\0", "\U0002ffff"]
_LISTS = [(), (0,), (1,), (0, 1), (1, 0), (1, 1), (0, 1, 0)]
_MODELS = 10


class _Bounded(Evaluator):
    """The rules' quantifiers are over the positions of a word, and these words are short."""

    def _every_case(self, quantifier, frame):
        for positions in product(range(-1, 14), repeat=len(quantifier.params)):
            if not (yield self._value(quantifier.args[0], Frame(frame.variables + positions))):
                return False
        return True


def _value(random, world: World, sort):
    terms = world.terms
    if sort.kind == "String":
        return terms.make("string", (), (random.choice(_TEXTS),))
    if sort.kind == "Seq":
        units = [terms.apply("seq.unit", terms.number(item, *sort.args)) for item in random.choice(_LISTS)]
        return terms.apply("str.++", *units, *[terms.make("seq.empty", (), sort.args)] * 2)
    return terms.number(random.choice([-1, 0, 0, 1, 1, 2, 3]), sort)


def is_true_of_small_words(random, world, clause, models=_MODELS):
    unknowns = [term.params[0] for term in subterms(*clause) if term.op == "function"]
    for _ in range(models):
        model = Model(functions={each: Table([], _value(random, world, each.range)) for each in unknowns})
        if not any(map(_Bounded(world.terms, world.signature, model).value, clause)):
            return False
    return True


def evaluation_test(family):
    @pytest.mark.parametrize("cases", family, ids=lambda cases: cases.rule)
    def test_derives_only_what_is_true(cases):
        accepted = set()

        @seeded(cases.examples)
        def try_one(random):
            meant = cases.generate(random)
            for attempt in (meant, near_miss(random, meant)):
                try:
                    clause = derive(cases, attempt)
                except (Rejected, IllFormed, ReadError):
                    continue
                accepted.add(attempt)
                assert is_true_of_small_words(random, world_of(cases.contract), clause), attempt

        try_one()
        assert len(accepted) >= cases.examples // 5

    return test_derives_only_what_is_true
