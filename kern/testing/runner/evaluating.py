"""Running tests again as an experiment, to evaluate contracts on the calls that they make."""

import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from time import monotonic

from kern.testing.runner.launch import START_SECONDS, Setup, launched
from kern.workers.guest import GuestTimedOut, Message
from kern.workers.masking import mask, mask_parameters


@dataclass
class Rerun:
    """What became of one test."""

    tallies: dict[str, Message] = field(default_factory=dict)  # By claim.
    has_passed: bool = False
    refusal: str = ""  # What confinement kept it from doing.
    is_local: bool = True  # Whether a copy of the project might cure all of its refusals.


def rerun(
    setup: Setup,
    contracts: Sequence[Message],
    wanted: Collection[str],
    green: Sequence[str],
    known: Collection[str],
) -> dict[str, Rerun]:
    """For each test that is `wanted`. Those are among the `green`, and these among all that are `known`."""
    setup = replace(setup, reach=False, usage=None, probe=False, is_experiment=True)
    found = _run(setup, contracts, _with_those_before(wanted, green), known)
    found = {name: found[name] for name in wanted}
    troubled = {
        name for name, each in found.items() if each.is_local and (each.refusal or not each.has_passed)
    }
    if troubled:  # It, or a test before it, may have to write in the project.
        again = _run(
            replace(setup, copied=setup.folder), contracts, _with_those_before(troubled, green), known
        )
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
    setup: Setup, contracts: Sequence[Message], wanted: Sequence[str], known: Collection[str]
) -> dict[str, Rerun]:
    found, pending = {name: Rerun() for name in wanted}, set(wanted)
    renamed: dict[str, str] = {}  # Ids that are new at each collection, as one made from a uuid is.
    while pending:
        before = len(pending)
        done = [name for name in known if name not in pending]
        with (
            suppress(GuestTimedOut),
            launched(setup, threading.Event(), done=done, contracts=contracts) as guest,
        ):
            for message in guest.messages():
                # Evaluating takes time of its own.
                guest.deadline = monotonic() + setup.timeout + START_SECONDS
                event, name = message["event"], message.get("id", "")
                if event == "ended":
                    for each in pending if message["refusal"] else ():  # They could not be collected.
                        _hinder(found[each], *message["refusal"])
                    return found
                if event == "started" and name not in known:
                    stem = name.partition("[")[0] + "["
                    renamed[name] = next((n for n in wanted if n in pending and n.startswith(stem)), name)
                if name in renamed:
                    name = renamed[name]
                if name not in found:
                    continue
                if event == "started":
                    setup.announce(f"evaluating contracts in {mask_parameters(name)}")
                    pending.discard(name)
                elif event == "evaluated":
                    earlier = found[name].tallies.get(message["claim"], {}).get("examples", {})
                    found[name].tallies[message["claim"]] = message | {
                        "examples": earlier | message["examples"]
                    }
                elif event == "hindered":
                    _hinder(found[name], message["text"], message["is_local"])
                elif event == "finished":
                    found[name].has_passed = all(step["outcome"] == "passed" for step in message["steps"])
        if len(pending) == before:
            break
    return found


def _hinder(test: Rerun, action: str, is_local: bool) -> None:
    if not test.refusal or (test.is_local and not is_local):
        test.refusal, test.is_local = mask(action), is_local
