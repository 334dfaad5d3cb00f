"""What to paste into GitHub's and an MCP client's configuration, to have them gate this project."""

import json
import shlex
import subprocess
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

from kern.project import git

_WORKFLOW = """\
on: [pull_request, merge_group]
permissions:
  contents: read
  checks: write
  pull-requests: read
jobs:
  kern:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "{version}"
      - run: {install}{run_in}
      - uses: OWNER/kern@REF
        with:
          on-inconclusive: fail{gate_in}
"""
_VERSION = "import sys; print(*sys.version_info[:2], sep='.')"
_TESTING_NAMES = ("test", "tests", "testing", "dev")


def workflow(root: Path, python: str) -> str:
    version = subprocess.run([python, "-I", "-S", "-c", _VERSION], capture_output=True, text=True).stdout
    folder = ""
    with suppress(git.GitError):
        folder = git.rev_parse(str(root), "--show-prefix").rstrip("/")
    place = f"working-directory: {json.dumps(folder)}"
    return _WORKFLOW.format(
        version=version.strip(),
        install=shlex.join(["pip", "install", *_requirements(root), "pytest", "hypothesis"]),
        run_in=f"\n        {place}" if folder else "",
        gate_in=f"\n          {place}" if folder else "",
    )


def _requirements(root: Path) -> list[str]:
    """Pip's arguments for the project and, by the usual names, for what its tests need."""
    path = root / "pyproject.toml"
    settings = tomllib.loads(path.read_text("utf-8-sig")) if path.is_file() else {}
    extras, groups = (
        settings.get("project", {}).get("optional-dependencies", {}),
        settings.get("dependency-groups", {}),
    )
    words = []
    if settings.keys() & {"project", "build-system"} or (root / "setup.py").is_file():
        words += ["-e", next((f".[{each}]" for each in _TESTING_NAMES if each in extras), ".")]
    words += next((["--group", each] for each in _TESTING_NAMES if each in groups), [])
    files = ["requirements.txt", *(f"requirements-{each}.txt" for each in _TESTING_NAMES)]
    return words + [word for each in files if (root / each).is_file() for word in ("-r", each)]


def mcp_servers(root: Path) -> str:
    """With -P, no module in the client's working folder is taken for one of kern's."""
    server = {"command": sys.executable, "args": ["-P", "-m", "kern", "mcp", "--root", str(root)]}
    return json.dumps({"mcpServers": {"kern": server}})
