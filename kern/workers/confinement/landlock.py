"""Landlock keeps contents and names as they are. It cannot see modes, owners, times or most sockets."""

from __future__ import annotations

import os
import struct

from .kernel import call

OLDEST_VERSION = 2  # Linux 5.19. Before it, no file could move between two folders of the scratch.
SINKS = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")

_WRITE_FILE, _REMOVE, _REFER, _TRUNCATE = 1 << 1, 3 << 4, 1 << 13, 1 << 14
_MAKE_DEVICE, _MAKE_ANYTHING = 1 << 6 | 1 << 11, 0x7F << 6
_SCOPE_SOCKETS_AND_SIGNALS = 3
_ASK_VERSION, _PATH_BENEATH = 1, 1


def version() -> int:
    """0 if this kernel has no Landlock, or has it turned off."""
    try:
        return call("landlock_create_ruleset", None, 0, _ASK_VERSION)
    except OSError:
        return 0


def restrict(scratch: str) -> None:
    """For good, and for all that this thread starts. Seccomp covers what an older version lacks."""
    known = version()
    to_files = _WRITE_FILE | (_TRUNCATE if known >= 3 else 0)
    changes = to_files | _REMOVE | _MAKE_ANYTHING | _REFER
    attributes = struct.pack("QQQ", changes, 0, _SCOPE_SOCKETS_AND_SIGNALS if known >= 6 else 0)
    ruleset = call("landlock_create_ruleset", attributes, len(attributes), 0)
    allowed = {scratch: changes & ~_MAKE_DEVICE, **dict.fromkeys(filter(os.path.exists, SINKS), to_files)}
    for path, rights in allowed.items():
        descriptor = os.open(path, os.O_PATH)
        call("landlock_add_rule", ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
        os.close(descriptor)
    call("landlock_restrict_self", ruleset, 0)
    os.close(ruleset)
