import contextlib
import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from kern.frontends.github import measure, pack, prepare, publish
from kern.frontends.github.state import Plan
from tests.support.github import TOKEN, check_out, mock_api, pull_request


@pytest.fixture
def api():
    with mock_api() as server:
        yield server


class Job:
    """The action's steps, in this process, with the variables that a runner would set."""

    def __init__(self, folder, api, patch, capture):
        self.workspace, self.origin, self.api = folder / "workspace", folder / "origin", api
        self._folder, self._patch, self._capture = folder, patch, capture
        self.cache = {}  # A folder for each key, the latest last.
        self.workspace.mkdir()
        patch.chdir(self.workspace)
        for name in [each for each in os.environ if each.startswith("GITHUB_") or "proxy" in each.lower()]:
            patch.delenv(name)
        self.set(PYTEST_DISABLE_PLUGIN_AUTOLOAD=1, PYTHONDONTWRITEBYTECODE=1, GITHUB_SHA="f" * 40)
        self.set(GITHUB_API_URL=api.url, GITHUB_SERVER_URL=api.url, GITHUB_REPOSITORY="owner/project")
        self.set(GITHUB_GRAPHQL_URL=f"{api.url}/graphql")

    def set(self, **variables):
        for name, value in variables.items():
            self._patch.setenv(name, str(value))

    def trigger(self, name, event):
        (self._folder / "event.json").write_text(json.dumps(event))
        self.set(GITHUB_EVENT_NAME=name, GITHUB_EVENT_PATH=self._folder / "event.json")

    def open_pull_request(self, *changes, at_head=False):
        event, merge = pull_request(self.origin, *changes)
        self.base, self.head = (event["pull_request"][each]["sha"] for each in ("base", "head"))
        check_out(self.origin, self.head if at_head else merge, self.workspace, self.api.url)
        self.trigger("pull_request", event)

    def prepare(self, **inputs):
        self.state = Path(tempfile.mkdtemp(dir=self._folder))
        self.set(GITHUB_OUTPUT=self.state / "output", GITHUB_STEP_SUMMARY=self.state / "summary")
        self.set(
            **{f"KERN_ACTION_{name.upper()}": each for name, each in ({"token": TOKEN} | inputs).items()}
        )
        (self.state / "output").touch()
        assert prepare.main(self.state) == 0
        self.keys = self._outputs()
        return Plan.load(self.state)

    def _outputs(self):
        """Of the step that has just ended."""
        found = dict(line.split("=", 1) for line in (self.state / "output").read_text().splitlines())
        (self.state / "output").write_text("")
        return found

    def restore(self):
        prefixes = [self.keys[each] for each in ("key", "this-run", "any-run") if self.keys]
        if found := [key for each in prefixes for key in reversed(self.cache) if key.startswith(each)]:
            shutil.copytree(self.cache[found[0]], self.workspace / self.keys["path"], dirs_exist_ok=True)

    def save(self):
        if self.keys and pack.main(self.state) == 0 and self._outputs():
            saved = shutil.copytree(self.workspace / self.keys["path"], self.state / "saved")
            self.cache.setdefault(self.keys["key"], saved)

    def publish(self):
        code, log = publish.main(self.state), self._capture.readouterr().out
        obeyed = re.sub(r"(?ms)^::stop-commands::(\w+)$.*?^::\1::$", "", log)
        outputs = self._outputs()
        claims = json.loads(Path(outputs["json"]).read_text())["claims"] if "json" in outputs else []
        return SimpleNamespace(
            code=code,
            log=log,
            commands=[line for line in obeyed.splitlines() if "::" in line or "##[" in line],
            summary=(self.state / "summary").read_text(),
            names=[each["name"] for each in claims],
            **outputs,
        )

    def run(self, **inputs):
        self.prepare(**inputs)
        self.restore()
        with contextlib.chdir(self.workspace):
            assert measure.main(self.state) == 0
        self.save()
        return self.publish()


@pytest.fixture
def job(tmp_path, api, monkeypatch, capsys):
    return Job(tmp_path, api, monkeypatch, capsys)
