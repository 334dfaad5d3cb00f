"""A process that holds one revision, and answers in forks of itself, which may die."""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from ...agent.forks import fork

_RESTART, _QUIT = "restart", "quit"
_HAS_QUIT = 97  # As a status.
_exit, _getpid = os._exit, os.getpid  # Bound now, since the project's code may patch them.


class Side:
    """Both ends are inside one experiment, so they may trust each other's pickles."""

    def __init__(self, load: Callable[[], Any]) -> None:
        """`load` runs once, in the new process. It gives an object with `greeting` and `settle_in`."""
        (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        if (process := fork()) == 0:
            try:
                _host(load, their_requests, their_replies)
            finally:
                _exit(0)
        os.close(their_requests)
        os.close(their_replies)
        self._process, self._requests, self._replies = process, requests, os.fdopen(replies, "rb")
        self._is_used = False
        self.greeting = self.reply()

    def request(self, method: str, *arguments: object) -> None:
        self._is_used = True
        _send(self._requests, (method, arguments))

    def reply(self) -> Any:
        """None if the fork died. Another has then taken its place."""
        found = pickle.load(self._replies)
        self._is_used &= found is not None
        return found

    def ask(self, method: str, *arguments: object) -> Any:
        self.request(method, *arguments)
        return self.reply()

    def close(self) -> None:
        with suppress(OSError):
            self.request(_QUIT)
        os.waitpid(self._process, 0)
        os.close(self._requests)
        self._replies.close()


def restart(*sides: Side) -> None:
    """So that the next call owes nothing to earlier ones."""
    used = [each for each in sides if each._is_used]
    for each in used:
        each.request(_RESTART)
    for each in used:
        each.reply()


def _host(load: Callable[[], Any], requests: int, replies: int) -> None:
    service = load()
    _send(replies, service.greeting)
    while True:
        if (worker := fork()) == 0:
            _serve(service, requests, replies)
        if os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1]) == _HAS_QUIT:
            return
        _send(replies, None)


def _serve(service: Any, requests: int, replies: int) -> NoReturn:
    status = _HAS_QUIT
    try:
        stream, process = os.fdopen(requests, "rb"), _getpid()
        service.settle_in()
        while (request := pickle.load(stream))[0] != _QUIT:
            status = 0
            if request[0] == _RESTART:
                break
            found = getattr(service, request[0])(*request[1])
            if _getpid() != process:  # The call forked.
                break
            _send(replies, found)
            status = _HAS_QUIT
    finally:
        _exit(status)


def _send(descriptor: int, message: object) -> None:
    data = pickle.dumps(message)
    while data:
        data = data[os.write(descriptor, data) :]
