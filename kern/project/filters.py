"""Git's smudge filters, such as that of Git LFS. kern runs none, since they may need a server or a key."""

import os
import re
from collections.abc import Collection, Iterable

from kern.project.git import Repository

_SMUDGING = re.compile(r"filter\.(.+)\.(smudge|process)", re.DOTALL)
_LFS_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\n")


def drivers(repository: Repository) -> set[str]:
    """The names of those that are configured."""
    keys = os.fsdecode(repository.git("config", "--list", "--name-only", "-z")).split("\0")
    return {found[1] for found in map(_SMUDGING.fullmatch, keys) if found}


def turned_off(names: Iterable[str]) -> list[str]:
    """Options for git."""
    settings = ("smudge=", "process=", "clean=", "required=false")
    return [word for name in names for each in settings for word in ("-c", f"filter.{name}.{each}")]


def smudged(repository: Repository, files: Iterable[bytes], names: Collection[str]) -> list[bytes]:
    """The `files` that the index's attributes give to one of these drivers."""
    listed = b"".join(each + b"\0" for each in files) if names else b""
    fields = repository.git("check-attr", "--cached", "--stdin", "-z", "filter", given=listed).split(b"\0")
    pairs = zip(fields[::3], fields[2::3], strict=False)
    return [file for file, driver in pairs if os.fsdecode(driver) in names]


def is_lfs_pointer(content: bytes) -> bool:
    return _LFS_POINTER.match(content) is not None


def lfs_object(repository: Repository, stored: bytes) -> str | None:
    """The file that a pointer stands for, if Git LFS has fetched it."""
    if not (pointer := _LFS_POINTER.match(stored)):
        return None
    name = pointer[1].decode()
    common = os.fsdecode(repository.git("rev-parse", "--git-common-dir").removesuffix(b"\n"))
    store = os.fsdecode(repository.git("config", "--default=lfs", "lfs.storage").removesuffix(b"\n"))
    path = os.path.join(repository.top, common, store, "objects", name[:2], name[2:4], name)
    return path if os.path.isfile(path) else None
