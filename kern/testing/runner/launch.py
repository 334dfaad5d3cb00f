"""Starting the project's pytest with kern's agent inside."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from kern.project.scratch import scratch_folder
from kern.testing.excerpts import last_line
from kern.testing.runner.copies import copy_project
from kern.workers.confinement.scratch import scratch_in
from kern.workers.guest import Guest, Message

START_SECONDS = 10.0  # Beyond the timeout, for Python and pytest's plugins to load.

# By path and under a name of its own, so that the project's interpreter sees nothing else of kern's.
_BOOT = """import os, sys
if sys.version_info < (3, 9): sys.exit("kern needs Python 3.9 or later to run tests")
sys.path[:] = [each for each in sys.path if each]
if sys.pycache_prefix: os.environ["PYTHONPYCACHEPREFIX"] = sys.pycache_prefix
for folder in ("", "/testing", "/workers"):
    name = "_kern" + folder.replace("/", ".")
    package = sys.modules[name] = type(sys)(name)
    package.__path__ = [sys.argv[1] + folder]
__import__("_kern." + sys.argv[2], fromlist=["main"]).main(*sys.argv[3:])"""


@dataclass(frozen=True, kw_only=True)
class Setup:
    python: str
    folder: str
    arguments: tuple[str, ...]
    sources: tuple[str, ...]
    timeout: float
    memory: int
    jobs: int
    probe: bool = False
    reach: bool = False  # Whether to trace the code that each test runs.
    needs_lines: bool = False  # Else the functions that ran will do.
    usage: dict[str, object] | None = None  # Orders for the plugin that notes what each test uses.
    progress: Callable[[str], None] | None = None
    has_stale_bytecode: bool = False  # Which could not be removed.
    is_confined: bool = True  # Whether experiments are.
    obstacle: str = ""  # Why no experiment may be run: confinement does not hold here.
    is_experiment: bool = False  # The whole process is one. Else only the probe is.
    copied: str | None = None  # For an experiment: a folder, whose copy takes the place of `folder`.

    def announce(self, stage: str) -> None:
        if self.progress:
            self.progress(stage)

    def command(self, module: str, folder: str) -> list[str]:
        python = _confining(self.python, folder) if self.is_experiment and self.is_confined else [self.python]
        options = ["-X", f"pycache_prefix={os.devnull}"] if self.has_stale_bytecode else []
        return [*python, *options, *_booting(module)]


def _booting(module: str) -> list[str]:
    """Python's arguments to call `main` of one of kern's modules with the arguments that follow."""
    return ["-c", _BOOT, str(Path(__file__).parents[2]), module]


def _confining(python: str, folder: str) -> list[str]:
    """A command that runs nothing of the project's, until it is confined and given Python's arguments."""
    return [python, "-I", "-S", *_booting("workers.confinement.entry"), folder]


def confinement_obstacle(python: str) -> str:
    """Why this interpreter cannot be confined here. Empty if its self-test passes."""
    if sys.platform != "linux":
        return "that needs Linux"
    with scratch_folder("kern-self-test-") as folder:
        command = _confining(python, folder)
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
        except (OSError, subprocess.TimeoutExpired):
            return "the self-test did not run to its end"
    return (
        (last_line(done.stderr.decode(errors="replace")) or "the self-test died") if done.returncode else ""
    )


class _GuestInCopy(Guest):
    """Its messages name the project's own files."""

    def __init__(self, command: list[str], copy: str, stop: threading.Event, home: str) -> None:
        super().__init__(command, copy, stop)
        self._home = json.dumps(home)[1:-1]

    def messages(self) -> Iterator[Message]:
        return (json.loads(json.dumps(each).replace(self._home, "")) for each in super().messages())


@contextmanager
def launched(setup: Setup, stop: threading.Event, **orders: object) -> Iterator[Guest]:
    plan = {"shard": (0, 1), "done": [], "unprobed": {}, "fatal_collectors": [], "fatal_fixtures": []}
    with (
        scratch_folder("kern-pytest-") as folder,
        start_guest(setup, "testing.agent.main", folder, stop, plan | orders) as guest,
    ):
        guest.deadline = time.monotonic() + setup.timeout + START_SECONDS
        yield guest


def start_guest(setup: Setup, module: str, folder: str, stop: threading.Event, orders: Message) -> Guest:
    """Calls `main` of that module with the path of its plan. `folder` is a temporary one of its own."""
    shared = ("arguments", "sources", "timeout", "memory", "probe", "reach", "needs_lines", "usage")
    plan = {name: getattr(setup, name) for name in (*shared, "is_confined", "is_experiment")}
    home, path = os.path.join(scratch_in(folder), "copy"), os.path.join(folder, "plan.json")
    copy = setup.copied and copy_project(setup.copied, setup.folder, home)
    plan |= {"temporary": folder, "original": copy and setup.folder, **orders}
    Path(path).write_text(json.dumps(plan), encoding="ascii")
    command = [*setup.command(module, folder), path]
    return _GuestInCopy(command, copy, stop, home) if copy else Guest(command, setup.folder, stop)
