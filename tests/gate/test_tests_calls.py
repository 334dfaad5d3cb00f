import pytest

import kern
from kern.gate import calls_of_tests
from kern.testing.runner import preparation
from tests.support.projects import by_name, outcomes, write

CODE = """
    import asyncio
    import dataclasses
    import functools
    import os
    import socket
    import threading
    import time

    def passing_on(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            return function(*args, **kwargs)
        return wrapper

    # @kern:ensures result > 0
    def right(n):
        return 1 + 0 * id(n)

    # @kern:ensures result < 0
    def aliased(n):
        return n

    alias = aliased

    # @kern:ensures result < 0
    @passing_on
    def decorated(*numbers, **named):
        return sum(numbers)

    # @kern:ensures result < 0
    def threaded(n):
        return n

    # @kern:ensures result < 0
    async def awaited(n):
        await asyncio.sleep(0)
        return n

    # @kern:ensures all(each > 0 for each in result)
    def yields(n):
        yield from range(n)

    # @kern:ensures all(each > 0 for each in result)
    def yields_well(n):
        yield from range(1, n)

    # @kern:raises ValueError if n < 0
    def raises_late(n):
        if n < 0:
            raise ValueError
        yield n

    # @kern:requires n > 0
    # @kern:ensures result > 0
    def outside(n):
        return n

    # @kern:ensures result > 0
    def ill_typed(n: int) -> float:
        return n / 2 + 0 * id(n)

    # @kern:requires n > 0
    def callee(n):
        return n

    # @kern:ensures result == 0
    def caller(n):
        return callee(n)

    # @kern:ensures result > 0
    def undeclared(n):
        if n < 0:
            raise ValueError
        return n

    # @kern:ensures result > 0
    def injected(source):
        return source()

    # @kern:requires sum(numbers) > 0
    # @kern:ensures result > 0
    def consumed(numbers):
        return sum(numbers)

    # @kern:ensures result > 0
    def hot(n):
        return n + 1

    # @kern:ensures result < 0
    def writes(path):
        with open(path, "a") as stream:
            return stream.write("x")

    # @kern:ensures result == 1
    def connects(n):
        try:
            socket.socket().close()
        except OSError:
            return 0
        return 1

    # @kern:ensures result == result
    def anything(n):
        return n

    # @kern:ensures result == ""
    def leaks(text):
        return text

    # @kern:ensures result < 0
    def ordered(n):
        return n

    # @kern:ensures result > 0
    def untested(n):
        return n

    @dataclasses.dataclass(frozen=True)
    class Frozen(Exception):
        code: int

    # @kern:raises Frozen if n < 0
    def declared(n):
        if n < 0:
            raise Frozen(n)

    TOTAL = 0

    # @kern:ensures TOTAL == old(TOTAL) + n
    def tally(n):
        global TOTAL
        TOTAL += n
        return TOTAL

    def scaling(factor):
        # @kern:ensures result == factor * n + 1
        def scaled(n):
            return factor * n
        return scaled

    class Counter:
        def __init__(self):
            self.count, self.lock = 0, threading.Lock()

        # @kern:ensures self.count == old(self.count) + 1
        def add(self):
            with self.lock:
                self.count += 1
            time.sleep(0.01)

        # @kern:ensures self.count >= 0
        def take(self):
            self.count -= 1
"""
TESTS = """
    import asyncio
    import os
    from concurrent.futures import ThreadPoolExecutor
    from unittest.mock import Mock

    import pytest

    import m

    SEEN = []

    def test_right(): assert m.right(1) == 1
    def test_aliased(): assert m.alias(-1) + m.alias(3) == 2
    def test_decorated(): assert m.decorated(1, 2) == 3
    def test_threaded(): assert list(ThreadPoolExecutor(1).map(m.threaded, [4])) == [4]
    def test_awaited(): assert asyncio.run(m.awaited(5)) == 5
    def test_yields(): assert list(m.yields(2)) == [0, 1]
    def test_yields_well(): assert list(m.yields_well(3)) == [1, 2]
    def test_raises_late(): assert list(m.raises_late(1)) == [1]
    def test_outside(): assert m.outside(-1) == -1
    def test_caller(): assert m.caller(0) == 0
    def test_consumed(): assert m.consumed(n for n in (1, 2)) == 3
    def test_hot(): assert sum(map(m.hot, range(20_000))) == 200_010_000
    def test_writes(): assert m.writes("log") == 1
    def test_connects(): assert m.connects(1) == 1
    def test_anything(): assert m.anything(1) == 1
    def test_leaks(): assert len(m.leaks(os.environ["SERVICE_TOKEN"])) == 17
    def test_tally(): assert m.tally(2) == m.TOTAL > 0
    def test_scaled(): assert m.scaling(2)(3) == 6

    def test_ill_typed():
        assert m.ill_typed(2) == 1
        with pytest.raises(TypeError):
            m.ill_typed("2")

    def test_undeclared():
        assert m.undeclared(1) == 1
        with pytest.raises(ValueError):
            m.undeclared(-1)

    def test_declared():
        with pytest.raises(m.Frozen):
            m.declared(-1)

    def test_injected():
        assert m.injected(lambda: 1) == 1
        with pytest.raises(OSError):
            m.injected(Mock(side_effect=OSError))

    def test_first():
        SEEN.append(7)
        assert m.passing_on(len)("ab") == 2

    def test_ordered(): assert m.ordered(SEEN[0]) == 7

    def test_add():
        counter = m.Counter()
        counter.add()
        with ThreadPoolExecutor(4) as pool:
            for _ in range(8):
                pool.submit(counter.add)
        assert counter.count == 9

    def test_take():
        counter = m.Counter()
        counter.take()
        assert counter.count == -1
"""
CONFIGURATION = """
    requires = ["test"]
    no-generated-tests = ["m.py"]

    [[claims]]
    name = "named"
    code = ["m.py::untested"]
    tests = ["test_m.py::test_right"]
    requires = ["test"]
"""
SMALL = {
    "m.py": "# @kern:ensures result > n\ndef after(n: int) -> int:\n    return n + 1",
    "test_m.py": "import m\ndef test_after():\n    assert m.after(1) == 2",
    "kern.toml": 'requires = ["test"]',
}


