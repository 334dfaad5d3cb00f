"""What one <testcase> says, in the dialect of whichever runner wrote it."""

import re
from xml.etree.ElementTree import Element

from kern.testing.blame import Classifier, Finding
from kern.testing.excerpts import headline
from kern.testing.junit.causes import signals_of
from kern.testing.printed import UNEXPECTED_PASS
from kern.testing.protocol.records import Signal
from kern.verdict.evidence import Outcome, Owner

RETRIES = ("flakyFailure", "flakyError", "rerunFailure", "rerunError", "rerun")
PROBLEMS = ("failure", "error", *RETRIES)

_STATUSES = {
    word: outcome
    for outcome, words in {
        Outcome.PASSED: "run completed pass passed success successful ok",
        Outcome.FAILED: "fail failed failure",
        Outcome.CONFLICT: "flaky",
        Outcome.SKIPPED: "skip skipped disabled ignored pending todo suppressed notrun untested",
        Outcome.TIMEOUT: "timeout timedout",
        Outcome.ERRORED: "error errored broken aborted cancelled canceled interrupted crashed",
    }.items()
    for word in words.split()
}
# The `type` of a <failure> or <error> that is no claim about the code.
_UNMEASURED_TYPES = {
    "testTimeoutFailure": Outcome.TIMEOUT,  # Node
    "hookFailed": Outcome.ERRORED,
    "cancelledByParent": Outcome.ERRORED,
    "testAborted": Outcome.ERRORED,
    "test timeout": Outcome.TIMEOUT,  # nextest
    "execution failure": Outcome.ERRORED,
    "test abort": Outcome.ERRORED,
    "org.junit.runners.model.TestTimedOutException": Outcome.TIMEOUT,
    "org.testng.internal.thread.ThreadTimeoutException": Outcome.TIMEOUT,
}
# Fixed words that a runner itself puts first, where its format has no field for the cause.
_RUNNER_TIMEOUT = re.compile(
    r"Timeout$|(Error: )?((Test|Hook) timed out in|Timeout of|Test timeout of) \d+ ?ms"
    r'|(Error: )?thrown: "Exceeded timeout of|Failed: Timeout \(?>|"(before|after)All" hook timeout of'
)
_RUNNER_DEATH = re.compile(
    r"(SEGFAULT|Subprocess aborted|ILLEGAL|Subprocess killed)$|worker '\w+' crashed"
    r"|\S+:-?\d+: running the test (CRASHED|EXITED) with "  # pytest-forked
    r"|(Error: )?(worker process exited unexpectedly|browserType\.launch: )"
)
# Cases that stand for a file, a class or a hook, and not for a test.
_NOT_A_TEST = re.compile(
    r'.*"(before|after) (all|each)" hook|(initializationError|executionError|classMethod|TestMain)$'
    r"|@(Before|After)[A-Z]\w+ |.*Test execution failure: could be caused by test hooks"
)
_JEST_HOOK_FRAME = re.compile(r"^ +at _callCircusHook \(", re.MULTILINE)
_PLAYWRIGHT_PLACE = re.compile(r"\S+\.[cm]?[jt]sx?:\d+:\d+ ")
_SUBTEST_TALLY = re.compile(r"contains \d+ failed subtests?$")  # pytest lists each of them too.
_CATCH2_MAY_FAIL = "TEST_CASE tagged with !mayfail"
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_OWNERS = {
    Outcome.PASSED: None,
    Outcome.FAILED: Owner.CODE,
    Outcome.SKIPPED: Owner.TEST,
    Outcome.CONFLICT: Owner.TEST,
}
_CLASSIFIER = Classifier(max_discarded=100, expects_probes=False, shown=str)


