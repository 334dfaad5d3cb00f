"""`# @kern:` comments, and the function, class or loop that each belongs to."""

import ast
import builtins
import io
import re
import tokenize
from collections.abc import Iterator, Set
from contextlib import suppress
from difflib import get_close_matches
from itertools import pairwise, takewhile
from keyword import kwlist
from tokenize import TokenInfo
from typing import NamedTuple

from kern.python.errors import SourceError
from kern.python.hints import ROUNDS_DONE, Hint

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)
_LOOPS = (ast.For, ast.While, ast.AsyncFor)
_OWNERS: dict[str, tuple[tuple[type[ast.stmt], ...], str]] = {
    "requires": (_FUNCTIONS, "function"),
    "ensures": (_FUNCTIONS, "function"),
    "raises": (_FUNCTIONS, "function"),
    "diverges": (_FUNCTIONS, "function"),
    "invariant": ((*_LOOPS, ast.ClassDef), "loop or a class"),
    "decreases": ((ast.While, *_FUNCTIONS), "`while` or a function"),
}
KINDS = tuple(_OWNERS)
LANGUAGE = {"result", "old", ROUNDS_DONE, *kwlist, *dir(builtins)}
_MARKER = re.compile(rf"#+\s*@kern:({'|'.join(KINDS)})\b\s*(.*)")
# Whatever may have been meant as a marker. Passing over one would leave a contract unchecked.
_ATTEMPTS = [
    re.compile(rf"(?<!`)#[^\w@`#]*+(@?)\s*+({prefix})(\s*+[:._-]*+\s*+)(\w*+)", re.IGNORECASE)
    for prefix in ("kern", "[a-z]{3,7}")
]
_BARE_KIND = re.compile(rf"^@?({'|'.join(KINDS)})\b:?\s*")
_RAISES = re.compile(r"(\w+(?:\.\w+)*)(?:\s+if\b\s*(.*))?")
_STRING_OR_REMARK = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|#.*|\\$""")
_COMMENTED_OUT_FUNCTION = re.compile(r"[^\w`]*(async\s+)?def\s+\w+\s*[(\[]")
_LONGEST_CONTINUATION = 20  # In lines, of one that is not indented.


class Marker(NamedTuple):
    kind: str
    condition: ast.expr  # Its nodes carry the marker's line. True for `diverges`, and `raises` with no `if`.
    text: str  # All that follows the kind, on one line.
    exception: ast.expr | None = None  # The class of a `raises`.
    is_conditional: bool = False  # Whether a `raises` has an `if`.
    hint: Hint | None = None  # If kern guessed it.

    @property
    def line(self) -> int:
        return self.condition.lineno

    @property
    def meaning(self) -> str:
        """Equal for two markers that say the same, however they are laid out."""
        exception = f" {ast.dump(self.exception)}" if self.exception else ""
        return f"{self.kind}{exception}{' if' if self.is_conditional else ''} {ast.dump(self.condition)}"


def read_markers(text: str, tree: ast.Module) -> dict[ast.stmt, list[Marker]]:
    """A marker stands above what it is about, or below the heading and above the first statement."""
    starts: dict[int, tuple[ast.stmt, ast.AST]] = {}
    for parent in ast.walk(tree):
        for child in ast.iter_child_nodes(parent):
            if isinstance(child, ast.stmt):
                for line in (child.lineno, *(each.lineno for each in getattr(child, "decorator_list", ()))):
                    starts.setdefault(line, (child, parent))
    tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
    names = {each.string for each in tokens if each.type == tokenize.NAME} | LANGUAGE
    found: dict[ast.stmt, list[Marker]] = {}
    for comments, line_below in _runs_of_comments(tokens):
        places = [place for place, each in enumerate(comments) if _is_marker(each, names)]
        for place, end in pairwise([*places, len(comments)]):
            first, *others = comments[place:end]
            marker = _read(first, others, names)
            owner = _owner(marker, len(_margin(first)), *starts[line_below]) if line_below in starts else None
            if not owner:
                what = _OWNERS[marker.kind][1]
                raise _error(f"@kern:{marker.kind} needs a line of its own, just above a {what}", first)
            found.setdefault(owner, []).append(marker)
    return found


