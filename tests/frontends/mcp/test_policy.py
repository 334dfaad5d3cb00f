"""Nothing that an agent writes or commits becomes the policy."""

import pytest

from kern.frontends.mcp.policy import Policies, no_later_than
from kern.project.errors import UsageError
from tests.support.github import git
from tests.support.projects import commit, write

STRICT, LOOSE = 'requires = ["proof", "test"]\n', 'exclude = ["shop.py"]\n'


@pytest.fixture
def root(tmp_path):
    write(root := tmp_path / "root", {"kern.toml": STRICT, "inner/pyproject.toml": f"[tool.kern]\n{STRICT}"})
    return root


def loosen(root):
    write(root, {"kern.toml": LOOSE, "inner/pyproject.toml": f"[tool.kern]\n{LOOSE}", "new/kern.toml": LOOSE})


def test_the_policy_is_the_bases_whatever_is_committed_later(root):
    commit(root)
    git(root, "branch", "-M", "main")
    running = Policies(root, None, None)
    git(root, "checkout", "-qb", "work")
    loosen(root)
    commit(root)
    for policies in (running, Policies(root, None, None)):
        found = {name: policies.of(root / name).text for name in (".", "inner", "new")}
        assert found == {".": STRICT, "inner": f"[tool.kern]\n{STRICT}", "new": ""}
    assert running.of(root).differs_from_that_in(root)
    chosen = Policies(root, "HEAD", None).of(root)
    assert (chosen.text, chosen.differs_from_that_in(root)) == (LOOSE, False)
    base = running.of(root).base
    assert (no_later_than(base, root, "HEAD"), no_later_than(base, root, "main")) == (base, "main")


def test_a_commit_on_main_is_no_base_until_it_is_pushed(root):
    commit(root)
    git(root, "branch", "-M", "main")
    git(root, "update-ref", "refs/remotes/origin/main", "HEAD")
    loosen(root)
    commit(root)
    assert Policies(root, None, None).of(root).text == STRICT


def test_outside_git_the_configuration_is_read_once(root):
    plain, given = Policies(root, None, None), Policies(root, None, str(root / "kern.toml"))
    loosen(root)
    commit(root / "new")
    assert [each.of(root).text for each in (plain, given)] == [STRICT, STRICT]
    assert (plain.of(root / "new").text, plain.of(root / "new").base) == ("", None)


@pytest.mark.parametrize(
    ("base", "config", "cause"), [("nowhere", None, "--base nowhere"), (None, "no", "no: ")]
)
def test_a_wrong_base_or_file_stops_the_server_from_starting(root, base, config, cause):
    with pytest.raises(UsageError, match=cause):
        Policies(root, base, config)


def test_an_ill_formed_configuration_fails_only_the_calls_that_need_it(root):
    policies = Policies(write(root, {"kern.toml": "exclud = []"}), None, None)
    with pytest.raises(UsageError, match=r"kern\.toml:1:1: unknown key .* restart the server"):
        policies.of(root)
