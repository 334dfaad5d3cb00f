"""The circuits against exact evaluation. The soundness campaign does the same at length."""

from random import Random

import pytest

from evidence.soundness.floats import applications, compare, every_row, wrong_rows
from kern.checker.float_arithmetic import Arithmetic
from kern.checker.float_meanings import MEANINGS
from kern.logic.terms import Terms


@pytest.mark.parametrize("op", [op for op in MEANINGS if op != "fp.fma"])
def test_every_argument_of_the_smallest_format(op):
    tally = compare(op, (2, 2), 0, 1)
    assert tally.total("every") >= 16
    assert not tally.findings


@pytest.mark.parametrize("op", MEANINGS)
def test_random_arguments_of_small_formats(op):
    samples = 30 if "to_" in op else 600 if op == "fp.fma" else 120
    assert not any(compare(op, format, samples, 1).findings for format in [(2, 5), (4, 3)])


@pytest.mark.parametrize("op", MEANINGS)
def test_random_arguments_of_single_and_double_precision(op):
    formats = {"fp.rem": [(5, 11)], "fp.fma": [(8, 24)], "to_fp": [(8, 24)]}.get(op, [(8, 24), (11, 53)])
    assert not any(compare(op, format, 40, 1).findings for format in formats)


def test_the_comparison_notices_a_circuit_that_breaks_ties_the_wrong_way(monkeypatch):
    right, terms = Arithmetic.round, Terms()

    def swapped(self, mode, *rest):
        return right(self, mode | {"RNE": mode["RNA"], "RNA": mode["RNE"]}, *rest)

    monkeypatch.setattr(Arithmetic, "round", swapped)
    [term] = applications(terms, "fp.add", (2, 2))
    assert {row[0] for row in wrong_rows(terms, term, every_row(term), Random(1))} == {0, 1}
