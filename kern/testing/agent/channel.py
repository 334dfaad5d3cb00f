"""Sending plain data to the process that waits for it, a line at a time."""

import json
import os
from typing import Any

Message = dict[str, Any]

# Bound now, since tests patch these.
_encode, _write = json.JSONEncoder().encode, os.write


def send(descriptor: int, message: Message) -> None:
    data = _encode(message).encode() + b"\n"
    while data:
        data = data[_write(descriptor, data) :]
