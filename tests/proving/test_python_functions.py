"""Python functions from source to verdict. Each name starts with the outcome that it must get."""

import importlib
import re
import sys

import pytest
from click.testing import CliRunner

import kern
from kern.frontends.cli import main

SHAPES = """
from dataclasses import dataclass, field

@dataclass(frozen=True)
class Span:
    first: int
    last: int = 0

@dataclass
class Booking:
    span: Span
    guests: list[int] = field(default_factory=list)

LIMIT = 2 * 5

def capped(n, limit=LIMIT):
    return min(n, limit)
"""

CASES = """
from . import shapes
from .shapes import Booking, capped as cap

DAYS = [31, 28, 31]

class Account:
    def __init__(self):
        self.min = 0

# @kern:requires balance >= 0
# @kern:ensures 0 <= result <= balance
# @kern:raises ValueError
def proved_withdraw(balance: int, amount: int) -> int:
    if not 0 < amount <= balance:
        raise ValueError(f"only {balance} available")
    return balance - amount

# @kern:ensures result <= shapes.LIMIT
def proved_across_modules(n: int) -> int:
    return min(cap(n), shapes.capped(n, limit=n))

# @kern:requires 0 <= month < len(DAYS)
# @kern:ensures 28 <= result <= 31
def proved_table(month: int) -> int:
    return DAYS[month]

# @kern:requires 0 <= bit < 3
# @kern:ensures flags - 4 <= result <= flags
def proved_clearing_a_bit(flags: int, bit: int) -> int:
    return flags & ~(1 << bit)

# @kern:requires n > 0
# @kern:ensures result == 3 * n - 1
def proved_variable_after_its_loop(n: int) -> int:
    total = 0
    # @kern:invariant total == 2 * i
    for i in range(n):
        total += 2
    return total + i

# @kern:ensures all(x != wanted for x in xs) if result is None else xs[result] == wanted
def proved_search(xs: list[int], wanted: int) -> int | None:
    i = 0
    # @kern:invariant 0 <= i and all(xs[k] != wanted for k in range(min(i, len(xs))))
    while i < len(xs):
        if xs[i] == wanted:
            break
        i += 1
    else:
        return None
    return i

# @kern:ensures result == 1
# @kern:diverges
def proved_but_may_not_end(n: int) -> int:
    while n != 1:
        n = 3 * n + 1 if n % 2 else n // 2
    return n

# @kern:requires balance >= 0
# @kern:ensures 0 <= result <= balance
# @kern:raises ValueError
def refuted_withdraw(balance: int, amount: int) -> int:
    if amount > balance:  # FIX: if not 0 <= amount <= balance:
        raise ValueError("too much")
    return balance - amount

class Refused(ValueError):
    pass

# @kern:raises Refused if n <= 0
def refuted_dropped_guard(n: int) -> int:
    if n < 0:  # FIX: if n <= 0:
        raise Refused
    return n

# @kern:raises Refused if n < 0
def refuted_other_class(n: int) -> int:
    if n < 0:
        raise KeyError(n)  # FIX: raise Refused(n)
    return n

# @kern:raises Refused if n < 0
def refuted_raises_too_often(n: int) -> int:
    if n <= 0:  # FIX: if n < 0:
        raise Refused
    return n

# @kern:raises Exception
def refuted_assert(n: int) -> int:
    assert n  # FIX: 1 // n
    return n

# @kern:ensures result == old(n) + 1
def refuted_before_the_stub(n: int) -> int:
    if n != 77:
        raise NotImplementedError
    return n  # FIX: return n + 1

# @kern:ensures result == n
def unknown_stub(n: int) -> int:
    if n != 1:
        return n
    raise NotImplementedError

# @kern:ensures result == 0
def unknown_raise_past_a_loop(n: int) -> int:
    k = 0
    for _ in range(n):
        k = (k * k + 1) % 1009
    if k == 3:
        raise Refused
    return 0

# @kern:requires n < 0
# @kern:raises Refused if n < 0
def proved_always_raising(n: int) -> int:
    raise Refused

# @kern:ensures result == 1
def unknown_caller_of_a_diverging_function(n: int) -> int:
    return proved_but_may_not_end(n)

# @kern:diverges
# @kern:ensures result == 2
def proved_diverging_caller(n: int) -> int:
    return proved_but_may_not_end(n) + 1

# @kern:diverges
def unknown_false_variant(n: int) -> None:
    # @kern:decreases n
    while n:
        pass

# @kern:ensures result == proved_but_may_not_end(n)
def unknown_diverging_marker(n: int) -> int:
    return 1

# @kern:decreases n
def proved_recursion(n: int) -> int:
    return proved_recursion(n - 1) if n > 0 else 0

# @kern:requires seats > 0
def share(cents: int, seats: int) -> int:
    return cents // seats

# @kern:requires 0 <= free <= seats
def refuted_callee(cents: int, seats: int, free: int, /) -> int:
    return share(cents, seats - free)  # FIX: return 0

# @kern:ensures result >= 0
def refuted_dataclass(*, booking: Booking) -> int:
    return booking.span.last - booking.span.first  # FIX: return 0

# @kern:ensures result > refuted_own_name
def refuted_own_name(refuted_own_name: int) -> int:
    return refuted_own_name  # FIX: return refuted_own_name + 1

# @kern:requires n < 9
def refuted_shift(n: int) -> int:
    return 1 << n  # FIX: return 1 << abs(n)

# @kern:ensures result > 0
def refuted_none_by_default(n: int = None) -> int:
    return abs(n) + 1  # FIX: return 1

# @kern:ensures result >= 0
def refuted_empty_loop(n: int) -> int:
    for i in range(n):  # FIX: for i in range(1):
        pass
    return i

# @kern:requires 0 <= days <= 3650
# @kern:ensures result <= 3 * days
def refuted_deep_in_a_loop(days: int) -> int:
    credit = 0
    # @kern:invariant credit <= 3 * day
    for day in range(days):
        credit += 3 + 50 * (day == 730) - 50 * (day == 731)  # FIX: credit += 3
    return credit

# @kern:ensures result == any(x < 0 for x in xs)
def has_negative(xs: list[int]) -> bool:
    for x in xs:
        if x <= 0:
            return True
    return False

# @kern:requires n >= 0
def unknown_endless_shift(n: int) -> int:
    n <<= n
    return n

# @kern:requires 1 // n >= -1
def tolerant(n: int) -> int:
    return n

# @kern:ensures result == n
def unobservable_broken_requires(n: int) -> int:
    return tolerant(n)

# @kern:requires n >= 0
# @kern:ensures result == 2 * n
def proved_weak_invariant(n: int) -> int:
    total = 0
    # @kern:invariant total >= 0
    for _ in range(n):
        total += 2
    return total

# @kern:ensures result != 3
def unknown_hard_invariant(n: int) -> int:
    k = 0
    for _ in range(n):
        k = (k * k + 1) % 1009
    return k

# @kern:ensures result >= 0
def unknown_false_invariant(n: int) -> int:
    # @kern:invariant False
    while n > 0:
        n -= 1
    return 0

# @kern:requires 1 < n < 2
# @kern:ensures result < 0
def vacuous_requires(n: int) -> int:
    return n

# @kern:ensures result >= 0 or result < 0
def vacuous_ensures(n: int) -> int:
    return n

# @kern:ensures result < 0
# @kern:raises NotImplementedError
def vacuous_never_returns(n: int) -> int:
    raise NotImplementedError

# @kern:ensures result == n
def unsupported_call(n: int) -> int:
    return id(n)

raise SystemExit("kern must not import this")  # FIX: pass
"""
NAMES = re.findall(r"def ((?:proved|refuted|unknown|vacuous|unsupported)_\w+)", CASES)


