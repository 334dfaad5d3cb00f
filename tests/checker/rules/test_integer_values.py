from itertools import product

import pytest

from evidence.generators.rules.integer_values import FAMILY, FORMS
from kern.checker.models.evaluator import Evaluator
from kern.checker.rules import RULES, Context
from kern.smtlib.script import read_script
from tests.support.rules import rule_tests

test_accepts, test_rejects, test_derives_only_what_is_true = rule_tests(FAMILY)


@pytest.mark.parametrize("form", FORMS)
def test_each_meaning_is_right_for_every_pair_of_three_bit_words(form):
    words = [form.format(f"#b{a:03b}", f"#b{b:03b}", f"#b{b:03b}") for a, b in product(range(8), repeat=2)]
    text = "".join(f"(assert (= {word} {word}))" for word in words) + "(check-sat)"
    obligation = read_script(text).queries[0].obligation()
    context, evaluator = Context(obligation), Evaluator(obligation.terms, obligation.signature)
    for assertion in obligation.assertions:
        [meaning] = RULES["word_value"](context, assertion.args[0])
        assert evaluator.value(meaning)
