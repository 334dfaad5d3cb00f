"""Quantifiers, free variables and recursive definitions. `exists` is written as not-forall-not."""

from kern.checker.rejection import require
from kern.checker.rules.registry import Clause, Context, rule
from kern.checker.termination import termination
from kern.logic import binding
from kern.logic.terms import Term


@rule
def instantiate(context: Context, quantifier: Term, *values: Term) -> Clause:
    """forall x. p(x)  entails  p(t)."""
    require(quantifier.op == "forall", "this is not a forall")
    require(tuple(value.sort for value in values) == quantifier.params, "the values do not fit the variables")
    return (-quantifier, binding.instantiate(context.terms, quantifier.args[0], values))


@rule
def witness(context: Context, chosen: Term) -> Clause:
    """p(w)  entails  forall x. p(x),  where w is that quantifier's own witness against p."""
    require(chosen.op == "witness", "this is not a witness")
    terms, template = context.terms, chosen.params[0]
    quantifier = binding.instantiate(terms, template, chosen.args)
    values = binding.witnesses(terms, template, chosen.args)
    return (quantifier, -binding.instantiate(terms, quantifier.args[0], values))


@rule
def substitute(context: Context, *pairs: Term, premises: tuple[Clause, ...]) -> Clause:
    """A clause holds with any terms for its free variables. Each variable is followed by its term."""
    require(len(premises) == 1 and len(pairs) % 2 == 0, "expected one premise, and pairs of terms")
    values = dict(zip(pairs[::2], pairs[1::2], strict=True))
    return tuple(binding.substitute(context.terms, premises[0], values))


@rule
def unfold(context: Context, call: Term, *measures: Term) -> Clause:
    """The termination of f's group, by a measure for each member,  entails  f(t) = its body at t."""
    require(call.op == "function", "this is not a call")
    require(call.params[0] in context.signature.definitions, "this function has no recursive definition")
    body, group = context.signature.definitions[call.params[0]]
    require(len(measures) == len(group), "each function of the group needs a measure")
    terms = context.terms
    terminates = termination(terms, context.signature, dict(zip(group, measures, strict=True)))
    return (-terminates, terms.equal(call, binding.instantiate(terms, body, call.args)))
