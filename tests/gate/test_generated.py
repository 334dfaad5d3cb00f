import pytest

from kern.gateway.generated import generated_tests
from kern.gateway.survey import Survey
from kern.gateway.testing import prepare
from kern.project.configuration import Configuration
from kern.project.tree import Tree
from tests.support.projects import write

CODE = """
    import os
    from dataclasses import dataclass

    # @kern:ensures len(result) == len(text)
    def stripped(text: str) -> str:
        return text.lstrip("0")

    # @kern:ensures result == a - b - c
    def in_order(a: int, /, b: int, *, c: int) -> int:
        return a - b - c

    # @kern:ensures result == len(items) + 1
    def grows(items: list[str]) -> int:
        items.append("")
        return len(items)

    # @kern:ensures result >= 0
    def refuses(x: float) -> float:
        if not x >= 0:
            raise ValueError(x)
        return x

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

    # @kern:requires text == "k" * 50 + "ern"
    # @kern:ensures result > 0
    def starving(text: str) -> int:
        return len(text)

    # @kern:ensures result == result
    def anything(text: str) -> int:
        return len(text)

    # @kern:ensures reslt > 0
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
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(
        tmp_path_factory.mktemp("code"), {"src/a/__init__.py": "", "src/a/b.py": CODE, "precious": ""}
    )


@pytest.fixture(scope="module")
def evidence(folder):
    setup = prepare((), folder, None, (), 60, 4096, 1, None)
    functions = Survey(Tree(setup.folder), Configuration()).functions("src/a/b.py")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PRECIOUS", str(folder / "precious"))
        found = generated_tests(setup, functions, (), iter([]))
    return {claim.partition("::")[2]: each for claim, each in found.items()}


@pytest.mark.parametrize(
    ("name", "outcome", "said"),
    [
        ("stripped", "failed", "stripped(text='0') returned ''"),
        ("in_order", "passed", "100 generated calls"),
        ("grows", "passed", "held"),
        ("refuses", "passed", "held"),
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
