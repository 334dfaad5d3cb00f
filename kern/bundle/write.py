"""Writing a report, its contracts and their certificates to a zip file."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from kern.bundle.archive import Damaged, packed
from kern.bundle.comparisons import comparison_members
from kern.bundle.format import MANIFEST, Contract, predicate, report_members
from kern.checking.text import decoded, encoded
from kern.project.errors import UsageError, fault
from kern.project.outputs import write_whole
from kern.project.sources import FileSource, PathLike, Source, load
from kern.proving.comparisons import Entry
from kern.proving.contracts import Decided
from kern.python.files import LINK, ROOT, TOP
from kern.verdict.claims import Report


def write_bundle(
    archive: PathLike, report: Report, proofs: list[tuple[str, Decided]], same: Sequence[Entry] = ()
) -> Report:
    """Returns the report, with a further claim if the bundle could not be written."""
    try:
        members, listed = _contract_members(proofs)
        members |= comparison_members(same) | report_members(report, listed)
        write_whole(archive, packed(members, predicate(report, members[MANIFEST])))
    except (OSError, Damaged) as problem:
        why = problem.strerror if isinstance(problem, OSError) else ": ".join(filter(None, problem.faults[0]))
        unwritten = fault(str(archive), f"the bundle could not be written: {why}")
        return replace(report, claims=(*report.claims, unwritten))
    return report


def _contract_members(proofs: list[tuple[str, Decided]]) -> tuple[dict[str, bytes], list[Contract]]:
    """Files keep their places relative to each other, so that imports find the same modules."""
    files = {Path(path): encoded(text) for _, each in proofs for path, text in each.imported.items() if text}
    noted = {Path(path) for _, each in proofs for path in each.imported}
    reached = {path: path.resolve() for path in noted if path.name not in (ROOT, TOP)}
    files |= {path: path.read_bytes() for path in set(reached.values()) - files.keys()}
    sources = [
        (name, each.source, each.certificate()) for name, each in proofs if each.source and each.claims
    ]
    files |= {_place(source): _as_saved(source) for _, source, _ in sources if isinstance(source, FileSource)}
    top = _top({*files, *reached, *(path for path in noted if path.name == ROOT)})
    files |= {path: b"" for path in noted if path.name == TOP and top in path.parent.parents}
    members = {_member("contracts", path.relative_to(top)): data for path, data in files.items()}
    members |= {
        _member("contracts", link.relative_to(top)) + LINK: _member(
            "contracts", real.relative_to(top)
        ).encode()
        for link, real in reached.items()
        if link != real
    }
    listed = []
    for number, (name, source, certificate) in enumerate(sources, 1):
        if isinstance(source, FileSource):
            member = _member("contracts", _place(source).relative_to(top))
        else:
            member = f"texts/{number}/contract{'.py' if name.lower().endswith('.py') else '.smt2'}"
            members[member] = encoded(source.text)
        listed.append(Contract(name, member, f"certificates/{member.removeprefix('contracts/')}.json"))
        members[listed[-1].certificate] = certificate.encode()
    return members, listed


def _place(source: Source) -> Path:
    return Path(os.path.realpath(source.name))


def _top(files: Collection[Path]) -> Path:
    """Above any package, whose folder's name is part of its modules' names."""
    top = Path(os.path.commonpath([path.parent for path in files] or [Path("/")]))
    return top.parent if top / "__init__.py" in files else top


def _member(folder: str, path: Path) -> str:
    return f"{folder}/{path.as_posix()}".encode(errors="backslashreplace").decode()


def _as_saved(source: Source) -> bytes:
    """The file's own bytes, so that its digest can be compared. If it has changed, what was proved."""
    with suppress(OSError, UsageError):
        if (file := Path(source.name)).is_file():
            data = file.read_bytes()
            if load(Source(decoded(data), source.name)).text == source.text:
                return data
    return encoded(source.text)
