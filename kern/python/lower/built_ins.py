"""The built-in functions that the models in Python are written over, and those that look at syntax."""

import ast
from collections.abc import Callable
from functools import partial

from kern.il import integers
from kern.logic.sorts import BOOL, INT
from kern.python import library
from kern.python.classes import Class
from kern.python.lower import (
    calls,
    comparisons,
    comprehensions,
    construction,
    expressions,
    formatting,
    heap,
    iteration,
    models,
    names,
    objects,
    operators,
    sequences,
    tables,
)
from kern.python.lower.context import Context, Function
from kern.python.lower.values import NONE, Atom, Listed, Mapped, Member, Scalar, Static, Text, Value

LOGGER, NEW_TYPE = Static("a logger"), Static("a new type")
_NONE_TYPE = Static("types.NoneType")
_IN_TYPES = (
    ast.Name,
    ast.Attribute,
    ast.Subscript,
    ast.Constant,
    ast.Tuple,
    ast.List,
    ast.BinOp,
    ast.BitOr,
    ast.Load,
)
OF_FIXED_CONTAINERS = {
    *("count", "index", "union", "intersection", "difference", "symmetric_difference"),
    *("issubset", "issuperset", "isdisjoint"),
}
_LEVELS = ("debug", "info", "warning", "error", "exception", "critical")
_LOG_OPTIONS = {"exc_info", "extra", "stack_info", "stacklevel"}
_TYPES = (
    "int",
    "bool",
    "float",
    "str",
    "list",
    "tuple",
    "dict",
    "set",
    "frozenset",
    "object",
    "bytes",
    "complex",
)
_FUNCTIONS = ("len", "all", "any", "next", "isinstance", "type", "print", "ord", "chr", "repr", "format")
NAMES = {
    *(f"builtins.{each}" for each in (*_TYPES, *_FUNCTIONS, "NotImplemented")),
    *(f"logging.{each}" for each in (*_LEVELS, "getLogger")),
    *("typing.cast", "typing.NewType", "dataclasses.replace", "fractions.Fraction"),
}
_CONSUMING = {f"builtins.{each}" for each in ("list", "tuple", "dict", "set", "frozenset")}
_CONSUMING_MODELS = {"sum", "min", "max", "sorted", "prod"}


def consumes(callee: Value, node: ast.Call) -> bool:
    """Whether it goes through its first argument at once."""
    match callee:
        case Static(Function(module, ast.FunctionDef(name))) if library.is_model(module):
            return name in _CONSUMING_MODELS and (len(node.args) == 1 or name == "sum")
    return isinstance(callee, Static) and callee.thing in _CONSUMING


def folds(callee: Value) -> bool:
    """Of one that `consumes`: whether it adds or multiplies."""
    thing = callee.thing if isinstance(callee, Static) else None
    return isinstance(thing, Function) and getattr(thing.node, "name", "") in ("sum", "prod")


def by_syntax(cx: Context, callee: Value, node: ast.Call) -> Value | None:
    """For a function whose arguments are not all worked out before it runs."""
    thing = callee.thing if isinstance(callee, Static) else None
    match thing, node.args, node.keywords:
        case "builtins.all", [items], []:
            return Scalar(comprehensions.every(cx, items, True))
        case "builtins.any", [items], []:
            return Scalar(-comprehensions.every(cx, items, False))
        case "builtins.next", [ast.GeneratorExp() as items, *default], [] if len(default) < 2:
            return comprehensions.first(cx, items, default)
        case "builtins.len", [items], [] if iteration.is_view(cx, items):
            return Scalar(sequences.size(cx, Listed("tuple", iteration.consume(cx, items))))
        case "builtins.isinstance", [one, ast.BinOp(_, ast.BitOr()) as union], []:
            return call(
                cx,
                "builtins.isinstance",
                [expressions.value(cx, one), Listed("tuple", _options(cx, union))],
                {},
            )
        case "typing.cast", [kind, inner], []:
            _require_type(cx, kind)
            return expressions.value(cx, inner)
        case "typing.NewType", [ast.Constant(), ast.Name() | ast.Attribute()], []:
            return NEW_TYPE
        case "primitives.known", [condition], []:
            return models.known(cx, condition)
        case "builtins.print", _, options if all(each.arg in ("sep", "end", "flush") for each in options):
            return cx.printed(node) or _shown(cx, node)
        case str(name), _, _ if name.startswith("logging.") and name != "logging.getLogger":
            return log(cx, name.removeprefix("logging."), node)
        case Function(module, ast.FunctionDef("sum")), [ast.GeneratorExp() as items], [] if library.is_model(
            module
        ):
            summed = iteration.consume(cx, items, is_summed=True)
            return calls.apply(cx, callee, [Listed("tuple", summed)], {})
    return None


