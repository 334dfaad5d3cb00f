from itertools import product

import pytest

from evidence.generators.rules.regexes import FAMILY, memberships
from evidence.generators.steps import step
from kern.checker.models import regexes
from kern.checker.rejection import Rejected
from tests.support.rules import derive, rule_tests, world_of
from tests.support.seeds import seeded
from tests.support.words import evaluation_test

test_accepts, test_rejects, _ = rule_tests(FAMILY)
test_derives_only_what_is_true = evaluation_test(FAMILY)

DERIVATIVES = FAMILY[0]
WORDS = frozenset("".join(word) for size in range(4) for word in product("ab0z", repeat=size))


def joined(heads, tails):
    return {word for word in WORDS if any(word[:n] in heads and word[n:] in tails for n in range(4))}


def language(regex):
    """Its words among `WORDS`, by the standard's definitions and with no derivatives."""
    if regex.op in ("str.to_re", "re.range"):
        ends = [arg.params[0] for arg in regex.args]
        return {word for word in WORDS if len(word) == len(ends[0]) and ends[0] <= word <= ends[-1]}
    parts = list(map(language, regex.args))
    counts = {"re.*": (0, 3), "re.+": (1, 3), "re.opt": (0, 1), "re.loop": regex.params}.get(regex.op)
    if counts:
        powers = [{""}]
        for _ in range(counts[1]):
            powers.append(joined(powers[-1], parts[0]))
        return set().union(*powers[counts[0] :])
    return {
        "re.none": set,
        "re.all": lambda: WORDS,
        "re.allchar": lambda: set("ab0z"),
        "re.comp": WORDS.difference,
        "re.++": joined,
        "re.union": lambda left, right: left | right,
        "re.inter": lambda left, right: left & right,
    }[regex.op](*parts)


@seeded(100)
def test_derivatives_agree_with_the_sets_of_words(random):
    attempt, fitting = memberships(random), WORDS
    for literal in world_of(DERIVATIVES.contract).all(attempt.terms):
        words = language(literal.atom.args[1])
        fitting = fitting - words if literal.op == "not" else fitting & words
    if fitting:
        with pytest.raises(Rejected, match="some word fits"):
            derive(DERIVATIVES, attempt)


def test_too_many_derivatives_are_a_rejection(monkeypatch):
    monkeypatch.setattr(regexes, "MAX_STEPS", 100)
    with pytest.raises(Rejected, match="more than 100 steps"):
        derive(DERIVATIVES, step("(str.in_re A ((_ re.^ 999999999999) re.allchar))"))
