import gc
from functools import reduce
from itertools import product
from types import SimpleNamespace

import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

from kern.checker.models import regexes, strings  # noqa: F401
from kern.checker.models.operations import OPERATIONS, Undetermined
from kern.checker.models.regexes import NOTHING

# An expression is a word, or an operator and its arguments. A loop's two counts come last.
NONE, ALL, ANY = ("re.none",), ("re.all",), ("re.allchar",)
LAST = "\U0002ffff"


def apply(op, *values, params=()):
    return OPERATIONS[op](SimpleNamespace(params=params), *values)


def language(expression):
    if isinstance(expression, str):
        return apply("str.to_re", expression)
    op, *args = expression
    if op == "re.loop":
        return apply(op, language(args[0]), params=args[1:])
    return apply(op, *(args if op == "re.range" else map(language, args)))


def quoted(word):
    return '"' + "".join(f"\\u{{{ord(character):x}}}" for character in word) + '"'


def text(expression):
    if isinstance(expression, str):
        return f"(str.to_re {quoted(expression)})"
    op, *args = expression
    if op == "re.loop":
        return f"((_ re.loop {args[1]} {args[2]}) {text(args[0])})"
    return f"({op} {' '.join(map(quoted if op == 're.range' else text, args))})" if args else op


def z3_satisfies(formula):
    solver = z3.SimpleSolver()
    solver.from_string(f"(declare-const word String) (assert {formula})")
    answer = solver.check()
    assert answer != z3.unknown
    return answer == z3.sat


@pytest.mark.parametrize(
    ("left", "right", "equal"),
    [
        (("re.range", "ab", "c"), NONE, True),
        (("re.range", "", "c"), NONE, True),
        (("re.range", "c", "a"), NONE, True),
        (("re.range", "\0", LAST), ANY, True),
        (("re.range", "\1", LAST), ANY, False),
        (("re.range", "\0", "\U0002fffe"), ANY, False),
        (("re.union", ("re.range", "a", "c"), ("re.range", "e", "g")), ("re.range", "a", "g"), False),
        (("re.loop", ALL, 2, 1), NONE, True),
        (("re.loop", NONE, 0, 0), "", True),
        (("re.loop", NONE, 0, 3), "", True),
        (("re.loop", ("re.opt", "a"), 2, 3), ("re.loop", "a", 0, 3), True),
        (("re.loop", "a", 0, 300), ("re.loop", "a", 0, 301), False),
        (("re.*", NONE), "", True),
        (("re.+", NONE), NONE, True),
        (("re.*", ANY), ALL, True),
        (("re.*", ("re.range", "\1", LAST)), ALL, False),
        (("re.loop", "a", 3, 3), "aaa", True),
        (("re.++", ("re.union", "ab", "ac"), "d"), ("re.union", "abd", "acd"), True),
        (("re.comp", ""), ("re.+", ANY), True),
        (("re.*", ("re.union", "a", "b")), ("re.*", ("re.++", ("re.*", "a"), ("re.*", "b"))), True),
        (("re.inter", ("re.*", "aa"), ("re.*", "aaa")), ("re.*", "aaaaaa"), True),
    ],
)
def test_equality_is_of_languages(left, right, equal):
    assert (language(left) == language(right)) is equal
    assert len({language(left), language(right)}) == (1 if equal else 2)


@pytest.mark.parametrize(
    ("expression", "simpler"),
    [
        (("re.++", NONE, "a"), NONE),
        (("re.++", "a", NONE), NONE),
        (("re.++", "", "a", ""), "a"),
        (("re.comp", ("re.comp", "a")), "a"),
        (("re.*", ("re.*", "a")), ("re.*", "a")),
    ],
)
def test_what_is_plainly_equal_takes_no_steps(monkeypatch, expression, simpler):
    left, right = language(expression), language(simpler)
    monkeypatch.setattr(regexes, "MAX_STEPS", 0)
    assert left == right


AMBIGUOUS = ("re.++", ("re.*", ("re.union", "a", "aa", "aaa")), "b")


@pytest.mark.parametrize(
    ("question", "answer", "steps"),
    [
        (lambda regex: "a" * 50 in regex, False, 33),
        (lambda regex: list(regex.matches("a" * 50 + "cb")), [(51, 52)], 125),
        (lambda regex: regex == language(("re.++", ("re.*", "a"), "b")), True, 142),
    ],
)
def test_a_question_takes_so_many_steps_and_no_fewer(monkeypatch, question, answer, steps):
    """Backtracking would take exponentially many, and scanning afresh from each start quadratically many."""
    regex = language(AMBIGUOUS)
    monkeypatch.setattr(regexes, "MAX_STEPS", steps)
    assert question(regex) == answer
    monkeypatch.setattr(regexes, "MAX_STEPS", steps - 1)
    with pytest.raises(Undetermined, match="steps"):
        question(regex)


def test_nothing_is_the_empty_language():
    assert language(("re.inter", "a", "b")) == NOTHING
    assert apply("str.in_re", "", NOTHING) is False


