"""The translator and CPython, on the same generated programs and arguments."""

import operator
from textwrap import indent

import pytest
import z3
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from evidence.generators.programs import PRELUDE, ROUNDS, SIGNATURE, Programs
from kern.checker.models.evaluator import Evaluator, Frame
from kern.logic.obligation import Model, Table
from kern.logic.sorts import BOOL
from kern.logic.terms import Term
from kern.logic.walk import postorder, subterms
from kern.python.functions import Translation
from kern.python.modules import Defined, Module
from kern.python.replay import Replay
from kern.python.values import Fixed, Items

programs = st.randoms(use_true_random=True).map(Programs)
# A program comes from one seed, and a smaller seed gives no smaller program.
UNSHRUNK = settings(phases=[Phase.generate], report_multiple_bugs=False)
IMPLICIT = (ZeroDivisionError, AssertionError, IndexError, TypeError, UnboundLocalError, ValueError)


class Program:
    def __init__(self, source, unrolling):
        self.source = source
        self.module = Module(source.encode(), None)
        self.translation = Translation(self.module, self.module.tree.body[-1], unrolling)
        self._names = {}
        exec(compile(source, "generated", "exec", dont_inherit=True), self._names)

    def run(self, arguments):
        try:
            return "returns", self._names["f"](**arguments | {"box": self._names["Box"](**arguments["box"])})
        except self._names["Refused"]:
            return "raises", None
        except IMPLICIT:
            return "fails", None

    def raised(self, arguments):
        try:
            self._names["f"](**arguments | {"box": self._names["Box"](**arguments["box"])})
        except Exception as problem:
            return type(problem).__name__
        return None

    def pinned(self, arguments):
        """Each call of an input's symbol, with the constant that these arguments make it."""
        values = self.translation.values

        def pin(value, given):
            if value.is_none is not values.false:
                yield value.is_none, values.true if given is None else values.false
            match value.content:
                case Items(length, at):
                    yield next(t for t in subterms(length) if t.op == "function"), values.integer(len(given))
                    yield from ((at(values.integer(i)), values.integer(n)) for i, n in enumerate(given))
                case Fixed(parts):
                    for key, part in parts.items():
                        yield from pin(part, given[key])
                case Term(sort=sort) as term if sort is BOOL:
                    yield term, values.true if given else values.false
                case term:
                    yield term, values.integer(1 if given is None else given)

        return [
            pair for name, value in self.translation.inputs.items() for pair in pin(value, arguments[name])
        ]

    def translated(self, arguments):
        translation, model = self.translation, Model()
        for call, constant in self.pinned(arguments):
            model.functions.setdefault(call.params[0], Table([], constant)).rows.append((call.args, constant))
        obligation = translation.correctness()
        evaluate = SmallRanges(obligation.terms, obligation.signature, model).value

        def concrete(value):
            if evaluate(value.is_none):
                return None
            content = value.content
            return (
                tuple(map(concrete, content.parts.values()))
                if isinstance(content, Fixed)
                else evaluate(content)
            )

        fails, returns = all(map(evaluate, obligation.assertions)), evaluate(translation.returns)
        raises = all(map(evaluate, translation.completeness().assertions))
        assert fails + returns + raises <= 1
        if returns:
            return "returns", concrete(translation.result)
        return "fails" if fails else "raises" if raises else "allowed", None


class SmallRanges(Evaluator):
    """The generated quantifiers are over short lists and ranges."""

    def _every_case(self, quantifier, frame):
        for case in range(ROUNDS + 1):
            if not (yield self._value(quantifier.args[0], Frame((*frame.variables, case)))):
                return False
        return True


def compare(source, maker):
    program = Program(source, ROUNDS)
    for arguments in (maker.arguments() for _ in range(8)):
        assert program.translated(arguments) == program.run(arguments), f"{source}\n{arguments}"


@settings(UNSHRUNK, max_examples=200)
@given(programs)
def test_expressions_mean_what_they_do_in_cpython(maker):
    compare(maker.expression_function(), maker)


@settings(UNSHRUNK, max_examples=50)
@given(programs)
def test_statements_with_loops_unrolled_mean_what_they_do_in_cpython(maker):
    compare(maker.function(), maker)


