"""The signals of `agent.faults`, from a printed traceback, for a failure whose exception is out of reach."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from kern.testing.protocol.records import Signal

CODE, TEST, LIBRARY = "code", "test", "library"  # Whose a file is.
UNEXPECTED_PASS = "[XPASS(strict)]"

# Only a class's name is printed, so subclasses are listed too.
_KINDS = {
    name: kind
    for kind, names in {
        "check": "Failed DocTestFailure",
        "import": "ImportError ModuleNotFoundError",
        "syntax": "SyntaxError IndentationError TabError",
        "memory": "MemoryError _ArrayMemoryError",
    }.items()
    for name in names.split()
}
_OF_HYPOTHESIS = {
    "Flaky": "flaky",
    "FlakyFailure": "flaky",
    "Unsatisfiable": "starved",
    "DeadlineExceeded": "deadline",
}
_CHECK_NAME = re.compile("Assert|Assum|Expect|Mismatch")
_SHORTAGE = re.compile(r"\[Errno (?:(?P<memory>12)|(?P<disk>28|122))\]")
_PHASES = dict.fromkeys(("setUp", "asyncSetUp", "setUpClass", "setUpModule"), "setup")
_PHASES |= dict.fromkeys(("tearDown", "asyncTearDown", "tearDownClass", "tearDownModule"), "teardown")

_CHAIN = re.compile(r"^(?:During handling of the above|The above exception was the direct).*$", re.MULTILINE)
_GROUP_MEMBER = re.compile(r"^ +(?:\+-)?\+-+ \d+ -+$", re.MULTILINE)
_GROUP_MARGIN = re.compile(r"^ +[|+] ", re.MULTILINE)
_SOFT_CHECK = re.compile("^FAILURE: ", re.MULTILINE)  # How pytest-check starts each failure.
_SOFT_FRAME = re.compile(r"^(\S.*?):(\d+) in (\w+) -> (.*)$", re.MULTILINE)
_NATIVE_FRAME = re.compile(r' {,2}File "(.+)", line (\d+)(?:, in (.+))?$')
_PYTEST_FRAME = re.compile(r"(?!E  |>)(\S.*?\.py|<.+>):(\d+):(?: in (\S+)| \w*|)$")
_UNPARSED_FILE = re.compile(r'E +File "(.+)", line (\d+)$')
_DEFINITION = re.compile(r"[ >] +(?:async )?def (\w+)")
_EXCEPTION = re.compile(r"((?:[\w<>]+\.)*_?[A-Za-z]\w*)(?:: (.*)|:?)$")


class _Frame(NamedTuple):
    path: str
    line: int
    function: str
    statement: str


def printed_signals(text: str, phase: str, role_of: Callable[[str], str]) -> list[Signal]:
    """In any of pytest's styles, or Python's own. Empty if `text` shows no exception."""
    if re.search(r"^Failed Checks: \d+$", text, re.MULTILINE):
        failures = [each.partition("\n" + "-" * 60)[0] for each in _SOFT_CHECK.split(text)[1:] or [text]]
        return [signal for each in failures for signal in _soft_check(each, phase, role_of)]
    whole, *members = (_GROUP_MARGIN.sub("", each) for each in _GROUP_MEMBER.split(_CHAIN.split(text)[-1]))
    if not members:
        return _signals(_CHAIN.split(text)[-1], phase, role_of)
    own = _signals(whole, phase, role_of)
    inner = [signal for each in members for signal in _signals(_CHAIN.split(each)[-1], phase, role_of)]
    return own + inner if any(each.kind == "flaky" or each.through_code for each in own) else inner


def kind_of(name: str, text: str) -> str:
    short = name.rpartition(".")[2]
    if short == "OSError" and (shortage := _SHORTAGE.match(text)):
        return str(shortage.lastgroup)
    if name.startswith("hypothesis.errors."):
        return (
            "starved"
            if short == "FailedHealthCheck" and "filter" in text
            else _OF_HYPOTHESIS.get(short, "misuse")
        )
    return _KINDS.get(short, "check" if _CHECK_NAME.search(short) else "crash")


def _soft_check(text: str, phase: str, role_of: Callable[[str], str]) -> list[Signal]:
    """`with check:` catches any exception, and prints its traceback."""
    traceback = _SOFT_FRAME.sub(r'  File "\1", line \2, in \3\n    \4', _CHAIN.split(text)[-1])
    found = [each for each in _signals(traceback, phase, role_of) if each.raised_in]
    return found or [Signal("check", phase, text.strip(), "AssertionError")]


def _signals(text: str, phase: str, role_of: Callable[[str], str]) -> list[Signal]:
    lines = text.splitlines()
    is_native = not any(line.startswith("E   ") for line in lines)
    frames, said = _native(lines) if is_native else _pytest_style(lines)
    if said.startswith("assert "):
        said = f"AssertionError: {said}"
    if not (exception := _EXCEPTION.match(said)):
        return []
    name, message = exception[1], exception[2] or ""
    kind = kind_of(name, message)
    ours = [each for each in frames if role_of(each.path) in (CODE, TEST)]
    if kind == "syntax" and not (ours and not ours[-1].function and ours[-1].path.endswith(".py")):
        kind = "crash"  # Not of a source file: a parser was handed broken text.
    exception_name = name.rpartition(".")[2]
    if not ours:
        return [Signal(kind, phase, message, exception_name)]
    last = ours[-1]
    is_raise = last is frames[-1] and bool(re.search(r"(^|:) *raise\b", last.statement))
    is_deliberate = is_raise and role_of(last.path) == TEST
    if kind == "crash" and is_deliberate and "." in name:
        kind = "check"  # Not a built-in class, so it may well be an AssertionError.
    phase, through_code = (
        _PHASES.get(ours[0].function, phase),
        any(role_of(each.path) == CODE for each in ours),
    )
    signal = Signal(kind, phase, message, exception_name, role_of(last.path), through_code, is_deliberate)
    return [replace(signal, path=last.path, line=last.line)]


def _native(lines: list[str]) -> tuple[list[_Frame], str]:
    frames: list[_Frame] = []
    for line, following in pairwise([*lines, ""]):
        if found := _NATIVE_FRAME.match(line):
            frames.append(_Frame(found[1], int(found[2]), found[3] or "", following))
        elif frames and line[:1].strip():
            return frames, line
    return [], ""


def _pytest_style(lines: list[str]) -> tuple[list[_Frame], str]:
    """A long entry has its place after its source, and a short one before."""
    frames: list[_Frame] = []
    function, statement, said, unparsed = "", "", "", []
    for line, following in pairwise([*lines, ""]):
        if found := _PYTEST_FRAME.match(line):
            shown = (found[3], following) if found[3] else (function or "<module>", statement)
            frames.append(_Frame(found[1], int(found[2]), *shown))
            function = statement = ""
        elif not said and (found := _UNPARSED_FILE.match(line)):
            unparsed = [_Frame(found[1], int(found[2]), "", "")]
            margin = line.index("File") - 2
        elif line.startswith("E   "):
            if not said and not (unparsed and line[margin:].startswith(" ")):
                said = line[1:].strip()
        else:
            if not function and (found := _DEFINITION.match(line)):
                function = found[1]
            if line.startswith(">"):
                statement = line[1:]
    return frames + unparsed, said
