"""Turning values into text. It is mostly unknown, but making it may fail, or run a class's code."""

import ast
import re
from itertools import count
from string import Formatter

from kern.logic.sorts import BOOL
from kern.python.lower import expressions, heap, models, objects, operators, sequences, shapes
from kern.python.lower.context import Context
from kern.python.lower.values import (
    NONE,
    Atom,
    Listed,
    Mapped,
    Member,
    Opaque,
    Record,
    Scalar,
    Text,
    Value,
    descendants,
)

_PERCENT = re.compile(r"%(?:([-0+ ]?\d{0,3}(?:\.\d{1,2})?)([sdrf])|(%))", re.ASCII)
_OWN_TEXT = ("__str__", "__repr__", "__format__")


def joined(cx: Context, parts: list[ast.expr]) -> Text:
    """Of an f-string."""
    found = shapes.text(cx.f, "")
    for part in parts:
        if isinstance(part, ast.FormattedValue):
            inner = expressions.value(cx, part.value)
            spec = (
                operators.literal_text(cx, expressions.value(cx, part.format_spec))
                if part.format_spec
                else ""
            )
            piece = formatted(cx, inner, spec, chr(part.conversion) if part.conversion >= 0 else "")
        else:
            piece = _text(cx, expressions.value(cx, part))
        found = sequences.join_texts(cx, found, piece)
    return found


def filled(cx: Context, template: Text, arguments: list[Value], named: dict[str, Value]) -> Text:
    """Of `str.format`, where each field is plainly one argument."""
    try:
        parts = list(Formatter().parse(operators.literal_text(cx, template)))
    except ValueError:
        cx.refuse(", with such a template")
    fields = [name for _, name, _, _ in parts if name is not None]
    is_mixed = "" in fields and any(map(str.isdigit, fields))
    given = named | {str(place): each for place, each in enumerate(arguments)}
    found, places = shapes.text(cx.f, ""), count()
    for literal, name, spec, conversion in parts:
        found = sequences.join_texts(cx, found, shapes.text(cx.f, literal))
        if name is not None:
            value = given.get(name or str(next(places)))
            if value is None or is_mixed or "{" in (spec or "") or conversion not in (None, "s", "r", "a"):
                cx.refuse(", with such a template")
            found = sequences.join_texts(cx, found, formatted(cx, value, spec or "", conversion or ""))
    return found


def percent(cx: Context, template: Text, given: Atom) -> Text:
    literal, found = operators.literal_text(cx, template), objects.underlying(cx, given)
    is_tuple = isinstance(found, Listed) and found.kind == "tuple"
    values = found.items if isinstance(found, Listed) and is_tuple else (given,)
    fields = [each for each in _PERCENT.findall(literal) if not each[2]]
    if "%" in _PERCENT.sub("", literal) or not isinstance(values, tuple) or len(values) != len(fields):
        cx.refuse()
    pieces: list[Value] = []
    for (_, code, _), each in zip(fields, values, strict=True):
        number = Scalar(operators.integer(cx, each)) if code == "d" else each
        piece = formatted(cx, number, "f" if code == "f" else "", code if code in "sr" else "")
        pieces += [piece, number] if code == "f" else [piece]  # Two may differ only past six places.
    return _text(cx, shapes.function_of(cx.f, "%", "text", [template, *pieces], template))


def _text(cx: Context, value: Value) -> Text:
    return value if isinstance(value, Text) else cx.refuse(", which may not give a string")


def formatted(cx: Context, value: Value, spec: str, conversion: str = "") -> Text:
    """`conversion` is "s" for `str`, and "r" or "a" for `repr`."""
    if spec and conversion:
        value, conversion = formatted(cx, value, "", conversion), ""
    return _text(cx, objects.with_content(cx, value, lambda each: _of_atom(cx, each, spec, conversion)))


def _of_atom(cx: Context, atom: Atom, spec: str, conversion: str) -> Value:
    f, is_plain = cx.f, not spec and conversion in ("", "s")
    match atom:
        case Text() if is_plain:
            return atom
        case Scalar(term) if not spec and term.sort is BOOL:
            return shapes.merge(f, term, shapes.text(f, "True"), shapes.text(f, "False"))
        case Scalar() if not spec:
            return models.call(cx, "integers", "to_text", atom)
        case Scalar():
            _require_valid(cx, 0, spec)
            if spec[-1] in "eEfFgG%":
                models.call(cx, "float_text", "to_float", atom)
            elif spec[-1] not in "boxX":
                models.call(cx, "integers", "to_text", Scalar(operators.integer(cx, atom)))
        case Text():
            _require_valid(cx, "", spec)
        case Record(kind) if kind.is_model and kind.name == "Float":
            _require_valid(cx, 0.0, spec)
        case _ if atom == NONE and not spec:
            return shapes.text(f, "None")
        case _:
            return _of_object(cx, atom, spec, is_plain)
    return shapes.function_of(f, ("format", spec, conversion), "text", [atom], shapes.text(f, ""))


def _of_object(cx: Context, atom: Atom, spec: str, is_plain: bool) -> Value:
    kind = objects.class_of_atom(cx, atom)
    if kind and kind.is_model and kind.name == "Decimal" and re.fullmatch(r",?(\.\d{1,2})?f?", spec):
        spec = ""
    if (
        spec
        or (kind and kind.find("__format__"))
        or (isinstance(atom, Member) and kind and kind.mixin and kind.find("__str__"))
    ):
        cx.refuse(", with such a format")
    if is_plain and (own := objects.special(cx, atom, "__str__")):
        return own
    for each in descendants(heap.copy(cx, atom)):
        inner = objects.class_of_atom(cx, each)
        if isinstance(each, Opaque) or (inner and any(inner.find(name) for name in _OWN_TEXT)):
            cx.refuse(", which may run a class's own code to format it")
        if isinstance(each, Mapped):
            _of_object(cx, Listed("list", each.keys), "", False)
    if kind and kind.built_in:
        cx.assumptions.add("an exception's arguments can be turned into text, which changes nothing")
    elif not isinstance(atom, Member) and not (kind and kind.is_model and kind.name != "range"):
        # A number inside it could be too long to convert.
        if not cx.mode.in_message:
            cx.refuse(", which formats a container outside a message")
        cx.assumptions.add("a number in a message is within CPython's limit on digits")
    cx.arbitrary_choices += 1
    return cx.unknown("text", shapes.text(cx.f, ""))


def _require_valid(cx: Context, sample: object, spec: str) -> None:
    """Whether a format fits a type does not depend on the value, but for `c` and the locale's `n`."""
    try:
        is_valid = (
            spec[-1:] not in ("c", "n") and not re.search(r"\d{4}", spec) and format(sample, spec) is not None
        )
    except ValueError:
        is_valid = False
    if not is_valid:
        cx.refuse(f", with the format `{spec}`")
