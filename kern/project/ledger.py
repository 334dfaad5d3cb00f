"""What was observed, on which code: SQLite under `.kern/`. It is never repaired, and no doubt leaves it."""

import fcntl
import json
import os
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kern.verdict.belnap import Verdict
from kern.verdict.evidence import Evidence, Outcome, Owner

LOCATION = ".kern/ledger.sqlite"
VERSION = 1
_APPLICATION = int.from_bytes(b"KERN")
_WAIT_SECONDS, _POLL_SECONDS = 60.0, 0.1
_SCHEMA = """CREATE TABLE observations (
    code TEXT NOT NULL, subject TEXT NOT NULL, outcome TEXT NOT NULL, inputs TEXT NOT NULL,
    evidence TEXT NOT NULL, claims TEXT NOT NULL,
    first_seen REAL NOT NULL, last_seen REAL NOT NULL, times INTEGER NOT NULL,
    UNIQUE (code, subject, outcome, inputs))"""
_ADD = """INSERT INTO observations VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, 1)
    ON CONFLICT (code, subject, outcome, inputs)
    DO UPDATE SET evidence = ?5, claims = ?6, last_seen = ?7, times = times + 1"""
# What is neither F nor B, nor about code that has been: the older ones of each subject, then of all.
_PRUNE = """DELETE FROM observations WHERE rowid IN (
    SELECT id FROM (
        SELECT rowid AS id, last_seen, row_number() OVER (ORDER BY last_seen DESC) AS place,
            row_number() OVER (
                PARTITION BY subject, json_extract(evidence, '$.origin') ORDER BY last_seen DESC) AS age
        FROM observations WHERE code NOT IN (
            SELECT code FROM observations WHERE outcome IN (SELECT value FROM json_each(?1))))
    WHERE (age > ?2 AND last_seen < ?3) OR place > ?4)"""
_DOUBTS = json.dumps([each.value for each in Outcome if each.verdict in (Verdict.F, Verdict.B)])
_MOST_OF_A_SUBJECT, _MOST_IN_ALL = 10, 50_000
_EMPTIED = "it is empty, so any failures on record were lost"
_RECENT_SECONDS = 24 * 60 * 60


class LedgerError(Exception):
    """The ledger cannot be used. It is as it was."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    code: str  # The fingerprint of what was measured, and of the code that it imports.
    subject: str  # A test, a function or a check-sat.
    evidence: Evidence
    inputs: Mapping[str, str]  # The digest of each further file that it was seen to use.
    claims: Sequence[str] = ()
    first_seen: float = 0.0
    last_seen: float = 0.0
    times: int = 1


def record(root: Path, entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """Adds all or none, and returns what was there before about the same `code`. Raises `LedgerError`."""
    path = root / LOCATION
    with _reporting():
        if not entries or (not path.exists() and _create(path, entries)):
            return {each.code: [] for each in entries}
        with closing(_connect(path)) as database:
            _lock(database, "BEGIN EXCLUSIVE")  # So that of two runs at once, one sees the other.
            _require_sound(database)
            select = "SELECT * FROM observations WHERE code = ? ORDER BY last_seen DESC"
            earlier = {
                each.code: list(map(_entry, database.execute(select, [each.code]))) for each in entries
            }
            _commit(database, entries)
    return earlier


def _create(path: Path, entries: Sequence[Entry]) -> bool:
    """A ledger gets its name only once it has entries, so an empty one has lost them. False if it exists."""
    if not path.parent.is_dir():
        path.parent.mkdir(exist_ok=True)
        (path.parent / ".gitignore").write_text("*\n")
    path = Path(os.path.realpath(path))
    draft = Path(f"{path}.new")
    with open(os.open(path.with_suffix(".lock"), os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if path.exists():
            return False
        # SQLite would play a journal that outlived its database into the new one.
        for leftover in (draft, Path(f"{draft}-journal"), Path(f"{path}-journal")):
            leftover.unlink(missing_ok=True)
        with closing(_connect(draft)) as database:
            database.execute("BEGIN")
            database.execute(f"PRAGMA application_id = {_APPLICATION}")
            database.execute(f"PRAGMA user_version = {VERSION}")
            database.execute(_SCHEMA)
            _commit(database, entries)
        draft.replace(path)
    return True


def _commit(database: sqlite3.Connection, entries: Sequence[Entry]) -> None:
    database.executemany(_ADD, [(*_row(each), time.time()) for each in entries])
    database.execute(_PRUNE, [_DOUBTS, _MOST_OF_A_SUBJECT, time.time() - _RECENT_SECONDS, _MOST_IN_ALL])
    database.execute("COMMIT")


def entries_on_record(root: Path, origin: str | None = None) -> list[Entry]:
    """The latest first, and with `origin` only such evidence. Raises `LedgerError`."""
    with _reporting():
        if not (root / LOCATION).exists():
            return []
        with closing(_connect(root / LOCATION)) as database:
            database.execute("BEGIN")
            _lock(database, "SELECT count(*) FROM sqlite_master")
            _require_sound(database)
            chosen = "?1 IS NULL OR json_extract(evidence, '$.origin') = ?1"
            select = f"SELECT * FROM observations WHERE {chosen} ORDER BY last_seen DESC"
            return list(map(_entry, database.execute(select, [origin])))


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=_POLL_SECONDS, isolation_level=None)


def _lock(database: sqlite3.Connection, statement: str) -> None:
    """`statement` takes the only lock that its transaction needs. SQLite's own wait is deaf to Ctrl-C."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            database.execute(statement).fetchall()
            return
        except sqlite3.OperationalError as problem:
            if problem.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise


