from functools import reduce

import pytest

from kern.checker.models.containers import Array


def array(default, *writes):
    """Over the indices 0 and 1."""
    return reduce(lambda before, write: before.store(*write), writes, Array(default, lambda: 2))


@pytest.mark.parametrize(
    ("left", "right", "are_equal"),
    [
        (array(0), array(0), True),
        (array(0), array(1), False),
        (array(0, (1, 5), (1, 0)), array(0), True),
        (array(0, (0, 5)), array(0, (1, 5)), False),
        (array(0, (0, 5), (1, 6)), array(0, (0, 5)), False),
        (array(0, (0, 1)), array(1), False),
        (array(0, (0, 1)), array(1, (1, 0)), True),
    ],
)
def test_arrays_are_equal_when_they_agree_at_every_index(left, right, are_equal):
    assert (left == right) is are_equal
    assert len({left, right}) == (1 if are_equal else 2)


def test_an_array_is_not_its_element():
    assert (array(0) == 0) is False


@pytest.mark.parametrize("later", [0, 1, 100])
def test_a_read_gives_the_last_write_however_long_ago(later):
    written = array(9, (0, 1), (0, 2), *[(1, 3)] * later)
    assert [written.select(0), written.select(1)] == [2, 3 if later else 9]
    assert written.store(1, 4).entries() == {0: 2, 1: 4}
