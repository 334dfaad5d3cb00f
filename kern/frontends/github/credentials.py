"""Giving the token to git, and keeping it from the project's tests."""

import base64
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from kern.frontends.github.state import Plan
from kern.project.errors import UsageError
from kern.project.git import GitError, rev_parse, run_git

_PLACEHOLDER = b"withheld-while-kern-runs"
_STILL_STORED = (
    "the checkout stores a credential that the project's tests can read; "
    "give actions/checkout `persist-credentials: false`"
)


def variables_holding(token: str) -> list[str]:
    return [
        name for name, value in os.environ.items() if token and (token in value or _basic(token) in value)
    ]


def for_git(folder: str, token: str) -> dict[str, str]:
    """Variables with which git signs in to this server alone. A second header would be refused."""
    if not token or _stores(folder):
        return {"GIT_TERMINAL_PROMPT": "0"}
    taken = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    return {
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_CONFIG_COUNT": str(taken + 1),
        f"GIT_CONFIG_KEY_{taken}": f"http.{os.environ['GITHUB_SERVER_URL']}/.extraheader",
        f"GIT_CONFIG_VALUE_{taken}": f"AUTHORIZATION: basic {_basic(token)}",
    }


def redact(plan: Plan, token: str) -> None:
    """By default, actions/checkout leaves the token in git's configuration."""
    for file in _stores(plan.folder):
        if token and not os.access(file, os.W_OK) and _basic(token).encode() in file.read_bytes():
            raise UsageError(f"the checkout is read-only, and {_STILL_STORED.removeprefix('the checkout ')}")
        if token and _replace(file, _basic(token).encode(), _PLACEHOLDER):
            plan.redacted_files.append(str(file))
        elif _STILL_STORED not in plan.warnings:
            plan.warnings.append(_STILL_STORED)


def restore(files: Iterable[str], token: str) -> None:
    for file in files:
        with suppress(FileNotFoundError):
            _replace(Path(file), _PLACEHOLDER, _basic(token).encode())


def _basic(token: str) -> str:
    return base64.b64encode(f"x-access-token:{token}".encode()).decode()


def _replace(file: Path, old: bytes, new: bytes) -> bool:
    if is_there := old in (data := file.read_bytes()):
        file.write_bytes(data.replace(old, new))
    return is_there


def _stores(folder: str) -> list[Path]:
    """The files that give the repository, or a submodule of it, a header to sign in with."""
    try:
        own = Path(rev_parse(folder, "--absolute-git-dir"))
    except GitError:
        return []
    found = set()
    for file in (own / "config", *own.glob("modules/**/config")):
        with suppress(GitError):  # It has none.
            options = ("--file", str(file), "--includes", "--show-origin", "--name-only", "-z")
            listed = run_git(folder, "config", *options, "--get-regexp", r"^http\..*extraheader$")
            found |= {os.fsdecode(each[5:]) for each in listed.split(b"\0") if each.startswith(b"file:")}
    return sorted(map(Path, found))
