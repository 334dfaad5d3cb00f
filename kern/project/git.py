"""What has changed since a commit."""

import os
import re
import subprocess
from collections.abc import Container, Iterable

_HUNK = re.compile(rb"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_EVERY_LINE = range(1, 1 << 62)


class GitError(Exception):
    pass


def run_git(folder: str, *words: str, **variables: str) -> bytes:
    command = ["git", "--literal-pathspecs", *words]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, env=os.environ | variables)
    except OSError as problem:
        raise GitError(f"git could not be run: {problem.strerror}") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(said.removeprefix("fatal: ") or "it shares no history with HEAD")
    return done.stdout


def top_folder(folder: str) -> str:
    return os.path.realpath(os.fsdecode(run_git(folder, "rev-parse", "--show-toplevel").removesuffix(b"\n")))


def branch_point(folder: str, reference: str) -> str:
    """Where HEAD left `reference`, so that others' later work does not count as a change."""
    is_shallow = run_git(folder, "rev-parse", "--is-shallow-repository").strip() == b"true"
    try:
        return run_git(folder, "merge-base", "--end-of-options", reference, "HEAD").decode().strip()
    except GitError as problem:
        advice = "; this clone is shallow, so fetch that reference with `git fetch --unshallow`"
        raise GitError(f"{problem}{advice * is_shallow}") from None


def changed_lines(folder: str, commit: str, files: Iterable[str]) -> dict[str, Container[int]]:
    """Of each of `files` that differs from `commit` in the working tree. A file unknown to git is all new."""
    top = top_folder(folder)

    def listed(*words: str) -> set[str]:
        return {os.path.join(top, os.fsdecode(name)) for name in run_git(top, *words).split(b"\0")}

    tracked, differing = listed("ls-files", "-z"), listed("diff", "-z", "--name-only", commit, "--")
    changed: dict[str, Container[int]] = {}
    for file in files:
        if file not in tracked:
            changed[file] = _EVERY_LINE
        elif file in differing:
            plain = ("--no-color", "--no-ext-diff", "--no-textconv", "--text", "--inter-hunk-context=0")
            hunks = _HUNK.findall(run_git(top, "diff", "-U0", *plain, commit, "--", file))
            changed[file] = {int(first) + step for first, count in hunks for step in range(int(count or 1))}
    return changed
