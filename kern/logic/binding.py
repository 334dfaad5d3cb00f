"""Substitution, which never captures a variable and never changes a sort."""

from collections.abc import Callable, Mapping, Sequence

from kern.logic.errors import IllFormed
from kern.logic.terms import Term, Terms
from kern.logic.walk import postorder


def _replace_loose(terms: Terms, root: Term, replace: Callable[[Term, int], Term]) -> Term:
    """`root` with `replace(variable, depth)` for each loose variable, `depth` binders down."""
    done: dict[tuple[Term, int], Term] = {}

    def inside(node: tuple[Term, int]) -> list[tuple[Term, int]]:
        term, depth = node
        if not term.loose or max(index for index, _ in term.loose) < depth:
            done[node] = term
            return []
        inner = depth + len(term.params) if term.op == "forall" else depth
        return [(arg, inner) for arg in term.args]

    for node in postorder([(root, 0)], inside):
        if node not in done:
            term, depth = node
            if term.op == "bound":
                done[node] = replace(term, depth)
            else:
                inner = depth + len(term.params) if term.op == "forall" else depth
                done[node] = terms.rebuild(term, tuple([done[arg, inner] for arg in term.args]))
    return done[root, 0]


def shift(terms: Terms, term: Term, binders: int) -> Term:
    """`term` as it reads under `binders` more variables."""
    if not binders or not term.loose:
        return term
    return _replace_loose(terms, term, lambda old, _: terms.bound(old.params[0] + binders, old.sort))


def instantiate(terms: Terms, body: Term, values: Sequence[Term]) -> Term:
    """The body of a binder, with `values` for its variables, in the binder's order."""

    def replace(variable: Term, depth: int) -> Term:
        index = variable.params[0] - depth
        if index >= len(values):
            return terms.bound(variable.params[0] - len(values), variable.sort)
        return shift(terms, _same_sort(variable, values[-1 - index]), depth)

    return _replace_loose(terms, body, replace)


def substitute(terms: Terms, roots: Sequence[Term], values: Mapping[Term, Term]) -> list[Term]:
    """`roots` with closed `values` for free variables, all at once."""
    for variable, value in values.items():
        if variable.op != "free" or _same_sort(variable, value).loose:
            raise IllFormed("only a free variable can be replaced, and only by a closed term")
    done = dict(values)
    for term in postorder(roots, lambda term: [arg for arg in term.args if arg.has_free]):
        if term.args and term.has_free:
            done[term] = terms.rebuild(term, tuple([done.get(arg, arg) for arg in term.args]))
    return [done.get(root, root) for root in roots]


def abstract(terms: Terms, body: Term, variables: Sequence[Term]) -> Term:
    """The closed `body` as the body of a binder that takes the place of these free variables."""
    index_of = {variable: index for index, variable in enumerate(reversed(variables))}

    def inside(node: tuple[Term, int]) -> list[tuple[Term, int]]:
        term, depth = node
        inner = depth + len(term.params) if term.op == "forall" else depth
        return [(arg, inner) for arg in term.args] if term.has_free else []

    done: dict[tuple[Term, int], Term] = {}
    for node in postorder([(body, 0)], inside):
        term, depth = node
        if term in index_of:
            done[node] = terms.bound(depth + index_of[term], term.sort)
        elif term.has_free:
            done[node] = terms.rebuild(term, tuple(done[arg] for arg in inside(node)))
        else:
            done[node] = term
    return done[body, 0]


def witnesses(terms: Terms, template: Term, args: tuple[Term, ...] = ()) -> list[Term]:
    """Values that falsify the quantifier `template` if any do, given `args` for its loose variables."""
    return [terms.make("witness", args, (template, place)) for place in range(len(template.params))]


def _same_sort(variable: Term, value: Term) -> Term:
    if value.sort is not variable.sort:
        raise IllFormed(f"a term of sort {value.sort} cannot stand for a variable of sort {variable.sort}")
    return value
