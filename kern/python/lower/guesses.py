"""Likely variants of a loop, and facts that they may need. None is believed until it is proved."""

import ast
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import chain, islice, permutations, product

from kern.python.contracted import parameters
from kern.python.modules import bound_names

Loop = ast.For | ast.While | ast.FunctionDef  # A function goes round by calling itself.
_MOST_GUESSES = 100
_ZERO, _ONE, _TWO, _CEILING = map(ast.Constant, (0, 1, 2, 2**64))


def on_entry(name: str) -> str:
    """What a fact calls the value that a variable had before the loop."""
    return f"{name} on entry"


def variants(loop: ast.While | ast.FunctionDef) -> list[ast.expr]:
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
    return _distinct(
        chain(
            own,
            # As in a merge, where each round advances one side.
            [_sum(_call("max", each, _ZERO) for each in own), _sum(_call("abs", each) for each in tested)],
            [_sum(_call("len", each) for each in tested)],
            inner,
            (_call(measure, each) for measure in ("abs", "len") for each in changed),
            (_minus(_CEILING, gap) for gap in own),
            (ast.Attribute(gap, "days", ast.Load()) for gap in own),
            (ast.Tuple(list(pair)) for pair in islice(permutations([*own, *inner, *changed], 2), 30)),
            (_minus(*pair) for a, b in product(tested, limits) for pair in ((b, a), (a, b))),
            # As in going round a ring.
            (ast.BinOp(gap, ast.Mod(), modulus) for modulus, gap in product(_moduli(loop), gaps)),
            # As in the Fibonacci numbers, where one variable must leave zero before the other moves.
            (ast.Tuple([gap, _minus(_ZERO, each)]) for gap, each in product(own, changed)),
        )
    )


def facts(loop: Loop) -> list[ast.expr]:
    found: list[ast.expr] = []
    for node in ast.walk(loop) if isinstance(loop, ast.While) else ():
        match node:
            case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
                is_even = _compare(ast.BinOp(_minus(left, right), ast.Mod(), _TWO), ast.Eq(), _ZERO)
                found += [_compare(left, ast.LtE(), right), _compare(left, ast.GtE(), right), is_even]
    signs: list[ast.expr] = []
    for name in _changed(loop):
        first = ast.Name(on_entry(name.id), ast.Load())
        signs += [_compare(name, ast.GtE(), bound) for bound in (_ZERO, _ONE, _TWO, first)]
        signs += [_compare(name, op, bound) for op, bound in ((ast.LtE(), first), (ast.NotEq(), _ZERO))]
    found += [_compare(name, ast.Lt(), modulus) for name, modulus in product(_changed(loop), _moduli(loop))]
    return _distinct([*signs, *found])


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


def _compare(left: ast.expr, op: ast.cmpop, right: ast.expr) -> ast.expr:
    return ast.Compare(left, [op], [right])


def _minus(left: ast.expr, right: ast.expr) -> ast.expr:
    return ast.BinOp(left, ast.Sub(), right)


def _sum(parts: Iterable[ast.expr]) -> ast.expr:
    zero: ast.expr = _ZERO
    return reduce(lambda total, part: ast.BinOp(total, ast.Add(), part), parts, zero)
