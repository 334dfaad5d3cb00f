"""Finding where in a file a fault can go, and writing each as a change to its text."""

import ast
import math
import re
import warnings
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Any, NamedTuple

from kern.mutation.operators import is_written_number, negated, slips

LAMBDA = "<lambda>"  # The name of one that stands outside any function.
_GUARD = re.compile(r"(.*\.)?_*(require|ensure|assert\w*|fail|abort|warn)")
_EXEMPT = re.compile(r"#\s*pragma:\s*no mutate")
_LOGGING = re.compile(
    r"(self\.)?_*(log|logger|logging)\.(debug|info|warning|error|exception|critical|log)", re.I
)
_NOT_BEHAVIOUR = ("annotation", "returns", "decorator_list", "type_params", "pattern", "bases")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# Outside functions a fault needs a new process, so only these are worth one, unless their lines changed.
_SETTINGS = (ast.Assign, ast.AnnAssign, ast.arguments)
_MOST_OF_A_TABLE = 50
# Where an expression of any precedence may stand without brackets.
_LOOSE = (ast.stmt, ast.keyword, ast.List, ast.Tuple, ast.Slice)


@dataclass(frozen=True, kw_only=True)
class Mutant:
    """`new` replaces the characters from `start` to `end`, and leaves every later line where it was."""

    path: str
    line: int
    column: int
    kind: str
    function: str  # Empty outside any function.
    statement: range  # The lines, one of which runs if the fault does.
    is_cached: bool  # A test may see its result without running it.
    start: int
    end: int
    old: str
    new: str
    diff: str


class _Site(NamedTuple):
    node: Any
    parent: ast.AST
    statement: range
    scope: tuple[str, ...] = ()
    is_in_function: bool = False
    is_cached: bool = False
    is_message: bool = False
    is_setting: bool = False  # It is within a value that is assigned, or a default.


