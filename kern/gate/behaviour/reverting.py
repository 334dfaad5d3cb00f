"""The present source with some definitions as they were at the base.

All else stays, so the present tests can be imported, and one that then fails does so because of those
definitions. Markers and docstrings stay too: they are the present contracts and doctests.
"""

import ast
import re
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cache
from importlib.util import decode_source
from itertools import accumulate

from kern.compare.results import Edit, Pair, Place
from kern.compare.units import Function, Unit, statements_of, units_in
from kern.project.tree import Tree

_END_OF_HEADER = re.compile(r"(#.*|[^:#])*:")


def text_of(tree: Tree, file: str) -> str:
    return decode_source((tree.root / file).read_bytes())


class Reverter:
    def __init__(self, base: Tree, now: Tree, pairs: Iterable[Pair]) -> None:
        self._base, self._now = base, now
        self._formerly = {each.name: each.old for each in pairs}
        self._units = cache(units_in)

    def reverted(self, edits: Iterable[Edit]) -> dict[str, str]:
        """The text of each file that the edits are in."""
        files: dict[str, _File] = {}
        for edit in (each for each in edits if self._now.syntax(each.path)):
            file = files[edit.path] = files.get(edit.path) or self._file(edit.path)
            path, name, *_ = self._formerly.get(str(edit), (edit.path, edit.name))
            file.put_back(edit.name, name, self._base, path, self._units(self._base, path))
        return {path: each.text() for path, each in files.items()}

    def exiting_at(self, places: Sequence[Place]) -> dict[str, str]:
        """With functions that end the process, to see whether a subprocess runs one."""
        files = {path: self._file(path) for path in {each.path for each in places}}
        for place in places:
            for node in (each for each in self.nodes(place) if isinstance(each, Function)):
                exiting = copy(node)
                exiting.body = ast.parse("__import__('os')._exit(97)").body
                files[place.path].replace(node, [exiting])
        return {path: each.text() for path, each in files.items()}

    def nodes(self, place: Place | Edit) -> list[ast.stmt | ast.alias]:
        """In the present code. A constructor that is generated has none."""
        unit = self._units(self._now, place.path).get(place.name)
        return unit.nodes if unit else []

    def old_nodes(self, place: Place) -> list[ast.stmt | ast.alias]:
        unit = self._units(self._base, place.path).get(place.name)
        return unit.nodes if unit else []

    def _file(self, path: str) -> "_File":
        return _File(self._now, path, self._units(self._now, path))


