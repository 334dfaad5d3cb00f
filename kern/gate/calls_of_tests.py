"""Evidence from evaluating contracts on the calls that the project's own tests make."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from kern.gate.evaluated import LONGEST, VACUOUS, Meaning, callees, described, fault, has_conditions
from kern.gate.inventory import Function, Inventory
from kern.gate.tests import Tested
from kern.testing.protocol.contracts import Example
from kern.testing.runner.evaluating import Rerun, rerun
from kern.testing.runner.launch import Setup
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome, Owner

CALLS = "calls"  # The origin of this evidence.
_SETTLED = (Outcome.PROVED, Outcome.REFUTED, Outcome.VACUOUS)
_GREEN = (Outcome.PASSED, Outcome.VACUOUS)
_SEVERITY = {Outcome.FAILED: 2, Outcome.ERRORED: 1}


def with_tests_calls(
    setup: Setup, inventory: Inventory, tested: Tested, claims: Sequence[Claim]
) -> list[Claim]:
    """Adds that evidence to unproved contracts, and discounts passing tests that do not support them."""
    green = [name for name, claim in tested.claims.items() if claim.evidence[0].outcome in _GREEN]
    by_evidence = {id(tested.claims[name].evidence[0]): name for name in green}
    functions: dict[str, Function] = {}
    tests: dict[str, list[str]] = {}
    for claim in claims:
        function = inventory.functions(claim.path or "").get(claim.name)
        if function and claim.evidence[0].outcome not in _SETTLED:
            executing = map(id, tested.executing(function.file, function.node))
            if names := [by_evidence[each] for each in executing if each in by_evidence]:
                functions[claim.name], tests[claim.name] = function, names
    wanted = (
        {} if setup.obstacle else {name: each for name, each in functions.items() if has_conditions(each)}
    )
    reruns: dict[str, Rerun] = {}
    if wanted:
        watched = callees(inventory, {each.file for each in wanted.values()})
        watched |= {name: described(name, each) for name, each in wanted.items()}
        contracts = [each | {"is_wanted": name in wanted} for name, each in watched.items()]
        known = {*tested.records, *tested.usage.left_out}
        reruns = rerun(setup, contracts, {test for name in wanted for test in tests[name]}, green, known)
    found: dict[str, Evidence] = {}
    for name, function in functions.items():
        calls = _Calls(name, function, tested, {test: reruns.get(test, Rerun()) for test in tests[name]})
        tested.discount(function.file, function.node, calls.irrelevant())
        if name in wanted:
            found[name] = calls.evidence()
    return [replace(c, evidence=(*c.evidence, found[c.name])) if c.name in found else c for c in claims]


class _Calls:
    """Those of one function."""

    def __init__(self, claim: str, function: Function, tested: Tested, reruns: Mapping[str, Rerun]) -> None:
        self._claim, self._function, self._tested, self._reruns = claim, function, tested, reruns
        self._tallies = {test: each.tallies[claim] for test, each in reruns.items() if claim in each.tallies}
        self._faults = {test: found for test in self._tallies if (found := self._fault(test))}
        self._met: dict[str, Counter[str]] = {}
        for test, tally in self._tallies.items():
            met = +Counter({key: tally.counts.get(key, 0) for key in ("returned", "raised")})
            # Up to a refusal, its calls were those of the real run.
            if met and tested.claims[test].verdict and (reruns[test].has_passed or reruns[test].refusal):
                self._met[test] = met

    def _fault(self, test: str) -> Meaning | None:
        again, examples = self._reruns[test], self._tallies[test].examples
        if not again.has_passed and again.refusal:
            examples = {key: each for key, each in examples.items() if not each.is_after_refusal}
        elif not again.has_passed:
            doubt = "the test did not pass when it was run again"
            examples = {key: replace(each, doubt=doubt) for key, each in examples.items()}
        return fault(self._function, examples, f"a call by {self._tested.claims[test].name}")

    def irrelevant(self) -> list[str]:
        """A test that broke the contract stays, to be shown beside the call."""
        passed = (test for test in self._reruns if self._tested.claims[test].verdict)
        return [test for test in passed if test not in self._met and test not in self._faults]

    def evidence(self) -> Evidence:
        outcome, owner, message, details = self._meaning()
        return Evidence(
            source="test",
            outcome=outcome,
            owner=owner,
            message=message,
            origin=CALLS,
            part=self._claim,
            details={"basis": CALLS, **details},
        )

    def _meaning(self) -> Meaning:
        if self._faults:
            test = max(self._faults, key=lambda each: _SEVERITY.get(self._faults[each][0], 0))
            outcome, owner, message, details = self._faults[test]
            shown = self._tested.claims[test]
            return outcome, owner, message, {**details, "test": shown.name, "files": [shown.path]}
        total = sum(self._met.values(), Counter[str]())
        if not total:
            return self._unevaluated()
        if self._function.markers("ensures") and not total["returned"]:
            return Outcome.STARVED, Owner.TEST, "no test's call returned, so none evaluated `ensures`", {}
        if not any(tally.can_fail for tally in self._tallies.values()):
            return Outcome.VACUOUS, Owner.CONTRACT, VACUOUS, {}
        message = (
            f"the contract held on {_counted(total.total(), 'call')} by {_counted(len(self._met), 'test')}"
        )
        if any(tally.is_cut_short for tally in self._tallies.values()):
            message += "; there were more, which were not evaluated"
        if refused := sum(bool(each.refusal) and not each.has_passed for each in self._reruns.values()):
            message += f"; confinement stopped {_counted(refused, 'test')}"
        if lost := [
            self._tested.claims[test].name for test, each in self._reruns.items() if not each.has_passed
        ]:
            others = f" and {_counted(len(lost) - 1, 'other test')}" if lost[1:] else ""
            message += f"; not evaluated to the end: {lost[0]}{others}"
        return Outcome.PASSED, None, message, {}

    def _unevaluated(self) -> Meaning:
        examples: dict[str, Example] = {}
        for tally in self._tallies.values():
            examples |= tally.examples
        lost = [examples[key] for key in ("undecided", "too_slow", "too_large") if key in examples]
        if refusal := next((each.refusal for each in self._reruns.values() if each.refusal), None):
            why = f"a test tried to {refusal.action}, which confinement refuses"
        elif lost:
            why = lost[0].reason
        elif examples.keys() == {"outside"}:
            message = f"the tests' calls are all outside {examples['outside'].reason[:LONGEST]}"
            return Outcome.STARVED, Owner.TEST, message, {}
        elif not all(each.has_passed for each in self._reruns.values()):
            why = "a test did not pass when it was run again"
        else:
            why = "no test that can fail was seen to make one when it was run again"
        return Outcome.UNSUPPORTED, Owner.HARNESS, f"no test's call was evaluated: {why[:LONGEST]}", {}


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
