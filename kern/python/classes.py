"""What a class is, as far as its source shows: its base, members and fields."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

from kern.python import pydantic_models
from kern.python.conditions import names_in
from kern.python.errors import Unsupported, excerpt
from kern.python.library import is_model
from kern.python.markers import Marker
from kern.python.modules import Defined, Module, bound_names

Style = Literal["plain", "dataclass", "named tuple", "enum", "exception"]
_ROOTS: dict[str, Style] = {
    "builtins.object": "plain",
    "typing.NamedTuple": "named tuple",
    **dict.fromkeys(["enum.Enum", "enum.IntEnum", "enum.StrEnum"], "enum"),
}
_OPTIONS = {"frozen", "slots", "order", "eq", "kw_only", "repr", "match_args", "unsafe_hash", "weakref_slot"}
_FIELD_OPTIONS = {"default", "default_factory", "repr", "hash", "metadata"}
_ORDERS = ("__lt__", "__le__", "__gt__", "__ge__")
_DECORATORS = {f"builtins.{each}": each for each in ("property", "staticmethod", "classmethod")}
# These change how every object of a class is made, read or written.
_HOOKS = {
    *(
        "__new__",
        "__init_subclass__",
        "__del__",
        "__getattr__",
        "__getattribute__",
        "__setattr__",
        "__class__",
    ),
    *("__delattr__", "__get__", "__set__", "__delete__", "__set_name__", "__slots__", "__dict__"),
    *("_missing_", "_generate_next_value_", "_ignore_", "_order_"),
}


class Field(NamedTuple):
    owner: Class
    annotation: ast.expr
    default: ast.expr | None  # For a `default_factory`, a call of it.
    is_made_afresh: bool = False


class Method(NamedTuple):
    owner: Class
    node: ast.FunctionDef
    style: str  # "method", "property", "staticmethod" or "classmethod".


class Attribute(NamedTuple):
    owner: Class
    value: ast.expr


@dataclass(eq=False)
class Class:
    name: str
    style: Style
    definition: Defined | None = None
    base: Class | None = None
    built_in: type[BaseException] | None = None  # The nearest, of an exception.
    members: dict[str, Method | Attribute | Unsupported] = field(default_factory=dict)
    setters: dict[str, ast.FunctionDef] = field(default_factory=dict)
    fields: dict[str, Field] = field(default_factory=dict)  # The annotated names, with those of its bases.
    values: dict[str, ast.expr] = field(default_factory=dict)  # Of an enum.
    options: dict[str, bool] = field(default_factory=dict)  # Of a dataclass.
    mixin: str | None = None  # "int" or "str", if an enum's members are such too.
    is_generated: bool = False  # Whether `dataclass` decorates it, and not just a base.
    is_pydantic: bool = False
    rules: dict[str, pydantic_models.Rule] = field(default_factory=dict)  # Of a pydantic model's fields.

    @property
    def module(self) -> Module:
        """A built-in class has none."""
        return cast(Defined, self.definition).module

    @property
    def is_model(self) -> bool:
        return self.definition is not None and is_model(self.module)

    @property
    def is_frozen(self) -> bool:
        return self.style in ("named tuple", "enum") or self.options.get("frozen", False)

    def lineage(self) -> Iterator[Class]:
        yield self
        if self.base:
            yield from self.base.lineage()

    def derives_from(self, other: Class) -> bool:
        if other.definition is None and other.built_in:
            return self.built_in is not None and issubclass(self.built_in, other.built_in)
        return other in self.lineage()

    def find(self, name: str) -> Method | Attribute | None:
        """Raises `Unsupported` for a member that is there, but cannot be read."""
        found = next((each.members[name] for each in self.lineage() if name in each.members), None)
        if isinstance(found, Unsupported):
            raise found
        return found

    def bounds(self) -> list[tuple[Class, Marker]]:
        """They are assumed of arguments, but not owed: pydantic checks no assignment."""
        return [(self.fields[name].owner, each.assumed) for name, each in self.rules.items()]

    def invariants(self) -> list[tuple[Class, Marker]]:
        owners = [each for each in self.lineage() if each.definition][::-1]
        return [
            (each, m) for each in owners if (own := each.definition) for m in own.module.markers_of(own.node)
        ]


class Classes:
    """Each class is read once, so `is` compares them."""

    def __init__(self) -> None:
        self._known: dict[Defined | type, Class] = {}

    def built_in(self, kind: type[BaseException]) -> Class:
        if kind not in self._known:
            self._known[kind] = Class(kind.__name__, "exception", built_in=kind)
        return self._known[kind]

    def get(self, found: object) -> Class | None:
        """The class that a resolved name stands for, if it is the project's own or a built-in exception."""
        if isinstance(found, Defined) and isinstance(found.node, ast.ClassDef):
            return self.defined(found)
        kind = exception_type(found)
        return self.built_in(kind) if kind else None

    def defined(self, found: Defined) -> Class:
        if found not in self._known:
            self._known[found] = self._read(found, cast(ast.ClassDef, found.node))
        return self._known[found]

    def _read(self, definition: Defined, node: ast.ClassDef) -> Class:
        module, kind = definition.module, Class(node.name, "plain", definition)
        try:
            if self._is_pydantic(module, node):
                self._read_pydantic(kind, node)
                return kind
            self._read_bases(kind, node)
            _read_decorators(kind, node)
            _read_body(kind, node)
        except Unsupported as problem:
            problem.path = problem.path or str(module.path or "")
            raise
        return kind

    def _is_pydantic(self, module: Module, node: ast.ClassDef) -> bool:
        found = [module.resolve_at_import(each) for each in node.bases if not isinstance(each, ast.Subscript)]
        return any(e == pydantic_models.BASE or ((base := self.get(e)) and base.is_pydantic) for e in found)

    def _read_pydantic(self, kind: Class, node: ast.ClassDef) -> None:
        if len(node.bases) > 1 or node.keywords or node.decorator_list:
            raise Unsupported(node, f"the pydantic model `{node.name}`, with such a heading")
        if base := self.get(kind.module.resolve_at_import(node.bases[0])):
            kind.base, kind.fields, kind.rules = base, dict(base.fields), dict(base.rules)
        kind.style, kind.options, kind.is_pydantic = "dataclass", {"kw_only": True, "slots": True}, True
        plain, rules = pydantic_models.as_dataclass(kind.module, node)
        _read_body(kind, plain)
        kind.rules |= rules
        for name, rule in rules.items():
            kind.fields[name] = kind.fields[name]._replace(
                default=rule.default, is_made_afresh=rule.is_made_afresh
            )
        for name in ("__eq__", "__hash__", "__iter__", "__str__", "__repr__"):
            kind.members[name] = Unsupported(node, f"`{name}` of the pydantic model `{node.name}`")

    def _read_bases(self, kind: Class, node: ast.ClassDef) -> None:
        bases = [
            e
            for e in node.bases
            if not (isinstance(e, ast.Subscript) and is_named(kind.module, e.value, "typing.Generic"))
        ]
        match [kind.module.resolve_at_import(each) for each in bases], node.keywords:
            case [], []:
                return
            case [str(root)], [] if root in _ROOTS:
                kind.style, kind.mixin = (
                    _ROOTS[root],
                    {"enum.IntEnum": "int", "enum.StrEnum": "str"}.get(root),
                )
                return
            case ["builtins.str" | "builtins.int" as mixin, "enum.Enum"], []:
                kind.style, kind.mixin = "enum", str(mixin).removeprefix("builtins.")
                return
            case [found], [] if (base := self.get(found)) and base.style in (
                "plain",
                "dataclass",
                "exception",
            ):
                kind.base, kind.style, kind.built_in = base, base.style, base.built_in
                kind.options, kind.fields = base.options, dict(base.fields)
                return
        raise Unsupported(node, f"`{excerpt(node).removesuffix(':')}`, with such bases")


