import json
import sys

import pytest
from click.testing import CliRunner

import kern
from kern.frontends.cli import main
from kern.project import snippets
from tests.support.projects import by_name, commit, write

TESTS = """
from shop import double

def test_double():
    assert double(2) == 4

def test_old():
    double(2)

def test_needs_a_gpu():
    assert double(0)
"""
NEW = "\ndef test_new():\n    double(3)\n"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return write(tmp_path, {"shop.py": "def double(n):\n    return 2 * n\n", "test_shop.py": TESTS})


def test_a_project_passes_on_day_one_and_its_baseline_can_only_shrink(shop):
    done = CliRunner().invoke(main, ["init", str(shop), "--", "-k", "not gpu"])
    assert done.exit_code == 0
    assert "Wrote `pytest` and a baseline to kern.toml. The baseline holds 1 test vacuous." in done.stdout
    assert json.loads(done.stdout.splitlines()[-1])["mcpServers"]["kern"]["args"][-1] == str(shop)
    assert kern.test(folder=shop).details["baselined"] == ["test_shop.py::test_old"]

    write(shop, {"test_shop.py": TESTS.replace("    double(2)", "    assert double(1) == 2") + NEW})
    again = kern.init(shop)
    assert (again.verdict, again.details["init"]["removed"]) == ("N", 1)
    assert (shop / "kern.toml").read_text().endswith("[baseline]\n")

    commit(shop)
    with open(shop / "kern.toml", "a") as file:
        file.write('"test_shop.py::test_new" = "test vacuous"\n')
    grown = kern.gate(shop, since="HEAD", probe=False)
    assert grown.verdict == "N"
    assert by_name(grown)["kern.toml::baseline"].evidence[0].details["change"] == "loosened"


def test_a_failure_stays_and_the_projects_own_environment_is_found(shop):
    write(shop, {".venv/pyvenv.cfg": "", ".venv/bin/python": f'#!/bin/sh\nexec "{sys.executable}" "$@"\n'})
    (shop / ".venv/bin/python").chmod(0o755)
    assert kern.init(shop).verdict == "F"
    written = (shop / "kern.toml").read_text()
    assert written.startswith('python = ".venv"\n')
    assert "gpu" not in written
    (shop / ".venv/bin/python").unlink()
    with pytest.raises(kern.ContractError, match=r"kern.toml:1:11: `.venv` is no Python"):
        kern.mutate(folder=shop)


def test_nothing_is_written_while_tests_cannot_be_imported(shop):
    report = kern.init(write(shop, {"test_more.py": "import not_installed\n"}), pytest=["-k", "not gpu"])
    assert (report.verdict, "--python" in report.warnings[-1]) == ("N", True)
    assert not (shop / "kern.toml").exists()


@pytest.mark.parametrize("verb", [["test", "--folder"], ["gate"]])
def test_strict_makes_n_of_a_test_that_was_not_shown_able_to_fail(shop, verb):
    words = [*verb, str(shop), "--strict", "--no-probe", "--", "-k", "test_double"]
    done = CliRunner().invoke(main, words)
    assert (done.exit_code, "not shown able to fail, which --strict requires" in done.stdout) == (3, True)
    assert "reproduce: kern test --strict " in done.stdout


def test_the_workflow_installs_what_the_project_names(tmp_path):
    settings = "[project.optional-dependencies]\ntests = []\n[dependency-groups]\ndev = []\n"
    write(tmp_path, {"api/pyproject.toml": settings, "api/requirements-test.txt": ""})
    commit(tmp_path)
    workflow = snippets.workflow(tmp_path / "api", sys.executable)
    assert "pip install -e '.[tests]' --group dev -r requirements-test.txt pytest hypothesis\n" in workflow
    assert workflow.count('working-directory: "api"') == 2
    assert f'python-version: "3.{sys.version_info.minor}"' in workflow
