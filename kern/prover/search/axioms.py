"""The clauses that come with a term as soon as a search meets it."""

from collections.abc import Iterator
from itertools import combinations

from kern.checker.circuits import is_predicate
from kern.checker.models.operations import Undetermined
from kern.checker.polynomials import combine, modulus_of
from kern.checker.rules import Clause
from kern.logic.terms import Term
from kern.prover.builder import Builder, Step
from kern.prover.search.float_axioms import float_axioms
from kern.prover.search.words import integer_axioms


def axioms_of(builder: Builder, term: Term, words_as_integers: bool) -> Iterator[Step]:
    terms, args = builder.terms, term.args
    if words_as_integers:
        yield from integer_axioms(builder, term)
    yield from float_axioms(builder, term)
    match term.op:
        case "=" if args[0] is args[1]:
            yield builder.axiom("reflexivity", args[0])
        case "=" if args[0].sort.kind == "BitVec":
            if not builder.context.polynomials.difference(*args):
                yield builder.axiom("polynomial", *args)
        case "ite" if term.sort.kind != "BitVec":
            yield from (builder.case("branch", term, case) for case in (0, 1))
        case "distinct":
            pairs = combinations(range(len(args)), 2)
            yield from (builder.axiom("distinct_pair", term, numbers=pair) for pair in pairs)
            yield builder.axiom("distinct_all", term)
        case "div" | "mod":
            yield from (builder.axiom("euclidean", *args, numbers=(case,)) for case in range(4))
        case "/" if args[1].op != "real":
            yield builder.axiom("division", *args)
        case "to_int":
            yield from (builder.case("floor", args[0], case) for case in (0, 1))
        case "ubv_to_int" if not words_as_integers:
            yield builder.axiom("positional", args[0])
        case "int_to_bv":
            yield builder.axiom("wrap", term)
        case "store":
            yield builder.axiom("read_written", term)
        case "constructor":
            yield builder.axiom("tester", terms.make("tester", (term,), term.params))
            yield from (builder.case("selector", term, place) for place in range(len(args)))
        case "tester" if args[0].op == "constructor":
            yield builder.axiom("tester", term)


def evaluated(builder: Builder, atom: Term) -> Step | None:
    """`atom` or its negation, if it holds no unknowns."""
    try:
        return builder.axiom("evaluate", atom if builder.context.evaluator.value(atom) else -atom)
    except Undetermined:
        return None


def ring_steps(builder: Builder, goal: Clause) -> list[Step]:
    """Steps from a denied equation of bit-vectors in `goal` to an affirmed one that is its multiple."""
    equations = [each for each in goal if each.atom.op == "=" and is_predicate(each.atom)]
    difference, steps = builder.context.polynomials.difference, []
    for wanted in (each for each in equations if each.op == "="):
        target, modulus = difference(*wanted.args), modulus_of(wanted.args[0])
        for given in (each.negated for each in equations if each.op == "not"):
            if given.args[0].sort is wanted.args[0].sort:
                source = difference(*given.args)
                odd = [(monomial, int(c)) for monomial, c in source.items() if c % 2]
                factors = [target.get(m, 0) * pow(c, -1, modulus) % modulus for m, c in odd[:1]] or [1, -1]
                fitting = [n for n in factors if not combine([(-1, target), (n, source)], modulus)]
                steps += [builder.axiom("modular", wanted, given, numbers=(n,)) for n in fitting]
    return steps
