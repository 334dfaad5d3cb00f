"""What `--since` sees in submodules and behind links."""

import shutil
import subprocess

import pytest

import kern
from kern.project.git import changed_lines
from kern.project.revisions import changed_files, checked_out
from kern.project.tree import Tree
from tests.support.projects import commit, write

STRONG = "(declare-const x Int)(assert (> x 0))(assert (not (>= x 0)))(check-sat)"
WEAK = STRONG.replace("(> x 0)", "(> x 9)")


def git(folder, *words):
    subprocess.run(
        ["git", "-c", "protocol.file.allow=always", *words], cwd=folder, check=True, capture_output=True
    )


@pytest.fixture
def app(tmp_path):
    """It holds `lib`, which holds `deep`."""
    commit(write(tmp_path / "deep", {"a.smt2": STRONG, "m.py": "x = 1\ny = 2\n"}))
    for outer, inner in [("lib", "deep"), ("app", "lib")]:
        git(write(tmp_path / outer, {"README.md": outer}), "init")
        git(tmp_path / outer, "submodule", "add", "--name", f"named.{inner}", f"../{inner}", inner)
        commit(tmp_path / outer)
    git(tmp_path / "app", "submodule", "update", "--init", "--recursive")
    return tmp_path / "app"


def changes(folder, since="HEAD"):
    evidence = (each for claim in kern.gate(folder, since=since).claims for each in claim.evidence)
    return {each.part: each.details["change"] for each in evidence if "change" in each.details}


@pytest.mark.parametrize("committed_in", [[], ["lib/deep"], ["lib/deep", "lib"]])
def test_a_change_in_a_submodule_is_seen_however_far_it_is_committed(app, committed_in, monkeypatch):
    assert changed_files(str(app), "HEAD") == set()
    git(app, "config", "diff.ignoreSubmodules", "all")
    write(app / "lib/deep", {"a.smt2": WEAK, "m.py": "x = 1\ny = 3\n", "new.py": ""})
    for each in committed_in:
        commit(app / each)
    monkeypatch.setenv("GIT_INDEX_FILE", str(app / ".git/index"))  # As in a hook.
    assert changed_files(str(app), "HEAD") == {f"lib/deep/{each}" for each in ("a.smt2", "m.py", "new.py")}
    edited, same = str(app / "lib/deep/m.py"), str(app / "lib/README.md")
    assert changed_lines(str(app), "HEAD", [edited, same]) == {edited: {2}}
    assert changes(app) == {"lib/deep/a.smt2": "weakened"}


def test_an_added_submodule_is_all_new(app):
    git(app, "submodule", "add", "../deep", "added")
    git(app, "clone", "../deep", "cloned")
    new = {f"{folder}/{name}" for folder in ("added", "cloned") for name in ("a.smt2", "m.py")}
    assert changed_files(str(app), "HEAD") == {".gitmodules", *new}


def test_a_removed_submodule_takes_its_contracts_away(app):
    git(app, "rm", "lib")
    assert changes(app) == {"lib/deep/a.smt2": "removed"}
    shutil.rmtree(app / ".git/modules")
    assert changes(app) == {"lib": "uncompared"}


def test_a_submodule_that_is_not_checked_out_is_named_and_a_change_to_it_is_n(app):
    commit(write(app / "lib", {"b.smt2": STRONG}))
    commit(app)
    git(app, "submodule", "deinit", "--force", "lib")
    assert kern.gate(app).warnings == ("lib: this submodule is not checked out, so nothing was read there",)
    assert (changes(app), changes(app, "HEAD~")) == ({}, {"lib": "uncompared"})


@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_change_behind_a_link_is_seen(tmp_path, is_absolute):
    write(
        tmp_path,
        {"repo/common/a.smt2": STRONG, "repo/weak/a.smt2": WEAK, "outside/b.smt2": STRONG.replace("x", "y")},
    )
    (app := tmp_path / "repo/app").mkdir()
    (app / "specs").symlink_to(tmp_path / "repo/common" if is_absolute else "../common")
    (app / "theirs").symlink_to("../../outside")
    commit(tmp_path / "repo")
    assert changed_files(str(app), "HEAD") == {"theirs/b.smt2"}
    with checked_out(str(app), "HEAD") as copy:
        assert Tree(copy).files == ["specs/a.smt2", "theirs/b.smt2"]
    write(app, {"specs/a.smt2": WEAK})
    assert changes(app) == {"specs/a.smt2": "weakened"}
    write(app, {"specs/a.smt2": STRONG, "specs": None})
    (app / "specs").symlink_to("../weak")
    assert changes(app) == {"specs/a.smt2": "weakened"}


def test_an_import_through_a_link_leads_to_the_real_file(tmp_path):
    write(tmp_path, {"common/rates.py": "", "app/__init__.py": "", "app/a.py": "from .shared import rates"})
    (tmp_path / "app/shared").symlink_to("../common")
    assert "common/rates.py" in Tree(str(tmp_path)).closure("app/a.py")
