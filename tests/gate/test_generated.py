from dataclasses import replace

import pytest

from kern.gate.evaluated import callees
from kern.gate.generated import generated_tests
from kern.gate.inventory import Inventory
from kern.project.configuration import Configuration
from kern.project.tree import Tree
from kern.testing.runner.preparation import prepare
from tests.support.projects import write

CODE = """
    import os
    from dataclasses import dataclass

    # @kern:ensures len(result) == len(text)
    def shortened(text: str) -> str:
        return text[:2]

    # @kern:ensures result == a - b - c
    def in_order(a: int, /, b: int, *, c: int) -> int:
        return a - b - c

    # @kern:ensures result == len(items) == len(old(items)) + 1
    def grows(items: list[str]) -> int:
        items.append("")
        return len(items)

    # @kern:ensures result >= 0
    def refuses(x: float) -> float:
        if not x >= 0:
            raise ValueError(x)
        return x

    # @kern:raises ValueError if not x >= 0
    # @kern:ensures result >= 0
    def declares(x: float) -> float:
        if not x >= 0:
            raise ValueError(x)
        return x

    # @kern:ensures result == len(text)
    def stub(text: str) -> int:
        if text:
            raise NotImplementedError
        return 0

    # @kern:ensures result < 50
    def stub_and_wrong(n: int) -> float:
        if n < 5:
            raise NotImplementedError
        return n

    # @kern:requires 0 <= n < 9
    # @kern:ensures result == 0
    def hangs(n: int) -> float:
        while n:
            pass
        return 0.0

    # @kern:ensures result >= 0
    def hangs_on_huge(n: int) -> float:
        while n > 1000:
            n += 1
        return 0.0

    # @kern:requires 0 <= n < 9
    # @kern:diverges
    # @kern:ensures result == 0
    def may_hang(n: int) -> float:
        while n == 3:
            pass
        return 0.0

    # @kern:requires n >= 0
    # @kern:ensures result == n
    def counts_by_while(n: int) -> float:
        total = 0.0
        done = 0
        while done < n:
            total, done = total + 1, done + 1
        return total

    # @kern:requires n < 20
    # @kern:ensures result > 0
    def recurses(n: int) -> float:
        return 1.0 if n == 0 else recurses(n - 1)

    # @kern:ensures result >= 0
    def misuses(n: int) -> float:
        return counts(min(n, 5))

    # @kern:ensures result == ""
    def leaks(flag: bool) -> str:
        return os.environ["SERVICE_TOKEN"]

    # @kern:ensures result >= 0
    def divides(x: int) -> float:
        return abs(1 / x)

    # @kern:requires a * 7 + b == 1000003 and 0 <= b < 7000
    # @kern:ensures len(result) < 5
    def narrow(a: int, b: int, unit: str) -> str:
        return str(a) if b % 2 else ""

    # @kern:requires a * 7 + b == 1000003 and str(a)[-1] != "7" and unit.isascii() and 0 <= b < 7000
    # @kern:ensures result[-1] != "7" and len(result) == 6
    def partly_provable(a: int, b: int, unit: str) -> str:
        return str(a)

    # @kern:requires text.encode() == b"k" * 50 + b"ern"
    # @kern:ensures result > 0
    def starving(text: str) -> int:
        return len(text)

    # @kern:ensures result == result
    def anything(text: str) -> int:
        return len(text)

    # @kern:ensures result.reslt > 0
    def misspelt(text: str) -> int:
        return 1

    # @kern:ensures result == 1
    def deletes(n: int) -> int:
        try:
            os.remove("precious")
        except BaseException:
            pass
        return 1

    # @kern:ensures result == 1
    def hides_refusal(n: int) -> int:
        try:
            os.remove(os.environ["PRECIOUS"])
        except BaseException:
            return 0
        return 1

    # @kern:ensures result == 1
    def dies(n: int) -> int:
        os._exit(7)

    # @kern:requires n >= 0
    # @kern:ensures result == n
    def counts(n: int) -> float:
        total = 0.0
        for _ in range(n):
            total += 1
        return total

    # @kern:ensures result == 1
    def untyped(n):
        return 1

    # @kern:requires 5000 < year <= 5002 and -3 >= n >= -4
    # @kern:ensures result > 0
    def bounded(year: int, n: int) -> float:
        return year / -n

    class Plain:
        pass

    # @kern:ensures result is thing
    def same(thing: Plain) -> Plain:
        return thing

    # @kern:ensures result != 77
    def reads(flag: bool) -> int:
        with open("precious") as stream:
            return len(stream.read())

    @dataclass
    class Account:
        balance: int

        def __post_init__(self):
            if self.balance < 0:
                raise ValueError

        # @kern:ensures result >= 0
        def doubled(self) -> int:
            return 2 * self.balance

        # @kern:requires amount >= 0
        # @kern:ensures self.balance >= 0
        def withdraw(self, amount: int) -> None:
            self.balance -= amount

        # @kern:ensures self.balance == old(self.balance) + amount
        def deposit(self, amount: int) -> None:
            self.balance += amount
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(
        tmp_path_factory.mktemp("code"), {"src/a/__init__.py": "", "src/a/b.py": CODE, "precious": ""}
    )


@pytest.fixture(scope="module")
def evidence(folder):
    setup = prepare((), folder, None, (), 60, 4096, 1, None)
    inventory = Inventory(Tree(setup.folder), Configuration())
    functions = inventory.functions("src/a/b.py")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PRECIOUS", str(folder / "precious"))
        patch.setenv("SERVICE_TOKEN", "x9-Qz81-kk27-Lm40")
        found = generated_tests(setup, functions, (), iter([]), callees(inventory, ["src/a/b.py"]))
    return {claim.partition("::")[2]: each for claim, each in found.items()}


@pytest.mark.parametrize(
    ("name", "outcome", "said"),
    [
        ("shortened", "failed", "shortened(text='000') returned '00'"),
        ("in_order", "passed", "100 generated calls"),
        ("grows", "passed", "held"),
        ("refuses", "unknown", "add `# @kern:raises ValueError`"),
        ("declares", "passed", "held"),
        ("stub", "unknown", "add `# @kern:raises NotImplementedError`"),
        ("stub_and_wrong", "failed", "stub_and_wrong(n=50)"),
        ("hangs", "unknown", "had not ended"),
        ("hangs_on_huge", "unknown", "`# @kern:diverges`"),
        ("may_hang", "passed", "held"),
        ("counts_by_while", "passed", "held"),
        ("recurses", "unknown", "recurses(n=-"),
        ("misuses", "failed", "calls counts against requires n >= 0: misuses(n=-1)"),
        ("leaks", "failed", "returned '<masked SERVICE_TOKEN>'"),
        ("Account.withdraw", "failed", "self=Account(balance=0), amount=1"),
        ("Account.deposit", "passed", "held"),
        ("divides", "failed", "ZeroDivisionError"),
        ("narrow", "failed", "len(result) < 5 fails"),
        ("partly_provable", "passed", "arguments from the solver"),
        ("starving", "starved", "broke `requires`"),
        ("anything", "vacuous", "every made-up result"),
        ("misspelt", "errored", "reslt"),
        ("deletes", "passed", "held"),  # In a copy of the project.
        ("hides_refusal", "unsupported", "precious, which confinement refuses"),
        ("dies", "errored", "exited with code 7"),
        ("counts", "passed", "held"),
        ("untyped", "unsupported", "`n` has no type"),
        ("bounded", "passed", "on 4 generated calls"),
        ("same", "passed", "held"),
        ("reads", "passed", "2 generated calls"),
        ("Account.doubled", "passed", "held"),
    ],
)
def test_each_contract_is_run_on_the_real_function(evidence, name, outcome, said):
    assert evidence[name].outcome == outcome, evidence[name].message
    assert said in evidence[name].message


def test_the_solver_s_arguments_meet_the_precondition(evidence):
    found = evidence["narrow"].details["counterexample"]
    assert int(found["a"]) * 7 + int(found["b"]) == 1000003


def test_constant_bounds_waste_no_draw(evidence):
    assert evidence["bounded"].details["inputs"] == {"reached": 4, "generated": 4}


def test_the_data_that_a_function_read_is_noted(evidence):
    assert evidence["reads"].details["files"] == ["precious"]


def test_the_project_is_left_as_it_was(evidence, folder):
    assert sorted(each.name for each in folder.rglob("*")) == ["__init__.py", "a", "b.py", "precious", "src"]


DOUBLE = "# @kern:ensures result == 2 * n\ndef double(n: int) -> float:\n    return {}\n"
SOCKET = "import socket\ntry:\n    socket.socket().close()\nexcept OSError:\n    pass\n"


def generated(folder, files, **changes):
    setup = replace(prepare((), write(folder, files), None, (), 60, 4096, 1, None), **changes)
    functions = Inventory(Tree(setup.folder), Configuration()).functions("m.py")
    return generated_tests(setup, functions, (), iter([]), {})["m.py::double"]


@pytest.mark.parametrize(
    ("top", "body", "outcome"),
    [
        ("open('kept', 'w').close()\n", "n + n", "passed"),
        ("import socket\nsocket.socket()\n", "n + n", "unsupported"),
        (SOCKET, "n + n", "passed"),
        (SOCKET, "n", "unknown"),
        ("import sys\nsys.path.append('site-packages')\nimport library\n", "n", "failed"),
    ],
)
def test_the_import_is_confined_too(tmp_path, top, body, outcome):
    files = {"m.py": top + DOUBLE.format(body), "kept": "precious", "site-packages/library.py": SOCKET}
    found = generated(tmp_path, files)
    assert found.outcome == outcome, found.message
    assert (tmp_path / "kept").read_text() == "precious"


def test_unconfined_lifts_that(tmp_path):
    files = {"m.py": "open('made', 'w').close()\n" + DOUBLE.format("n + n")}
    assert generated(tmp_path, files, is_confined=False).outcome == "passed"
    assert (tmp_path / "made").exists()
