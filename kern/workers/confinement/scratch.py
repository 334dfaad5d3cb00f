"""The one folder that an experiment may write to."""

import os
import sys
from contextlib import suppress


def scratch_in(folder: str) -> str:
    """`folder` is the temporary one that kern makes for a process."""
    return os.path.join(os.path.realpath(folder), "scratch")


def use_scratch(folder: str) -> str:
    """Sends the temporary files of this process and its children there."""
    temporary = os.path.join(scratch_in(folder), "tmp")
    for each in (scratch_in(folder), temporary):  # Never `folder`, which may have been swept away.
        with suppress(FileExistsError):
            os.mkdir(each)
    os.environ.update(dict.fromkeys(["TMPDIR", "TEMP", "TMP"], temporary), PYTHONDONTWRITEBYTECODE="1")
    sys.dont_write_bytecode = True
    if tempfile := sys.modules.get("tempfile"):  # Importing it would slow the self-test down.
        vars(tempfile)["tempdir"] = None
    return scratch_in(folder)
