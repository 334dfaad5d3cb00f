"""Arrays given by a formula. The core language has none, so reading one or comparing it takes it away."""

from kern.logic.binding import instantiate, shift
from kern.logic.limits import MAX_EXPANSION_TERMS
from kern.logic.sorts import BOOL, DATATYPE, Sort, array
from kern.logic.symbols import Function
from kern.logic.terms import Term, Terms
from kern.logic.walk import Recursion, run, subterms
from kern.smtlib.unsupported import Unsupported

_STAND_IN = "lambda|"  # No symbol holds a bar.
_HOLDERS = ("store", "ite", "const", "constructor")


def array_of(terms: Terms, index: Sort, element: Term) -> Term:
    """The index is loose in `element`. A `forall` holds it, so that substitution knows that it is bound."""
    binder = terms.forall([index], terms.call(Function("element|", (element.sort,), BOOL), element))
    return terms.call(Function(_STAND_IN, (BOOL,), array(index, element.sort)), binder)


def _is_lambda(term: Term) -> bool:
    return term.op == "function" and term.params[0].name == _STAND_IN


class Lambdas:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._done: dict[Term, Term] = {}
        self._by_formula: set[Term] = set()  # Lambdas, and the holders that have one inside.
        self._most_terms = 0

    def removed(self, root: Term) -> Term:
        """Raises `Unsupported`."""
        if not any(map(_is_lambda, subterms(root))):
            return root
        self._most_terms = len(self._terms) + MAX_EXPANSION_TERMS
        result = run(self._removed(root))
        if any(map(_is_lambda, subterms(result))):
            raise Unsupported("a `lambda` or `map` array that is not just read, written or compared")
        return result

    def _removed(self, term: Term) -> Recursion[Term]:
        if term not in self._done:
            if len(self._terms) > self._most_terms:
                raise Unsupported(f"`lambda` arrays that unfold into more than {MAX_EXPANSION_TERMS:,} terms")
            args = []
            for arg in term.args:
                args.append((yield self._removed(arg)))
            made = self._terms.rebuild(term, tuple(args))
            if not self._by_formula.isdisjoint(args) and (unfolded := self._unfolded(made)):
                made = yield self._removed(unfolded)
            elif _is_lambda(made) or (made.op in _HOLDERS and self._by_formula & {*args}):
                self._by_formula.add(made)
            self._done[term] = made
        return self._done[term]

    def _unfolded(self, term: Term) -> Term | None:
        terms = self._terms
        if term.op in ("selector", "tester") or (term.op == "=" and term.args[0].sort.kind == DATATYPE):
            return self._on_a_record(term)
        if term.op == "=":  # Z3 finds a model sooner with the unknown array first.
            return everywhere(terms, "=", *sorted(term.args, key=self._by_formula.__contains__))
        if term.op == "distinct":
            args = term.args
            return terms.all_of([-terms.equal(a, b) for place, b in enumerate(args) for a in args[:place]])
        if term.op != "select" or term.args[0] not in self._by_formula:
            return None
        read, index = term.args
        if read.op == "store":
            base, place, value = read.args
            return terms.apply("ite", terms.equal(index, place), value, terms.apply("select", base, index))
        if read.op == "ite":
            return terms.apply("ite", read.args[0], *(terms.apply("select", a, index) for a in read.args[1:]))
        if read.op == "const":
            return read.args[0]
        return instantiate(terms, read.args[0].args[0].args[0], [index])

    def _on_a_record(self, term: Term) -> Term | None:
        terms, (record, *other) = self._terms, sorted(term.args, key=lambda arg: arg not in self._by_formula)
        if record.op == "ite":
            cases = (terms.rebuild(term, (branch, *other)) for branch in record.args[1:])
            return terms.apply("ite", record.args[0], *cases)
        [constructor] = record.params
        if term.op == "tester":
            return terms.true if term.params[0] == constructor else terms.false
        if term.op == "selector":
            return record.args[term.params[1]] if term.params[0] == constructor else None
        fields = (terms.make("selector", (*other,), (constructor, n)) for n in range(len(record.args)))
        return terms.all_of(
            [terms.make("tester", (*other,), record.params), *map(terms.equal, fields, record.args)]
        )


def elements(terms: Terms, *arrays: Term) -> list[Term]:
    """What each holds at an index, which is a new loose variable."""
    first = arrays[0].sort
    index = terms.bound(0, first.args[0] if first.args else first)  # If it is no array, `select` says so.
    return [terms.apply("select", shift(terms, each, 1), index) for each in arrays]


def everywhere(terms: Terms, relation: str, left: Term, right: Term) -> Term:
    body = terms.apply(relation, *elements(terms, left, right))
    terms.variable_names.setdefault(formula := terms.forall(left.sort.args[:1], body), ["index"])
    return formula
