"""`# @kern:` comments, and the function or loop that each belongs to."""

import ast
import io
import re
import tokenize
from bisect import bisect_right
from difflib import get_close_matches
from typing import NamedTuple

from kern.pysource.errors import SourceError

KINDS = ("requires", "ensures", "invariant")
_MARKER = re.compile(r"#+\s*@kern:(requires|ensures|invariant)\b\s*(.*)")
# Whatever may have been meant as a marker. Passing over one would leave a contract unchecked.
_ATTEMPTS = [
    re.compile(rf"(?<!`)#[^\w@`]*(@?)\s*({prefix})\s*([:._-]*)\s*(\w*)", re.IGNORECASE)
    for prefix in ("kern(?!el)", "[a-z]{3,7}")
]
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_LOOPS = (ast.For, ast.While, ast.AsyncFor)


class Marker(NamedTuple):
    kind: str
    condition: ast.expr  # Its nodes carry the marker's line.
    text: str

    @property
    def line(self) -> int:
        return self.condition.lineno


def read_markers(text: str, tree: ast.Module) -> dict[ast.stmt, list[Marker]]:
    """A marker stands above its function or loop, or below the heading and above the first statement."""
    starts: dict[int, tuple[ast.stmt, ast.AST]] = {}
    for parent in ast.walk(tree):
        for child in ast.iter_child_nodes(parent):
            if isinstance(child, ast.stmt):
                for line in (child.lineno, *(each.lineno for each in getattr(child, "decorator_list", ()))):
                    starts.setdefault(line, (child, parent))
    tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
    code = [token.start[0] for token in tokens if token.string.strip() and token.type != tokenize.COMMENT]
    found: dict[ast.stmt, list[Marker]] = {}
    comments = {token.start[0]: token for token in tokens if token.type == tokenize.COMMENT}
    for line, token in comments.items():
        if marker := _read(token):
            column = token.start[1]
            if line + 1 in comments and _continues(marker, comments[line + 1].string):
                raise SourceError(
                    "a marker takes one line; give this one its own marker", line + 1, column + 1
                )
            following = bisect_right(code, line)
            is_alone = not token.line[:column].strip()
            below = starts.get(code[following]) if is_alone and following < len(code) else None
            owner = below and _owner(marker, column, *below)
            if not owner:
                what = "loop" if marker.kind == "invariant" else "function"
                raise SourceError(
                    f"@kern:{marker.kind} needs a line of its own, just above a {what}", line, column + 1
                )
            found.setdefault(owner, []).append(marker)
    return found


def _owner(marker: Marker, column: int, statement: ast.stmt, parent: ast.AST) -> ast.stmt | None:
    kinds = _LOOPS if marker.kind == "invariant" else _FUNCTIONS
    if isinstance(statement, kinds):
        # Indented further, it is the tail of whatever came before.
        return statement if column <= statement.col_offset else None
    if isinstance(parent, kinds):
        opening = parent.body[: 2 if isinstance(parent, _FUNCTIONS) and ast.get_docstring(parent) else 1]
        return parent if statement in opening else None
    return None


def _read(token: tokenize.TokenInfo) -> Marker | None:
    line, column = token.start
    match = _MARKER.fullmatch(token.string.rstrip())
    if suggestion := _meant(match[2] if match else token.string):
        raise SourceError(
            f"this is not a marker; did you mean `# @kern:{suggestion}`, on a line of its own?",
            line,
            column + 1,
        )
    if match is None:
        return None
    try:
        condition = ast.parse(match[2], mode="eval").body
    except SyntaxError as problem:
        place = column + match.start(2) + (problem.offset or 1)
        raise SourceError(
            f"@kern:{match[1]} needs one Python expression: {problem.msg}", line, place
        ) from None
    if isinstance(condition, ast.Tuple):
        raise SourceError(
            f"@kern:{match[1]} has a tuple, which is true whatever it holds; join conditions with `and`",
            line,
            column + match.start(2) + 1,
        )
    ast.increment_lineno(condition, line - 1)
    return Marker(match[1], condition, match[2])


def _continues(marker: Marker, comment: str) -> bool:
    """Whether the next comment reads as the rest of the marker's condition."""
    rest = comment.lstrip("# \t")
    try:
        ast.parse(f"{ast.unparse(marker.condition)} {rest}", mode="eval")
    except SyntaxError:
        return False
    return re.match(r"(and|or|if)\b|[<>=!]=?\s", rest) is not None


def _meant(comment: str) -> str | None:
    for match in (each for attempt in _ATTEMPTS for each in attempt.finditer(comment)):
        at, prefix, separator, word = (part.lower() for part in match.groups())
        close: list[str] = get_close_matches(word, KINDS, n=1)
        if at and prefix == "kern":
            return close[0] if close else "ensures"
        if close and (at or separator) and get_close_matches(prefix, ["kern"], cutoff=0.7):
            return close[0]
    return None
