"""What can be read off the text of some code: how it is spelt, what it names, and what it may look at."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from kern.il.bisimulation import FALSE
from kern.il.graphs import Value
from kern.python.errors import Unsupported
from kern.python.modules import Module, bound_names
from kern.python.sameness import references, scopes
from kern.python.sameness.references import Definitions, FunctionNode, Revision

# With these, code can reach a definition without naming it.
_REFLECTION = {"globals", "eval", "exec", "__import__"}
_REFLECTIVE_ATTRIBUTES = {"import_module", "__globals__", "f_globals", "__subclasses__"}
# With these, it can tell the names of its variables, or when an object is freed.
_INTROSPECTION = {
    *("locals", "vars", "dir", "_getframe", "currentframe", "f_locals", "getrefcount"),
    *("weakref", "gc", "tempfile", "TemporaryDirectory", "TemporaryFile", "NamedTemporaryFile"),
}
_EXCEPTION_READERS = {"exc_info", "traceback", "format_exc", "print_exc", "__exit__", "__aexit__"}
_BY_COMPUTED_NAME = {
    *("getattr", "attrgetter", "methodcaller", "getmembers", "getattr_static"),
    *("vars", "__dict__", "__getattribute__"),
}
_DESCRIPTION_READERS = {
    "__doc__",
    "getdoc",
    "__annotations__",
    "get_annotations",
    "get_type_hints",
    "signature",
}


class Reading(NamedTuple):
    members: frozenset[str]  # The names by which it may reach a member of a class.
    reaches_any_member: bool
    reads_exceptions: bool
    is_introspective: bool
    reads_descriptions: bool  # Docstrings or annotations.


def words(node: ast.AST) -> Iterator[str]:
    for each in ast.walk(node):
        yield from filter(None, (getattr(each, key, None) for key in ("id", "attr", "name")))


@lru_cache(maxsize=4096)
def read(node: ast.AST) -> Reading:
    """Raises `Unsupported` for reflection."""
    members, computes, asks = set[str](), False, False
    caught, passed_on, variables = set[str | None](), set[ast.AST | None](), list[ast.Name]()
    for each in ast.walk(node):
        match each:
            case ast.Call(ast.Name("getattr") as name, [_, ast.Constant(), *_]):
                passed_on.add(name)
            case ast.Call(ast.Attribute(_, "exception"), [], []):  # Of `sys`, or of a future.
                asks = True
            case ast.With() | ast.AsyncWith():
                asks |= _is_read_afterwards(each, node)
            case ast.Raise(exception, cause):
                passed_on |= {exception, cause}
            case ast.ExceptHandler(_, name):
                caught.add(name)
            case ast.Constant(str(text)):
                members.update(re.findall(r"\w+", text))
            case ast.MatchClass(kwd_attrs=names):
                members.update(names)
            case ast.Name(word) | ast.Attribute(_, word) if each not in passed_on:
                is_name = isinstance(each, ast.Name)
                if word in _REFLECTIVE_ATTRIBUTES or (word in _REFLECTION if is_name else _is_modules(each)):
                    raise Unsupported(each, f"`{word}`, which could reach any code")
                computes |= word in _BY_COMPUTED_NAME
                variables += [each] if isinstance(each, ast.Name) else []
        members.update([each.attr] if isinstance(each, ast.Attribute) else [])
    spelt = set(words(node))
    reads_exceptions = any(each.id in caught for each in variables) or bool(spelt & _EXCEPTION_READERS)
    others = (bool(spelt & each) for each in (_INTROSPECTION, _DESCRIPTION_READERS))
    return Reading(frozenset(members), computes, asks or reads_exceptions, *others)


def _is_read_afterwards(block: ast.With | ast.AsyncWith, code: ast.AST) -> bool:
    """Whether its manager is, which may have kept an exception."""
    held = {ast.unparse(e) for item in block.items for e in (item.context_expr, item.optional_vars) if e}
    inside = set(ast.walk(block))
    reads = (e.value for e in ast.walk(code) if isinstance(e, ast.Attribute) and e not in inside)
    given = (arg for e in ast.walk(code) if isinstance(e, ast.Call) and e not in inside for arg in e.args)
    return any(ast.unparse(each) in held for each in (*reads, *given))


def hands_on_self(method: FunctionNode) -> bool:
    """Whether its first parameter may get to other code, which could use any member."""
    own = [each.arg for each in scopes.all_parameters(method)][:1]
    return any(
        isinstance(given, ast.Name) and given.id in own and given is not getattr(user, "func", None)
        for user in ast.walk(method)
        if not isinstance(user, ast.Attribute | ast.Compare | ast.Return)
        and getattr(getattr(user, "func", None), "id", "") not in ("isinstance", "super", "type")
        for given in ast.iter_child_nodes(user)
    )


def descriptions(module: Module) -> list[object]:
    """All its docstrings and annotations, each with the name of what it describes."""
    found: list[object] = []
    for node in ast.walk(module.tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            typed = scopes.annotated(node) if isinstance(node, FunctionNode) else []
            fields = [each for each in node.body if isinstance(each, ast.AnnAssign)]
            typed += (
                []
                if isinstance(node, FunctionNode)
                else [p for e in fields for p in (e.target, e.annotation)]
            )
            found.append((getattr(node, "name", ""), ast.get_docstring(node, False), *map(ast.dump, typed)))
    return found


def _is_modules(node: ast.AST) -> bool:
    return ast.unparse(node) == "sys.modules" if getattr(node, "attr", "") == "modules" else False


def spelling(node: object, renamed: tuple[str, str] | None = None) -> object:
    """Equal for two pieces of code that differ only in layout, comments and docstrings."""
    if isinstance(node, list):
        return tuple(spelling(each, renamed) for each in scopes.without_docstring(node))
    if isinstance(node, ast.Constant):
        return type(node.value), node.value  # The parser gives no NaN and no negative zero.
    if isinstance(node, ast.Name) and renamed and node.id == renamed[0]:
        return spelling(ast.Name(renamed[1], node.ctx))
    if isinstance(node, ast.AST):
        return type(node), *(spelling(part, renamed) for _, part in ast.iter_fields(node))
    return node


def globals_in(
    revision: Revision, module: Module, nodes: Sequence[ast.AST], local: set[str], used: Definitions
) -> list[Value]:
    """What each global that the code names stands for, and each import. Raises `Unsupported`."""
    found, done = list[Value](), set[ast.AST]()
    for node, names in (each for top in nodes for each in scopes.with_locals(top, local)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            found += [revision.value_of(references.imported(module, node, e), node, used) for e in node.names]
        elif (
            isinstance(node, ast.Name | ast.Attribute)
            and node not in done
            and (meaning := references.resolved(module, node, names.__contains__))
        ):
            done.update(ast.walk(node))
            known = references.constant(module, node, names.__contains__)
            found.append(known or revision.value_of(meaning, node, used))
    return found


def require_plain_names(node: FunctionNode, owner: ast.ClassDef) -> None:
    """In a class `C`, Python reads `__x` as `_C__x`. That is harmless for a local with just one spelling."""
    prefix = f"_{owner.name.lstrip('_')}"
    for each, local in scopes.with_locals(node, set()):
        name = each.id if isinstance(each, ast.Name) else ""
        short = name if is_private(name) else name.removeprefix(prefix)
        if is_private(short) and local & {short, prefix + short} != {name}:
            raise Unsupported(each, f"`{name}`, a private name in a class")


def is_private(name: str) -> bool:
    return name.startswith("__") and not name.endswith("__")


@lru_cache(maxsize=4096)
def statements_about(module: Module, name: str) -> list[ast.stmt]:
    """Those at the top of the module that bind a global, or that the import runs and that may reach it."""
    statements = [
        each for each in scopes.without_docstring(module.tree.body) if not _never_runs(module, each)
    ]
    reaching, size = {name, "globals", "exec", "eval", "vars", "locals"}, 0
    while size < len(reaching):
        size = len(reaching)
        users = (each for each in statements if not reaching.isdisjoint(_words_of(each)[0]))
        reaching.update([bound for each in users for bound in _words_of(each)[2]])
    return [e for e in statements if name in _words_of(e)[2] or not reaching.isdisjoint(_words_of(e)[1])]


@lru_cache(maxsize=256)
def settings(module: Module) -> list[ast.stmt]:
    """The statements by which its import may change a library's state, as `getcontext().prec = 6` does."""
    statements = (each for each in module.tree.body if not _never_runs(module, each))
    return [each for each in statements if any(_is_library(module, e) for e in _changed_by(each))]


