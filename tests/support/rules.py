"""What every proof rule is tested with: steps that it accepts, steps that it rejects, and random ones."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import pytest

from kern.checker.kernel import apply_rule
from kern.checker.rejection import Rejected
from kern.checker.rules import Context
from kern.logic.errors import IllFormed
from kern.smtlib.syntax import ReadError
from tests.support.grammar import seeded
from tests.support.language import World
from tests.support.oracle import decide_negation

_NEAR_MISSES = 3
# A near miss swaps one word for another of its group.
_GROUPS = """p q r true false, i j k 0 1 2 3, x y 0.0 0.5 2.0, u v #x0 #x1 #xD, w z, a b, s t empty,
red green hue, and or =>, <= < >= > = distinct, + - *, div mod, bvadd bvsub bvmul bvor bvshl,
bvnot bvneg, bvule bvsle, forall exists, ?u ?v"""
_ALIKE = [group.split() for group in _GROUPS.split(",")]


class Step(NamedTuple):
    terms: str
    numbers: tuple
    premises: tuple


def step(terms, *numbers, premises=()):
    """Terms, and each premise, are SMT-LIB terms side by side."""
    return Step(terms, numbers, tuple(premises))


class Cases(NamedTuple):
    rule: str
    accepts: list[tuple[Step, str]]  # With the exact clause.
    rejects: list[tuple[Step, str]]  # With the end of a rule's reason, or words from a sort error.
    generate: Callable  # From a random generator to a step that is often right.
    contract: str = ""  # What follows the common declarations.
    examples: int = 40


_world = cache(World)


def derive(cases, attempt):
    world = _world(cases.contract)
    terms, premises = world.all(attempt.terms), tuple(map(world.all, attempt.premises))
    return apply_rule(Context(world.obligation), cases.rule, terms, premises, attempt.numbers)


def near_miss(random, attempt):
    terms, numbers, premises = attempt
    roll = random.random()
    if numbers and roll < 0.3:
        place = random.randrange(len(numbers))
        changed = random.choice([-numbers[place], numbers[place] + 1, numbers[place] - 1])
        return Step(terms, (*numbers[:place], changed, *numbers[place + 1 :]), premises)
    if premises and roll < 0.3:
        return Step(terms, numbers, tuple(random.sample(premises, len(premises) - 1)))
    words = re.split(r"([\s()])", terms)
    swaps = [(place, group) for place, word in enumerate(words) for group in _ALIKE if word in group]
    if swaps:
        place, group = random.choice(swaps)
        words[place] = random.choice([word for word in group if word != words[place]])
    return Step("".join(words), numbers, premises)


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
        assert derive(cases, attempt) == _world(cases.contract).all(clause)

    @pytest.mark.parametrize(("cases", "attempt", "reason"), _rows(family, "rejects"))
    def test_rejects(cases, attempt, reason):
        with pytest.raises((Rejected, IllFormed), match=reason) as caught:
            derive(cases, attempt)
        assert caught.type is IllFormed or caught.match(f"{reason}$")

    @pytest.mark.parametrize("cases", family, ids=lambda cases: cases.rule)
    def test_derives_only_what_is_true(cases):
        world, answers = _world(cases.contract), {}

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