def _require_sound(database: sqlite3.Connection) -> None:
    def ask(query: str) -> Any:
        return database.execute(query).fetchone()[0]

    application, version = ask("PRAGMA application_id"), ask("PRAGMA user_version")
    if not (application or version or ask("SELECT count(*) FROM sqlite_master")):
        raise _damaged(_EMPTIED)
    if application == _APPLICATION and version > VERSION:
        raise LedgerError(f"{LOCATION} has format {version}, and this kern reads {VERSION}; upgrade kern")
    if (application, version) != (_APPLICATION, VERSION):
        raise _damaged("it is not a ledger of kern's")
    if (finding := ask("PRAGMA integrity_check(1)")) != "ok":
        raise _damaged(finding.splitlines()[-1])
    if not ask("SELECT EXISTS (SELECT * FROM observations)"):
        raise _damaged(_EMPTIED)


def _damaged(cause: object) -> LedgerError:
    return LedgerError(f"{LOCATION} is damaged ({cause}); restore it, or move it away to start a new one")


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except (sqlite3.OperationalError, OSError) as problem:
        raise LedgerError(f"{LOCATION} could not be used: {problem}") from None
    except (sqlite3.Error, ValueError, LookupError, TypeError) as problem:
        raise _damaged(problem) from None


def _row(entry: Entry) -> tuple[str, ...]:
    """As JSON, since a name from the file system may not be valid Unicode, which SQLite needs."""
    texts = (dict(sorted(entry.inputs.items())), entry.evidence.to_dict(), list(entry.claims))
    return (entry.code, json.dumps(entry.subject), entry.evidence.outcome.value, *map(json.dumps, texts))


def _entry(row: tuple[Any, ...]) -> Entry:
    code, subject, outcome, inputs, stored, claims, first_seen, last_seen, times = row
    details = dict(json.loads(stored))
    if details.pop("outcome") != outcome or details.pop("verdict") != Outcome(outcome).verdict:
        raise ValueError("an entry contradicts itself")
    evidence = Evidence(
        source=details.pop("source"),
        outcome=Outcome(outcome),
        message=details.pop("message"),
        owner=Owner(details.pop("owner")) if "owner" in details else None,
        origin=details.pop("origin", ""),
        part=details.pop("part", ""),
        details=details,
    )
    return Entry(
        code=code,
        subject=json.loads(subject),
        evidence=evidence,
        inputs=dict(json.loads(inputs)),
        claims=tuple(json.loads(claims)),
        first_seen=float(first_seen),
        last_seen=float(last_seen),
        times=int(times),
    )
