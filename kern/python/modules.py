"""What a global name is sure to mean, read from the source alone."""

import ast
import builtins
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path
from tokenize import TokenError
from typing import NamedTuple

from kern.python.changes import Changes
from kern.python.decorators import take_decorators
from kern.python.errors import SourceError, UndefinedName, Unsupported
from kern.python.files import Disk
from kern.python.index import Index
from kern.python.locations import Dotted, Location, root_of
from kern.python.markers import Marker, parse_marker, read_markers

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_COMPREHENSIONS = (ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)


class Defined(NamedTuple):
    """A function, a class, or the expression of a constant."""

    module: "Module"
    node: ast.FunctionDef | ast.ClassDef | ast.expr


class _Closure:
    """The index of a contract's file, and the modules in it that have been parsed."""

    def __init__(self, data: bytes, entry: "Module", disk: Disk) -> None:
        self._data, self._entry, self.disk = data, entry, disk
        self._modules: dict[Location, Module] = {}

    @cached_property
    def index(self) -> Index:
        """Made at the first look-up, since a reader of markers needs none."""
        return Index(self._data, self._entry.path, self.disk)

    def module(self, location: Location, use: ast.AST) -> "Module":
        index = self.index
        if location == index.entry:
            return self._entry
        if location not in self._modules:
            file = index.files.get(location)
            try:
                self._modules[location] = Module(
                    index.sources[location], file, within=(self, location), decorators=self._entry.decorators
                )
            except SourceError as problem:
                name = file and file.name
                raise Unsupported(use, f"a name from {name}, which cannot be read: {problem}") from None
        return self._modules[location]


