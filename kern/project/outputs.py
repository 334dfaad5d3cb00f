"""Writing the files that a call asks for, without ever losing one that was there."""

import os
import re
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from kern.project.errors import UsageError
from kern.project.sources import PathLike

_HEAD_BYTES = 1024
_HEADLINE = rb"(T holds|F fails|N not established|B conflict)"
# How a report in each format begins, by which kern knows a file as its own. See kern/report/formats.py.
REPORT_FORMATS = {
    "text": _HEADLINE + rb": ",
    "json": rb'\{\s*"format": \d+,\s*"verdict": "[TFNB]"',
    "junit": rb'<\?xml [^>]*>\s*<testsuites name="kern"',
    "sarif": rb'\{\s*"\$schema": "[^"]*sarif.*"driver": \{\s*"name": "kern"',
    "markdown": rb"## kern: " + _HEADLINE,
    "html": rb"<!doctype html>.*<title>kern: " + _HEADLINE,
}
_BEGINNINGS = REPORT_FORMATS | {
    "certificate": rb'\{"format": "kern-certificate"',
    "bundle": rb"PK\x03\x04.{26}bundle\.json",
}
_REPORT_SUFFIXES = (".json", ".sarif", ".md", ".html", ".htm", ".txt", ".log", ".out", ".cert")
_OTHER_TOOLS = {".xml": b"<", ".zip": b"PK"}  # What shows that such a file has content to lose.


def kind_of_output(path: PathLike) -> str | None:
    """A report's format, "certificate" or "bundle". None unless it is a file that kern wrote."""
    head = _head(path)
    return next((kind for kind, start in _BEGINNINGS.items() if re.match(start, head, re.DOTALL)), None)


def _head(path: PathLike) -> bytes:
    with suppress(OSError, ValueError):
        if not _is_stream(path):
            with open(path, "rb") as stream:
                return stream.read(_HEAD_BYTES)
    return b""


def _is_stream(path: PathLike) -> bool:
    """A pipe, a device, or the file that the shell has opened for this process's own output."""
    with suppress(OSError):
        status = os.stat(path)
        return not stat.S_ISREG(status.st_mode) or any(os.path.samestat(status, os.fstat(n)) for n in (1, 2))
    return False


def is_among(path: PathLike, others: Iterable[object]) -> bool:
    real = os.path.realpath(path)
    return any(isinstance(each, str | os.PathLike) and os.path.realpath(each) == real for each in others)


def require_writable(path: PathLike, inputs: Iterable[object], kind: str = "report") -> None:
    """Fails before the work is done, not after. `kind` is "report", "certificate" or "bundle"."""
    target = Path(os.path.realpath(path))
    if target.is_dir() or not (
        os.path.exists(path) or (os.access(target.parent, os.W_OK) and target.parent.is_dir())
    ):
        raise UsageError(f"{path}: cannot write a file there")
    if is_among(path, inputs):
        raise UsageError(f"{path}: writing there would overwrite a contract, or another file of this run")
    advice = "choose another name, or delete it first"
    if (present := kind_of_output(path)) in ("certificate", "bundle") and present != kind:
        raise UsageError(f"{path}: writing a {kind} there would overwrite a {present}; {advice}")
    if not present and os.path.exists(path) and not _is_stream(path) and not _is_replaceable(target):
        raise UsageError(f"{path}: writing there would overwrite a file that kern did not write; {advice}")


def _is_replaceable(file: Path) -> bool:
    """Named like a report, and neither under version control nor another tool's XML or zip."""
    if file.suffix.lower() in (".py", ".smt2"):
        return False
    if not file.stat().st_size:
        return True
    if sign := _OTHER_TOOLS.get(file.suffix.lower()):
        return sign not in _head(file) and not _is_tracked(file)
    return file.suffix.lower() in _REPORT_SUFFIXES and not _is_tracked(file)


def _is_tracked(file: Path) -> bool:
    from kern.project.git import GitError, run_git  # Seldom needed, and slow to load.

    with suppress(GitError):
        return bool(run_git(str(file.parent), "ls-files", "--", file.name))
    return False


def write_whole(path: PathLike, content: str | bytes) -> None:
    """Readers see the old file or the new one, never a part. Raises `OSError`."""
    data = content if isinstance(content, bytes) else content.encode("utf-8", errors="backslashreplace")
    if _is_stream(path):
        with open(path, "ab") as stream:
            stream.write(data)
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".kern-{os.urandom(8).hex()}.tmp")
    is_new = not target.exists()
    try:
        with open(
            os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if is_new else 0o600), "wb"
        ) as file:
            if not is_new:
                _copy_access(target, draft)
            file.write(data)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _copy_access(old: Path, new: Path) -> None:
    """No one may read the new file who could not read the old."""
    status = old.stat()
    for owner, group in [(-1, status.st_gid), (status.st_uid, -1)]:
        with suppress(OSError):
            os.chown(new, owner, group)
    with suppress(OSError):  # Some file systems have no modes.
        shutil.copystat(old, new)  # With its access control list.
        if new.stat().st_gid != status.st_gid:
            new.chmod(stat.S_IMODE(status.st_mode) & ~stat.S_IRWXG)
