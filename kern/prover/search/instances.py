"""Quantifiers in a search: a witness for each false one, and likely instances of each true one."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, islice

from kern.checker.polynomials import Polynomial, combine
from kern.logic.numerals import Rational, simplest
from kern.logic.sorts import BOOL, DATATYPE, INT, REAL, Sort
from kern.logic.terms import Term
from kern.logic.walk import postorder, subterms
from kern.prover.search.linear import polynomial_term, sort_for
from kern.prover.search.state import State
from kern.prover.variables import free_variables, replace_loose, witnesses_of

Binding = dict[int, Term]  # By position in the binder.
_BEAM = 6
_PARTS_ALWAYS_MATCHED = 20
_GUESSES_PER_ROUND = 12


class Instances:
    def __init__(self, state: State) -> None:
        self._state = state
        self._witnesses: dict[Term, list[Term]] = {}
        self._tried: dict[Term, set[tuple[Term, ...]]] = {}
        self._exhausted: dict[Term, int] = {}  # How many witnesses there were when its candidates ran out.
        # Terms that only a guess brought in. Guessing from those in turn leads nowhere.
        self._guessed: set[Term] = set()

    def check_witnesses(self) -> None:
        state = self._state
        for literal in state.literals:
            quantifier = literal.negated
            if quantifier.op == "forall" and quantifier not in self._witnesses:
                self._witnesses[quantifier] = witnesses_of(state.terms, quantifier)
                step = state.builder.axiom("witness", self._witnesses[quantifier][0])
                state.attach(quantifier, step)
                self._guessed.difference_update(subterms(step.clause[1]))

    def check_definitions(self) -> None:
        """Unfolds each call of a recursive function whose equation is among the true quantifiers."""
        state = self._state
        definitions = state.builder.context.signature.definitions
        equations = {}
        for quantifier in (literal for literal in state.literals if literal.op == "forall"):
            body = quantifier.args[0]
            call = body.args[0] if body.op == "=" else body
            if (
                call.op == "function"
                and call.params[0] in definitions
                and call.args == state.terms.variables(quantifier.params)
            ):
                equations[call.params] = quantifier
        for term in list(state.relevant):
            if term.op == "function" and term.params in equations:
                state.attach(term, state.builder.axiom("instantiate", equations[term.params], *term.args))

    def check_instances(self) -> None:
        """Instantiates the quantifiers that have had the fewest instances."""
        state, before = self._state, self._state.progress
        true = [
            q for q in state.literals if q.op == "forall" and self._exhausted.get(q) != len(self._witnesses)
        ]
        ground: dict[tuple[object, ...], list[Term]] = {}
        for term in sorted(state.known - self._guessed, key=lambda term: term.id) if true else ():
            ground.setdefault((term.op, term.params), []).append(term)
        fewest = 0
        for quantifier in sorted(true, key=lambda each: len(self._tried.setdefault(each, set()))):
            tried = self._tried[quantifier]
            if state.progress > before and len(tried) > fewest:
                return
            fewest = len(tried)
            fresh = (values for values in self._candidates(quantifier, ground) if values not in tried)
            for values in islice(fresh, min(_GUESSES_PER_ROUND, fewest + 1)):
                tried.add(values)
                step = state.builder.axiom("instantiate", quantifier, *values)
                self._guessed.update(term for term in subterms(step.clause[1]) if term not in state.known)
                state.attach(quantifier, step)
                state.progress += 1
            if len(tried) == fewest:
                self._exhausted[quantifier] = len(self._witnesses)

    def _candidates(
        self, quantifier: Term, ground: dict[tuple[object, ...], list[Term]]
    ) -> Iterator[tuple[Term, ...]]:
        parts = list(_open_parts(quantifier))
        matches = self._matches(quantifier, parts, ground)
        yield from islice(self._completions(quantifier, parts, matches[0]), 1) if matches else ()
        for other, witnesses in self._witnesses.items():
            if other.params == quantifier.params and other in self._state.relevant:
                yield tuple(witnesses)
        completions = [self._completions(quantifier, parts, binding) for binding in (*matches, {})]
        while completions:
            self._state.deadline.check()
            for each in list(completions):
                if (values := next(each, None)) is None:
                    completions.remove(each)
                else:
                    yield values

    def _matches(
        self, quantifier: Term, parts: list[tuple[Term, int]], ground: dict[tuple[object, ...], list[Term]]
    ) -> list[Binding]:
        """The bindings that make the most of the body's parts into terms that are already there."""
        beam: list[tuple[int, Binding]] = [(0, {})]
        telling = [(part, depth) for part, depth in reversed(parts) if part.args and part.op != "not"]
        telling.sort(key=lambda pair: -len(pair[0].loose))
        for place, (part, depth) in enumerate(telling):
            if place > _PARTS_ALWAYS_MATCHED and len(beam[0][1]) == len(quantifier.params):
                break
            self._state.deadline.check()
            grown: dict[frozenset[tuple[int, Term]], tuple[int, Binding]] = {}
            for score, binding in beam:
                found = [(score, binding)]
                for term in ground.get((part.op, part.params), ())[:200]:
                    if (wider := _match(part, term, depth, len(quantifier.params), binding)) is not None:
                        found.append((score + 1, wider))
                for each in found:
                    key = frozenset(each[1].items())
                    grown[key] = max(grown.get(key, each), each, key=lambda pair: pair[0])
            beam = sorted(grown.values(), key=lambda pair: (-pair[0], -len(pair[1])))[: _BEAM * 4]
        return [binding for _, binding in beam[:_BEAM] if binding]

    def _completions(
        self, quantifier: Term, parts: list[tuple[Term, int]], binding: Binding
    ) -> Iterator[tuple[Term, ...]]:
        """Values for the other variables: solutions of the body's atoms, then anything at hand."""
        sorts = quantifier.params
        if len(binding) == len(sorts):
            yield tuple(binding[position] for position in range(len(sorts)))
            return
        unbound = [position for position in range(len(sorts)) if position not in binding]
        for position in unbound:
            if solutions := list(dict.fromkeys(self._solutions(sorts, parts, binding, position))):
                break
        else:
            position, solutions = unbound[0], []
        if sorts[position] is REAL:  # What lies strictly between two bounds.
            terms, roots = self._state.terms, solutions[::3][:3]
            half = terms.number(Fraction(1, 2), REAL)
            solutions[2:2] = [
                terms.apply("*", half, terms.apply("+", *pair)) for pair in combinations(roots, 2)
            ]
        for value in islice(dict.fromkeys([*solutions, *self._at_hand(sorts[position])]), 24):
            if len(binding) > 200:
                return
            yield from islice(self._completions(quantifier, parts, binding | {position: value}), 6)

    def _solutions(
        self, sorts: tuple[Sort, ...], parts: list[tuple[Term, int]], binding: Binding, position: int
    ) -> Iterator[Term]:
        terms, polynomials = self._state.terms, self._state.builder.context.polynomials
        unknown = terms.free(10**6, sorts[position])
        values = binding | {position: unknown}
        atoms = [(part, depth) for part, depth in parts if part.op in ("=", "<=", "bvule", "bvsle")]
        for atom, depth in sorted(atoms, key=lambda pair: pair[0].op != "="):
            places = {index: len(sorts) - 1 - index + depth for index, _ in atom.loose}
            if position not in places.values() or not all(place in values for place in places.values()):
                continue
            left, right = replace_loose(terms, atom, {i: values[place] for i, place in places.items()}).args
            for side, other in ((left, right), (right, left)):
                if side is unknown and unknown not in free_variables(other):
                    yield other
                    if other.sort.kind == "BitVec":
                        one = terms.bit_vector(1, other.sort.width)
                        yield from (terms.apply(op, other, one) for op in ("bvadd", "bvsub"))
            if left.sort in (INT, REAL) and unknown.sort in (INT, REAL):
                rest = polynomials.difference(left, right)
                slope = rest.pop((unknown,), 0)
                if slope and unknown not in free_variables(*(f for monomial in rest for f in monomial)):
                    yield from self._near_root(rest, slope, unknown.sort)

    def _near_root(self, rest: Polynomial, slope: Rational, sort: Sort) -> Iterator[Term]:
        terms = self._state.terms
        root = combine([(simplest(-1 / Fraction(slope)), rest)])
        if sort is REAL or sort_for(root) is INT:
            exact = polynomial_term(terms, root, sort)
        else:
            exact = terms.apply("to_int", polynomial_term(terms, root, REAL))
        yield exact
        yield from (terms.apply("+", exact, terms.number(offset, sort)) for offset in (1, -1))

    def _at_hand(self, sort: Sort) -> list[Term]:
        state, terms = self._state, self._state.terms
        if sort is BOOL:
            return [terms.true, terms.false]
        present = [term for term in state.relevant if term.sort is sort and term not in self._guessed]
        present.sort(key=lambda term: (term.op != "witness", bool(term.args)))
        if sort.kind == DATATYPE:
            constructors = state.builder.context.signature.constructors(sort)
            present += [terms.make("constructor", (), (each,)) for each in constructors if not each.fields]
        if sort in (INT, REAL):
            return [*present, terms.number(0, sort)]
        if sort.kind == "BitVec":
            return [*present, *(terms.bit_vector(n, sort.width) for n in (0, 1, (1 << sort.width) - 1))]
        return present or witnesses_of(terms, terms.forall([sort], terms.true))


