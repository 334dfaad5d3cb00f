import pytest

from evidence.generators.rules.boolean import FAMILY
from evidence.generators.steps import step
from kern.smtlib.printer import show_term
from tests.support.rules import derive, rule_tests

test_accepts, test_rejects, test_derives_only_what_is_true = rule_tests(FAMILY)


@pytest.mark.parametrize(
    ("formula", "clauses"),
    [
        ("(=> p q)", "-F -p q, F p, F -q"),
        ("(= p q)", "-F -p q, -F p -q, F p q, F -p -q"),
        ("(ite p q r)", "-F -p q, -F p r, F -p -q, F p -r"),
    ],
)
def test_each_defining_clause_has_its_number(formula, clauses):
    [cases] = [each for each in FAMILY if each.rule == "connective"]
    for number, clause in enumerate(clauses.split(",")):
        expected = [f"(not {word[1:]})" if word[0] == "-" else word for word in clause.split()]
        derived = derive(cases, step(formula, number))
        assert [show_term(literal).replace(formula, "F") for literal in derived] == expected
