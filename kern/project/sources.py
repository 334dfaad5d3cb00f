"""Finding and reading the files that a call names."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from kern.checking.text import decoded, encoded
from kern.logic.limits import MAX_FILE_BYTES
from kern.project.errors import ContractError, UsageError
from kern.project.folders import walk


@dataclass(frozen=True)
class Source:
    """A contract given as text. `name` stands where a path would, in claims and errors."""

    text: str
    name: str = "<text>"


class FileSource(Source):
    """Text that was read from the file of its name, beside which its imports may be found."""


@dataclass(frozen=True, kw_only=True)
class BundledSource(Source):
    """Text that stands at `place` among `files`, by absolute path, and imports from those alone."""

    place: str
    files: Mapping[str, str]


PathLike = str | os.PathLike[str]
Input = PathLike | Source

MAX_REPORT_BYTES = 256 * 2**20
_HEAD_BYTES = 4096
# Loose on purpose: a misspelt marker must be read, so that it can be reported.
_NAMES_KERN = re.compile(rb"^[^#\n]*+#.*?@kern:\w", re.M)
_NEARLY_A_MARKER = re.compile(
    rb"#[^\w@#\n]*+(@?)[ \t]*+(?=\w?\w?\w?[ke])([a-z]{3,7})[ \t]*+([:._-]*+)[^#\r\n]*+", re.I
)
_DECORATORS = [
    re.compile(rb"^(\xef\xbb\xbf)?[ \t]*+(from|import(.*,)?)[ \t]++(icontract|deal)\b", re.M),
    re.compile(rb"^[ \t]*+@", re.M),
]
DECORATORS_HINT = (
    "uses icontract or deal, whose decorators are contracts only with --decorators, or `decorators = true`"
)
_XML_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)  # It may go on past the head of its file.
_FIRST_TAG = re.compile(r"<(?:\w+:)?([A-Za-z][\w.-]*)[\s/>]")


def expand(
    inputs: Iterable[Input], with_reports: bool = False, is_wanted: Callable[[Path], bool] | None = None
) -> list[Path | Source]:
    """Each contract once, with folders replaced by the contracts (and reports) in and below them.

    `is_wanted` chooses among a folder's Python files, which by default must have a marker.
    """
    is_wanted = is_wanted or may_have_markers
    found: dict[object, Path | Source] = {}
    for each in inputs:
        if isinstance(each, Source):
            found[each] = each
            continue
        if not os.path.exists(each):
            is_text = "(" in str(each) and ")" in str(each)
            hint = "; give a contract's text as kern.Source(text)" if is_text else ""
            raise UsageError(f"{str(each)[:200]}: no such file or folder{hint}")
        files = list(_files_in(Path(each), with_reports, is_wanted)) if os.path.isdir(each) else [Path(each)]
        if not files:
            reports = " and no JUnit report" if with_reports else ""
            raise UsageError(f"{each}: this folder holds no .smt2 file, no @kern marker{reports}")
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    if not found:
        raise UsageError("no contract was given")
    return list(found.values())


def _files_in(folder: Path, with_reports: bool, is_wanted: Callable[[Path], bool]) -> Iterator[Path]:
    listing = walk(folder)
    for problem in listing.unreadable.values():
        raise UsageError(f"{problem.filename}: {problem.strerror}")
    for file in (folder / name for name in listing.files):
        suffix = file.suffix.lower()
        is_wanted_report = with_reports and suffix == ".xml" and not _is_other_xml(file)
        is_wanted_python = suffix == ".py" and (is_wanted(file) or not os.path.exists(file))
        if suffix == ".smt2" or is_wanted_report or is_wanted_python:
            yield file


def has_contract_decorators(file: Path) -> bool:
    """Whether it seems to use icontract's or deal's."""
    return file.is_file() and _uses_decorators(_read_bytes(file, MAX_FILE_BYTES))


def _uses_decorators(data: bytes) -> bool:
    return (b"icontract" in data or b"deal" in data) and all(each.search(data) for each in _DECORATORS)


def may_have_markers(file: Path, decorators: bool = False) -> bool:
    data = _without_nulls(_read_bytes(file, MAX_FILE_BYTES)) if file.is_file() else b""
    if _NAMES_KERN.search(data) or (decorators and _uses_decorators(data)):
        return True
    near = [each[0] for each in _NEARLY_A_MARKER.finditer(data) if _is_addressed(each)]
    if not near:
        return False
    from kern.python.markers import LANGUAGE, meant_marker  # Few comments come this far.

    names = LANGUAGE | set(re.findall(r"\w+", re.sub(rb"#.*", b"", data).decode(errors="replace")))
    return any(meant_marker(each.decode(errors="replace"), names) for each in near)


def _is_addressed(comment: re.Match[bytes]) -> bool:
    at, prefix, separator = comment.groups()
    return bool(at or separator) and len(set(prefix.lower()) & set(b"kern")) >= 3


def _without_nulls(data: bytes) -> bytes:
    """So that ASCII is found in UTF-16 and UTF-32 too."""
    return data.replace(b"\0", b"")


def is_python(source: Source) -> bool:
    return source.name.lower().endswith(".py")


def _is_other_xml(file: Path) -> bool:
    """Such as a pom.xml. A file too broken to say is taken for a report, so that it is not lost."""
    tags = _FIRST_TAG.findall(_XML_COMMENT.sub("", _head(file)))
    return bool(tags) and not {"testsuites", "testsuite"} & set(tags[:2])


def is_report(source: Path | Source) -> bool:
    """No SMT-LIB script starts with `<`."""
    if (suffix := Path(source.name).suffix.lower()) in (".xml", ".smt2"):
        return suffix == ".xml"
    return (source.text if isinstance(source, Source) else _head(source)).lstrip().startswith("<")


def _head(file: Path) -> str:
    if not file.is_file():  # What is read from a pipe is gone.
        return ""
    return _without_nulls(_read_bytes(file, _HEAD_BYTES)).decode("utf-8-sig", errors="ignore")


def _read_bytes(file: Path, most: int) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(most)
    except OSError as problem:
        raise UsageError(f"{file}: {problem.strerror}") from None


def load_report(report: Path | Source) -> tuple[bytes, str]:
    """Its bytes, since XML declares its own encoding, and its name."""
    if isinstance(report, Source):
        data, name = encoded(report.text), report.name
    else:
        data, name = _read_bytes(report, MAX_REPORT_BYTES + 1), str(report)
    if len(data) > MAX_REPORT_BYTES:
        raise _too_large(name, MAX_REPORT_BYTES)
    return data, name


def load(contract: Path | Source) -> Source:
    """Python gets a newline alone for each line end. In SMT-LIB, a CR between quotes or bars is data."""
    if isinstance(contract, Source):
        name, text = contract.name, contract.text
    else:
        name, text = str(contract), read_file(contract, MAX_FILE_BYTES)
    if len(text) > MAX_FILE_BYTES:
        raise _too_large(name, MAX_FILE_BYTES)
    source = (Source if isinstance(contract, Source) else FileSource)(text, name)
    if not is_python(source):
        return source
    if "\0" in text[:4]:
        raise ContractError("Python cannot read UTF-16 or UTF-32; save the file as UTF-8", name, 1, 1)
    return replace(source, text=io.StringIO(text, newline=None).read())


def read_file(path: PathLike, limit: int) -> str:
    try:
        with open(path, "rb") as stream:
            if os.fstat(stream.fileno()).st_size > limit:
                raise _too_large(str(path), limit)
            return read_stream(stream, str(path), limit)
    except OSError as problem:
        raise UsageError(f"{path}: {problem.strerror}") from None


def read_stream(stream: BinaryIO, name: str, limit: int = MAX_FILE_BYTES) -> str:
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise _too_large(name, limit)
    return decoded(data)


def _too_large(name: str, limit: int) -> ContractError:
    return ContractError(f"this file is larger than {limit >> 20} MiB, which is kern's limit", name, 1, 1)


def line_of(source: Source, number: int) -> str:
    return re.split(r"\r\n?|\n", source.text, maxsplit=number)[number - 1]
