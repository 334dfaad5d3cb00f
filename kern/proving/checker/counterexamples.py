"""A model in the contract's own names, and the place where it breaks the goal."""

from contextlib import suppress
from typing import TYPE_CHECKING

from kern.checker.models.confirmation import validate
from kern.checker.models.evaluator import Evaluator
from kern.checker.models.operations import Undetermined
from kern.logic.obligation import Model, Obligation, conjuncts, split_formula
from kern.logic.symbols import Function
from kern.logic.terms import Term
from kern.logic.transport import read_model
from kern.logic.walk import subterms
from kern.proving.checker.values import LONGEST_VALUE, show_table, show_value
from kern.smtlib.printer import show_term

if TYPE_CHECKING:  # A Python contract has no use for the reader of scripts.
    from kern.smtlib.script import Query


def unconfirmed(obligation: Obligation, model: object) -> Evaluator:
    """For a model that is well-formed, but may not satisfy the obligation."""
    validate(obligation, read := read_model(model, obligation))
    return Evaluator(obligation.terms, obligation.signature, read)


def named_values(obligation: Obligation, evaluator: Evaluator) -> dict[str, str]:
    """The symbols that the assertions use, as declared, and then the variables of outer quantifiers."""
    terms, signature = obligation.terms, obligation.signature
    parts = [part for assertion in obligation.assertions for part in conjuncts(terms, assertion)]
    used = list(subterms(*parts, *(body for body, _ in signature.definitions.values())))
    functions = {term.params[0] for term in used if term.op == "function"} - signature.definitions.keys()
    shown = {}
    for name, function in signature.functions.items():
        if function in functions:
            shown[name] = _show_function(function, obligation, evaluator.model or Model(), evaluator)
    for witness in sorted((term for term in used if term.op == "witness"), key=lambda term: term.id):
        quantifier, position = witness.params
        name = terms.variable_names[quantifier][position]
        while name in shown or name in signature.functions:
            name += "'"
        shown[name] = show_value(evaluator.value(witness), witness.sort)
    return shown


def _show_function(function: Function, obligation: Obligation, model: Model, evaluator: Evaluator) -> str:
    if function in model.arrays:
        return f"[index -> {show_term(model.arrays[function], ['index'], LONGEST_VALUE)}]"
    if not function.domain:
        return show_value(evaluator.value(obligation.terms.call(function)), function.range)
    rows, body = model.functions.get(function, ([], evaluator.domains.default(function.range)))
    listed = {tuple(map(evaluator.value, args)): evaluator.value(value) for args, value in reversed(rows)}
    if body.loose:
        parameters = [f"arg{place + 1}" for place in range(len(function.domain))]
        otherwise = show_term(body, parameters, LONGEST_VALUE)
    else:
        otherwise = show_value(evaluator.value(body), function.range)
    return show_table(listed, function.domain, function.range, otherwise)


def open_choices(evaluator: Evaluator) -> list[str]:
    """What the model chose where the standard leaves a value open, as in a division by zero."""
    described = []
    for term, values, chosen in evaluator.chosen:
        name = term.params[0].selectors[term.params[1]] if term.op == "selector" else term.op
        args = " ".join(show_value(value, arg.sort) for value, arg in zip(values, term.args, strict=True))
        described.append(f"({name} {args}) = {show_value(chosen, term.sort)}")
    return described


def broken_goal(query: "Query", evaluator: Evaluator) -> tuple[int | None, int | None]:
    """The line of the goal, and of the first of its conjuncts that fails."""
    goals = query.goals()
    if not goals:
        return None, None
    goal = goals[-1]
    line, denied = goal.line, goal.term
    with suppress(Undetermined):
        while denied.op == "not" and denied.negated.op in ("=>", "forall", "and"):
            if denied.negated.op == "and":
                failing: Term = next(arg for arg in denied.negated.args if not evaluator.value(arg))
                line, denied = goal.conjunct_lines.get(failing, line), -failing
            else:
                denied = split_formula(query.terms, denied)[-1]
    return goal.line, line
