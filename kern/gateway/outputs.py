"""Writing the files that a call asks for, without ever losing one that was there."""

import os
from collections.abc import Iterable
from pathlib import Path

from kern.gateway.errors import UsageError
from kern.gateway.sources import PathLike


def require_writable(path: PathLike, inputs: Iterable[object]) -> None:
    """Fails before the work is done, not after."""
    target = Path(os.path.realpath(path))
    if target.is_dir() or not (
        os.path.exists(path) or (os.access(target.parent, os.W_OK) and target.parent.is_dir())
    ):
        raise UsageError(f"{path}: cannot write a file there")
    is_input = any(
        isinstance(each, str | os.PathLike) and Path(os.path.realpath(each)) == target for each in inputs
    )
    if is_input or (target.suffix.lower() == ".smt2" and target.exists()):
        raise UsageError(f"{path}: writing there would overwrite a contract, or another file of this run")


def write_whole(path: PathLike, content: str | bytes) -> None:
    """Readers see the old file or the new one, never a part. Raises `OSError`."""
    data = content if isinstance(content, bytes) else content.encode("utf-8", errors="backslashreplace")
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device cannot be replaced.
        Path(path).write_bytes(data)
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".kern-{os.urandom(8).hex()}.tmp")
    try:
        draft.write_bytes(data)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
