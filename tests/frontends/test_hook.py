import pytest

from kern.frontends.hook import main
from tests.support.projects import write

FILES = {
    "plain.py": "x = 1\n",
    "unparsable.py": "def\n",
    "mentions.py": 'TEXT = """\n# @kern:ensures result > 0\n"""\n',
    "-one.py": "# @kern:ensures result > x\ndef f(x: int) -> int:\n    return x\n",
    "misspelt.py": "# @kern:ensure result > x\ndef f(x: int) -> int:\n    return x\n",
    "holds.smt2": "(assert false)(check-sat)",
}


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, FILES))


def test_files_without_contracts_are_passed_over(capsys):
    main(["--timeout", "5", "plain.py", "unparsable.py", "mentions.py"])
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(("file", "code"), [("holds.smt2", 0), ("-one.py", 1), ("misspelt.py", 2)])
def test_the_rest_are_proved_with_the_options(file, code, capsys):
    with pytest.raises(SystemExit) as ended:
        main(["--format", "markdown", "plain.py", file])
    assert ended.value.code == code
    assert capsys.readouterr().out.startswith("## kern") == (code != 2)
