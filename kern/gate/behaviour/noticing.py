"""Whether a test notices a difference: it passes now, and fails with the old definitions."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from kern.compare.grouping import Group
from kern.compare.results import Difference
from kern.gate.behaviour.suite import Suite
from kern.testing.protocol.mutants import Ending, Result
from kern.testing.protocol.records import Signal
from kern.workers.masking import mask

Kind = Literal[
    "unnoticed", "unmeasured", "failing", "unjudged", "noticed", "tested", "covered", "exempt", "same"
]
# Old code raises these where it does not fit the new code around it, whatever its behaviour was.
_MISFITS = ("NameError", "ImportError", "ModuleNotFoundError", "AttributeError")
_OTHER_SIGNATURE = re.compile(
    r"\(\) (got an unexpected|got multiple|got some|missing \d+ required|takes .* given)"
)
_UNJUDGED = {
    Ending.UNIMPORTABLE: "the old code cannot be imported among the new",
    Ending.UNREPEATABLE: "the tests that run it do not pass a second time",
    Ending.LOOPED: "a test was cut off on the old code",
    Ending.CRASHED: "a test died on the old code",
}


class Standing(NamedTuple):
    """What the gate makes of a change."""

    kind: Kind
    message: str

    @property
    def is_flagged(self) -> bool:
        return self.kind in ("unnoticed", "unmeasured")


def with_an_exit(result: Result, suite: Suite) -> Standing:
    """`result` is how the tests that start a process fared, with a function that ends the process."""
    if result.ending in (Ending.CAUGHT, Ending.CRASHED):
        return Standing("tested", f"{suite.shown(result.test) or 'a test'} runs it in a subprocess")
    if result.ending is Ending.SURVIVED and not result.refusal:
        return Standing("unmeasured", "no test runs it")
    return Standing("unjudged", "a test may run it in a subprocess")


def on_old_code(result: Result, group: Group, suite: Suite) -> Standing:
    """`result` is how the tests fared on the old code."""
    crashes = () if result.ending is Ending.UNREPEATABLE else result.crashes
    noticing = [test for test, signal in crashes if _is_due_to(signal, group.differences)]
    if noticing := [result.test] if result.ending is Ending.CAUGHT else noticing:
        return Standing("noticed", f"{suite.shown(noticing[0])} fails on the old code")
    refused = result.refused or ({"": result.refusal} if result.refusal else {})
    for test in (each for each in refused if not each or suite.is_about(each, group)):
        who = suite.shown(test) or "the suite"
        return Standing(
            "unjudged", mask(f"on the old code, {who} tries to {refused[test].action}, and may not")
        )
    for test, signal in (each for each in crashes if not _is_of_a_new_parameter(each[1])):
        how = f"{suite.shown(test)} ends in {signal.exception or 'an error'}"
        return Standing("unjudged", f"the old code does not fit the new around it: {how}")
    if result.ending is Ending.SURVIVED or (result.ending is Ending.CRASHED and result.signal):
        return Standing("unnoticed", "no test notices")
    unexplained = mask(f"the old code could not be tried: {result.cause}")
    return Standing("unjudged", _UNJUDGED.get(result.ending, unexplained))


def _is_due_to(crash: Signal, differences: Sequence[Difference]) -> bool:
    if crash.exception == "TypeError" and _OTHER_SIGNATURE.search(crash.text):
        return any(each.kind == "signature" for each in differences)
    if crash.exception in _MISFITS and crash.raised_in != "test":
        return any(f"raises {crash.exception}" in each.before for each in differences)
    return crash.kind == "crash"


def _is_of_a_new_parameter(crash: Signal) -> bool:
    """A test that passes one says nothing of the calls that were possible before."""
    return crash.raised_in == "test" and bool(_OTHER_SIGNATURE.search(crash.text))