def _open_parts(quantifier: Term) -> Iterator[tuple[Term, int]]:
    """The subterms that hold the quantifier's variables, each with how many more are bound around it."""

    def inside(node: tuple[Term, int]) -> list[tuple[Term, int]]:
        term, depth = node
        inner = depth + len(term.params) if term.op == "forall" else depth
        return [(arg, inner) for arg in term.args if any(index >= inner for index, _ in arg.loose)]

    return postorder([(quantifier.args[0], 0)], inside)


def _match(pattern: Term, term: Term, depth: int, count: int, binding: Binding) -> Binding | None:
    binding, pending, seen = dict(binding), [(pattern, term, depth)], set()
    while pending:
        pair = pattern, term, inner = pending.pop()
        if pair in seen or not pattern.loose:
            if pair not in seen and pattern is not term:
                return None
            continue
        seen.add(pair)
        if pattern.op == "bound":
            position = count - 1 - (pattern.params[0] - inner)
            if pattern.sort is not term.sort:
                return None
            if position < count and (term.loose or binding.setdefault(position, term) is not term):
                return None
        elif pattern.op == "not":
            if term.sort is not BOOL:
                return None
            pending.append((pattern.negated, term.negated, inner))
        elif (pattern.op, pattern.params, len(pattern.args)) != (term.op, term.params, len(term.args)):
            return None
        else:
            inner += len(pattern.params) if pattern.op == "forall" else 0
            pending += [(a, b, inner) for a, b in zip(pattern.args, term.args, strict=True)]
    return binding
