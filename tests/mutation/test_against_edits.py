"""Each ruling is compared with what pytest says once the mutant is really written into the file."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import kern
from kern.mutation.mutants import mutants_of
from tests.support.projects import write

BANK = Path(__file__).parents[2] / "examples" / "bank"
TAX = "def tax(n):\n    return n // 5 + 1\n"
PROJECTS = {
    "a value from the import": {
        "shop.py": TAX,
        "test_shop.py": "import shop\nWANT = shop.tax(20)\ndef test_tax():\n    assert shop.tax(20) == WANT",
    },
    "parameters from the code": {
        "shop.py": TAX + "def double(n):\n    return 2 * n",
        "test_shop.py": """
            import pytest, shop
            @pytest.mark.parametrize("want", [shop.tax(9)], ids=["nine"])
            def test_tax(want):
                assert (shop.tax(9), shop.double(4)) == (want, 8)
        """,
    },
    "subprocesses": {
        "shop.py": TAX + "def fee():\n    return 3",
        "test_shop.py": """
            import shop, subprocess, sys
            def printed(call):
                return subprocess.check_output([sys.executable, "-Sc", f"import shop; print(shop.{call})"])
            def test_both():
                assert printed("tax(200)") == f"{shop.tax(200)}\\n".encode()
                assert printed("fee()") == b"3\\n"
        """,
    },
    "files in the project": {
        "key": "secret",
        "shop.py": """
            import os
            def protect():
                os.chmod("key", 0o600)
                return os.stat("key").st_mode
        """,
        "test_shop.py": "import shop\ndef test_key():\n    assert shop.protect() == 0o100600",
    },
    "the bank": {
        name: next(BANK.glob(f"{step}*/{name}")).read_text()
        for step, name in [(3, "bank.py"), (2, "test_bank.py")]
    },
}


def fails_when_edited(folder, copy, claim):
    mutant, name = claim.evidence[0].details["mutant"], claim.name.partition("#")[0]
    text = (folder / claim.path).read_text()
    [edit] = {
        text[: each.start] + each.new + text[each.end :]
        for each in mutants_of(claim.path, text)
        if (f"{each.path}:{each.line}:{each.column}", each.old, each.new)
        == (name, mutant["old"], mutant["new"])
    }
    shutil.copytree(folder, copy, ignore=shutil.ignore_patterns("__pycache__"))
    (copy / claim.path).write_text(edit)
    return (
        subprocess.run([sys.executable, "-m", "pytest", "-xq"], cwd=copy, capture_output=True).returncode != 0
    )


@pytest.fixture(autouse=True)
def _without_installed_plugins(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@pytest.mark.parametrize("name", PROJECTS)
def test_rulings_agree_with_editing_the_source(name, tmp_path):
    folder = write(tmp_path / "project", {"pytest.ini": "", **PROJECTS[name]})
    by_tests = [each for each in kern.mutate(folder=folder).claims if each.evidence[0].source == "test"]
    fates = {each.name: each.evidence[0].details["mutant"]["fate"] for each in by_tests}
    assert "unjudged" not in fates.values()
    assert fates
    assert {name: fate not in ("survived", "unreached") for name, fate in fates.items()} == {
        each.name: fails_when_edited(folder, tmp_path / str(place), each)
        for place, each in enumerate(by_tests)
    }
    assert not (folder / "key").exists() or (folder / "key").stat().st_mode == 0o100600


def test_a_refusal_is_neither_a_catch_nor_a_miss(tmp_path, monkeypatch):
    files = {
        "pytest.ini": "",
        "shop.py": """
            import os, socket
            def save(is_dry=True):
                try:
                    return is_dry or open(os.environ["ELSEWHERE"], "w").close() is None
                except OSError:
                    return None
            def price():
                return 5
            def charge():
                socket.create_connection(("127.0.0.1", int(os.environ["PORT"]))).close()
                return 7
        """,
        "test_shop.py": """
            import shop
            def test_charge():
                assert shop.charge() and shop.price()
            def test_price():
                assert shop.price() == 5
            def test_save():
                assert shop.save()
        """,
    }
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setenv("PORT", str(server.getsockname()[1]))
        monkeypatch.setenv("ELSEWHERE", str(tmp_path / "elsewhere"))
        report = kern.mutate(folder=write(tmp_path / "project", files))
    found = {(c.line, c.evidence[0].details["mutant"]["old"]): c.evidence[0] for c in report.claims}
    fates = [found[key].details["mutant"]["fate"] for key in [(2, "True"), (8, "5"), (11, "7")]]
    assert fates == ["unjudged", "caught", "unjudged"]
    assert "test_charge tries to use a socket" in found[11, "7"].message
    assert not os.path.exists(tmp_path / "elsewhere")
