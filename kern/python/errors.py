"""The two ways in which a Python file gives no obligation."""

import ast


class SourceError(Exception):
    """The file or one of its markers is ill-formed. Lines and columns count from 1."""

    def __init__(self, message: str, line: int, column: int) -> None:
        super().__init__(message)
        self.line = line
        self.column = column


class Unsupported(Exception):
    """The function uses something whose meaning kern does not know exactly."""

    def __init__(self, node: ast.AST, what: str = "") -> None:
        super().__init__(what or f"`{excerpt(node)}`")
        self.line: int = getattr(node, "lineno", 1)
        self.path: str | None = None  # Set by the innermost function that was being read.
        self.statement: ast.stmt | None = None  # The innermost one around it.
        self.others: list[Unsupported] = []  # The further obstacles in the same function.


class UndefinedName(Unsupported):
    """Likelier a slip than something that kern lacks."""


class Forbidden(Unsupported):
    """No contract may do this. Its text is a whole sentence."""


def excerpt(node: ast.AST) -> str:
    text = ast.unparse(node).split("\n")[0]
    return text if len(text) <= 120 else text[:117] + "..."