def _runs_of_comments(tokens: list[TokenInfo]) -> Iterator[tuple[list[TokenInfo], int]]:
    """Comments with no code between them, and the line of the code that they stand above, or 0."""
    run: list[TokenInfo] = []
    for token in tokens:
        if token.type == tokenize.COMMENT and token.line[: token.start[1]].strip():
            yield [token], 0
        elif token.type == tokenize.COMMENT:
            run.append(token)
        elif run and token.string.strip():
            yield run, token.start[0]
            run = []
    yield run, 0


def _owner(marker: Marker, column: int, statement: ast.stmt, parent: ast.AST) -> ast.stmt | None:
    kinds = _OWNERS[marker.kind][0]
    if isinstance(statement, kinds):
        # Indented further, it is the tail of whatever came before.
        return statement if column <= statement.col_offset else None
    if marker.kind == "decreases" and isinstance(statement, _LOOPS):
        return None  # It reads as being about this `for`.
    if isinstance(parent, _DEFINITIONS + _LOOPS) and isinstance(parent, kinds):
        opening = parent.body[: 2 if isinstance(parent, _DEFINITIONS) and ast.get_docstring(parent) else 1]
        return parent if statement in opening else None
    return None


def _error(message: str, comment: TokenInfo) -> SourceError:
    return SourceError(message, comment.start[0], comment.start[1] + 1)


def _is_marker(comment: TokenInfo, names: Set[str]) -> bool:
    match = _MARKER.match(comment.string)
    if suggestion := meant_marker(match[2] if match else comment.string, names):
        raise _error(
            f"this is not a marker; did you mean `# @kern:{suggestion}`, on a line of its own?", comment
        )
    return match is not None


def meant_marker(comment: str, names: Set[str]) -> str | None:
    """The kind of marker that it is, or was meant to be. `names` are all that a condition could use."""
    for match in (each for attempt in _ATTEMPTS for each in attempt.finditer(comment)):
        at, prefix, gap, word = (part.lower() for part in match.groups())
        close: list[str] = get_close_matches(word, KINDS, n=1, cutoff=0.6 if at else 0.75)
        if at and prefix == "kern" and gap.startswith(":") and (close or gap == ":"):
            return close[0] if close else "ensures"
        rest, separator = comment[match.end() :], gap.strip()
        is_addressed = at or (separator and not prefix.startswith("kernel"))
        # As in `kern.requires_grad`, or the commented-out `kern.raises(ValueError)`.
        is_code = "_" in word or (not at and separator in "._" and not re.match(r"\s|$", rest))
        if close and is_addressed and not is_code and get_close_matches(prefix, ["kern"], cutoff=0.7):
            # Prose may start in the same way, as in "@ken requested this", so the rest must fit too.
            text = _code(rest).removeprefix(":").strip()
            with suppress(SyntaxError):
                parse_marker(close[0], text, 1)
                is_plain = gap == ":" or (prefix == "kern" and separator == ":")
                if is_plain or _is_code(text or "True", names) or re.search(r"[<>]|[=!]=", text):
                    return close[0]
    return None


def _read(first: TokenInfo, others: list[TokenInfo], names: Set[str]) -> Marker:
    """`others` are the comments up to the next marker or code, and `names` all that a condition could use."""
    line = first.start[0]
    [(kind, opening)] = _MARKER.findall(first.string)
    for each in others:
        if _COMMENTED_OUT_FUNCTION.match(each.string):
            raise _error(
                f"@kern:{kind} is above the function that is commented out on line {each.start[0]}; "
                "delete it, or move it just above its own function",
                first,
            )
    adjacent = (each for number, each in enumerate(others, line + 1) if each.start[0] == number)
    indented = list(takewhile(lambda each: _indent(each) > _indent(first), adjacent))
    pieces = [_code(opening), *(_code(each.string.lstrip("#")) for each in indented)]
    text = " ".join(filter(None, pieces))
    try:
        marker = parse_marker(kind, text, line)
    except SyntaxError as problem:
        advice = "; the indented comments below it are part of it" if indented else ""
        offset = first.string.index(kind) + len(kind) + 1 + (0 if indented else (problem.offset or 1) - 1)
        raise SourceError(f"@kern:{kind} {problem.msg}{advice}", line, first.start[1] + offset + 1) from None
    rest = others[len(indented) :]
    lines = [_code(each.string.lstrip("#")) for each in rest]
    for place, each in enumerate(rest):
        if _could_continue(marker, lines[place : place + _LONGEST_CONTINUATION], names):
            raise _error(
                f"this reads as more of the marker on line {line}; "
                "put it just below that and indent it, give it its own marker, or reword it",
                each,
            )
    return marker


