"""What a global name is sure to mean, read from the source alone."""

import ast
import builtins
import warnings
from collections import Counter
from collections.abc import Sequence
from importlib.util import decode_source
from pathlib import Path
from sys import stdlib_module_names
from tokenize import TokenError
from typing import NamedTuple

from kern.pysource.changes import Changes
from kern.pysource.errors import SourceError, UndefinedName, Unsupported
from kern.pysource.files import Disk
from kern.pysource.markers import read_markers

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_COMPREHENSIONS = (ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)


class Defined(NamedTuple):
    """A function, a class, or the expression of a constant."""

    module: "Module"
    node: ast.FunctionDef | ast.ClassDef | ast.expr


class Module:
    def __init__(
        self,
        data: bytes,
        path: Path | None,
        loaded: dict[Path, "Module"] | None = None,
        disk: Disk | None = None,
    ) -> None:
        """Raises `SourceError`. With no path, nothing can be imported."""
        self.path = path
        self._disk = disk or Disk()
        self._place = self._disk.resolve(path or Path())
        self._loaded = loaded if loaded is not None else {self._place: self} if path else {}
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(data)
                # The compiler finds what the parser lets by, such as a `break` outside a loop.
                compile(data, "", "exec", dont_inherit=True)
                self.markers = read_markers(decode_source(data), self.tree)
        except SyntaxError as problem:
            line = min(max(problem.lineno or 1, 1), data.count(b"\n") + 1)
            raise SourceError(problem.msg, line, max(problem.offset or 1, 1)) from None
        except (ValueError, TokenError, RecursionError, MemoryError) as problem:
            raise SourceError(f"Python cannot read this file: {problem}", 1, 1) from None
        self._bindings = Counter(bound_names(self.tree.body))
        self._statements = {name: each for each in self.tree.body for name in bound_names([each])}
        self._changes = Changes(self.tree)

    def defines(self, name: str) -> bool:
        return name in self._bindings

    def defines_after(self, name: str, place: ast.expr) -> bool:
        """Whether an import comes to `place` before it has bound `name`."""
        statement = self._statements.get(name)
        end = (statement.end_lineno or 0, statement.end_col_offset or 0) if statement else (0, 0)
        return end > (place.lineno, place.col_offset)

    def only_reads(self, name: str) -> bool:
        """Whether the list of this name is never changed, nor handed to code that could change it."""
        is_shared = any(name in each._changes.reached for each in (self, *self._loaded.values()))
        return not is_shared and self._changes.only_reads(name)

    @property
    def dotted_name(self) -> str:
        if self.path is None:
            return "__main__"
        parts = self._place.with_suffix("").relative_to(self._root()).parts
        return ".".join(parts).removesuffix(".__init__")

    def _root(self) -> Path:
        """The folder that holds this module's top package, or else the module."""
        folders = self._place.parents
        return next((folder for folder in folders if not self._disk.has(folder / "__init__.py")), folders[-1])

    def resolve(self, node: ast.expr) -> "Defined | Module | str":
        """What a name or a dotted name stands for. Anything outside the project is its full name."""
        match node:
            case ast.Name(name):
                return self.look_up(name, node)
            case ast.Attribute(value, attribute):
                owner = self.resolve(value)
                if isinstance(owner, Module):
                    return owner.look_up(attribute, node, may_be_builtin=False)
                if isinstance(owner, str):
                    return f"{owner}.{attribute}"
        raise Unsupported(node)

    def resolve_at_import(self, node: ast.expr) -> "Defined | Module | str":
        """The same, for an annotation or a default, which the import works out where it stands."""
        if isinstance(node, ast.Name) and hasattr(builtins, node.id) and self.defines_after(node.id, node):
            raise Unsupported(node, f"`{node.id}`, which the import uses before it defines it")
        return self.resolve(node)

    def look_up(self, name: str, use: ast.AST, may_be_builtin: bool = True) -> "Defined | Module | str":
        if reflection := self._changes.reflection:
            raise Unsupported(use, f"`{name}` in a module that uses {reflection}, which could rebind it")
        is_patched = any(name in each._changes.attributes for each in (self, *self._loaded.values()))
        if self._bindings[name] > 1 or name in self._changes.names or is_patched:
            raise Unsupported(use, f"`{name}`, which is rebound or changed elsewhere")
        if name not in self._bindings:
            if may_be_builtin and hasattr(builtins, name):
                return f"builtins.{name}"
            raise UndefinedName(use, f"`{name}`, which the module does not define")
        is_package = self.path is not None and self.path.name == "__init__.py"
        if is_package and not isinstance(self._statements[name], ast.ImportFrom) and self._file(name, 1):
            raise Unsupported(use, f"`{name}`, which importing the submodule of that name rebinds")
        match statement := self._statements[name]:
            case ast.FunctionDef() | ast.ClassDef() if statement.name == name:
                return Defined(self, statement)
            case ast.Assign([ast.Name(target)], value) | ast.AnnAssign(ast.Name(target), _, value) if (
                target == name and value
            ):
                return Defined(self, value)
            case ast.Import(aliases):
                [alias] = (each for each in aliases if name in bound_names([each]))
                dotted = alias.name if alias.asname else name
                return self._import(dotted, 0, use) or dotted
            case ast.ImportFrom(source, aliases, level):
                [alias] = (each for each in aliases if name in bound_names([each]))
                return self._import_from(source or "", alias.name, level, use)
        raise Unsupported(use, f"`{name}`, which no plain statement at the top of its module defines")

    def _import_from(self, source: str, name: str, level: int, use: ast.AST) -> "Defined | Module | str":
        owner = self._import(source, level, use)
        if owner and owner is not self and name in owner._bindings:
            return owner.look_up(name, use, may_be_builtin=False)
        inner = self._import(f"{source}.{name}", level, use)
        if not inner and (owner or level):
            raise Unsupported(use, f"`{name}`, whose definition was not found")
        return inner or f"{source}.{name}"

    def _import(self, dotted: str, level: int, use: ast.AST) -> "Module | None":
        """A module of the project, if `dotted` names one."""
        file = self._file(dotted, level)
        return self._load(file, use) if file else None

    def _file(self, dotted: str, level: int) -> Path | None:
        if self.path is None or (not level and dotted.split(".")[0] in stdlib_module_names):
            return None
        for root in self._place.parents[level - 1 : level] if level else [self._root()]:
            stem = root.joinpath(*dotted.split("."))
            for file in (stem / "__init__.py", *([Path(f"{stem}.py")] if dotted else [])):
                if self._disk.has(file):
                    return self._disk.resolve(file)
        return None

    def _load(self, file: Path, use: ast.AST) -> "Module":
        if file not in self._loaded:
            try:
                self._loaded[file] = Module(self._disk.read(file), file, self._loaded, self._disk)
            except (OSError, SourceError) as problem:
                raise Unsupported(use, f"a name from {file.name}, which cannot be read: {problem}") from None
        return self._loaded[file]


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
