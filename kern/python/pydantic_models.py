"""A pydantic model as the dataclass that it behaves like, and the bounds of its fields."""

import ast
from copy import copy
from typing import NamedTuple

from kern.python import typed_dicts
from kern.python.errors import Unsupported, excerpt
from kern.python.markers import Marker, parse_marker
from kern.python.modules import Defined, Module

BASE, ERROR = "pydantic.BaseModel", "pydantic.ValidationError"
_BOUNDS = {
    "gt": "{} > {}",
    "ge": "{} >= {}",
    "lt": "{} < {}",
    "le": "{} <= {}",
    "min_length": "len({}) >= {}",
    "max_length": "len({}) <= {}",
}
_REMARKS = {"title", "description", "examples", "repr"}
_SIGNS = {"Positive": "gt", "NonNegative": "ge", "Negative": "lt", "NonPositive": "le"}
_BOUNDED = {
    f"pydantic.{sign}{kind.title()}": (kind, key) for sign, key in _SIGNS.items() for kind in ("int", "float")
}
# Values of these types are taken as they are.
_PLAIN = {
    *(f"builtins.{each}" for each in ("int", "bool", "float", "str", "list", "dict", "set")),
    *(f"typing.{each}" for each in ("Optional", "List", "Dict", "Set")),
    *("decimal.Decimal", "datetime.date", "datetime.timedelta"),
}


class ValidationError(ValueError):
    """Stands for pydantic's, which kern does not import."""


class Rule(NamedTuple):
    """Of one field. A default is not checked against its bounds."""

    checked: Marker  # Of a value that is given,
    assumed: Marker  # and of any value that the field holds.
    default: ast.expr | None
    is_made_afresh: bool
    is_plain: bool  # Whether pydantic checks nothing else of a value of the annotated type.


def as_dataclass(module: Module, node: ast.ClassDef) -> tuple[ast.ClassDef, dict[str, Rule]]:
    """Its fields have no defaults: those are in the rules."""
    plain, rules = copy(node), {}
    plain.body = []
    for each in node.body:
        match each:
            case ast.AnnAssign(ast.Name(name)) if not name.startswith(("_", "model_")):
                annotation, rules[name] = _read_field(module, name, each)
                plain.body.append(ast.copy_location(ast.AnnAssign(each.target, annotation, None, 1), each))
            case ast.FunctionDef(
                name, decorator_list=[] | [ast.Name("property" | "staticmethod" | "classmethod")]
            ) if not name.startswith(("__", "model_")):
                plain.body.append(each)
            case ast.Expr(ast.Constant()) | ast.Pass():
                pass
            case _:
                raise Unsupported(each, f"`{excerpt(each)}` in a pydantic model")
    return plain, rules


def _resolved(module: Module, node: ast.expr) -> object:
    return module.resolve_at_import(node) if isinstance(node, ast.Name | ast.Attribute) else None


def _read_field(module: Module, name: str, node: ast.AnnAssign) -> tuple[ast.expr, Rule]:
    annotation, default, options = node.annotation, node.value, dict[str, ast.expr]()
    match annotation:
        case ast.Subscript(generic, ast.Tuple([inner, note])) if (
            _resolved(module, generic) == "typing.Annotated"
        ):
            annotation, options = inner, _options(module, note)
    if isinstance(default, ast.Call) and _resolved(module, default.func) == "pydantic.Field":
        options, default = options | _options(module, default), None
    bounds = [(key, ast.unparse(each)) for key, each in options.items() if key in _BOUNDS]
    if bounded := _BOUNDED.get(str(_resolved(module, annotation))):
        annotation, bounds = (
            ast.copy_location(ast.Name(bounded[0], ast.Load()), node),
            [*bounds, (bounded[1], "0")],
        )
    default = options.get("default", default)
    if factory := options.get("default_factory"):
        default = ast.copy_location(ast.Call(factory, [], []), node)
    elif isinstance(default, ast.Constant) and default.value is ...:
        default = None
    value = f"self.{name}"
    holds = " and ".join(_BOUNDS[key].format(value, f"({limit})") for key, limit in bounds) or "True"
    checked = f"{value} is None or {holds}"
    if any("length" in key for key, _ in bounds):  # To measure a string, pydantic encodes it.
        checked += (
            f" and (not isinstance({value}, str) or all(not 55296 <= ord(c) <= 57343 for c in {value}))"
        )
    assumed = f"{value} is None or {holds}" + (
        f" or {value} == ({ast.unparse(default)})" if default and bounds else ""
    )
    is_made_afresh = bool(factory) or isinstance(default, ast.List | ast.Dict | ast.Set)
    markers = (parse_marker("invariant", each, node.lineno) for each in (checked, assumed))
    return annotation, Rule(
        next(markers), next(markers), default, is_made_afresh, _is_plain(module, annotation)
    )


def _options(module: Module, call: ast.expr) -> dict[str, ast.expr]:
    if isinstance(call, ast.Call) and _resolved(module, call.func) == "pydantic.Field":
        found = {"default": call.args[0]} if call.args else {}
        found |= {each.arg or "": each.value for each in call.keywords}
        if found.keys() <= {*_BOUNDS, *_REMARKS, "default", "default_factory"}:
            return found
    raise Unsupported(call, f"`{excerpt(call)}` in a pydantic model")


def _is_plain(module: Module, annotation: ast.expr) -> bool:
    match annotation:
        case ast.Subscript(first, second) | ast.BinOp(first, _, second) | ast.Tuple([first, second]):
            return _is_plain(module, first) and _is_plain(module, second)
        case ast.Constant(literal):
            return literal is None
    found = _resolved(module, annotation)
    if not isinstance(found, Defined):
        return found in _PLAIN
    # Pydantic checks the fields of these two, where it takes any other instance as it is.
    return (
        isinstance(found.node, ast.ClassDef)
        and typed_dicts.keys_of(found) is None
        and all(_resolved(found.module, each) != "typing.NamedTuple" for each in found.node.bases)
    )
