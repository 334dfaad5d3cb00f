"""The first step: reads the inputs and fetches the base. It has the token, and runs no project code."""

import glob
import json
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from kern.frontends.github import checkout, credentials, history, ledger, results, reviews, runner
from kern.frontends.github.state import Plan, set_outputs
from kern.project.configuration_file import find_configuration
from kern.project.errors import ContractError, UsageError
from kern.project.git import GitError, rev_parse
from kern.project.revisions import checked_out
from kern.project.sources import may_have_markers


def main(state: Path) -> int:
    plan, token = Plan(use=_use(), is_pull_request=history.is_pull_request()), given("token")
    try:
        _read_inputs(plan)
        if _is_on("keep-ledger", default=True) and not plan.contracts:
            if all(os.access(each, os.W_OK) for each in (plan.folder, checkout.workspace())):
                set_outputs(ledger.cache_inputs(plan))
            else:
                plan.warnings.append("the checkout is read-only, so no ledger is kept for a re-run")
        history.require_the_head(plan.folder)
        if plan.contracts:
            _find_optional_base(plan, token)
        else:
            _find_base(plan, token)
            reviews.read(plan, token)
            credentials.redact(plan, token)
    except UsageError as problem:
        results.of_error(problem, plan).save(state)
    plan.secret_variables = credentials.variables_holding(token)
    plan.save(state)
    return 0


def given(name: str) -> str:
    return os.environ.get(f"KERN_ACTION_{name.upper().replace('-', '_')}", "").strip()


def _read_inputs(plan: Plan) -> None:
    plan.folder = os.path.realpath(given("working-directory") or ".")
    if not os.path.isdir(plan.folder):
        raise UsageError(f"working-directory: {given('working-directory')}: no such folder")
    plan.is_disk_full = runner.is_disk_full(plan.folder)
    with suppress(GitError):  # Contracts can be proved without a repository.
        checkout.trust_the_checkout(plan.folder)
        plan.prefix = rev_parse(plan.folder, "--show-prefix")
    if (policy := given("on-inconclusive") or "warn") not in ("warn", "fail"):
        raise UsageError(f"on-inconclusive: write warn or fail, not {policy!r}")
    plan.fails_if_inconclusive = policy == "fail"
    plan.is_unconfined = _is_on("unconfined", default=False)
    plan.python = given("python") or "python3"
    kinds = {"timeout": float, "memory": int, "jobs": int}
    plan.limits = {name: _number(name, kind) for name, kind in kinds.items() if given(name)}
    patterns = filter(None, map(str.strip, given("contract").split("\n")))
    plan.contracts = [path for pattern in patterns for path in _matching(pattern, Path(plan.folder))]


def _use() -> str:
    """The same in each attempt and run, and another for each job, leg of a matrix and step."""
    workflow = os.environ.get("GITHUB_WORKFLOW_REF", "").partition("@")[0]
    place = [os.environ.get(f"GITHUB_{each}", "") for each in ("JOB", "ACTION")]
    inputs = [given(each) for each in ("matrix", "working-directory", "check-name")]
    return sha256(json.dumps([workflow, place, inputs]).encode()).hexdigest()[:16]


def _is_on(name: str, default: bool) -> bool:
    if given(name).lower() not in ("", "true", "false"):
        raise UsageError(f"{name}: write true or false, not {given(name)!r}")
    return given(name).lower() == "true" if given(name) else default


def _number(name: str, kind: type) -> Any:
    try:
        return kind(given(name))
    except ValueError:
        raise UsageError(
            f"{name}: {given(name)!r} is not a {'whole ' if kind is int else ''}number"
        ) from None


def _matching(pattern: str, folder: Path) -> list[str]:
    """A glob gives the contracts among what it matches, and in the folders that it matches."""
    if os.path.lexists(folder / pattern):
        return [pattern]
    matched = {
        p for each in (pattern, f"{pattern}/**") for p in glob.glob(each, root_dir=folder, recursive=True)
    }
    found = [
        path
        for path in sorted(matched)
        if path.lower().endswith(".smt2") or (path.endswith(".py") and may_have_markers(folder / path))
    ]
    if not found:
        hint = "; give one path or glob on each line" if " " in pattern or "," in pattern else ""
        raise UsageError(f"contract: {pattern} matches no contract{hint}")
    return found


def _find_base(plan: Plan, token: str) -> None:
    """The base's configuration applies, so that a change cannot waive its own failures."""
    try:
        signed_in = credentials.for_git(plan.folder, token)
        plan.base = history.base_commit(plan.folder, given("base"), signed_in)
        if plan.base:
            plan.configuration = _configuration_at(plan.folder, plan.base, signed_in)
            plan.warnings += checkout.fetch_contents(plan.folder, plan.base, signed_in)
        plan.is_unconfined |= plan.settings().unconfined
    except GitError as problem:
        advice = "run actions/checkout first; `fetch-depth: 0` makes fetching needless"
        raise UsageError(f"the base could not be read: {problem} ({advice})") from None


def _find_optional_base(plan: Plan, token: str) -> None:
    """Contracts need one only to show that a proof did not finish there either."""
    if not plan.fails_if_inconclusive:
        try:
            signed_in = credentials.for_git(plan.folder, token)
            plan.base = history.base_commit(plan.folder, given("base"), signed_in)
            plan.warnings += checkout.fetch_contents(plan.folder, plan.base, signed_in) if plan.base else ()
        except GitError as problem:
            plan.base_problem = f"the base could not be read: {problem}"


def _configuration_at(folder: str, commit: str, git_variables: dict[str, str]) -> tuple[str, str]:
    with checked_out(folder, commit, **git_variables) as copy:
        try:
            _, source = find_configuration(Path(copy), None)
        except ContractError as problem:  # Its lines are not those of the checkout.
            raise UsageError(f"the base's configuration is ill-formed: {problem}") from None
    return source.text, source.name