@settings(UNSHRUNK, max_examples=15)
@given(programs)
def test_raises_allows_exactly_the_class_that_cpython_raises(maker):
    source = maker.function()
    plain, declaring = Program(source, ROUNDS), {}
    for arguments in (maker.arguments() for _ in range(8)):
        if (kind := plain.raised(arguments)) not in (None, "AssertionError"):
            others = {"Refused", *(each.__name__ for each in IMPLICIT)} - {kind}
            for classes, outcome in (({kind}, "allowed"), (others, "fails")):
                markers = "".join(f"# @kern:raises {each}\n" for each in sorted(classes))
                if markers not in declaring:
                    declaring[markers] = Program(source.replace("def f(", f"{markers}def f("), ROUNDS)
                assert declaring[markers].translated(arguments)[0] == outcome, f"{source}\n{arguments}"


_OPERATORS = {
    "true": lambda: z3.BoolVal(True),
    "not": z3.Not,
    "and": z3.And,
    "or": z3.Or,
    "ite": z3.If,
    "=": operator.eq,
    "<=": operator.le,
    "+": operator.add,
    "*": operator.mul,
    "div": operator.truediv,
    "mod": operator.mod,
}


def is_impossible(*formulas):
    built = {}
    for term in postorder(formulas, lambda term: term.args):
        args = [built[arg] for arg in term.args]
        if term.op == "function":
            sorts = [z3.IntSort()] * len(args) + [z3.BoolSort() if term.sort is BOOL else z3.IntSort()]
            built[term] = z3.Function(term.params[0].name, *sorts)(*args)
        elif term.op in ("int", "bound"):
            built[term] = z3.IntVal(term.params[0])
        elif term.op == "forall":  # Left open, which can only allow more.
            built[term] = z3.Bool(f"forall {term.id}")
        else:
            built[term] = _OPERATORS[term.op](*args)
    solver = z3.SimpleSolver()
    solver.set(rlimit=100_000)
    return solver.check(*(built[each] for each in formulas)) == z3.unsat


def require_that_nothing_is_lost(program, calls):
    translation, values = program.translation, program.translation.values
    for arguments in calls:
        outcome, result = program.run(arguments)
        if outcome == "fails":
            claims = translation.correctness().assertions
        elif outcome == "returns":
            expected = values.none if result is None else values.of(values.integer(int(result)))
            gives_it = values.both(translation.returns, values.are_equal(translation.result, expected, None))
            broken = [each.condition for each in translation.violations if each.is_invariant]
            claims = (values.either(gives_it, *broken),)
        else:
            claims = ()
        pins = [values.equal(*pair) for pair in program.pinned(arguments)]
        assert not is_impossible(*pins, *claims), f"{program.source}\n{arguments}"


@settings(UNSHRUNK, max_examples=30)
@given(programs)
def test_cutting_loops_loses_no_failure_and_no_result(maker):
    while not (program := Program(maker.function(), None)).translation.has_cut_loops:
        pass
    require_that_nothing_is_lost(program, [maker.arguments(), maker.arguments()])


@pytest.mark.parametrize(
    "body",
    [
        "for i in range(a): pass\nreturn i",
        "i = 7\nfor i in range(a, 0, -2): pass\nreturn i",
        "for i, x in enumerate(xs): i += 10\nreturn i + x",
        "x = None\nfor i in range(a): x = i\nreturn x",
        "x = 1\nfor i in range(a): x = None\nreturn x",
        "x = p\nfor i in range(a): x += 1\nreturn x",
        "for i in range(a): x = i\nreturn x",
        "x = y = None\nwhile a > 0: x, y, a = y, a, a - 1\nreturn x",
        "x = 0\nfor i in range(a):\n    for i in xs: x += i\nreturn x + i",
    ],
)
def test_a_cut_loop_allows_for_what_its_rounds_leave_in_variables(body):
    program = Program(f"{PRELUDE}\ndef f({SIGNATURE}):\n{indent(body, '    ')}\n", None)
    others = {"b": 0, "p": True, "o": None, "box": {"low": 0, "high": 0}}
    require_that_nothing_is_lost(program, [{"a": a, "xs": [5] * a, **others} for a in (0, 1, 3)])


@settings(UNSHRUNK, max_examples=15)
@given(programs)
def test_a_replay_fails_exactly_when_the_imported_function_does(maker):
    program, replay = Program(maker.function(), None), Replay()
    module, node = program.module, program.module.tree.body[-1]
    box = replay.build(module.look_up("Box", node))
    for arguments in (maker.arguments() for _ in range(8)):
        failure = replay.failure(Defined(module, node), arguments | {"box": box(**arguments["box"])}, 10_000)
        outcome = "returns" if failure is None else "raises" if failure.is_gap else "fails"
        assert outcome == program.run(arguments)[0], f"{program.source}\n{arguments}"
