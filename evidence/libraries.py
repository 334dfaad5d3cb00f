"""Real libraries, from their source packages, and an interpreter that can run their tests."""

import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

KERN = str(Path(sys.executable).with_name("kern"))
VERSIONS = {"toolz": "1.2.0", "inflection": "0.6.1", "cachetools": "8.0.5"}
PYTEST = "pytest==9.2.0"

_CACHE = Path.home() / ".cache" / "kern-evidence"


def interpreter(*requirements: str) -> str:
    """With nothing else installed, so that no plugin slows either side."""
    folder = _CACHE / "-".join(requirements).replace("==", "-")
    python = str(folder / "bin" / "python")
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        (folder / "ready").touch()
    return python


@contextmanager
def unpacked(library: str) -> Iterator[Path]:
    """A new copy each time."""
    name = f"{library}-{VERSIONS[library]}"
    if not (archive := _CACHE / f"{name}.tar.gz").exists():
        options = ["--quiet", "--no-deps", "--no-binary", library, "--dest", _CACHE]
        pinned = f"{library}=={VERSIONS[library]}"
        subprocess.run([sys.executable, "-m", "pip", "download", *options, pinned], check=True)
    with TemporaryDirectory() as scratch, tarfile.open(archive) as files:
        files.extractall(scratch, filter="data")
        yield Path(scratch, name)
