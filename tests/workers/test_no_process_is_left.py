import os
import signal
import subprocess
import sys

import pytest

import kern
from tests.support.contracts import HARD, HOLDS
from tests.support.processes import children, eventually, read, solvers_under

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def workers_once_solving(pid):
    return solvers_under(pid) and children(pid)


@pytest.mark.parametrize(
    ("stop", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, -15), (signal.SIGKILL, -9)]
)
def test_stopping_kern_ends_its_workers(tmp_path, stop, code):
    (tmp_path / "hard.smt2").write_text(HARD)
    command = [sys.executable, "-m", "kern", "prove", tmp_path / "hard.smt2", "--timeout", "600"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # A background job inherits it ignored.
    ) as process:
        workers = eventually(lambda: workers_once_solving(process.pid))
        with_z3 = ["libz3" in read(worker, "maps") for worker in workers or ()]
        process.send_signal(stop)
        printed, complaint = process.communicate()
    assert sorted(with_z3) == [False, True]
    assert (process.returncode, printed) == (code, "")
    assert "Traceback" not in complaint
    assert eventually(lambda: not any(read(worker, "cmdline") for worker in workers))


@pytest.mark.fresh_workers
def test_a_call_of_the_library_ends_its_workers():
    before, during = set(children(os.getpid())), set()
    assert kern.prove(kern.Source(HOLDS), progress=lambda _: during.update(children(os.getpid())))
    assert len(during - before) == 2
    assert set(children(os.getpid())) <= before
