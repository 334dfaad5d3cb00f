"""The solver's process is replaced by one that lies, crashes, hangs or babbles."""

import json

import pytest

import kern
from kern import Source
from kern.proving import pool
from tests.support.contracts import FAILS, HOLDS


@pytest.fixture
def with_solver(tmp_path, monkeypatch):
    def prove(contract, body, **options):
        (tmp_path / "impostor.py").write_text(
            "import os, time\nfrom kern.workers.solving import *\n"
            f"def handle(request: Solve | Clash):\n    {body}\n    yield Promise(9)\n"
        )
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(pool, "SOLVER_SERVICE", "impostor")
        [claim] = kern.prove(Source(contract), **options).claims
        return claim.evidence[0]

    return prove


def answer_for(contract, folder):
    kern.prove(Source(contract), certificate=folder / "honest")
    return json.dumps(json.loads((folder / "honest").read_text())["claims"][0]["answer"])


def test_an_honest_stand_in_is_believed_for_its_proof(with_solver, tmp_path):
    event = f"Result('unsat', entry={answer_for(HOLDS, tmp_path)!r})"
    assert with_solver(HOLDS, f"yield {event}", allow_vacuous=True).outcome == "proved"


def test_a_wrong_proof_is_n(with_solver, tmp_path):
    event = f"Result('unsat', entry={answer_for(HOLDS, tmp_path)!r})"
    evidence = with_solver(FAILS, f"yield {event}")
    assert evidence.outcome == "unchecked"
    assert "not an assertion of the contract" in evidence.message


def test_a_wrong_model_is_n_and_shown_only_as_a_candidate(with_solver, tmp_path):
    event = f"Result('sat', entry={answer_for(FAILS, tmp_path)!r})"
    evidence = with_solver(HOLDS, f"yield {event}")
    assert (evidence.outcome, evidence.details) == ("unchecked", {"candidate": {"x": "0"}})
    assert "line 2 is false" in evidence.message


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("yield Result('unsat')", "unchecked"),
        ("yield Result('sat')", "unchecked"),
        ("yield Result('unsat', entry='{')", "unchecked"),
        ("pass", "unknown"),
        ("yield Result('unsat', entry='{', rules=[1], holes='none')", "errored"),
        ("yield Result('proved')", "errored"),
        ("yield {'$': 'Conclusion', 'claim': 0, 'outcome': 'proved'}", "errored"),
        ("yield 'proved'", "errored"),
        ("os.abort()", "errored"),
        ("os._exit(0)", "errored"),
        ("raise KeyError", "errored"),
    ],
)
def test_a_solver_that_shows_nothing_gives_n(with_solver, body, outcome):
    evidence = with_solver(FAILS, body)
    assert (evidence.outcome, evidence.owner) == (outcome, "harness")


def test_a_solver_that_hangs_is_killed(with_solver):
    assert with_solver(FAILS, "time.sleep(1000)", timeout=2).outcome == "timeout"


def test_a_solver_past_the_memory_limit_is_stopped(with_solver):
    evidence = with_solver(FAILS, "hoard = b'x' * (600 << 20)", memory=300)
    assert evidence.outcome == "errored"
    assert "300 MB" in evidence.message


def test_a_crash_moves_on_to_the_next_attempt(with_solver, tmp_path):
    event = f"Result('sat', entry={answer_for(FAILS, tmp_path)!r})"
    crash = "n = request.first_attempt; yield Stage(9, 'solving', n); n or os.abort()"
    assert with_solver(FAILS, f"{crash}; yield {event}").outcome == "refuted"


def test_trust_does_not_extend_to_a_solver_that_contradicts_itself(with_solver):
    body = "yield Result('sat'); yield Result('unsat')"
    assert with_solver(FAILS, body, trust_solver=True).outcome == "unchecked"
