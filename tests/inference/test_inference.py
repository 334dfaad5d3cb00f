"""Loops and recursions with no markers of their own, from the search to the checked certificate."""

import json
import re
from textwrap import indent

import pytest

import kern
from kern.proving import hints
from kern.proving.hints import HintSource

# By name: `requires`, `ensures`, and a body over n, m and xs.
RIGHT = {
    "linear": ("n >= 0", "result == 3 * n", "t = 0\nfor _ in range(n): t += 3\nreturn t"),
    "bound": ("True", "result <= len(xs)", "c = 0\nfor x in xs:\n    if x > m: c += 1\nreturn c"),
    "parity": ("True", "result % 2 == 1", "t = 1\nfor x in xs: t += 2 * x\nreturn t"),
    "disjunction": (
        "n >= 0",
        "result == (100 if n > 100 else n)",
        "i = t = 0\nwhile i < n:\n    i += 1\n    if t < 100: t += 1\nreturn t",
    ),
    "polynomial": (
        "n >= 0",
        "2 * result == n * (n - 1)",
        "t = 0\nfor i in range(n): t += i\nreturn t",
    ),
    "length": ("True", "result == 2 * len(xs)", "ys = []\nfor x in xs: ys += [x, x]\nreturn len(ys)"),
    "every_item": (
        "len(xs) > 0",
        "all(x <= result for x in xs)",
        "top = xs[0]\nfor x in xs:\n    if x > top: top = x\nreturn top",
    ),
    "some_item": (
        "True",
        "(result == 1) == any(x < 0 for x in xs)",
        "seen = 0\nfor x in xs:\n    if x < 0: seen = 1\nreturn seen",
    ),
    "divisors": (
        "n > 1",
        "all(n % k != 0 for k in range(result + 1, n))",
        "d = n - 1\nwhile n % d != 0: d -= 1\nreturn d",
    ),
    "running_sum": ("True", "result == sum(xs) + 1", "t = 1\nfor x in xs: t += x\nreturn t"),
    "sum_after_append": (
        "True",
        "result == n",
        "ys = []\nfor x in xs:\n    ys.append(x // 2)\n    n -= x // 2\nreturn n + sum(ys)",
    ),
    "unchanged": (
        "len(xs) > 0",
        "result == old(xs[0])",
        "for i in range(1, len(xs)): xs[i] = 0\nreturn xs[0]",
    ),
    "nested": (
        "True",
        "result >= 0",
        "t = 0\nfor i in range(n):\n    for j in range(i): t += i - j\nreturn t",
    ),
    "recursive_helper": ("n >= 0", "result == n", "return depth(n)"),
    "written_too_weak": (
        "n >= 0",
        "result == 2 * n",
        "i = t = 0\n# @kern:invariant t == 2 * i\nwhile i < n: i, t = i + 1, t + 2\nreturn t",
    ),
}
WRONG = {
    "after_many_rounds": ("n >= 0", "result != 40", "t = 0\nfor _ in range(n): t += 1\nreturn t"),
    "at_a_late_round": (
        "n >= 0",
        "result == n",
        "t = 0\nfor i in range(n): t += 2 if i == 900 else 1\nreturn t",
    ),
    "in_a_recursion": ("n >= 0", "result < 9", "return depth(n)"),
}
DEPTH = "def depth(n):\n    return 0 if n == 0 else depth(n - 1) + 1\n"


def function(name, requires, ensures, body):
    markers = f"# @kern:requires {requires}\n# @kern:ensures {ensures}\n"
    return f"{markers}def {name}(n: int, m: int, xs: list[int]) -> int:\n{indent(body, '    ')}\n"


def module(functions):
    return DEPTH + "".join(function(name, *each) for name, each in functions.items())


def prove(text, **options):
    claims = kern.prove(kern.Source(text, "loops.py"), search=False, **options).claims
    return {claim.name.split("::")[1]: claim.evidence[0] for claim in claims}


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return tmp_path_factory.mktemp("inference") / "loops.cert"


@pytest.fixture(scope="module")
def evidence(certificate):
    return prove(module(RIGHT), certificate=certificate)


@pytest.fixture
def searches(monkeypatch):
    """The hints that each search began from."""
    begun, infer = [], HintSource.infer
    monkeypatch.setattr(HintSource, "infer", lambda self, end: begun.append(self.earlier) or infer(self, end))
    return begun


@pytest.mark.parametrize("name", RIGHT)
def test_it_is_proved_with_what_was_inferred(evidence, name):
    assert evidence[name].outcome == "proved", evidence[name].message
    assert evidence[name].details["inferred"]


