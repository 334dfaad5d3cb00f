"""Keeping the ledger in GitHub's cache, so that running a job again does not forget a failure.

The cache's steps see only one folder in the workspace, at a path that is the same on every runner, as a cache
entry needs. While tests run, its contents are held in the state folder, and the gate works on a copy.
"""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from kern.frontends.github.checkout import workspace
from kern.frontends.github.state import Plan
from kern.project.ledger import LOCATION, LedgerError, entries_on_record
from kern.verdict.belnap import Verdict

_FORMAT = 1  # Of the cached folder. It is part of each key.
_MANIFEST, _HELD, _ASIDE = "manifest.json", "ledger", "set-aside"
_FOLDER, _CERTIFICATES = Path(LOCATION).parent, "cache"


def cache_inputs(plan: Plan) -> dict[str, str]:
    """Also removes whatever the checkout has in the place of the cached folder."""
    # A run can see the caches of its base branch too, whose flaky tests are not its own.
    line = sha256(f"{plan.use} {os.environ.get('GITHUB_REF', '')}".encode()).hexdigest()[:16]
    (run, attempt), name, stem = _attempt(), f".kern-ledger-{line}", f"kern-ledger-{_FORMAT}-{line}-"
    plan.cache_folder = os.path.join(workspace(), name)
    remove(Path(plan.cache_folder))
    # An entry cannot be replaced, so each save has a key of its own. A prefix finds the latest.
    key = f"{stem}{run}-{attempt}-{secrets.token_hex(4)}"
    return {"path": name, "key": key, "this-run": f"{stem}{run}-", "any-run": stem}


def receive(plan: Plan, state: Path) -> list[int]:
    """Takes what was restored. Returns the earlier attempts of this run whose observations it lacks."""
    held, (run, attempt) = state / _HELD, _attempt()
    attempts: list[int] = []
    if os.path.lexists(plan.cache_folder):
        shutil.move(plan.cache_folder, held)
        try:
            manifest = json.loads((held / _MANIFEST).read_bytes())
            if manifest["digest"] != _digest(held):
                raise LedgerError("it is not as it was saved")
            _doubts(held)
            attempts = manifest["attempts"] if manifest["run"] == run else []
        except (LedgerError, OSError, ValueError, LookupError) as problem:
            plan.warnings.append(f"the ledger in the cache could not be used: {problem}")
            remove(held)
    (held / _FOLDER).mkdir(parents=True, exist_ok=True)
    _write_manifest(held, [*attempts, attempt])
    return [each for each in range(1, attempt) if each not in attempts]


def install(plan: Plan, state: Path) -> None:
    """Puts the kept ledger where the gate looks, in place of any that the checkout has."""
    folder, aside = Path(plan.folder) / _FOLDER, state / _ASIDE
    if _is_no_folder(folder):
        shutil.move(folder, aside)
    for each in _records(folder):
        aside.mkdir(exist_ok=True)
        shutil.move(each, aside / each.name)
    folder.mkdir(exist_ok=True)
    if not os.path.lexists(folder / ".gitignore"):
        (folder / ".gitignore").write_text("*\n")
    _copy(state / _HELD / _FOLDER, folder)


def collect(plan: Plan, state: Path) -> bool:
    """False, with the kept ledger left as it was, if the run removed a failure from the installed copy."""
    folder, held = Path(plan.folder) / _FOLDER, state / _HELD
    with suppress(LedgerError):
        if not _is_no_folder(folder) and _doubts(held) <= _doubts(Path(plan.folder)):
            _copy(folder, held / _FOLDER)
            _write_manifest(held, json.loads((held / _MANIFEST).read_bytes())["attempts"])
            return True
    return False


def restore_own(plan: Plan, state: Path) -> None:
    """Puts back the checkout's own ledger, which `install` set aside."""
    folder, aside = Path(plan.folder) / _FOLDER, state / _ASIDE
    if _is_no_folder(aside):
        remove(folder)
        shutil.move(aside, folder)
    elif found := _records(aside):
        for each in [folder] if _is_no_folder(folder) else _records(folder):
            remove(each)
        folder.mkdir(exist_ok=True)
        for each in found:
            shutil.move(each, folder / each.name)


def pack(plan: Plan, state: Path) -> bool:
    """Whether there is anything to save."""
    if is_there := (state / _HELD / _MANIFEST).exists():
        remove(Path(plan.cache_folder))
        shutil.move(state / _HELD, plan.cache_folder)
    return is_there


def remove(path: Path) -> None:
    """Never through a link."""
    if _is_no_folder(path):
        path.unlink()
    elif path.exists():
        shutil.rmtree(path)


def _attempt() -> tuple[str, int]:
    return os.environ.get("GITHUB_RUN_ID", ""), int(os.environ.get("GITHUB_RUN_ATTEMPT") or 1)


def _is_no_folder(path: Path) -> bool:
    return path.is_symlink() or (path.exists() and not path.is_dir())


def _records(folder: Path) -> list[Path]:
    """The ledger and what goes with it, such as a journal that SQLite would apply."""
    return sorted(each for each in folder.glob("*") if each.name not in (_CERTIFICATES, ".gitignore"))


def _files(folder: Path) -> Iterator[Path]:
    return (each for each in _records(folder) if each.is_file() and not each.is_symlink())


def _copy(source: Path, target: Path) -> None:
    for each in _files(source):
        shutil.copyfile(each, target / each.name)


def _doubts(root: Path) -> set[tuple[str, str, str]]:
    entries = entries_on_record(root)
    return {
        (e.code, e.subject, e.evidence.outcome)
        for e in entries
        if e.evidence.verdict in (Verdict.F, Verdict.B)
    }


def _digest(held: Path) -> dict[str, str]:
    return {each.name: sha256(each.read_bytes()).hexdigest() for each in _files(held / _FOLDER)}


def _write_manifest(held: Path, attempts: list[int]) -> None:
    manifest = {"run": _attempt()[0], "attempts": attempts, "digest": _digest(held)}
    (held / _MANIFEST).write_text(json.dumps(manifest))
