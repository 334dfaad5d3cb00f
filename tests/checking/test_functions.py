import pytest

from kern.checker.rejection import Rejected
from kern.checking.functions import FunctionChecker
from kern.checking.protocol import (
    HINTS,
    WAIVED,
    Goal,
    LoopEnds,
    Read,
    Refusal,
    Unrolled,
    WrongConstant,
    certificate_key,
)
from kern.python.arguments import Built
from kern.python.hints import Hint
from tests.support.contracts import DOUBLE

ANSWER, GAPS, RETURNING, WRONG_RESULT = Goal.ANSWER, Goal.GAPS, Goal.RETURNING, Goal.WRONG_RESULT
FIRST, SECOND = LoopEnds(0, "a"), LoopEnds(1, "b")
COUNT = "    while {0} > 0:\n        {0} -= 1\n"
SPIN = "    while b > 0:\n        b += 1\n"
RAISES = "    if a == 3:\n        raise ValueError\n"


def function(body="", *markers, ensures="result"):
    lines = "".join(f"# @kern:{each}\n" for each in [*markers, f"ensures {ensures}"])
    return f"{lines}def f(a: int, b: int) -> bool:\n{body}    return True\n"


def read(text, **options):
    return FunctionChecker(Read(text, True, **options))


TWO_LOOPS = function(COUNT.format("a") + COUNT.format("b"))
DECREASES = "    # @kern:decreases {}\n"
CALLS_ENDLESS = "# @kern:diverges\ndef g(b: int) -> None:\n" + SPIN


@pytest.mark.parametrize(
    ("text", "options", "parts", "outcomes"),
    [
        (DOUBLE, {}, [ANSWER], ["proved"]),
        (DOUBLE, {"strict": True}, [ANSWER, RETURNING, WRONG_RESULT], ["unknown", "unknown", "proved"]),
        (DOUBLE, {"strict": True}, [ANSWER, Goal.CALLABLE, WrongConstant(0), WRONG_RESULT], ["unknown"] * 4),
        (DOUBLE, {}, [RETURNING, WRONG_RESULT, GAPS, Unrolled(ANSWER, 3)], ["unknown"] * 4),
        (
            "# @kern:requires x\ndef f(x: int): pass\n",
            {"strict": True},
            [ANSWER, RETURNING],
            ["unknown", "proved"],
        ),
        (function("", "requires a != a"), {}, [RETURNING, ANSWER], ["unknown", "vacuous"]),
        (function(ensures="True"), {}, [WRONG_RESULT, ANSWER], ["unknown", "vacuous"]),
        (function(ensures="True"), {"allow_vacuous": True}, [WRONG_RESULT, ANSWER], ["unknown", "proved"]),
        (function(ensures="not result"), {}, [ANSWER], ["unknown"]),  # A model is not yet a failing call.
        (function(RAISES), {}, [ANSWER, GAPS, RETURNING, WRONG_RESULT], ["unknown"] * 4),
        (
            function(RAISES, "requires a > 3"),
            {},
            [ANSWER, Unrolled(GAPS, 3), GAPS],
            ["unknown", "unknown", "proved"],
        ),
        (
            TWO_LOOPS,
            {},
            [ANSWER, FIRST, LoopEnds(0, "a + 1"), SECOND],
            ["unknown", "unknown", "unknown", "proved"],
        ),
        (TWO_LOOPS, {}, [FIRST, SECOND], ["unknown"] * 2),
        (function(COUNT.format("a") + SPIN), {}, [ANSWER, FIRST, SECOND], ["unknown"] * 3),
        (function(SPIN, "diverges"), {}, [ANSWER], ["proved"]),
        (
            function(SPIN + DECREASES.format("a") + COUNT.format("a"), "diverges"),
            {},
            [ANSWER, LoopEnds(1)],
            ["unknown", "proved"],
        ),
        (function(DECREASES.format("a.nothing") + COUNT.format("a")), {}, [ANSWER], ["unknown"]),
        (function("    g(b)\n") + CALLS_ENDLESS, {}, [ANSWER], ["unknown"]),
        (function("    g(b)\n", "diverges") + CALLS_ENDLESS, {}, [ANSWER], ["proved"]),
    ],
)
def test_what_follows_from_each_obligation(settle, text, options, parts, outcomes):
    assert settle(read(text, **options), *parts) == outcomes


