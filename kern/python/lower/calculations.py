"""A helper that only calculates is lowered once, as a term over its parameters."""

from kern.il import syntax as il
from kern.logic.terms import Term
from kern.python.lower import calls
from kern.python.lower.context import Context, Function
from kern.python.lower.flow import Boundary
from kern.python.lower.values import Scalar, Value


def applied(cx: Context, function: Function, arguments: dict[str, Value]) -> Value | None:
    """None unless it takes numbers and gives one, and nothing in it can go wrong."""
    terms = [each.term for each in arguments.values() if isinstance(each, Scalar)]
    if function.outer or len(terms) < len(arguments):
        return None
    key = (function, cx.mode.in_marker, tuple(each.sort for each in terms))
    if key not in cx.calculations:
        cx.calculations[key] = None  # For a call of itself.
        cx.calculations[key] = _formula(
            cx, function, {n: cx.f.variable(e.sort) for n, e in zip(arguments, terms, strict=True)}
        )
    if (found := cx.calculations[key]) is None:
        return None
    done = dict(zip(found[0], terms, strict=True))
    result = cx.f.replace(found[1], done)
    cx.steps_left -= len(done)
    return Scalar(result)


def _formula(cx: Context, function: Function, variables: dict[str, Term]) -> tuple[list[Term], Term] | None:
    given: dict[str, Value] = {name: Scalar(each) for name, each in variables.items()}
    choices, diverging = cx.arbitrary_choices, len(cx.diverging_calls)
    with cx.afresh(in_marker=cx.mode.in_marker), cx.handling(Boundary(lambda _: cx.f.false)):
        body, result = cx.nested(lambda: calls.inline(cx, function, given))
    is_plain = _only_branches(body) and (choices, diverging) == (
        cx.arbitrary_choices,
        len(cx.diverging_calls),
    )
    return (list(variables.values()), result.term) if is_plain and isinstance(result, Scalar) else None


def _only_branches(body: il.Body) -> bool:
    for each in body:
        inner = each.then + each.otherwise if isinstance(each, il.If) else getattr(each, "body", ())
        if not isinstance(each, il.If | il.Block | il.Exit) or not _only_branches(inner):
            return False
    return True