def subclasses(base: Defined, module: Module) -> list[ast.ClassDef]:
    """The class statements of this module that derive from `base`, however indirectly."""

    def derives(home: Module, node: ast.ClassDef, seen: tuple[ast.ClassDef, ...]) -> bool:
        for each in () if node in seen else node.bases:
            with suppress(Unsupported):
                match _unaliased(home, each.value if isinstance(each, ast.Subscript) else each):
                    case Defined(other, ast.ClassDef() as parent) as found if found == base or derives(
                        other, parent, (*seen, node)
                    ):
                        return True
        return False

    return [each for each in _class_statements(module.tree) if derives(module, each, ())]


def _class_statements(code: ast.AST) -> Iterator[ast.ClassDef]:
    for child in ast.iter_child_nodes(code):
        if isinstance(child, ast.ClassDef):
            yield child
        if not isinstance(child, ast.expr):
            yield from _class_statements(child)


def _unaliased(module: Module, name: ast.expr) -> Defined | Module | str:
    found, seen = module.resolve_at_import(name), set()
    while (
        isinstance(found, Defined) and isinstance(found.node, ast.Name | ast.Attribute) and found not in seen
    ):
        seen.add(found)
        found = found.module.resolve_at_import(found.node)
    return found


def exception_type(found: object) -> type[BaseException] | None:
    if not isinstance(found, str):
        return None
    if found == pydantic_models.ERROR:
        return pydantic_models.ValidationError
    if found.startswith("decimal."):
        import decimal

        kind = getattr(decimal, found.removeprefix("decimal."), None)
    else:
        kind = (
            getattr(builtins, found.removeprefix("builtins."), None)
            if found.startswith("builtins.")
            else None
        )
    return kind if isinstance(kind, type) and issubclass(kind, BaseException) else None


