"""Finding the file that configures a project, and placing its errors in it."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from kern.logic.limits import MAX_FILE_BYTES
from kern.project.configuration import Configuration, ConfigurationError, read_configuration
from kern.project.errors import ContractError, UsageError
from kern.project.sources import Input, Source, line_of, read_file


def find_configuration(root: Path, given: Input | None) -> tuple[Configuration, Source]:
    """With where it came from. Raises `UsageError`."""
    if given is None:
        names = [name for name in ("kern.toml", "pyproject.toml") if (root / name).exists()]
        sources = [Source(read_file(root / name, MAX_FILE_BYTES), name) for name in names]
    else:
        sources = [
            given if isinstance(given, Source) else Source(read_file(given, MAX_FILE_BYTES), str(given))
        ]
    found = []
    for each in sources:
        source = Source(io.StringIO(each.text.removeprefix("\ufeff"), newline=None).read(), each.name)
        with located_in(source):
            if read := read_configuration(source.text, source.name.endswith("pyproject.toml")):
                found.append((replace(read, file=os.path.basename(source.name)), source))
    if len(found) > 1:
        raise UsageError("kern.toml and [tool.kern] in pyproject.toml both configure kern; keep one")
    return found[0] if found else (Configuration(), Source("", "kern.toml"))


@contextmanager
def located_in(source: Source) -> Iterator[None]:
    try:
        yield
    except ConfigurationError as problem:
        text = line_of(source, problem.line)
        raise ContractError(str(problem), source.name, problem.line, problem.column, text) from None
