"""Premises, resolution, and what the connectives mean."""

from itertools import combinations

from kern.checker.rejection import Rejected, require
from kern.checker.rules.registry import Clause, Context, Numbers, choice, rule
from kern.logic.sorts import BOOL
from kern.logic.terms import Term


@rule
def assume(context: Context, formula: Term) -> Clause:
    """An assertion that is live at this check-sat."""
    require(formula in context.assertions, "this premise is not an assertion of the contract")
    return (formula,)


@rule
def resolve(context: Context, *literals: Term, premises: tuple[Clause, ...] = ()) -> Clause:
    """With `literals` false, each premise in turn forces one more literal, until one is false."""
    false = {context.terms.false, *literals}
    for premise in premises:
        forced = None
        for literal in premise:
            if literal not in false and literal is not forced:
                if forced is not None:
                    raise Rejected("a premise has two literals that are not yet false")
                forced = literal
        if forced is None:
            return literals
        false.add(forced.negated)
    require(any(-literal in false for literal in literals), "the premises lead to no conflict")
    return literals


@rule
def modus_ponens(context: Context, given: Term, derived: Term) -> Clause:
    """p, p = q  entail  q."""
    return (-given, -context.terms.equal(given, derived), derived)


def defining_clauses(formula: Term) -> list[Clause]:
    """What ties a connective of fixed arity to its arguments."""
    if formula.op == "=>":
        p, q = formula.args
        return [(-formula, -p, q), (formula, p), (formula, -q)]
    if formula.op == "=" and formula.args[0].sort is BOOL:
        p, q = formula.args
        return [(-formula, -p, q), (-formula, p, -q), (formula, p, q), (formula, -p, -q)]
    if formula.op == "ite" and formula.sort is BOOL:
        c, p, q = formula.args
        return [(-formula, -c, p), (-formula, c, q), (formula, -c, -p), (formula, c, -q)]
    return []


@rule
def connective(context: Context, formula: Term, *, numbers: Numbers) -> Clause:
    """One defining clause of `and`, `or`, `=>`, or of `=` or `ite` on formulas."""
    args = formula.args
    if formula.op == "and":
        case = choice(numbers, len(args) + 1)
        return (-formula, args[case]) if case < len(args) else (formula, *[arg.negated for arg in args])
    if formula.op == "or":
        case = choice(numbers, len(args) + 1)
        return (formula, -args[case]) if case < len(args) else (-formula, *args)
    clauses = defining_clauses(formula)
    require(clauses, "this is not a connective")
    return clauses[choice(numbers, len(clauses))]


@rule
def branch(context: Context, term: Term, *, numbers: Numbers) -> Clause:
    """c  entails  ite(c, a, b) = a,  and  not c  entails  ite(c, a, b) = b."""
    require(term.op == "ite", "this is not an ite")
    condition, then, otherwise = term.args
    if choice(numbers, 2) == 0:
        return (-condition, context.terms.equal(term, then))
    return (condition, context.terms.equal(term, otherwise))


@rule
def distinct_pair(context: Context, formula: Term, *, numbers: Numbers) -> Clause:
    """distinct(t0, ..., tn)  entails  ti != tj,  where i != j."""
    require(formula.op == "distinct", "this is not a distinct")
    first, second = choice(numbers[:1], len(formula.args)), choice(numbers[1:], len(formula.args))
    require(first != second, "the two positions are the same")
    return (-formula, -context.terms.equal(formula.args[first], formula.args[second]))


@rule
def distinct_all(context: Context, formula: Term) -> Clause:
    """ti != tj for all i < j  entail  distinct(t0, ..., tn)."""
    require(formula.op == "distinct", "this is not a distinct")
    return (formula, *(context.terms.equal(a, b) for a, b in combinations(formula.args, 2)))
