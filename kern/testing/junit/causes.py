"""What a <failure> or <error> shows of its cause, as the signals that the classifier takes."""

import re
from functools import cache, partial
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

from kern.testing.printed import CODE, LIBRARY, TEST, kind_of, printed_signals
from kern.testing.protocol.records import Signal

_PYTEST_PHASES = {
    "collection failure": "collect",
    "failed on setup": "setup",
    "failed on teardown": "teardown",
}
_LIBRARY = re.compile(r"^<|(^|/)((site|dist)-packages|lib(64)?/(python|pypy)[\d.]+t?|Python[\d/.x]+/Lib)/")
_TEST_FILE = re.compile(r"test_.*|.*_test|conftest|tests?")
_TEST_FOLDER = re.compile(r"(\w+_)?tests|test|tests_\w+|unittests?")
_HELPER = re.compile(r"(\w+_)?(helpers?|fixtures|factories|fakes|stubs|support|testing|test_?utils?)")
_NAMED_CLASS = re.compile(r"([\w.]+)(?: \[\w+\])?(?:: (.*)|$)")
_OTHER_LANGUAGES = {
    "java.lang.NoClassDefFoundError": "import",
    "java.lang.ClassNotFoundException": "import",
    "java.lang.UnsatisfiedLinkError": "import",
    "java.lang.OutOfMemoryError": "memory",
    "System.OutOfMemoryException": "memory",
    "LoadError": "import",  # Ruby
}
_NODE_IMPORT = re.compile(r"(Error( \[\w+\])?: )?Cannot find (module|package) '")
# pytest's words where it refuses how a test was written, with whose frame it would name.
_REFUSALS = {
    "Failed: Unexpected success": "",
    "Failed: async def functions are not natively supported": "",
    'Failed: Fixture "': TEST,
}


def signals_of(case: Element, problem: Element) -> list[Signal]:
    """Empty where the report shows too little to go by."""
    message, text = problem.get("message", ""), problem.text or ""
    phase = next((each for words, each in _PYTEST_PHASES.items() if message.startswith(words)), "call")
    for words, role in _REFUSALS.items():
        if message.startswith(words):
            return [Signal("crash", phase, message.removeprefix("Failed: "), "Failed", role)]
    # A case that stands for a file has the module for its name.
    module = (case.get("classname") or case.get("name", "")).split(".")
    shown = printed_signals(text, phase, cache(partial(_role, module, text))) or _named(problem, phase)
    # With no frame, a crash may be anyone's; and a runner writes a violated check as a <failure>.
    is_telling = any(each.raised_in or each.kind not in ("crash", "check") for each in shown)
    is_soft = problem.tag == "failure" and any(each.kind == "check" for each in shown)
    return shown if is_telling or is_soft else []


def _named(problem: Element, phase: str) -> list[Signal]:
    first = (problem.get("message") or problem.text or "").strip().partition("\n")[0]
    if _NODE_IMPORT.match(first):
        return [Signal("import", phase, first.partition(": ")[2] or first, "Error")]
    named = _NAMED_CLASS.match(first)
    name, text = (named[1], named[2] or "") if named else ("", first)
    if (declared := problem.get("type", name)) != name:
        name, text = declared, first
    kind = _OTHER_LANGUAGES.get(name) or kind_of(name, text)
    return [] if kind in ("syntax", "check") else [Signal(kind, phase, text, name)]


def _role(module: list[str], text: str, file: str) -> str:
    """By its name alone, since the report may come from another machine."""
    path = PurePosixPath(file.replace("\\", "/"))
    if file.startswith("<doctest"):
        return TEST
    if _LIBRARY.search(str(path)):
        return LIBRARY
    # Far up an absolute path, a folder's name says nothing of the project.
    folders = path.parent.parts[-1:] if path.is_absolute() else path.parent.parts
    own = next((each for each in reversed(module) if not each[:1].isupper()), "")
    is_helper = _HELPER.fullmatch(path.stem) and (
        set(folders) <= set(module) or f"{path.parent}/{own}.py" in text
    )
    is_test = _TEST_FILE.fullmatch(path.stem) or any(map(_TEST_FOLDER.fullmatch, folders))
    is_own = path.stem == own and "<doctest" not in text  # A doctest's module is the code.
    return TEST if is_own or is_helper or is_test else CODE
