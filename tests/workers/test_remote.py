"""A real dask cluster on loopback, whose worker is a process that can be killed or made to lie."""

import json
import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

import kern
from kern import Source
from kern.codec import encode
from kern.workers import remote
from kern.workers.solving import Result
from tests.support.contracts import DOUBLE, FAILS, HARD, HOLDS, VACUOUS
from tests.support.processes import eventually, is_running, solvers_under

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client():
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    scheduler = {"dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, scheduler_kwargs=scheduler, **loopback) as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


def prove_on(client, *contracts, **options):
    return kern.prove(*contracts, scheduler=client.scheduler.address, **options)


@pytest.fixture
def saying(client):
    """Makes the worker answer every task with this expression."""
    client.run(exec, "import kern.workers.remote as r; r.honest = r.answer", {})

    def say(expression):
        client.run(exec, f"import kern.workers.remote as r; r.answer = lambda *_: {expression}", {})

    yield say
    client.run(exec, "import kern.workers.remote as r; r.answer = r.honest", {})


def test_verdicts_equal_the_local_ones_and_no_solver_runs_here(client):
    contracts = [*map(Source, [HOLDS, FAILS, VACUOUS], "abc"), Source(DOUBLE, "double.py")]
    [worker] = client.run(os.getpid).values()
    here = set()
    report = prove_on(client, *contracts, progress=lambda _: here.update(solvers_under(os.getpid())))
    assert report.to_dict() == kern.prove(*contracts).to_dict()
    assert report.counts == {"proved": 2, "refuted": 1, "vacuous": 1}
    assert here
    assert here <= set(solvers_under(worker))


def test_the_time_limit_holds_on_the_cluster(client):
    assert prove_on(client, Source(HARD), timeout=1).counts == {"timeout": 1}


def test_a_worker_that_lies_gets_no_t(client, saying, tmp_path):
    kern.prove(Source(HOLDS), certificate=tmp_path / "honest")
    proof = json.dumps(json.loads((tmp_path / "honest").read_text())["claims"][0]["answer"])
    saying(repr(encode(remote.Transcript([encode(Result("unsat", entry=proof))]))))
    honest, forged = prove_on(client, Source(HOLDS, "a"), Source(FAILS, "b"), allow_vacuous=True).claims
    assert (honest.verdict, forged.verdict) == ("T", "N")
    assert "the checker rejected" in forged.evidence[0].message


@pytest.mark.parametrize("expression", ["7", "'[]'", repr(encode(remote.Transcript(["7"]))), "1 // 0"])
def test_a_worker_that_babbles_gives_n(client, saying, expression):
    saying(expression)
    assert prove_on(client, Source(HOLDS)).verdict == "N"


def test_a_result_is_never_unpickled(client, saying, tmp_path):
    planted = tmp_path / "planted"
    by_another = f"import os; os.getpid() == {os.getpid()} and open({str(planted)!r}, 'w')"
    saying(f"type('Trap', (), {{'__reduce__': lambda _: (exec, ({by_another!r},))}})()")
    assert prove_on(client, Source(HOLDS), timeout=5).verdict == "N"
    assert not planted.exists()


def test_the_task_of_a_killed_worker_is_tried_again(client, tmp_path):
    [worker], waiting = client.run(os.getpid).values(), tmp_path / "waiting"
    hang = f"lambda *_: (open({str(waiting)!r}, 'w').close(), __import__('time').sleep(600))"
    prove_on(client, Source(HOLDS))
    solvers = solvers_under(worker)
    client.run(exec, f"import kern.workers.remote as r; r.answer = {hang}", {})
    with ThreadPoolExecutor() as pool:
        report = pool.submit(prove_on, client, Source(FAILS), timeout=120)
        assert eventually(waiting.exists)
        os.kill(worker, signal.SIGKILL)
        assert report.result().verdict == "F"
    assert solvers
    assert eventually(lambda: not any(map(is_running, solvers)))


def test_a_scheduler_that_does_not_answer_is_n(monkeypatch):
    monkeypatch.setattr(remote, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        [claim] = kern.prove(Source(HOLDS), scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}").claims
    assert (claim.verdict, claim.evidence[0].owner) == ("N", "harness")
    assert "the cluster failed" in claim.evidence[0].message


@pytest.mark.parametrize("address", ["", "127.0.0.1", "nonsense://127.0.0.1:1"])
def test_a_malformed_address_is_a_wrong_call(address):
    with pytest.raises(kern.UsageError, match="tcp://HOST:8786"):
        kern.prove(Source(HOLDS), scheduler=address)


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(kern.UsageError, match=r"pip install '\.\[dask\]'"):
        kern.prove(Source(HOLDS), scheduler="tcp://127.0.0.1:1")
