"""Likely variants of a `while` or a recursion."""

import ast
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import chain, islice, permutations, product

from kern.python.contracted import parameters
from kern.python.functions import Translation
from kern.python.modules import bound_names
from kern.python.termination import repetitions

Loop = ast.While | ast.FunctionDef  # A function goes round by calling itself.
_MOST_GUESSES = 100
_ZERO = ast.Constant(0)


def likeliest(translation: Translation, loop: int) -> str | None:
    node = repetitions(translation.claim.cx, translation.conditions)[loop].node
    return next(iter(variants(node)), None)


def variants(loop: Loop) -> list[str]:
    """The likeliest first."""
    changed = _changed(loop)
    tests = [
        n.test for each in loop.body for n in ast.walk(each) if isinstance(n, ast.If | ast.While | ast.IfExp)
    ]
    first = [loop.test] if isinstance(loop, ast.While) else []
    own = _distinct(_gaps(first[0], True) if first else changed)
    inner = _distinct(gap for test in tests for wanted in (False, True) for gap in _gaps(test, wanted))
    named = _distinct(n for test in (*first, *tests) for n in ast.walk(test) if isinstance(n, ast.Name))
    tested = [each for each in changed if ast.dump(each) in map(ast.dump, named)]
    limits = [*named, *(_call("len", each) for each in named)]
    gaps = [_minus(*pair) for a, b in product(tested, [_ZERO, *named]) for pair in ((b, a), (a, b))]
    found = _distinct(
        chain(
            own,
            # As in a merge, where each round advances one side.
            [_sum(_call("max", each, _ZERO) for each in own), _sum(_call("abs", each) for each in tested)],
            [_sum(_call("len", each) for each in tested)],
            inner,
            (_call(measure, each) for measure in ("abs", "len") for each in changed),
            (_minus(_ZERO, gap) for gap in own),
            (ast.Attribute(gap, "days", ast.Load()) for gap in own),
            (ast.Tuple(list(pair)) for pair in islice(permutations([*own, *inner, *changed], 2), 30)),
            (_minus(*pair) for a, b in product(tested, limits) for pair in ((b, a), (a, b))),
            # As in going round a ring.
            (ast.BinOp(gap, ast.Mod(), modulus) for modulus, gap in product(_moduli(loop), gaps)),
            # As in the Fibonacci numbers, where one variable must leave zero before the other moves.
            (ast.Tuple([gap, _minus(_ZERO, each)]) for gap, each in product(own, changed)),
        )
    )
    return [ast.unparse(each) for each in found]


def _moduli(loop: Loop) -> list[ast.expr]:
    return _distinct(
        n.right for n in ast.walk(loop) if isinstance(n, ast.BinOp) and isinstance(n.op, ast.Mod)
    )


def _changed(loop: Loop) -> list[ast.Name]:
    if isinstance(loop, ast.FunctionDef):
        return [ast.Name(name, ast.Load()) for name in parameters(loop.args)]
    # A method of a list or a dict may change it.
    called = (
        n.func.value for n in ast.walk(loop) if isinstance(n, ast.Call) and isinstance(n.func, ast.Attribute)
    )
    names = {*bound_names(loop.body), *(each.id for each in called if isinstance(each, ast.Name))}
    return [ast.Name(name, ast.Load()) for name in sorted(names)]


def _gaps(test: ast.expr, wanted: bool) -> Iterator[ast.expr]:
    """How far each comparison is from no longer having the truth value that it is `wanted` to have."""
    match test:
        case ast.BoolOp(_, operands):
            for each in operands:
                yield from _gaps(each, wanted)
        case ast.UnaryOp(ast.Not(), operand):
            yield from _gaps(operand, not wanted)
        case ast.Compare(first, ops, rest):
            for left, op, right in zip([first, *rest], ops, rest, strict=False):
                if isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                    is_below = isinstance(op, ast.Lt | ast.LtE) == wanted
                    yield _minus(right, left) if is_below else _minus(left, right)
                else:
                    yield _call("abs", _minus(left, right))
        case _:
            yield _call("abs", test)


def _distinct(guesses: Iterable[ast.expr]) -> list[ast.expr]:
    return list({ast.dump(each): each for each in islice(guesses, 10 * _MOST_GUESSES)}.values())[
        :_MOST_GUESSES
    ]


def _call(builtin: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(builtin, ast.Load()), list(arguments), [])


def _minus(left: ast.expr, right: ast.expr) -> ast.expr:
    if ast.dump(right) == ast.dump(_ZERO):
        return left
    return (
        ast.UnaryOp(ast.USub(), right)
        if ast.dump(left) == ast.dump(_ZERO)
        else ast.BinOp(left, ast.Sub(), right)
    )


def _sum(parts: Iterable[ast.expr]) -> ast.expr:
    return reduce(lambda total, part: ast.BinOp(total, ast.Add(), part), list(parts) or [_ZERO])
