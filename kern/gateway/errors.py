"""The faults that are the caller's: exit code 2, and no verdict."""


class UsageError(Exception):
    """A wrong call: a missing file, say, or an option out of range."""


class ContractError(UsageError):
    """An ill-formed contract. `line` and `column` count from 1, and `source_line` is that line's text."""

    def __init__(self, message: str, path: str, line: int, column: int, source_line: str = "") -> None:
        super().__init__(message, path, line, column, source_line)
        self.message = message
        self.path = path
        self.line = line
        self.column = column
        self.source_line = source_line

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}: {self.message}"