class Module:
    def __init__(
        self,
        data: bytes,
        path: Path | None,
        disk: Disk | None = None,
        within: tuple[_Closure, Location] | None = None,
        decorators: bool = False,
        survey: bool = False,
    ) -> None:
        """Raises `SourceError`. With no path, nothing can be imported.

        With `decorators`, icontract's and deal's are markers, here and in what is imported.
        With `survey`, each function and method that has no marker has `requires True`.
        """
        self.path, self.decorators = path, decorators
        self._closure = within[0] if within else _Closure(data, self, disk or Disk())
        self._imported_as = within[1] if within else None
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(data)
                # The compiler finds what the parser lets by, such as a `break` outside a loop.
                compile(data, "", "exec", dont_inherit=True)
                self.text = decode_source(data)
                self.markers = read_markers(self.text, self.tree)
                for owner, more in take_decorators(self.tree).items() if decorators else ():
                    self.markers.setdefault(owner, []).extend(more)
                for function in _functions_in(self.tree) if survey else ():
                    self.markers.setdefault(function, [parse_marker("requires", "True", function.lineno)])
        except SyntaxError as problem:
            line = min(max(problem.lineno or 1, 1), data.count(b"\n") + 1)
            raise SourceError(problem.msg, line, max(problem.offset or 1, 1)) from None
        except (ValueError, TokenError, RecursionError, MemoryError) as problem:
            raise SourceError(f"Python cannot read this file: {problem}", 1, 1) from None
        self._bindings: Counter[str] = Counter()
        self._statements: dict[str, ast.stmt] = {}
        for statement in self.tree.body:
            for name in bound_names([statement]):
                earlier = self._statements.setdefault(name, statement)
                # `import a.b` and `import a.c` both bind `a`, to one module.
                if not self._bindings[name] or not all(
                    _imports_plainly(e, name) for e in (earlier, statement)
                ):
                    self._bindings[name] += 1
                    self._statements[name] = statement

    @cached_property
    def _changes(self) -> Changes:
        return Changes(self.tree)

    @property
    def _index(self) -> Index:
        return self._closure.index

    @property
    def _location(self) -> Location:
        return self._imported_as or self._index.entry

    def defines(self, name: str) -> bool:
        return name in self._bindings

    def markers_of(self, node: ast.AST, kind: str | None = None) -> list[Marker]:
        found = self.markers.get(node, ()) if isinstance(node, ast.stmt) else ()
        return [each for each in found if kind in (None, each.kind)]

    def defines_after(self, name: str, place: ast.expr) -> bool:
        """Whether an import comes to `place` before it has bound `name`."""
        statement = self._statements.get(name)
        end = (statement.end_lineno or 0, statement.end_col_offset or 0) if statement else (0, 0)
        return end > (place.lineno, place.col_offset)

    def only_reads(self, name: str) -> bool:
        """Whether the list of this name is never changed, nor handed to code that could change it."""
        return not self._index.patches.may_reach(self._location, name) and self._changes.only_reads(name)

    @property
    def dotted_name(self) -> str:
        if self.path is None:
            return "__main__"
        place = self._closure.disk.resolve(self.path)
        parts = place.with_suffix("").relative_to(root_of(place, self._closure.disk)).parts
        return ".".join(parts).removesuffix(".__init__")

    def resolve(self, node: ast.expr) -> "Defined | Module | str":
        """What a name or a dotted name stands for. Anything outside the project is its full name."""
        match node:
            case ast.Name(name):
                return self.look_up(name, node)
            case ast.Attribute(value, attribute):
                return self._attribute(self.resolve(value), attribute, node)
        raise Unsupported(node)

    def resolve_at_import(self, node: ast.expr) -> "Defined | Module | str":
        """The same, for an annotation or a default, which the import works out where it stands."""
        if isinstance(node, ast.Name) and hasattr(builtins, node.id) and self.defines_after(node.id, node):
            raise Unsupported(node, f"`{node.id}`, which the import uses before it defines it")
        return self.resolve(node)

    def look_up(self, name: str, use: ast.AST) -> "Defined | Module | str":
        """A global name, as this module's own code sees it."""
        self._require_settled(name, use)
        is_builtin = hasattr(builtins, name)
        if name in self._bindings:
            return self._bound(name, use, self, has_fallback=is_builtin)
        if is_builtin and not self._index.has_submodule(self._location, name):
            return self._attribute("builtins", name, use)
        return self._submodule(name, use)

    def _attribute(
        self, owner: "Defined | Module | str", name: str, use: ast.AST
    ) -> "Defined | Module | str":
        if isinstance(owner, Defined):
            raise Unsupported(use)
        if isinstance(owner, str):
            _refuse_patch(self._index.patches.rebinder(owner, name), name, use)
            return f"{owner}.{name}"
        owner._require_settled(name, use)
        has_fallback = owner.defines("__getattr__")
        if name in owner._bindings:
            return owner._bound(name, use, self, has_fallback)
        if has_fallback:
            raise Unsupported(use, f"`{name}`, which its module's `__getattr__` may give")
        return owner._submodule(name, use)

    def _require_settled(self, name: str, use: ast.AST) -> None:
        """That nothing binds `name` but one statement of this module, or an import of the submodule."""
        index, changes = self._index, self._changes
        if index.unread:
            raise Unsupported(use, f"`{name}` in a module whose imports lead to {index.unread}")
        if reflection := changes.reflection or ("import *" if self._may_be_starred(name) else None):
            raise Unsupported(use, f"`{name}` in a module that uses {reflection}, which could rebind it")
        if self._bindings[name] > 1 or name in changes.names:
            raise Unsupported(use, f"`{name}`, which is rebound or changed elsewhere")
        _refuse_patch(index.patches.rebinder(self._location, name), name, use)

    def _may_be_starred(self, name: str) -> bool:
        if not self._changes.has_star_import:
            return False
        return self._index.patches.meanings(self._location, (name,)) != {self._location.child(name)}

    def _submodule(self, name: str, use: ast.AST) -> "Module":
        if not self._index.has_submodule(self._location, name):
            if isinstance(use, ast.alias):
                raise Unsupported(use, f"`{name}`, whose definition was not found")
            raise UndefinedName(use, f"`{name}`, which the module does not define")
        if not self._index.is_surely_imported(self._location.child(name)):
            raise Unsupported(
                use, f"`{name}`, which depends on whether the submodule of that name is imported"
            )
        return self._load(self._location.child(name), use)

    def _bound(self, name: str, use: ast.AST, user: "Module", has_fallback: bool) -> "Defined | Module | str":
        """With `has_fallback`, `user` gets something else, and no error, until the name is bound."""
        index, here, statement = self._index, self._location, self._statements[name]
        place = (statement.lineno, statement.col_offset)
        if index.has_submodule(here, name):
            if self._imports_own_submodule(statement, name):
                return self._load(here.child(name), use)
            # Only the first import of a submodule binds its name in the package.
            if not index.imports_by(here, name, place):
                raise Unsupported(use, f"`{name}`, which importing the submodule of that name rebinds")
            has_fallback = True
        if has_fallback and user._location in index.loaded_by(here, place):
            raise Unsupported(use, f"`{name}`, which a circular import may use before it is defined")
        members = bound_names(statement.body) if isinstance(statement, ast.ClassDef) else None
        _refuse_patch(index.patches.changer(here, name, members), name, use)
        match statement:
            case ast.ClassDef() if len(index.twins(here)) > 1:
                raise Unsupported(use, f"`{name}`, a class of a file that is imported under two names")
            case ast.FunctionDef() | ast.ClassDef() if statement.name == name:
                return Defined(self, statement)
            case ast.Assign([ast.Name(target)], value) | ast.AnnAssign(ast.Name(target), _, value) if (
                target == name and value
            ):
                return Defined(self, value)
            case ast.Import(aliases):
                return self.imported(statement, _binding(aliases, name), use)
            case ast.ImportFrom(_, aliases):
                alias = _binding(aliases, name)
                source = self.imported(statement, alias, use)
                return self._attribute(source, alias.name, ast.copy_location(ast.alias(alias.name), use))
        raise Unsupported(use, f"`{name}`, which no plain statement at the top of its module defines")

    def imported(
        self, statement: ast.Import | ast.ImportFrom, alias: ast.alias, use: ast.AST
    ) -> "Defined | Module | str":
        """The module that an `import` binds, or that a `from` takes the name from."""
        [name] = bound_names([alias])
        if isinstance(statement, ast.ImportFrom):
            return self._import(statement.level, _source(statement), (alias.name,), name, use)
        top, *inside = alias.name.split(".")
        found: Defined | Module | str = self._import(0, (top,), tuple(inside), name, use)
        for part in inside if alias.asname else ():
            found = self._attribute(found, part, use)
        return found

    def shares_index_with(self, other: "Module") -> bool:
        return self._closure is other._closure

    def occurrences(self, pattern: str) -> int:
        """Of a regular expression, in the text of all the modules of the index."""
        return sum(len(re.findall(pattern.encode(), each)) for each in self._index.sources.values())

    def may_be_unread(self, name: str) -> bool:
        """Whether a submodule, or code that the index could not read, may bind this global."""
        return bool(self._index.unread) or self._index.has_file(self._location.child(name))

    def _imports_own_submodule(self, statement: ast.stmt, name: str) -> bool:
        """As `from . import name` does in a package."""
        return (
            isinstance(statement, ast.ImportFrom)
            and _binding(statement.names, name).name == name
            and not self.defines("__getattr__")
            and self._index.locate(self._location, statement.level, _source(statement), (name,))
            == self._location
        )

    def _import(self, level: int, module: Dotted, inside: Dotted, name: str, use: ast.AST) -> "Module | str":
        found = self._index.locate(self._location, level, module, inside)
        if isinstance(found, str):
            raise Unsupported(use, f"`{name}`, {found}")
        return ".".join(module) if found is None else self._load(found, use)

    def _load(self, location: Location, use: ast.AST) -> "Module":
        if self._index.missing:
            what = f"a name from the module `{location.parts[-1]}`, which {self._index.missing} could patch"
            raise Unsupported(use, what)
        if self._index.is_replaced(location):
            raise Unsupported(use, f"the module `{location.parts[-1]}`, which may be replaced in sys.modules")
        return self._closure.module(location, use)


