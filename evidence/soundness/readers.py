"""kern's readers, called as its processes call them. Each must answer any bytes without raising."""

import io
import json
import signal
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

# The service imports these late, and the fuzzer has to see them now.
import kern.proving.checker.functions
import kern.proving.checker.scripts
from kern.bundle.archive import Archive, Damaged, packed
from kern.bundle.format import MANIFEST, REPORT, read_recorded
from kern.checking.protocol import Describe, Function, Goal, Read, State, Unrolled, Verify
from kern.codec import encode
from kern.project.sources import Source, load, read_stream
from kern.proving.checker.service import Question, handle
from kern.testing.junit.reports import read_report

# Of CPU time, for an input of a few kilobytes, with the fuzzer's tracing on.
_HANG_SECONDS = 10
SEPARATOR = b"\n\f\n"  # Between a contract and its certificate, or two members of a bundle.


class Hang(BaseException):
    pass


def _text(data: bytes) -> str:
    return load(Source(read_stream(io.BytesIO(data), "input"))).text


def _ask(request: Question) -> Any:
    [reply] = handle(request)
    encode(reply)
    return reply


def _script(data: bytes) -> None:
    for claim, heading in enumerate(_ask(Read(_text(data))).claims):
        for part in () if heading.unsupported else (Goal.ANSWER, Goal.ASSUMPTIONS):
            _ask(State(claim, part))


def _python(data: bytes) -> None:
    """Only as far as the obligation: a counterexample is replayed by running the function."""
    for claim, _ in enumerate(_ask(Read(_text(data), is_python=True)).claims):
        if isinstance(_ask(Describe(claim)), Function):
            for part in (Goal.ANSWER, Unrolled(Goal.ANSWER, 2)):
                _ask(State(claim, part))


def _certificate(data: bytes) -> None:
    contract, _, certificate = data.partition(SEPARATOR)
    stored = read_stream(io.BytesIO(certificate), "certificate")
    for claim, _ in enumerate(_ask(Read(_text(contract), certificate=stored)).claims):
        _ask(Verify(claim, Goal.ANSWER))


def _junit(data: bytes) -> None:
    json.dumps([evidence.to_dict() for evidence in read_report(data, "report.xml")])


def _archive(data: bytes) -> None:
    """As far as its report. Its contracts and certificates go to the readers above."""
    with TemporaryFile() as stream, suppress(Damaged):
        stream.write(data)
        stream.flush()
        read_recorded(Archive(stream))


def _bundle(data: bytes) -> None:
    """Changed members with digests to match, which changed bytes of a zip never have."""
    manifest, _, report = data.partition(SEPARATOR)
    _archive(packed({MANIFEST: manifest, REPORT: report}, {}))


READERS: dict[str, Callable[[bytes], None]] = {
    "smt2": _script,
    "py": _python,
    "certificate": _certificate,
    "xml": _junit,
    "zip": _archive,
    "members": _bundle,
}


def _give_up(*_: object) -> None:
    raise Hang(f"no answer in {_HANG_SECONDS} s")


def fault(reader: str, data: bytes) -> str | None:
    """What went wrong and where, if anything did."""
    signal.signal(signal.SIGPROF, _give_up)
    signal.setitimer(signal.ITIMER_PROF, _HANG_SECONDS)
    try:
        READERS[reader](data)
    except (Exception, Hang) as problem:
        frames = traceback.extract_tb(problem.__traceback__)
        last = [frame for frame in frames if frame.filename.startswith(kern.__path__[0])][-1:] or frames[-1:]
        return f"{reader}: {type(problem).__name__} in {Path(last[0].filename).name}, {last[0].name}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return None
