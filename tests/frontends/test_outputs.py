import json
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import kern
from kern.frontends.start import run_command
from kern.project.outputs import kind_of_output
from kern.report.formats import FORMATS
from tests.support.projects import commit, write

HOLDS = "(declare-const x Int)(assert (not (= x x)))(check-sat)"
EACH_FORMAT = [f"--output={name}=r.{name}" for name in FORMATS]


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"a.smt2": HOLDS, "ill.smt2": "(assert"}))


def exit_code(*words):
    with pytest.raises(SystemExit) as ended:
        run_command(list(words))
    return ended.value.code


def verdict(file="r.json"):
    return json.loads(Path(file).read_text())["verdict"]


def test_no_report_says_t_after_a_refusal_and_each_keeps_its_format_and_mode():
    assert exit_code("prove", "a.smt2", *EACH_FORMAT) == 0
    Path("r.json").chmod(0o600)
    Path("r.html").chmod(0o664)
    assert exit_code("prove", "ill.smt2", *EACH_FORMAT) == 2
    for name in FORMATS:
        assert kind_of_output(f"r.{name}") == name
        assert "ill.smt2:1" in (text := Path(f"r.{name}").read_text())
        assert "T holds" not in text
    assert verdict() == "N"
    assert [stat.S_IMODE(Path(each).stat().st_mode) for each in ("r.json", "r.html")] == [0o600, 0o664]


@pytest.mark.parametrize(
    "words",
    [
        ["prove", "a.smt2", "--timeout", "soon"],
        ["prove", "a.smt2", "--output", "jsno=other"],
        ["prove", "a.smt2", "--output", "text=missing/r.txt"],
        ["prove", "absent.smt2"],
        ["prove"],
        ["porve", "a.smt2"],
    ],
)
def test_nor_after_a_wrong_call(words):
    assert exit_code("prove", "a.smt2", "--output", "json=r.json") == 0
    assert exit_code(*words, "--output", "json=r.json") == 2
    assert verdict() == "N"


def test_nor_while_a_run_lasts_or_after_ctrl_c(monkeypatch):
    def interrupted(*_, **__):
        seen.append(verdict())
        raise KeyboardInterrupt

    seen = []
    assert exit_code("prove", "a.smt2", "--output", "json=r.json") == 0
    monkeypatch.setattr(kern, "prove", interrupted)
    assert exit_code("prove", "a.smt2", "--output", "json=r.json") == 130
    assert (seen, verdict()) == (["N"], "N")
    assert "interrupted" in Path("r.json").read_text()


def test_a_refusal_leaves_inputs_evidence_and_other_files_as_they_were(capsys):
    assert exit_code("prove", "a.smt2", "--certificate", "c", "--output", "junit=r.xml") == 0
    assert exit_code("bundle", "b.zip", "a.smt2") == 0
    Path("notes.txt").write_text("mine")
    before = {each: each.read_bytes() for each in Path().glob("*") if each.is_file()}
    assert (
        exit_code("prove", "ill.smt2", "--certificate", "c", "--output=text=notes.txt", "--output=json=new")
        == 2
    )
    assert exit_code("join", "r.xml", "--output", "junit=r.xml") == 2
    assert exit_code("join", "r.xml", "--output", "junit=r.xml", "--wrong") == 2
    assert exit_code("bundle", "b.zip", "ill.smt2") == exit_code("bundle", "b.zip", "--wrong") == 2
    assert capsys.readouterr().err.count("b.zip is from an earlier run") == 2
    assert {each: each.read_bytes() for each in Path().glob("*") if each.is_file()} == before
    assert exit_code("prove", "a.smt2", "--certificate", "c") == exit_code("bundle", "b.zip", "a.smt2") == 0
    assert exit_code("join", ".", "--output", "junit=r.xml") == 2
    Path("ill.smt2").unlink()
    assert (
        exit_code("prove", "a.smt2", "--output=junit=r.xml")
        == exit_code("join", ".", "--output=junit=r.xml")
        == 0
    )


def test_no_source_of_the_project_is_overwritten(tmp_path):
    commit(write(tmp_path, {"README.md": "# Mine", "data.json": "{}"}))
    others = {"bank.py": "x = 1", "__init__.py": "", "kern.toml": "#", "Makefile": "all:", "data.zip": "PK"}
    write(tmp_path, {**others, "pytest.xml": "<testsuite/>", "old.json": "{}", "empty": ""})
    Path("link.json").symlink_to("bank.py")
    for name in [*others, "README.md", "data.json", "pytest.xml", "link.json", ".git/config"]:
        before = Path(name).read_bytes()
        assert exit_code("prove", "a.smt2", "--output", f"json={name}") == 2
        assert exit_code("prove", "a.smt2", "--certificate", name) == 2
        assert exit_code("bundle", name, "a.smt2") == 2
        assert Path(name).read_bytes() == before
    assert exit_code("prove", "a.smt2", "--output", "json=old.json", "--output", "json=empty") == 0
    commit(tmp_path)
    assert exit_code("prove", "a.smt2", "--output", "json=old.json") == 0


def test_a_log_that_the_shell_appends_to_is_not_replaced():
    with write(Path(), {"build.log": "earlier\n"}).joinpath("build.log").open("a") as log:
        command = [sys.executable, "-m", "kern", "prove", "a.smt2", "--output", "text=/dev/stderr"]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=log, check=True)
    assert Path("build.log").read_text().startswith("earlier\nT holds")
