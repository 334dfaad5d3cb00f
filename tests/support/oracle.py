"""Z3 as a second opinion. It gets text, so it shares no reading or substitution with kern."""

import z3

from kern.logic.symbols import Function
from kern.logic.walk import postorder, subterms
from kern.smtlib.printer import show_sort, show_symbol, show_term

# In Z3's own steps, so that the answer does not depend on the machine.
_EFFORT = 300_000


def decide(script):
    """Gives sat, unsat or unknown."""
    # A recursive definition would stay in the shared context.
    solver = z3.SimpleSolver(ctx=z3.Context() if "-rec " in script else None)
    solver.set(rlimit=_EFFORT)
    solver.from_string(script)
    return str(solver.check())


def _declaration(function):
    domain = " ".join(map(show_sort, function.domain))
    return f"(declare-fun {show_symbol(function.name)} ({domain}) {show_sort(function.range)})"


def decide_obligation(obligation):
    """For one that declares only functions."""
    assertions = [f"(assert {show_term(each)})" for each in obligation.assertions]
    return decide("".join([*map(_declaration, obligation.signature.functions.values()), *assertions]))


class _Translation:
    """Standard SMT-LIB for terms that hold bits, free variables and witnesses."""

    def __init__(self, terms):
        self._terms = terms
        self._plain = {}
        self.declarations = {}
        self.axioms = {}

    def text(self, root, variables=()):
        for term in postorder([root], lambda term: term.args):
            self._plain[term] = self._rewrite(term, tuple(self._plain[arg] for arg in term.args))
        return show_term(self._plain[root], variables)

    def _symbol(self, name, args, sort):
        function = Function(name, tuple(arg.sort for arg in args), sort)
        self.declarations[_declaration(function)] = None
        return self._terms.call(function, *args)

    def _rewrite(self, term, args):
        terms = self._terms
        if term.op == "free":
            return self._symbol(f"free{term.params[0]}", (), term.sort)
        if term.op == "bit":
            return terms.equal(terms.make("extract", args, term.params * 2), terms.bit_vector(1, 1))
        if term.op != "witness":
            return terms.rebuild(term, args)
        template, place = term.params
        chosen = [self._symbol(f"witness{template.id}.{n}", args, s) for n, s in enumerate(template.params)]
        given = list(map(show_term, args))
        instance = self.text(template.args[0], given + list(map(show_term, chosen)))
        self.axioms[f"(assert (=> {instance} {self.text(template, given)}))"] = None
        return chosen[place]


def decide_negation(world, clause, premises=()):
    """Z3's answer: can `clause` be false, given the contract and every instance of the premises?"""
    translation = _Translation(world.terms)
    claims = [f"(assert (not {translation.text(literal)}))" for literal in clause]
    for premise in premises:
        free = [term for term in subterms(*premise) if term.op == "free"]
        variables = "".join(f"(free{term.params[0]} {show_sort(term.sort)})" for term in free)
        body = f"(or false {' '.join(map(translation.text, premise))})"
        claims.append(f"(assert (forall ({variables}) {body}))" if free else f"(assert {body})")
    return decide("\n".join([world.script, *translation.declarations, *translation.axioms, *claims]))