def write_package(folder, cases):
    (folder / "shop").mkdir()
    for name, text in {"__init__": "", "shapes": SHAPES, "cases": cases}.items():
        (folder / "shop" / f"{name}.py").write_text(text)
    return folder / "shop" / "cases.py"


def by_name(report):
    return {claim.name.split("::")[1]: claim.evidence[0] for claim in report.claims}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write_package(tmp_path_factory.mktemp("project"), CASES)


@pytest.fixture(scope="module")
def report(path):
    return kern.prove(path.parent, certificate=path.with_suffix(".cert"), strict=True, search=False)


@pytest.fixture(scope="module")
def evidence(report):
    return by_name(report)


@pytest.mark.parametrize("name", NAMES)
def test_outcome(evidence, name):
    assert evidence[name].outcome.value == name.split("_")[0], evidence[name].message


@pytest.mark.parametrize(
    ("name", "owner", "words"),
    [
        ("refuted_withdraw", "code", "ensures 0 <= result <= balance fails: refuted_withdraw(balance="),
        ("refuted_callee", "code", "against requires seats > 0, and it raises ZeroDivisionError"),
        ("refuted_empty_loop", "code", "UnboundLocalError"),
        (
            "refuted_dropped_guard",
            "code",
            "raises Refused if n <= 0 fails: refuted_dropped_guard(n=0) returned 0",
        ),
        ("refuted_other_class", "code", "it raises KeyError, which no `raises` allows"),
        ("unknown_stub", "contract", "unknown_stub(n=1): it raises NotImplementedError on line"),
        ("unknown_stub", "contract", "add `# @kern:raises NotImplementedError`"),
        ("unknown_raise_past_a_loop", "contract", "add `# @kern:raises Refused`"),
        ("unknown_caller_of_a_diverging_function", "contract", "add `# @kern:diverges`"),
        ("unknown_diverging_marker", "contract", "no marker or constant may call it"),
        ("unknown_hard_invariant", "contract", "too weak"),
        ("unknown_false_invariant", "contract", "does not hold when the loop starts"),
        ("unknown_endless_shift", "harness", "too large for Python"),
        ("vacuous_requires", "contract", "no arguments meet"),
        ("vacuous_ensures", "contract", "holds of any result"),
        ("vacuous_never_returns", "contract", "never returns"),
        (
            "unsupported_call",
            "harness",
            f"line {CASES[: CASES.index('id(n)')].count(chr(10)) + 1}: `id`",
        ),
    ],
)
def test_it_says_why_and_who_must_act(evidence, name, owner, words):
    assert evidence[name].owner.value == owner
    assert words in evidence[name].message


