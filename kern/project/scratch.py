"""A temporary folder that goes however kern ends."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

# Its input closes even after `kill -9`. The pause lets the processes that write there be killed first.
# Python's own clean-up would change the mode of what a link leads to (before 3.11.8 and 3.12.1).
_SWEEPER = r"""
trap "" HUP INT TERM
read -r done || command -p sleep 1
command -p rm -rf -- "$0" && exit
command -p find "$0" -type d ! -perm -700 -exec /bin/chmod u+rwx {} \;
command -p rm -rf -- "$0"
"""


@contextmanager
def scratch_folder(prefix: str) -> Iterator[str]:
    """The sweeper starts first, so that the folder is never without one."""
    folder = os.path.abspath(os.path.join(tempfile.gettempdir(), prefix + os.urandom(6).hex()))
    with subprocess.Popen(
        ["/bin/sh", "-c", _SWEEPER, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as sweeper:
        try:
            os.mkdir(folder, 0o700)
        except OSError:
            sweeper.kill()  # Whatever has that name is not kern's.
            raise
        try:
            yield folder
        finally:
            sweeper.communicate(b"\n")
