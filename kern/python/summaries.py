"""What one file imports, and what it may do to the modules and definitions that it can reach.

It goes by spelling, not by scope, so it errs towards seeing a change.
"""

import ast
import warnings
from collections import defaultdict
from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache
from importlib.util import decode_source
from tokenize import TokenError
from typing import NamedTuple

from kern.python.locations import Dotted
from kern.python.newer_syntax import outline

_SETTERS = {"setattr", "delattr", "__setattr__", "__delattr__"}
_MOCK_PATCHES = (("mock", "patch"), ("mocker", "patch"))
_IMPORTERS = {"import_module", "__import__"}
_GIVE_ANY_MODULE = {*_IMPORTERS, "getmodule", "globals", "eval"}
_KEEP_NOTHING = {"isinstance", "issubclass", "hasattr", "dir"}
_TABLES = {"modules", "path", "__path__", "__builtins__"}  # By which Python finds modules and built-ins.
_READERS = {"get", "items", "keys", "values", "copy"}
_MUTATORS = {"update", "setdefault", "pop", "clear", "__setitem__"}
GLOBALS = "__globals__"  # As what is written: the globals of the owner's module are handed on.
_FOREIGN_GLOBALS = {GLOBALS, "f_globals", "f_builtins"}


class Import(NamedTuple):
    level: int  # How many dots lead it.
    module: Dotted
    name: str | None  # In `from module import name`.
    place: tuple[int, int]
    is_sure: bool  # It is a statement at the top of its module.


class Alias(NamedTuple):
    """What an import binds: the module, or these attributes of it, one after another."""

    level: int
    module: Dotted
    attributes: Dotted


class Unnamed(Enum):
    """An attribute whose name is computed."""

    BY_SETTER = auto()
    BY_DICTIONARY = auto()  # Through `__dict__`, which cannot change a class.


class Owner(Enum):
    """An object that has no dotted name."""

    UNKNOWN = auto()
    ANY_CLASS = auto()
    ANY_MODULE = auto()


class Write(NamedTuple):
    owner: Dotted | Owner
    attribute: str | Unnamed


class Summary:
    def __init__(self, tree: ast.Module) -> None:
        self.imports: list[Import] = []
        self.aliases: dict[str, set[Alias]] = defaultdict(set)  # Star imports are under "*".
        self.definitions: set[str] = set()  # Of functions and classes.
        self.variables: set[str] = set()  # Assigned, or parameters.
        self.names: set[str] = set()
        self.attributes: set[str] = set()  # Read from anything, or imported.
        self.writes: set[Write] = set()
        self.escapes: set[Dotted] = set()  # Used as a value, so that other code may get hold of it.
        self.searched: set[Dotted] = set()  # Any attribute of it may be taken, as by `getattr`.
        self.fetched: set[Import] = set()  # By a call such as `import_module`.
        self.replaced: set[str] = set()  # Modules that it may put something else in place of.
        self.added_folders: set[str] = set()  # The texts in each call of a method of `sys.path`, joined.
        self.moved_paths: set[str] = set()  # "sys.path" and "__path__", if it may put folders first in them.
        _Reader(self, tree)


