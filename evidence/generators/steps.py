"""Proof steps as text, and near misses of them."""

import re
from collections.abc import Callable
from typing import NamedTuple

# A near miss swaps one word for another of its group.
_GROUPS = """p q r true false, i j k 0 1 2 3, x y 0.0 0.5 2.0, u v #x0 #x1 #xD, w z, a b, s t empty,
red green hue, and or =>, <= < >= > = distinct, + - *, div mod, bvadd bvsub bvmul bvor bvshl,
bvnot bvneg, bvule bvsle, forall exists, ?u ?v, RNE RNA RTP RTN RTZ rounding, one two,
fp.add fp.sub fp.mul fp.div, fp.lt fp.leq fp.eq, fp.min fp.max, fp.neg fp.abs"""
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
