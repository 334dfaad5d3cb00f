import re
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lark import Lark, UnexpectedInput

from evidence.generators.grammar import Grammar
from evidence.generators.language import DECLARATIONS, obligation
from kern.smtlib.parser import GRAMMAR
from kern.smtlib.scanner import lexicon, scan
from kern.smtlib.script import read_script
from kern.smtlib.syntax import ReadError, parse
from tests.support.errors import located_error
from tests.support.seeds import seeded


def test_each_kind_of_token_is_told_apart():
    tokens = parse('n-1 |a b| :key 12 0.5 #x1F #b01 "a""b" -5 .5 größe')
    kinds = "SYMBOL QUOTED KEYWORD NUMERAL DECIMAL HEXADECIMAL BINARY STRING SYMBOL SYMBOL SYMBOL"
    assert [token.type for token in tokens] == kinds.split()


@pytest.mark.parametrize(
    "text",
    [
        "; (assert false)\n",
        "; déjà vu, 変数, \u2028(assert false)\n",
        "; a byte that is not UTF-8: \udce9\n",
        '(set-info :source |\n(assert false) ; "|)',
        '(echo "\\") (echo "(assert false) "" ;|")',
        "\ufeff",
    ],
)
def test_comments_and_quoted_text_hold_no_commands(text):
    assert len(obligation(f"{text}(assert true)").assertions) == 1


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_line_end_closes_a_comment(line_end):
    assert len(obligation(f"; a note{line_end}(assert false){line_end}").assertions) == 1


def test_a_quoted_name_may_hold_any_script_and_is_the_same_as_the_bare_one():
    read = obligation(
        "(declare-const |größe| Bool) (declare-const |残高 (€)| Bool) (assert (= größe |残高 (€)|))"
    )
    assert [arg.params[0].name for arg in read.assertions[0].args] == ["größe", "残高 (€)"]


def test_a_reserved_word_in_bars_is_a_name():
    assert obligation("(declare-fun |let| (Int) Bool) (assert (|let| 1))").assertions[0].op == "function"


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("(assert true)\n‸(assert (not false)", "`(` is never closed"),
        ("(assert true)‸)", "`)` closes nothing"),
        ('(echo ‸"text)', '" is never closed'),
        ("(declare-const ‸|name Int)", "| is never closed"),
        ("(assert (= ‸12abc 1))", "`12abc` is not a number"),
        ("(assert (= ‸1e5 1))", "`1e5` is not a number"),
        ("(assert (= ‸1. 1))", "`1.` is not a number"),
        ("(assert (= ‸#b012 1))", "`#b012` is not a number"),
        ("‸# a comment", "comments after `;`"),
        ("; é\n(assert (‸≤ 1 2))", "U+2264"),
        ("(assert ‸\0)", "not UTF-8"),
        ("(declare-const ‸|caf\udce9| Int)", "not UTF-8"),
        ("(declare-const ‸let Int)", "`let` is a reserved word"),
    ],
)
def test_an_error_points_at_its_cause(marked, message):
    assert message in located_error(marked)


COMMANDS = """
(define-sort Pair (A) (Array A A)) (define-fun twice ((n Int)) Int (+ n n)) (push 1)
(define-funs-rec ((h ((n Int)) Int)) ((h (twice n)))) (set-info :status sat) (declare-sort Box 1)
(declare-datatypes ((Tree 1)) ((par (T) ((leaf) (node (left (Tree T)) (item T))))))
(assert (! (forall ((n Int)) (! (P (as n Int)) :pattern ((f n)))) :named goal))
(assert {Bool}) (assert (= {Int} {Real})) (check-sat-assuming (p)) (pop 1) (get-value ({Word}))
"""


