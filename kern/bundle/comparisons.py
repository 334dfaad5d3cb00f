"""The members of a bundle that show functions to behave as their old versions did: both revisions' files, and
one certificate.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kern.bundle.archive import Archive, Damaged, malformed
from kern.checker.rejection import Rejected
from kern.checking.text import decoded, encoded
from kern.checking.versions import Compare
from kern.codec import decode, encode
from kern.proving.comparisons import Entry, read_comparisons, write_comparisons
from kern.proving.contracts import Options
from kern.proving.sameness import rechecked
from kern.python.files import ROOT, TOP
from kern.verdict.evidence import Evidence

_CERTIFICATE, _ROOTS = "revisions/certificate.json", "revisions/roots.json"
_SIDES = ("old", "new")


def comparison_members(entries: Sequence[Entry]) -> dict[str, bytes]:
    """Files keep their places relative to each other, so that imports find the same modules."""
    members, roots = {}, []
    for side, name in enumerate(_SIDES) if entries else ():
        root = Path(os.path.realpath(entries[0].roots[side]))
        files = {Path(path): text for each in entries for path, text in each.files[side].items()}
        top = Path(os.path.commonpath([root, *(each.parent for each in files if each.name != TOP)]))
        top = top.parent if top / "__init__.py" in files else top
        for path, text in files.items():
            if path.name != ROOT and path.is_relative_to(top):
                member = f"revisions/{name}/{path.relative_to(top).as_posix()}"
                members[member.encode(errors="backslashreplace").decode()] = encoded(text)
        roots.append(Path(f"/{name}", root.relative_to(top)).as_posix())
    listed = {_CERTIFICATE: write_comparisons(list(entries)).encode(), _ROOTS: encode(roots).encode()}
    return members | listed if entries else {}


def checked_comparisons(
    archive: Archive, options: Options, jobs: int | None, memory: int
) -> dict[str, Evidence]:
    """By the name of the new version. Raises `Damaged`."""
    if _CERTIFICATE not in archive.digests:
        return {}
    try:
        stored, is_outdated = read_comparisons(decoded(archive.read(_CERTIFICATE)))
    except Rejected as problem:
        raise Damaged((_CERTIFICATE, str(problem))) from None
    with malformed(_ROOTS):
        roots = decode(tuple[str, str], archive.read(_ROOTS))
    if any(
        Path(os.path.normpath(root)).parts[:2] != ("/", side)
        for root, side in zip(roots, _SIDES, strict=True)
    ):
        raise Damaged((_ROOTS, "it does not lead to the two revisions"))
    names = (e for e in archive.digests if e.startswith("revisions/") and e.endswith((".py", f"/{TOP}")))
    files = {
        each.removeprefix("revisions"): archive.read(each).decode(errors="surrogateescape") for each in names
    }
    pairs = tuple(each.versions for each in stored.values())
    question = Compare(roots[0], roots[1], pairs, options.decorators, files)
    found = rechecked(question, stored, is_outdated, options, jobs, memory)
    return {
        name: replace(
            each, message=f"against the bundle's old {pair.old.path}::{pair.old.name}, {each.message}"
        )
        for name, pair, each in zip(stored, pairs, found, strict=True)
    }
