"""The commit that a change is compared with, fetched if the checkout is too shallow to hold it."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from kern.project.errors import UsageError
from kern.project.git import (
    GitError,
    branch_point,
    is_shallow,
    rev_parse,
    run_git,
)


def event() -> dict[str, Any]:
    path = os.environ.get("GITHUB_EVENT_PATH")
    return dict(json.loads(Path(path).read_bytes())) if path else {}


def head_commit() -> str:
    """Where a check run belongs. For a pull request, GITHUB_SHA is a merge that no page shows."""
    return str(event().get("pull_request", {}).get("head", {}).get("sha") or os.environ.get("GITHUB_SHA", ""))


def is_pull_request() -> bool:
    """Whether the run's ref holds one change, and is not a branch that goes on."""
    return os.environ.get("GITHUB_EVENT_NAME") in ("pull_request", "pull_request_review", "merge_group")


def require_the_head(folder: str) -> None:
    """On events such as pull_request_target, the default checkout is the base: a pass would be for that."""
    if "pull_request" in event() and os.environ.get("GITHUB_EVENT_NAME") != "pull_request":
        with suppress(GitError):
            if _holds(folder, head := head_commit()) or head in _parents(folder):
                return
        raise UsageError("the checkout does not hold this pull request; use the pull_request event")


def base_commit(folder: str, given: str, git_variables: Mapping[str, str]) -> str | None:
    """None if the whole project is to be gated. Raises `GitError`."""
    if given:
        base = given
    elif pull_request := event().get("pull_request"):
        # GitHub's merge may stand on a later base than the event names, and others' work is no change.
        parents = _parents(folder)
        base = parents[0] if parents[1:] == [head_commit()] else pull_request["base"]["sha"]
    else:
        base = event().get("merge_group", {}).get("base_sha", "")
    is_none = not base.strip("0")  # A new branch's `before` is all zeros.
    return None if is_none else _fetched(folder, base, git_variables)


def _parents(folder: str) -> list[str]:
    """From the commit itself, since a shallow clone hides them from other commands."""
    header = run_git(folder, "cat-file", "commit", "HEAD").partition(b"\n\n")[0]
    return [line[7:].decode() for line in header.split(b"\n") if line.startswith(b"parent ")]


def _commit(folder: str, name: str) -> str:
    return rev_parse(folder, "--verify", "--end-of-options", f"{name}^{{commit}}")


def _holds(folder: str, commit: str) -> bool:
    try:
        return branch_point(folder, commit) == commit
    except GitError:
        return False


def _fetched(folder: str, base: str, git_variables: Mapping[str, str]) -> str:
    """With enough history to tell where HEAD left it."""

    def fetch(*words: str) -> None:
        run_git(folder, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *words, **git_variables)

    head = _commit(folder, "HEAD")
    if is_shallow(folder) and not _holds(folder, base) and base in _parents(folder):
        fetch("--depth=2", "origin", head)
    with suppress(GitError):
        commit = _commit(folder, base)
        if _holds(folder, commit) or not is_shallow(folder):
            return commit
    # Only the whole history is sure to give the true branch point.
    deepening = ["--unshallow"] if is_shallow(folder) else []
    fetch(*deepening, "--end-of-options", "origin", base.removeprefix("origin/"), head)
    return _commit(folder, "FETCH_HEAD")