def _options(cx: Context, node: ast.expr) -> tuple[Value, ...]:
    """Of `A | B`."""
    match node:
        case ast.BinOp(left, ast.BitOr(), right):
            found = (*_options(cx, left), *_options(cx, right))
            return found if found.count(_NONE_TYPE) < 2 else cx.refuse()  # `None | None` raises.
        case ast.Constant(None):
            return (_NONE_TYPE,)
    return (one,) if isinstance(one := expressions.value(cx, node), Static) else cx.refuse()


def _require_type(cx: Context, node: ast.expr) -> None:
    """Python works it out, so a name that only a type checker sees would raise, and so would `"A" | None`."""
    for each in ast.walk(node):
        if not isinstance(each, _IN_TYPES) or (isinstance(each, ast.Name) and names.scope_of(cx, each.id)):
            cx.refuse()
        match each:
            case ast.BinOp(left=ast.Constant(str())) | ast.BinOp(right=ast.Constant(str())):
                cx.refuse()
            case ast.Name():
                names.resolve(cx, each)


def shortcut(
    cx: Context, function: Function, arguments: list[Value], named: dict[str, Value]
) -> Value | None:
    """What the model of `abs` gives for a number. The other models call it very often."""
    match arguments:
        case [Scalar(term)] if (
            not named and library.is_model(function.module) and getattr(function.node, "name", "") == "abs"
        ):
            return Scalar(integers.absolute(cx.f, operators.as_integer(cx, term)))
    return None


def log(cx: Context, level: str, node: ast.Call) -> Value:
    if level not in _LEVELS or not node.args or any(each.arg not in _LOG_OPTIONS for each in node.keywords):
        cx.refuse()
    return _shown(cx, node)


def _shown(cx: Context, node: ast.Call) -> Value:
    cx.assumptions.add("printing and logging succeed, and change nothing that the code reads")
    with cx.changed(in_message=True):
        calls.arguments_of(cx, node)
    return NONE


def call(cx: Context, name: str, arguments: list[Value], named: dict[str, Value]) -> Value:
    short = name.removeprefix("builtins.")
    if name.startswith("primitives.") or name == "fractions.Fraction":
        return models.primitive(cx, name.partition(".")[2], arguments)
    match short, arguments:
        case "dataclasses.replace", [original]:
            return cx.split(original, lambda each: _replaced(cx, each, named))
        case _ if named:
            pass
        case "logging.getLogger", [] | [Text()]:
            return LOGGER
        case NEW_TYPE.thing, [one]:
            return one
        case "isinstance", [one, kinds]:
            return objects.with_content(
                cx, one, lambda each: Scalar(cx.f.truth(is_instance(cx, each, kinds)))
            )
        case "format", [one, spec]:
            return formatting.formatted(cx, one, operators.literal_text(cx, spec))
        case "list" | "tuple" | "set" | "frozenset" | "dict", [] | [_]:
            return _container(cx, short, arguments[0] if arguments else Listed("tuple", ()))
        case "int" | "float" | "str" | "bool", []:
            return (
                calls.apply(cx, Static(name), [Scalar(cx.f.zero)], {})
                if short != "str"
                else sequences.text_of(cx, ())
            )
        case _, [one] if short in _OF_ONE:
            return objects.with_content(cx, one, lambda each: _OF_ONE[short](cx, each))
    cx.refuse()


