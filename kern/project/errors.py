"""A fault of the caller's is an exception: exit code 2, and no verdict. One of kern's own is a claim."""

from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome, Owner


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


def fault(name: str, message: str, source: str = "proof") -> Claim:
    """A fault of kern's own, or of the machine's: N, never F."""
    evidence = Evidence(source=source, outcome=Outcome.ERRORED, owner=Owner.HARNESS, message=message)
    return Claim(name=name, evidence=(evidence,))


def own_fault(problem: Exception) -> Report:
    """Exit 1 means refuted, so no exception may end a run that way."""
    return Report(claims=(fault("kern", f"a fault in kern: {type(problem).__name__}: {problem}"),))
