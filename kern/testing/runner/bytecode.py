"""Making sure that what runs is the source, and not what was compiled from an earlier one."""

import os
from contextlib import suppress
from pathlib import Path

from kern.project.folders import is_foreign

_IS_HASH_BASED, _IS_CHECKED = 1, 2


def drop_stale_bytecode(folder: str) -> bool:
    """Python and pytest go by a source's size and the second of its last change, which an edit can keep.

    Returns whether all that may be stale could be removed.
    """
    is_clean, prefix = True, os.environ.get("PYTHONPYCACHEPREFIX")
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = [each for each in folders if not is_foreign(Path(parent, each))]
        cache = Path(prefix, parent.lstrip("/")) if prefix else Path(parent, "__pycache__")
        for compiled in cache.glob("*.pyc") if any(name.endswith(".py") for name in names) else ():
            if _is_stale(compiled, Path(parent, f"{compiled.name.partition('.')[0]}.py")):
                try:
                    compiled.unlink(missing_ok=True)
                except OSError:
                    is_clean = False
    return is_clean


def _is_stale(compiled: Path, source: Path) -> bool:
    """No program can set a file's ctime back."""
    with suppress(OSError), compiled.open("rb") as stream:
        status, header = source.stat(), stream.read(16)
        flags, second, size = (int.from_bytes(header[at : at + 4], "little") for at in (4, 8, 12))
        is_like = (second, size) == (int(status.st_mtime) % 2**32, status.st_size % 2**32)
        is_believed = not flags & _IS_CHECKED if flags & _IS_HASH_BASED else is_like
        return is_believed and status.st_ctime_ns >= compiled.stat().st_mtime_ns
    return False
