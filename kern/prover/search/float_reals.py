"""Conversions between floats and reals in a search: both keep order, among terms and against constants."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import permutations

from kern.checker.models.operations import OPERATIONS, Undetermined, Value
from kern.logic.sorts import REAL
from kern.logic.terms import Term
from kern.prover.builder import Builder, Step
from kern.prover.search.float_axioms import literal
from kern.prover.search.state import State

Valuation = Callable[[Term], Value]


def check_reals(state: State, relevant: Sequence[Term], value: Valuation) -> None:
    values = [term for term in relevant if term.op == "fp.to_real" and value(term.args[0]).is_finite]
    roundings = [term for term in relevant if term.op == "to_fp" and term.args[1].sort is REAL]
    before = state.progress
    state.add(*_among_terms(state.builder, values, roundings, value))
    if state.progress == before:
        for term in (*values, *roundings):
            with suppress(Undetermined):
                against = _value_bounds if term.op == "fp.to_real" else _rounding_bounds
                state.add(*against(state.builder, term, value))


def _among_terms(builder: Builder, values: list[Term], roundings: list[Term], value: Valuation) -> list[Step]:
    def in_order(left: Term, right: Term) -> bool:
        return bool(OPERATIONS["fp.leq"](None, value(left), value(right)))

    steps = []
    for a, b in permutations(values, 2):
        if a.args[0].sort is b.args[0].sort and in_order(*a.args, *b.args) != (value(a) <= value(b)):
            steps.append(builder.axiom("float_order", *a.args, *b.args))
    for a, b in permutations(roundings, 2):
        is_alike = a.sort is b.sort and a.args[0] is b.args[0]
        if is_alike and value(a.args[1]) <= value(b.args[1]) and not in_order(a, b):
            steps.append(builder.axiom("rounding_order", a, b.args[1]))
    for a in roundings:
        steps += [
            builder.axiom("rounding_exact", a.args[0], *b.args) for b in values if b.args[0].sort is a.sort
        ]
    return steps


def _value_bounds(builder: Builder, term: Term, value: Valuation) -> Iterator[Step]:
    """Compares a float with its own value, and with the two floats around the one that the simplex has."""
    terms, (number,) = builder.terms, term.args
    if value(number).rational() == value(term):
        return
    rounding = terms.make("to_fp", (terms.apply("RNE"), term), number.sort.indices)
    around = [OPERATIONS["to_fp"](rounding, mode, value(term)) for mode in ("RTN", "RTP")]
    for near in (each for each in (*around, value(number)) if each.is_finite):
        constant = literal(terms, number.sort, near)
        exact = terms.equal(terms.apply("fp.to_real", constant), terms.number(near.rational(), REAL))
        yield builder.axiom("evaluate", exact)
        yield from (builder.axiom("float_order", *pair) for pair in permutations((number, constant)))


def _rounding_bounds(builder: Builder, term: Term, value: Valuation) -> Iterator[Step]:
    """Compares a real with its own value, and with the real value of the float that it has come out as."""
    terms, (mode, real) = builder.terms, term.args
    if OPERATIONS["to_fp"](term, value(mode), value(real)) == value(term):
        return
    for near in (value(real), *([value(term).rational()] if value(term).is_finite else [])):
        constant = terms.number(near, REAL)
        yield builder.axiom("rounding_order", term, constant)
        yield builder.axiom("rounding_order", terms.rebuild(term, (mode, constant)), real)
