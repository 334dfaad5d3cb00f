import hashlib
import os
from pathlib import Path

import pytest

from kern.gate.changes.contracts import Change
from kern.gate.changes.uncompared import uncompared
from kern.gate.inventory import Inventory
from kern.project import revisions
from kern.project.configuration import Configuration
from kern.project.git import GitError, branch_point
from kern.project.tree import Tree
from tests.support.github import committed, git
from tests.support.projects import commit, write


def not_compared(folder, since):
    base = branch_point(folder, since)
    with revisions.checked_out(str(folder), base) as copy:
        sides = (Inventory(Tree(each), Configuration()) for each in (copy, folder))
        change = Change(*sides, revisions.changed_files(str(folder), base), since)
        return {each.part: each.message for each in uncompared(change)}


def pointer(text):
    name = hashlib.sha256(text.encode()).hexdigest()
    return name, f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize {len(text)}\n"


def test_no_filter_or_hook_runs_and_what_needs_one_is_not_passed_over(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")  # Git LFS itself may be set up there.
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    stored = {name: pointer(f"old {name}") for name in ("same.smt2", "fetched.smt2", "absent.smt2")}
    commit(write(tmp_path, {".gitattributes": "*.smt2 filter=lfs"} | {k: v[1] for k, v in stored.items()}))
    name, kept = stored["fetched.smt2"][0], stored["same.smt2"][1]
    write(tmp_path, {"same.smt2": "old same.smt2", "fetched.smt2": "new", "absent.smt2": "new"})
    write(tmp_path, {f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}": "old fetched.smt2"})
    write(tmp_path, {".git/pointer": kept, ".git/hooks/post-index-change": f"#!/bin/sh\n>{tmp_path}/ran"})
    (tmp_path / ".git/hooks/post-index-change").chmod(0o755)
    settings = {"smudge": "false", "clean": "cat .git/pointer", "required": "true"}
    for key, value in settings.items():
        git(tmp_path, "config", f"filter.lfs.{key}", value)
    with revisions.checked_out(str(tmp_path), "HEAD") as copy:
        found = {name: Path(copy, name).read_text() for name in stored}
    assert list(not_compared(tmp_path, "HEAD")) == ["absent.smt2"]
    assert list(found.values()) == ["old same.smt2", "old fetched.smt2", stored["absent.smt2"][1]]
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def origin(tmp_path):
    commit(folder := write(tmp_path / "origin", {"app/a.py": "old = 1", "other/test_b.py": "b = 1"}))
    committed(folder, {"app/a.py": "new = 1", "other/test_b.py": None, "other/c.txt": "c"})
    git(folder, "config", "uploadpack.allowFilter", "true")
    return folder


def test_a_sparse_checkout_needs_nothing_outside_it_and_hides_no_change(origin, tmp_path):
    git(tmp_path, "clone", "--filter=blob:none", "--sparse", origin.as_uri(), clone := tmp_path / "clone")
    git(clone, "sparse-checkout", "set", "app")
    git(clone, "show", "HEAD~:app/a.py")
    git(clone, "remote", "set-url", "origin", (tmp_path / "gone").as_uri())
    with revisions.checked_out(str(clone), "HEAD~") as copy:
        assert (os.listdir(copy), Path(copy, "app/a.py").read_text()) == (["app"], "old = 1")
    assert not not_compared(clone / "app", "HEAD~")
    assert "the sparse checkout leaves it out" in not_compared(clone, "HEAD~")["other/test_b.py"]


def test_all_of_gits_error_is_told(origin, tmp_path):
    git(tmp_path, "clone", "--filter=blob:none", origin.as_uri(), clone := tmp_path / "clone")
    git(clone, "remote", "set-url", "origin", (tmp_path / "gone").as_uri())
    with pytest.raises(GitError, match=r"does not appear to be a git repository; .*promisor remote"):
        not_compared(clone, "HEAD~")
