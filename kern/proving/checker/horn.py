"""Having an invariant or a derivation for Horn clauses checked, and showing it."""

from collections import Counter

from kern.checker.derivations import Derived
from kern.checker.models.confirmation import remainder
from kern.checking.claims import Entry
from kern.checking.protocol import Counterexample, Invariant, Proof
from kern.checking.scripts import ScriptChecker
from kern.logic.obligation import Model, Table
from kern.logic.sorts import BOOL
from kern.logic.symbols import Function
from kern.logic.terms import Term, Terms
from kern.logic.walk import subterms
from kern.proving.checker.values import LONGEST_VALUE, show_value
from kern.smtlib.printer import show_term


def verify(checker: ScriptChecker, entry: Entry) -> Invariant | Counterexample:
    lines = [each.line for each in checker.queries[entry.claim].assertions()]
    if "model" in entry.data:
        return _invariant(checker, entry)
    steps = checker.check_derivation(entry)
    trace = {f"step {n}": _shown(step, lines[step.clause.assertion]) for n, step in enumerate(steps, 1)}
    last = lines[steps[-1].clause.assertion]
    return Counterexample(trace, (), last, last)


def _invariant(checker: ScriptChecker, entry: Entry) -> Invariant:
    evaluator, obligation = checker.check_invariant(entry), checker.obligation(entry.claim, entry.part)
    model, terms, shown = evaluator.model or Model(), obligation.terms, {}
    used = {call.params[0] for each in checker.clauses for call in (*each.body, each.head) if call}
    for function in filter(used.__contains__, obligation.signature.functions.values()):
        names = [f"arg{place + 1}" for place in range(len(function.domain))]
        meaning = model.functions.get(function, Table([], terms.false)).at(
            terms, terms.variables(function.domain)
        )
        shown[function.name + _listed(names)] = show_term(_plainly(terms, meaning), names, LONGEST_VALUE)
    count = len(obligation.assertions)
    is_evaluated = remainder(obligation, model, evaluator)[0] is None  # Then no proof was looked at.
    rules = Counter(
        ["evaluate"] * count if is_evaluated else [step[0] for step in entry.data["proof"]["steps"]]
    )
    return Invariant(shown, Proof(dict(rules.most_common()), count, count, None), checker.idleness())


def _plainly(terms: Terms, formula: Term) -> Term:
    """For printing only: with `>` in place of each denied `<=`."""
    made: dict[Term, Term] = {}
    for term in subterms(formula):
        made[term] = terms.rebuild(term, tuple(made[arg] for arg in term.args))
        if term.op == "not" and term.negated.op == "<=":
            sides = made[term.negated].args
            made[term] = terms.call(Function(">", tuple(side.sort for side in sides), BOOL), *sides)
    return made[formula]


def _listed(items: list[str]) -> str:
    return f"({', '.join(items)})" if items else ""


def _shown(step: Derived, line: int) -> str:
    fact = "false"
    if step.fact:
        predicate, args = step.fact
        fact = predicate.name + _listed(list(map(show_value, args, predicate.domain)))
    numbers = [str(number) for number in dict.fromkeys(step.premises)]
    source = f" from step{'s' if len(numbers) > 1 else ''} {', '.join(numbers)}" if numbers else ""
    # The variables that are arguments can be read off the facts.
    calls = [call for call in (*step.clause.body, step.clause.head) if call]
    hidden = set(subterms(*calls, *step.clause.constraints)) - {arg for call in calls for arg in call.args}
    others = [
        f"{name} = {show_value(value, variable.sort)}"
        for (name, variable), value in zip(step.clause.variables, step.values, strict=True)
        if variable in hidden
    ]
    return f"{fact}, by line {line}{source}" + (f", with {', '.join(others)}" if others else "")