@seeded(120)
def test_a_garbled_script_is_read_or_refused_and_never_crashes(random):
    grammar = Grammar("core linear nonlinear words arrays datatypes binders strings floats")
    words = re.findall(r"[()]|[^\s()]+", grammar.fill(random, COMMANDS, 2))
    atoms = [place for place, word in enumerate(words) if word not in "()"]
    other = random.choice([words[random.choice(atoms)], "_", "as", "0", "9" * 30, ":named", "", "()"])
    place = random.choice(atoms)
    words[place] = random.choice(
        [other, f"({words[place]})", f"{words[place]} {other}", f"({other} {other})"]
    )
    try:
        outcome = len(read_script(DECLARATIONS + " ".join(words)).queries[0].obligation().assertions)
    except ReadError as problem:
        outcome = min(problem.line, problem.column)
    assert outcome >= 1


def flattened(nodes):
    for node in nodes:
        if node.type == "GROUP":
            yield "OPEN", "(", node.line, node.column
            yield from flattened(node.items)
            yield "CLOSE"
        else:
            yield node.type, with_newlines(node), node.line, node.column


def with_newlines(text):
    return text.replace("\r\n", "\n").replace("\r", "\n")


PIECES = [
    "(",
    "(",
    ")",
    ")",
    " ",
    " ",
    "\n",
    "\r",
    "\t",
    "\ufeff",
    ";",
    '"',
    "|",
    "#x",
    "#b",
    ":",
    ".",
    "0",
    "12",
    "a",
    "é",
    "٣",
    "-",
    "{",
]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.booleans())
def test_the_scanner_reads_what_larks_own_lexer_does(text, is_wrapped):
    text = f"({text}\n)" if is_wrapped else text
    try:
        tokens = plain_lark().parse(with_newlines(text)).scan_values(lambda _: True)
        expected = ["CLOSE" if t.type == "CLOSE" else (t.type, str(t), t.line, t.column) for t in tokens]
    except UnexpectedInput:
        expected = None
    try:
        scanned = list(flattened(parse(text)))
    except ReadError:
        scanned = None
    assert scanned == expected


@cache
def plain_lark():
    return Lark.open(GRAMMAR, start="script", parser="lalr", lexer="basic")


@pytest.mark.parametrize("earlier", ["(assert unknown)", "(check-sat)(exit)(reset)", "(check-sat)"])
def test_a_misplaced_parenthesis_is_reported_whatever_comes_before_it(earlier):
    with pytest.raises(ReadError, match="closes nothing") as caught:
        read_script(f"{earlier}\n(push))")
    assert (caught.value.line, caught.value.column) == (2, 7)


@pytest.mark.parametrize("command", ["(push 1)", "(assert (not p))"])
@pytest.mark.parametrize("rest", [")", "{", "(", "((", "(a (b) {"])
def test_every_command_before_an_error_is_handed_over(command, rest):
    commands = parse(command * 250 + rest)
    assert [next(commands).column for _ in range(250)] == list(range(1, 250 * len(command), len(command)))
    with pytest.raises(ReadError):
        next(commands)


def test_flat_commands_are_handed_over_a_few_at_a_time():
    assert [
        len(each)
        for each in scan("(a)" * 250, lexicon({"OPEN": r"\(", "CLOSE": r"\)", "A": "a"}))
        if each.type == "RUN"
    ] == [100, 100, 50]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("last", "column"), [("(assert q)", 9), (" )", 2), ("(push)", 7)])
def test_lines_are_counted_alike_with_any_line_end_even_between_bars(line_end, last, column):
    text = f'; a note\n(set-info :source |\na\n|)\n(echo "\n")\n\n{last}\n'
    with pytest.raises(ReadError) as caught:
        read_script(text.replace("\n", line_end))
    assert (caught.value.line, caught.value.column) == (8, column)


def test_names_that_differ_in_a_line_end_are_different():
    names = ["|a\nb|", "|a\rb|", "|a\r\nb|"]
    declared = "".join(f"(declare-const {each} Int)" for each in names)
    assert len(set(obligation(f"{declared}(assert (distinct {' '.join(names)}))").assertions[0].args)) == 3


@pytest.mark.parametrize("text", ["\r", "a\r\nb"])
def test_a_carriage_return_in_a_string_is_ambiguous(text):
    with pytest.raises(ReadError, match=r"carriage return.*\\u\{d\}"):
        obligation(f'(assert (= "" "{text}"))')
