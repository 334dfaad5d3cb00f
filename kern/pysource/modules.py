"""What a global name is sure to mean, read from the source alone."""

import ast
import builtins
from collections import Counter
from collections.abc import Sequence
from importlib.util import decode_source
from pathlib import Path
from sys import stdlib_module_names
from typing import NamedTuple

from kern.logic.limits import MAX_FILE_BYTES
from kern.pysource.errors import SourceError, Unsupported
from kern.pysource.markers import read_markers

# Ways to rebind a name that no assignment shows.
_REFLECTION = {
    "globals",
    "exec",
    "eval",
    "builtins",
    "__builtins__",
    "__globals__",
    "__code__",
    "__defaults__",
    "__kwdefaults__",
}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_COMPREHENSIONS = (ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)


class Defined(NamedTuple):
    """A function, a class, or the expression of a constant."""

    module: "Module"
    node: ast.FunctionDef | ast.ClassDef | ast.expr


class Module:
    def __init__(self, data: bytes, path: Path | None, loaded: dict[Path, "Module"] | None = None) -> None:
        """Raises `SourceError`. With no path, nothing can be imported."""
        self.path = path
        self._loaded = loaded if loaded is not None else {path.resolve(): self} if path else {}
        try:
            self.tree = ast.parse(data)
            # The compiler finds what the parser lets by, such as a `break` outside a loop.
            compile(self.tree, "", "exec", dont_inherit=True)
            self.markers = read_markers(decode_source(data), self.tree)
        except SyntaxError as problem:
            raise SourceError(problem.msg, problem.lineno or 1, problem.offset or 1) from None
        except (ValueError, RecursionError, MemoryError) as problem:
            raise SourceError(f"Python cannot read this file: {problem}", 1, 1) from None
        self._bindings = Counter(bound_names(self.tree.body))
        self._statements = {name: each for each in self.tree.body for name in bound_names([each])}
        self._altered: set[str] = set()  # Names declared global, or whose attributes are assigned.
        self._reflection = "import *" if "*" in self._bindings else None
        for node in ast.walk(self.tree):
            self._note(node)

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Global(names):
                self._altered.update(names)
            case ast.Attribute(value, attribute, ast.Store() | ast.Del()):
                self._altered.update([attribute, *(n.id for n in ast.walk(value) if isinstance(n, ast.Name))])
            case ast.Call(ast.Name("setattr" | "delattr" | "vars"), args):
                self._altered.update(
                    n.id for arg in args[:1] for n in ast.walk(arg) if isinstance(n, ast.Name)
                )
                self._reflection = self._reflection or (None if args else "vars()")
            case ast.Attribute(ast.Name("sys"), "modules"):
                self._reflection = "sys.modules"
        match node:
            case ast.Name(word) | ast.Attribute(_, word) | ast.alias(word) if word in _REFLECTION:
                self._reflection = word

    def defines(self, name: str) -> bool:
        return name in self._bindings

    @property
    def dotted_name(self) -> str:
        if self.path is None:
            return "__main__"
        parts = self.path.resolve().with_suffix("").relative_to(self._root()).parts
        return ".".join(parts).removesuffix(".__init__")

    def _root(self) -> Path:
        """The folder that holds this module's top package, or else the module."""
        folders = (self.path or Path()).resolve().parents
        return next((folder for folder in folders if not (folder / "__init__.py").exists()), folders[-1])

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

    def look_up(self, name: str, use: ast.AST, may_be_builtin: bool = True) -> "Defined | Module | str":
        if self._reflection:
            raise Unsupported(
                use, f"`{name}` in a module that uses {self._reflection}, which could rebind it"
            )
        if (
            name not in self._bindings
            and name not in self._altered
            and may_be_builtin
            and hasattr(builtins, name)
        ):
            return f"builtins.{name}"
        if name not in self._bindings:
            raise Unsupported(use, f"`{name}`, which the module does not define")
        if self._bindings[name] > 1 or name in self._altered:
            raise Unsupported(use, f"`{name}`, which is rebound or changed elsewhere in its module")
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
        if self.path is None or (not level and dotted.split(".")[0] in stdlib_module_names):
            return None
        roots = self.path.resolve().parents[level - 1 : level] if level else [self._root()]
        for root in roots:
            stem = root.joinpath(*dotted.split("."))
            for file in (stem / "__init__.py", stem.with_name(stem.name + ".py")):
                if file.is_file() and file.stat().st_size <= MAX_FILE_BYTES:
                    return self._load(file.resolve(), use)
        return None

    def _load(self, file: Path, use: ast.AST) -> "Module":
        if file not in self._loaded:
            try:
                self._loaded[file] = Module(file.read_bytes(), file, self._loaded)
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
