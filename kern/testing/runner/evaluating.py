"""Running tests again as an experiment, to evaluate contracts on the calls that they make."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from kern.testing.protocol.contracts import Described, Tally
from kern.testing.protocol.events import Ended, Evaluated, Event, Recorded, Refused, Started
from kern.testing.protocol.plans import Orders
from kern.testing.runner.guest import GuestTimedOut
from kern.testing.runner.launch import Setup, launched
from kern.workers.confinement.refusals import Refusal
from kern.workers.masking import mask_parameters


@dataclass
class Rerun:
    """What became of one test."""

    tallies: dict[str, Tally] = field(default_factory=dict)  # By claim.
    has_passed: bool = False
    refusal: Refusal | None = None

    @property
    def needs_copy(self) -> bool:
        return self.refusal.is_local if self.refusal else not self.has_passed


def rerun(
    setup: Setup,
    contracts: Sequence[Described],
    wanted: Collection[str],
    green: Sequence[str],
    known: Collection[str],
) -> dict[str, Rerun]:
    """For each test that is `wanted`. Those are among the `green`, and these among all that are `known`."""
    setup = replace(setup, reach=False, usage=None, probe=False, is_experiment=True)
    found = _run(setup, contracts, _with_those_before(wanted, green), known)
    if troubled := {name for name in wanted if found[name].needs_copy}:
        # It, or a test before it, may have to write in the project.
        in_copy = replace(setup, copied=setup.folder)
        again = _run(in_copy, contracts, _with_those_before(troubled, green), known)
        found |= {n: again[n] for n in troubled if again[n].has_passed or not found[n].tallies}
    return found


def _with_those_before(wanted: Collection[str], green: Sequence[str]) -> list[str]:
    """A test's calls may depend on what the earlier tests of its file left behind."""
    files, found = set(), []
    for name in reversed(green):
        if name in wanted:
            files.add(name.partition("::")[0])
        if name.partition("::")[0] in files:
            found.append(name)
    return found[::-1]


def _run(
    setup: Setup, contracts: Sequence[Described], tests: Sequence[str], known: Collection[str]
) -> dict[str, Rerun]:
    found = {name: Rerun() for name in tests}
    pending, current = dict(found), Rerun()
    while pending:
        before = len(pending)
        orders = Orders(done=tuple(name for name in known if name not in pending), contracts=tuple(contracts))
        with suppress(GuestTimedOut), launched(setup, orders) as guest:
            for event in guest.messages(Event):
                match event:
                    case Started(name):
                        setup.announce(f"evaluating contracts in {mask_parameters(name)}")
                        if name not in known:  # Its id is new at each collection, as one made from a uuid is.
                            stem = name.partition("[")[0] + "["
                            name = next((each for each in pending if each.startswith(stem)), name)
                        current = pending.pop(name, found.get(name, Rerun()))
                    case Evaluated(name, claim, tally) if name:  # Its forks may have sent examples too.
                        examples = current.tallies.get(claim, tally).examples | tally.examples
                        current.tallies[claim] = replace(tally, examples=examples)
                    case Refused():
                        current.refusal = event.refusal
                    case Recorded(_, record) if not record.loss:
                        current.has_passed = all(step.outcome == "passed" for step in record.steps)
                    case Ended():
                        for each in pending.values():  # They could not be collected.
                            each.refusal = event.refusal
                        return found
        if len(pending) == before:
            break
    return found
