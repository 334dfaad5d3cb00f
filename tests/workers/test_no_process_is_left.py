import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

HARD = (
    "(declare-const a Int)(declare-const b Int)(declare-const c Int)"
    "(assert (= (+ (* a a a) (* b b b) (* c c c)) 33))(check-sat)"
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def eventually(condition):
    for _ in range(1200):
        if result := condition():
            return result
        time.sleep(0.05)
    return None


def read(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except OSError:
        return ""


def workers_once_solving(pid):
    tasks = [path.name for path in Path(f"/proc/{pid}/task").iterdir()]
    children = [child for task in tasks for child in read(pid, f"task/{task}/children").split()]
    return children if any("libz3" in read(child, "maps") for child in children) else None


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
