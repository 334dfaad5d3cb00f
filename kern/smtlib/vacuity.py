"""What a query assumes, apart from its goal."""

from dataclasses import replace

from kern.logic.obligation import Obligation, split_formula
from kern.logic.terms import Term
from kern.smtlib.script import Query


def _has_premises(denied: Term) -> bool:
    if denied.op == "and":  # `(and P (not Q))` denies `P => Q` too.
        return denied.args[-1].op == "not"
    return denied.op == "not" and denied.negated.op in ("=>", "forall")


def assumptions(query: Query) -> tuple[Obligation, list[int]]:
    """The assumptions as an obligation, and the line of each. A goal `P => Q` assumes `P`."""
    goals = set(query.goals())
    found = []
    for assertion in query.assertions():
        if assertion not in goals:
            found.append((assertion.term, assertion.line))
            continue
        denied = assertion.term
        while _has_premises(denied):
            *premise, denied = split_formula(query.terms, denied)
            found += [(each, assertion.line) for each in premise]
    return replace(query.obligation(), assertions=tuple(term for term, _ in found)), [
        line for _, line in found
    ]
