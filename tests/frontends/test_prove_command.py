import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

from kern.frontends.cli import main
from kern.project import sources
from kern.proving import reports
from tests.support.contracts import HARD

HOLDS = """; café, 价格
(declare-const |größe| Int)
(assert (> |größe| 1))
(assert (not (> |größe| 0)))
(check-sat)
"""
FAILS = HOLDS.replace("1))", "-1))")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("holds.smt2").write_text(HOLDS, encoding="utf-8")
    Path("fails.smt2").write_text(FAILS, encoding="utf-8")


def kern(*words, stdin=None):
    return CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)


def on_a_terminal(*words, **environment):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "kern", *words]
    shown = b""
    with subprocess.Popen(
        command, stdout=theirs, stderr=theirs, env=os.environ | {"NO_COLOR": ""} | environment
    ):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode()


@pytest.mark.parametrize(
    ("words", "code", "first_line"),
    [
        (["prove", "holds.smt2"], 0, "T holds: 1 proved"),
        (["prove", "fails.smt2"], 1, "F fails: 1 refuted"),
        (["prove", "."], 1, "F fails: 1 proved, 1 refuted"),
        (["prove", "holds.smt2", "--timeout", "0.001"], 3, "N not established: 1 timeout"),
        (["join", "holds.smt2", "fails.smt2"], 4, "B conflict: 1 proved, 1 refuted"),
    ],
)
def test_the_verdict_comes_first_and_sets_the_exit_code(words, code, first_line):
    result = kern(*words)
    assert (result.exit_code, result.stdout.splitlines()[0], result.stderr) == (code, first_line, "")
    assert "\x1b" not in result.stdout
    assert set(os.listdir()) - {".kern"} == {"fails.smt2", "holds.smt2"}


def test_text_shows_a_proof_and_a_counterexample():
    shown = kern("prove", "holds.smt2", "fails.smt2").stdout
    for expected in ("2 of 2 premises bound, trusted: 0", "asserted 2", "größe = 0", "4 | (assert (not"):
        assert expected in shown


def test_an_error_shows_the_place_the_line_a_caret_and_a_suggestion():
    result = kern(
        "prove", "-", stdin="(declare-const |价| Int)(declare-const fee Int)\n(assert\t(> |价| fees))"
    )
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr == (
        "<stdin>:2:16: error: unknown name `fees`; did you mean `fee`?\n"
        " 2 | (assert (> |价| fees))\n"
        "   |                 ^\n"
    )


@pytest.mark.parametrize(
    "saved",
    [
        FAILS.replace("\n", "\r\n").encode(),
        FAILS.replace("\n", "\r").encode(),
        FAILS.encode("utf-8-sig"),
        FAILS.replace(" ", "\N{NO-BREAK SPACE}", 3).rstrip().encode(),
        FAILS.encode().replace("é".encode(), "é".encode("latin-1")),
    ],
    ids=["crlf", "cr", "bom", "no-break space", "latin-1 comment"],
)
def test_a_file_as_people_save_it_gives_the_same_result(saved):
    Path("fails.smt2").write_bytes(saved)
    [claim] = json.loads(kern("prove", "fails.smt2", "--format", "json").stdout)["claims"]
    assert (claim["line"], claim["evidence"][0]["counterexample"]) == (5, {"größe": "0"})


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_named_as_the_cause(encoding):
    Path("fails.smt2").write_bytes(FAILS.split("\n", 1)[1].encode(encoding))
    result = kern("prove", "fails.smt2")
    assert result.exit_code == 2
    assert "save the file as UTF-8" in result.stderr


