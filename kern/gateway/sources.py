"""Finding and reading the files that a call names."""

import io
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from kern.gateway.errors import ContractError, UsageError
from kern.logic.limits import MAX_FILE_BYTES


@dataclass(frozen=True)
class Source:
    """A contract given as text. `name` stands where a path would, in claims and errors."""

    text: str
    name: str = "<text>"


PathLike = str | os.PathLike[str]
Input = PathLike | Source


def expand(inputs: Iterable[Input]) -> list[Path | Source]:
    """Each contract once, with folders replaced by the .smt2 files in and below them."""
    found: dict[object, Path | Source] = {}
    for each in inputs:
        if isinstance(each, Source):
            found[each] = each
            continue
        if not os.path.exists(each):
            hint = (
                "; give a contract's text as kern.Source(text)"
                if "(" in str(each) and ")" in str(each)
                else ""
            )
            raise UsageError(f"{str(each)[:200]}: no such file or folder{hint}")
        files = list(_contracts_in(Path(each))) if os.path.isdir(each) else [Path(each)]
        if not files:
            raise UsageError(f"{each}: this folder holds no .smt2 file")
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    if not found:
        raise UsageError("no contract was given")
    return list(found.values())


def _contracts_in(folder: Path) -> Iterator[Path]:
    def refuse(problem: OSError) -> None:
        raise UsageError(f"{problem.filename}: {problem.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        contracts = (name for name in names if name.lower().endswith(".smt2") and not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(contracts))


def load(contract: Path | Source) -> Source:
    """With every line ending in a newline alone."""
    if isinstance(contract, Source):
        name, text = contract.name, contract.text
    else:
        name, text = str(contract), read_file(contract, MAX_FILE_BYTES)
    if len(text) > MAX_FILE_BYTES:
        raise _too_large(name, MAX_FILE_BYTES)
    return Source(io.StringIO(text, newline=None).read(), name)


def read_file(path: PathLike, limit: int) -> str:
    try:
        with open(path, "rb") as stream:
            if os.fstat(stream.fileno()).st_size > limit:
                raise _too_large(str(path), limit)
            return read_stream(stream, str(path), limit)
    except OSError as problem:
        raise UsageError(f"{path}: {problem.strerror}") from None


def read_stream(stream: BinaryIO, name: str, limit: int = MAX_FILE_BYTES) -> str:
    """Bytes that are not UTF-8 are kept: harmless in a comment, and a located error elsewhere."""
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise _too_large(name, limit)
    return data.decode("utf-8-sig", errors="surrogateescape")


def _too_large(name: str, limit: int) -> ContractError:
    return ContractError(f"this file is larger than {limit >> 20} MiB, which is kern's limit", name, 1, 1)


def line_of(source: Source, number: int) -> str:
    return source.text.split("\n", number)[number - 1]
