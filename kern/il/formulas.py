"""Building terms, with constants folded: lengths, masks and ranges must be seen to be constant."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from math import floor

from kern.logic.binding import abstract
from kern.logic.numerals import Rational, is_oversized
from kern.logic.sorts import BOOL, INT, REAL, Sort
from kern.logic.symbols import Function
from kern.logic.terms import Term, Terms
from kern.logic.walk import postorder

# Free variables below this number are for `canonical_variable`.
_FIRST_VARIABLE = 1_000_000


def constant(term: Term) -> Rational | None:
    return term.params[0] if term.op in ("int", "real") else None


def whole(term: Term) -> int | None:
    return term.params[0] if term.op == "int" else None


def upper_bound(term: Term) -> int | None:
    """Of a term that only adds and chooses among constants."""
    bounds: dict[Term, int] = {}
    for each in postorder([term], lambda t: t.args[t.op == "ite" :] if t.op in ("+", "ite") else ()):
        if each.op not in ("int", "+", "ite"):
            return None
        parts = [bounds[arg] for arg in each.args[each.op == "ite" :]]
        bounds[each] = each.params[0] if each.op == "int" else max(parts) if each.op == "ite" else sum(parts)
    return bounds[term]


class Formulas:
    def __init__(self) -> None:
        self.terms = Terms()
        self.true, self.false = self.terms.true, self.terms.false
        self.zero, self.one = self.integer(0), self.integer(1)
        self.monotone: set[Function] = set()  # Of one argument.
        self._symbols: dict[Hashable, Function] = {}
        self._variables = _FIRST_VARIABLE
        self._builders: dict[str, Callable[..., Term]] = {
            "and": self.both,
            "or": self.either,
            "ite": self.choose,
            "=": self.equal,
            "<=": self.at_most,
            "+": self.add,
            "*": self.multiply,
            "div": self.div,
            "mod": self.mod,
            "to_real": self.to_real,
        }

    def integer(self, number: int) -> Term:
        return self.terms.make("int", (), (number,))

    def real(self, number: Rational) -> Term:
        return self.terms.number(number, REAL)

    def truth(self, holds: bool) -> Term:
        return self.true if holds else self.false

    def both(self, *formulas: Term) -> Term:
        kept = dict.fromkeys(each for each in formulas if each is not self.true)
        is_false = self.false in kept or any(each.negated in kept for each in kept)
        return self.false if is_false else self.terms.all_of(list(kept))

    def either(self, *formulas: Term) -> Term:
        kept = dict.fromkeys(each for each in formulas if each is not self.false)
        is_true = self.true in kept or any(each.negated in kept for each in kept)
        return self.true if is_true else self.terms.any_of(list(kept))

    def implies(self, premise: Term, conclusion: Term) -> Term:
        return self.either(-premise, conclusion)

    def choose(self, condition: Term, then: Term, otherwise: Term) -> Term:
        if condition.atom is self.true or then is otherwise:
            return otherwise if condition is self.false else then
        if then is self.true or then is condition:
            return self.either(condition, otherwise)
        if otherwise is self.false or otherwise is condition:
            return self.both(condition, then)
        if then is self.false or otherwise is self.true:
            return self.choose(-condition, otherwise, then)
        return self.terms.apply("ite", condition, then, otherwise)

    def equal(self, left: Term, right: Term) -> Term:
        if left is right:
            return self.true
        if left.sort is BOOL and self.true in (left.atom, right.atom):
            return self.choose(left, right, -right)
        if (gap := self._gap(left, right)) is not None:
            return self.truth(gap == 0)
        return self.terms.equal(*sorted((left, right), key=lambda each: each.id))

    def at_most(self, left: Term, right: Term) -> Term:
        gap = self._gap(left, right)
        return self.terms.at_most(left, right) if gap is None else self.truth(gap >= 0)

    def less(self, left: Term, right: Term) -> Term:
        return -self.at_most(right, left)

    def within(self, index: Term, length: Term) -> Term:
        return self.both(self.at_most(self.zero, index), self.less(index, length))

    def _gap(self, left: Term, right: Term) -> Rational | None:
        (first, low), (second, high) = _offset(left), _offset(right)
        return high - low if first is second and left.sort is right.sort else None

    def add(self, left: Term, right: Term) -> Term:
        (first, a), (second, b) = _offset(left), _offset(right)
        if is_oversized(a + b) or left.sort is not right.sort:
            return self.terms.apply("+", left, right)
        rest = self.terms.apply("+", first, second) if first and second else first or second
        number = self.terms.number(a + b, left.sort)
        return number if rest is None else self.terms.apply("+", rest, number) if a + b else rest

    def multiply(self, left: Term, right: Term) -> Term:
        if constant(right) is not None:
            left, right = right, left
        a, b = constant(left), constant(right)
        if a is not None and b is not None and not is_oversized(a * b):
            return self.terms.number(a * b, left.sort)
        return left if a == 0 else right if a == 1 else self.terms.apply("*", left, right)

    def negate(self, term: Term) -> Term:
        return self.multiply(self.terms.number(-1, term.sort), term)

    def subtract(self, left: Term, right: Term) -> Term:
        gap = self._gap(right, left)
        return self.add(left, self.negate(right)) if gap is None else self.terms.number(gap, left.sort)

    def largest(self, left: Term, right: Term) -> Term:
        return self.choose(self.at_most(left, right), right, left)

    def smallest(self, left: Term, right: Term) -> Term:
        return self.choose(self.at_most(left, right), left, right)

    def div(self, left: Term, right: Term) -> Term:
        """SMT-LIB's, which is Python's for a positive divisor."""
        a, b = whole(left), whole(right)
        if a is not None and b is not None and b > 0:
            return self.integer(a // b)
        return left if b == 1 else self.terms.apply("div", left, right)

    def mod(self, left: Term, right: Term) -> Term:
        a, b = whole(left), whole(right)
        if a is not None and b is not None and b > 0:
            return self.integer(a % b)
        return self.zero if b == 1 else self.terms.apply("mod", left, right)

    def divide(self, left: Term, right: Term) -> Term:
        if divisor := constant(right):
            return self.multiply(self.real(1 / Fraction(divisor)), left)
        return self.terms.apply("/", left, right)

    def to_real(self, term: Term) -> Term:
        if term.sort is REAL:
            return term
        return self.terms.apply("to_real", term) if (number := whole(term)) is None else self.real(number)

    def floor(self, term: Term) -> Term:
        if term.op == "to_real":
            return term.args[0]
        number = constant(term)
        return self.terms.apply("to_int", term) if number is None else self.integer(floor(number))

    def apply(self, key: Hashable, hint: str, args: Sequence[Term], sort: Sort) -> Term:
        """An uninterpreted function, which is the same one wherever `key` and the sorts are."""
        domain = tuple(each.sort for each in args)
        if (symbol := self._symbols.get((key, domain, sort))) is None:
            symbol = self._symbols[key, domain, sort] = Function(f"{hint}#{len(self._symbols)}", domain, sort)
        return self.terms.call(symbol, *args)

    def functions(self) -> dict[str, Function]:
        return {each.name: each for each in self._symbols.values()}

    def unknown(self, hint: str, sort: Sort, args: Sequence[Term] = ()) -> Term:
        return self.apply(object(), hint, args, sort)

    def variable(self, sort: Sort = INT) -> Term:
        """One that is yet to be quantified or replaced."""
        self._variables += 1
        return self.terms.free(self._variables, sort)

    def canonical_variable(self, number: int, sort: Sort = INT) -> Term:
        """For terms that are only compared, never asserted."""
        return self.terms.free(number, sort)

    def forall(self, variable: Term, body: Term) -> Term:
        if body.atom is self.true:
            return body
        return self.terms.forall([INT], abstract(self.terms, body, [variable]))

    def for_each_index(self, length: Term, holds: Callable[[Term], Term]) -> Term:
        index = self.variable()
        return self.forall(index, self.implies(self.within(index, length), holds(index)))

    def replace(self, root: Term, done: dict[Term, Term]) -> Term:
        """`done` maps free variables to their values. It also remembers the work for the next call."""

        def pending(term: Term) -> list[Term]:
            return [] if term in done else [each for each in term.args if each.has_free]

        for term in postorder([root], pending) if root.has_free and root not in done else ():
            if term not in done:
                args = tuple([done.get(each, each) for each in term.args])
                build = self._builders.get(term.op) if args != term.args else None
                done[term] = build(*args) if build else self.terms.rebuild(term, args)
        return done.get(root, root)

    def substitute(self, root: Term, values: Mapping[Term, Term]) -> Term:
        return self.replace(root, dict(values))


def _offset(term: Term) -> tuple[Term | None, Rational]:
    """The term as something plus a constant."""
    if (number := constant(term)) is not None:
        return None, number
    if term.op == "+" and (number := constant(term.args[1])) is not None:
        return term.args[0], number
    return term, 0