@lru_cache(maxsize=4096)  # The files of a project have most of their imports in common.
def summarize(data: bytes) -> Summary | str:
    """Or why there is none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            try:
                tree = ast.parse(data)
            except SyntaxError:
                tree = outline(decode_source(data))
            return Summary(tree)
    except TokenError as problem:
        return str(problem.args[0])
    except (SyntaxError, ValueError, RecursionError, MemoryError) as problem:
        return str(problem)


def dotted(node: ast.expr) -> Dotted:
    """Empty unless it is a name, perhaps followed by attributes."""
    attributes = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    return (node.id, *reversed(attributes)) if isinstance(node, ast.Name) else ()


def _text(node: ast.AST) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _texts_in(node: ast.AST) -> list[tuple[ast.Constant, str]]:
    return [
        (each, text) for each in ast.walk(node) if isinstance(each, ast.Constant) and (text := _text(each))
    ]


def _last_name(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")


class _Reader:
    def __init__(self, summary: Summary, tree: ast.Module) -> None:
        self._summary, self._top = summary, set(tree.body)
        self._nodes = list(ast.walk(tree))  # Each comes before its children.
        self._held: set[ast.AST] = set()  # Used in a way that hands it to no other code.
        self._only_read: set[ast.AST] = set()  # If it is a dictionary or a list.
        self._arguments: set[ast.AST] = set()
        self._never_run: set[ast.AST] = set()
        self._methods: set[ast.arg] = set()
        self._class_parameters: list[tuple[str, str]] = []  # As `cls`, each with the class that it may be.
        self._classes: list[ast.ClassDef] = []
        self._is_self_an_instance = True
        self._has_computed_code = False
        self._assigned: dict[str, list[ast.expr]] = defaultdict(list)
        self._writes: list[tuple[ast.expr, str | Unnamed]] = []
        self._item_writes: list[tuple[ast.expr, str | Unnamed]] = []
        self._tables: list[ast.Name | ast.Attribute] = []
        for node in self._nodes:
            if note := getattr(self, f"_note_{type(node).__name__.lower()}", None):
                note(node)
        for table in self._tables:
            self._note_table(table)
        self._note_writes()

    def _add_import(self, node: ast.stmt | ast.expr, level: int, module: Dotted, name: str | None) -> Import:
        statement = Import(level, module, name, (node.lineno, node.col_offset), node in self._top)
        if node not in self._never_run:
            self._summary.imports.append(statement)
        return statement

    def _note_if(self, node: ast.If) -> None:
        if node in self._top and self._is_from(node.test, "typing", "TYPE_CHECKING"):
            self._never_run.update(node.body)

    def _note_import(self, node: ast.Import) -> None:
        for each in node.names:
            parts = tuple(each.name.split("."))
            self._add_import(node, 0, parts, None)
            alias = Alias(0, parts[:1], parts[1:] if each.asname else ())
            self._summary.aliases[each.asname or parts[0]].add(alias)

    def _note_importfrom(self, node: ast.ImportFrom) -> None:
        module = tuple(node.module.split(".")) if node.module else ()
        for each in node.names:
            self._add_import(node, node.level, module, None if each.name == "*" else each.name)
            alias = Alias(node.level, module, () if each.name == "*" else (each.name,))
            self._summary.aliases[each.asname or each.name].add(alias)
            self._summary.attributes.add(each.name)

    def _note_functiondef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self._summary.definitions.add(node.name)
        self._hold_whole(node.returns)

    _note_asyncfunctiondef = _note_functiondef

    def _note_classdef(self, node: ast.ClassDef) -> None:
        self._summary.definitions.add(node.name)
        self._classes.append(node)
        methods = [each for each in node.body if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)]
        firsts = [first for each in methods for first in [*each.args.posonlyargs, *each.args.args][:1]]
        self._methods.update(firsts)
        self._class_parameters += [(first.arg, node.name) for first in firsts if first.arg != "self"]

    def _note_arg(self, node: ast.arg) -> None:
        self._summary.variables.add(node.arg)
        self._is_self_an_instance &= node.arg != "self" or node in self._methods
        self._hold_whole(node.annotation)

    def _note_annassign(self, node: ast.AnnAssign) -> None:
        self._hold_whole(node.annotation)
        self._note_assign(ast.Assign([node.target], node.value or ast.Constant(None)))

    def _note_assign(self, node: ast.Assign) -> None:
        for name in (each.id for each in node.targets if isinstance(each, ast.Name)):
            self._assigned[name].append(node.value)
            if name == "__all__":  # A star import of a package imports the submodules that this names.
                for text in filter(None, map(_text, ast.walk(node.value))):
                    self._summary.imports.append(Import(1, (), text, (node.value.lineno, 0), False))

    def _hold_whole(self, annotation: ast.expr | None) -> None:
        self._held.update(ast.walk(annotation) if annotation else ())

    def _note_raise(self, node: ast.Raise) -> None:
        self._held.add(node.exc or node)

    def _note_excepthandler(self, node: ast.ExceptHandler) -> None:
        self._hold_whole(node.type)

    def _note_compare(self, node: ast.Compare) -> None:
        self._held.update([node.left, *node.comparators])
        self._only_read.update(node.comparators)

    def _note_subscript(self, node: ast.Subscript) -> None:
        if isinstance(node.ctx, ast.Load):
            self._only_read.add(node.value)
        else:
            self._item_writes.append((node.value, _text(node.slice) or Unnamed.BY_DICTIONARY))
        if _last_name(node.value) in _FOREIGN_GLOBALS:
            self._summary.attributes.add(_text(node.slice) or "")

    def _note_name(self, node: ast.Name) -> None:
        self._summary.names.add(node.id)
        if not isinstance(node.ctx, ast.Load):
            self._summary.variables.add(node.id)
            self._is_self_an_instance &= node.id != "self"
        elif node not in self._held:
            self._summary.escapes.add((node.id,))
            if node.id in _SETTERS:  # As in `partial(setattr, config)`.
                self._summary.writes.add(Write(Owner.UNKNOWN, Unnamed.BY_SETTER))
        if node.id in _TABLES or node.id in self._summary.aliases:
            self._tables.append(node)

    def _note_attribute(self, node: ast.Attribute) -> None:
        self._summary.attributes.add(node.attr)
        self._held.add(node.value)
        if node.attr in _READERS or node.attr in ("append", "extend"):  # What is appended is searched last.
            self._only_read.add(node.value)
        if not isinstance(node.ctx, ast.Load) or node.attr == "__kwdefaults__":
            self._writes.append((node.value, node.attr))
        elif node not in self._held and (name := dotted(node)):
            self._summary.escapes.add(name)
        if node.attr in _TABLES:
            self._tables.append(node)
        if node.attr == "__dict__":
            self._search(node.value)
            self._writes += [] if node in self._only_read else [(node.value, Unnamed.BY_DICTIONARY)]
        if node.attr in _MUTATORS:
            self._item_writes.append((node.value, Unnamed.BY_DICTIONARY))
        if node.attr == GLOBALS and node not in self._only_read:
            self._writes.append((node.value, GLOBALS))

    def _note_call(self, node: ast.Call) -> None:
        self._held.add(node.func)
        self._arguments.update(node.args)
        word, texts = _last_name(node.func), [_text(each) for each in node.args]
        is_patcher = dotted(node.func)[-2:] in (("patch", "object"), ("patch", "multiple"))
        self._note_library_call(node, word)
        match node.args:
            case [_, *_] if texts[0] and (word == "patch" or word in _SETTERS) and "." in texts[0]:
                self._summary.writes.update(Write(Owner.ANY_MODULE, each) for each in texts[0].split(".")[1:])
            case _ if self._patches_by_name(node):
                self._summary.writes.add(Write(Owner.ANY_MODULE, Unnamed.BY_SETTER))
            case [owner, *_] if word in _SETTERS or is_patcher:
                self._note_setter(node, owner, word)
            case [owner] if word == "vars":
                self._search(owner)
                self._writes += [] if node in self._only_read else [(owner, Unnamed.BY_DICTIONARY)]
            case [owner, _, *_] if word == "getattr" and texts[1]:
                self._held.add(owner)
                self._summary.attributes.add(texts[1])
                self._summary.escapes.add((*(dotted(owner) or ("",)), texts[1]))
            case [owner, _, *_] if word == "getattr":
                self._search(owner)
            case [_, *_] if word in _IMPORTERS and texts[0]:
                name = texts[0].lstrip(".")
                level, parts = len(texts[0]) - len(name), tuple(filter(None, name.split(".")))
                packages = [*node.args[1:], *(each.value for each in node.keywords)]
                if level and (package := next(filter(None, map(_text, packages)), None)):
                    level, parts = 0, (*package.rsplit(".", level - 1)[0].split("."), *parts)
                self._summary.fetched.add(self._add_import(node, level, parts, None))
            case [_, *_] if word in ("exec", "eval") and isinstance(node.func, ast.Name):
                self._has_computed_code |= texts[0] is None
                with suppress(SyntaxError, ValueError):
                    self._nodes += ast.walk(ast.parse((texts[0] or "").strip()))
            case arguments if word in _KEEP_NOTHING:
                self._held.update(each for argument in arguments for each in ast.walk(argument))

    def _patches_by_name(self, node: ast.Call) -> bool:
        """Whether it is `mock.patch` of a target that is given as text, however that is spelt."""
        is_multiple = _last_name(node.func) == "multiple"
        patch = node.func.value if is_multiple and isinstance(node.func, ast.Attribute) else node.func
        is_mock = self._is_from(patch, "unittest", "mock", "patch") or dotted(patch)[-2:] in _MOCK_PATCHES
        return is_mock and not (is_multiple and node.args and dotted(node.args[0]))

    def _note_library_call(self, node: ast.Call, word: str) -> None:
        if word in ("parse_args", "parse_known_args"):
            namespaces = [*node.args[1:], *(each.value for each in node.keywords if each.arg == "namespace")]
            self._writes += [(each, Unnamed.BY_SETTER) for each in namespaces]
        elif not isinstance(node.func, ast.Attribute):
            return
        elif self._is_from(node.func.value, "sys", "path"):
            texts = sorted((each.lineno, each.col_offset, text) for each, text in _texts_in(node))
            self._summary.added_folders.add("/".join(text for *_, text in texts).lstrip("/"))
        elif word == "__init__" and dotted(node.func.value) and ("self",) not in map(dotted, node.args[:1]):
            self._change_frozen(node.func.value, word)

    def _change_frozen(self, owner: ast.expr, attribute: str) -> None:
        """A way round `frozen=True`. Done to `self`, it counts as a change of the class."""
        if dotted(owner) != ("self",):
            self._writes.append((owner, attribute))
            return
        around = (each for each in self._classes if each.lineno <= owner.lineno <= (each.end_lineno or 0))
        self._summary.writes.update(Write((each.name,), attribute) for each in around)

    def _search(self, owner: ast.expr) -> None:
        self._held.add(owner)
        self._summary.searched.add(dotted(owner) or ("",))

    def _note_setter(self, node: ast.Call, owner: ast.expr, word: str) -> None:
        named = [each.arg for each in node.keywords] if word == "multiple" else []
        named = named or [_text(node.args[1]) if len(node.args) > 1 else None]
        if word.startswith("__") and isinstance(node.func, ast.Attribute):
            self._writes.append((node.func.value, _text(owner) or Unnamed.BY_DICTIONARY))  # If it is bound.
            if dotted(owner) != ("self",):  # This is how a frozen instance is changed.
                self._summary.writes.update(Write(Owner.ANY_CLASS, each) for each in named if each)
            else:
                self._change_frozen(owner, word)
        self._writes += [(owner, each or Unnamed.BY_SETTER) for each in named]

    def _is_from(self, node: ast.expr, *name: str) -> bool:
        first, *rest = dotted(node) or ("",)
        aliases = self._summary.aliases.get(first, ())
        return any((*each.module, *each.attributes, *rest) == name for each in aliases)

    def _note_table(self, node: ast.Name | ast.Attribute) -> None:
        """One of those by which Python finds modules and built-ins."""
        summary, word = self._summary, _last_name(node)
        if word == "__builtins__":
            summary.aliases[word].add(Alias(0, ("builtins",), ()))
            summary.writes.add(Write((word,), Unnamed.BY_DICTIONARY))
        elif self._is_from(node, "sys", "modules") and not summary.replaced:
            summary.replaced = {"", *filter(None, map(_text, self._nodes))}
        elif node in self._only_read:
            return
        elif self._is_from(node, "sys", "path"):
            summary.moved_paths.add("sys.path")
        elif word == "__path__" and node not in self._arguments:  # As of `pkgutil.iter_modules`.
            summary.moved_paths.add(word)

    def _note_writes(self) -> None:
        summary = self._summary
        given = {name: set(map(self._kind_of, values)) for name, values in self._assigned.items()}
        for owner, attribute in self._writes:
            name = dotted(owner)
            if name != ("self",) or not self._is_self_an_instance:
                kinds = {self._kind_of(owner), *given.get(name[0] if name else "", ())} - {Owner.UNKNOWN}
                summary.writes.update(Write(each, attribute) for each in (name or Owner.UNKNOWN, *kinds))
            elif attribute is Unnamed.BY_DICTIONARY:
                self._change_frozen(owner, "__dict__")
        namespaces = _FOREIGN_GLOBALS | {
            name for name, values in self._assigned.items() if _FOREIGN_GLOBALS & set(map(_last_name, values))
        }
        for owner, key in self._item_writes:
            if _last_name(owner) in namespaces:
                summary.writes.add(Write(Owner.ANY_MODULE, key))
        used = summary.escapes | {each.owner for each in summary.writes}
        summary.escapes.update((name,) for parameter, name in self._class_parameters if (parameter,) in used)
        if self._has_computed_code:
            summary.writes.update(Write((name,), Unnamed.BY_SETTER) for name in summary.aliases)

    def _kind_of(self, node: ast.expr) -> Owner:
        match node:
            case ast.Call(ast.Name("type"), [_]) | ast.Attribute(_, "__class__"):
                return Owner.ANY_CLASS
            case ast.Subscript(_, ast.Name("__name__")):
                return Owner.UNKNOWN  # Its own module, all of whose names are refused for that.
            case ast.Call(function) if _last_name(function) in _GIVE_ANY_MODULE:
                return Owner.ANY_MODULE
            case ast.Subscript(inner) | ast.Attribute(inner) | ast.Call(inner):
                if self._is_from(inner, "sys", "modules") or self._kind_of(inner) is Owner.ANY_MODULE:
                    return Owner.ANY_MODULE
        return Owner.UNKNOWN
