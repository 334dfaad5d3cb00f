"""Run by .ci/check-reports, which puts pre-commit, zsh and fish on the PATH."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.github import CONTRACTS, committed, git
from tests.support.projects import write

ROOT = Path(__file__).parents[2]
# What each shell is given after the manual's line, to print what it would offer for `kern pro`.
ASKING = {
    "bash": 'COMP_WORDS=(kern pro) COMP_CWORD=1; _kern_completion kern; echo "${COMPREPLY[@]}"',
    "zsh": "_describe() { print -l ${(P)3} }; words=(kern pro) CURRENT=2; $_comps[kern]",
    "fish": "complete --do-complete 'kern pro'",
}


@pytest.mark.parametrize("shell", ASKING)
def test_the_manuals_line_sets_up_completion(shell, tmp_path):
    [line] = re.findall(
        rf"^(.*_KERN_COMPLETE={shell}_source.*?) +#", (ROOT / "docs/reference/commands.md").read_text(), re.M
    )
    before = "autoload -U compinit; compinit -u -D" * (shell == "zsh")
    variables = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    command = [shell, "-c", "\n".join([before, line, ASKING[shell]])]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert re.fullmatch(r"prove\b.*\n", done.stdout), done.stderr


def test_pre_commit_installs_the_hook_and_proves_what_is_staged(tmp_path):
    shutil.copytree(ROOT / "kern", tmp_path / "hook/kern", ignore=shutil.ignore_patterns("__pycache__"))
    for name in (".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path / "hook")
    git(tmp_path / "hook", "init")
    hooks = [{"id": "kern-prove", "args": ["--timeout", "30"]}]
    repository = {"repo": str(tmp_path / "hook"), "rev": committed(tmp_path / "hook", {}), "hooks": hooks}
    project = write(tmp_path / "project", {".pre-commit-config.yaml": json.dumps({"repos": [repository]})})
    git(project, "init")

    def staging(files):
        git(write(project, files), "add", "--all")
        done = subprocess.run(["pre-commit", "run", "--verbose"], cwd=project, capture_output=True, text=True)
        return done.returncode, done.stdout

    code, said = staging({"click.py": "raise SystemExit('no markers, and never imported')\n"})
    assert (code, "Passed" in said) == (0, True), said
    code, said = staging({"spec.smt2": CONTRACTS["T"]})
    assert (code, "1 proved" in said) == (0, True), said
    code, said = staging({"bank.py": (ROOT / "examples/bank/1-lost-guard/bank.py").read_text()})
    assert (code, "1 proved, 1 refuted" in said) == (1, True), said
