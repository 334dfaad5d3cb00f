"""Text, and the two uses of it that are not compared: an exception's, and a log's.

Turning a value into text with no format is taken to succeed and to change nothing, if nothing uses the text.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from string import Formatter

from kern.il.graphs import Operand
from kern.python.sameness import expressions, references
from kern.python.sameness.builder import Builder
from kern.python.sameness.operations import NONE, STR, Call, literal, outside, plain

_LEVELS = ("debug", "info", "warning", "error", "exception", "critical")
_LOG_OPTIONS = ("exc_info", "stack_info", "stacklevel")


def _shown(b: Builder, found: Operand, conversion: str, spec: Operand | None = None) -> Operand:
    if conversion:
        found = b.do(f"!{conversion}", found, is_idle=True)
    return b.do("format as", found, spec) if spec else b.do("format", found, is_idle=True)


def joined(b: Builder, node: ast.JoinedStr) -> Operand:
    parts = []
    for each in node.values:
        found = expressions.value(b, each.value if isinstance(each, ast.FormattedValue) else each)
        if isinstance(each, ast.FormattedValue):
            spec = expressions.value(b, each.format_spec) if each.format_spec else None
            found = _shown(b, found, chr(each.conversion) if each.conversion > 0 else "", spec)
        parts.append(found)
    return b.do("join", *parts, is_idle=True)


def _template(b: Builder, node: ast.expr) -> str | None:
    found = b.constant(node)
    return plain(found) if found and found.types == STR else None


def percent(b: Builder, node: ast.BinOp) -> Operand | None:
    """`"%s of %r" % (a, b)`, where each field is one of those two."""
    template = _template(b, node.left) if isinstance(node.op, ast.Mod) else None
    if template is None or not isinstance(node.right, ast.Tuple):
        return None
    pieces, items = re.split("%([sr])", template), node.right.elts
    if "%" in "".join(pieces) or len(items) != len(pieces) // 2 or ast.Starred in map(type, items):
        return None
    given = [expressions.value(b, each) for each in items]
    parts = [_shown(b, given[n // 2], each) if n % 2 else literal(each) for n, each in enumerate(pieces)]
    return b.do("join", *parts, is_idle=True)


def call(b: Builder, node: ast.Call) -> Operand | None:
    """Of a logger's method, or of `str.format` where each field is plainly one argument."""
    if not isinstance(node.func, ast.Attribute) or ast.Starred in map(type, node.args):
        return None
    owner, method, keywords = node.func.value, node.func.attr, [each.arg for each in node.keywords]
    arguments = [*node.args, *(each.value for each in node.keywords)]
    is_log = method in _LEVELS and node.args and all(each in _LOG_OPTIONS for each in keywords)
    if is_log and references.is_logger(b.resolved(owner)):
        for each in arguments:
            expressions.value(b, each)
        return NONE
    template = _template(b, owner) if method == "format" and None not in keywords else None
    names = [*map(str, range(len(node.args))), *map(str, keywords)]
    if template is None or (fields := _fields(template, names)) is None:
        return None
    given = dict(zip(names, [expressions.value(b, each) for each in arguments], strict=True))
    parts: list[Operand] = []
    for text, name, spec, conversion in fields:
        parts.append(literal(text))
        parts += [_shown(b, given[name], conversion, literal(spec) if spec else None)] if name else []
    return b.do("join", *parts, is_idle=True)


def _fields(template: str, names: list[str]) -> list[tuple[str, str, str, str]] | None:
    try:
        parts = list(Formatter().parse(template))
    except ValueError:
        return None
    spelt, numbers = [name for _, name, _, _ in parts if name is not None], map(str, range(len(parts)))
    fields = [
        (text, "" if name is None else name or next(numbers), spec or "", conversion or "")
        for text, name, spec, conversion in parts
    ]
    is_plain = all(name in ("", *names) and "{" not in spec and how in "sra" for _, name, spec, how in fields)
    return fields if is_plain and not ("" in spelt and any(map(str.isdigit, spelt))) else None


