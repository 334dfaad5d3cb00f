"""The campaign shares its generators with the tests, so a change to those can break it."""

import pytest

from evidence.soundness import horn, steps
from evidence.soundness.opinions import worker_of
from evidence.soundness.tally import Plan
from kern.checker.rules import RULES


@pytest.fixture(scope="module", autouse=True)
def _end_z3():
    yield
    worker_of("z3").kill()


@pytest.mark.parametrize("rule", RULES)
def test_the_campaign_has_steps_for_every_rule(rule):
    tally = steps.campaign(rule, 1, 3)
    assert tally.findings == []
    assert tally.counts[rule, "accepted"] == 3


def test_a_clause_that_does_not_follow_is_found(monkeypatch):
    monkeypatch.setattr(steps, "apply_rule", lambda context, *_: (context.terms.false,))
    assert {case.cause for case in steps.campaign("symmetry", 1, 3).findings} == {
        "symmetry: the clause does not follow"
    }


def test_a_wrong_verdict_on_horn_clauses_is_found(monkeypatch):
    [job] = horn.jobs(Plan(1, 2, ["linear"], 60))
    assert job().findings == []
    monkeypatch.setattr(horn, "_is_safe", lambda system, right=horn._is_safe: not right(system))
    assert len(job().findings) >= 2