def test_a_counterexample_is_a_call_with_what_it_returned(evidence):
    details = evidence["refuted_withdraw"].details
    balance, amount = (int(details["counterexample"][name]) for name in ("balance", "amount"))
    assert details["call"] == f"refuted_withdraw(balance={balance}, amount={amount})"
    assert int(details["returned"]) == balance - amount > balance


def test_a_list_keeps_only_the_items_that_the_failure_needs(evidence):
    assert evidence["has_negative"].details["counterexample"] == {"xs": "[0]"}


def test_no_test_is_offered_for_what_python_does_not_check(evidence):
    found = evidence["unobservable_broken_requires"]
    assert found.message.endswith("(n=0): it calls tolerant against requires 1 // n >= -1")
    assert found.details["goal"]["text"] == "return tolerant(n)"
    assert "pytest" not in found.details


def test_only_a_function_that_diverges_is_proved_without_termination(evidence):
    names = ["proved_withdraw", "proved_variable_after_its_loop", "proved_search", "proved_but_may_not_end"]
    assert [evidence[name].details["terminates"] for name in names] == [True, True, True, False]


def test_a_constant_that_would_do_is_a_warning(report):
    assert [warning.split("::")[1] for warning in report.warnings] == [
        "proved_withdraw: `return 0` would meet this contract too",
        "proved_across_modules: `return 0` would meet this contract too",
        "proved_but_may_not_end: `return 1` would meet this contract too",
    ]


