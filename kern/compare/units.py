"""A file as its functions, classes, constants and imports, and how two versions of one of them differ."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from typing import Literal

from kern.project.definitions import affected
from kern.project.tree import Tree, imported_name

Function = ast.FunctionDef | ast.AsyncFunctionDef
Kind = Literal["function", "class", "constant", "import"]
_BLOCKS = ("body", "orelse", "finalbody", "handlers")
_RECORDS = {"dataclass", "define", "frozen", "NamedTuple", "BaseModel"}  # These write a class's constructor.


@dataclass(eq=False)
class Unit:
    """All the statements that give one name its meaning."""

    kind: Kind
    name: str
    nodes: list[ast.stmt | ast.alias] = field(default_factory=list)
    around: list[ast.stmt] = field(default_factory=list)  # The classes and conditions that they are in.
    context: list[str] = field(default_factory=list)  # What else decides its meaning, as text.

    @property
    def owner(self) -> str:
        """Its class, if any."""
        return self.name.removesuffix(".setter").removesuffix(".deleter").rpartition(".")[0]

    @property
    def word(self) -> str:
        """How code that uses it spells it."""
        return self.name.removeprefix(self.owner).lstrip(".").partition(".")[0]

    @cached_property
    def parts(self) -> list[ast.AST]:
        """Every node of its own, in the order of the source and without docstrings."""
        return [part for node in self.nodes for part in _walk(node)]

    @cached_property
    def text(self) -> list[str]:
        return [*self.context, *map(_label, self.parts)]

    @cached_property
    def words(self) -> set[str]:
        fields = ("id", "attr", "name") if self.kind == "import" else ("id", "attr")
        return {word for part in self.parts for each in fields if (word := getattr(part, each, ""))}

    @cached_property
    def lines(self) -> dict[int, tuple[str, ...]]:
        found, line = defaultdict(list), 0
        for part in self.parts:
            found[line := getattr(part, "lineno", line)].append(_label(part, _BLOCKS))
        return {line: tuple(found[line]) for line in sorted(found)}


def statements_of(module: ast.Module) -> list[ast.stmt]:
    """Those that run when it is imported."""
    return [
        each
        for each in module.body
        if not (isinstance(each, ast.If) and ast.unparse(each.test) == "__name__ == '__main__'")
    ]


def units_in(tree: Tree, file: str) -> dict[str, Unit]:
    found: dict[str, Unit] = {}

    def add(kind: Kind, name: str, node: ast.stmt | ast.alias, around: list[ast.stmt], *context: str) -> None:
        unit = found.setdefault(name, Unit(kind, name))
        unit.kind = kind if kind in ("function", "class") else unit.kind
        unit.nodes.append(node)
        unit.around += around
        unit.context += [*context, *(ast.dump(each.test) for each in around if isinstance(each, ast.If))]

    def read(block: Sequence[ast.stmt], prefix: str, around: list[ast.stmt]) -> None:
        for node in block:
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef():
                    if "overload" not in (decorators := _last_words(node.decorator_list)):
                        part = "".join(f".{each}" for each in ("setter", "deleter") if each in decorators)
                        add("function", prefix + node.name + part, node, around)
                case ast.ClassDef():
                    fields = (ast.unparse(e.target) for e in node.body if isinstance(e, ast.AnnAssign))
                    add("class", prefix + node.name, node, around, *fields)
                    read(node.body, f"{prefix}{node.name}.", [*around, node])
                case ast.Import() | ast.ImportFrom():
                    for alias in node.names:
                        name = alias.asname or alias.name.partition(".")[0]
                        add("import", prefix + name, alias, [], imported_name(file, node, alias))
                case ast.If() | ast.Try() | ast.ExceptHandler():
                    read([e for name in _BLOCKS for e in getattr(node, name, ())], prefix, [*around, node])
                case _:
                    for name in dict.fromkeys(affected(node)):
                        add("constant", prefix + name, node, around)

    if syntax := tree.syntax(file):
        read(statements_of(syntax), "", [])
    return found


def has_generated_constructor(unit: Unit) -> bool:
    node = unit.nodes[-1]
    return isinstance(node, ast.ClassDef) and not _RECORDS.isdisjoint(
        _last_words([*node.decorator_list, *node.bases])
    )


def changed_lines(old: Unit | None, new: Unit | None) -> tuple[list[int], list[int], int]:
    """In each version, and the first place in the new one at which a line changed, came or went."""
    before, after = (list(each.lines.items()) if each else [] for each in (old, new))
    matcher = SequenceMatcher(None, [text for _, text in before], [text for _, text in after], autojunk=False)
    spans = [span for how, *span in matcher.get_opcodes() if how != "equal"]
    return (
        [line for start, end, _, _ in spans for line, _ in before[start:end]],
        [line for _, _, start, end in spans for line, _ in after[start:end]],
        after[min(spans[0][2] if spans else 0, len(after) - 1)][0] if after else 1,
    )


def literals_on(unit: Unit, lines: Sequence[int]) -> Iterator[int | float | str]:
    """With the keys of the entries of tables that those lines are in."""
    wanted = set(lines)
    parts = [each for each in unit.parts if getattr(each, "lineno", 0) in wanted]
    for table in (each for each in unit.parts if isinstance(each, ast.Dict)):
        for key, value in zip(table.keys, table.values, strict=True):
            if key and not wanted.isdisjoint(range(value.lineno, (value.end_lineno or 0) + 1)):
                parts += ast.walk(key)
    for part in parts:
        if isinstance(part, ast.Constant) and isinstance(part.value, int | float | str):
            yield part.value


def _last_words(expressions: Sequence[ast.expr]) -> set[str]:
    called = (each.func if isinstance(each, ast.Call) else each for each in expressions)
    return {getattr(each, "id", None) or getattr(each, "attr", "") for each in called}


def _docstring(node: ast.AST) -> ast.stmt | None:
    has_one = isinstance(node, Function | ast.ClassDef) and ast.get_docstring(node, clean=False) is not None
    return vars(node)["body"][0] if has_one else None


def _walk(top: ast.AST) -> Iterator[ast.AST]:
    """A class's members are units of their own."""
    pending = [top]
    while pending:
        yield (node := pending.pop())
        members = set(node.body) if node is top and isinstance(node, ast.ClassDef) else {_docstring(node)}
        children = ast.iter_child_nodes(node)
        pending += reversed([each for each in children if each not in members])


def _label(node: ast.AST, left_out: Sequence[str] = ()) -> str:
    """With the number of children in each field, so that a list of labels determines the tree."""

    def summary(value: object) -> object:
        if isinstance(value, list):
            return [summary(each) for each in value if each is not docstring]
        return ... if isinstance(value, ast.AST) else hex(value) if type(value) is int else value

    docstring = _docstring(node)
    fields = {name: value for name, value in ast.iter_fields(node) if name not in ("kind", *left_out)}
    if isinstance(node, ast.ClassDef):
        fields.pop("body", None)
    kind = type(node.value if isinstance(node, ast.Constant) else node).__name__
    return f"{kind}{summary(list(fields.values()))}"