def test_names_cannot_control_the_terminal():
    name = "|a\x1b[2J\nT holds\u202e|"
    good = kern("prove", "-", stdin=f"(declare-const {name} Bool)(assert {name})(check-sat)")
    bad = kern("prove", "-", stdin=f"(assert {name})")
    for shown in (good.stdout, bad.stderr):
        assert r"a\x1b[2J\nT holds\u202e" in shown
        assert all(line.isprintable() for line in shown.splitlines())


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["prove", "missing.smt2"], "no such file"),
        (["prove", "empty"], "holds no .smt2 file"),
        (["prove", ".", "--certificate", "c"], "for one contract"),
        (["prove", "holds.smt2", "--certificate", "fails.smt2"], "overwrite"),
        (["prove", "holds.smt2", "--output", "json=holds.smt2"], "overwrite"),
        (["prove", "holds.smt2", "--output", "json=missing/report"], "cannot write"),
        (["prove", "holds.smt2", "--output", "report.json"], "FORMAT=PATH"),
        (["check", "holds.smt2", "missing"], "No such file"),
    ],
)
def test_a_wrong_call_is_exit_2_and_loses_nothing(words, complaint):
    Path("empty").mkdir()
    result = kern(*words)
    assert (result.exit_code, result.stdout) == (2, "")
    assert complaint in result.stderr
    assert [Path(name).read_text(encoding="utf-8") for name in ("holds.smt2", "fails.smt2")] == [HOLDS, FAILS]


def test_a_file_past_the_size_limit_is_refused_unread():
    with open("huge.smt2", "wb") as huge:
        huge.truncate(sources.MAX_FILE_BYTES + 1)
    result = kern("prove", "huge.smt2")
    assert result.exit_code == 2
    assert "huge.smt2:1:1: error: this file is larger than 64 MiB" in result.stderr


def test_reports_and_a_certificate_are_written_beside_the_printed_one():
    printed = kern(
        "prove", "holds.smt2", "--certificate", "c", "--output", "json=r.json", "--output", "text=r.txt"
    )
    assert Path("r.txt").read_text(encoding="utf-8") == printed.stdout
    assert json.loads(Path("r.json").read_text())["verdict"] == "T"
    assert [kern("check", name, "c").exit_code for name in ("holds.smt2", "fails.smt2")] == [0, 3]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("option", [["--output", "json=/dev/full"], ["--certificate", "/dev/full"]])
def test_a_full_disk_is_n(option):
    result = kern("prove", "holds.smt2", *option)
    assert result.exit_code == 3
    assert "No space left" in result.stdout


def test_a_fault_of_kerns_own_is_n_and_never_exit_1(monkeypatch):
    monkeypatch.setattr(reports, "decide", lambda *_: 1 // 0)
    result = kern("prove", "holds.smt2", "--format", "json")
    assert (result.exit_code, json.loads(result.stdout)["counts"]) == (3, {"errored": 1})


def test_a_terminal_gets_colour_unless_it_asks_for_none():
    assert "\x1b[32m" in on_a_terminal("prove", "holds.smt2")
    assert "\x1b[32m" not in on_a_terminal("prove", "holds.smt2", NO_COLOR="1")


def test_a_terminal_gets_progress_on_long_work():
    Path("hard.smt2").write_text(HARD)
    assert "\r\x1b[Khard.smt2" in on_a_terminal("prove", "hard.smt2", "--timeout", "3")


@pytest.mark.parametrize(
    "marker", ["#: @kern:ensures", "# - @kern:ensures", "# kern:ensures", "# @kren:ensures"]
)
def test_a_folder_does_not_hide_a_file_whose_only_marker_is_misspelt(marker):
    Path("fees.py").write_text(f"{marker} result > 0\ndef fee(n: int) -> int:\n    return n\n")
    result = kern("prove", ".")
    assert (result.exit_code, result.stderr.split(": ")[0]) == (2, "fees.py:1:1")


def test_a_folder_passes_over_other_python_files_and_environments():
    Path("old.py").write_text("print 'no markers, and not Python 3'\n")
    Path("env").mkdir()
    Path("env/pyvenv.cfg").touch()
    Path("env/lib.py").write_text("# @kern:ensures False\ndef f() -> int:\n    return 0\n")
    assert kern("prove", ".").stdout.startswith("F fails: 1 proved, 1 refuted")


@pytest.mark.parametrize("command", ["test", "mutate"])
def test_a_command_that_passes_arguments_on_still_has_short_help(command):
    result = kern(command, "-h")
    assert (result.exit_code, result.output) == (0, kern(command, "--help").output)
