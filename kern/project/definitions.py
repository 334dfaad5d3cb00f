"""The definitions that a piece of code may use, across the project. By spelling, so it errs towards more."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import cache
from typing import NamedTuple

from kern.project.fingerprints import digest
from kern.project.tree import Tree, imported_name

_Dotted = tuple[str, ...]
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_TESTS_OF_A_VALUE = {
    f"__{each}__" for each in ("eq", "ne", "lt", "le", "gt", "ge", "bool", "len", "contains")
}
_MOST_DOTS = 8  # Imports that name each other would lengthen a name for ever.


class Definition(NamedTuple):
    file: str
    name: str
    node: ast.stmt | ast.alias


class Definitions:
    def __init__(
        self,
        tree: Tree,
        follows: Callable[[str], bool] = lambda _: True,
        statements: Callable[[ast.Module], list[ast.stmt]] = lambda module: module.body,
    ) -> None:
        """It `follows` imports only into some files, and sees each module as these `statements`."""
        self._tree, self._follows, self._statements = tree, follows, statements
        self._index = cache(self._index_of)
        self._uses = cache(lambda node: _dotted_names(_shell(node)))
        self._attributes = cache(lambda node: _attributes(_shell(node)))
        self._members = cache(_members)
        self.text = cache(lambda node: _without_docstrings(_shell(node)))

    def reached(self, file: str, code: Sequence[ast.AST], types: Sequence[ast.AST] = ()) -> list[Definition]:
        """`types` are those of the code's values. A class's methods count only once they are named."""
        seen: set[tuple[str, _Dotted]] = set()
        found = dict.fromkeys(added := self._closure([(file, each) for each in code], seen))
        classes = self._closure([(file, each) for each in types], set())
        named = _TESTS_OF_A_VALUE.union(*map(self._attributes, code))
        unnamed = [member for each in classes for member in self._members(each)]
        while added or any(name in named for name, _ in unnamed):
            named.update(*(self._attributes(each.node) for each in added))
            unnamed += [member for each in added for member in self._members(each)]
            used = [each for name, each in unnamed if name in named]
            unnamed = [each for each in unnamed if each[0] not in named]
            used += self._closure([(each.file, each.node) for each in used], seen)
            found |= dict.fromkeys(added := [each for each in used if each not in found])
        return list(found)

    def meaning(self, file: str, code: Sequence[ast.AST], types: Sequence[ast.AST] = ()) -> str:
        """A digest of what is reached, which stays the same if `file` is renamed."""
        texts = defaultdict(list)
        for each in self.reached(file, code, types):
            texts["" if each.file == file else each.file, each.name].append(self.text(each.node))
        return digest(sorted(texts.items()))

    def _closure(
        self, code: Iterable[tuple[str, ast.AST]], seen: set[tuple[str, _Dotted]]
    ) -> list[Definition]:
        """Apart from what the uses already `seen` lead to."""
        pending = [(file, dotted) for file, node in code for dotted in self._uses(node)]
        found: dict[Definition, None] = {}
        while pending:
            if (use := pending.pop()) in seen:
                continue
            seen.add(use)
            file, (name, *rest) = use
            index = self._index(file)
            for node, source in (*index.get(name, ()), *index.get("*", ())):
                if source is None:
                    if (definition := Definition(file, name, node)) not in found:
                        found[definition] = None
                        pending += [(file, each) for each in self._uses(node)]
                    continue
                is_star = source[-1] == "*"
                if not is_star:  # So that a name which comes to stand for another is seen.
                    found[Definition(file, f"{name} = {'.'.join(source)}", node)] = None
                pending += self._within_modules((*source[:-1], name, *rest) if is_star else (*source, *rest))
        return list(found)

    def _within_modules(self, dotted: _Dotted) -> Iterator[tuple[str, _Dotted]]:
        for cut in range(1, len(dotted) + 1):
            for file in sorted(filter(self._follows, self._tree.modules_named(".".join(dotted[:cut])))):
                if rest := dotted[cut : cut + _MOST_DOTS]:
                    yield file, rest
                else:
                    yield from ((file, (name,)) for name in self._index(file))

    def _index_of(self, file: str) -> dict[str, list[tuple[ast.stmt | ast.alias, _Dotted | None]]]:
        """For each global, the statements that may bind or change it, and its imports with their sources."""
        index: dict[str, list[tuple[ast.stmt | ast.alias, _Dotted | None]]] = defaultdict(list)
        syntax = self._tree.syntax(file)
        for statement in self._statements(syntax) if syntax else ():
            for name in dict.fromkeys(affected(statement)):
                index[name].append((statement, None))
        for node in self._tree.imports(file):
            for alias in node.names:
                source = tuple(imported_name(file, node, alias).split("."))
                is_whole = alias.asname or isinstance(node, ast.ImportFrom)
                bound = alias.asname or alias.name.partition(".")[0]
                index[bound].append((alias, source if is_whole else source[:1]))
        return dict(index)


def affected(statement: ast.stmt) -> Iterator[str]:
    """The globals that it may bind or change."""
    is_definition = isinstance(statement, (*_FUNCTIONS, ast.ClassDef))
    for node in ast.walk(statement):
        match node:
            case ast.Global(names):
                yield from names
            case ast.Attribute(owner, _, ast.Store() | ast.Del()) | ast.Subscript(
                owner, _, ast.Store() | ast.Del()
            ):
                yield from (dotted[0] for dotted in _dotted_names(owner) if dotted[0] != "self")
            case _ if is_definition and node is not statement:
                pass
            case ast.Name(name, ast.Store() | ast.Del()):
                yield name
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                yield name
            case ast.Expr(ast.Call(ast.Attribute(owner)) | ast.Call(ast.Name("setattr"), [owner, *_])):
                yield from (dotted[0] for dotted in _dotted_names(owner))


def _members(definition: Definition) -> list[tuple[str, Definition]]:
    file, owner, node = definition
    body = node.body if isinstance(node, ast.ClassDef) else ()
    statements = (each for each in body if not isinstance(each, ast.AnnAssign))
    return [(n, Definition(file, f"{owner}.{n}", each)) for each in statements for n in affected(each)]


def _attributes(code: ast.AST) -> set[str]:
    return {each.attr for each in ast.walk(code) if isinstance(each, ast.Attribute)}


def _shell(node: ast.AST) -> ast.AST:
    """A class without its ordinary methods."""
    if not isinstance(node, ast.ClassDef):
        return node
    shell = copy(node)
    shell.body = [each for each in node.body if not isinstance(each, _FUNCTIONS) or each.name.endswith("__")]
    return shell


def _dotted_names(code: ast.AST) -> list[_Dotted]:
    found: list[_Dotted] = []
    pending = [code]
    while pending:
        node, attributes = pending.pop(), list[str]()
        while isinstance(node, ast.Attribute):
            attributes.insert(0, node.attr)
            node = node.value
        if isinstance(node, ast.Name):
            found.append((node.id, *attributes))
        else:
            pending += ast.iter_child_nodes(node)
    return found


def _without_docstrings(code: ast.AST) -> str:
    text = ast.dump(code)
    for node in (code, *getattr(code, "body", ())):
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef)) and ast.get_docstring(node) is not None:
            text = text.replace(ast.dump(node.body[0]) + ", ", "", 1)
    return text
