"""kern/proving is given bugs that skip or swap obligations. They cost an answer, and never truth."""

from dataclasses import replace

import pytest

from kern import Source
from kern.checking.protocol import Describe, Goal, ListLoops, State, Unrolled, Verify
from kern.proving import wording
from kern.proving.contracts import Options
from kern.proving.functions import FunctionRun
from kern.proving.pool import WorkerPair
from kern.proving.scripts import ScriptRun
from kern.verdict.evidence import Outcome
from tests.support.contracts import FAILS, HOLDS, VACUOUS

HEAD = "# @kern:ensures result\ndef f(n: int) -> bool:\n"
RAISES = HEAD + "    if n:\n        raise ValueError\n    return True\n"
SPINS = HEAD + "    while n:\n        pass\n    return True\n"
LATE = HEAD + "    k = 0\n    while k < n:\n        k += 1\n    return k < 50\n"


@pytest.fixture(scope="module")
def pair():
    yield (pair := WorkerPair(2048))
    pair.close()


def evidence(pair, text, **options):
    kind, name = (FunctionRun, "f.py") if "def " in text else (ScriptRun, "f.smt2")
    return kind(pair, Source(text, name), Options(120, **options)).run().claims[-1].evidence[0]


def skipping(kind, **fields):
    def bug(ask, request):
        return replace(ask(request), **fields) if isinstance(request, kind) else ask(request)

    return bug


def swapping(**fields):
    def bug(ask, request):
        is_hit = isinstance(request, State | Verify) and request.part is Goal.ANSWER
        return ask(replace(request, **fields) if is_hit else request)

    return bug


@pytest.mark.parametrize(
    ("text", "bug"),
    [
        (RAISES, skipping(Describe, proofs=(Goal.ANSWER,))),
        (SPINS, skipping(ListLoops, must_end=())),
        (LATE, swapping(part=Unrolled(Goal.ANSWER, 3))),
        (HOLDS + "(reset)" + FAILS, swapping(claim=0)),
    ],
    ids=["gaps", "termination", "a bounded proof", "another claim"],
)
def test_a_skipped_or_swapped_obligation_gives_no_t(pair, monkeypatch, text, bug):
    ask = pair.ask
    monkeypatch.setattr(pair, "ask", lambda request, by: bug(lambda each: ask(each, by), request))
    found = evidence(pair, text, allow_vacuous=True)
    assert (found.outcome, found.message) == (
        "errored",
        "a fault in kern: the checker did not conclude that this is proved",
    )


@pytest.mark.parametrize(("text", "strict"), [(VACUOUS, False), (HOLDS, True)])
def test_a_skipped_vacuity_check_gives_no_t(pair, monkeypatch, text, strict):
    monkeypatch.setattr(ScriptRun, "_vacuity", lambda *_: None)
    assert evidence(pair, text, strict=strict).outcome == "errored"


def test_wording_a_proof_as_a_refutation_gives_no_f(pair, monkeypatch):
    monkeypatch.setattr(wording, "proved", lambda *_: wording.observed(Outcome.REFUTED, ""))
    assert evidence(pair, HOLDS).outcome == "errored"


def test_a_checker_that_is_killed_between_obligations_is_shown_them_again(pair):
    def kill(stage):
        if stage.endswith("checking for vacuity"):
            pair.checker.kill()
            killed.append(stage)

    killed = []
    assert evidence(pair, HOLDS, strict=True, progress=kill).outcome == "proved"
    assert killed