def _read_decorators(kind: Class, node: ast.ClassDef) -> None:
    for decorator in node.decorator_list:
        call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
        name = kind.module.resolve_at_import(call.func)
        if name in ("enum.unique", "typing.final") and call is not decorator:
            continue
        options = {each.arg or "": getattr(each.value, "value", None) for each in call.keywords}
        is_plain = options.keys() <= _OPTIONS and all(type(each) is bool for each in options.values())
        may_be_one = kind.style == "dataclass" or (kind.style == "plain" and not kind.base)
        if (
            name != "dataclasses.dataclass"
            or call.args
            or not is_plain
            or not may_be_one
            or kind.is_generated
        ):
            raise Unsupported(decorator, f"the decorator `{excerpt(decorator)}`")
        if kind.base and any(options.get(k) != kind.options.get(k) for k in ("eq", "order", "kw_only")):
            raise Unsupported(decorator, f"`{excerpt(decorator)}`, with other options than its base has")
        kind.style, kind.options = "dataclass", {key: bool(each) for key, each in options.items()}
        kind.is_generated = True
    if kind.style != "dataclass" or not kind.base:
        return
    own = bound_names(node.body)
    if not kind.is_generated and (
        "__post_init__" in own or any(isinstance(e, ast.AnnAssign) for e in node.body)
    ):
        raise Unsupported(node, f"`{node.name}`, which adds to a dataclass without being one")
    inherited = {name for each in kind.base.lineage() for name in each.members}
    for name in sorted({"__eq__", "__repr__"} & inherited - set(own)) if kind.is_generated else ():
        kind.members[name] = Unsupported(node, f"`{node.name}`, whose generated `{name}` hides its base's")


def _read_body(kind: Class, node: ast.ClassDef) -> None:
    own_names = set(bound_names([each for each in node.body if getattr(each, "value", each) is not None]))
    overloaded = set[str]()
    for statement in node.body:
        match statement:
            case ast.Expr(ast.Constant()) | ast.Pass():
                pass
            case ast.FunctionDef(
                name, decorator_list=[ast.Name("overload") | ast.Attribute(attr="overload") as one]
            ) if is_named(kind.module, one, "typing.overload"):
                if name in kind.members:  # Else a later definition takes its place.
                    raise Unsupported(statement, f"an overload of `{name}` after its definition")
                overloaded.add(name)
            case ast.FunctionDef():
                _read_method(kind, statement, own_names)
            case ast.AsyncFunctionDef(name) | ast.ClassDef(name) if kind.style != "enum":
                _add(kind, name, Unsupported(statement), statement)
            case ast.Assign([ast.Name(name)], value) if kind.style == "enum":
                if name.startswith("_") or name in kind.values:
                    raise Unsupported(statement, f"`{excerpt(statement)}` in an enum")
                _require_unhidden(kind.values.setdefault(name, value), own_names)
            case ast.Assign([ast.Name(name)], value):
                _add(kind, name, _hidden(value, own_names) or Attribute(kind, value), statement)
            case ast.AnnAssign(ast.Name(name), annotation, value, simple=1) if kind.style != "enum":
                for each in (annotation, value) if value else (annotation,):
                    _require_unhidden(each, own_names)
                _read_annotated(kind, name, statement)
            case _:
                raise Unsupported(statement, f"`{excerpt(statement)}` in a class")
    for name in sorted(overloaded - kind.members.keys()):
        raise Unsupported(node, f"`{node.name}`, whose `{name}` has only overloads")
    _require_plain_members(kind, node)


def _require_plain_members(kind: Class, node: ast.ClassDef) -> None:
    if kind.style != "plain" and kind.style != "exception":
        members = {name for each in kind.lineage() for name in each.members}
        for name in sorted(members & {*kind.fields, *kind.values}):
            raise Unsupported(node, f"`{node.name}`, with a field and another member named `{name}`")
        if special := kind.members.keys() & {"__init__", "__hash__", "__match_args__", "name", "value"}:
            is_harmless = kind.style != "enum" and special <= {"name", "value", "__hash__"}
            if not is_harmless:
                raise Unsupported(node, f"the {kind.style} `{node.name}`, with its own `{min(special)}`")
    if kind.style == "named tuple" or kind.mixin:
        for name in sorted(kind.members.keys() - {"__str__", "__repr__"}):
            if name.startswith("__"):
                raise Unsupported(node, f"the {kind.style} `{node.name}`, with its own `{name}`")
    for name in _ORDERS if kind.options.get("order") else ():
        if kind.find(name):  # Which of the two kinds comes first would depend on the class.
            raise Unsupported(node, f"`{node.name}`, with a generated order and its own `{name}`")
    has_default = [each.default is not None for each in kind.fields.values()]
    if kind.style == "dataclass" and not kind.options.get("kw_only") and has_default != sorted(has_default):
        raise Unsupported(node, f"`{node.name}`, where a field with no default follows one with a default")


