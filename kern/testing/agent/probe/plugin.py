"""Deciding by experiment whether each green test can fail.

A quick screening clears each test whose check notices a simple spoil. The few that remain are investigated.
"""

from __future__ import annotations

import gc

import pytest

from ....workers.confinement.entry import Experiment
from ..channel import Message
from ..record.recorder import Recorder
from ..statements import statements_in
from .bench import Bench
from .investigation import Investigation
from .screening import screen
from .wires import wire_up


def prepare(recorder: Recorder) -> None:
    """All that can be done while the real run goes on, and once for every fork."""
    gc.disable()
    wire_up(recorder.roles)
    for file in {str(item.path) for item in recorder.items.values() if item.path.suffix == ".py"}:
        statements_in(file)
    gc.freeze()
    gc.enable()


def probe(recorder: Recorder, config: pytest.Config, green: Message, experiment: Experiment) -> None:
    bench = Bench(recorder, config, green, experiment)
    bench.report()
    gc.freeze()  # Or each fork would copy every page that the collector touches.
    # Screening takes for granted that a test passes here as it did in the real run.
    is_like_the_real_run = not experiment.has_diverged and not recorder.plan["original"]
    for name in screen(bench) if is_like_the_real_run else green:
        bench.report(name, Investigation(bench, name).run())
