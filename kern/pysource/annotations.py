"""Any value that an annotation allows. kern takes a parameter's annotation as a precondition."""

import ast

from kern.logic.sorts import BOOL, INT
from kern.pysource.errors import Unsupported, excerpt
from kern.pysource.modules import Defined, Module
from kern.pysource.values import Fixed, Value, Values

_HARMLESS_OPTIONS = {"frozen", "slots", "order", "repr", "match_args", "unsafe_hash", "weakref_slot"}


def unknown_of(values: Values, module: Module, annotation: ast.expr, hint: str) -> Value:
    def optional(inner: ast.expr) -> Value:
        return Value(unknown_of(values, module, inner, hint).content, values.unknown(f"{hint} is None", BOOL))

    match annotation:
        case ast.Constant(None):
            return values.none
        case ast.Constant(str(text)):
            try:
                quoted = ast.increment_lineno(
                    ast.parse(text.strip(), mode="eval").body, annotation.lineno - 1
                )
            except SyntaxError:
                raise Unsupported(annotation) from None
            return unknown_of(values, module, quoted, hint)
        case ast.BinOp(inner, ast.BitOr(), ast.Constant(None)) | ast.BinOp(
            ast.Constant(None), ast.BitOr(), inner
        ):
            return optional(inner)
        case ast.Subscript(generic, inner):
            match module.resolve(generic):
                case "typing.Optional":
                    return optional(inner)
                case "builtins.list" | "typing.List" if (
                    isinstance(inner, ast.Name) and module.resolve(inner) == "builtins.int"
                ):
                    return values.of(values.unknown_list(hint))
                case "builtins.tuple" | "typing.Tuple":
                    parts = enumerate(inner.elts if isinstance(inner, ast.Tuple) else [inner])
                    return values.of(
                        Fixed({i: unknown_of(values, module, part, f"{hint}[{i}]") for i, part in parts})
                    )
        case ast.Name() | ast.Attribute():
            match found := module.resolve(annotation):
                case "builtins.int" | "builtins.bool":
                    return values.of(values.unknown(hint, INT if found == "builtins.int" else BOOL))
                case Defined(home, ast.ClassDef()):
                    fields = dataclass_fields(found).items()
                    named = {
                        name: unknown_of(values, home, each.annotation, f"{hint}.{name}")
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
    fields, others = {}, set()
    for statement in node.body:
        match statement:
            case ast.AnnAssign(ast.Name(name), annotation) if name not in fields and not name.startswith(
                "__"
            ):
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
    return fields


def is_frozen_dataclass(defined: Defined) -> bool:
    match defined.node:
        case ast.ClassDef(decorator_list=[ast.Call(keywords=options)]):
            return any(each.arg == "frozen" and ast.unparse(each.value) == "True" for each in options)
    return False
