from random import Random

import pytest

from evidence.generators.language import let_chain
from evidence.generators.rules.regexes import FAMILY as REGEX_FAMILY
from evidence.generators.rules.regexes import RESTATED
from evidence.generators.rules.strings import CONTRACT, DEFINED, FAMILY, UNFOLDED
from evidence.generators.steps import step
from kern.checker.rejection import Rejected
from kern.checker.rules import strings
from tests.support.rules import derive, rule_tests, world_of
from tests.support.words import evaluation_test, is_true_of_small_words

test_accepts, test_rejects, _ = rule_tests(FAMILY)
test_derives_only_what_is_true = evaluation_test(FAMILY)

CASES = {cases.rule: cases for cases in FAMILY + REGEX_FAMILY}
TABLES = {"string_definition": DEFINED, "string_unfolding": UNFOLDED, "regular_form": RESTATED}
UNKNOWNS = {"@": "ABC", "{Text}": "ABC", "{Int}": "ij", "{Number}": ["(+ (* 9 i) j)"]}
UNKNOWNS["{Regex}"] = ['(re.* (str.to_re "a"))', '(re.++ re.allchar (re.opt (str.to_re "b")))']


@pytest.mark.parametrize(("rule", "form"), [(rule, form) for rule in TABLES for form in TABLES[rule]])
def test_every_clause_of_the_tables_is_true(rule, form):
    count, random = TABLES[rule][form], Random(form)
    for hole, names in UNKNOWNS.items():
        for name in names:
            form = form.replace(hole, name, 1)
    for case in range(count):
        assert is_true_of_small_words(random, world_of(CONTRACT), derive(CASES[rule], step(form, case)), 120)
    with pytest.raises(Rejected):
        derive(CASES[rule], step(form, count))


def test_evaluation_notices_a_false_clause():
    world = world_of(CONTRACT)
    assert not is_true_of_small_words(Random(0), world, world.all("(= (str.len (str.at A i)) 1)"))


def test_a_word_that_keeps_doubling_is_not_taken_apart(monkeypatch):
    monkeypatch.setattr(strings, "MAX_PIECES", 1000)
    for start in ("A", '""'):
        word = let_chain(start, "(str.++ n n)", 60)
        with pytest.raises(Rejected, match="too many pieces"):
            derive(CASES["regrouping"], step(f"{word} {word}"))
