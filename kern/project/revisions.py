"""The project as it was at a commit."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from kern.project.git import run_git


def changed_files(folder: str, commit: str) -> set[str]:
    """Added, changed or deleted in the working tree, relative to `folder`. Raises `GitError`."""
    differing = run_git(folder, "diff", "-z", "--name-only", "--no-renames", "--relative", commit, "--")
    unknown = run_git(folder, "ls-files", "-z", "--others", "--exclude-standard")
    return {os.fsdecode(name) for name in (differing + unknown).split(b"\0") if name}


@contextmanager
def checked_out(folder: str, commit: str) -> Iterator[str]:
    """A copy of `folder` at `commit`. The repository's own index and files are left alone."""
    inside = os.fsdecode(run_git(folder, "rev-parse", "--show-prefix").removesuffix(b"\n"))
    top = os.fsdecode(run_git(folder, "rev-parse", "--show-toplevel").removesuffix(b"\n"))
    with tempfile.TemporaryDirectory(prefix="kern-base-", ignore_cleanup_errors=True) as scratch:
        index, copy = os.path.join(scratch, "index"), os.path.join(os.path.realpath(scratch), "files", "")
        run_git(top, "read-tree", commit, GIT_INDEX_FILE=index)
        run_git(top, "checkout-index", "--all", f"--prefix={copy}", GIT_INDEX_FILE=index)
        os.makedirs(copy + inside, exist_ok=True)
        yield os.path.normpath(copy + inside)
