"""Calling a class."""

import ast

from kern.python.classes import Class, Method
from kern.python.lower import calls, expressions, heap, names, objects, validation
from kern.python.lower.context import Context
from kern.python.lower.flow import Frame
from kern.python.lower.values import NONE, Atom, Record, Value
from kern.python.pydantic_models import ValidationError

# Their constructors look at their arguments.
_FUSSY, _FUSSY_OF_TWO = (BaseExceptionGroup, UnicodeError, ValidationError), (SyntaxError, OSError)


def construct(cx: Context, kind: Class, arguments: list[Value], named: dict[str, Value]) -> Value:
    if (
        kind.is_model
        and cx.frame.module is not kind.module
        and isinstance(builder := kind.find("_build"), Method)
    ):
        return calls.run(cx, objects.function_of(builder), arguments, named)
    if kind.style == "enum":
        return (
            objects.member_with(cx, kind, arguments[0]) if len(arguments) == 1 and not named else cx.refuse()
        )
    if kind.style in ("dataclass", "named tuple"):
        named = validation.validated(cx, kind, named) if kind.is_pydantic else named
        return from_fields(cx, kind, _fields(cx, kind, arguments, named))
    if kind.built_in:
        require_plain_exception(cx, kind, len(arguments))
    if not kind.find("__init__"):
        if named or (arguments and not kind.built_in):
            cx.refuse()
        return Record(kind, {}) if kind.built_in else heap.allocate(cx, Record(kind, {}))
    made = heap.allocate(cx, Record(kind, {}))
    _initialise(cx, made, kind, "__init__", arguments, named)
    return made


def require_plain_exception(cx: Context, kind: Class, arguments: int) -> None:
    if kind.built_in and issubclass(kind.built_in, _FUSSY + (_FUSSY_OF_TWO if arguments > 1 else ())):
        cx.refuse(", an exception that looks at its arguments")


def from_fields(cx: Context, kind: Class, fields: dict[str, Value]) -> Value:
    made = Record(kind, fields) if kind.is_frozen else heap.allocate(cx, Record(kind, fields))
    if kind.style == "dataclass" and kind.find("__post_init__"):
        _initialise(cx, made, kind, "__post_init__", [], {})
    return made


def _initialise(
    cx: Context, made: Atom, kind: Class, name: str, arguments: list[Value], named: dict[str, Value]
) -> None:
    method = kind.find(name)
    if not isinstance(method, Method) or method.style != "method":
        cx.refuse()
    if calls.run(cx, objects.function_of(method), [made, *arguments], named) != NONE:
        cx.refuse(f", whose `{name}` may return a value")


def _fields(cx: Context, kind: Class, arguments: list[Value], named: dict[str, Value]) -> dict[str, Value]:
    given = dict(zip(() if kind.options.get("kw_only") else kind.fields, arguments, strict=False))
    if len(given) < len(arguments) or named.keys() & given.keys() or named.keys() - kind.fields.keys():
        cx.refuse(", which does not fit the class's fields")
    given |= named
    for name, each in kind.fields.items():
        if name not in given:
            default: ast.expr = each.default or cx.refuse(f", which gives no `{name}`")
            if each.is_made_afresh:
                with cx.inside(Frame(each.owner.module, frozenset()), {}):
                    given[name] = expressions.value(cx, default)
            else:
                given[name] = names.constant(cx, each.owner.module, default)
    return {name: given[name] for name in kind.fields}
