"""The state at a loop's head from which a model goes wrong, in the user's own variables."""

import ast
from collections.abc import Mapping
from contextlib import suppress

from kern.checker.models.evaluator import Evaluator
from kern.checker.models.operations import Undetermined
from kern.il.conditions import Violation
from kern.inference.reading import Reading, TooLong
from kern.logic.terms import Term
from kern.logic.walk import subterms
from kern.python.arguments import Built, written
from kern.python.functions import Translation
from kern.python.lower import shapes
from kern.python.lower.values import NONE, Opaque, Static
from kern.python.modules import bound_names

_LONGEST = 200  # In characters.


def head_state(
    translation: Translation, violation: Violation, model: Evaluator
) -> tuple[int, dict[str, str]] | None:
    """Of the last loop on the way to the violation, with its line."""

    def may_hold(condition: Term) -> bool:
        with suppress(Undetermined):
            return bool(model.value(condition))
        return True

    cx, on_the_way = translation.claim.cx, {each.atom for each in subterms(violation.condition)}
    rounds = [
        e for e in translation.conditions.rounds if e.entered.atom in on_the_way or e.entered is cx.f.true
    ]
    if not (entered := [each for each in rounds if may_hold(each.entered)]):
        return None
    cut = cx.cuts[max(entered, key=lambda each: each.rank).number]
    targets = bound_names([cut.node.target]) if isinstance(cut.node, ast.For) else []
    variables = {name: each for name, each in cut.head.variables[-1].items() if name not in targets}
    reading, shown = Reading(cx.f, cut.head.heap, model.value), dict[str, str]()
    for name, value in (variables | dict([*cut.counters[1].items()][-1:])).items():
        with suppress(Undetermined, TooLong, KeyError):
            kinds = [atom for guard, atom in shapes.cases(cx.f, value) if model.value(guard)]
            if kinds and (kinds[0] == NONE or not isinstance(kinds[0], Static | Opaque)):
                shown |= _texts(name, reading.plain(value))
    return cut.node.lineno, shown


def _texts(name: str, plain: object) -> Mapping[str, str]:
    """An object in mid-loop may be one that no constructor makes, so it is shown by its fields."""
    if isinstance(plain, Built):
        return {
            n: text
            for field, each in plain.fields.items()
            for n, text in _texts(f"{name}.{field}", each).items()
        }
    text = written({name: plain})[name]
    return {name: text if len(text) <= _LONGEST else f"{text[:_LONGEST]} ..."}
