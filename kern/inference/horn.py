"""Candidates from Z3's Spacer, which solves the loops as Horn clauses over their ints and bools."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress

from kern.il.conditions import Round
from kern.il.formulas import Formulas, constant, whole
from kern.inference import phrases
from kern.inference.houdini import Candidates
from kern.inference.sites import Site
from kern.logic.binding import abstract, instantiate
from kern.logic.errors import IllFormed
from kern.logic.obligation import Obligation, Signature
from kern.logic.sorts import BOOL, INT
from kern.logic.terms import Term
from kern.logic.walk import postorder
from kern.prover.deadline import Deadline
from kern.prover.z3.api import Z3Error
from kern.prover.z3.reader import Foreign
from kern.prover.z3.solver import Configuration, Solver
from kern.python.termination import AT_END, AT_ENTRY, AT_HEAD

# Else its answer is in terms of the predicates that it made, with quantifiers.
_AS_GIVEN = dict.fromkeys(("fp.xform.inline_linear", "fp.xform.inline_eager", "fp.xform.slice"), "false")
_SPACERS = [
    Configuration("HORN", False, _AS_GIVEN | {"fp.spacer.global": each}) for each in ("false", "true")
]
_EFFORT = 600_000


class Horn:
    def __init__(self, f: Formulas, sites: list[Site], known: Candidates) -> None:
        self._f, self._known = f, [each for each in known if not each.has_quantifier]
        self._parameters: dict[Site, list[str]] = {}
        self._states: dict[Round, tuple[Site, list[list[Term]]]] = {}  # At each moment.
        for site in sites:
            vocabulary = site.vocabulary
            flags = [each for each in vocabulary.flags if not each.is_partial]
            texts = [each.text for each in (*vocabulary.with_starts(vocabulary.total_numbers()), *flags)]
            terms = {
                (text, round, moment): site.term(text, cut, moment)
                for text in texts
                for round, cut in site.cuts.items()
                for moment in (AT_ENTRY, AT_HEAD, AT_END)
            }
            unread = {text for (text, _, _), term in terms.items() if term is None}
            kept = self._parameters[site] = [each for each in texts if each not in unread]
            for round in site.cuts:
                self._states[round] = site, [[terms[e, round, n] or f.zero for e in kept] for n in range(3)]

    def _holds(self, site: Site, is_entered: Term, values: list[Term]) -> Term:
        """It always holds of a loop that is not entered, so that every clause can rely on it."""
        return self._f.apply(site, "invariant", [is_entered, *values], BOOL)

    def _clause(self, reached: Term, begun: float, head: Term) -> Term:
        f, rounds = self._f, [each for each in self._states if each.rank <= begun]
        calls = [self._holds(self._states[e][0], e.entered, self._states[e][1][AT_HEAD]) for e in rounds]
        known = [each.instances[e].assumed for each in self._known for e in rounds if e in each.instances]
        return _universal(f, [*calls, *known, reached], head, {*calls, head})

    def candidates(self, goal: Term, budget: Deadline) -> Iterator[tuple[Site, str]]:
        f, clauses = self._f, [self._clause(goal, float("inf"), self._f.false)]
        for round, (site, states) in self._states.items():
            clauses.append(
                self._clause(round.entered, round.rank - 1, self._holds(site, f.true, states[AT_ENTRY]))
            )
            clauses.append(
                self._clause(round.repeats, round.last_inner, self._holds(site, f.true, states[AT_END]))
            )
        variables = {site: [f.variable() for _ in texts] for site, texts in self._parameters.items()}
        for site, free in variables.items():
            clauses.append(_universal(f, [], call := self._holds(site, f.false, free), {call}))
        for configuration in _SPACERS:
            obligation = Obligation(f.terms, Signature(), tuple(clauses))
            with closing(Solver(obligation, configuration)) as solver, suppress(Z3Error, Foreign, IllFormed):
                answer = solver.check(clauses, budget.within(budget.remaining / 2, _EFFORT))
                budget.check(solver.effort_spent())
                tables = solver.model().read().functions if answer == "sat" else {}
                for site, free in variables.items():
                    if table := tables.get(self._holds(site, f.true, free).params[0]):
                        body = instantiate(f.terms, table.otherwise, [entered := f.variable(BOOL), *free])
                        texts = dict(zip(free, self._parameters[site], strict=True))
                        for each in _conjuncts(f.substitute(body, {entered: f.true})):
                            yield site, _text(each, texts)
                if answer != "unknown":
                    return


def _universal(f: Formulas, body: list[Term], head: Term, predicates: set[Term]) -> Term:
    """With a variable for each part that is no linear arithmetic."""

    def is_opaque(term: Term) -> bool:
        is_linear = term.op not in ("*", "div", "mod", "/") or constant(term.args[term.op != "*"]) is not None
        return term not in predicates and (
            term.op in ("function", "forall", "free", "to_int") or not is_linear
        )

    made, variables = dict[Term, Term](), []
    clause = f.terms.apply("=>", f.terms.all_of(body), head)
    for term in postorder([clause], lambda each: () if is_opaque(each) else each.args):
        if is_opaque(term):
            variables.append(f.variable(term.sort))
        made[term] = (
            variables[-1] if is_opaque(term) else f.terms.rebuild(term, tuple(made[e] for e in term.args))
        )
    sorts = [each.sort for each in variables]
    return f.terms.forall(sorts, abstract(f.terms, made[clause], variables)) if variables else made[clause]


def _conjuncts(formula: Term) -> list[Term]:
    if formula.op == "and":
        return [each for arg in formula.args for each in _conjuncts(arg)]
    return [] if formula.op == "true" else [formula]


def _text(term: Term, texts: dict[Term, str]) -> str:
    """Raises `Foreign`."""
    atom, is_denied = term.atom, term.op == "not"
    if atom.op in ("<=", "=") and atom.args[0].sort is INT:
        parts = _summands(atom.args[0], 1, texts)
        parts.update(_summands(atom.args[1], -1, texts))
        number = parts.pop("", 0)
        if atom.op == "=":
            return phrases.linear(parts, number, "!=" if is_denied else "==")
        if is_denied:
            parts, number = Counter({text: -times for text, times in parts.items()}), 1 - number
        return phrases.linear(parts, 0, "<") if number == 1 else phrases.linear(parts, number, "<=")
    if atom.op in ("and", "or"):
        word = " and " if (atom.op == "and") != is_denied else " or "
        return phrases.tidied(word.join(f"({_text(-e if is_denied else e, texts)})" for e in atom.args))
    inner = [] if term in texts else [f"({_text(each, texts)})" for each in term.args]
    forms = {
        "not": "not {}",
        "=": "{} == {}",
        "ite": "{1} if {0} else {2}",
        "mod": "{} % {}",
        "div": "{} // {}",
    }
    forms |= {"true": "True", "+": " + ".join(inner), "*": " * ".join(inner), "int": str(whole(term))}
    if term not in texts and term.op not in forms:
        raise Foreign(term.op)
    return texts.get(term) or phrases.tidied(forms[term.op].format(*inner))


def _summands(term: Term, times: int, texts: dict[Term, str]) -> Counter[str]:
    """The constant is under the empty text."""
    found = Counter[str]()
    if (number := whole(term)) is not None:
        found[""] = times * number
    elif term.op == "+":
        for each in term.args:
            found.update(_summands(each, times, texts))
    elif term.op == "*" and len(term.args) == 2 and (factor := whole(term.args[0])) is not None:
        found = _summands(term.args[1], times * factor, texts)
    else:
        found[_text(term, texts)] = times
    return found
