import pytest

from kern import UsageError
from kern.project.configuration import Debt
from kern.project.configuration_edits import ConfigurationFile
from kern.project.configuration_file import find_configuration

ODD = Debt('t.py::test_a[\\ " = # é \x1b\x7f\u2028\n]', "test", "vacuous")
UNPROVED, UNTESTED = Debt("a.py::f", "proof", "unsupported"), Debt("a.py::f", "test", "unknown")
DEBTS = {ODD, UNPROVED, UNTESTED}
SCATTERED = """# Ours.
[tool.kern]  # Trailing.
requires = ['test']

# About the next table.
[tool.other]
limit = nan
text = '''
"a.py::f" = "proof unsupported, test unknown"
'''

[[tool.kern.waivers]]
claim = "x"
reason = "y"
"""


def started(folder, name, saved, **settings):
    (folder / name).write_bytes(saved.encode())
    file = ConfigurationFile(folder / name)
    file.save(file.with_baseline(DEBTS, settings))
    return (folder / name).read_bytes().decode()


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("kern.toml", ""),
        ("kern.toml", '# Ours.\n[[waivers]]\nclaim = "x"\nreason = "y"'),
        ("kern.toml", "[tool.kern]"),
        ("pyproject.toml", SCATTERED),
        ("pyproject.toml", "\ufeff" + SCATTERED.replace("\n", "\r\n")),
        ("pyproject.toml", '[[tool.kern.waivers]]\nclaim = "x"\nreason = "y"\n'),
    ],
)
def test_a_baseline_comes_and_goes_and_the_rest_stays(tmp_path, name, saved):
    text = started(tmp_path, name, saved, python=".venv", timeout=90.0, strict=True, pytest=("-m", "not a"))
    read = find_configuration(tmp_path, None)[0]
    assert (read.baseline, read.python, read.timeout, read.pytest) == (DEBTS, ".venv", 90, ("-m", "not a"))
    lines = iter(text.split("\n"))
    assert all(each in lines for each in saved.split("\n") if each)  # In their order.
    assert text.count("\r\n") == (text.count("\n") if "\r" in saved else 0)

    file = ConfigurationFile(tmp_path / name)
    file.save(file.with_fewer(DEBTS, {ODD, UNTESTED}))
    shorter = (
        text[: text.rindex('"a.py::f"')] + '"a.py::f" = "proof unsupported"' + text[-1 - ("\r" in text) :]
    )
    assert (tmp_path / name).read_bytes().decode() == shorter


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("[tool]\nkern = {strict = true}\n", "was left as it is"),
        ('[tool.a]\nb = """\n[tool.kern]\n"""\n[tool.kern]\n', "was left as it is"),
        ("[tool.kern]\ntimeout = 5\n", "already sets `timeout`"),
    ],
)
def test_what_cannot_be_edited_safely_is_left(tmp_path, saved, cause):
    with pytest.raises(UsageError, match=cause):
        started(tmp_path, "pyproject.toml", saved, timeout=9.0)
    assert (tmp_path / "pyproject.toml").read_text() == saved


def test_an_edit_during_the_run_is_not_lost(tmp_path):
    file = ConfigurationFile(path := tmp_path / "kern.toml")
    path.write_text("strict = true\n")
    with pytest.raises(UsageError, match="changed during the run"):
        file.save(file.with_baseline(DEBTS, {}))
    assert path.read_text() == "strict = true\n"


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('[baseline]\n"a" = "test failed"', "2:2: an entry of the baseline"),
        ('[baseline]\n"a" = ["test vacuous"]', "2:2: an entry of the baseline"),
        ("baseline = []", "1:1: `baseline` must be a table"),
        ("timeout = true", "1:1: `timeout` must be a positive number"),
        ("memory = 0", "1:1: `memory` must be a positive number"),
        ("python = 3.12", "1:1: `python` must be a string"),
    ],
)
def test_a_wrong_setting_is_located(tmp_path, text, error):
    (tmp_path / "kern.toml").write_text(text)
    with pytest.raises(UsageError, match=error):
        find_configuration(tmp_path, None)
