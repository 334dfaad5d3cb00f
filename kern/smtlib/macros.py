"""`define-fun`, expanded only when used, so that a long chain of definitions costs its length."""

from kern.logic.binding import instantiate
from kern.logic.errors import IllFormed
from kern.logic.limits import MAX_EXPANSION_TERMS
from kern.logic.symbols import Function
from kern.logic.terms import Term, Terms
from kern.logic.walk import Recursion, run
from kern.smtlib.scope import Macro


class Macros:
    def __init__(self, terms: Terms, bodies: dict[Function, Term] | None = None) -> None:
        self._terms = terms
        self._bodies = {} if bodies is None else bodies
        self._expanded: dict[Term, Term] = {}
        self._allowance = MAX_EXPANSION_TERMS

    def define(self, function: Function, body: Term) -> Macro:
        # No symbol holds a bar, so this name differs from all others, even from its own after a pop.
        stand_in = function._replace(name=f"{function.name}|{len(self._bodies)}")
        self._bodies[stand_in] = body
        return Macro(stand_in)

    def expand(self, term: Term) -> Term:
        return run(self._expand(term))

    def _expand(self, term: Term) -> Recursion[Term]:
        if term not in self._expanded:
            args = []
            for arg in term.args:
                args.append(self._expanded.get(arg) or (yield self._expand(arg)))
            if term.op == "function" and term.params[0] in self._bodies:
                before = len(self._terms)
                body = instantiate(self._terms, self._bodies[term.params[0]], args)
                self._allowance -= len(self._terms) - before
                if self._allowance < 0:
                    limit = f"{MAX_EXPANSION_TERMS:,} terms, which is kern's limit"
                    raise IllFormed(f"makes the definitions unfold into more than {limit}")
                self._expanded[term] = yield self._expand(body)
            else:
                self._expanded[term] = self._terms.rebuild(term, tuple(args))
        return self._expanded[term]
