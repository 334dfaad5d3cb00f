"""Changing the ranges of the comprehensions in a condition."""

import ast
from collections.abc import Iterator
from itertools import count

from kern.inference import phrases
from kern.inference.phrases import names, parsed, plus, replaced, rewritten
from kern.python.conditions import names_in

COMPREHENSIONS = (ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)


def fresh_names(taken: set[str]) -> Iterator[str]:
    options = (f"{letter}{number or ''}" for number in count() for letter in "kjmpq")
    return (each for each in options if each not in taken)


def with_fresh_variables(text: str, taken: set[str]) -> str:
    """So that no comprehension hides a variable that is put into it."""
    tree, fresh = parsed(text), fresh_names(taken | phrases.names(text))
    found = [each for each in ast.walk(tree) if isinstance(each, COMPREHENSIONS)]
    unused = {
        node: {each: next(fresh) for each in sorted(names_in(*(e.target for e in node.generators)))}
        for node in found
    }
    renamed: set[ast.AST] = set()
    for node in reversed(found):  # Inner ones first, as they hide the outer ones' variables.
        for each in set(ast.walk(node)) - set(ast.walk(node.generators[0].iter)) - renamed:
            if isinstance(each, ast.Name) and each.id in unused[node]:
                each.id = unused[node][each.id]
                renamed.add(each)
    return ast.unparse(tree)


def _ends(loop: ast.comprehension) -> tuple[str, str] | None:
    match loop.iter:
        case ast.Call(ast.Name("range"), [_] | [_, _] as limits):
            low, high = ["0", *(plus(ast.unparse(each), 0) for each in limits)][-2:]
            return low, high
    return None


def without_range_tests(text: str) -> str:
    """A test that repeats a comprehension's range would be wrong for a narrower one, or only longer."""
    known = set[tuple[str, str]]()  # The first is at most the second.
    for loop in (each for each in ast.walk(parsed(text)) if isinstance(each, ast.comprehension)):
        if ends := _ends(loop):
            name = ast.unparse(loop.target)
            known |= {
                (ends[0], name),
                (plus(name, 1), ends[1]),
                (name, plus(ends[1], -1)),
                (plus(ends[0], -1), plus(name, -1)),
            }
            known |= (
                {("0", name)}
                if ends[0].isdigit() or any(("0", e) in known for e in phrases.names(ends[0]))
                else set()
            )

    def settled(node: ast.expr) -> str | None:
        match node:
            case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE() as op], [right]):
                low, high = map(
                    ast.unparse, (left, right) if isinstance(op, ast.Lt | ast.LtE) else (right, left)
                )
                return (
                    "True" if (plus(low, isinstance(op, ast.Lt | ast.Gt)), plus(high, 0)) in known else None
                )
        return None

    return rewritten(text, settled)


def loops_in(text: str, is_outermost: bool) -> list[int]:
    """By their places in a walk: the loops of the outermost comprehensions, or the others."""
    nodes = list(ast.walk(parsed(text)))
    found = [each for each in nodes if isinstance(each, COMPREHENSIONS)]
    inner = {e for each in found for e in ast.walk(each) if e is not each}
    return [
        nodes.index(loop) for each in found if (each not in inner) == is_outermost for loop in each.generators
    ]


def narrowed(text: str, loop: int, is_prefix: bool, place: str) -> str:
    """With one loop going only up to the place, or only from it."""
    tree = parsed(text)
    node, bound = list(ast.walk(tree))[loop], names_in(tree) - phrases.names(text)
    if isinstance(node, ast.comprehension) and (ends := _ends(node)):
        low, high = ends
        if is_prefix:
            high = f"min({high}, {place})" if bound & phrases.names(high) else place
        else:
            low = f"max({low}, {place})" if bound & phrases.names(low) else place
        node.iter = parsed(phrases.span(low, high))
    return ast.unparse(tree)


def sliced(text: str, sequence: str, is_prefix: bool, place: str) -> str:
    """With a part of the sequence for it, but where only its length or an item is read."""

    def rewrite(node: ast.expr) -> str | None:
        match node:
            case ast.Subscript(_, ast.Slice()):
                is_cut_there = not names(place).isdisjoint(names(ast.unparse(node)))
                return ast.unparse(node) if is_cut_there else None
            case ast.Subscript(inner) | ast.Call(ast.Name("len" | "old"), [inner]) if (
                ast.unparse(inner) == sequence
            ):
                return ast.unparse(node)
            case ast.Name() | ast.Attribute() | ast.Subscript() if ast.unparse(node) == sequence:
                return f"{sequence}[:{place}]" if is_prefix else f"{sequence}[{place}:]"
        return None

    return rewritten(text, rewrite)


def with_limit(text: str, limit: str, place: str) -> str:
    return replaced(text, {limit: place})
