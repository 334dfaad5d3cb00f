"""Which hints are about a loop or a function, as markers."""

import ast

from kern.python.errors import Unsupported
from kern.python.lower.context import Context
from kern.python.lower.flow import Frame
from kern.python.markers import Marker, parse_marker


def place_of(cx: Context, frame: Frame, node: ast.AST) -> str:
    """A name for the frame's function or one of its loops, which outlasts edits elsewhere in the file."""
    function, is_own = frame.function or node, frame.module is cx.frames[0].module
    loops = [each for each in ast.walk(function) if isinstance(each, ast.For | ast.While)]
    loops.sort(key=lambda each: (each.lineno, each.col_offset))
    home = None if is_own or not frame.module.path else frame.module.path.stem
    name = ".".join(filter(None, (home, getattr(frame.owner, "name", None), getattr(function, "name", None))))
    return f"{name} loop {loops.index(node) + 1}" if isinstance(node, ast.For | ast.While) else name


def hinted(cx: Context, frame: Frame, node: ast.AST, kind: str) -> list[Marker]:
    place = place_of(cx, frame, node) if cx.plan.hints else None
    hints = [each for each in cx.plan.hints if (each.place, each.kind) == (place, kind)]
    return [as_marker(kind, each.text, node)._replace(hint=each) for each in hints]


def as_marker(kind: str, text: str, node: ast.AST) -> Marker:
    try:
        return parse_marker(kind, text, getattr(node, "lineno", 1))
    except (SyntaxError, ValueError, MemoryError):
        raise Unsupported(node, "a hint that is no Python expression") from None
