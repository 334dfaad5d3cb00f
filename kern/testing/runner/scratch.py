"""A temporary folder that goes however kern ends."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

# Its input closes even after `kill -9`. The pause lets the processes that write there be killed first.
_SWEEPER = 'read never; sleep 1; rm -rf -- "$0"'


@contextmanager
def scratch_folder(prefix: str) -> Iterator[str]:
    folder = tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)
    with subprocess.Popen(
        ["/bin/sh", "-c", _SWEEPER, folder.name],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as sweeper:
        try:
            yield folder.name
        finally:
            folder.cleanup()
            sweeper.kill()
