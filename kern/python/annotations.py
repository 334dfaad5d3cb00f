"""Any value that an annotation allows. kern takes a parameter's annotation as a precondition."""

import ast

from kern.logic.sorts import BOOL, INT
from kern.python.defaults import may_be_none
from kern.python.errors import Unsupported, excerpt
from kern.python.modules import Defined, Module, bound_names
from kern.python.values import Fixed, Value, Values

_HARMLESS_OPTIONS = {"frozen", "slots", "order", "repr", "match_args", "unsafe_hash", "weakref_slot"}
_HARMLESS_FIELD_OPTIONS = {"default", "default_factory", "repr", "hash", "metadata"}


def declared_type(annotation: ast.expr, default: ast.expr | None, module: Module | None = None) -> ast.expr:
    """`x: int = None` allows None.

    With `module`, so does any default that may be None, and one of another type raises `Unsupported`.
    """
    is_optional = isinstance(default, ast.Constant) and default.value is None
    if module and default and not is_optional:
        values = Values()
        is_optional = may_be_none(values, module, default, unknown_of(values, module, annotation, "default"))
    none = ast.copy_location(ast.Constant(None), annotation)
    return (
        ast.copy_location(ast.BinOp(annotation, ast.BitOr(), none), annotation) if is_optional else annotation
    )


def unknown_of(values: Values, module: Module, annotation: ast.expr, hint: str) -> Value:
    def optional(inner: ast.expr) -> Value:
        return Value(unknown_of(values, module, inner, hint).content, values.unknown(f"{hint} is None", BOOL))

    match annotation:
        case ast.Constant(None):
            return values.none
        case ast.Constant(str(text)):
            try:
                quoted = ast.parse(text.strip(), mode="eval").body
            except (SyntaxError, ValueError):
                raise Unsupported(annotation) from None
            return unknown_of(values, module, ast.increment_lineno(quoted, annotation.lineno - 1), hint)
        case ast.BinOp(inner, ast.BitOr(), ast.Constant(None)) | ast.BinOp(
            ast.Constant(None), ast.BitOr(), inner
        ):
            return optional(inner)
        case ast.Subscript(generic, inner):
            match module.resolve_at_import(generic):
                case "typing.Optional":
                    return optional(inner)
                case "builtins.list" | "typing.List" if (
                    isinstance(inner, ast.Name) and module.resolve_at_import(inner) == "builtins.int"
                ):
                    return values.of(values.unknown_list(hint))
                case "builtins.tuple" | "typing.Tuple":
                    parts = enumerate(inner.elts if isinstance(inner, ast.Tuple) else [inner])
                    return values.of(
                        Fixed({i: unknown_of(values, module, part, f"{hint}[{i}]") for i, part in parts})
                    )
        case ast.Name() | ast.Attribute():
            match found := module.resolve_at_import(annotation):
                case "builtins.int" | "builtins.bool":
                    return values.of(values.unknown(hint, INT if found == "builtins.int" else BOOL))
                case Defined(home, ast.ClassDef()):
                    fields = dataclass_fields(found).items()
                    named = {
                        name: unknown_of(
                            values, home, declared_type(each.annotation, each.value, home), f"{hint}.{name}"
                        )
                        for name, each in fields
                    }
                    return values.of(Fixed(named, found))
                case Defined(home, ast.expr() as alias):
                    return unknown_of(values, home, alias, hint)
    raise Unsupported(annotation, f"the type `{excerpt(annotation)}`")


def dataclass_fields(defined: Defined) -> dict[str, ast.AnnAssign]:
    """The fields of a dataclass that only holds them: nothing changes how it is built, read or compared."""
    module, node = defined
    if not isinstance(node, ast.ClassDef) or node.bases or node.keywords or len(node.decorator_list) != 1:
        raise Unsupported(node, f"`{excerpt(node).removesuffix(':')}`, which is not a plain dataclass")
    [decorator] = node.decorator_list
    call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
    options = {keyword.arg for keyword in call.keywords}
    if module.resolve(call.func) != "dataclasses.dataclass" or call.args or not options <= _HARMLESS_OPTIONS:
        raise Unsupported(decorator, f"the decorator `{excerpt(decorator)}`")
    fields, others = dict[str, ast.AnnAssign](), set[str]()
    for statement in node.body:
        match statement:
            case ast.AnnAssign(ast.Name(name), annotation, simple=1) if (
                name not in fields and name[:2] != "__"
            ):
                bound = others | {n for n, each in [*fields.items(), (name, statement)] if each.value}
                if any(isinstance(each, ast.Name) and each.id in bound for each in ast.walk(annotation)):
                    raise Unsupported(
                        annotation, f"the type `{excerpt(annotation)}`, which its class rebinds"
                    )
                unknown_of(Values(), module, annotation, name)  # Refuses ClassVar, InitVar and KW_ONLY.
                fields[name] = statement
            case ast.FunctionDef(name) if not name.startswith("__") or name in ("__repr__", "__str__"):
                others.add(name)
            case ast.Expr(ast.Constant()) | ast.Pass():
                pass
            case _:
                raise Unsupported(statement, f"`{excerpt(statement)}` in a dataclass")
    if others & fields.keys():
        raise Unsupported(node, "a dataclass with a field and a method of one name")
    _check_defaults(module, node, [each.value for each in fields.values()])
    return fields


def _check_defaults(module: Module, node: ast.ClassDef, defaults: list[ast.expr | None]) -> None:
    own_names = set(bound_names(node.body))
    for place, default in enumerate(defaults):
        if default is None:
            continue
        # A default is worked out in the class, where a field hides a global.
        is_hidden = any(isinstance(each, ast.Name) and each.id in own_names for each in ast.walk(default))
        if is_hidden or None in defaults[place:] or not _is_plain_field(module, default):
            raise Unsupported(default, f"the default `{excerpt(default)}` in a dataclass")


def _is_plain_field(module: Module, default: ast.expr) -> bool:
    """A `field` counts only where it is written out: one that two fields share makes a single field."""
    if not isinstance(default, ast.Call) or module.resolve(default.func) != "dataclasses.field":
        return _is_inert(module, default)
    return all(
        each.arg in _HARMLESS_FIELD_OPTIONS and (each.arg != "default" or _is_inert(module, each.value))
        for each in default.keywords
    )


def _is_inert(module: Module, default: ast.expr) -> bool:
    """Whether it is neither a descriptor nor a `field`."""
    match default:
        case ast.Constant() | ast.Tuple():
            return True
        case ast.UnaryOp(_, operand):
            return _is_inert(module, operand)
        case ast.BinOp(left, _, right):
            return _is_inert(module, left) and _is_inert(module, right)
        case ast.Name() | ast.Attribute():
            found = module.resolve(default)
            if isinstance(found, Defined) and isinstance(found.node, ast.expr):
                return _is_inert(found.module, found.node)
        case ast.Call(function):
            found = module.resolve(function)
            return isinstance(found, Defined) and bool(dataclass_fields(found))
    return False


def is_frozen_dataclass(defined: Defined) -> bool:
    match defined.node:
        case ast.ClassDef(decorator_list=[ast.Call(keywords=options)]):
            return any(each.arg == "frozen" and ast.unparse(each.value) == "True" for each in options)
    return False
