"""A zip whose members are all listed, with their digests, in an in-toto statement."""

import hashlib
import io
import json
import os
import struct
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, BinaryIO

from kern.logic.limits import MAX_CERTIFICATE_BYTES

STATEMENT = "statement.json"
MOST_MEMBER_BYTES, MOST_BYTES, MOST_MEMBERS = MAX_CERTIFICATE_BYTES, 2**30, 50_000
_STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
_PREDICATE_TYPE = "https://in-toto.io/attestation/test-result/v0.1"
_UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)


class Damaged(Exception):
    def __init__(self, *faults: tuple[str, str]) -> None:
        """Each fault is a member's name, or "" for the whole, and what is wrong with it."""
        super().__init__(*faults)
        self.faults = faults


def descriptor(name: str, data: bytes) -> dict[str, Any]:
    return {"name": name, "digest": {"sha256": hashlib.sha256(data).hexdigest()}}


def packed(members: Mapping[str, bytes], predicate: object) -> bytes:
    """The same members give the same bytes. Raises `Damaged` if they could not be read back."""
    statement = {
        "_type": _STATEMENT_TYPE,
        "subject": [descriptor(name, members[name]) for name in sorted(members)],
        "predicateType": _PREDICATE_TYPE,
        "predicate": predicate,
    }
    everything = {STATEMENT: json.dumps(statement, indent=2).encode() + b"\n", **members}
    _require_limits({name: len(data) for name, data in everything.items()})
    with io.BytesIO() as buffer:
        with zipfile.ZipFile(buffer, "w") as archive:
            for name in sorted(everything):
                entry = zipfile.ZipInfo(name)
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, everything[name], zipfile.ZIP_DEFLATED)
        return buffer.getvalue()


def _require_limits(sizes: Mapping[str, int]) -> None:
    if large := [name for name, size in sizes.items() if size > MOST_MEMBER_BYTES]:
        raise Damaged(*((name, f"it is past the limit of {MOST_MEMBER_BYTES >> 20} MiB") for name in large))
    if sum(sizes.values()) > MOST_BYTES or len(sizes) > MOST_MEMBERS:
        raise Damaged(("", f"it is past the limit of {MOST_BYTES >> 20} MiB or {MOST_MEMBERS:,} members"))


class Archive:
    """Opens only if every member is as the statement says. Nothing is extracted."""

    def __init__(self, stream: BinaryIO) -> None:
        """Raises `Damaged`."""
        if os.fstat(stream.fileno()).st_size > MOST_BYTES:
            raise Damaged(("", f"it is past the limit of {MOST_BYTES >> 20} MiB"))
        with _reading(""):
            self._zip = zipfile.ZipFile(stream)
        # Zipping a bundle's files again adds an empty member for each folder.
        entries = [each for each in self._zip.infolist() if each.file_size or not each.filename.endswith("/")]
        counts = Counter(each.filename for each in entries)
        _require_limits({each.filename: each.file_size for each in entries})
        faults = [(name, "it is there twice") for name, count in counts.items() if count > 1]
        # Python bounds what it inflates for these two methods alone.
        plain = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        faults += [
            (e.filename, "it is not stored or deflated") for e in entries if e.compress_type not in plain
        ]
        if faults or STATEMENT not in counts:
            raise Damaged(*faults or [(STATEMENT, "it is missing")])
        self.digests, self.predicate = self._statement()
        faults += [(name, "it is missing") for name in self.digests if name not in counts]
        for name in sorted(counts.keys() - {STATEMENT}):
            try:
                self.read(name)
            except Damaged as problem:
                faults += problem.faults
        if faults:
            raise Damaged(*faults)

    def _statement(self) -> tuple[dict[str, str], object]:
        with malformed(STATEMENT):
            statement = json.loads(self._inflated(STATEMENT))
            digests = {each["name"]: each["digest"]["sha256"] for each in statement["subject"]}
            kinds = (statement["_type"], statement["predicateType"])
            if kinds != (_STATEMENT_TYPE, _PREDICATE_TYPE) or len(digests) != len(statement["subject"]):
                raise ValueError
            return {str(name): digest for name, digest in digests.items()}, statement["predicate"]

    def read(self, name: str) -> bytes:
        """Raises `Damaged`. The digest is compared again, since the file may have changed meanwhile."""
        if name not in self.digests:
            is_there = name in self._zip.NameToInfo
            raise Damaged(
                (name, "it is extra: the statement does not list it" if is_there else "it is missing")
            )
        data = self._inflated(name)
        if hashlib.sha256(data).hexdigest() != self.digests[name]:
            raise Damaged((name, "it was changed: its digest is not the one in the statement"))
        return data

    def _inflated(self, name: str) -> bytes:
        """No further than the size that it declares, which is within the limits."""
        with _reading(name), self._zip.open(name) as member:
            return member.read(self._zip.getinfo(name).file_size + 1)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as problem:
        raise Damaged((name, f"it cannot be read: {problem}")) from None


@contextmanager
def malformed(name: str) -> Iterator[None]:
    """For taking apart a member's JSON, which may have any shape."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
        raise Damaged((name, "it is not in the form that kern writes")) from None
