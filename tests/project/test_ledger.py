import random
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from kern.project import ledger
from kern.project.ledger import LOCATION, Entry, LedgerError, entries_on_record, record
from kern.verdict.evidence import Evidence, Outcome, Owner

FAILED = Evidence(
    source="test", outcome=Outcome.FAILED, owner=Owner.CODE, message="no", details={"seed": "7"}
)
BATCH = 20
# Commits batches, and says so after each.
WRITER = f"""
import pathlib, sys
from kern.project.ledger import Entry, record
from kern.verdict.evidence import Evidence, Outcome
passed = Evidence(source="test", outcome=Outcome.PASSED, message="x" * 500)
print(flush=True)
sys.stdin.readline()
for batch in range(int(sys.argv[3])):
    code = f"{{sys.argv[2]}} {{batch}}"
    entries = [Entry(code=code, subject=str(n), evidence=passed, inputs={{}}) for n in range({BATCH})]
    record(pathlib.Path(sys.argv[1]), entries)
    print(code, flush=True)
"""


def entry(subject="test_a"):
    return Entry(code="c", subject=subject, evidence=FAILED, inputs={"data.csv": "d"}, claims=("f",))


def writers(held, folder, batches):
    """Eight, each ready and waiting for a line."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    commands = ([sys.executable, "-c", WRITER, str(folder), str(n), str(batches)] for n in range(8))
    started = [held.enter_context(subprocess.Popen(each, **pipes)) for each in commands]
    for each in started:
        held.callback(each.kill)
        each.stdout.readline()
    return started


def sizes(folder):
    codes = [each.code for each in entries_on_record(folder)]
    return {code: codes.count(code) for code in set(codes)}


def test_an_entry_comes_back_as_it_was_and_repeats_are_counted(tmp_path):
    name = "'); DROP TABLE observations; -- \udcff\0"
    assert record(tmp_path, [entry(name)]) == {"c": []}
    [earlier] = record(tmp_path, [entry(name)])["c"]
    assert (earlier.subject, earlier.evidence, earlier.inputs) == (name, FAILED, {"data.csv": "d"})
    assert [each.times for each in entries_on_record(tmp_path)] == [2]


def test_eight_runs_at_once_lose_nothing(tmp_path):
    with ExitStack() as held:
        started = writers(held, tmp_path, 4)
        for each in started:
            each.stdin.close()
        assert [each.wait() for each in started] == [0] * 8
    assert sizes(tmp_path) == {f"{n} {batch}": BATCH for n in range(8) for batch in range(4)}


def test_a_kill_at_any_moment_loses_nothing_committed_and_leaves_no_part(tmp_path):
    chance, committed = random.Random(0), set()
    with ExitStack() as held:
        for number, each in enumerate(writers(held, tmp_path, 10**6)):
            each.stdin.close()
            if number:  # The first is killed as it makes the ledger.
                committed.add(each.stdout.readline().strip())
            time.sleep(chance.uniform(0, 0.02 if number else 0.002))
            each.kill()
            committed.update(line.strip() for line in each.stdout if line.endswith("\n"))
            found = sizes(tmp_path)
            assert committed <= found.keys()
            assert set(found.values()) <= {BATCH}
    assert len(committed) >= 7


def test_a_first_run_that_dies_leaves_no_ledger_to_look_emptied(tmp_path):
    dying = WRITER.replace("print(flush=True)", "import os; os.replace = lambda *_: os.kill(os.getpid(), 9)")
    assert subprocess.run([sys.executable, "-c", dying, tmp_path, "a", "1"], input=b"\n").returncode == -9
    assert entries_on_record(tmp_path) == []
    assert record(tmp_path, [entry()]) == {"c": []}
    assert sizes(tmp_path) == {"c": 1}


def test_a_kill_with_the_file_half_written_is_rolled_back(tmp_path):
    record(tmp_path, [entry(str(n)) for n in range(300)])
    before = (tmp_path / LOCATION).read_bytes()
    script = """import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.execute("PRAGMA cache_size = 1")
