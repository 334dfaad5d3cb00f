"""Deciding by experiment whether each green test can fail.

A quick screening clears each test whose check notices a simple spoil. The few that remain are investigated.
"""

from __future__ import annotations

import gc

import pytest

from .bench import Bench
from .channel import Message
from .investigation import Investigation
from .recorder import Recorder
from .screening import screen
from .wires import wire_up


def probe(recorder: Recorder, config: pytest.Config, green: Message) -> None:
    bench = Bench(recorder, config, green)
    bench.report()
    wire_up(recorder.roles)
    gc.freeze()  # Or each fork would copy every page that the collector touches.
    for name in screen(bench):
        bench.report(name, Investigation(bench, name).run())
