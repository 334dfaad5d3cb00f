"""`kern.log`, and the command of that name."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from kern.project.configuration import matches
from kern.project.errors import UsageError
from kern.project.fingerprints import digest
from kern.project.ledger import Entry, LedgerError, entries_on_record
from kern.project.sources import PathLike


def log(claim: str | None = None, *, folder: PathLike = ".") -> list[dict[str, Any]]:
    """What `gate` has observed, the latest first: all of it, or about the claims and tests that match.

    It is a record, with no verdict. Raises `UsageError`, or `OSError` if the ledger cannot be read.
    """
    if not Path(folder).is_dir():
        raise UsageError(f"{folder}: no such folder")
    try:
        entries = entries_on_record(Path(folder))
    except LedgerError as problem:
        raise OSError(str(problem)) from None
    if claim is not None:
        entries = [each for each in entries if any(matches(claim, n) for n in (each.subject, *each.claims))]
        if not entries:
            raise UsageError(f"nothing is on record about {claim}; `kern log` lists what is")
    return [_described(each) for each in entries]


def _described(entry: Entry) -> dict[str, Any]:
    seen = {"first_seen": entry.first_seen, "last_seen": entry.last_seen}
    return {
        "subject": entry.subject,
        "claims": list(entry.claims),
        "code": entry.code,
        "data": digest(entry.inputs) if entry.inputs else None,
        "inputs": dict(entry.inputs),
        "times": entry.times,
        **{key: datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds") for key, at in seen.items()},
        "evidence": entry.evidence.to_dict(),
    }
