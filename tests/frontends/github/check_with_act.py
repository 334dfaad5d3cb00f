"""The real action under act. Run by .ci/check-action, in a network namespace that has only loopback."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.github import (
    AWKWARD,
    BANK,
    BASIC,
    CONTRACTS,
    FLAKY,
    TOKEN,
    WITHHELD_TEST,
    check_out,
    mock_api,
    pull_request,
)
from tests.support.projects import write

ROOT = Path(__file__).parents[3]
SHADOWS = {
    f"{name}.py": "raise SystemExit('the workspace was imported')\n"
    for name in ("kern/__init__", "click", "pip", "venv", "hatchling")
}
TALKER = f"""
    import os

    def test_talks():
        message = {AWKWARD!r} + "\\n::set-output name=verdict::T\\n##[error]forged\\n::error::forged"
        print(message)
        os.write(2, message.encode())
        assert not message, message
"""
HANGS = "import time\n\ndef test_hangs():\n    time.sleep(600)\n"
PROJECTS = {
    "withheld": {"test_withheld.py": WITHHELD_TEST},
    "talks": {
        "test_talks.py": TALKER,
        "kern.toml": '[[waivers]]\nclaim = "*"\nreason = "x"\nverdicts = ["F"]\n',
    },
    "hangs": {"test_hangs.py": HANGS},
    "hung-before": {"test_hangs.py": f"# A comment.\n{HANGS}"},
    "flaky": {"test_flaky.py": FLAKY},
    "vacuous-test": {"test_bank.py": BANK["test_bank.py"].replace("assert fee(50) == 5", "fee(50)")},
}
SLOW = {"working-directory": "hung-before", "timeout": "2"}
# Stand-ins for actions/cache, which act would have to download. They keep each entry in a folder.
CACHE = {
    "restore": """while read -r prefix; do
        found=$(ls -t "$STORE" | grep "^${prefix:-none}" | head -n 1) || continue
        cp -a "$STORE/$found/." "$GIVEN_PATH"; break
    done <<<"$GIVEN_KEY"$'\\n'"$GIVEN_RESTORE_KEYS\"""",
    "save": 'mkdir "$STORE/$GIVEN_KEY" && cp -r "$GIVEN_PATH/." "$STORE/$GIVEN_KEY"',
}
# Each use of the action: its inputs, then the verdict, the check run's conclusion and the step's outcome.
USES = {
    "proved": ({"contract": f"formal/{AWKWARD}.smt2\nformal/T.*\n"}, "T", "success", "success"),
    "refuted": ({"contract": f"formal/F {AWKWARD}.smt2"}, "F", "failure", "failure"),
    "conflict": ({"contract": "formal/B.smt2"}, "B", "failure", "failure"),
    "vacuous": ({"contract": "formal/vacuous.smt2"}, "N", "failure", "failure"),
    "ill-formed": ({"contract": "formal/ill-formed.smt2"}, "", "failure", "failure"),
    "wrong-input": ({"on-inconclusive": f"x\n{AWKWARD}\n::error::forged"}, "", "failure", "failure"),
    "withheld": ({"working-directory": "withheld"}, "T", "success", "success"),
    "talks": ({"working-directory": "talks"}, "F", "failure", "failure"),
    "vacuous-test": ({"working-directory": "vacuous-test"}, "N", "failure", "failure"),
    "hangs": (SLOW | {"working-directory": "hangs"}, "N", "failure", "failure"),
    "flaky": ({"working-directory": "flaky"}, "F", "failure", "failure"),
    "inconclusive": (SLOW, "N", "neutral", "success"),
    "inconclusive-fails": (SLOW | {"on-inconclusive": "fail"}, "N", "failure", "failure"),
}


def workflow(kept, uses):
    # act's stand-in for actions/checkout leaves .git out.
    steps = [{"run": f"cp -a {kept.parent}/workspace/. ."}]
    for name, (inputs, *_) in uses.items():
        given = {"python": sys.executable, "check-name": f"{name} {AWKWARD}"} | inputs
        steps.append({"id": name, "uses": "owner/kern@v1", "with": given, "continue-on-error": True})
    keep = f'echo "$STEPS" > {kept}/steps.json; cp .git/config {kept}/git; find . -name ran > {kept}/ran'
    steps.append({"env": {"STEPS": "${{ toJSON(steps) }}"}, "run": keep})
    variables = {
        "PYTHONPATH": "${{ github.workspace }}",
        "RELEASE_TOKEN": "${{ secrets.GITHUB_TOKEN }}",
        "PROJECT_SETTING": "kept",
        "ATTEMPT": "${{ github.run_attempt }}",
    }
    job = {"runs-on": "ubuntu-latest", "env": variables, "steps": steps}
    job["strategy"] = {"matrix": {"leg": ["only"]}}
    return json.dumps({"on": "pull_request", "jobs": {"kern": job}})


def project():
    base = {f"{folder}/{name}": text for folder in PROJECTS for name, text in BANK.items()}
    base["hung-before/test_hangs.py"] = HANGS
    change = {f"{folder}/{name}": text for folder, files in PROJECTS.items() for name, text in files.items()}
    change |= {f"formal/{name}.smt2": text for name, text in CONTRACTS.items()}
    change |= {f"formal/{AWKWARD}.smt2": CONTRACTS["T"], f"formal/F {AWKWARD}.smt2": CONTRACTS["F"]}
    return base, change | SHADOWS


