"""Sending messages to the process that waits for them, a line at a time."""

import os
from contextlib import suppress

from ...codec import encode
from ..protocol.events import NewVariables

# Bound now, since tests patch these.
_write, _getpid, _exit, _environment = os.write, os.getpid, os._exit, os.environ


class Channel:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self._process = _getpid()
        self._variables = dict(_environment)

    def is_in_a_fork(self) -> bool:
        return _getpid() != self._process

    def send(self, *messages: object) -> None:
        """If a test forked and its child ran on into kern's code, this ends the child."""
        if self.is_in_a_fork():
            _exit(0)
        self.send_from_any_process(*messages)

    def send_from_any_process(self, *messages: object) -> None:
        data = "".join(f"{encode(each)}\n" for each in messages).encode()
        with suppress(BrokenPipeError):  # kern was ended, and fixtures have yet to be torn down.
            while data:
                data = data[_write(self.descriptor, data) :]

    def new_variables(self) -> NewVariables:
        """To be sent before any text that may hold a secret."""
        new = {name: value for name, value in _environment.items() if self._variables.get(name) != value}
        new.pop("PYTEST_CURRENT_TEST", None)
        self._variables.update(new)
        return NewVariables(new)