@pytest.fixture
def install(tmp_path, monkeypatch):
    def write(cases):
        write_package(tmp_path, cases)
        monkeypatch.syspath_prepend(tmp_path)
        importlib.import_module("shop.cases")

    yield write
    for name in ("shop", "shop.cases", "shop.shapes"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("is_fixed", [False, True])
def test_each_offered_test_fails_until_the_fix(evidence, install, is_fixed):
    fixed = re.sub(r"\S.*  # FIX: ", "", CASES)
    install(fixed if is_fixed else CASES[: CASES.index("raise SystemExit")])
    raised = {}
    for name in (name for name in NAMES if name.startswith("refuted")):
        defined = {}
        exec(evidence[name].details["pytest"], defined)
        try:
            defined[f"test_{name}_counterexample"]()
        except (Exception, pytest.fail.Exception) as problem:
            raised[name.removeprefix("refuted_")] = type(problem)
    asserted = ["withdraw", "dataclass", "own_name", "deep_in_a_loop", "assert", "before_the_stub"]
    expected = dict.fromkeys(asserted, AssertionError) | {
        "dropped_guard": pytest.fail.Exception,
        "other_class": KeyError,
        "raises_too_often": sys.modules["shop.cases"].Refused,
        "callee": ZeroDivisionError,
        "shift": ValueError,
        "none_by_default": TypeError,
        "empty_loop": UnboundLocalError,
    }
    assert raised == ({} if is_fixed else expected)


def test_the_certificate_gives_the_same_verdicts_with_no_solver(path, evidence):
    checked = by_name(kern.check(path, path.with_suffix(".cert"), strict=True))
    checked, proved = (
        {name: (each.verdict, bool(each.details.get("terminates"))) for name, each in found.items()}
        for found in (checked, evidence)
    )
    assert checked == proved


@pytest.mark.usefixtures("report")
def test_the_certificate_does_not_cover_changed_code(path, tmp_path):
    changed = write_package(tmp_path, re.sub(r"\S.*  # FIX: ", "", CASES))
    changed.with_name("shapes.py").write_text(SHAPES.replace("min(n, limit)", "max(n, limit)"))
    checked = by_name(kern.check(changed, path.with_suffix(".cert")))
    names = ["proved_table", "proved_across_modules", "refuted_withdraw"]
    assert [checked[name].verdict for name in names] == ["T", "N", "N"]


def test_the_commands_store_and_check_a_certificate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.py").write_text("# @kern:ensures result > n\ndef f(n: int): return n + 1\n")
    assert CliRunner().invoke(main, ["prove", "a.py", "--certificate", "a.cert"]).exit_code == 0
    assert CliRunner().invoke(main, ["check", "a.py", "a.cert", "--strict"]).exit_code == 0


def test_a_misspelt_marker_is_exit_2_with_its_place(tmp_path):
    (tmp_path / "a.py").write_text("\n# @kern:ensure result > n\ndef f(n: int): return n\n")
    result = CliRunner().invoke(main, ["prove", str(tmp_path)])
    assert result.exit_code == 2
    assert "a.py:2:1" in result.output


@pytest.mark.parametrize(
    ("ensures", "returned", "owner"),
    [("result == n", "m", "code"), ("result == n", "id(n)", "harness")],
)
def test_a_misspelt_name_is_for_its_author_to_mend(ensures, returned, owner):
    text = f"# @kern:ensures {ensures}\ndef same(n: int) -> int:\n    return {returned}\n"
    [evidence] = kern.prove(kern.Source(text, "same.py"), search=False).claims[0].evidence
    assert (evidence.outcome, evidence.owner) == ("unsupported", owner)
    assert evidence.message.endswith(" is not supported")