@pytest.mark.parametrize("name", WRONG)
def test_a_bug_that_needs_many_rounds_is_found(name):
    found, defined = prove(module({name: WRONG[name]}))[name], {}
    assert found.outcome == "refuted", found.message
    exec(module(WRONG), defined)
    arguments = {key: eval(text) for key, text in found.details["counterexample"].items()}
    assert not eval(WRONG[name][1], arguments | {"result": defined[name](**arguments)})


def test_the_certificate_is_checked_with_no_search(evidence, certificate, searches):
    assert kern.check(kern.Source(module(RIGHT), "loops.py"), certificate).verdict == "T"
    assert not searches


@pytest.mark.parametrize("text", ["False", "t ==", "t == 3 * n"])
def test_a_forged_hint_costs_only_its_own_answer(evidence, certificate, tmp_path, text):
    stored = json.loads(certificate.read_text())
    stored["claims"][0]["hints"][0][2] = text
    (forged := tmp_path / "forged.cert").write_text(json.dumps(stored))
    first, *others = kern.check(kern.Source(module(RIGHT), "loops.py"), forged).claims
    assert (first.verdict, {each.verdict for each in others}) == ("N", {"T"})


def test_the_markers_can_be_pasted(evidence, searches):
    chosen = ("every_item", "unchanged", "nested", "recursive_helper", "written_too_weak")
    lines = module(RIGHT).splitlines()
    inferred = [each for name in chosen for each in evidence[name].details["inferred"]]
    for each in sorted(inferred, key=lambda each: -each["line"]):
        below = lines[each["line"] - 1]
        lines.insert(each["line"] - 1, below[: -len(below.lstrip())] + each["marker"])
    head, *functions = re.split(
        r"(?m)^(?=# @kern:requires .*\n# @kern:ensures .*\ndef \w+\(n: int)", "\n".join(lines) + "\n"
    )
    kept = [text for name, text in zip(RIGHT, functions, strict=True) if name in chosen]
    pasted = prove(head.replace("depth(n):", "depth(n: int) -> int:") + "".join(kept))
    assert {each.outcome for each in pasted.values()} == {"proved"}
    assert not searches


def test_the_same_function_gets_the_same_hints(evidence):
    again = prove(module({name: RIGHT[name] for name in ("some_item", "disjunction")}))
    for name, found in again.items():
        markers = [[each["marker"] for each in e.details["inferred"]] for e in (found, evidence[name])]
        assert markers[0] == markers[1]


def test_hints_are_tried_first_after_an_edit(tmp_path, monkeypatch, searches):
    monkeypatch.chdir(tmp_path)

    def outcome(old="", new=""):
        (tmp_path / "loops.py").write_text(module({"f": RIGHT["linear"]}).replace(old, new))
        return kern.prove("loops.py", search=False, cache="cache").claims[0].evidence[0].outcome

    assert (outcome(), len(searches)) == ("proved", 1)
    assert (outcome("t += 3", "t = t + 4 - 1 + 0 * m"), len(searches)) == ("proved", 1)
    assert outcome("t += 3", "t += 4") == "refuted"
    assert outcome("3", "5") == "proved"
    assert searches[-1]
    assert outcome(" t", " u") == "proved"


def test_a_failed_proof_shows_a_state_at_the_head_of_the_loop():
    far_off = ("n >= 0", "result == n", "t = 0\nfor i in range(n): t += 2 if i == 10**9 else 1\nreturn t")
    found = prove(function("f", *far_off))["f"]
    state = found.details["loop_state"]
    assert (found.outcome, state["line"]) == ("unknown", 5)
    n, t, i = (int(state["variables"][name]) for name in "nti")
    assert t != i == n


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(hints, "_EFFORT_FOR_A_SECOND", 1)
    found = prove(module({"f": RIGHT["linear"]}))["f"]
    assert (found.outcome, "raise --timeout" in found.message) == ("unknown", True)


def test_a_variant_that_is_found_late_joins_those_already_proved(tmp_path):
    body = "while n > 0: n -= 1\nwhile n > m or m < 0:\n    if m < 0: m += 1\n    else: n -= 1\nreturn n - m"
    source = kern.Source(function("f", "True", "result <= 0", body), "loops.py")
    [found] = kern.prove(source, certificate=tmp_path / "cert").claims[0].evidence
    assert [each["marker"].split()[1] for each in found.details["inferred"]] == ["@kern:decreases"] * 2
    assert kern.check(source, tmp_path / "cert").verdict == "T"