def _functions_in(scope: ast.Module | ast.ClassDef) -> Iterator[ast.stmt]:
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            yield from _functions_in(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and not all(map(_is_idle, node.body)):
            yield node


def _is_idle(statement: ast.stmt) -> bool:
    """As all of a stub's are."""
    return (
        isinstance(statement.value, ast.Constant)
        if isinstance(statement, ast.Expr)
        else isinstance(statement, ast.Pass)
    )


def _refuse_patch(writer: Location | None, name: str, use: ast.AST) -> None:
    if writer:
        raise Unsupported(use, f"`{name}`, which may be rebound or changed in the module {writer.parts[-1]}")


def _binding(aliases: list[ast.alias], name: str) -> ast.alias:
    return next(each for each in aliases if name in bound_names([each]))


def _source(statement: ast.ImportFrom) -> Dotted:
    return tuple(statement.module.split(".")) if statement.module else ()


def _imports_plainly(statement: ast.stmt, name: str) -> bool:
    return isinstance(statement, ast.Import) and all(each.asname != name for each in statement.names)


def bound_names(nodes: Sequence[ast.AST]) -> list[str]:
    """Each binding or deletion of a name in the scope that these nodes stand in."""
    names, pending = [], list(nodes)
    while pending:
        match node := pending.pop():
            case ast.Name(name, ast.Store() | ast.Del()):
                names.append(name)
            case ast.alias(dotted, other):
                names.append(other or dotted.split(".")[0])
            case ast.MatchMapping(rest=str(name)):
                names.append(name)
            case _ if isinstance(getattr(node, "name", None), str):  # def, class, except, and patterns.
                names.append(node.name)  # type: ignore[attr-defined]
        if isinstance(node, _SCOPES + _COMPREHENSIONS):
            # Only an assignment expression can reach out of these, and counting too many is safe.
            outer = [node] if isinstance(node, _COMPREHENSIONS) else _heading(node)
            pending += [
                each.target for part in outer for each in ast.walk(part) if isinstance(each, ast.NamedExpr)
            ]
        else:
            pending += ast.iter_child_nodes(node)
    return names


def _heading(scope: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda) -> list[ast.AST]:
    body = scope.body if isinstance(scope.body, list) else [scope.body]
    return [child for child in ast.iter_child_nodes(scope) if child not in body]