@pytest.mark.parametrize(
    ("word", "expression", "first", "every"),
    [
        ("abc", NONE, "abc", "abc"),
        ("abc", "", "-abc", "abc"),
        ("", ALL, "-", ""),
        ("baab", ("re.*", "a"), "-baab", "b--b"),
        ("baab", ("re.+", "a"), "b-ab", "b--b"),
        ("abcb", ("re.union", "abc", "b"), "-b", "--"),
        ("aaab", "aab", "a-", "a-"),
        ("aaa", "aa", "-a", "-a"),
    ],
)
def test_replacement_takes_the_leftmost_then_shortest_match(word, expression, first, every):
    assert apply("str.replace_re", word, language(expression), "-") == first
    assert apply("str.replace_re_all", word, language(expression), "-") == every


def test_long_words_and_deep_expressions():
    word = "ab" * 5000
    assert word in language(word)
    deep = reduce(lambda inner, _: apply("re.comp", apply("re.opt", inner)), range(10_001), language("a"))
    assert "a" not in deep
    assert "b" in deep


def test_patterns_that_make_backtracking_slow():
    word, regex = "a" * 20_000, language(("re.++", ("re.*", ("re.+", ("re.union", "a", "aa"))), "b"))
    assert word not in regex
    assert apply("str.replace_re_all", word, regex, "-") == word
    assert "aaa" in language(("re.loop", "a", 2, 10**30))


def test_a_comparison_past_the_budget_is_undetermined(monkeypatch):
    monkeypatch.setattr(regexes, "MAX_STEPS", 1000)
    with pytest.raises(Undetermined, match="steps"):
        _ = language(("re.loop", "a", 0, 10**9)) == language(("re.*", "a"))


def test_expressions_are_not_kept():
    gc.collect()
    before = len(regexes._nodes)
    assert "xyz" * 100 in language(("re.loop", "xyz", 1, 200))
    assert len(regexes._nodes) <= before


SHORT = st.text("abc", max_size=2)
COUNT = st.integers(0, 3)
EXPRESSION = st.recursive(
    SHORT | st.sampled_from([NONE, ALL, ANY]) | st.tuples(st.just("re.range"), SHORT, SHORT),
    lambda inner: (
        st.tuples(st.sampled_from(["re.++", "re.union", "re.inter"]), inner, inner)
        | st.tuples(st.sampled_from(["re.*", "re.+", "re.opt", "re.comp"]), inner)
        | st.tuples(st.just("re.loop"), inner, COUNT, COUNT)
    ),
    max_leaves=6,
)
WORDS = ["".join(letters) for length in range(4) for letters in product("ab", repeat=length)] + ["c", "ad"]


@settings(derandomize=True, deadline=None, database=None, max_examples=120)
@given(EXPRESSION)
def test_membership_agrees_with_z3(expression):
    regex = language(expression)
    claims = [
        f"(= (str.in_re {quoted(word)} {text(expression)}) {str(apply('str.in_re', word, regex)).lower()})"
        for word in WORDS
    ]
    assert not z3_satisfies(f"(not (and {' '.join(claims)}))")


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(EXPRESSION, EXPRESSION)
def test_inclusion_agrees_with_z3(small, large):
    outside = f"(and (str.in_re word {text(small)}) (not (str.in_re word {text(large)})))"
    assert (language(("re.union", small, large)) != language(large)) == z3_satisfies(outside)


@settings(derandomize=True, deadline=None, database=None, max_examples=120)
@given(EXPRESSION, st.text("abc", max_size=7))
def test_replacement_follows_the_definition(expression, word):
    regex = language(expression)

    def replaced(rest, least, then):
        for start in range(len(rest) + 1):
            for end in range(start + least, len(rest) + 1):
                if rest[start:end] in regex:
                    return rest[:start] + "-" + then(rest[end:])
        return rest

    def everywhere(rest):
        return replaced(rest, 1, everywhere)

    assert apply("str.replace_re", word, regex, "-") == replaced(word, 0, str)
    assert apply("str.replace_re_all", word, regex, "-") == everywhere(word)


def test_a_language_is_not_its_word():
    assert (language("a") == "a") is False


def test_a_word_past_the_budget_makes_no_expression(monkeypatch):
    monkeypatch.setattr(regexes, "MAX_STEPS", 3)
    assert language("abc") == language("abc")
    with pytest.raises(Undetermined, match="more than 3 characters"):
        language("abcd")


@pytest.mark.parametrize(
    ("low", "high", "codes"),
    [(1, 0x2FFFD, [0, 1, 0x2FFFE]), (5, 0x2FFFE, [0, 5, 0x2FFFF]), (0, 0x2FFFF, [0])],
)
def test_moves_begin_each_stretch_of_the_alphabet_and_no_other(low, high, codes):
    node = OPERATIONS["re.range"](None, chr(low), chr(high)).node
    moves = regexes.Derivatives().moves(node)
    assert [(code, after.nullable) for code, after in moves] == [(c, low <= c <= high) for c in codes]


def test_moves_cost_steps_even_when_their_derivatives_are_known(monkeypatch):
    derivatives, node = regexes.Derivatives(), OPERATIONS["re.range"](None, "a", "b").node
    monkeypatch.setattr(regexes, "MAX_STEPS", 20)
    with pytest.raises(Undetermined, match="more than 20 steps"):
        list(map(derivatives.moves, [node] * 10))
