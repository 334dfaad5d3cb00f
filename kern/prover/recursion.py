"""Recursive definitions: finding why they terminate, and their equations as axioms."""

from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from kern.checker.termination import termination
from kern.logic.binding import instantiate, witnesses
from kern.logic.derived import build
from kern.logic.obligation import Obligation
from kern.logic.sorts import DATATYPE, INT
from kern.logic.symbols import Function
from kern.logic.terms import Term, Terms
from kern.logic.walk import subterms
from kern.prover.builder import Builder, Step
from kern.prover.deadline import Deadline
from kern.prover.search.loop import search

_MEASURES_TRIED = 200
_ROUNDS_FOR_A_MEASURE = 100


class Recursion(NamedTuple):
    measures: dict[Function, Term]
    axioms: dict[Term, Step]  # For each function that terminates: for all arguments, it equals its body.
    endless: list[Function]


def analyse(builder: Builder, obligation: Obligation, deadline: Deadline) -> Recursion:
    terms, signature = obligation.terms, obligation.signature
    found = Recursion({}, {}, [])
    for group in dict.fromkeys(group for _, group in signature.definitions.values()):
        candidates = [list(dict.fromkeys(_measures(terms, f, signature.definitions[f].body))) for f in group]
        for measures in islice(
            (m for m in product(*candidates) if len({t.sort is INT for t in m}) == 1), _MEASURES_TRIED
        ):
            condition = termination(terms, signature, dict(zip(group, measures, strict=True)))
            if proof := search(builder, (condition,), [], deadline, _ROUNDS_FOR_A_MEASURE):
                found.measures.update(zip(group, measures, strict=True))
                for function in group:
                    found.axioms.update(_axiom(builder, obligation, function, measures, proof))
                break
        else:
            found.endless.extend(group)
    return found


def _measures(terms: Terms, function: Function, body: Term) -> Iterator[Term]:
    parameters = terms.variables(function.domain)
    yield from (each for each in parameters if each.sort is INT or each.sort.kind == DATATYPE)
    # The distance to a bound that the body tests.
    inside = list(subterms(body))
    if all(term.op != "forall" for term in inside):
        for term in inside:
            if term.op in ("<=", "=") and term.loose and term.args[0].sort is INT:
                yield from (build(terms, "-", sides) for sides in (term.args, term.args[::-1]))
    yield from (build(terms, "abs", [each]) for each in parameters if each.sort is INT)
    yield terms.number(0, INT)


def _axiom(
    builder: Builder, obligation: Obligation, function: Function, measures: tuple[Term, ...], terminates: Step
) -> dict[Term, Step]:
    terms = builder.terms
    call = terms.call(function, *terms.variables(function.domain))
    axiom = terms.forall(function.domain, terms.equal(call, obligation.signature.definitions[function].body))
    obligation.patterns[axiom] = ((call,),)
    chosen = witnesses(terms, axiom) if function.domain else []
    steps = [terminates, builder.axiom("unfold", instantiate(terms, call, chosen), *measures)]
    step = builder.derive([axiom], [*steps, *(builder.axiom("witness", each) for each in chosen[:1])])
    return {axiom: step} if step else {}
