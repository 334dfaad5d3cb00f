"""Z3's steps about equality. Each function gives clauses that take the premises to the conclusion."""

from collections.abc import Sequence

from kern.logic.binding import witnesses
from kern.logic.sorts import BOOL
from kern.logic.terms import Term
from kern.prover.builder import Builder, Step
from kern.prover.variables import free_variables, witnesses_of

# An operator of Z3's is at most this many of kern's deep.
_DEEPEST_TRANSLATION = 8


def chain(builder: Builder, fact: Term, premises: Sequence[Term]) -> list[Step]:
    """Symmetry and transitivity, with the premises in any order and either way round."""
    start, end = fact.args
    neighbours: dict[Term, list[tuple[Term, bool]]] = {}
    for premise in premises:
        if premise.op == "=":
            left, right = premise.args
            neighbours.setdefault(left, []).append((right, False))
            neighbours.setdefault(right, []).append((left, True))
    previous, queue = {start: (start, False)}, [start]
    for term in queue:
        for neighbour, is_turned in neighbours.get(term, ()):
            if neighbour not in previous:
                previous[neighbour] = (term, is_turned)
                queue.append(neighbour)
    if end not in previous:
        return []
    path, steps = [end], []
    while path[-1] is not start:
        before, is_turned = previous[path[-1]]
        if is_turned:
            steps.append(builder.axiom("symmetry", path[-1], before))
        path.append(before)
    return [*steps, builder.axiom("transitivity", *path[::-1])] if len(path) > 2 else steps


def congruences(builder: Builder, fact: Term, premises: Sequence[Term]) -> list[Step]:
    """Descends both sides until a premise joins them."""
    given = {premise.args for premise in premises if premise.op == "="}
    steps: list[Step] = []

    def equate(left: Term, right: Term, depth: int) -> bool:
        if left is right or (left, right) in given:
            return True
        if (right, left) in given:
            steps.append(builder.axiom("symmetry", right, left))
        elif depth > _DEEPEST_TRANSLATION or left.sort is not right.sort:
            return False
        elif left.op == "not":
            if not equate(left.negated, right.negated, depth + 1):
                return False
            steps.append(builder.axiom("congruence", left, right.negated))
        elif right.op == "not":
            if not equate(right, left, depth + 1):
                return False
            steps.append(builder.axiom("symmetry", right, left))
        elif left.sort is BOOL and (left.negated, right.negated) in given:
            return False
        elif (left.op, left.params, len(left.args)) == (right.op, right.params, len(right.args)):
            if left.op == "forall" or not all(
                equate(a, b, depth + 1) for a, b in zip(left.args, right.args, strict=True)
            ):
                return False
            steps.append(builder.axiom("congruence", left, *right.args))
        else:
            return False
        given.add((left, right))
        return True

    return steps if equate(fact.args[0], fact.args[1], 0) else []


def under_binder(builder: Builder, fact: Term, bodies: Step) -> Step | None:
    """Two quantifiers are equal, from `bodies`: their bodies are, over free variables."""
    terms = builder.terms
    first, second = (side.atom for side in fact.args)
    count, variables = len(first.params), free_variables(*bodies.clause)

    def implication(given: Term, wanted: Term) -> Step | None:
        chosen = witnesses_of(terms, wanted)
        values = {
            v: chosen[-1 - v.params[0]] if v.params[0] < count else terms.free(v.params[0] - count, v.sort)
            for v in variables
        }
        equal = builder.substitute(bodies, values)
        steps = [builder.axiom("instantiate", given, *chosen), builder.axiom("witness", chosen[0]), equal]
        return builder.derive(
            [-given, wanted], [*steps, *(s for e in equal.clause for s in builder.definition(e))]
        )

    forwards, backwards = implication(first, second), implication(second, first)
    if not forwards or not backwards:
        return None
    return builder.equivalence(
        fact, *((forwards, backwards) if first is fact.args[0] else (backwards, forwards))
    )


def skolemisation(builder: Builder, fact: Term, skolem: Term) -> Step | None:
    """A quantifier equals its body at its witnesses."""
    forwards = builder.axiom("witness", skolem)
    chosen = witnesses(builder.terms, skolem.params[0], skolem.args)
    backwards = builder.axiom("instantiate", forwards.clause[0], *chosen)
    return builder.equivalence(
        fact, *((forwards, backwards) if fact.args[0].op == "not" else (backwards, forwards))
    )
