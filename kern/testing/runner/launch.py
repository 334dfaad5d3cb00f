"""Starting the project's pytest with kern's agent inside."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path

from kern.codec import encode
from kern.project.scratch import scratch_folder
from kern.testing.excerpts import last_line
from kern.testing.protocol.plans import Orders, Plan, UsageOrders
from kern.testing.runner.copies import copy_project
from kern.testing.runner.guest import Guest
from kern.workers.confinement.scratch import scratch_in

START_SECONDS = 10.0  # Beyond the timeout, for Python and pytest's plugins to load.
_TEARDOWN_SECONDS = 10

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
    usage: UsageOrders | None = None  # For the plugin that notes what each test uses.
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


@contextmanager
def launched(setup: Setup, orders: Orders, stop: threading.Event | None = None) -> Iterator[Guest]:
    """Pytest, with the agent."""
    with (
        scratch_folder("kern-pytest-") as folder,
        start_guest(setup, "testing.agent.main", folder, orders, stop) as guest,
    ):
        yield guest


def start_guest(
    setup: Setup, module: str, folder: str, orders: Orders, stop: threading.Event | None = None
) -> Guest:
    """Calls `main` of that module with the path of its plan. `folder` is a temporary one of its own."""
    home, path = os.path.join(scratch_in(folder), "copy"), os.path.join(folder, "plan.json")
    copy = copy_project(setup.copied, setup.folder, home) if setup.copied else None
    shared = {each.name: getattr(setup, each.name) for each in fields(Plan) if hasattr(setup, each.name)}
    Path(path).write_text(encode(Plan(orders, folder, copy=copy, **shared)), encoding="ascii")
    command = [*setup.command(module, folder), path]
    grace = 0 if setup.is_experiment else _TEARDOWN_SECONDS
    guest = Guest(command, copy or setup.folder, stop or threading.Event(), home if copy else "", grace)
    guest.allowance = setup.timeout + START_SECONDS
    return guest