def test_one_loops_proof_does_not_end_another(solve, offer, settle):
    checker = read(function(COUNT.format("a") + SPIN))
    settle(checker, ANSWER, FIRST)
    with pytest.raises(Rejected):
        offer(checker, SECOND, solve(checker, FIRST))
    assert checker.conclusion(0).outcome == "unknown"


def test_starting_afresh_forgets_what_was_checked(settle):
    checker = read(DOUBLE)
    assert settle(checker, ANSWER) == ["proved"]
    needs = checker.describe(0)
    assert (needs.proofs, needs.models, needs.constants) == ((ANSWER,), (RETURNING, WRONG_RESULT), (0, 1))
    assert checker.conclusion(0).outcome == "unknown"


@pytest.mark.parametrize(
    "part",
    [
        Goal.ASSUMPTIONS,
        LoopEnds(2, "a"),
        LoopEnds(-1, "a"),
    ],
)
def test_only_the_functions_own_obligations_can_be_asked_for(part):
    with pytest.raises(Rejected, match=r"no such obligation|does not have"):
        read(TWO_LOOPS).state(0, part)


def test_a_stored_proof_needs_its_models_or_its_own_waiver(solve, offer, certificate):
    proof = solve(read(DOUBLE), ANSWER)
    for waiver, outcome in [(None, "unchecked"), (TWO_LOOPS, "unchecked"), (DOUBLE, "proved")]:
        stored = {"answer": proof, WAIVED: waiver and read(waiver).digest_of_assumptions(0)}
        assert offer(read(DOUBLE, certificate=certificate(stored)), ANSWER, None) == outcome


def test_a_certificate_has_the_keys_that_were_released():
    parts = [WRONG_RESULT, Unrolled(ANSWER, 3), Unrolled(GAPS, 12), LoopEnds(1, "a"), WrongConstant(0)]
    keys = ["wrong_result", "unrolled 3", "unrolled_gaps 12", "termination 1", "wrong_result 0"]
    assert list(map(certificate_key, parts)) == keys


@pytest.mark.parametrize(
    ("stored", "hints"),
    [
        ([["f loop 1", "invariant", "b == b"]], (Hint("f loop 1", "invariant", "b == b"),)),
        ([[1, 2, 3]], ()),
        (7, ()),
    ],
)
def test_a_certificates_hints_are_used_only_if_they_are_well_formed(certificate, stored, hints):
    assert read(TWO_LOOPS, certificate=certificate({HINTS: stored})).describe(0).hints == hints


def test_other_hints_drop_every_proof(solve, offer, settle):
    checker = read(function(COUNT.format("a"), "requires a > 0", "diverges", ensures="result"))
    checker.describe(0, (Hint("f loop 1", "invariant", "a >= 0"),))
    proof = solve(checker, ANSWER)
    assert offer(checker, ANSWER, proof) == "proved"
    checker.describe(0, (Hint("f loop 1", "invariant", "a > 0"),))
    assert checker.conclusion(0).outcome == "unknown"
    with pytest.raises(Rejected):
        offer(checker, ANSWER, proof)


@pytest.mark.parametrize(("translator", "bundled", "is_partial"), [(1, None, False), (1, {}, True)])
def test_an_earlier_translators_certificate_is_set_aside(
    solve, offer, certificate, translator, bundled, is_partial
):
    stored = certificate({"answer": solve(read(DOUBLE), ANSWER)}, translator=translator)
    checker = read(DOUBLE, certificate=stored, bundled=bundled)
    assert (checker.contract.is_outdated, checker.contract.is_partial) == (True, is_partial)
    assert not read(DOUBLE, certificate=certificate({}), bundled=bundled).contract.is_partial
    with pytest.raises(Rejected):
        offer(checker, ANSWER, None)