def _margin(comment: TokenInfo) -> str:
    """Python counts no indentation before a form feed."""
    return comment.line[: comment.start[1]].rpartition("\f")[2]


def _indent(comment: TokenInfo) -> int:
    """Where its text starts, counting a run of `#` as one and taking one space after it for granted."""
    text = comment.string.lstrip("#")
    gap = text[: len(text) - len(text.lstrip())] or " "
    return len(f"{_margin(comment)}#{gap}".expandtabs()) if text.strip() else 0


def _code(text: str) -> str:
    """Without a remark or a backslash at its end."""
    return _STRING_OR_REMARK.sub(lambda match: match[1] or "", text.rstrip()).strip()


def parse_marker(kind: str, text: str, line: int) -> Marker:
    """Raises `SyntaxError`, with what is wrong."""
    if kind == "diverges":
        if text:
            raise SyntaxError("takes no expression")
        return Marker(kind, _expression("True", line), text)
    if kind == "raises":
        if not (match := _RAISES.fullmatch(text)) or match[2] == "":
            raise SyntaxError("needs one class, and perhaps `if` and a condition")
        condition = _condition(match[2] or "True", line, match.start(2) if match[2] else 0)
        return Marker(kind, condition, text, _expression(match[1], line), bool(match[2]))
    return Marker(kind, _expression(text, line) if kind == "decreases" else _condition(text, line), text)


def _condition(text: str, line: int, offset: int = 0) -> ast.expr:
    tested = [condition := _expression(text, line, offset)]
    for node in tested:
        match node:
            case ast.Tuple() | ast.List() | ast.Set() | ast.GeneratorExp():
                what = "generator" if isinstance(node, ast.GeneratorExp) else type(node).__name__.lower()
                raise SyntaxError(
                    f"has a {what}, which is true whatever it holds; join conditions with `and`"
                )
            case ast.BoolOp(_, parts):
                tested += parts
            case ast.UnaryOp(ast.Not(), part) | ast.Call(ast.Name("all" | "any"), [ast.GeneratorExp(part)]):
                tested.append(part)
            case ast.IfExp():
                tested += [node.test, node.body, node.orelse]
    return condition


def _expression(text: str, line: int, offset: int = 0) -> ast.expr:
    try:
        return ast.increment_lineno(ast.parse(text, mode="eval").body, line - 1)
    except SyntaxError as problem:
        place = ("", line, offset + (problem.offset or 1), text)
        raise SyntaxError(f"needs one Python expression: {problem.msg}", place) from None


def _is_code(text: str, names: Set[str]) -> bool:
    return bool(text) and set(re.findall(r"(?<![\w.])[^\W\d]\w*", _STRING_OR_REMARK.sub("", text))) <= names


def _is_a_condition(text: str, names: Set[str]) -> bool:
    """Only signs count, since `in` and `is` are also prose, as in "amount in cents"."""
    signs = (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE)
    with suppress(SyntaxError):
        return _is_code(text, names) and any(
            isinstance(each, signs) for each in ast.walk(_expression(text, 1))
        )
    return False


def _could_continue(marker: Marker, lines: list[str], names: Set[str]) -> bool:
    """Whether these comments start with more of the marker, though they are not laid out so."""
    if _is_a_condition(_BARE_KIND.sub("", lines[0]), names):
        return True
    is_code = _is_code(lines[0], names)
    if is_code and re.match(r"(and|or)\b", lines[0]):
        return True  # Even with a slip in it.
    if (is_code and re.search(r"\w", lines[0])) or re.match(r"(and|or|if)\b|[<>=!]=?\s", lines[0]):
        for count in range(1, len(lines) + 1):
            with suppress(SyntaxError):
                parse_marker(marker.kind, " ".join([marker.text, *lines[:count]]), marker.line)
                return True
    return False
