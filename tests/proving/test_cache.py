import os

import pytest
from click.testing import CliRunner

import kern
from kern import Source
from kern.frontends.cli import main
from kern.project import cache
from kern.proving import pool
from tests.support.contracts import DOUBLE, FAILS, HOLDS

CONTRACTS = [Source(HOLDS, "holds"), Source(FAILS, "fails"), Source(DOUBLE, "double.py")]


def entries(folder):
    return sorted((folder / ".kern/cache").iterdir())


def test_a_hit_gives_the_same_report_with_no_solver(tmp_path, monkeypatch):
    first = kern.prove(*CONTRACTS, cache=tmp_path, jobs=1)
    monkeypatch.setattr(pool, "SOLVER_SERVICE", "no_such_module")
    assert kern.prove(*CONTRACTS, cache=tmp_path, jobs=1).to_dict() == first.to_dict()
    assert first.counts == {"proved": 2, "refuted": 1}
    assert kern.prove(Source(f"; moved\n{HOLDS}"), cache=tmp_path).verdict == "T"
    assert kern.prove(Source(HOLDS.replace("1))", "2))")), cache=tmp_path).verdict == "N"


def test_a_planted_proof_is_checked_and_so_is_a_miss(tmp_path):
    kern.prove(Source(HOLDS), cache=tmp_path, allow_vacuous=True)
    [proof] = entries(tmp_path)
    kern.prove(Source(FAILS), cache=tmp_path)
    [model] = set(entries(tmp_path)) - {proof}
    honest = model.read_text()
    model.write_text(proof.read_text())
    assert kern.prove(Source(FAILS), cache=tmp_path).verdict == "F"
    assert model.read_text() == honest


@pytest.mark.parametrize("damage", [b"", b"\xff\x00", b"{}\n{", b'[1]\n{"proof": 7}', b"[" * 100_000])
def test_a_corrupt_entry_is_a_miss(tmp_path, damage):
    first = kern.prove(Source(HOLDS), cache=tmp_path)
    for entry in entries(tmp_path):
        entry.write_bytes(damage)
    assert kern.prove(Source(HOLDS), cache=tmp_path).to_dict() == first.to_dict()


def test_a_cache_that_cannot_be_written_changes_nothing(tmp_path):
    (tmp_path / ".kern").write_text("a file")
    assert kern.prove(Source(HOLDS), cache=tmp_path).verdict == "T"


def test_trimming_keeps_what_was_used_last_and_what_is_not_the_caches(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 400)
    kept = cache.Cache(tmp_path)
    for question in "abcdef":
        kept.put(question, question * 100)
    for entry in entries(tmp_path):
        os.utime(entry, (0, ord(entry.read_text()[0])))
    (tmp_path / ".kern/cache/notes.txt").write_text("mine" * 1000)
    kept.put("too large", "x" * 101)
    kept.get("a")
    kept.trim()
    assert [each for each in [*"abcdef", "too large"] if kept.get(each)] == ["a", "d", "e", "f"]
    assert (tmp_path / ".kern/cache/notes.txt").exists()


def test_an_entry_that_is_a_link_is_neither_read_nor_written_through(tmp_path):
    kept, other = cache.Cache(tmp_path), tmp_path / "other"
    kept.put("question", "answer")
    [entry] = entries(tmp_path)
    entry.rename(other)
    entry.symlink_to(other)
    assert kept.get("question") is None
    kept.put("question", "another")
    assert (other.read_text(), kept.get("question")) == ("answer", "another")


def test_a_cache_that_is_a_link_is_neither_written_nor_trimmed(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 400)
    (tmp_path / ".kern").mkdir()
    (tmp_path / "store").mkdir()
    (tmp_path / "store" / ("0" * 64)).write_text("mine" * 1000)
    (tmp_path / ".kern/cache").symlink_to(tmp_path / "store")
    kept = cache.Cache(tmp_path)
    kept.put("question", "answer")
    kept.trim()
    assert os.listdir(tmp_path / "store") == ["0" * 64]


@pytest.mark.parametrize(("flags", "kept"), [([], [".gitignore", "cache"]), (["--no-cache"], [])])
def test_the_command_keeps_a_cache_that_git_ignores(tmp_path, monkeypatch, flags, kept):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(main, ["prove", "-", *flags], input=HOLDS).exit_code == 0
    assert sorted(each.name for each in tmp_path.glob(".kern/*")) == kept
