"""Contracts for recursive functions: what their callers ensure, and what they give. Each is an induction."""

import ast
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice

from kern.il.conditions import closed
from kern.inference import arithmetic, phrases
from kern.inference.comprehensions import fresh_names
from kern.inference.runs import Runs
from kern.inference.sites import contents, is_harmless
from kern.inference.tracing import Point
from kern.inference.vocabulary import Vocabulary
from kern.prover.deadline import Deadline
from kern.prover.z3.session import Session
from kern.python.conditions import names_in
from kern.python.errors import Unsupported
from kern.python.functions import Translation
from kern.python.hints import Hint
from kern.python.lower import heap, hinting
from kern.python.lower.context import Context, Summary
from kern.python.lower.flow import Frame
from kern.python.lower.values import UNBOUND

_MOST_CANDIDATES, _EFFORT = 16, 60_000


def points_of(translation: Translation) -> list[Point]:
    summaries = [each for each in translation.claim.cx.summaries if each.function.node in each.recursions]
    return [
        (e.function.module, e.function.node.lineno, k) for e in summaries for k in ("requires", "ensures")
    ]


def candidates(translation: Translation, runs: Runs) -> list[Hint]:
    cx = translation.claim.cx
    summaries = {each.function.node: each for each in cx.summaries if each.function.node in each.recursions}
    return [hint for each in summaries.values() for hint in _of_one(cx, each, runs)]


def _of_one(cx: Context, summary: Summary, runs: Runs) -> Iterator[Hint]:
    module, node, owner, _ = summary.function
    place = hinting.place_of(cx, Frame(module, frozenset(), None, owner), node)
    given = {name: contents(cx, summary.start, each) for name, each in summary.start.variables[-1].items()}
    result = heap.unboxed(cx, cx.unknown("result", summary.result), {})
    known = {"requires": given, "ensures": given | {"result": contents(cx, cx.state, result)}}
    for kind, values in known.items():
        vocabulary, about = Vocabulary(cx.f, [node]), ["result"] if kind == "ensures" else given
        vocabulary.add_all(values, {name: (name, UNBOUND) for name in about})
        seen = runs.at((module, node.lineno, kind), values, partial(is_harmless, vocabulary, module))
        numbers = sorted(vocabulary.total_numbers(), key=lambda each: each.changes)
        texts = [*arithmetic.bounds(numbers, [0], seen, is_tight=True)]
        if kind == "ensures":
            texts = [*arithmetic.equations(numbers, seen, 3 if len(numbers) < 4 else 2), *texts]
            texts = [*_closed_forms(node), *filter(seen.holds, _of_items(vocabulary)), *texts]
        is_wanted = seen and (kind == "ensures" or not module.markers_of(node, kind))
        for text in islice(dict.fromkeys(texts), _MOST_CANDIDATES) if is_wanted else ():
            yield Hint(place, kind, phrases.as_written(text))


def _of_items(vocabulary: Vocabulary) -> Iterator[str]:
    k = next(fresh_names({each.text for each in (*vocabulary.numbers, *vocabulary.sequences)}))
    yield from ["result is not None"] if vocabulary.optional else []
    for each in vocabulary.sequences:
        yield (
            f"all({k} in {each.text} for {k} in result)"
            if each.text != "result"
            else f"all({k} >= 0 for {k} in result)"
        )
        yield from (f"result == {fold}({each.text})" for fold in ("sum", "max", "min"))
        yield f"not all({k} >= 0 for {k} in {each.text}) or result >= 0"


def _closed_forms(node: ast.FunctionDef | ast.Lambda) -> Iterator[str]:
    """A recursion that adds one term for each value of a parameter is a `sum`, of which more is known."""
    match getattr(node, "name", ""), _as_expression(node.body if isinstance(node.body, list) else []):
        case name, ast.IfExp(ast.Compare(left, _, [right]), base, step) if name not in names_in(base):
            parameters, k = [each.arg for each in node.args.args], next(fresh_names(names_in(node)))
            calls = {
                ast.unparse(e): e
                for e in ast.walk(step)
                if isinstance(e, ast.Call) and ast.unparse(e.func) == name
            }
            moved = {
                (p, ast.unparse(a)) for e in calls.values() for p, a in zip(parameters, e.args, strict=False)
            }
            for counter, new in sorted(moved):
                limits = {ast.unparse(left), ast.unparse(right)} - {counter}
                if len(limits) == 1 and new in (f"{counter} - 1", f"{counter} + 1"):
                    is_falling, limit = new.endswith("- 1"), limits.pop()
                    term = phrases.replaced(
                        ast.unparse(step), dict.fromkeys(calls, "0") | {counter: phrases.plus(k, is_falling)}
                    )
                    rounds = phrases.span(limit, counter) if is_falling else phrases.span(counter, limit)
                    total = f"sum({term} for {k} in {rounds})"
                    yield phrases.tidied(
                        f"result == {total}"
                        + (f" + ({ast.unparse(base)})" if ast.unparse(base) != "0" else "")
                    )


def _as_expression(body: list[ast.stmt]) -> ast.expr | None:
    match body:
        case [ast.Expr(ast.Constant()), *rest]:
            return _as_expression(rest)
        case [ast.Return(value), *_]:
            return value
        case [ast.If(test, then, otherwise), *rest]:
            first, second = _as_expression(then + rest), _as_expression(otherwise + rest)
            return first and second and ast.IfExp(test, first, second)
    return None


def established(
    hints: list[Hint], translate: Callable[[list[Hint]], Translation], budget: Deadline
) -> list[Hint]:
    """The most of them that hold together."""
    while hints:
        try:
            translation = translate(hints)
        except Unsupported:
            readable = [each for each in hints if _can_be_read(each, translate)]
            hints = readable if len(readable) < len(hints) else []
            continue
        f, violations = translation.f, translation.conditions.violations
        with closing(Session(f.terms, budget)) as session:
            duties = {
                each: f.either(*(e.condition for e in violations if e.label.hint == each)) for each in hints
            }
            kept = [each for each in hints if session.ask([], closed(f, duties[each]), _EFFORT) == "unsat"]
        if kept == hints:
            break
        hints = kept
    return hints


def _can_be_read(hint: Hint, translate: Callable[[list[Hint]], Translation]) -> bool:
    try:
        return bool(translate([hint]))
    except Unsupported:
        return False
