import os
import threading

import pytest

import kern
from kern import Source
from kern.checking.functions import FunctionChecker
from kern.checking.protocol import Read
from kern.proving import dispatch
from tests.support.contracts import FAILS, HARD, HOLDS, X

MANY = X + "".join(
    f"(push)(assert (> x {n}))(assert (not (> x {n - n % 2 * 2 + 1})))(check-sat)(pop)\n" for n in range(12)
)


def test_pairs_share_the_claims_of_one_file_and_the_report_is_the_same(monkeypatch):
    monkeypatch.setattr(dispatch, "_PATIENCE_SECONDS", 0)
    both, met = threading.Barrier(2), set()

    def meet(stage):
        if stage.endswith("preparing") and threading.get_ident() not in met:
            met.add(threading.get_ident())
            both.wait(60)

    shared = kern.prove(Source(MANY), jobs=2, progress=meet)
    assert (len(met), shared.counts) == (2, {"proved": 6, "refuted": 6})
    assert shared.to_dict() == kern.prove(Source(MANY), jobs=1).to_dict()


def test_the_first_ill_formed_file_is_the_one_reported_and_ends_the_run():
    contracts = [Source(HARD), Source(X + " " * 10**6 + "(", "second"), Source("(", "third")]
    with pytest.raises(kern.ContractError, match="second"):
        kern.prove(*contracts, jobs=3, timeout=600)


def test_an_ill_formed_file_ends_the_run_without_waiting_for_a_later_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "never.smt2")
    with pytest.raises(kern.ContractError, match="first"):
        kern.prove(Source("(", "first"), pipe)


def test_a_function_is_checked_alike_whichever_pair_takes_it(tmp_path):
    (tmp_path / "patches.py").write_text("import shop\nshop.LIMIT = 0\nONE = 1\n")
    (tmp_path / "shop.py").write_text(
        "from patches import ONE\nLIMIT = 5\n"
        "# @kern:ensures result == 1\ndef first() -> int:\n    return ONE\n"
        "# @kern:ensures result == 5\ndef second() -> int:\n    return LIMIT\n"
    )
    checker = FunctionChecker(Read((tmp_path / "shop.py").read_text(), True, str(tmp_path / "shop.py")))
    assert "rebound" in checker.describe(1).reason


def test_small_proofs_come_with_their_steps_and_faults_with_their_source():
    proved, refuted = (claim.evidence[0].details for claim in kern.prove(Source(HOLDS), Source(FAILS)).claims)
    graph = proved["proof"]["graph"]
    assert (len(graph), graph[-1]["clause"]) == (proved["proof"]["steps"], "false")
    assert all(premise < place for place, step in enumerate(graph) for premise in step["premises"])
    assert refuted["excerpt"] == {"line": 1, "text": FAILS.rstrip()}
