"""An implication between the parts of two check-sats, as a script of one claim."""

from collections.abc import Container
from functools import lru_cache

from kern.checking.protocol import Read
from kern.checking.questions import Compared, ScriptImplies
from kern.checking.scripts import ScriptChecker
from kern.logic.errors import IllFormed
from kern.logic.obligation import Definition
from kern.logic.symbols import Function
from kern.logic.terms import Term, Terms
from kern.smtlib.lambdas import Lambdas
from kern.smtlib.macros import Macros
from kern.smtlib.parts import Name, entries, parts_of
from kern.smtlib.scope import Entry, Recursive
from kern.smtlib.script import Assertion, Query, Script, read_script
from kern.smtlib.syntax import ReadError
from kern.smtlib.unsupported import Unsupported

_MOST_PROOF_TERMS = 200_000


class ScriptImplication(ScriptChecker):
    def __init__(self, question: ScriptImplies) -> None:
        self._question = question
        super().__init__(Read("", allow_vacuous=True))

    def _read(self) -> Script:
        question = self._question
        terms, size, before, after = _read_together(question.old[0], question.new[0])
        if len(terms) > size + _MOST_PROOF_TERMS:  # Each proof adds its terms to the table.
            _read_together.cache_clear()
        try:
            return Script([_implication(before[question.old[1]], after[question.new[1]], question)], [])
        except (IllFormed, Unsupported) as problem:
            raise ReadError(str(problem), 1, 1) from None


@lru_cache(maxsize=1)  # Two scripts may have hundreds of check-sats to compare.
def _read_together(old: str, new: str) -> tuple[Terms, int, list[Query], list[Query]]:
    terms = Terms()
    before, after = (read_script(each, folded_into=terms).queries for each in (old, new))
    return terms, len(terms), before, after


def _implication(old: Query, new: Query, question: ScriptImplies) -> Query:
    """A name that both declare means what the old one says."""
    terms, was, now = old.terms, parts_of(old), parts_of(new)
    if reason := was.unsupported or now.unsupported:
        raise Unsupported(reason)
    if redeclared := was.redeclared(now):
        raise IllFormed(f"`{redeclared[0].text}` is declared in two ways")
    before, after = entries(old.moment), entries(new.moment)
    given: tuple[Term, ...] = ()
    if question.compared is Compared.DEFINITION:
        goals = [_equation(terms, before.get(Name(question.name)), after.get(Name(question.name)))]
    elif question.compared is Compared.ASSUMPTIONS:
        given, assumed = was.assumptions, set(was.assumptions)
        goals = [each for each in now.assumptions if each not in assumed]
    else:  # Both are denied, so the implication turns round.
        given, goals = was.goals, list(now.goals)
    added = {name: each for name, each in after.items() if name not in before}
    moment, macros = _scope(terms, before | added, before if question.compared is Compared.GOALS else ())
    last, lambdas = None, Lambdas(terms)
    for term in (*given, -terms.all_of(goals)):
        last = Assertion(lambdas.removed(macros.expand(term)), 1, last)
    old.reader.patterns.update(new.reader.patterns)
    return old._replace(line=1, status=None, assumed=0, last=last, moment=moment, is_horn=False)


def _scope(terms: Terms, declared: dict[Name, Entry], opaque: Container[Name]) -> tuple[Entry | None, Macros]:
    """With the plain definitions as macros. An `opaque` one loses its body, and may stand for anything."""
    bodies: dict[Function, Term] = {}
    macros, moment = Macros(terms, bodies), None
    for name, entry in declared.items():
        if isinstance(meaning := entry.meaning, Recursive):
            function, (body, group) = meaning.function, meaning.definitions[meaning.function]
            if name in opaque:
                meaning = function
            elif group:
                meaning = Recursive(
                    function, {function: Definition(Lambdas(terms).removed(macros.expand(body)), group)}
                )
            else:
                bodies[function] = body
                continue
        moment = Entry(entry.name, meaning, entry.line, moment)
    return moment, macros


def _equation(terms: Terms, *sides: Entry | None) -> Term:
    bodies = []
    for entry in sides:
        meaning = entry and entry.meaning
        # Equal bodies would not make two recursive functions equal.
        if not isinstance(meaning, Recursive) or meaning.definitions[meaning.function].group:
            raise IllFormed("only two plain definitions can be compared")
        domain = meaning.function.domain
        bodies.append(meaning.definitions[meaning.function].body)
    terms.variable_names[equation := terms.forall(domain, terms.equal(*bodies))] = ["x"] * len(domain)
    return equation
