"""Moving between free variables and bound ones."""

from kern.logic.binding import abstract, instantiate, witnesses
from kern.logic.terms import Term, Terms
from kern.logic.walk import postorder


def free_variables(*roots: Term) -> list[Term]:
    inside = postorder(roots, lambda term: [arg for arg in term.args if arg.has_free])
    return [term for term in inside if term.op == "free"]


def replace_loose(terms: Terms, term: Term, values: dict[int, Term]) -> Term:
    """`values` has a term for each loose index of `term`."""
    if not term.loose:
        return term
    indices = range(max(index for index, _ in term.loose), -1, -1)
    return instantiate(terms, term, [values.get(index, terms.true) for index in indices])


def close(terms: Terms, term: Term) -> Term:
    """`term` with the free variable of the same number for each loose one."""
    return replace_loose(terms, term, {index: terms.free(index, sort) for index, sort in term.loose})


def witnesses_of(terms: Terms, quantifier: Term) -> list[Term]:
    """Like `witnesses`, for a quantifier that may have free variables."""
    variables = free_variables(quantifier)
    return witnesses(terms, abstract(terms, quantifier, variables), tuple(variables))


def array_difference(terms: Terms, left: Term, right: Term) -> Term:
    """An index at which two arrays differ, if they do."""
    index = terms.bound(0, left.sort.args[0])
    reads = [terms.apply("select", terms.bound(place, left.sort), index) for place in (2, 1)]
    return witnesses(terms, terms.forall([index.sort], terms.equal(*reads)), (left, right))[0]
