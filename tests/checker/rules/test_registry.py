from importlib import import_module

import pytest

from kern.checker.rules import RULES


@pytest.mark.parametrize("name", RULES)
def test_every_rule_is_tested_in_all_three_ways(name):
    family = RULES[name].__module__.rpartition(".")[2]
    tests = import_module(f"tests.checker.rules.test_{family}")
    cases = next((cases for cases in tests.FAMILY if cases.rule == name), None)
    assert cases, f"add Cases for {name} to evidence/generators/rules/{family}.py"
    assert 0 < len(cases.accepts) < len(cases.rejects)
    assert callable(cases.generate)
    for test in ("test_accepts", "test_rejects", "test_derives_only_what_is_true"):
        assert callable(getattr(tests, test))


@pytest.mark.parametrize("name", RULES)
def test_every_rule_states_itself(name):
    assert getattr(import_module(RULES[name].__module__), name) is RULES[name]
    assert RULES[name].__doc__
