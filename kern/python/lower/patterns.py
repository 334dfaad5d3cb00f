"""`match`."""

import ast
from functools import partial

from kern.logic.terms import Term
from kern.python.classes import Class
from kern.python.lower import (
    built_ins,
    comparisons,
    expressions,
    objects,
    operators,
    sequences,
    shapes,
    statements,
)
from kern.python.lower.context import Context
from kern.python.lower.flow import Target
from kern.python.lower.values import NONE, UNBOUND, Atom, Listed, Scalar, Static, Value
from kern.python.modules import bound_names


def match(cx: Context, node: ast.Match) -> None:
    subject = expressions.value(cx, node.subject)

    def in_turn(done: Target) -> Value:
        for case in node.cases:
            cx.branch(_matches(cx, case.pattern, subject), partial(_matched, cx, case, done), lambda: NONE)
        return NONE

    cx.block(in_turn)


def _pending(name: str) -> str:
    """A pattern binds its names only once all of it has matched."""
    return f"{name}, if it matches"


def _matched(cx: Context, case: ast.match_case, done: Target) -> Value:
    for name in bound_names([case.pattern]):
        options = shapes.cases(cx.f, cx.state.variables[-1].get(_pending(name), UNBOUND))
        cx.bind(name, shapes.either(cx.f, [each for each in options if each[1] is not UNBOUND]))
    passes = expressions.test(cx, case.guard) if case.guard else cx.f.true
    return cx.branch(passes, lambda: cx.leave(done, statements.block(cx, case.body)), lambda: NONE)


def _matches(cx: Context, pattern: ast.pattern, subject: Value) -> Term:
    match pattern:
        case ast.MatchValue(expected):
            return comparisons.equal(cx, subject, expressions.value(cx, expected))
        case ast.MatchSingleton(literal):
            return comparisons.compare(cx, ast.Is, subject, expressions.value(cx, ast.Constant(literal)))
        case ast.MatchAs(None, name) | ast.MatchStar(name):
            if name:
                cx.bind(_pending(name), subject)
            return cx.f.true
        case ast.MatchAs(ast.pattern() as inner, name):
            return _all_match(cx, [(inner, subject), (ast.MatchAs(None, name), subject)])
        case ast.MatchOr([first, *others]):
            rest = ast.MatchOr(others) if len(others) > 1 else others[0]
            return -comparisons.also(cx, -_matches(cx, first, subject), lambda: -_matches(cx, rest, subject))
        case ast.MatchSequence(parts):
            found = objects.with_content(cx, subject, lambda each: Scalar(_sequence(cx, parts, each)))
            return operators.term_of(found)
        case ast.MatchClass():
            return operators.term_of(objects.with_place(cx, subject, partial(_instance, cx, pattern)))
    cx.refuse(", with a pattern for a mapping")


def _all_match(cx: Context, pairs: list[tuple[ast.pattern, Value]]) -> Term:
    if not pairs:
        return cx.f.true
    return comparisons.also(cx, _matches(cx, *pairs[0]), lambda: _all_match(cx, pairs[1:]))


def _sequence(cx: Context, parts: list[ast.pattern], subject: Atom) -> Term:
    f, found = cx.f, objects.underlying(cx, subject)
    if not isinstance(found, Listed):
        kind = objects.class_of_atom(cx, found)
        return cx.refuse() if kind and kind.is_model and kind.name == "range" else f.false
    star = next((place for place, each in enumerate(parts) if isinstance(each, ast.MatchStar)), None)
    size, items = shapes.length(f, found.items), found.items
    fits = (
        f.equal(size, f.integer(len(parts))) if star is None else f.at_most(f.integer(len(parts) - 1), size)
    )
    return comparisons.also(
        cx,
        fits,
        lambda: _all_match(cx, list(zip(parts, sequences.unpack(cx, items, len(parts), star), strict=True))),
    )


def _instance(cx: Context, pattern: ast.MatchClass, place: Atom, content: Atom) -> Value:
    wanted = expressions.value(cx, pattern.cls)
    if not isinstance(wanted, Static):
        cx.refuse()
    if not built_ins.is_instance(cx, content, wanted):
        return Scalar(cx.f.false)
    kind, pairs = wanted.thing, list(zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True))
    if not isinstance(kind, Class):
        if pairs or len(pattern.patterns) > 1 or kind in ("builtins.object", "builtins.complex"):
            return cx.refuse() if pairs or pattern.patterns else Scalar(cx.f.true)
        return Scalar(_all_match(cx, [(each, place) for each in pattern.patterns]))
    has_order = (
        kind.style in ("dataclass", "named tuple") and not kind.is_model and not kind.options.get("kw_only")
    )
    in_order = list(kind.fields) if has_order and kind.options.get("match_args", True) else []
    pairs = [*zip(in_order, pattern.patterns, strict=False), *pairs]
    record = objects.record_of(cx, place)
    # One that is not set would only fail to match.
    is_plain = all(
        record and objects.is_set(record.fields.get(n, UNBOUND)) and not record.kind.find(n) for n, _ in pairs
    )
    if len(pattern.patterns) > len(in_order) or len(dict(pairs)) < len(pairs) or not is_plain:
        cx.refuse(", with a pattern that does not fit the class's fields")
    return Scalar(_all_match(cx, [(each, objects.attribute(cx, place, name)) for name, each in pairs]))
