import subprocess
import sys

import pytest

import kern

SHOP = """\
import functools
LIMIT = 100
def fee(amount):
    return amount + 20
def unchecked(amount):
    return amount - 1
def unused(amount):
    return amount * amount
def drain(n):
    while n != 0:
        n -= 1
def first(items):
    return items[0]
def base():
    return 5
BASE = base()
def opening():
    return 3
@functools.cache
def rate():
    return 4
SCALES = {"up": lambda n: n * 30, "down": lambda n: n // 40}
def sign(n):
    names = ["zero", "plus"]
    return names[min(n, 1)]
"""
TESTS = """\
import pytest, shop
@pytest.fixture(scope="module")
def opened(): return shop.opening()
def test_fee(): assert shop.fee(1) == 21
def test_limit(): assert (shop.LIMIT, shop.BASE) == (100, 5)
def test_no_check(opened): shop.unchecked(1), shop.drain(2), shop.first([1]), shop.rate()
def test_opened(opened): assert opened == 3
def test_rate(): assert shop.rate() == 4
def test_scale(): assert shop.SCALES["up"](1) == 30
@pytest.mark.parametrize("n", range(2, 40))
def test_sign_runs(n): shop.sign(n)
def test_sign():
    try: shop.sign(5)
    except IndexError: pytest.fail("out of range")
"""


@pytest.fixture(scope="module", autouse=True)
def _without_installed_plugins():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        yield


def write(folder, shop, tests):
    for name, text in {"pytest.ini": "[pytest]", "shop.py": shop, "test_shop.py": tests}.items():
        (folder / name).write_text(text)
    return folder


def fates(report):
    found = (claim.evidence[0].details for claim in report.claims)
    return {each["diff"].rpartition("\n+")[2].strip(): each["mutant"]["fate"] for each in found}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("project"), SHOP, TESTS)


@pytest.fixture(scope="module")
def report(folder):
    return kern.mutate(folder=folder)


@pytest.mark.parametrize(
    ("change", "fate"),
    [
        ("return amount - 20", "caught"),
        ("return amount + 1", "survived"),
        ("return amount // amount", "unreached"),
        ("n += 1", "looped"),
        ("return items[1]", "crashed"),
        ("LIMIT = 101", "caught"),
        ("return 6", "caught"),  # While the module is imported.
        ("return 4", "caught"),  # In a fixture that an earlier test set up.
        ("return 5", "caught"),  # Behind a cache that an earlier test filled.
        ('SCALES = {"up": lambda n: n * 31, "down": lambda n: n // 40}', "caught"),
        ("return names[min(n, 2)]", "caught"),  # After one test has crashed for each of its parameters.
    ],
)
def test_a_mutants_fate(report, change, fate):
    assert fates(report)[change] == fate


def test_crashes_and_loops_are_left_out_of_the_score(report):
    score = report.to_dict()["mutation"]
    assert score["scored"] == len(report.claims) - score["crashed"] - score["looped"] < len(report.claims)
    assert report.verdict == "F"


def test_only_tests_that_reach_a_fault_run(report):
    [claim] = [each for each in report.claims if "+    return amount + 1" in each.evidence[0].details["diff"]]
    assert claim.evidence[0].details["tests"] == ["test_shop.py::test_no_check"]


def test_neither_source_nor_bytecode_is_changed(report, folder):
    assert (folder / "shop.py").read_text() == SHOP
    assert kern.test(folder=folder, probe=False).verdict == "T"


@pytest.mark.parametrize("test", ["def test_it(): assert False", "def test_it(absent): pass", ""])
def test_a_baseline_that_is_not_green_is_refused(tmp_path, test):
    report = kern.mutate(folder=write(tmp_path, SHOP, test))
    assert report.verdict == "N"
    assert "must pass before" in report.claims[0].evidence[0].message


def test_a_test_that_fails_without_its_neighbour_catches_nothing(tmp_path):
    tests = "import shop\nready = []\ndef test_a(): ready.append(1)\ndef test_b(): shop.f(); assert ready"
    report = kern.mutate(folder=write(tmp_path, "def f():\n    return 1", tests))
    assert fates(report) == {"return 2": "survived"}


def test_tests_that_pass_only_once_catch_nothing(tmp_path):
    tests = "import os, shop\ndef test_it():\n    shop.f()\n    assert not os.path.exists('x'); os.mkdir('x')"
    report = kern.mutate(folder=write(tmp_path, "A = 5\ndef f():\n    return 1", tests))
    assert fates(report) == {"A = 6": "unjudged", "return 2": "unjudged"}


def test_since_mutates_only_changed_lines_and_survivors_print_as_diffs(tmp_path):
    def git(*words):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
        subprocess.run(["git", *identity, *words], cwd=tmp_path, check=True, capture_output=True)

    write(tmp_path, SHOP, TESTS)
    git("init")
    git("add", ".")
    git("commit", "-m", "start")
    (tmp_path / "shop.py").write_text(SHOP.replace("amount - 1", "amount").replace("amount + 20", "21"))
    command = [sys.executable, "-m", "kern", "mutate", "--since", "HEAD"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert printed.startswith("F fails: your tests caught 1 of 2 injected bugs\n")
    assert "    -    return amount\n    +    return None\n" in printed
    with pytest.raises(kern.UsageError, match="--since --output=x"):
        kern.mutate(folder=tmp_path, since="--output=x")


@pytest.mark.parametrize("arguments", [[], ["-p", "shop"]], ids=["imported by conftest", "as a plugin"])
def test_each_fault_on_import_is_tried_in_a_clean_process(tmp_path, arguments):
    shop = "A = 1\nB = 10\nC = 20\nD = 0\n[0][D]\n"
    tests = """import shop
ready = []
def test_first(): ready.append(1)
def test_second(): assert ready and (shop.A, shop.C) == (1, 20)"""
    (tmp_path / "conftest.py").write_text("import shop")
    report = kern.mutate(*arguments, folder=write(tmp_path, shop, tests))
    # Tried first, as the latest catcher, test_second fails for want of test_first. That is no catch.
    assert fates(report) == {"A = 2": "caught", "B = 11": "survived", "C = 21": "caught", "D = 1": "crashed"}
