"""The clauses that come with a float or a rounding mode as soon as a search meets it."""

from collections.abc import Iterator
from itertools import combinations

from kern.checker.float_meanings import LITERALS, is_operation
from kern.checker.models.operations import Value
from kern.logic.operators import ROUNDING_MODES
from kern.logic.sorts import REAL, ROUNDING_MODE, Sort
from kern.logic.terms import Term, Terms
from kern.prover.builder import Builder, Step

COSTLY = (
    *("fp.add", "fp.sub", "fp.mul", "fp.div", "fp.fma", "fp.sqrt", "fp.rem", "fp.roundToIntegral"),
    *("to_fp", "to_fp_unsigned", "fp.to_ubv", "fp.to_sbv"),
)


def is_of_floats(term: Term) -> bool:
    return term.sort.kind in ("FloatingPoint", "RoundingMode")


def has_cheap_circuit(term: Term) -> bool:
    if term.op == "fp.to_ieee_bv":  # Any other float is known by these very bits.
        return term.args[0].op in LITERALS
    return is_operation(term) and term.op not in COSTLY


def literal(terms: Terms, sort: Sort, value: Value) -> Term:
    """The constant with this value of the evaluator's."""
    if sort is ROUNDING_MODE:
        return terms.apply(value)
    if sort.kind == "BitVec":
        return terms.bit_vector(value, sort.width)
    fields = [(value.sign, 1), (value.exponent, value.exponent_bits), (value.fraction, value.precision - 1)]
    return terms.apply("fp", *(terms.bit_vector(*field) for field in fields))


def float_axioms(builder: Builder, term: Term) -> Iterator[Step]:
    if term.sort is ROUNDING_MODE and term.op not in ROUNDING_MODES:
        yield from filter(None, _one_mode(builder, term))
    elif term.op in ("fp.add", "fp.mul", "fp.fma") and term.args[1].id > term.args[2].id:
        yield builder.axiom("float_commutativity", term)
    elif term.op == "to_fp" and term.args[1].sort is REAL and term.args[1].op != "real":
        yield builder.axiom("rounding_sign", term)
        if term.args[1].op == "fp.to_real" and term.args[1].args[0].sort is term.sort:
            yield builder.axiom("rounding_exact", term.args[0], term.args[1].args[0])


def _one_mode(builder: Builder, term: Term) -> Iterator[Step | None]:
    """`term` is one of the five modes, and no two."""
    terms = builder.terms
    modes = list(map(terms.apply, ROUNDING_MODES))
    variable = terms.bound(0, ROUNDING_MODE)
    every = terms.forall([ROUNDING_MODE], terms.any_of([terms.equal(variable, mode) for mode in modes]))
    instance = builder.axiom("instantiate", every, term)
    cases = instance.clause[1]
    steps = [builder.axiom("evaluate", every), instance, builder.case("connective", cases, len(modes))]
    yield builder.derive(cases.args, steps)
    for one, other in combinations(modes, 2):
        steps = [
            builder.axiom("symmetry", term, one),
            builder.axiom("transitivity", one, term, other),
            builder.axiom("evaluate", -terms.equal(one, other)),
        ]
        yield builder.derive([-terms.equal(term, one), -terms.equal(term, other)], steps)
