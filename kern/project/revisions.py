"""The project as it was at a commit."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from kern.project.git import run_git, top_folder


def changed_files(folder: str, commit: str) -> set[str]:
    """Added, changed or deleted anywhere in the working tree, relative to `folder`. Raises `GitError`."""
    top = top_folder(folder)
    differing = run_git(top, "diff", "-z", "--name-only", "--no-renames", commit, "--")
    unknown = run_git(top, "ls-files", "-z", "--others", "--exclude-standard")
    names = (os.fsdecode(name) for name in (differing + unknown).split(b"\0") if name)
    return {os.path.relpath(os.path.join(top, name), folder) for name in names}


@contextmanager
def checked_out(folder: str, commit: str) -> Iterator[str]:
    """A copy of `folder` at `commit`. The repository's own index and files are left alone."""
    inside = os.fsdecode(run_git(folder, "rev-parse", "--show-prefix").removesuffix(b"\n"))
    top = top_folder(folder)
    with tempfile.TemporaryDirectory(prefix="kern-base-", ignore_cleanup_errors=True) as scratch:
        index, copy = os.path.join(scratch, "index"), os.path.join(os.path.realpath(scratch), "files", "")
        run_git(top, "read-tree", commit, GIT_INDEX_FILE=index)
        run_git(top, "checkout-index", "--all", f"--prefix={copy}", GIT_INDEX_FILE=index)
        os.makedirs(copy + inside, exist_ok=True)
        yield os.path.normpath(copy + inside)
