import pytest

from kern.logic.errors import IllFormed
from kern.logic.sorts import (
    DECLARED,
    INT,
    PARAMETER,
    REAL,
    array,
    bit_vector,
    floating_point,
    parts,
    specialise,
    user_sort,
)


def test_a_sort_shows_as_it_is_written():
    assert str(array(bit_vector(1), floating_point(2, 3))) == "(Array (_ BitVec 1) (_ FloatingPoint 2 3))"


def test_sorts_at_the_limits_exist():
    assert bit_vector(65_536).width == 65_536
    assert floating_point(2, 2).indices == (2, 2)
    assert floating_point(24, 65_536).kind == "FloatingPoint"
    assert user_sort(DECLARED, "Wide", (INT,) * 199).size == 200


@pytest.mark.parametrize(
    ("make", "args"),
    [
        (bit_vector, [0]),
        (bit_vector, [65_537]),
        (floating_point, [1, 2]),
        (floating_point, [2, 1]),
        (floating_point, [25, 2]),
        (floating_point, [2, 65_537]),
        (user_sort, [DECLARED, "Wide", (INT,) * 200]),
    ],
)
def test_sorts_past_the_limits_do_not(make, args):
    with pytest.raises(IllFormed):
        make(*args)


def test_specialising_replaces_parameters_at_any_depth():
    formal = user_sort(PARAMETER, "0")
    actual = specialise(array(INT, array(formal, formal)), {formal: REAL})
    assert parts(actual) == [array(INT, array(REAL, REAL)), INT, array(REAL, REAL), REAL, REAL]


def test_a_theory_s_sort_has_its_standard_name_as_its_kind():
    sorts = [INT, bit_vector(1), floating_point(2, 2), array(INT, INT)]
    assert [sort.kind for sort in sorts] == ["Int", "BitVec", "FloatingPoint", "Array"]