class _File:
    def __init__(self, tree: Tree, path: str, units: dict[str, Unit]) -> None:
        self._text, self._units = text_of(tree, path), units
        self._rows = self._text.split("\n")
        self._starts = [0, *accumulate(len(row) + 1 for row in self._rows)]
        self._top = statements_of(tree.syntax(path) or ast.Module([], []))
        self._imports = {alias: each for each in tree.imports(path) for alias in each.names}
        self._supplied: set[str] = set()
        self._splices: list[tuple[int, int, str]] = []

    def text(self) -> str:
        """Of two replacements of one statement, the first holds."""
        pieces, done = [], 0
        for start, end, text in sorted(self._splices, key=lambda each: each[:2]):
            if start >= done:
                pieces += [self._text[done:start], text]
                done = end
        return "".join([*pieces, self._text[done:]])

    def put_back(self, name: str, old_name: str, base: Tree, path: str, units: dict[str, Unit]) -> None:
        old, new = units.get(old_name), self._units.get(name)
        was = _statements(old, base, path) if old else []
        if old and new and old.kind == new.kind == "class":
            self._put_back_class(was[-1], new.nodes[-1])
        elif old and new:
            self._put_back_statements(was, new, keeps_old_name=old.word != new.word and bool(new.owner))
        elif old and (owner := self._units.get(old.owner)) and isinstance(owner.nodes[-1], ast.ClassDef):
            self._insert(owner.nodes[-1].body[-1], was)
        elif old and not old.owner:
            self._supply(name, None, base, path, units)
        # Python itself may call a new member, or it may override one. Any other is there for tests to import.
        elif (
            new
            and new.owner in units
            and (new.word.endswith("__") or any(new.word in u.words for u in units.values()))
        ):
            self._put_back_statements([], new)
        for word in sorted(_names(was) if new or (old and old.owner) else ()):
            user = (
                new.nodes[0] if new and (word in _names_on_import(was) or _is_import(units, word)) else None
            )
            self._supply(word, user, base, path, units)

    def _put_back_statements(self, was: list[ast.stmt], new: Unit, keeps_old_name: bool = False) -> None:
        for rank, node in enumerate(new.nodes):
            code = was[rank : None if node is new.nodes[-1] else rank + 1]
            if isinstance(node, ast.alias):  # Its statement may import other names too.
                self._insert(self._imports[node], code)
            elif isinstance(node, Function) and code and isinstance(code[0], Function):
                self.replace(node, [_named_as(node, code[0]), *code[not keeps_old_name :]])
            else:
                self.replace(node, code)

    def _put_back_class(self, old: ast.AST, new: ast.AST) -> None:
        """Its decorators, bases and fields."""
        if isinstance(old, ast.ClassDef) and isinstance(new, ast.ClassDef):
            header = copy(old)
            header.body = []
            last = max(
                [*map(self._end, new.bases), *map(self._end, new.keywords)],
                default=self._offset(new.lineno, 0),
            )
            if found := _END_OF_HEADER.match(self._text, last):
                self._splices.append((self._start(new), found.end(), self._written([header], new).strip()))
            was, now = ([e for e in each.body if isinstance(e, ast.AnnAssign)] for each in (old, new))
            for rank, field in enumerate(now):
                self.replace(field, was[rank : None if field is now[-1] else rank + 1])

    def _supply(
        self, name: str, user: ast.stmt | ast.alias | None, base: Tree, path: str, units: dict[str, Unit]
    ) -> None:
        """Brings back a global that is gone: above its `user` if that needs it on import, or else last."""
        if name in units and name not in self._units and name not in self._supplied:
            self._supplied.add(name)
            was = _statements(units[name], base, path)
            for word in sorted(_names(was)):
                self._supply(word, user, base, path, units)
            above = [each for each in self._top if not user or (each.end_lineno or 0) < user.lineno]
            self._insert(above[-1] if above else None, was)

    def replace(self, node: ast.stmt, code: Sequence[ast.stmt]) -> None:
        start, first = self._start(node), copy(code[0]) if code else ast.Pass()
        if isinstance(first, Function) and _decorators(first) == _decorators(
            node
        ):  # Markers may be below them.
            start, first.decorator_list = self._offset(node.lineno, node.col_offset), []
        self._splices.append((start, self._end(node), self._written([first, *code[1:]], node).lstrip()))

    def _insert(self, after: ast.stmt | None, code: Sequence[ast.stmt]) -> None:
        """Straight after a statement, so that no marker is parted from the function below it."""
        at = self._end(after) if after else 0
        self._splices.append((at, at, f"\n{self._written(code, after)}\n"))

    def _written(self, code: Sequence[ast.stmt], beside: ast.stmt | None) -> str:
        row = self._rows[beside.lineno - 1] if beside else ""
        margin = row.removesuffix(row.lstrip())
        try:
            return "\n".join(margin + line for each in code for line in ast.unparse(each).split("\n"))
        except (RecursionError, ValueError):  # Too deep, or too long a number. The trial is then unjudged.
            return f"{margin}raise ImportError"

    def _offset(self, line: int, byte: int) -> int:
        return self._starts[line - 1] + len(self._rows[line - 1].encode()[:byte].decode())

    def _start(self, node: ast.stmt) -> int:
        line = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        return self._offset(line, node.col_offset)

    def _end(self, node: ast.stmt | ast.expr | ast.keyword) -> int:
        return self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)


def _statements(unit: Unit, tree: Tree, path: str) -> list[ast.stmt]:
    def importing(alias: ast.alias) -> ast.stmt:
        statement = copy(next(each for each in tree.imports(path) if alias in each.names))
        statement.names = [alias]
        return statement

    return [importing(each) if isinstance(each, ast.alias) else each for each in unit.nodes]


def _is_import(units: dict[str, Unit], name: str) -> bool:
    return name in units and units[name].kind == "import"


def _named_as(new: Function, old: Function) -> Function:
    """And with its docstring."""
    restored, code = copy(old), old.body[ast.get_docstring(old) is not None :]
    restored.name = new.name
    restored.body = [*new.body[: ast.get_docstring(new) is not None], *(code or [ast.Pass()])]
    return restored


def _decorators(node: ast.stmt) -> list[str]:
    return list(map(ast.dump, getattr(node, "decorator_list", ())))


def _names(code: Iterable[ast.AST]) -> set[str]:
    return {each.id for node in code for each in ast.walk(node) if isinstance(each, ast.Name)}


def _names_on_import(code: Iterable[ast.stmt]) -> set[str]:
    """All but those in the bodies of functions."""
    parts = (
        [e.args, *e.decorator_list, e.returns or e.args] if isinstance(e, Function) else [e] for e in code
    )
    return set().union(*map(_names, parts))