def _erases(b: Builder) -> bool:
    """Whether no compared code can read the text of an exception that is raised here."""
    return b.plan.erases_texts or (b.is_outermost and b.handler is b.uncaught)


def _is_text(b: Builder, node: ast.expr) -> bool:
    match node:
        case ast.BinOp(left, ast.Add() | ast.Mod()) | ast.Call(ast.Attribute(left, "format")):
            return _is_text(b, left)
    return isinstance(node, ast.JoinedStr) or _template(b, node) is not None


def raising(b: Builder, node: ast.Raise) -> None:
    """With no operand, it raises again what is being handled."""
    given, cause = list[Operand](), node.cause
    match node.exc:
        case ast.Call(kind, [] | [_] as texts, []) if (
            _erases(b)
            and references.is_plain_exception(b.resolved(kind))
            and all(_is_text(b, e) for e in texts)
        ):
            given = [expressions.value(b, each) for each in (kind, *texts)][:1]
        case ast.expr() as exception:
            given = [expressions.value(b, exception)]
    is_harmless = cause is None or _is_caught(b, cause) or b.constant(cause) is NONE
    given += [expressions.value(b, cause)] if cause and not (is_harmless and _erases(b)) else []
    _raise(b, *given)


def _is_caught(b: Builder, cause: ast.expr) -> bool:
    """Whether it is the name of an `except` clause around it, and has no other binding."""
    clauses = [e for e in ast.walk(b.scope.node) if getattr(e, "name", 0) == getattr(cause, "id", None)]
    is_only = b.scope.bindings[getattr(cause, "id", "")] == len(clauses)
    return is_only and any(isinstance(e, ast.ExceptHandler) and cause in ast.walk(e) for e in clauses)


def _raise(b: Builder, *given: Operand) -> None:
    b.rethrow(b.do("raise", *given))  # It gives no result, so only its handler is reached.


def fail_assertion(b: Builder, text: ast.expr | None) -> None:
    kind, given = outside("builtins.AssertionError"), [expressions.value(b, text)] if text else []
    is_erased = not text or (_erases(b) and _is_text(b, text))
    _raise(b, kind if is_erased else b.do(Call(("",)), kind, *given))


def with_raised_variables_in_place(b: Builder, body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """`x = E; raise C(x)` as `raise C(E)`, and `x = E; raise x` as `raise E`, if `x` has no other use."""
    skips = False
    for statement, following in zip(body, [*body[1:], None], strict=False):
        pair = _raised_variable(statement, following)
        if pair and b.is_local(pair[0].id) and _is_only_raised(b, pair[0].id) and _may_wait(b, following):
            yield pair[1]
        elif not skips:
            yield statement
            continue
        skips = not skips


def _may_wait(b: Builder, statement: ast.AST | None) -> bool:
    """Whether the class that it raises is the same before and after its argument is worked out."""
    match statement:
        case ast.Raise(ast.Call(kind)):
            found = b.resolved(kind)
            return getattr(found, "node", found) is not None
    return True


def _raised_variable(first: ast.AST, second: ast.AST | None) -> tuple[ast.Name, ast.Raise] | None:
    match first, second:
        case ast.Assign([ast.Name(name)], given), ast.Raise(ast.Name() as use, cause) if use.id == name:
            return use, ast.copy_location(ast.Raise(given, cause), given)
        case ast.Assign([ast.Name(name)], given), ast.Raise(
            ast.Call(ast.Name() as kind, [ast.Name() as use], []), cause
        ) if use.id == name:
            return use, ast.copy_location(ast.Raise(ast.Call(kind, [given], []), cause), given)
    return None


def _is_only_raised(b: Builder, name: str) -> bool:
    nodes = list(ast.walk(b.scope.node))
    blocks = [part for each in nodes for _, part in ast.iter_fields(each) if isinstance(part, list)]
    pairs = [_raised_variable(*each) for block in blocks for each in pairwise(block)]
    uses = [each for each in nodes if isinstance(each, ast.Name) and each.id == name]
    is_own = name not in dict(b.scope.function.captured)
    return is_own and len(uses) == 2 * sum(each[0].id == name for each in pairs if each)
