"""Equality, and the evaluation of terms that hold no unknowns."""

from itertools import pairwise

from kern.checker.models.operations import Undetermined
from kern.checker.rejection import Rejected, require
from kern.checker.rules.registry import Clause, Context, rule
from kern.logic.sorts import BOOL
from kern.logic.terms import Term


@rule
def reflexivity(context: Context, term: Term) -> Clause:
    """t = t."""
    return (context.terms.equal(term, term),)


@rule
def symmetry(context: Context, left: Term, right: Term) -> Clause:
    """a = b  entails  b = a."""
    return (-context.terms.equal(left, right), context.terms.equal(right, left))


@rule
def transitivity(context: Context, first: Term, *chain: Term) -> Clause:
    """t0 = t1, ..., tn-1 = tn  entail  t0 = tn."""
    require(chain, "the chain has no link")
    links = [-context.terms.equal(a, b) for a, b in pairwise((first, *chain))]
    return (*links, context.terms.equal(first, chain[-1]))


@rule
def congruence(context: Context, term: Term, *args: Term) -> Clause:
    """a1 = b1, ..., an = bn  entail  f(a1, ..., an) = f(b1, ..., bn). Equal pairs are left out."""
    require(term.op != "forall", "a quantifier is not a function")
    require(len(args) == len(term.args), "the number of arguments differs")
    terms = context.terms
    pairs = [-terms.equal(a, b) for a, b in zip(term.args, args, strict=True) if a is not b]
    return (*pairs, terms.equal(term, terms.rebuild(term, args)))


@rule
def evaluate(context: Context, formula: Term) -> Clause:
    """A formula that computes to true with no help from a model."""
    require(formula.sort is BOOL and not formula.loose, "this is not a closed formula")
    try:
        require(context.evaluator.value(formula), "the formula is false")
    except Undetermined as reason:
        raise Rejected(str(reason)) from None
    return (formula,)
