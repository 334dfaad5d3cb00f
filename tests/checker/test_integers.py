import pytest

from kern.checker.integers import euclidean_divmod, round_up, twos_complement


@pytest.mark.parametrize(
    ("dividend", "divisor", "quotient", "remainder"),
    [(7, 2, 3, 1), (-7, 2, -4, 1), (7, -2, -3, 1), (-7, -2, 4, 1), (-6, 3, -2, 0), (5, 1, 5, 0)],
)
def test_a_remainder_is_never_negative(dividend, divisor, quotient, remainder):
    assert euclidean_divmod(dividend, divisor) == (quotient, remainder)


def test_strictness_matters_only_at_a_whole_number():
    assert [round_up(halves, 2, strict=False) for halves in range(-3, 4)] == [-1, -1, 0, 0, 1, 1, 2]
    assert [round_up(halves, 2, strict=True) for halves in range(-3, 4)] == [-1, 0, 0, 1, 1, 2, 2]


def test_twos_complement_reads_a_byte_as_python_does():
    for byte in range(256):
        assert twos_complement(byte, 256) == int.from_bytes([byte], signed=True)
