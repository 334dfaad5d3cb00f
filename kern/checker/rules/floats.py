"""Floats: their circuits, and how they lie among the reals."""

from kern.checker.float_meanings import meaning
from kern.checker.rejection import require
from kern.checker.rules.registry import Clause, Context, rule
from kern.logic.sorts import REAL
from kern.logic.terms import Term, Terms


@rule
def float_circuit(context: Context, term: Term) -> Clause:
    """The bits of an operation's result are what its circuit computes, wherever the standard says."""
    return (meaning(context.terms, context.circuits, term),)


@rule
def float_commutativity(context: Context, term: Term) -> Clause:
    """The two operands of a sum or a product, fused or not, may change places."""
    require(term.op in ("fp.add", "fp.mul", "fp.fma"), "this is not a sum or a product of floats")
    mode, left, right, *rest = term.args
    return (context.terms.equal(term, context.terms.apply(term.op, mode, right, left, *rest)),)


def _not_finite(terms: Terms, *floats: Term) -> Clause:
    return tuple(terms.apply(test, each) for each in floats for test in ("fp.isNaN", "fp.isInfinite"))


@rule
def float_order(context: Context, left: Term, right: Term) -> Clause:
    """Finite floats are in the order of their real values."""
    terms = context.terms
    as_reals = terms.at_most(terms.apply("fp.to_real", left), terms.apply("fp.to_real", right))
    return (*_not_finite(terms, left, right), terms.equal(terms.apply("fp.leq", left, right), as_reals))


def _parts_of_rounding(term: Term) -> tuple[Term, ...]:
    require(term.op == "to_fp" and term.args[1].sort is REAL, "this does not round a real number")
    return term.args


@rule
def rounding_order(context: Context, rounded: Term, other: Term) -> Clause:
    """a <= b  entails  round(a) <= round(b),  in one mode and format. So neither is NaN."""
    terms, (mode, real) = context.terms, _parts_of_rounding(rounded)
    return (
        -terms.at_most(real, other),
        terms.apply("fp.leq", rounded, terms.rebuild(rounded, (mode, other))),
    )


@rule
def rounding_sign(context: Context, rounded: Term) -> Clause:
    """round(a) is negative, be it as a zero, just if a < 0."""
    terms, (_, real) = context.terms, _parts_of_rounding(rounded)
    return (terms.equal(terms.apply("fp.isNegative", rounded), terms.less(real, terms.number(0, REAL))),)


@rule
def rounding_exact(context: Context, mode: Term, value: Term) -> Clause:
    """The real value of a finite float rounds to that float, or to the other zero."""
    terms = context.terms
    rounded = terms.make("to_fp", (mode, terms.apply("fp.to_real", value)), value.sort.indices)
    return (*_not_finite(terms, value), terms.apply("fp.eq", rounded, value))
