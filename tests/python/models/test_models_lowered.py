"""The translator reads the library's models as they run. KERN_MODEL_EFFORT multiplies the cases."""

import os
from random import Random

import pytest

from kern.python.library import model
from tests.support.library import lowered
from tests.support.library_table import DOMAINS, TABLE, edge_cases, sides

pytestmark = pytest.mark.slow

EFFORT = int(os.environ.get("KERN_MODEL_EFFORT", "1"))


@pytest.mark.parametrize("topic", TABLE)
def test_constants_are_mostly_worked_out(topic):
    lines = [sides(row)[0] for row in TABLE[topic]]
    chosen = lines if EFFORT > 1 else lines[::3]
    answers = [lowered(line, each) for line in chosen for each in edge_cases(line, EFFORT)]
    assert answers.count("exact") >= 0.7 * len(answers)


@pytest.mark.parametrize("topic", TABLE)
def test_unknowns_may_do_what_cpython_does(topic):
    lines = [sides(row)[0] for row in TABLE[topic]]
    answers = [
        lowered(line, each, {name: DOMAINS[name].annotation for name in each})
        for line in (lines if EFFORT > 1 else Random(topic).sample(lines, 4))
        for each in edge_cases(line, EFFORT)
    ]
    assert answers.count("refused") <= 0.25 * len(answers)


def test_a_wrong_model_is_noticed(monkeypatch):
    monkeypatch.setattr("kern.python.models.integers._bit_count", lambda _: 2)
    with pytest.raises(AssertionError, match="rules out"):
        lowered("n.bit_count()", {"n": 7})


def test_a_model_defines_its_own_names_and_those_it_imports():
    assert [model("calendars").defines(each) for each in ("isleap", "days_in", "old")] == [True, True, False]
