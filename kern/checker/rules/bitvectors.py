"""Bit-vectors: their circuits, their ring, and their values as integers."""

from kern.checker.circuits import is_predicate
from kern.checker.polynomials import combine, modulus_of
from kern.checker.rejection import require
from kern.checker.rules.registry import Clause, Context, Numbers, choice, rule
from kern.logic.sorts import INT
from kern.logic.terms import Term


@rule
def blast(context: Context, predicate: Term, *, numbers: Numbers) -> Clause:
    """A predicate on bit-vectors entails its circuit, and the circuit entails the predicate."""
    require(is_predicate(predicate), "this is not a predicate on bit-vectors")
    circuit = context.circuits.formula(predicate)
    return (-predicate, circuit) if choice(numbers, 2) == 0 else (predicate, -circuit)


@rule
def modular(context: Context, goal: Term, *given: Term, numbers: Numbers) -> Clause:
    """Equations entail any sum of whole multiples of them, modulo 2^width."""
    for equation in (goal, *given):
        require(equation.op == "=" and is_predicate(equation), "this is not an equation of bit-vectors")
        require(equation.args[0].sort is goal.args[0].sort, "the widths differ")
    require(len(numbers) == len(given), "each equation needs a coefficient")
    require(all(isinstance(number, int) for number in numbers), "a coefficient is not whole")
    sides = [context.polynomials.difference(*equation.args) for equation in (goal, *given)]
    rest = combine(zip((-1, *numbers), sides, strict=True), modulus_of(goal.args[0]))
    require(not rest, "the sum is not the goal")
    return (*(-equation for equation in given), goal)


@rule
def positional(context: Context, word: Term) -> Clause:
    """The value of a bit-vector is the sum of the weights of its set bits."""
    terms = context.terms
    value, zero = terms.apply("ubv_to_int", word), terms.number(0, INT)
    weights = [
        terms.apply("ite", terms.make("bit", (word,), (place,)), terms.number(1 << place, INT), zero)
        for place in range(word.sort.width)
    ]
    return (terms.equal(value, terms.apply("+", zero, *weights)),)


@rule
def wrap(context: Context, word: Term) -> Clause:
    """The value of int_to_bv(n) is n modulo 2^width."""
    require(word.op == "int_to_bv", "this is not an int_to_bv")
    terms = context.terms
    wrapped = terms.apply("mod", word.args[0], terms.number(modulus_of(word), INT))
    return (terms.equal(terms.apply("ubv_to_int", word), wrapped),)