def _container(cx: Context, kind: str, source: Value) -> Value:
    if kind == "dict":

        def of(atom: Atom) -> Value:
            if isinstance(atom, Mapped) and atom.kind == "dict":
                return atom
            return tables.of_pairs(cx, "dict", sequences.elements(cx, atom))

        return heap.allocate(cx, objects.with_content(cx, source, of))
    if kind in ("list", "tuple"):
        items = iteration.of_value(cx, source)
        return sequences.new_list(cx, items) if kind == "list" else Listed("tuple", items)
    sort: tables.Kind = "set" if kind == "set" else "frozenset"

    def keys(atom: Atom) -> Value:
        if isinstance(atom, Mapped):
            return Mapped(sort, atom.keys, atom.hole, atom.has, NONE)
        return tables.of_keys(cx, sort, sequences.elements(cx, atom))

    made = objects.with_content(cx, source, keys)
    return heap.allocate(cx, made) if sort == "set" else made


def _replaced(cx: Context, original: Atom, changes: dict[str, Value]) -> Value:
    record = objects.record_of(cx, original)
    if record is None or record.kind.style != "dataclass" or record.kind.is_model or record.kind.is_pydantic:
        cx.refuse()
    return construction.construct(
        cx, record.kind, [], {n: record.fields[n] for n in record.kind.fields} | changes
    )


def type_of(cx: Context, atom: Atom) -> Static:
    match atom:
        case Scalar(term):
            return Static({BOOL: "builtins.bool", INT: "builtins.int"}[term.sort])
        case Text():
            return Static("builtins.str")
        case Listed(name) | Mapped(name):
            return Static(f"builtins.{name}")
        case Static(None):
            return _NONE_TYPE
    kind = objects.class_of_atom(cx, atom) or cx.refuse()
    return Static("builtins.float" if kind.is_model and kind.name == "Float" else kind)


def is_instance(cx: Context, atom: Atom, kinds: Value) -> bool:
    match kinds:
        case Listed("tuple", tuple(options)):
            return any([is_instance(cx, atom, each) for each in options])  # noqa: C419
        case Static(_NONE_TYPE.thing):
            return atom == NONE
        case Static(Class() as wanted):
            kind = objects.class_of_atom(cx, atom)
            return kind is not None and kind.derives_from(wanted)
        case Static(str(name)) if name.removeprefix("builtins.") in _TYPES:
            found = type_of(cx, objects.underlying(cx, atom)).thing
            return name in (found, "builtins.object") or (found, name) == ("builtins.bool", "builtins.int")
    cx.refuse()


def _converted(file: str, name: str, cx: Context, atom: Atom) -> Value:
    operators.mismatch(cx, atom)
    found = objects.underlying(cx, atom)
    if name == "to_int" and sequences.is_integer(found):
        return Scalar(operators.integer(cx, found))
    if isinstance(found, Member) or ((kind := objects.class_of_atom(cx, found)) and not kind.is_model):
        cx.refuse()
    return models.call(cx, file, name, found)


def _ord(cx: Context, atom: Atom) -> Value:
    return Scalar(sequences.code_point(cx, atom)) if isinstance(atom, Text) else cx.refuse()


def _chr(cx: Context, atom: Atom) -> Value:
    f, point = cx.f, operators.integer(cx, atom)
    fits = f.both(f.at_most(f.integer(-(2**31)), point), f.less(point, f.integer(2**31)))
    # Which of the two a number beyond a C int raises depends on Python's version.
    cx.raise_unless(f.either(fits, cx.symbol("is newer", BOOL)), OverflowError, "`{}` may overflow")
    cx.raise_unless(f.within(point, f.integer(0x110000)), ValueError, "`{}` may be no character")
    return sequences.text_of(cx, (Scalar(point),))


_OF_ONE: dict[str, Callable[[Context, Atom], Value]] = {
    "len": lambda cx, atom: Scalar(sequences.size(cx, atom)),
    "bool": lambda cx, atom: Scalar(comparisons.truth(cx, atom)),
    "int": partial(_converted, "integers", "to_int"),
    "float": partial(_converted, "float_text", "to_float"),
    "str": lambda cx, atom: formatting.formatted(cx, atom, "", "s"),
    "repr": lambda cx, atom: formatting.formatted(cx, atom, "", "r"),
    "type": type_of,
    "ord": _ord,
    "chr": _chr,
}
