"""What the models say of unknown values is enough for these proofs."""

import re

import pytest

from tests.support.library import IMPORTS
from tests.support.library_table import DOMAINS
from tests.support.lowering import judge


@pytest.mark.parametrize(
    "claim",
    [
        "not xs or all(each <= max(xs) for each in xs)",
        "not xs or xs.index(max(xs, key=lambda each: 0)) == 0",
        "not (0 <= m < 256 and 0 <= n < 256) or m | n < 256",
        "not (0 <= m < 16 and 0 <= n < 16) or m | n < 16",
        "[i, j].count(i) == 1 + (i == j) and [i, j].index(j) == (i != j)",
        "([i, j] < [i, k]) == (j < k) and math.prod([i, j, 2]) == 2 * i * j",
        "s < 'b' or len(s) > 0",
        "s.join(['a', 'b'])[0] == 'a'",
        "s.find('a') >= 0 or 'a' not in s",
        "s.rfind('a') < 0 or all(each != 'a' for each in s[s.rfind('a') + 1 :])",
        "s.count('a') <= len(s) and s.count('') <= len(s) + 1",
        "len(s.split(',', 1)) <= 2 and len(s.split(',')) <= len(s) + 1",
        "'a' not in s.replace('a', '')",
        "not x >= 0 or math.sqrt(x) >= 0",
        "math.floor(100 * math.e) == 271 and math.floor(100 * math.tau) == 628",
        "not -700 <= x <= 709 or math.exp(x) > 0",
        "not x > 1 or math.log(x) > 0",
        "not math.isfinite(x) or abs(math.sin(x)) <= 1 and math.atan(x) < 4",
        "not (0 <= x <= 9 and 1 <= y <= 9) or 0 <= x // y < math.inf and x % y <= y",
        "not (0 <= x <= 1 and 0 <= y < math.inf) or x**y <= 1",
        "not (1 <= x < math.inf and -math.inf < y <= 1) or x**y >= 0",
        "not (1 <= x <= 2**64 and 0 <= y <= 15) or x**y >= 1",
        "not 0 <= x <= 1 or round(x, 0) <= 2",
        "not -100 < n < 100 or Decimal(n) / 8 * 8 == n and Decimal(n) / 1 == n",
        "not -100 < n < 100 or Decimal(n) / 2 + 1 == Decimal(n + 2) / 2",
    ],
)
def test_a_claim_about_unknown_values_is_proved(claim):
    names = sorted(set(re.findall(r"\b\w+\b(?!')", claim)) & DOMAINS.keys())
    parameters = ", ".join(f"{each}: {DOMAINS[each].annotation}" for each in names)
    assert judge(f"{IMPORTS}# @kern:ensures {claim}\ndef f({parameters}): pass") == "holds"
