"""What a module's code may do to its own globals, other than bind them at its top level."""

import ast
from collections import Counter

# Ways to rebind a name that no assignment shows.
_REFLECTIVE_NAMES = {"globals", "locals", "exec", "eval", "builtins", "__builtins__"}
_REFLECTIVE_ATTRIBUTES = {
    "__builtins__",
    "__globals__",
    "__code__",
    "__defaults__",
    "__kwdefaults__",
    "f_globals",
    "f_locals",
    "f_builtins",
}
# These neither change a list, a dict or a set, nor hand it on.
_READING_METHODS = {"get", "keys", "values", "items", "index", "count", "copy"}
_READERS = {"len", "sorted", "list", "tuple", "set", "frozenset", "dict", "enumerate", "reversed"}
_READERS |= {"sum", "all", "any", "min", "max"}
_CHOOSERS = {"min", "max"}  # Of several arguments, they give one back.


class Changes:
    """Goes by spelling, not by scope, so it errs towards seeing a change."""

    def __init__(self, tree: ast.Module) -> None:
        self.reflection: str | None = None  # Something that could rebind any name.
        self.has_star_import = False
        self.names: set[str] = set()  # Declared global.
        self._uses: Counter[str] = Counter()
        self._reads: Counter[str] = Counter()
        self._passed: Counter[tuple[str, str]] = Counter()  # To one of `_READERS`.
        self._bound: set[str | None] = set()
        for node in ast.walk(tree):
            self._note_reflection(node)
            self._note_use(node)

    def only_reads(self, name: str) -> bool:
        """Whether each use of `name` but its definition only reads it."""
        passed = (
            0 if self.has_star_import else sum(self._passed[each, name] for each in _READERS - self._bound)
        )
        return self._uses[name] == 1 + self._reads[name] + passed

    def _note_reflection(self, node: ast.AST) -> None:
        match node:
            case ast.alias("*"):
                self.has_star_import = True
            case ast.Name(word) | ast.alias(word) if word in _REFLECTIVE_NAMES:
                self.reflection = word
            case ast.Attribute(_, word) if word in _REFLECTIVE_ATTRIBUTES:
                self.reflection = word
            case ast.Call(ast.Name("vars"), []):
                self.reflection = "vars()"
            case ast.Attribute(ast.Name("sys"), "modules"):
                self.reflection = "sys.modules"
            case ast.ImportFrom("sys", aliases) if any(each.name == "modules" for each in aliases):
                self.reflection = "sys.modules"

    def _note_use(self, node: ast.AST) -> None:
        match node:
            case ast.Name(name):
                self._uses[name] += 1
            case (
                ast.Subscript(ast.Name(name), _, ast.Load())
                | ast.Compare(_, [ast.In() | ast.NotIn()], [ast.Name(name)])
                | ast.For(_, ast.Name(name))
                | ast.comprehension(_, ast.Name(name))
            ):
                self._reads[name] += 1
            case ast.Call(ast.Attribute(ast.Name(name), method)) if method in _READING_METHODS:
                self._reads[name] += 1
            case ast.Call(ast.Name(function), [ast.Name(name), *others]) if function in _READERS:
                self._passed[function, name] += not (others and function in _CHOOSERS)
            case ast.Global(names):
                self.names.update(names)
        if not isinstance(node, ast.Name):
            self._bound.update(getattr(node, key, None) for key in ("name", "asname", "arg", "rest"))
        elif not isinstance(node.ctx, ast.Load):
            self._bound.add(node.id)
