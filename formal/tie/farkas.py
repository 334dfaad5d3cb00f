"""Steps of `farkas`. Lean is given each side of a literal in kern's normal form, and does the rest."""

from collections.abc import Iterator
from fractions import Fraction
from random import Random

from evidence.generators.language import World
from formal.tie.wire import REJECTED, Case, Step, listed, rational
from kern.checker.polynomials import Monomial
from kern.checker.rules import Context
from kern.logic.numerals import Rational, simplest
from kern.logic.sorts import INT, REAL
from kern.logic.terms import Term, Terms


def _compares_numbers(atom: Term) -> bool:
    return atom.op in ("<=", "=") and atom.args[0].sort in (INT, REAL)


def case(step: Step) -> Case:
    derived, unknowns = step.derive(), dict[Monomial, int]()

    def side(term: Term) -> str:
        form = step.context.polynomials.of(term)
        summands = [
            f"{rational(coefficient)} {unknowns.setdefault(monomial, len(unknowns))} "
            f"{all(factor.sort is INT for factor in monomial):d}"
            for monomial, coefficient in form.items()
            if monomial
        ]
        return f"{listed(summands)} {rational(form.get((), 0))}"

    def literal(formula: Term) -> str:
        atom = formula.atom
        words = [atom.op, *map(side, atom.args)] if _compares_numbers(atom) else ["other"]
        return " ".join([f"{formula is atom:d}", *words])

    question = f"farkas {listed(map(literal, step.terms))} {listed(map(rational, step.numbers))}"
    return Case(question, REJECTED if derived is None else listed(map(literal, derived)))


def _fraction(random: Random, is_whole: bool = False) -> Rational:
    return simplest(Fraction(random.randint(-4, 4), 1 if is_whole else random.choice([1, 1, 2, 3])))


def _related(random: Random, terms: Terms, left: Term, right: Term) -> Term:
    return random.choice([terms.at_most, terms.less, terms.equal])(left, right)


def mutated(random: Random, step: Step) -> Step:
    """With one coefficient, relation or constant changed, or a literal or coefficient dropped."""
    terms, literals, numbers = step.context.terms, list(step.terms), list(step.numbers)
    place = random.randrange(len(literals))
    chosen = literals[place]
    left, right = chosen.args if chosen is chosen.atom else reversed(chosen.atom.args)
    match random.randrange(10):
        case 0:
            numbers[place] = simplest(numbers[place] * _fraction(random))
        case 1:
            factor = _fraction(random)
            numbers = [simplest(number * factor) for number in numbers]
        case 2:
            del literals[place], numbers[place]
        case 3:
            del random.choice([literals, numbers])[place]
        case 4:
            literals[place] = random.choice([-chosen, -terms.equal(left, right), terms.equal(chosen, chosen)])
        case 5:
            literals[place], numbers[place] = _related(random, terms, right, left), -numbers[place]
        case 6:
            literals[place] = _related(random, terms, left, right)
        case _:
            shifted = terms.apply("+", right, terms.number(_fraction(random, right.sort is INT), right.sort))
            literals[place] = _related(random, terms, left, shifted)
    return step._replace(terms=tuple(literals), numbers=tuple(numbers))


def borderline_steps(random: Random) -> Iterator[Step]:
    """Sums whose unknowns cancel and whose constants nearly do, so that strictness and rounding decide."""
    world = World()
    context, terms = Context(world.obligation), world.terms
    pool = world.all("(to_real i) (to_real j) (to_real (* i j)) x (* x (to_real i))")

    def bound(unknowns: list[Term], row: list[Rational], weight: Rational) -> Term:
        zero = terms.number(0, REAL)
        summands = [terms.apply("*", terms.number(c, REAL), x) for c, x in zip(row, unknowns, strict=True)]
        sides = terms.apply("+", zero, *summands), terms.number(_fraction(random), REAL)
        return terms.equal(*sides) if weight < 0 else _related(random, terms, *sides)

    for _ in range(10_000):
        unknowns = random.sample(pool, random.randint(1, 2))
        weights = [_fraction(random) or 1 for _ in range(random.randint(0, 2))]
        rows = [[_fraction(random) for _ in unknowns] for _ in weights]
        weighted = list(zip(weights, rows, strict=True))
        rows.append([-sum(weight * row[n] for weight, row in weighted) for n in range(len(unknowns))])
        weights.append(1)
        literals = tuple(bound(unknowns, *each) for each in zip(rows, weights, strict=True))
        yield Step(context, "farkas", literals, numbers=tuple(weights))
