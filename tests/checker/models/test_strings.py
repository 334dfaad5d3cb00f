import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

from kern.checker.models import strings
from kern.checker.models.operations import OPERATIONS, Undetermined
from kern.logic.operators import OPERATORS
from kern.logic.terms import Terms

HUGE = 10**30


def apply(op, *values):
    return OPERATIONS[op](None, *values)


def test_every_operator_has_an_operation():
    assert {op for op in OPERATORS if op.startswith(("str", "re."))} <= OPERATIONS.keys()


def test_a_literal_is_its_text():
    assert OPERATIONS["string"](Terms().make("string", (), ("a\ud800",))) == "a\ud800"


@pytest.mark.parametrize(
    ("op", "args", "expected"),
    [
        ("str.len", ("\ud83d\ude00\U0002ffff",), 3),
        ("str.<", ("\uffff", "\U00010000"), True),
        ("str.<", ("a", "a"), False),
        ("str.<=", ("", ""), True),
        ("str.++", ("a", "b"), "ab"),
        *(("str.code_at", ("ab", at), code) for at, code in [(-1, -1), (0, 97), (1, 98), (2, -1)]),
        *(("str.count", ("abab", part), count) for part, count in [("a", 2), ("ab", 0), ("", 0)]),
        ("str.is_digit", ("1",), True),
        ("str.is_digit", ("a",), False),
        ("str.to_code", ("a",), 97),
        ("str.from_code", (0,), "\0"),
        ("str.at", ("abc", -1), ""),
        ("str.at", ("abc", 3), ""),
        ("str.at", ("abc", 0), "a"),
        ("str.substr", ("abc", -1, 3), ""),
        ("str.substr", ("abc", 0, -1), ""),
        ("str.substr", ("abc", 1, HUGE), "bc"),
        ("str.substr", ("abc", HUGE, 1), ""),
        ("str.prefixof", ("ab", "abc"), True),
        ("str.suffixof", ("abc", "bc"), False),
        ("str.suffixof", ("bc", "abc"), True),
        ("str.contains", ("", ""), True),
        ("str.indexof", ("abc", "", 3), 3),
        ("str.indexof", ("abc", "a", 0), 0),
        ("str.indexof", ("abc", "", 4), -1),
        ("str.indexof", ("abc", "c", -1), -1),
        ("str.indexof", ("abc", "", HUGE), -1),
        ("str.indexof", ("abab", "ab", 1), 2),
        ("str.replace", ("abc", "", "x"), "xabc"),
        ("str.replace", ("", "", "x"), "x"),
        ("str.replace", ("aaa", "a", "x"), "xaa"),
        ("str.replace_all", ("abc", "", "x"), "abc"),
        ("str.replace_all", ("aaaaa", "aa", "a"), "aaa"),
        ("str.replace_re", ("abc", apply("str.to_re", ""), "x"), "xabc"),
        ("str.replace_re", ("abcb", apply("str.to_re", "b"), "x"), "axcb"),
        ("str.replace_re", ("abc", apply("str.to_re", "d"), "x"), "abc"),
        ("str.replace_re_all", ("abcb", apply("str.to_re", "b"), "x"), "axcx"),
        ("str.is_digit", ("٣",), False),
        ("str.is_digit", ("12",), False),
        ("str.to_code", ("",), -1),
        ("str.from_code", (0xD800,), "\ud800"),
        ("str.from_code", (0x2FFFF,), "\U0002ffff"),
        ("str.from_code", (0x30000,), ""),
        *[("str.to_int", (word,), -1) for word in ("", "-1", "+1", " 1", "1\n", "1_0", "1e3", "٣", "²")],
        ("str.to_int", ("007",), 7),
        ("str.from_int", (0,), "0"),
        ("str.from_int", (-1,), ""),
    ],
)
def test_edge_cases(op, args, expected):
    assert apply(op, *args) == expected


def test_numerals_longer_than_python_converts():
    assert apply("str.to_int", "1" + "0" * 5000) == 10**5000
    assert apply("str.from_int", 10**5000) == "1" + "0" * 5000


@pytest.mark.parametrize("call", [("str.++", "aaa", "bbb"), ("str.replace_all", "aaa", "a", "bb")])
def test_a_string_past_the_limit_is_undetermined(monkeypatch, call):
    monkeypatch.setattr(strings, "MAX_LENGTH", 6)
    assert len(apply(*call)) == 6
    monkeypatch.setattr(strings, "MAX_LENGTH", 5)
    with pytest.raises(Undetermined, match="characters"):
        apply(*call)


def test_a_numeral_past_the_limit_is_undetermined(monkeypatch):
    monkeypatch.setattr(strings, "MAX_NUMERAL_DIGITS", 2)
    assert apply("str.to_int", "99") == 99
    with pytest.raises(Undetermined, match="more than 2 digits"):
        apply("str.to_int", "100")


def literal(value):
    if isinstance(value, str):
        return '"' + "".join(f"\\u{{{ord(character):x}}}" for character in value) + '"'
    return str(value).lower() if value >= 0 else f"(- {-value})"


WORD = st.text("ab", max_size=5) | st.text("019a/:\0٣\U0002ffff", max_size=3)
PART = st.text("ab", max_size=2) | WORD
INDEX = st.integers(-2, 6)
SIGNATURES = {
    "str.++": (WORD, WORD, WORD),
    **dict.fromkeys(["str.len", "str.is_digit", "str.to_code", "str.to_int"], (WORD,)),
    **dict.fromkeys(["str.<", "str.<=", "str.prefixof", "str.suffixof"], (PART, WORD)),
    "str.contains": (WORD, PART),
    "str.at": (WORD, INDEX),
    "str.substr": (WORD, INDEX, INDEX),
    "str.indexof": (WORD, PART, INDEX),
    **dict.fromkeys(["str.replace", "str.replace_all"], (WORD, PART, WORD)),
    **dict.fromkeys(["str.from_code", "str.from_int"], (INDEX | st.integers(0x2FFFD, 0x30002),)),
}


@pytest.mark.parametrize("op", SIGNATURES)
@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(data=st.data())
def test_agrees_with_z3(op, data):
    args = data.draw(st.tuples(*SIGNATURES[op]))
    claim = f"(assert (= ({op} {' '.join(map(literal, args))}) {literal(apply(op, *args))}))"
    # One pass leaves a comparison with the empty string half done.
    assert z3.is_true(z3.simplify(z3.simplify(z3.parse_smt2_string(claim)[0])))