def read_case(case: Element) -> Finding:
    """Where the report shows a cause, it is classified as `kern test` would classify it."""
    outcome, message = _as_reported(case)
    problems = [*case.findall("failure"), *case.findall("error")]
    if outcome in (Outcome.FAILED, Outcome.ERRORED) and problems and not _unmeasured(problems[0]):
        if message.startswith(UNEXPECTED_PASS):
            return Finding(Outcome.ERRORED, Owner.TEST, f"pytest failed it: {message}")
        shown = [signals_of(case, each) or _at_its_word(case, each) for each in problems]
        if any(each.exception for signals in shown for each in signals):
            return _CLASSIFIER.blame([each for signals in shown for each in signals])
    return finding(outcome, message)


def finding(outcome: Outcome, message: str) -> Finding:
    return Finding(outcome, _OWNERS.get(outcome, Owner.HARNESS), message)


def _at_its_word(case: Element, problem: Element) -> list[Signal]:
    is_check = problem.tag == "failure" and not _unmeasured(problem) and _is_a_test(case, problem)
    return [Signal("check", "call", said(problem))] if is_check else []


def _as_reported(case: Element) -> tuple[Outcome, str]:
    failure, error, skipped = (case.find(tag) for tag in ("failure", "error", "skipped"))
    if skipped is not None and (skipped.get("type") == "todo" or skipped.get("message") == _CATCH2_MAY_FAIL):
        return Outcome.SKIPPED, f"expected to fail: {said(skipped)}"
    if failure is not None:
        outcome = _unmeasured(failure) or (Outcome.FAILED if _is_a_test(case, failure) else Outcome.ERRORED)
        return outcome, said(failure)
    if error is not None:
        return _unmeasured(error) or Outcome.ERRORED, said(error)
    if retry := [child for child in case if child.tag in RETRIES]:
        return Outcome.CONFLICT, f"passed only when retried: {said(retry[0])}"
    if skipped is not None:
        # CTest writes a test that it could not start as a skip.
        is_ctest = case.get("status") == "notrun" and case.get("result") is None
        is_fault = is_ctest and not skipped.get("message", "SKIP_").startswith(("SKIP_", "Disabled"))
        return Outcome.ERRORED if is_fault else Outcome.SKIPPED, said(skipped)
    if not case.get("name", "").strip():
        return Outcome.ERRORED, "a test case has no name: the run was interrupted"
    return _by_attributes(case)


def said(element: Element) -> str:
    text = element.get("message") or "".join(element.itertext())
    if element.get("type") == "FAILURE" and _PLAYWRIGHT_PLACE.match(text):
        # Older Playwright names the test here, and again in a heading above the cause.
        text = (element.text or "").strip().partition("\n\n")[2] or text
    return headline(text) or element.get("type") or "the report gives no reason"


def _unmeasured(problem: Element) -> Outcome | None:
    if _RUNNER_TIMEOUT.match(said(problem)):
        return Outcome.TIMEOUT
    if _RUNNER_DEATH.match(said(problem)):
        return Outcome.ERRORED
    return _UNMEASURED_TYPES.get(problem.get("type", ""))


def _is_a_test(case: Element, failure: Element) -> bool:
    name, group = case.get("name", ""), case.get("classname", "")
    is_file = _SCRIPT.search(name) and (name == group or failure.get("message") == "test failed")
    is_hook = _NOT_A_TEST.match(name) or _JEST_HOOK_FRAME.search(failure.text or "")
    is_tally = _SUBTEST_TALLY.match(failure.get("message", ""))
    return not (is_file or is_hook or is_tally or group == "Test suite failed to run")


def _by_attributes(case: Element) -> tuple[Outcome, str]:
    if "failure" in case.attrib:
        return Outcome.FAILED, headline(case.attrib["failure"])
    for key in ("result", "status"):
        word = case.get(key, "")
        outcome = _STATUSES.get(re.sub(r"[\W_]", "", word.lower()), Outcome.UNKNOWN)
        if word and outcome is not Outcome.PASSED:
            return outcome, f"its {key} is {headline(word)!r}"
    return Outcome.PASSED, "passed"