def mutants_of(path: str, text: str, lines: Container[int] | None = None) -> list[Mutant]:
    """In order, and only those on `lines`, where tables have some too. Raises `SyntaxError`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(text, path)
    rows = text.split("\n")
    starts = [0, *accumulate(len(row) + 1 for row in rows)]

    def column(line: int, byte: int) -> int:
        return len(rows[line - 1].encode()[:byte].decode())

    found = []
    for site in _sites(tree):
        node = site.node
        span = range(node.lineno, node.end_lineno + 1)
        if (lines is not None and not any(line in lines for line in span)) or any(
            _EXEMPT.search(rows[line - 1]) for line in (site.statement[0], span[0], span[-1])
        ):
            continue
        for kind, replacement in _faults(site, has_changed=lines is not None):
            first, last = column(span[0], node.col_offset), column(span[-1], node.end_col_offset)
            start, end = starts[span[0] - 1] + first, starts[span[-1] - 1] + last
            written = _written(replacement, site)
            removed = "".join(f"-{rows[line - 1]}\n" for line in span)
            added = f"+{rows[span[0] - 1][:first]}{written}{rows[span[-1] - 1][last:]}"
            mutant = Mutant(
                path=path,
                line=span[0],
                column=first + 1,
                kind=kind,
                function=".".join(site.scope) if site.is_in_function else "",
                statement=site.statement,
                is_cached=site.is_cached,
                start=start,
                end=end,
                old=text[start:end],
                new=_padded(written, replacement, len(span) - 1),
                diff=f"@@ -{span[0]},{len(span)} +{span[0]},1 @@\n{removed}{added}",
            )
            found.append(mutant)
    return list(_thinned(sorted(found, key=lambda each: each.start)))


def _thinned(mutants: list[Mutant]) -> Iterator[Mutant]:
    """Of a long table, some that are evenly spread."""
    for statement, group in groupby(mutants, lambda each: None if each.function else each.statement):
        found = list(group)
        yield from found[:: math.ceil(len(found) / _MOST_OF_A_TABLE) if statement else 1]


def _faults(site: _Site, has_changed: bool) -> Iterator[tuple[str, ast.AST]]:
    node, parent = site.node, site.parent
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    if is_text and is_written_number(parent):
        return
    if site.is_in_function:
        yield from () if is_text and (site.is_message or _is_guards_message(site)) else slips(node)
        if isinstance(parent, ast.If | ast.While | ast.IfExp) and node is parent.test:
            yield from negated(node)
    elif isinstance(node, ast.Constant) and not is_text and isinstance(parent, _SETTINGS):
        yield from slips(node)
    elif has_changed and site.is_setting:
        yield from () if is_text and _is_label(site) else slips(node)


def _is_label(site: _Site) -> bool:
    """A key, or a text such as that of `getLogger("shop")` or `TypeVar("T")`."""
    match site.parent:
        case ast.Dict(keys):
            return site.node in keys
    return isinstance(site.parent, ast.Call | ast.keyword | ast.Subscript)


def _is_guards_message(site: _Site) -> bool:
    """As in `require(n > 0, "n must be positive")`."""
    match site.parent:
        case ast.Call(called, [*_, last]) if last is site.node and " " in ast.unparse(last):
            return bool(_GUARD.fullmatch(ast.unparse(called)))
    return False


def _sites(tree: ast.Module) -> Iterator[_Site]:
    pending = [_Site(tree, tree, range(0))]
    while pending:
        site = pending.pop()
        node = site.node
        if _is_left_alone(node):
            continue
        if isinstance(node, ast.stmt):
            body = getattr(node, "body", None)
            last = max(node.lineno, body[0].lineno - 1) if body else node.end_lineno or node.lineno
            site = site._replace(
                statement=range(node.lineno, last + 1),
                is_message=isinstance(node, ast.Raise),
                is_setting=_has_settings(node),
            )
        if isinstance(node, ast.stmt | ast.expr):
            yield site
        for name, value in ast.iter_fields(node):
            inner = site
            if name == "body" and isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
                inner = site._replace(
                    scope=(*site.scope, node.name),
                    is_in_function=site.is_in_function or isinstance(node, _FUNCTIONS),
                    is_cached=site.is_cached or any("cache" in ast.unparse(d) for d in node.decorator_list),
                )
            elif name == "body" and isinstance(node, ast.Lambda) and not site.is_in_function:
                lines = range(node.lineno, value.end_lineno + 1)
                inner = site._replace(scope=(*site.scope, LAMBDA), is_in_function=True, statement=lines)
            children = [] if name in _NOT_BEHAVIOUR else value if isinstance(value, list) else [value]
            pending += [
                inner._replace(node=each, parent=node) for each in children if isinstance(each, ast.AST)
            ]


def _has_settings(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([target, *_]) | ast.AnnAssign(target) | ast.AugAssign(target):
            is_type = "TypeAlias" in ast.unparse(getattr(statement, "annotation", ast.Pass()))
            return not (is_type or ast.unparse(target).endswith("__"))  # Such as `__all__` and `__version__`.
    return isinstance(statement, _FUNCTIONS)


def _is_left_alone(node: ast.AST) -> bool:
    match node:
        # Before Python 3.12, the parts of an f-string have no reliable positions.
        case ast.Assert() | ast.JoinedStr() | ast.Expr(ast.Constant()):
            return True
        case ast.Expr(ast.Call(func=called)):
            return bool(_LOGGING.fullmatch(ast.unparse(called)))
        case ast.If(test=ast.Compare(left=ast.Name("__name__")) | ast.Name("TYPE_CHECKING")):
            return True
    return False


def _written(replacement: ast.AST, site: _Site) -> str:
    text = ast.unparse(replacement)
    is_atom = isinstance(replacement, ast.stmt | ast.Name | ast.Call | ast.Attribute | ast.Subscript)
    is_atom |= isinstance(replacement, ast.Constant) and (
        not isinstance(site.parent, ast.Attribute) or text[-1] in "'\""
    )
    is_loose = isinstance(site.parent, _LOOSE) or (
        isinstance(site.parent, ast.Call) and site.node in site.parent.args
    )
    is_loose |= isinstance(site.parent, ast.BoolOp) and isinstance(replacement, ast.Compare)
    return text if is_atom or is_loose else f"({text})"


def _padded(written: str, replacement: ast.AST, line_breaks: int) -> str:
    if not line_breaks:
        return written
    breaks = "\n" * line_breaks
    return f"{written}; ({breaks})" if isinstance(replacement, ast.stmt) else f"({written}{breaks})"
