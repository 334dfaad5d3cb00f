"""Datatypes in a search: one constructor for each class that needs one, and no cycles."""

from kern.checker.models.domains import MANY, Domains
from kern.logic.sorts import DATATYPE
from kern.logic.terms import Term
from kern.prover.search.equalities import Equalities
from kern.prover.search.state import State


def check_datatypes(state: State, classes: Equalities) -> None:
    builder, terms = state.builder, state.terms
    built: dict[Term, Term] = {}
    relevant = list(state.relevant)
    for term in relevant:
        if term.op == "constructor":
            first = built.setdefault(classes.leader(term), term)
            if first.params != term.params:
                state.consider(terms.make("tester", (term,), first.params))
    domains = Domains(terms, builder.context.signature, {})
    for term in relevant:
        if term.op == "tester" and (made := built.get(classes.leader(term.args[0]))):
            state.consider(terms.rebuild(term, (made,)))
        if term.op == "tester" and state.holds(term) and term.args[0].op != "constructor":
            state.attach(term, builder.axiom("constructor", term))
        # A class that nothing inspects, of an infinite sort, can take a value of its own.
        subjects = list(term.args) if term.op in ("tester", "selector") else []
        if term.sort.kind == DATATYPE and domains.size(term.sort) < MANY:
            subjects.append(term)
        for subject in subjects:
            if classes.leader(subject) not in built:
                state.attach(subject, builder.axiom("exhaustion", subject))
    _check_cycles(state, classes, built)


def _check_cycles(state: State, classes: Equalities, built: dict[Term, Term]) -> None:
    finished: set[Term] = set()
    for start in built.values():
        path = {start: -1}  # Each constructor term on the way down, and the field being explored.
        while path:
            term = next(reversed(path))
            path[term] += 1
            if term in finished or path[term] == len(term.args):
                finished.add(term)
                del path[term]
            elif (below := built.get(classes.leader(term.args[path[term]]))) in path:
                cycle = list(path)[list(path).index(below) :]
                step = state.builder.axiom("acyclicity", *cycle, numbers=tuple(path[each] for each in cycle))
                state.add(
                    step, *(classes.explain(*link.negated.args) for link in step.clause), is_conflict=True
                )
                return
            elif below is not None:
                path[below] = -1
