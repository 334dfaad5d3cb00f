"""The conditions of generated programs, against an interpreter."""

from itertools import count

from kern.il import syntax as il
from kern.il.conditions import Conditions, closed, obligation
from kern.il.formulas import Formulas
from kern.logic.sorts import BOOL, INT
from tests.support.interpreter import ENDS, Interpreter
from tests.support.oracle import decide_obligation
from tests.support.seeds import seeded


class Programs:
    def __init__(self, random):
        self.f, self._random, self._numbers = Formulas(), random, count(1)

    def _test(self, variables):
        f, random = self.f, self._random
        test = f.apply(random.randrange(3), "p", random.sample(variables, len(variables[:1])), BOOL)
        return random.choice([test, test, -test, f.true, f.either(test, f.unknown("q", BOOL, variables))])

    def body(self, depth, blocks=(), variables=()):
        return tuple(self._statement(depth, blocks, variables) for _ in range(self._random.randint(0, 3)))

    def _statement(self, depth, blocks, variables):
        f, random, number, test = self.f, self._random, next(self._numbers), self._test(variables)

        def inner():
            return self.body(depth - 1, blocks, variables)

        def each():
            variable = random.choice([f.variable(), f.variable(), None])
            inside = (*variables, *filter(None, [variable]))
            guard = f.both(f.within(variable, f.integer(2)) if variable else f.true, self._test(inside))
            fails = random.choice([None, f.unknown("fails", BOOL, variables)])
            body = self.body(depth - 1, blocks if fails else (), inside)
            return il.Each(variable, guard, body, fails, random.random() < 0.5)

        simple = [
            il.Assert(test, il.Label(number, str, False, False)),
            il.Assume(test),
            il.Fact(test),
            il.Mark(number),
        ]
        if not depth or random.random() < 0.4:
            return random.choice([*simple, *map(il.Exit, blocks)])
        return random.choice(
            [
                *[lambda: il.If(test, inner(), inner())] * 2,
                *[lambda: il.Block(number, self.body(depth - 1, (*blocks, number), variables)), each] * 2,
                lambda: il.Loop(number, inner()),
            ]
        )()


@seeded(150)
def test_a_condition_holds_just_when_the_run_gets_there(random):
    maker = Programs(random)
    program, conditions = maker.body(4), Conditions(maker.f)
    ends = conditions.add(program)
    for seed in range(6):
        run = Interpreter(seed)
        assert (run.run(program) == ENDS) == run.value(ends)
        assert run.violated == {e.label.line for e in conditions.violations if run.value(e.condition)}
        assert run.marked == {number for number, reached in conditions.marks.items() if run.value(reached)}
        assert run.entered == {each.number for each in conditions.rounds if run.value(each.entered)}
        assert run.repeated == {each.number for each in conditions.rounds if run.value(each.repeats)}


def test_an_obligation_knows_that_a_monotone_function_is():
    f = Formulas()
    x, y = f.unknown("x", INT), f.unknown("y", INT)
    low, high, first, second = (f.apply("g", "g", [each], INT) for each in (x, y, f.zero, f.one))
    claims = [f.at_most(x, f.zero), f.at_most(f.one, y), f.at_most(first, second), f.less(high, low)]
    assert decide_obligation(obligation(f, claims)) == "sat"
    f.monotone.add(low.params[0])
    assert decide_obligation(obligation(f, claims)) == "unsat"
    assert decide_obligation(obligation(f, [f.less(y, x), f.less(high, low)])) == "sat"


def test_monotony_is_stated_for_closed_pairs_that_are_not_both_constant():
    f = Formulas()
    x, i = f.unknown("x", INT), f.variable()

    def g(argument):
        return f.apply("g", "g", [argument], INT)

    def axioms(*claims):
        return len(obligation(f, claims).assertions) - len(claims)

    f.monotone.add(g(x).params[0])
    pairs = [(f.zero, f.one), (x, f.one), (f.one, x), (x, f.add(x, x))]
    assert [axioms(f.less(g(a), f.zero), f.less(g(b), f.zero)) for a, b in pairs] == [0, 2, 2, 2]
    assert axioms(f.forall(i, f.less(g(i), g(x)))) == 0
    assert axioms(*(f.less(g(f.add(x, f.integer(n))), x) for n in range(50))) == 40 * 39


def test_a_variable_left_free_stands_for_one_arbitrary_value():
    f = Formulas()
    i, j, x = f.variable(), f.variable(), f.unknown("x", INT)
    assert decide_obligation(obligation(f, [f.less(i, x), f.less(x, j)])) == "sat"
    assert decide_obligation(obligation(f, [f.less(i, x), f.less(x, i)])) == "unsat"
    assert not closed(f, f.less(i, x)).has_free


def test_loops_are_ranked_as_they_begin():
    conditions = Conditions(Formulas())
    conditions.add((il.Loop(7, (il.Loop(8, ()),)), il.Loop(9, ())))
    assert [each[:3] for each in conditions.rounds] == [(8, 2, 2), (7, 1, 2), (9, 3, 3)]


def test_a_block_that_only_chooses_where_to_leave_adds_no_condition():
    f = Formulas()
    p, q, r = (f.unknown(name, BOOL) for name in "pqr")
    block = il.Block(1, (il.If(p, (il.If(q, (il.Exit(1),), ()),), ()),))
    assert Conditions(f).add((il.Assume(r), block)) is r
