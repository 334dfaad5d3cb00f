"""Steps of `resolve`."""

from collections.abc import Iterator
from itertools import combinations, product
from random import Random

from evidence.generators.language import World
from formal.tie.wire import REJECTED, Case, Step, listed, literal
from kern.checker.rules import Clause, Context


def _clause(literals: Clause) -> str:
    return listed(map(literal, literals))


def case(step: Step) -> Case:
    derived = step.derive()
    question = f"resolve {_clause(step.terms)} {listed(map(_clause, step.premises))}"
    return Case(question, REJECTED if derived is None else _clause(derived))


def mutated(random: Random, step: Step) -> Step:
    """With one literal or premise dropped, added, negated or moved."""
    clauses = [list(clause) for clause in (step.terms, *step.premises)]
    terms = step.context.terms
    other = random.choice([*(each for clause in clauses for each in clause), terms.true, terms.false])
    clause, place = random.choice([clauses[0], random.choice(clauses)]), random.randrange(len(clauses))
    match random.randrange(6):
        case 0 if clause:
            clause.remove(random.choice(clause))
        case 1 if clause:
            clause.append(-clause.pop(random.randrange(len(clause))))
        case 2 if place:
            del clauses[place]
        case 3 if place:
            clauses.insert(random.randrange(1, len(clauses)), clauses.pop(place))
        case _:
            random.choice(clauses).append(random.choice([other, -other]))
    goal, *premises = map(tuple, clauses)
    return step._replace(terms=goal, premises=tuple(premises))


def small_steps() -> Iterator[Step]:
    """Every goal and up to two premises, each of up to two literals over two atoms and the constants."""
    world = World()
    context, literals = Context(world.obligation), world.all("true false p (not p) q (not q)")
    clauses = [(), *((each,) for each in literals), *((each, each) for each in literals)]
    clauses += combinations(literals, 2)
    for size in range(3):
        for goal, *premises in product(clauses, repeat=size + 1):
            yield Step(context, "resolve", goal, tuple(premises))
