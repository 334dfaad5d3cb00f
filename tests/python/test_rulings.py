"""The rules for one call, with each condition's outcome given."""

from typing import NamedTuple

import pytest

from kern.python.rulings import Promises, Ruling, objection


class Clause(NamedTuple):
    text: str  # What evaluating it gives.
    line: int
    is_conditional: bool = False


def clauses(outcomes, is_conditional=False):
    return [Clause(each, line, is_conditional) for line, each in enumerate(outcomes.split(), 1)]


def evaluate(clause):
    return Ruling(clause.text, "Oops")


def entered(raises="", ensures="", is_conditional=False, has_misused=False):
    promises = Promises(clauses(raises, is_conditional), clauses(ensures))
    assert promises.enter(evaluate) is None
    for callee in ("first", "second") if has_misused else ():
        promises.note_misuse(callee, Ruling("outside", "requires n"), 9)
    return promises


MISUSE = Ruling("broken", "it calls first against requires n", 9)


@pytest.mark.parametrize(
    ("requires", "expected"),
    [
        ("true true", None),
        ("true false too_slow", Ruling("outside", "requires false", 2)),
        ("error", Ruling("outside", "requires error", 1)),
        ("too_slow false", Ruling("too_slow", "Oops")),
    ],
)
def test_a_call_is_allowed_only_if_each_requires_is_true(requires, expected):
    assert objection(clauses(requires), evaluate) == expected


@pytest.mark.parametrize(
    ("raises", "expected"),
    [
        ("false error", Ruling("incomplete", "the condition of raises error itself raises Oops", 2)),
        ("true too_slow", Ruling("too_slow", "Oops")),
    ],
)
def test_a_raises_with_no_truth_value_settles_the_call_on_entry(raises, expected):
    assert Promises(clauses(raises), []).enter(evaluate) == expected


@pytest.mark.parametrize(
    ("contract", "expected"),
    [
        ({"raises": "true", "ensures": "true"}, Ruling("returned")),
        ({"raises": "false true", "is_conditional": True}, Ruling("broken", "raises true fails", 2)),
        ({"ensures": "too_slow false"}, Ruling("broken", "ensures false fails", 2)),
        ({"ensures": "error"}, Ruling("broken", "ensures error fails, as it raises Oops", 1)),
        ({"ensures": "too_slow ill_formed"}, Ruling("ill_formed", "Oops")),
        ({"ensures": "true too_slow undecided"}, Ruling("too_slow", "Oops")),
        ({"ensures": "too_slow", "has_misused": True}, MISUSE),
        ({"ensures": "false", "has_misused": True}, Ruling("broken", "ensures false fails", 1)),
    ],
)
def test_a_return(contract, expected):
    assert entered(**contract).returned(evaluate) == expected


UNDECLARED = Ruling("broken", "it raises it, which no `raises` allows for this call", 7)


@pytest.mark.parametrize(
    ("contract", "kind", "is_explicit", "expected"),
    [
        ({"raises": "true"}, KeyError, False, Ruling("raised")),
        ({"raises": "true"}, AssertionError, True, Ruling("raised")),
        ({"raises": "true"}, AssertionError, False, UNDECLARED),
        ({"raises": "false true"}, KeyError, True, UNDECLARED),
        ({}, KeyError, True, Ruling("incomplete", "it raises it", 7, exception="KeyError")),
        ({}, KeyError, False, Ruling("broken", "it raises it", 7)),
        ({"has_misused": True}, KeyError, True, MISUSE),
        ({"raises": "true", "has_misused": True}, KeyError, True, MISUSE),
    ],
)
def test_an_exception_that_the_first_raises_names(contract, kind, is_explicit, expected):
    assert entered(**contract).raised(kind, "it", 7, is_explicit, lambda each: each.line == 1) == expected


def test_a_ruling_that_blames_no_marker_has_no_line():
    assert not Promises((), ()).returned(None).line