@pytest.fixture(scope="module")
def claims(tmp_path_factory):
    folder = write(
        tmp_path_factory.mktemp("calls"), {"m.py": CODE, "test_m.py": TESTS, "kern.toml": CONFIGURATION}
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SERVICE_TOKEN", "x9-Qz81-kk27-Lm40")
        found = by_name(kern.gate(folder, jobs=1))
    assert (folder / "log").read_text() == "x"  # Only the real run wrote there.
    return found


@pytest.mark.parametrize(
    ("name", "verdict", "said"),
    [
        ("right", "T", "held on 1 call by 1 test"),
        (
            "aliased",
            "B",
            "test_m.py::test_aliased found that ensures result < 0 fails: aliased(n=3) returned 3",
        ),
        ("decorated", "B", "decorated(numbers=(1, 2), named={})"),
        ("threaded", "B", "threaded(n=4)"),
        ("awaited", "B", "awaited(n=5) returned 5"),
        ("yields", "B", "yields(n=2)"),
        ("yields_well", "T", "held"),
        ("raises_late", "N", "does not run when it is called"),
        ("outside", "N", "all outside requires n > 0"),
        ("ill_typed", "T", "held on 1 call"),
        ("caller", "B", "calls callee against requires n > 0"),
        ("callee", "N", "all outside"),
        ("undeclared", "N", "add `# @kern:raises ValueError`"),
        ("injected", "T", "held on 1 call"),
        ("consumed", "T", "held"),
        ("hot", "T", "there were more"),
        ("writes", "B", "writes(path='log')"),
        ("connects", "N", "confinement refuses"),
        ("anything", "N", "every made-up result"),
        ("leaks", "B", "leaks(text='<masked SERVICE_TOKEN>')"),
        ("tally", "T", "held"),
        ("declared", "T", "held"),
        ("ordered", "B", "ordered(n=7)"),
        ("scaling.scaled", "B", "scaled(n=3) returned 6"),
        ("Counter.add", "T", "held"),
        ("Counter.take", "B", "'count': 0"),
    ],
)
def test_contracts_are_evaluated_on_the_calls_that_tests_make(claims, name, verdict, said):
    claim = claims[f"m.py::{name}"]
    [message] = [each.message for each in claim.evidence if each.origin == "calls"]
    assert said in message
    assert claim.verdict == verdict


def test_a_test_that_is_no_support_stands_by_itself(claims):
    assert "passed" not in outcomes(claims["m.py::outside"])
    assert claims["test_m.py::test_outside"].verdict == "T"


def test_a_named_test_does_not_stand_in_for_evaluation(claims):
    assert (claims["named"].join, claims["named"].verdict) == ("T", "N")


def test_a_proved_contract_costs_no_further_run(tmp_path, monkeypatch):
    monkeypatch.delattr(calls_of_tests, "rerun")
    assert kern.gate(write(tmp_path, SMALL), jobs=1).verdict == "T"


def test_without_confinement_nothing_is_evaluated_and_that_is_said_once(tmp_path, monkeypatch):
    monkeypatch.setattr(preparation, "confinement_obstacle", lambda _: "that needs Linux")
    report = kern.gate(write(tmp_path, SMALL | {"m.py": SMALL["m.py"].replace("int", "complex")}), jobs=1)
    assert by_name(report)["m.py::after"].verdict == "N"
    assert str(report.to_dict()).count("that needs Linux") == 1


def test_a_raise_that_only_the_prover_reaches_leaves_a_gap(tmp_path):
    code = SMALL["m.py"].replace(
        "    return", "    if 7 * n == 8641969:\n        raise NotImplementedError\n    return"
    )
    assert kern.gate(write(tmp_path, SMALL | {"m.py": code}), jobs=1).verdict == "N"


@pytest.mark.parametrize(
    ("tests", "verdict", "said"),
    [
        (
            "@pytest.mark.parametrize('order', [str(uuid.uuid4())])\n"
            "def test_refund(order): assert m.price(-1) == -2",
            "B",
            "price(n=-1)",
        ),
        (
            "def test_set(): m.RATES[0] = -2\ndef test_later(): assert abs(m.price(1)) == 2",
            "B",
            "price(n=1) returned -2",
        ),
        (
            "def test_once(): os.mkdir('out'); assert m.price(2) == 4",
            "T",
            "not evaluated to the end: test_m.py::test_once",
        ),
    ],
    ids=["new id", "earlier state", "passes once"],
)
def test_no_test_s_calls_are_lost_in_silence(tmp_path, tests, verdict, said):
    files = {
        "kern.toml": 'requires = ["test"]',
        "m.py": "RATES = [2]\n# @kern:ensures result >= 0\ndef price(n): return n * RATES[0]",
        "test_m.py": f"import os, uuid, pytest, m\ndef test_one(): assert m.price(1) == 2\n{tests}",
    }
    claim = by_name(kern.gate(write(tmp_path, files), jobs=1))["m.py::price"]
    [message] = [each.message for each in claim.evidence if each.origin == "calls"]
    assert (claim.verdict, said in message) == (verdict, True)
