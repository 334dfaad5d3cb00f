"""The project as it was at a commit."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from kern.project.git import run_git, top_folder

_BUILT = (".py", ".so")  # Such as a version file or an extension, without which nothing may import.


def changed_files(folder: str, commit: str) -> set[str]:
    """Added, changed or deleted anywhere in the working tree, relative to `folder`. Raises `GitError`."""
    top = top_folder(folder)
    differing = run_git(top, "diff", "-z", "--name-only", "--no-renames", commit, "--")
    unknown = run_git(top, "ls-files", "-z", "--others", "--exclude-standard")
    names = (os.fsdecode(name) for name in (differing + unknown).split(b"\0") if name)
    return {os.path.relpath(os.path.join(top, name), folder) for name in names}


@contextmanager
def checked_out(folder: str, commit: str) -> Iterator[str]:
    """A copy of `folder` at `commit`, with the modules that git ignores. The repository is left alone."""
    inside = os.fsdecode(run_git(folder, "rev-parse", "--show-prefix").removesuffix(b"\n"))
    top = top_folder(folder)
    with tempfile.TemporaryDirectory(prefix="kern-base-", ignore_cleanup_errors=True) as scratch:
        index, copy = os.path.join(scratch, "index"), os.path.join(os.path.realpath(scratch), "files", "")
        run_git(top, "read-tree", commit, GIT_INDEX_FILE=index)
        run_git(top, "checkout-index", "--all", f"--prefix={copy}", GIT_INDEX_FILE=index)
        os.makedirs(copy + inside, exist_ok=True)
        ignored = run_git(
            folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
        )
        for name in os.fsdecode(ignored).split("\0"):
            target = os.path.join(copy + inside, name)
            if name.endswith(_BUILT) and os.path.realpath(target) == target and not os.path.exists(target):
                with suppress(OSError):
                    shutil.copy(os.path.join(folder, name), target)
        yield os.path.normpath(copy + inside)
