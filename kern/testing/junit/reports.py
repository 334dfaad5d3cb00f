"""A report as evidence: one piece for each test, and one for each sign that tests are missing."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from kern.testing.blame import Finding
from kern.testing.excerpts import excerpt, headline
from kern.testing.junit.dialects import PROBLEMS, finding, read_case, said
from kern.testing.junit.document import UnreadableReport, parse
from kern.verdict.belnap import Verdict
from kern.verdict.evidence import Evidence, Outcome
from kern.workers.masking import mask, masker

_SUITES = ("testsuites", "testsuite")
_UNNAMED = ("(empty)", "undefined", "pytest")
_ATTACHMENT = re.compile(r"\[\[ATTACHMENT\|([^\n]{1,4096}?)\]\]")


def read_report(data: bytes, path: str) -> list[Evidence]:
    """All reports are one body of evidence, since many runners write a file for each class."""
    try:
        root = parse(data)
    except UnreadableReport as problem:
        return [_gap(path, f"{path}:{problem}")]
    if root.tag not in _SUITES and root.find("testsuite") is None:
        cause = f"this is not a JUnit report: it starts with <{headline(root.tag)}>, not <testsuites>"
        return [_gap(path, cause)]
    if root.get("name") == "jest tests":
        _mark_todos(root)
    tests = defaultdict(list)
    for name, case in _cases(root, ()):
        tests[name].append(case)
    # These count assertions or subtests as tests: pytest, Catch2 and doctest.
    is_pytest = any(
        suite.get("name") in ("pytest", "pytest tests") for suite in root.iter() if _is_suite(suite)
    )
    for suite in root.iter("testsuite") if is_pytest else ():
        _mark_skipped_subtests(suite)
    counts_cases = not is_pytest and not any(
        suite.get("hostname") == "tbd" or "doctest_version" in suite.attrib
        for suite in root.iter("testsuite")
    )
    masks = masker()
    evidence = [_test(path, masks.mask(name), cases, is_pytest) for name, cases in tests.items()]
    gaps = list(_gaps(root, _left_out(root), counts_cases))
    if not evidence and not gaps:
        gaps = ["the report holds no test"]
    return evidence + [_gap(path, gap) for gap in gaps]


def _mark_todos(root: Element) -> None:
    """jest-junit writes a todo as a pass, but does not count it. They show where nothing else passed."""
    for suite in root.iter("testsuite"):
        for case in suite.iter("testcase") if "tests" in suite.attrib and _passes(suite) <= 0 else ():
            if read_case(case).outcome is Outcome.PASSED:
                SubElement(case, "skipped", message="a todo")


def _mark_skipped_subtests(suite: Element) -> None:
    """Pytest writes a skipped subtest as it does a skipped test. Only its header counts subtests."""
    cases = suite.findall("testcase")
    for case in cases if _count(suite, "tests") > len(cases) else ():
        for skip in case.findall("skipped[@type='pytest.skip']"):
            if len(cases) == 1 and _passes(suite) > 1:  # The test itself, and at least one subtest.
                case.remove(skip)
            else:
                skip.set("message", f"this test, or only a subtest of it: {said(skip)}")


def _passes(suite: Element) -> int:
    return _count(suite, "tests") - sum(_count(suite, key) for key in ("failures", "errors", "skipped"))


def _is_suite(element: Element) -> bool:
    return element.tag in _SUITES


def _cases(parent: Element, suites: tuple[str, ...]) -> Iterator[tuple[str, Element]]:
    if parent.tag == "testsuite":
        name = parent.get("name", "")
        suites = suites if name in _UNNAMED else (*suites, name)
    for child in parent:
        if child.tag == "testcase":
            names = (*suites, child.get("file", ""), child.get("classname", ""), child.get("name", ""))
            yield "::".join(dict.fromkeys(name.strip() for name in names if name.strip())), child
        yield from _cases(child, suites)


def _test(path: str, name: str, cases: list[Element], is_pytest: bool) -> Evidence:
    """A name stands more than once for retries, or for a failure and then an error in teardown."""
    readings = [read_case(case) for case in cases]
    found = {each.outcome: each for each in reversed(readings)}
    # pytest-rerunfailures writes each attempt that failed as an empty case.
    attempts = max(len(cases), len(cases[0].findall("properties/property[@name='attempt']")))
    was_retried = is_pytest and attempts > 1
    if was_retried and all(outcome is Outcome.PASSED for outcome in found):
        found[Outcome.CONFLICT] = finding(
            Outcome.CONFLICT, f"passed only when retried: it ran {attempts} times"
        )
    elif Outcome.FAILED in found and Outcome.PASSED in found and not was_retried:
        found[Outcome.CONFLICT] = finding(
            Outcome.CONFLICT, f"both passed and failed: {found[Outcome.FAILED].message}"
        )
    order = (Outcome.CONFLICT, Outcome.FAILED, Outcome.TIMEOUT, Outcome.STARVED, Outcome.ERRORED)
    outcome = next(
        each for each in (*order, Outcome.UNKNOWN, Outcome.PASSED, Outcome.SKIPPED) if each in found
    )
    kept = _kept(cases, os.path.dirname(path))
    if outcome in (Outcome.PASSED, Outcome.SKIPPED):
        kept.pop("output", None)
    return _reported(path, name, found[outcome], **kept)


def _kept(cases: list[Element], folder: str) -> dict[str, Any]:
    elements = [element for case in cases for element in case.iter()]
    traces = [each.text or "" for each in elements if each.tag in (*PROBLEMS, "stackTrace")]
    outputs = [each.text or "" for each in elements if each.tag in ("system-out", "system-err")]
    attached = [name for text in traces + outputs for name in _ATTACHMENT.findall(text)]
    attached += [
        each.get("value") or (each.text or "").strip()
        for each in elements
        if each.tag == "property" and "attachment" in each.get("name", "").lower()
    ]
    kept = {
        "traceback": excerpt("\n".join(text for text in traces if text.strip())),
        "output": excerpt("\n".join(text for text in outputs if text.strip())),
        "attachments": [mask(_located(name, folder)) for name in dict.fromkeys(attached) if name],
    }
    return {key: value for key, value in kept.items() if value}


def _located(attachment: str, folder: str) -> str:
    beside = os.path.join(folder, attachment)
    return os.path.normpath(beside) if os.path.exists(beside) else attachment


def _count(suite: Element, key: str) -> int:
    text = suite.get(key, "").strip()
    return int(text) if text.isdecimal() and len(text) < 20 else 0


def _left_out(suite: Element) -> int:
    """Some runners count skipped tests without listing them."""
    declared = sum(_count(suite, key) for key in ("skipped", "disabled", "ignored"))
    return max(0, declared - sum(1 for _ in suite.iter("skipped")))


def _gaps(suite: Element, left_out: int, counts_cases: bool) -> Iterator[str]:
    """A header can add doubt, never a pass."""
    name = f"suite {headline(suite.attrib['name'])!r}" if suite.get("name") else "the report"
    inner = [gap for child in suite if _is_suite(child) for gap in _gaps(child, left_out, counts_cases)]
    inner += [f"{name} failed outside any test: {said(each)}" for each in suite if each.tag in PROBLEMS]
    if inner:
        yield from inner
        return
    cases = list(suite.iter("testcase"))
    if any(read_case(case).outcome not in (Outcome.PASSED, Outcome.SKIPPED) for case in cases):
        return  # Retries may be in the counts, and the verdict is not T anyway.
    expected = sum(child.tag in PROBLEMS for case in cases for child in case)  # Such as Node's failing todos.
    if (declared := _count(suite, "failures") + _count(suite, "errors") - expected) > 0:
        yield f"{name} counts {declared} failed or errored, but lists none; something may not have built"
    elif counts_cases and _count(suite, "tests") > len(cases) + max(left_out, _left_out(suite)):
        yield f"{name} counts {_count(suite, 'tests')} tests, but lists {len(cases)}"


def _gap(path: str, message: str) -> Evidence:
    return _reported(path, "", finding(Outcome.ERRORED, message))


def _reported(path: str, name: str, found: Finding, **kept: Any) -> Evidence:
    outcome, owner, message = found
    # A pass in one report must not fill a gap in another.
    is_gap = outcome.verdict is Verdict.N and outcome is not Outcome.SKIPPED
    return Evidence(
        source="test",
        outcome=outcome,
        message=message,
        owner=owner,
        part=f"{name} in {path}" if name and is_gap else name or path,
        details={"basis": "reported", "report": path, **kept},
    )
