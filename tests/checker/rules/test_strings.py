import pytest

from evidence.generators.language import let_chain
from evidence.generators.rules.strings import FAMILY
from evidence.generators.steps import step
from kern.checker.rejection import Rejected
from kern.checker.rules import strings
from tests.support.rules import derive, rule_tests
from tests.support.words import evaluation_test

test_accepts, test_rejects, _ = rule_tests(FAMILY)
test_derives_only_what_is_true = evaluation_test(FAMILY)

[REGROUPING] = [cases for cases in FAMILY if cases.rule == "regrouping"]


@pytest.mark.parametrize("start", ["A", '""'])
def test_a_word_that_keeps_doubling_is_not_taken_apart(monkeypatch, start):
    monkeypatch.setattr(strings, "MAX_PIECES", 1000)
    word = let_chain(start, "(str.++ n n)", 60)
    with pytest.raises(Rejected, match="too many pieces"):
        derive(REGROUPING, step(f"{word} {word}"))


def test_terms_and_the_letters_before_them_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(strings, "MAX_PIECES", 5)
    assert derive(REGROUPING, step('(str.++ "ab" A) (str.++ "ab" A)'))
    with pytest.raises(Rejected, match="too many pieces"):
        derive(REGROUPING, step('(str.++ "abc" A) (str.++ "abc" A)'))
