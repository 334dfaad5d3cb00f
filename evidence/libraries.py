"""Real libraries, from their source packages, and an interpreter that can run their tests."""

import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

KERN = str(Path(sys.executable).with_name("kern"))
VERSIONS = {
    "toolz": "1.2.0",
    "inflection": "0.6.1",
    "cachetools": "8.0.5",
    "marshmallow": "4.4.0",
    "parse": "1.22.4",
    "tenacity": "9.2.1",
    "python-slugify": "10.0.1",
    "semver": "3.2.2",
    "pluggy": "1.7.0",
    "humanize": "4.17.0",
    "schedule": "1.2.2",
    "itsdangerous": "2.2.0",
    "django-crispy-forms": "2.7",
    "async-lru": "2.5.0",
    "numpy-financial": "1.0.0",
    "blinker": "1.9.0",
    "tinydb": "4.9.0",
    "isodate": "0.7.2",
}
PYTEST = "pytest==9.2.0"
# What a suite imports, and the plugins that its configuration names.
NEEDS = {
    "marshmallow": ["simplejson", "tzdata"],
    "parse": ["pytest-cov"],
    "tenacity": ["tornado", "typeguard"],
    "python-slugify": ["text-unidecode"],
    "semver": ["pytest-cov"],
    "humanize": ["freezegun", "pytest-benchmark", "pytest-codspeed"],
    "schedule": ["pytz"],
    "itsdangerous": ["freezegun"],
    "django-crispy-forms": ["django", "pytest-django", "crispy-bootstrap3", "crispy-bootstrap4"],
    "async-lru": ["pytest-asyncio", "pytest-cov", "pytest-timeout"],
    "numpy-financial": ["numpy"],
    "blinker": ["pytest-asyncio"],
    "tinydb": ["pyyaml"],
}

_CACHE = Path.home() / ".cache" / "kern-evidence"


def interpreter(*requirements: str) -> str:
    """With nothing else installed, so that no plugin slows either side."""
    folder = _CACHE / "-".join(requirements).replace("==", "-")
    python = str(folder / "bin" / "python")
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", "--without-pip", folder], check=True)
        pip = [sys.executable, "-m", "pip", "--python", python]
        subprocess.run([*pip, "install", "--quiet", *requirements], check=True)
        (folder / "ready").touch()
    return python


@contextmanager
def unpacked(library: str) -> Iterator[Path]:
    """A new copy each time."""
    pattern = f"{library.replace('-', '[-_]')}-{VERSIONS[library]}"
    if not any(_CACHE.glob(f"{pattern}.tar.gz")):
        options = ["--quiet", "--no-deps", "--no-binary", library, "--dest", _CACHE]
        pinned = f"{library}=={VERSIONS[library]}"
        subprocess.run([sys.executable, "-m", "pip", "download", *options, pinned], check=True)
    with TemporaryDirectory() as scratch, tarfile.open(next(_CACHE.glob(f"{pattern}.tar.gz"))) as files:
        files.extractall(scratch, filter="data")
        yield next(Path(scratch).glob(pattern))
