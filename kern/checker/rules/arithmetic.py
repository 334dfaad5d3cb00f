"""Integer and real arithmetic."""

from kern.checker.polynomials import Bound, combine
from kern.checker.rejection import require
from kern.checker.rules.registry import Clause, Context, Numbers, choice, rule
from kern.logic.sorts import INT, REAL
from kern.logic.terms import Term


def is_bound(literal: Term) -> bool:
    return literal.atom.op == "<=" or (literal.op == "=" and literal.args[0].sort in (INT, REAL))


def bound_of(context: Context, literal: Term, backwards: bool) -> Bound:
    """What a literal says. An equation is a bound forwards and another backwards."""
    require(is_bound(literal), "a literal is not a bound or an equation")
    require(literal.op == "=" or not backwards, "an inequality has a negative coefficient")
    left, right = literal.atom.args
    if literal.op == "not" or backwards:
        left, right = right, left
    return context.polynomials.bound(left, right, strict=literal.op == "not")


@rule
def farkas(context: Context, *literals: Term, numbers: Numbers) -> Clause:
    """Bounds whose weighted sum is a false statement about numbers cannot all hold."""
    require(len(numbers) == len(literals) and all(numbers), "each literal needs a nonzero coefficient")
    weighted = [
        (-n if n < 0 else n, bound_of(context, literal, backwards=n < 0))
        for n, literal in zip(numbers, literals, strict=True)
    ]
    require(not combine((weight, bound.unknowns) for weight, bound in weighted), "the unknowns do not cancel")
    constant = sum(weight * bound.constant for weight, bound in weighted)
    strict = any(bound.strict for _, bound in weighted)
    require(constant > 0 or (strict and constant == 0), "the sum is no contradiction")
    return tuple([literal.negated for literal in literals])


@rule
def polynomial(context: Context, left: Term, right: Term) -> Clause:
    """Terms with the same normal form are equal. On bit-vectors the form is modulo 2^width."""
    equation = context.terms.equal(left, right)
    require(not context.polynomials.difference(left, right), "the normal forms differ")
    return (equation,)


@rule
def antisymmetry(context: Context, left: Term, right: Term) -> Clause:
    """a <= b, b <= a  entail  a = b."""
    terms = context.terms
    return (-terms.at_most(left, right), -terms.at_most(right, left), terms.equal(left, right))


@rule
def euclidean(context: Context, dividend: Term, divisor: Term, *, numbers: Numbers) -> Clause:
    """b != 0  entails  a = b * div(a, b) + mod(a, b)  and  0 <= mod(a, b) < |b|."""
    terms = context.terms
    quotient, remainder = terms.apply("div", dividend, divisor), terms.apply("mod", dividend, divisor)
    zero = terms.number(0, INT)
    whole = terms.apply("+", terms.apply("*", divisor, quotient), remainder)
    return [
        (terms.equal(divisor, zero), terms.equal(dividend, whole)),
        (terms.equal(divisor, zero), terms.at_most(zero, remainder)),
        (terms.at_most(divisor, zero), terms.less(remainder, divisor)),
        (terms.at_most(zero, divisor), terms.less(terms.apply("+", remainder, divisor), zero)),
    ][choice(numbers, 4)]


@rule
def division(context: Context, dividend: Term, divisor: Term) -> Clause:
    """b != 0  entails  b * (a / b) = a."""
    terms = context.terms
    restored = terms.apply("*", divisor, terms.apply("/", dividend, divisor))
    return (terms.equal(divisor, terms.number(0, REAL)), terms.equal(restored, dividend))


@rule
def floor(context: Context, real: Term, *, numbers: Numbers) -> Clause:
    """to_int(x) <= x < to_int(x) + 1."""
    terms = context.terms
    whole = terms.apply("to_real", terms.apply("to_int", real))
    if choice(numbers, 2) == 0:
        return (terms.at_most(whole, real),)
    return (terms.less(real, terms.apply("+", whole, terms.number(1, REAL))),)


@rule
def product(context: Context, left: Term, right: Term, *, numbers: Numbers) -> Clause:
    """0 <= a, 0 <= b  entail  0 <= a * b,  and likewise with <."""
    terms = context.terms
    multiplied = terms.apply("*", left, right)
    above, zero = (terms.at_most, terms.less)[choice(numbers, 2)], terms.number(0, multiplied.sort)
    return (-above(zero, left), -above(zero, right), above(zero, multiplied))
