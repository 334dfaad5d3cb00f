from evidence.generators.rules.floats import FAMILY
from tests.support.rules import rule_tests

test_accepts, test_rejects, test_derives_only_what_is_true = rule_tests(FAMILY)
