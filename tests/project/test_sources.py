import pytest

import kern
from kern.frontends import hook
from kern.frontends.github.prepare import _matching
from kern.project.sources import expand, may_have_markers
from tests.support.projects import by_name, write

HOLDS = "(declare-const x Int)(assert (> x 0))(assert (not (>= x 0)))(check-sat)"
FAILS = HOLDS.replace(">= x 0", "> x 5")
MARKED = "# @kern:ensures result >= 0\ndef f(n: int) -> int:\n    return n\n"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-16-le", "utf-32", "utf-32-be"])
def test_a_contract_in_a_wide_encoding_is_refused_by_name(tmp_path, encoding, capsys):
    write(tmp_path, {"holds.smt2": HOLDS})
    (tmp_path / "bank.py").write_text(MARKED, encoding=encoding)
    (tmp_path / "aside.py").write_text("x = 1\n", encoding=encoding)
    for verb in (kern.prove, kern.gate):
        with pytest.raises(kern.ContractError, match=r"bank\.py.*save the file as UTF-8"):
            verb(tmp_path)
    assert _matching("*.py", tmp_path) == ["bank.py"]
    with pytest.raises(SystemExit, match="2"):
        hook.main([str(tmp_path / "bank.py")])
    assert "UTF-16" in capsys.readouterr().err


def test_xml_of_another_kind_is_passed_over_in_utf_16_too(tmp_path):
    (tmp_path / "pom.xml").write_text("<project><name>x</name></project>", encoding="utf-16")
    (tmp_path / "r.xml").write_text("<testsuite></testsuite>", encoding="utf-16")
    assert expand([tmp_path], with_reports=True) == [tmp_path / "r.xml"]


@pytest.mark.parametrize(
    ("comment", "is_read"),
    [
        *[(each, True) for each in ("@kern:raises E", "kern:raises E", "kern: decreases n", "KERN.diverges")],
        *[(each, True) for each in ("@kren:riases E", "krn:decrease n", "@ern divergse", "kern: nesures x")],
        *[(each, False) for each in ("keep dividing", "@param request", "kernel_size = 3", "key: raises")],
    ],
)
def test_a_misspelt_marker_is_read_and_prose_is_not(tmp_path, comment, is_read):
    assert may_have_markers(write(tmp_path, {"a.py": f"x = 1\n# {comment}\n"}) / "a.py") == is_read


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_line_ends_change_no_report_and_are_kept_between_bars(tmp_path, line_end):
    text = f"(set-info :source |\n\n|)\n{FAILS.replace(')(', ')' + chr(10) + '(')}\n"
    (tmp_path / "a.smt2").write_bytes(text.replace("\n", line_end).encode())
    [claim] = kern.prove(tmp_path / "a.smt2").claims
    assert (claim.line, claim.evidence[0].details["goal"]) == (
        7,
        {"line": 6, "text": "(assert (not (> x 5)))"},
    )
    shadowed = f"(declare-const |\n| Int)(assert (not (let ((|{line_end}| 0)) (= |\n| 0))))(check-sat)"
    assert kern.prove(kern.Source(shadowed)).verdict == "F"


def test_an_ordinary_contract_under_the_horn_logic_is_neither_t_nor_f(tmp_path):
    write(tmp_path, {"a.smt2": HOLDS + "(reset)" + FAILS})
    kern.prove(tmp_path / "a.smt2", certificate=tmp_path / "c")
    write(tmp_path, {"a.smt2": f"(set-logic HORN){HOLDS}(reset)(set-logic HORN){FAILS}"})
    for report in (kern.prove(tmp_path, trust_solver=True), kern.check(tmp_path / "a.smt2", tmp_path / "c")):
        assert (report.verdict, report.counts) == ("N", {"unsupported": 2})


def test_linked_folders_are_read_once_each_and_loops_end(tmp_path):
    files = {"common/fails.smt2": FAILS, "project/own/holds.smt2": HOLDS, "beside.smt2": FAILS}
    project = write(tmp_path, {**files, "venv/pyvenv.cfg": "", "venv/theirs.smt2": FAILS}) / "project"
    links = {"specs": "../common", "twice": "../common", "alias": "own", "up": "..", "here": "."}
    links |= {"specs/back": "../project", "specs/self": ".", "env": "../venv", "gone": "../absent"}
    for name, target in links.items():
        (project / name).symlink_to(target)
    assert expand([project]) == [project / "own/holds.smt2", project / "specs/fails.smt2"]
    report = kern.gate(project, config=kern.Source('pytest = ["own"]', "kern.toml"))  # Pytest would loop.
    verdicts = {name: claim.verdict for name, claim in by_name(report).items()}
    assert verdicts == {"own/holds.smt2:1": "T", "specs/fails.smt2:1": "F"}
    assert report.warnings == ("gone: this link leads nowhere, so nothing was read there",)
    (project / "lost.py").symlink_to("absent.py")
    with pytest.raises(kern.UsageError, match=r"lost\.py"):
        kern.prove(project)


def test_tags_in_a_comment_do_not_hide_a_report(tmp_path):
    (tmp_path / "long.xml").write_text(f"<!-- <a> <b> {'.' * 9999} --><testsuite/>")
    (tmp_path / "pom.xml").write_text("<!-- <testsuite> --><project></project>")
    (tmp_path / "short.xml").write_text("<!-- run <name> on <host> --><testsuite/>")
    assert [each.name for each in expand([tmp_path], with_reports=True)] == ["long.xml", "short.xml"]
