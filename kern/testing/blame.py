"""The classifier: from what was observed of a test to one outcome and one owner."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from kern.testing.excerpts import headline
from kern.testing.printed import LIBRARY, UNEXPECTED_PASS, printed_signals
from kern.testing.protocol.records import Flaky, Loss, Noticed, Record, Signal, Step, Undecided, Vacuous
from kern.verdict.evidence import Outcome, Owner

_WORST_FIRST = (
    Outcome.CONFLICT,
    Outcome.FAILED,
    Outcome.TIMEOUT,
    Outcome.STARVED,
    Outcome.ERRORED,
    Outcome.UNKNOWN,
    Outcome.PASSED,
    Outcome.SKIPPED,
)
_PHASES = {"collect": "could not be collected", "setup": "set-up failed", "teardown": "teardown failed"}
_MOST_NAMES = 3
UNFINISHED = Undecided("its probe did not finish")


class Finding(NamedTuple):
    outcome: Outcome
    owner: Owner | None
    message: str


class Classifier(NamedTuple):
    max_discarded: float  # In percent.
    expects_probes: bool
    shown: Callable[[str], str]  # A path, for the reader.

    def classify(self, record: Record) -> Finding:
        if record.loss is Loss.UNCOLLECTED:
            return self._failure(
                Step("collect", "failed", signals=record.signals, traceback=record.traceback)
            )
        attempts = [self._attempt(steps) for steps in _attempts(record.steps)]
        if record.loss:
            return _worst([Finding(*_BY_LOSS[record.loss], record.cause), *attempts])
        if not attempts:
            return Finding(
                Outcome.ERRORED, Owner.HARNESS, "a plugin took it over, and reported nothing of it"
            )
        outcomes = {each.outcome: each for each in attempts}
        if Outcome.FAILED in outcomes and Outcome.PASSED in outcomes:
            return Finding(
                Outcome.CONFLICT, Owner.TEST, f"passed and failed: {outcomes[Outcome.FAILED].message}"
            )
        finding = outcomes.get(Outcome.PASSED) or _worst(attempts)
        reached, drawn = record.inputs or (1, 1)
        is_starved = 100 * (drawn - reached) > self.max_discarded * drawn
        if record.inputs and (finding.outcome is Outcome.STARVED or (is_starved and not finding.owner)):
            share = f"{reached:,} of {drawn:,} generated inputs ({reached / drawn:.1%})"
            return Finding(Outcome.STARVED, Owner.TEST, f"only {share} reached the code; generate valid ones")
        if finding.outcome is not Outcome.PASSED:
            return finding
        if len(outcomes) > 1:  # A plugin reran it.
            return finding._replace(message=f"passed when rerun, after: {_worst(attempts).message}")
        return self._probed(record)

    def _attempt(self, steps: list[Step]) -> Finding:
        if failures := [self._failure(step) for step in steps if step.outcome == "failed"]:
            return _worst(failures)
        # Subtests come before the step of the test that holds them.
        last = [step for step in steps if step.phase != "teardown"][-1]
        if last.outcome == "skipped":
            return Finding(Outcome.SKIPPED, Owner.TEST, headline(last.reason))
        if last.phase == "call":
            return Finding(Outcome.PASSED, None, "passed")
        return Finding(Outcome.ERRORED, Owner.HARNESS, "it was set up, but never called")

    def _failure(self, step: Step) -> Finding:
        if faults := [*step.signals, *_printed(step)]:
            return self.blame(faults)
        if step.has_died:
            return Finding(Outcome.ERRORED, Owner.HARNESS, f"its process died: {headline(step.traceback)}")
        return Finding(Outcome.ERRORED, Owner.TEST, f"pytest failed it: {headline(step.traceback)}")

    def blame(self, faults: list[Signal]) -> Finding:
        """`faults` are signals: of exceptions that the agent saw, or that a report printed."""
        return _worst([self._fault(fault) for fault in faults])

    def _fault(self, fault: Signal) -> Finding:
        kind, raised_in, what = fault.kind, fault.raised_in, self.describe(fault)
        if kind == "syntax" and raised_in == "code":
            return Finding(Outcome.FAILED, Owner.CODE, f"the code does not parse: {what}")
        if kind in _BY_KIND:
            outcome, owner, words = _BY_KIND[kind]
            return Finding(outcome, owner, f"{words}: {what}")
        if fault.phase != "call":
            is_own = raised_in == "test" and fault.phase == "collect"
            owner = Owner.CODE if raised_in == "code" else Owner.TEST if is_own else Owner.HARNESS
            return Finding(Outcome.ERRORED, owner, f"{_PHASES[fault.phase]}: {what}")
        if kind == "check":
            return Finding(Outcome.FAILED, Owner.CODE, what)
        # A fake may raise on purpose, for the code to handle.
        if raised_in == "code" or (fault.through_code and fault.is_deliberate):
            return Finding(Outcome.FAILED, Owner.CODE, f"the code raised {what}")
        if raised_in == "test":
            return Finding(Outcome.ERRORED, Owner.TEST, f"the test itself raised {what}")
        return Finding(Outcome.ERRORED, Owner.HARNESS, f"pytest or a plugin raised {what}")

    def describe(self, fault: Signal) -> str:
        text = headline(fault.text)
        place = f" ({self.shown(fault.path)}:{fault.line})" if fault.path else ""
        is_plain = fault.kind == "check" and text
        return (text if is_plain else f"{fault.exception}: {text}".removesuffix(": ")) + place

    def _probed(self, record: Record) -> Finding:
        if not self.expects_probes:
            return Finding(Outcome.PASSED, None, "passed; not probed")
        if record.is_smoke:
            return Finding(Outcome.PASSED, None, "a declared smoke test: it ran without raising")
        match record.probe:
            case Noticed(injection, functions):
                where = f" in {_listed(functions)}" if functions else ""
                return Finding(Outcome.PASSED, None, f"passed, and fails with {injection}{where}")
            case Undecided(reason):
                return Finding(Outcome.PASSED, None, f"passed, but not shown able to fail: {reason}")
            case Flaky(signal):
                message = f"passed, and then failed on the same code: {self.describe(signal)}"
                return Finding(Outcome.CONFLICT, Owner.TEST, message)
            case Vacuous(reason, (path, line), advice):
                return Finding(Outcome.VACUOUS, Owner.TEST, f"{reason} ({self.shown(path)}:{line}); {advice}")
        return Finding(Outcome.PASSED, None, f"passed, but not shown able to fail: {UNFINISHED.reason}")


_BY_LOSS = {
    Loss.SKIPPED_FILE: (Outcome.SKIPPED, Owner.TEST),
    Loss.IGNORED_CLASS: (Outcome.ERRORED, Owner.TEST),
    Loss.REJECTED: (Outcome.ERRORED, Owner.TEST),
    Loss.HUNG: (Outcome.TIMEOUT, Owner.HARNESS),
    Loss.UNRUN: (Outcome.UNKNOWN, Owner.HARNESS),
    Loss.DIED: (Outcome.ERRORED, Owner.HARNESS),
    Loss.EXITED: (Outcome.ERRORED, Owner.HARNESS),
}
_BY_KIND = {
    "import": (Outcome.ERRORED, Owner.HARNESS, "an import failed"),
    "memory": (Outcome.ERRORED, Owner.HARNESS, "it needed more than --memory allows"),
    "disk": (Outcome.ERRORED, Owner.HARNESS, "the disk is full"),
    "syntax": (Outcome.ERRORED, Owner.TEST, "the test does not parse"),
    "misuse": (Outcome.ERRORED, Owner.TEST, "Hypothesis could not run it"),
    "starved": (Outcome.STARVED, Owner.TEST, "too few generated inputs reached the code"),
    "deadline": (Outcome.TIMEOUT, Owner.HARNESS, "it overran a time limit of its own"),
    "flaky": (Outcome.CONFLICT, Owner.TEST, "it passed and failed on the same input"),
}


def _printed(step: Step) -> list[Signal]:
    """A plugin's word that a test failed is a violated check, unless it prints another cause."""
    if not step.printed or step.printed.text.startswith(UNEXPECTED_PASS):
        return []
    text, roles, phase = step.printed.text, step.printed.roles, step.phase
    printed = printed_signals(text, phase, lambda file: roles.get(file, LIBRARY))
    is_telling = any(each.raised_in or each.kind != "crash" for each in printed)
    return printed if is_telling else [Signal("check", phase, text, "AssertionError")]


def _attempts(steps: Iterable[Step]) -> list[list[Step]]:
    attempts: list[list[Step]] = []
    for step in steps:
        if step.phase == "setup" or not attempts:
            attempts.append([])
        attempts[-1].append(step)
    return attempts


def _worst(findings: list[Finding]) -> Finding:
    return min(findings, key=lambda each: _WORST_FIRST.index(each.outcome))


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more
