"""The shape of a goal: the goal with the subterms that do not matter replaced by variables.

A shape is small, and is proved once for all the goals that share it.
"""

from heapq import heappop, heappush

from kern.checker.rules import Clause
from kern.logic.terms import Term, Terms
from kern.logic.walk import postorder

_CONSTANTS = frozenset(["true", "int", "real", "bv", "string"])
# Rewriting looks through any depth of these.
_POLYNOMIAL = frozenset(["+", "*", "to_real", "div", "mod", "/"])


def shape_of(
    terms: Terms, goal: Clause, depth: int, cut_shared: bool, cut_numbers: bool
) -> tuple[Clause, dict[Term, Term]]:
    """The shape, and the terms that its variables stand for.

    What lies `depth` operators down is cut, and with `cut_shared` whatever two sides have in common.
    """
    expanded = _to_expand(goal, depth, cut_shared)
    if cut_numbers:
        expanded = {term for term in expanded if term.op not in ("int", "real", "bv")}
    shapes: dict[Term, Term] = {}
    values: dict[Term, Term] = {}
    for term in postorder(goal, lambda term: term.args if term.op == "not" or term in expanded else ()):
        if term.op == "not" or term in expanded:
            shapes[term] = terms.rebuild(term, tuple([shapes[arg] for arg in term.args]))
        else:
            shapes[term] = terms.free(len(values), term.sort)
            values[shapes[term]] = term
    return tuple([shapes[literal] for literal in goal]), values


def _to_expand(goal: Clause, depth: int, cut_shared: bool) -> set[Term]:
    # Taking the greatest id first meets each term after every term that holds it.
    reached: dict[Term, list[int]] = {}  # The least depth, and the side: -1 if more than one.
    queue: list[tuple[int, Term]] = []

    def reach(term: Term, level: int, side: int) -> None:
        term = term.atom
        if term not in reached:
            reached[term] = [level, side]
            heappush(queue, (-term.id, term))
        else:
            known = reached[term]
            known[:] = min(known[0], level), side if known[1] == side else -1

    for place, literal in enumerate(goal):
        reach(literal, -1 if literal.atom.op == "=" else 0, 3 * place)
    expanded = set()
    while queue:
        term = heappop(queue)[1]
        level, side = reached[term]
        if not term.args and term.op in ("function", "free", "witness", "element"):
            continue
        # A variable cannot stand for a term that depends on a binder around it.
        is_free_of_cost = term.op in _POLYNOMIAL or bool(term.loose)
        is_too_deep = level >= depth and not is_free_of_cost
        is_shared = cut_shared and side < 0 and not term.loose and not _is_worth_seeing(term, level)
        # If its arguments are all in the shape anyway, how it relates to them is likely to matter.
        if (is_too_deep or is_shared) and not all(arg.atom in reached for arg in term.args):
            continue
        expanded.add(term)
        for place, arg in enumerate(term.args):
            reach(arg, level + (not is_free_of_cost), side + 1 + place if level < 0 <= side else side)
    return expanded


def _is_worth_seeing(term: Term, level: int) -> bool:
    """Kept even if shared: a multiple of a term, or one of the goal's own equations with a constant."""
    is_scaled = term.op == "to_real" or (term.op == "*" and term.args[0].op in _CONSTANTS)
    return is_scaled or (level < 0 and term.args[1].op in _CONSTANTS)
