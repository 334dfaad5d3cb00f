"""Starting the project's pytest with kern's agent inside."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from kern.testing.scratch import scratch_folder
from kern.workers.guest import Guest

START_SECONDS = 10.0  # Beyond the timeout, for Python and pytest's plugins to load.

_AGENT = os.path.join(os.path.dirname(__file__), "agent")
# By path and under a name of its own, so that the project's interpreter sees nothing else of kern's.
_BOOT = """import sys
if sys.version_info < (3, 9): sys.exit("kern needs Python 3.9 or later to run tests")
sys.path[:] = [each for each in sys.path if each]
package = sys.modules["_kern_agent"] = type(sys)("_kern_agent")
package.__path__ = [sys.argv[1]]
from _kern_agent.main import main
main(sys.argv[2], int(sys.argv[3]))"""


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
    usage: dict[str, object] | None = None  # Orders for the plugin that notes what each test uses.
    progress: Callable[[str], None] | None = None
    started: float = field(default_factory=time.time)

    def announce(self, stage: str) -> None:
        if self.progress:
            self.progress(stage)


@contextmanager
def launched(setup: Setup, stop: threading.Event, **orders: object) -> Iterator[Guest]:
    shared = ("arguments", "sources", "timeout", "memory", "probe", "reach", "usage", "started")
    plan = {name: getattr(setup, name) for name in shared}
    plan |= {"shard": (0, 1), "done": [], "unprobed": {}, "fatal_collectors": [], "fatal_fixtures": []}
    with scratch_folder("kern-pytest-") as scratch:
        path = os.path.join(scratch, "plan.json")
        with open(path, "w", encoding="ascii") as stream:
            stream.write(json.dumps({**plan, "scratch": scratch, **orders}))
        with Guest([setup.python, "-c", _BOOT, _AGENT, path], setup.folder, stop) as guest:
            guest.deadline = time.monotonic() + setup.timeout + START_SECONDS
            yield guest