def _changed_by(statement: ast.stmt) -> Iterator[ast.expr]:
    for each in (node for part in _run_at_import(statement) for node in ast.walk(part)):
        if isinstance(each, ast.Expr):
            yield each.value
        elif isinstance(each, ast.Attribute | ast.Subscript) and not isinstance(each.ctx, ast.Load):
            yield each


def _is_library(module: Module, node: ast.expr) -> bool:
    """Whether it is, or comes from, something outside the project that holds a state other than a log's."""
    while isinstance(node, ast.Call | ast.Attribute | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    match references.resolved(module, node, references.is_global):
        case str(name):
            return name.partition(".")[0] not in ("builtins", "logging")
        case references.Variable(home, _, ast.Call() as made):
            return _is_library(home, made)
        case references.Variable(node=None):
            return True
    return False


def _never_runs(module: Module, node: ast.stmt) -> bool:
    if not isinstance(node, ast.If) or node.orelse:
        return False
    return (
        ast.unparse(node.test) == "__name__ == '__main__'"
        or references.resolved(module, node.test, references.is_global) == "typing.TYPE_CHECKING"
        or references.constant(module, node.test, references.is_global) is FALSE
    )


@lru_cache(maxsize=4096)
def _words_of(node: ast.stmt) -> tuple[set[str], set[str], set[str]]:
    """All that it mentions, what it mentions in the parts that an import runs, and what it binds."""
    return (
        set(words(node)),
        {word for each in _run_at_import(node) for word in words(each)},
        {*bound_names([node])},
    )


def _run_at_import(node: ast.stmt) -> list[ast.AST]:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return [*node.decorator_list, *scopes.defaults(node)]
        case ast.ClassDef():
            inner = (part for each in node.body for part in _run_at_import(each))
            return [*node.decorator_list, *node.bases, *node.keywords, *inner]
        case ast.AnnAssign(target, _, given):
            return [target, *filter(None, [given])]
    return [] if isinstance(node, ast.Import | ast.ImportFrom) else [node]
