"""The one place that decides what counts as proved.

A proof is `{"terms": table, "steps": [step...]}`. A step is `[rule, terms, premises, numbers]`,
with empty lists at the end left out: its terms are rows of the table, and its premises are
earlier steps, counted from 1.
"""

from collections import Counter
from functools import cache
from inspect import signature
from typing import Any, NamedTuple

from kern.checker.rejection import Rejected, require
from kern.checker.rules import RULES, Clause, Context
from kern.checker.rules.registry import Numbers
from kern.logic.errors import IllFormed
from kern.logic.obligation import Obligation
from kern.logic.sorts import BOOL
from kern.logic.table import TableReader, expect, read_number
from kern.logic.terms import Term

_LEFT_OUT: list[Any] = [[]] * 4


class Proved(NamedTuple):
    rules: Counter[str]  # How many steps used each rule.
    premises: list[Term]
    clauses: list[Clause]


def check_proof(obligation: Obligation, proof: object) -> Proved:
    """Returns only if the assertions have no model. Raises `Rejected` otherwise."""
    context = Context(obligation)
    try:
        fields = expect(proof, dict)
        table = TableReader(obligation.terms, obligation.signature, fields.get("terms"))
        steps = expect(fields.get("steps"), list)
    except IllFormed as problem:
        raise Rejected(f"the proof is malformed: {problem}") from None
    clauses: list[Clause] = []
    for number, step in enumerate(steps, 1):
        try:
            clauses.append(_check_step(context, table, clauses, step))
        except (Rejected, IllFormed) as problem:
            name = (
                f" ({step[0][:40]})" if isinstance(step, list) and step and isinstance(step[0], str) else ""
            )
            raise Rejected(f"step {number}{name}: {problem}") from None
    require(clauses and not clauses[-1], "the proof does not end in the empty clause")
    premises = [clause[0] for step, clause in zip(steps, clauses, strict=True) if step[0] == "assume"]
    return Proved(Counter(step[0] for step in steps), premises, clauses)


def _check_step(context: Context, table: TableReader, clauses: list[Clause], step: Any) -> Clause:
    if type(step) is not list or not 1 <= len(step) <= 4:
        raise Rejected("this is not a step")
    name, references, earlier, numbers = step + _LEFT_OUT[len(step) :]
    if expect(name, str) not in RULES:
        raise Rejected("there is no such rule")
    premises = []
    for number in () if earlier == [] else expect(earlier, list):
        if type(number) is not int or not 0 < number <= len(clauses):
            raise Rejected("a premise is not an earlier step")
        premises.append(clauses[number - 1])
    read = () if numbers == [] else tuple(map(read_number, expect(numbers, list)))
    return apply_rule(context, name, table.terms(references), tuple(premises), read)


def apply_rule(
    context: Context, name: str, terms: tuple[Term, ...], premises: tuple[Clause, ...], numbers: Numbers
) -> Clause:
    """The clause that a step derives. Raises `Rejected` or `IllFormed`."""
    if not _fits(name, len(terms), bool(premises), bool(numbers)):
        raise Rejected("the arguments do not fit this rule")
    keywords: dict[str, Any] = {}
    if premises:
        keywords["premises"] = premises
    if numbers:
        keywords["numbers"] = numbers
    clause = RULES[name](context, *terms, **keywords)
    for term in terms if name != "unfold" else ():  # Its measures may use the function's bound parameters.
        if term.loose:
            raise Rejected("an argument has a bound variable outside its quantifier")
    for literal in clause:
        if literal.loose or literal.sort is not BOOL:
            raise Rejected("a literal is not a closed formula")
    return clause


@cache
def _fits(name: str, terms: int, premises: bool, numbers: bool) -> bool:
    keywords = {key: () for key, given in [("premises", premises), ("numbers", numbers)] if given}
    try:
        signature(RULES[name]).bind(None, *[None] * terms, **keywords)
    except TypeError:
        return False
    return True
