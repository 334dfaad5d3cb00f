"""What the stages of probing share: running a green test again, and reporting on it."""

from __future__ import annotations

import pytest

from ....workers.confinement.entry import Experiment
from ..channel import Message, send
from ..record.recorder import Recorder
from ..replay import Replay
from .spoils import Spoiler
from .wires import Wire

GRACE_SECONDS = 2.0  # For fixtures to be torn down after a cut-off.


class Bench:
    def __init__(
        self, recorder: Recorder, config: pytest.Config, green: Message, experiment: Experiment
    ) -> None:
        self._channel = recorder.channel
        self.roles = recorder.roles
        self.items = recorder.items
        self.green = green
        self.timeout: float = recorder.plan["timeout"]
        self.replay = Replay(recorder, config, experiment)
        # Any test may be the first in its fork, and so pay for the fixtures that tests share.
        self.setup_seconds: float = max(each["setup_seconds"] for each in green.values())

    def run(self, name: str, following: str | None, seconds: float, spoiler: Spoiler | None) -> list[Message]:
        item, seed = self.items[name], self.green[name]["seed"]
        with Wire.tapped(spoiler):
            return self.replay.run(item, self.items.get(following or ""), min(seconds, self.timeout), seed)

    def report(self, name: str | None = None, finding: Message | None = None) -> None:
        """With no finding, only a sign of life."""
        event = {"event": "probed", "id": name, **finding} if finding else {"event": "probing"}
        send(self._channel, {**event, "allow": 3 * (self.timeout + GRACE_SECONDS)})


def noticed(spoil: str, functions: list[str], check: Message) -> Message:
    place = next(iter(check["test_lines"][-1:]), None)
    return {"finding": "noticed", "spoil": spoil, "functions": functions, "check": place}
