import pytest

from evidence.generators.language import obligation
from kern.smtlib.script import read_script

EITHER = "(declare-datatypes ((Either 1)) ((par (T) ((left (l T)) (right (r T))))))"


def sorts(script):
    """Of what each assertion tests for being a `left`."""
    return [str(each.args[0].sort) for each in obligation(script).assertions]


@pytest.mark.parametrize(
    ("logic", "sort"),
    [
        *[(each, "Real") for each in ("QF_UFDTLRA", "UFDTNRA", "QF_DTRDL", "QF_ABVFPDTLRA")],
        *[(each, "Int") for each in ("ALL", "UFDTLIRA", "QF_DTNIRA", "QF_UFDTLIA", "QF_DTSLRA")],
    ],
)
@pytest.mark.parametrize("term", ["1", "(- 1)", "-1", "(ite true (+ 1 2) 0)", "(let ((n 1)) n)"])
def test_a_numeral_is_real_in_a_logic_with_only_reals(logic, sort, term):
    assert sorts(f"(set-logic {logic}){EITHER}(assert (is-left (left {term})))") == [f"(Either {sort})"]


def test_a_numeral_has_one_sort_in_a_script_that_leaves_its_logic():
    start, use, leave = (
        f"(set-logic QF_UFDTLRA){EITHER}",
        "(assert (is-left (left 1)))",
        "(declare-const n Int)",
    )
    assert sorts(start + leave + use) == ["(Either Int)"]
    assert sorts(start + use + leave + use) == ["(Either Real)"] * 2
    assert sorts(f"{start}(set-logic ALL){use}") == ["(Either Real)"]
    assert sorts(f"{start}(reset){EITHER}{use}") == ["(Either Int)"]


def test_horn_holds_until_a_reset():
    script = "(set-logic |HORN|)(declare-const n Int)(check-sat)(set-logic ALL)(check-sat)(reset)(check-sat)"
    assert [each.is_horn for each in read_script(script).queries] == [True, True, False]
