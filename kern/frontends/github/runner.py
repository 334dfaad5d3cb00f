"""What the runner lacks. It is looked at before any test runs, since a test can raise any error."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from typing import NamedTuple

from kern.testing.runner.launch import START_SECONDS
from kern.testing.runner.supervisor import WHOLE_RUN
from kern.verdict.evidence import Evidence

_LEAST_FREE_BYTES = 64 << 20
_DISK_ERRORS = ("the disk is full", "No space left on device")
_NOT_FOUND = 42
# Looks wherever the real run would, and imports nothing from there. So a pytest.py that fails is found.
_FIND_PYTEST = f"""import importlib.util, site, sys
sys.path += [*sys.argv[1:], site.getusersitepackages()]
sys.exit(0 if importlib.util.find_spec("pytest") else {_NOT_FOUND})"""


class Runner(NamedTuple):
    is_disk_full: bool = False
    lacks_pytest: bool = False

    def explains_by_disk(self, evidence: Evidence) -> bool:
        return self.is_disk_full and any(each in evidence.message for each in _DISK_ERRORS)

    def explains_by_pytest(self, evidence: Evidence) -> bool:
        return self.lacks_pytest and evidence.part == WHOLE_RUN and "cannot import pytest" in evidence.message


def is_disk_full(folder: str) -> bool:
    return any(shutil.disk_usage(each).free < _LEAST_FREE_BYTES for each in (folder, tempfile.gettempdir()))


def lacks_pytest(python: str, folder: str) -> bool:
    paths = [".", "src", *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    with suppress(OSError, subprocess.TimeoutExpired):
        command = [python, "-I", "-c", _FIND_PYTEST, *paths]
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=START_SECONDS)
        return done.returncode == _NOT_FOUND
    return False