database.execute("UPDATE observations SET evidence = zeroblob(2000)")
os.kill(os.getpid(), 9)"""
    subprocess.run([sys.executable, "-c", script, tmp_path / LOCATION])
    assert (tmp_path / LOCATION).read_bytes() != before
    assert [each.evidence for each in entries_on_record(tmp_path)] == [FAILED] * 300


def run(statements):
    def apply(path):
        with closing(sqlite3.connect(path)) as database:
            database.executescript(statements)

    return apply


def test_old_passes_are_dropped_and_no_doubt_is(tmp_path, monkeypatch):
    def passed(code, subject="test_a"):
        evidence = Evidence(source="test", outcome=Outcome.PASSED, message="passed")
        return Entry(code=code, subject=subject, evidence=evidence, inputs={})

    record(tmp_path, [entry(), passed("c"), passed("rare", "test_b")])
    record(tmp_path, [passed(str(n)) for n in range(30)])
    assert len(entries_on_record(tmp_path)) == 33
    run("UPDATE observations SET last_seen = rowid")(tmp_path / LOCATION)
    record(tmp_path, [passed("new")])
    assert sizes(tmp_path) == {"c": 2, "rare": 1, "new": 1} | {str(n): 1 for n in range(21, 30)}
    monkeypatch.setattr(ledger, "_MOST_IN_ALL", 1)
    record(tmp_path, [passed("newest")])
    assert sizes(tmp_path) == {"c": 2, "newest": 1}


@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (lambda path: path.write_text("some notes\n" * 50), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:6000]), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-4096] + b"\xff" * 4096), "is damaged"),
        (run("UPDATE observations SET evidence = '{'"), "is damaged"),
        (run("UPDATE observations SET outcome = 'passed'"), "contradicts itself"),
        (run("PRAGMA application_id = 0; PRAGMA user_version = 0"), "not a ledger"),
        (lambda path: path.write_bytes(b""), "it is empty"),
        (lambda path: path.write_bytes(b"S"), "it is empty"),
        (run("DELETE FROM observations"), "it is empty"),
        (run("DROP TABLE observations"), "no such table"),
        (run("PRAGMA user_version = 2"), "upgrade kern"),
    ],
)
def test_a_damaged_or_newer_ledger_is_reported_and_never_overwritten(tmp_path, harm, said):
    record(tmp_path, [entry(str(n)) for n in range(100)])
    harm(tmp_path / LOCATION)
    before = (tmp_path / LOCATION).read_bytes()
    with pytest.raises(LedgerError, match=said):
        record(tmp_path, [entry()])
    with pytest.raises(LedgerError, match=said):
        entries_on_record(tmp_path)
    assert (tmp_path / LOCATION).read_bytes() == before


def test_a_ledger_of_format_1_is_read_and_added_to(tmp_path):
    (tmp_path / ".kern").mkdir()
    (tmp_path / LOCATION).write_bytes((Path(__file__).parent / "samples/ledger-1.sqlite").read_bytes())
    record(tmp_path, [entry()])
    new, old = entries_on_record(tmp_path)
    assert (new.subject, old.subject, old.evidence, old.claims) == ("test_a", "test_old", FAILED, ("f",))


@pytest.mark.parametrize("use", [entries_on_record, lambda folder: record(folder, [entry()])])
def test_waiting_for_a_locked_ledger_ends_at_a_signal_or_at_the_limit(tmp_path, monkeypatch, request, use):
    record(tmp_path, [entry()])
    usual = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGUSR1, usual))
    with closing(sqlite3.connect(tmp_path / LOCATION, isolation_level=None)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        threading.Timer(0.05, signal.raise_signal, [signal.SIGUSR1]).start()
        with pytest.raises(KeyboardInterrupt) as interrupted:
            use(tmp_path)
        assert interrupted.traceback[-1].name == "_lock"
        monkeypatch.setattr(ledger, "_WAIT_SECONDS", 0)
        with pytest.raises(LedgerError, match="locked"):
            use(tmp_path)
    assert [each.times for each in entries_on_record(tmp_path)] == [1]
