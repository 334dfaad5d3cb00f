import os
import socket

import pytest

import kern
from kern.testing.runner import preparation

APP = """
    import logging, os, sqlite3
    from pathlib import Path

    logging.basicConfig(filename=Path(__file__).with_name("app.log"), level="INFO")
    rows = sqlite3.connect("rows.db", isolation_level=None)
    rows.execute("create table if not exists t(x)")

    def name():
        return "cache"

    def table():
        return "apple,100"

    def logged():
        logging.info("called")
        return 1

    def add(value):
        rows.execute("insert into t values (?)", [value])
        return value

    def settings():
        return Path("settings.ini").read_text() if os.path.exists("settings.ini") else "defaults"
"""
# Each name holds the finding that the probe must have.
TESTS = """
    import multiprocessing, os, shutil, socket, sqlite3, subprocess, sys
    from pathlib import Path
    import pytest
    import app

    def test_noticed_in_tmp_path(tmp_path):
        (tmp_path / "a").write_text(app.table())
        (tmp_path / "a").chmod(0o700)
        copy = Path(shutil.copy2(tmp_path / "a", tmp_path / "b"))
        assert copy.stat().st_mode & 0o777 == 0o700 and copy.read_text() == "apple,100"

    def test_vacuous_in_tmp_path(tmp_path):
        (tmp_path / "a").write_text(str(app.table()))

    def test_noticed_with_a_database_in_memory():
        assert sqlite3.connect(":memory:").execute("select ?", [app.name()]).fetchone() == ("cache",)

    def test_noticed_through_a_subprocess():
        assert subprocess.check_output(["echo", app.name()], text=True) == "cache\\n"

    def test_noticed_through_a_pool():
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.map(len, [app.name()]) == [5]

    def test_noticed_writing_in_the_project():
        Path(__file__).with_name("prices.csv").write_text(app.table())
        assert Path("prices.csv").read_text() == "apple,100"

    def test_vacuous_writing_in_the_project():
        Path("idle.txt").write_text(str(app.table()))

    def test_noticed_with_a_log_opened_on_import():
        assert app.logged() == 1

    def test_noticed_with_a_connection_opened_on_import():
        assert app.add(7) == 7

    @pytest.fixture
    def aside():
        os.rename("settings.ini", "settings.bak")
        yield
        os.rename("settings.bak", "settings.ini")

    def test_noticed_with_a_file_moved_aside(aside):
        assert app.settings() == "defaults"

    def test_noticed_removing_a_spoiled_path():
        folder = f"data/{app.name()}"
        os.makedirs(folder, exist_ok=True)
        subprocess.run(["rm", "-rf", folder])
        assert os.path.exists("data/customers.csv")

    def test_undecided_charging_a_server():
        with socket.create_connection(("127.0.0.1", int(os.environ["PORT"]))) as connection:
            connection.send(b"charge")
        assert app.name() == "cache"

    def test_undecided_though_a_hidden_refusal_fails_its_check():
        app.name()
        assert subprocess.run(["touch", os.environ["ELSEWHERE"]]).returncode == 0

    @pytest.fixture(scope="session")
    def is_reachable():
        return subprocess.run(["touch", os.environ["ELSEWHERE"]]).returncode == 0

    @pytest.mark.parametrize("turn", [1, 2])
    def test_undecided_after_a_shared_fixture_was_refused(is_reachable, turn):
        app.name()
        assert is_reachable
"""
FILES = {"app.py": APP, "test_app.py": TESTS, "settings.ini": "precious", "data/customers.csv": "precious"}


def contents(folder):
    files = (each for each in folder.rglob("*") if each.is_file() and "cache" not in str(each.parent))
    return {str(each.relative_to(folder)): (each.stat().st_mode, each.read_bytes()) for each in files}


@pytest.fixture(scope="module")
def runs(project, tmp_path_factory):
    """Without the probe and with it: the report, the files afterwards, and the charges that were sent."""
    found = []
    for probe in (False, True):
        with socket.create_server(("127.0.0.1", 0)) as server, pytest.MonkeyPatch.context() as patch:
            patch.setenv("PORT", str(server.getsockname()[1]))
            patch.setenv("ELSEWHERE", str(tmp_path_factory.mktemp("elsewhere") / "file"))
            report, charges = kern.test(folder=(folder := project(FILES)), probe=probe), 0
            server.setblocking(False)
            with pytest.raises(BlockingIOError):  # noqa: PT012
                while server.accept()[0].close() is None:
                    charges += 1
            found.append((report, contents(folder), charges))
    return found


def test_the_probe_leaves_all_as_the_real_run_did(runs):
    (_, plain, _), (_, probed, charges) = runs
    assert (probed, charges) == (plain, 1)
    assert probed["settings.ini"][1] == probed["data/customers.csv"][1] == b"precious"


def test_each_test_gets_its_finding(runs):
    found = {claim.name: claim.evidence[0] for claim in runs[1][0].claims}
    wrong = {
        name: each.message
        for name, each in found.items()
        if each.details["probe"]["finding"] != name.split("::")[1].split("_")[1]
    }
    assert (len(found), wrong) == (TESTS.count("def test_") + 1, {})
    assert "it tries to use a socket" in found["test_app.py::test_undecided_charging_a_server"].message
    assert (
        found["test_app.py::test_noticed_writing_in_the_project"].details["probe"]["check"]
        == "test_app.py:27"
    )


LEAVES_A_TRACE = """
    import os, shop
    def test_traced():
        with open(os.environ["TRACE"], "a") as trace:
            trace.write("x")
        assert shop.withdraw(3, 1) == 2
"""


@pytest.fixture
def trace(tmp_path, monkeypatch):
    monkeypatch.setenv("TRACE", str(tmp_path / "trace"))
    return tmp_path / "trace"


def test_unconfined_a_probe_may_write_anywhere(project, trace):
    report = kern.test(folder=project({"test_shop.py": LEAVES_A_TRACE}), unconfined=True)
    assert report.claims[0].evidence[0].details["probe"]["finding"] == "noticed"
    assert len(trace.read_text()) > 1
    assert "not confined" in report.warnings[0]


def test_where_confinement_does_not_hold_nothing_is_tried_and_that_is_said_once(project, trace, monkeypatch):
    monkeypatch.setattr(preparation, "confinement_obstacle", lambda _: "no Landlock")
    folder = project({"test_shop.py": LEAVES_A_TRACE})
    for verb in (kern.test, kern.gate, kern.mutate):
        trace.write_text("")
        report = verb(folder=folder)
        assert (trace.read_text(), str(report.to_dict()).count("no Landlock")) == ("x", 1)
        assert report.verdict == ("N" if verb is kern.mutate else "T")


@pytest.mark.parametrize("edited", ["shop.py", "test_shop.py", "helper.py"])
def test_an_edit_that_keeps_size_and_time_is_not_hidden_by_bytecode(project, monkeypatch, edited):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    tests = """
        import shop, subprocess, sys
        def test_one():
            assert shop.ONE == 1
            assert subprocess.run([sys.executable, "-c", "import helper"]).returncode == 0
    """
    folder = project({"shop.py": "ONE = 1", "helper.py": "assert 2 == 1 + 1", "test_shop.py": tests})
    assert kern.test(folder=folder, probe=False).verdict == "T"
    before = (file := folder / edited).stat()
    file.write_text(file.read_text().replace("= 1", "= 7"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert kern.test(folder=folder, probe=False).verdict == "F"
