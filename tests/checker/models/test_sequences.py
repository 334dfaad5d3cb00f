import pytest

from evidence.generators.language import World
from kern.checker.models import sequences
from kern.checker.models.operations import Undetermined, Unspecified

WORLD = World("(declare-const queue (Seq Int))")
EMPTY = "(as seq.empty (Seq Int))"


def items(*values):
    return f"(seq.++ {EMPTY} {' '.join(f'(seq.unit {value})' for value in values)})"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (EMPTY, ()),
        ("(as seq.empty String)", ""),
        (items(7, 8, 7), (7, 8, 7)),
        (f"(seq.len {items(7, 8, 7)})", 3),
        (f"(seq.nth {items(7, 8)} 0)", 7),
        (f"(seq.nth {items(7, 8)} 1)", 8),
        (f"(seq.at {items(7, 8)} 1)", (8,)),
        (f"(seq.at {items(7, 8)} 2)", ()),
        (f"(seq.extract {items(7, 8, 9)} 1 5)", (8, 9)),
        (f"(seq.prefixof {items(7)} {items(7, 8)})", True),
        (f"(seq.suffixof {items(7)} {items(7, 8)})", False),
        (f"(seq.contains {items(7, 8, 9)} {items(7, 9)})", False),
        (f"(seq.indexof {items(7, 8, 7)} {items(7)} 1)", 2),
        (f"(seq.replace {items(7, 8, 7)} {items(7)} {items(1, 2)})", (1, 2, 8, 7)),
        (f"(seq.replace_all {items(7, 8, 7)} {items(7)} {EMPTY})", (8,)),
        ('(seq.++ (seq.unit "a") (seq.unit "") (seq.unit "ab"))', ("a", "", "ab")),
        (f"(seq.contains (seq.unit {items(1, 2)}) (seq.unit {items(1)}))", False),
        ("(seq.contains (seq.unit (/ 4.0 (+ 1.0 1.0))) (seq.unit 2.0))", True),
        ('(seq.len "abc")', 3),
    ],
)
def test_values(text, value):
    assert WORLD.value(text) == value


@pytest.mark.parametrize("index", ["2", "(- 1)"])
def test_an_item_outside_the_sequence_is_left_open(index):
    with pytest.raises(Unspecified):
        WORLD.value(f"(seq.nth {items(7, 8)} {index})")


def test_a_sequence_that_a_model_leaves_out_is_empty():
    assert WORLD.value("queue", WORLD.model()) == ()


def test_the_sort_of_the_items_is_a_component():
    """A model's universe for a declared sort must reach a proof that mentions only its sequences."""
    items = WORLD.term("(seq.unit c)").sort
    assert WORLD.evaluator().domains.components(items) == (WORLD.term("c").sort,)


def test_a_long_sequence_is_undetermined(monkeypatch):
    monkeypatch.setattr(sequences, "MAX_ITEMS", 2)
    assert WORLD.value(items(4, 5)) == (4, 5)
    with pytest.raises(Undetermined, match="more than 2 items"):
        WORLD.value(items(1, 2, 3))
