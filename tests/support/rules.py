"""What every proof rule is tested with: steps that it accepts, steps that it rejects, and random ones."""

from collections import Counter
from functools import cache

import pytest

from evidence.generators.language import World
from evidence.generators.steps import near_miss
from kern.checker.kernel import apply_rule
from kern.checker.rejection import Rejected
from kern.checker.rules import Context
from kern.logic.errors import IllFormed
from kern.smtlib.syntax import ReadError
from tests.support.oracle import decide_negation
from tests.support.seeds import seeded

_NEAR_MISSES = 3
world_of = cache(World)


def derive(cases, attempt):
    world = world_of(cases.contract)
    terms, premises = world.all(attempt.terms), tuple(map(world.all, attempt.premises))
    return apply_rule(Context(world.obligation), cases.rule, terms, premises, attempt.numbers)


def _rows(family, column):
    return [
        pytest.param(cases, *row, id=f"{cases.rule}-{number}")
        for cases in family
        for number, row in enumerate(getattr(cases, column))
    ]


def rule_tests(family):
    """The three tests of a family of rules."""

    @pytest.mark.parametrize(("cases", "attempt", "clause"), _rows(family, "accepts"))
    def test_accepts(cases, attempt, clause):
        assert derive(cases, attempt) == world_of(cases.contract).all(clause)

    @pytest.mark.parametrize(("cases", "attempt", "reason"), _rows(family, "rejects"))
    def test_rejects(cases, attempt, reason):
        with pytest.raises((Rejected, IllFormed), match=reason) as caught:
            derive(cases, attempt)
        assert caught.type is IllFormed or caught.match(f"{reason}$")

    @pytest.mark.parametrize("cases", family, ids=lambda cases: cases.rule)
    def test_derives_only_what_is_true(cases):
        world, answers = world_of(cases.contract), {}

        @seeded(cases.examples)
        def try_one(random):
            meant = cases.generate(random)
            for attempt in [meant, *(near_miss(random, meant) for _ in range(_NEAR_MISSES))]:
                try:
                    clause = derive(cases, attempt)
                except (Rejected, IllFormed, ReadError):
                    continue
                if attempt not in answers:
                    answers[attempt] = decide_negation(world, clause, map(world.all, attempt.premises))
                assert answers[attempt] != "sat", attempt
                if attempt is not meant:
                    break

        try_one()
        counts = Counter(answers.values())
        assert counts["unsat"] >= cases.examples // 5, f"too few steps were accepted and confirmed: {counts}"

    return test_accepts, test_rejects, test_derives_only_what_is_true
