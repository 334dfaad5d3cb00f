import shutil
import subprocess
import sys

import pytest

import kern
from tests.support.github import BANK, BASIC, CONTRACTS, FINE, TOKEN, WAIVER, WITHHELD_TEST, git
from tests.support.reports import claim, observed, report


@pytest.mark.parametrize(("base", "used"), [({}, ""), ({"pyproject.toml": "[tool.kern]"}, "[tool.kern]")])
def test_the_configuration_is_the_bases_even_if_it_has_none(job, base, used):
    job.open_pull_request(FINE | base, {"pyproject.toml": WAIVER})
    assert job.prepare().configuration[0] == used


@pytest.mark.parametrize(("where", "said"), [(0, "the base's configuration"), (1, "file=kern.toml,line=1")])
def test_an_ill_formed_configuration_fails_on_either_side(job, where, said):
    sides = [{"kern.toml": ""}, {"kern.toml": "\n\n"}]
    sides[where] = {"kern.toml": "waiver = 1\n"}
    job.open_pull_request(*sides)
    done = job.run()
    assert done.code == 1
    assert said in done.commands[0]


@pytest.mark.parametrize(
    ("event", "base", "head", "given", "expected"),
    [
        ("pull_request", "false", "true", "", False),
        ("pull_request", "true", "false", "false", True),
        ("pull_request", "false", "false", "true", True),
        ("push", "true", "true", "", False),
    ],
)
def test_the_checkout_cannot_lift_confinement(job, monkeypatch, event, base, head, given, expected):
    asked = {}
    job.open_pull_request(*({"kern.toml": f"unconfined = {each}\n"} for each in (base, head)))
    if event == "push":
        job.trigger(event, {})
    monkeypatch.setattr(
        kern, "gate", lambda **how: asked.update(how) or report(claim("a", observed("passed")))
    )
    job.run(unconfined=given)
    assert asked["unconfined"] is expected


def test_the_step_with_the_token_quotes_nothing_that_the_change_links_to(job, tmp_path):
    job.open_pull_request(FINE, {"a.md": "a"})
    (tmp_path / "private").write_text("not for the report")
    (job.workspace / "kern.toml").symlink_to(tmp_path / "private")
    job.prepare()
    assert {each.name for each in job.state.iterdir()} == {"plan.json", "output"}


def test_later_work_on_the_base_is_no_change_and_needs_no_history(job):
    job.open_pull_request(FINE, {"a.md": "a"}, {"kern.toml": 'exclude = ["other.smt2"]\n'})
    plan = job.prepare()
    assert plan.base == git(job.origin, "rev-parse", "main") != job.base
    assert plan.configuration[1] == "kern.toml"
    assert git(job.workspace, "diff", "--name-only", f"{plan.base}...HEAD") == "a.md"
    assert git(job.workspace, "rev-parse", "--is-shallow-repository") == "true"


@pytest.mark.parametrize("base", ["", "main", "origin/main"])
def test_a_checkout_of_the_head_is_deepened_to_its_branch_point(job, base):
    job.open_pull_request(FINE, {"a.md": "a"}, {"b.md": "b"}, at_head=True)
    plan = job.prepare(base=base)
    assert plan.base == (git(job.origin, "rev-parse", "main") if base else job.base)
    assert git(job.workspace, "merge-base", plan.base, "HEAD") == job.base


def test_a_merge_group_has_a_base_and_a_push_has_none(job):
    job.open_pull_request(FINE, {"a.md": "a"})
    job.trigger("merge_group", {"merge_group": {"base_sha": job.base}})
    assert job.prepare().base == job.base
    job.trigger("push", {"before": job.base})
    assert job.prepare().base is None
    assert job.prepare(base="0" * 40).base is None


def test_a_checkout_of_the_base_is_not_taken_for_the_pull_request(job):
    job.open_pull_request(FINE, {"spec.smt2": CONTRACTS["F"]})
    job.set(GITHUB_EVENT_NAME="pull_request_target")
    assert job.prepare().base == job.base
    git(job.workspace, "checkout", job.base)
    assert "does not hold this pull request" in job.run(contract="spec.smt2").commands[0]


@pytest.mark.parametrize("is_stored", [True, False])
def test_the_base_is_fetched_with_one_header_and_a_failure_is_no_pass(job, is_stored):
    job.open_pull_request(FINE, {"a.md": "a"})
    git(job.workspace, "remote", "set-url", "origin", f"{job.api.url}/owner/project")
    if not is_stored:
        git(job.workspace, "config", "--remove-section", f"http.{job.api.url}/")
    done = job.run()
    assert job.api.requests[0]["authorization"] == [f"basic {BASIC}"]
    assert done.code == 1
    assert "the base could not be read" in done.commands[0]
    assert (BASIC in git(job.workspace, "config", "--local", "--list")) == is_stored


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_projects_tests_get_nothing_of_the_runners(job):
    shadows = dict.fromkeys(["kern/__init__.py", "click.py"], "raise SystemExit('imported')\n")
    job.open_pull_request(BANK, {"test_withheld.py": WITHHELD_TEST, **shadows})
    job.set(RELEASE_URL=f"https://{TOKEN}@example.invalid", PROJECT_SETTING="kept", PYTHONPATH=job.workspace)
    job.prepare(python=sys.executable)
    step = [sys.executable, "-I", "-m", "kern.frontends.github", "isolate", job.state]
    assert subprocess.run(step, capture_output=True, check=True).stdout == b""
    done = job.publish()
    assert done.verdict == "T", done.log
    assert "test_withheld.py::test_nothing_is_inherited" in done.names
    assert BASIC in git(job.workspace, "config", "--local", "--list")


def test_the_token_is_taken_out_of_included_files_and_another_is_warned_of(job, tmp_path):
    job.open_pull_request(FINE, {"a.md": "a"})
    (included := tmp_path / "credentials").write_text(stored := (job.workspace / ".git/config").read_text())
    git(job.workspace, "config", f"http.{job.api.url}/.extraheader", "AUTHORIZATION: basic another")
    git(job.workspace, "config", f"includeIf.gitdir:{job.workspace}/.git.path", str(included))
    [warning] = job.prepare().warnings
    assert "persist-credentials: false" in warning
    assert BASIC not in included.read_text()
    job.publish()
    assert included.read_text() == stored


def test_a_partial_clone_is_filled_while_there_is_a_token(job):
    job.open_pull_request(FINE, {"spec.smt2": CONTRACTS["T"] + "; edited\n"})
    git(job.origin, "config", "uploadpack.allowFilter", "true")
    shutil.rmtree(job.workspace / ".git")
    git(job.workspace, "init")
    git(job.workspace, "remote", "add", "origin", job.origin.as_uri())
    git(job.workspace, "fetch", "--depth=1", "--filter=blob:none", "origin", "merge")
    git(job.workspace, "checkout", "--force", "FETCH_HEAD")
    plan = job.prepare()
    shutil.rmtree(job.origin)
    assert git(job.workspace, "show", f"{plan.base}:spec.smt2") == CONTRACTS["T"].strip()


def test_a_checkout_that_the_runners_user_owns_is_trusted(job, tmp_path):
    job.open_pull_request(FINE, {"a.md": "a"})
    git(job.workspace, "fetch", "--unshallow")
    job.set(GIT_TEST_ASSUME_DIFFERENT_OWNER=1, GIT_CONFIG_GLOBAL=tmp_path / "own", GIT_CONFIG_NOSYSTEM=1)
    assert job.prepare().base == job.base
    assert git(tmp_path, "config", "--global", "--list") == f"safe.directory={job.workspace}"
