"""The formula that says a group of recursive definitions terminates."""

from collections.abc import Mapping

from kern.checker.rejection import require
from kern.logic.binding import instantiate
from kern.logic.obligation import Signature
from kern.logic.sorts import INT
from kern.logic.symbols import Function
from kern.logic.terms import Term, Terms
from kern.logic.walk import subterms


def termination(terms: Terms, signature: Signature, measures: Mapping[Function, Term]) -> Term:
    """Every recursive call that is reached makes the measure smaller.

    `measures` has a term over the parameters of each function of one group. An Int measure must
    fall and start from at least zero; any other must step from a value to one of its parts.
    """
    for function, measure in measures.items():
        closed = terms.forall(function.domain, terms.equal(measure, measure))
        require(not closed.loose and not closed.has_free, "a measure may use only its function's parameters")
    require(len({m.sort is INT for m in measures.values()}) == 1, "the measures are of different kinds")
    return terms.all_of(
        [
            terms.forall(
                function.domain, _calls_shrink(terms, signature.definitions[function].body, before, measures)
            )
            for function, before in measures.items()
        ]
    )


def _calls_shrink(terms: Terms, body: Term, before: Term, measures: Mapping[Function, Term]) -> Term:
    def is_call(term: Term) -> bool:
        return term.op == "function" and term.params[0] in measures

    # Only terms with a recursive call inside have an entry. Nothing may be assumed of their values.
    shrinks: dict[Term, Term] = {}
    for term in subterms(body):
        needs = [
            terms.any_of(
                [*(-each for each in _guards(term, place) if each.atom not in shrinks), shrinks[arg]]
            )
            for place, arg in enumerate(term.args)
            if arg in shrinks
        ]
        if is_call(term):
            after = instantiate(terms, measures[term.params[0]], term.args)
            needs.append(
                terms.false if any(map(is_call, subterms(before, after))) else _smaller(terms, after, before)
            )
        if needs:
            shrinks[term] = terms.false if term.op == "forall" else terms.all_of(needs)
    return shrinks.get(body, terms.true)


def _guards(term: Term, place: int) -> list[Term]:
    """What holds whenever the argument at `place` is evaluated, from left to right."""
    if term.op == "ite" and place:
        return [term.args[0] if place == 1 else -term.args[0]]
    if term.op in ("and", "=>"):
        return list(term.args[:place])
    return [-arg for arg in term.args[:place]] if term.op == "or" else []


def _smaller(terms: Terms, after: Term, before: Term) -> Term:
    if before.sort is INT:
        return terms.all_of([terms.at_most(terms.number(0, INT), before), terms.less(after, before)])
    # A selector gives a part of a value only if the value has that selector's constructor.
    tests = []
    while after.op == "selector" and after is not before:
        tests.append(terms.make("tester", after.args, after.params[:1]))
        after = after.args[0]
    return terms.all_of(tests) if tests and after is before else terms.false