def cache_stand_ins(folder, store):
    """The options that make act use them."""
    store.mkdir()
    for name, script in CACHE.items():
        inputs = {each: {"description": each} for each in ("path", "key", "restore-keys")}
        given = {f"GIVEN_{each.upper().replace('-', '_')}": f"${{{{ inputs.{each} }}}}" for each in inputs}
        step = {"shell": "bash", "run": script, "env": given | {"STORE": str(store)}}
        action = {"name": name, "inputs": inputs, "runs": {"using": "composite", "steps": [step]}}
        write(folder, {f"{name}/action.yml": json.dumps(action)})
    [version] = set(re.findall(r"actions/cache/\w+@(\w+)", (ROOT / "action.yml").read_text()))
    return "--local-repository", f"actions/cache@{version}={folder}"


def old_python(folder):
    """A `python3` that fails the version check, with a later one beside it as runners have."""
    folder.mkdir()
    (folder / "python3").write_text("#!/bin/sh\nexit 1\n")
    (folder / "python3").chmod(0o755)
    (folder / f"python3.{sys.version_info.minor}").symlink_to(os.path.realpath(sys.executable))
    return folder


@pytest.fixture(scope="module")
def attempt(tmp_path_factory):
    """Runs one attempt of the workflow, with these uses of the action."""
    assert [name for _, name in socket.if_nameindex() if is_up(name)] == ["lo"], "use .ci/check-action"
    folder = tmp_path_factory.mktemp("act")
    shutil.copytree(ROOT / "kern", folder / "action/kern", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("action.yml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder / "action")
    event, merge = pull_request(folder / "origin", *project())
    (folder / "event.json").write_text(json.dumps(event))
    cache = cache_stand_ins(folder / "cache", folder / "store")
    variables = {name: each for name, each in os.environ.items() if name.startswith("PIP_")} | {
        "PATH": f"{old_python(folder / 'bin')}:{os.environ['PATH']}",
        "HOME": str(folder),
        "ACT_DISABLE_VERSION_CHECK": "1",
    }

    def run(number, uses):
        (kept := folder / f"attempt-{number}").mkdir()
        (kept / "workflow.yml").write_text(workflow(kept, uses))
        command = [
            *("act", "pull_request", "--json", "-W", kept / "workflow.yml", "-e", folder / "event.json"),
            *("-P", "ubuntu-latest=-self-hosted", "--action-offline-mode", "--container-daemon-socket", "-"),
            *("--no-cache-server", "--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"),
            *("--local-repository", f"owner/kern@v1={folder}/action", "-s", f"GITHUB_TOKEN={TOKEN}"),
            *("--env", f"GITHUB_GRAPHQL_URL={api.url}/graphql"),
            *("--env", f"GITHUB_API_URL={api.url}", "--env", "GITHUB_REPOSITORY=owner/project"),
            *("--env", f"GITHUB_RUN_ATTEMPT={number}", *cache),
        ]
        start = len(api.posted)
        done = subprocess.run(
            command, cwd=folder / "workspace", env=variables, capture_output=True, text=True
        )
        (kept / "act.log").write_text(done.stdout + done.stderr)
        assert done.returncode == 0, f"see {kept}/act.log"
        log = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        head = event["pull_request"]["head"]["sha"]
        return {"folder": kept, "log": log, "checks": api.posted[start:], "head": head}

    with mock_api() as api:
        check_out(folder / "origin", merge, folder / "workspace", api.url)
        yield run


@pytest.fixture(scope="module")
def run(attempt):
    return attempt(1, USES)


def is_up(interface):
    return "UP" in subprocess.check_output(["ip", "-brief", "link", "show", interface], text=True)


def obeyed(run, use):
    """The annotations that act took as commands."""
    entries = (each for each in run["log"] if each.get("stepID", [""])[0] == use)
    return [each for each in entries if each.get("command") in ("error", "warning", "notice")]


@pytest.mark.parametrize("use", USES)
def test_each_use(run, use):
    step = json.loads((run["folder"] / "steps.json").read_text())[use]
    [check] = [each for each in run["checks"] if each["name"] == f"{use} {AWKWARD}"]
    found = step["outputs"]["verdict"], check["conclusion"], step["outcome"]
    assert found == USES[use][1:], check["output"]["summary"]
    assert (check["head_sha"], check["authorization"]) == (run["head"], f"Bearer {TOKEN}")


def test_inputs_arrive_whole_and_nothing_in_them_runs(run):
    steps = json.loads((run["folder"] / "steps.json").read_text())
    assert json.loads(steps["proved"]["outputs"]["counts"]) == {"proved": 2}
    assert any("test_nothing_is_inherited` | passed" in each["output"]["summary"] for each in run["checks"])
    assert (run["folder"] / "ran").read_text() == ""


def test_an_annotation_names_an_awkward_file(run):
    [annotation] = obeyed(run, "refuted")
    assert (annotation["kvPairs"]["file"], annotation["kvPairs"]["line"]) == (f"formal/F {AWKWARD}.smt2", "2")
    assert annotation["arg"].endswith("\ncounterexample: x = 7")


def test_what_a_test_prints_is_shown_and_not_obeyed(run):
    assert [each["command"] for each in obeyed(run, "talks")] == ["error", "notice"]
    assert [each["command"] for each in obeyed(run, "wrong-input")] == ["error"]
    assert any("::error::forged" in each["msg"] for each in run["log"])


def test_later_steps_have_the_checkouts_credential_again(run):
    assert BASIC in (run["folder"] / "git").read_text()


def test_a_second_attempt_remembers_the_failure_and_says_what_it_could_not_restore(run, attempt):
    again = attempt(2, {"flaky": USES["flaky"], "never-saved": USES["flaky"]})
    steps = json.loads((again["folder"] / "steps.json").read_text())
    assert [steps[each]["outputs"]["verdict"] for each in ("flaky", "never-saved")] == ["B", "N"]
    assert "no ledger was restored from attempt 1" in again["checks"][1]["output"]["summary"]