def _add(kind: Class, name: str, member: Method | Attribute | Unsupported, place: ast.stmt) -> None:
    if name in _HOOKS or name in kind.members:
        raise Unsupported(
            place, f"the class `{kind.name}`, which defines `{name}`{' twice' * (name not in _HOOKS)}"
        )
    kind.members[mangled(kind, name)] = member


def mangled(owner: Class | None, name: str) -> str:
    is_private = name.startswith("__") and not name.endswith("__")
    return f"_{owner.name.lstrip('_')}{name}" if owner and is_private and owner.name.strip("_") else name


def _hidden(node: ast.expr, own_names: set[str]) -> Unsupported | None:
    """It is worked out in the class, where a member hides a global."""
    if own_names.isdisjoint(names_in(node)):
        return None
    return Unsupported(node, f"`{excerpt(node)}`, which uses a name that its class binds")


def _require_unhidden(node: ast.expr, own_names: set[str]) -> None:
    if problem := _hidden(node, own_names):
        raise problem


def _read_method(kind: Class, node: ast.FunctionDef, own_names: set[str]) -> None:
    member: Method | Unsupported
    match node.decorator_list:
        case [ast.Attribute(ast.Name(name), "setter")] if name == node.name and name not in kind.setters:
            if getattr(kind.members.get(name), "style", "") != "property":
                raise Unsupported(node.decorator_list[0])
            kind.setters[name] = node
            return
        case []:
            member = Method(kind, node, "method")
        case [ast.Name(name) as one] if name not in own_names and (
            style := _DECORATORS.get(str(kind.module.resolve_at_import(one)))
        ):
            member = Method(kind, node, style)
        case _:
            first = node.decorator_list[0]
            member = Unsupported(first, f"the decorator `{excerpt(first)}`")
            if kind.style == "enum":  # It might make a member.
                raise member
    defaults = filter(None, (*node.args.defaults, *node.args.kw_defaults))
    problems = filter(None, (_hidden(each, own_names) for each in defaults))
    _add(kind, node.name, next(problems, member), node)


def _read_annotated(kind: Class, name: str, statement: ast.AnnAssign) -> None:
    annotation, value, module = statement.annotation, statement.value, kind.module
    text = annotation.value if isinstance(annotation, ast.Constant) else ast.unparse(annotation)
    head = str(text).split("[")[0].split(".")[-1].strip()
    generic = annotation.value if isinstance(annotation, ast.Subscript) else annotation
    if isinstance(generic, ast.Name | ast.Attribute) and kind.style == "dataclass":
        with suppress(Unsupported):
            head = str(_unaliased(module, generic)).split(".")[-1]
    if (
        head in ("InitVar", "KW_ONLY")
        or name.startswith("__")
        or (head == "ClassVar" and name in kind.fields)
    ):
        raise Unsupported(statement, f"`{excerpt(statement)}` in a class")
    if head == "ClassVar" or kind.style in ("plain", "exception"):
        if value:
            _add(kind, name, Attribute(kind, value), statement)
        if head != "ClassVar":
            kind.fields[name] = Field(kind, annotation, None)
    elif name in kind.fields and not value:  # It would keep the earlier default.
        raise Unsupported(statement, f"the field `{name}`, which is declared twice")
    else:
        kind.fields[name] = _field(kind, annotation, value)


def _field(kind: Class, annotation: ast.expr, default: ast.expr | None) -> Field:
    """A `field` counts only where it is written out: one that two fields share makes a single field."""
    module = kind.module
    if (
        isinstance(default, ast.Call)
        and kind.style == "dataclass"
        and is_named(module, default.func, "dataclasses.field")
    ):
        options = {each.arg: each.value for each in default.keywords}
        if default.args or not options.keys() <= _FIELD_OPTIONS:
            raise Unsupported(default, f"the default `{excerpt(default)}` in a dataclass")
        if factory := options.get("default_factory"):
            if isinstance(factory, ast.Name):  # It is bound now, though it is called later.
                module.resolve_at_import(factory)
            return Field(kind, annotation, ast.copy_location(ast.Call(factory, [], []), default), True)
        default = options.get("default")
    return Field(kind, annotation, default)


def is_named(module: Module, node: ast.expr, name: str) -> bool:
    return isinstance(node, ast.Name | ast.Attribute) and module.resolve_at_import(node) == name
