"""Making the job's checkout usable, whoever owns it and however little of it was fetched."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from kern.project.filters import is_lfs_pointer
from kern.project.git import (
    GitError,
    branch_point,
    nested_checkouts,
    rev_parse,
    run_git,
    top_folder,
)
from kern.project.revisions import checked_out, unsmudged_files

_POINTER_BYTES = 1024


def workspace() -> str:
    return os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or ".")


def trust_the_checkout(folder: str) -> None:
    """In a `container:` job the runner's user owns the checkout, so git refuses it. Raises `GitError`.

    Git before 2.38 takes `safe.directory` only from a file, and such a job has a home folder of its own.
    """
    inside = (each for each in (Path(folder), *Path(folder).parents) if each.is_relative_to(workspace()))
    pending = [str(each) for each in inside if (each / ".git").exists()][:1]
    for top in pending:
        try:
            top_folder(top)
        except GitError as problem:
            if "safe.directory" not in str(problem):
                raise
            run_git(os.sep, "config", "--global", "--add", "safe.directory", top)
        pending += nested_checkouts(top)


def fetch_contents(folder: str, base: str, git_variables: Mapping[str, str]) -> list[str]:
    """What a partial clone or Git LFS left on the server, which the step that measures cannot sign in to.

    Returns warnings. Raises `GitError`.
    """
    commit, top = branch_point(folder, base), top_folder(folder)
    with checked_out(folder, commit, **git_variables):
        files = unsmudged_files(top, commit, **git_variables)
    # A checkout without `lfs: true` has pointers too. In a pattern, `?` stands for what would be special.
    wanted = (each for each in sorted(files) if not _holds_a_pointer(Path(top, each)))
    patterns = ["/" + re.sub(r"[^\w./-]", "?", each) for each in wanted]
    try:
        if patterns and _uses_lfs(top):
            # The change's own .lfsconfig could name any server.
            server = (
                f"lfs.url={os.environ['GITHUB_SERVER_URL']}/{os.environ['GITHUB_REPOSITORY']}.git/info/lfs"
            )
            chosen = (f"--include={','.join(patterns)}", "--exclude=")
            run_git(top, "-c", server, "lfs", "fetch", *chosen, "origin", commit, **git_variables)
    except GitError as problem:
        return [f"the base's files in Git LFS could not be fetched: {problem}"]
    return []


def _uses_lfs(top: str) -> bool:
    return os.path.isdir(os.path.join(top, rev_parse(top, "--git-common-dir"), "lfs", "objects"))


def _holds_a_pointer(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as stream:
        return is_lfs_pointer(stream.read(_POINTER_BYTES))
    return False