def test_what_cannot_be_read_or_translated_has_a_place():
    assert read("def f(:\n").contract.error[1] == 1
    checker = read("pass\n" + function("    a = nothing\n"))
    [heading] = checker.contract.claims
    assert (heading.name, heading.first_line, heading.line, heading.last_line) == ("f", 2, 3, 5)
    assert checker.describe(0) == checker.state(0, ANSWER)
    assert (checker.describe(0).line, checker.describe(0).is_undefined_name) == (4, True)


def test_imports_are_listed_once_and_their_faults_name_them(tmp_path):
    (other := tmp_path.resolve() / "other.py").write_text("def g(): return nothing\n")
    checker = read("from other import g\n" + function("    g()\n"), path=str(other.with_name("own.py")))
    refusal = checker.describe(0)
    assert (refusal.reason.startswith(f"{other}, line 1"), refusal.is_undefined_name) == (True, False)
    assert checker.imported()[str(other)] == other.read_text()
    assert checker.imported() == {}


TYPED = """from dataclasses import dataclass
@dataclass
class Box:
    size: int
# @kern:requires n >= 0
# @kern:ensures result
def f(n: int, flag: bool, xs: list[int], pair: tuple[int, int | None], box: Box) -> bool:
    if n == 1:
        raise ValueError
    return box.size == 0
"""
FAILING = {"n": 0, "flag": True, "xs": [1], "pair": (1, None), "box": 1}


def run(checker, change):
    calls, plain = checker.calls(0, ANSWER), FAILING | change
    claim = calls.translation.claim
    box = Built(claim.inputs[claim.arguments["box"].cell].kind, {"size": plain["box"]})
    return calls.run(plain | {"box": box}, 100)


@pytest.mark.parametrize(
    ("change", "outcome"),
    [({}, "refuted"), ({"box": 0}, "unknown"), ({"n": -1}, "unknown"), ({"n": 1}, "unknown")],
)
def test_only_an_allowed_call_that_breaks_the_contract_refutes(change, outcome):
    checker = read(TYPED)
    run(checker, change)
    assert checker.conclusion(0).outcome == outcome


@pytest.mark.parametrize(
    "change",
    [
        *({"n": each} for each in (None, True, 0.0, "0", [0])),
        *({"xs": each} for each in (None, (1,), [True], [None])),
        *({"pair": each} for each in ([1, 1], (1,), (1, 1, 1), (None, 1))),
        {"flag": 1},
        {"box": "1"},
        {"extra": 1},
    ],
)
def test_a_call_with_arguments_of_other_types_refutes_nothing(change):
    checker = read(TYPED)
    with pytest.raises(Rejected):
        run(checker, change)
    assert checker.conclusion(0).outcome == "unknown"


def test_a_list_is_refused_for_one_item_of_another_type():
    with pytest.raises(Rejected):
        run(read(TYPED), {"xs": [1, True]})
    assert run(read(TYPED), {}).arguments["pair"] == (1, None)


@pytest.mark.parametrize(
    ("text", "terminates"),
    [
        (TWO_LOOPS, True),
        (function(DECREASES.format("a") + COUNT.format("a"), "diverges"), True),
        (function(SPIN, "diverges"), False),
        (function("    g(b)\n", "diverges") + CALLS_ENDLESS, False),
        (function("    g(b)\n") + CALLS_ENDLESS, False),
    ],
)
def test_a_function_is_said_to_terminate_only_if_every_loop_must_end(text, terminates):
    assert read(text).loops(0).terminates is terminates


@pytest.mark.parametrize("text", ["a +", "", "\0", "(" * 500, "missing", "[a]"])
def test_a_variant_that_is_no_int_is_refused(text):
    assert isinstance(read(TWO_LOOPS).state(0, LoopEnds(0, text)), Refusal)
