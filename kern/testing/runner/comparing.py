"""Running two revisions side by side until each function has a finding, and tests for the calls they make."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from kern.codec import Message, encode
from kern.project.scratch import scratch_folder
from kern.testing.protocol.contracts import ORDERS_FILE
from kern.testing.protocol.differences import Compare, Contrasted, Sample, Sampled, Subject, TakeSamples
from kern.testing.protocol.events import Event
from kern.testing.protocol.plans import Orders
from kern.testing.runner.guest import Guest, GuestTimedOut
from kern.testing.runner.launch import START_SECONDS, Setup, start_guest

_SECONDS_TO_CONFIRM = 60.0


def contrasted(setup: Setup, orders: Compare) -> list[Contrasted]:
    """A difference counts only if a second process shows it too, which runs the code as it is."""
    findings = _findings(setup, orders)
    places = [place for place, each in enumerate(findings) if each.suspects]
    again = [replace(orders.subjects[n], suspects=list(findings[n].suspects), samples=[]) for n in places]
    confirming = replace(orders, subjects=again, callees=[], confirms=True)
    for place, second in zip(places, _findings(setup, confirming), strict=True):
        findings[place] = replace(second, calls=findings[place].calls)
    return findings


def _findings(setup: Setup, orders: Compare) -> list[Contrasted]:
    findings: list[Contrasted] = []
    while pending := orders.subjects[len(findings) :]:
        found = list(_from_one_process(setup, _only(orders, pending)))
        modules = {each.new.module for each in pending}
        if len(modules) > 1 and (not found or any(each.is_import_spoilt for each in found)):
            apart = {
                m: iter(_findings(setup, _only(orders, [e for e in pending if e.new.module == m])))
                for m in modules
            }
            return [*findings, *(next(apart[each.new.module]) for each in pending)]
        if not found:  # Calls are made in forks, so it is the import that the process does not survive.
            return findings + [
                Contrasted(cause="importing its module ended the process, or took too long")
            ] * len(pending)
        findings += found
        if len(found) < len(pending):
            findings.append(Contrasted(cause="its calls ended their process, or took too long"))
    return findings


def _only(orders: Compare, subjects: Sequence[Subject]) -> Compare:
    old = {each.old.module: orders.old.modules[each.old.module] for each in subjects}
    new = {each.new.module: orders.new.modules[each.new.module] for each in subjects}
    return replace(
        orders,
        old=replace(orders.old, modules=old),
        new=replace(orders.new, modules=new),
        subjects=list(subjects),
    )


def _from_one_process(setup: Setup, orders: Compare) -> Iterator[Contrasted]:
    with _experiment(setup, "testing.generator.differences.main", orders) as guest:
        guest.allowance += _SECONDS_TO_CONFIRM
        messages = guest.messages(Contrasted)
        for subject in orders.subjects:
            setup.announce(f"{subject.claim}: running both versions")
            if (finding := next(messages, None)) is None:
                return
            yield finding


def samples_from_tests(setup: Setup, orders: TakeSamples) -> dict[str, list[Sample]]:
    """By claim. A test that fails, or is refused something, still gives the calls that it made."""
    found = defaultdict(list)
    setup.announce("noting the calls that the tests make")
    with _experiment(setup, "testing.agent.samples.main", orders) as guest:
        guest.allowance = orders.seconds + START_SECONDS
        for message in guest.messages(Event | Sampled):
            if isinstance(message, Sampled):
                found[message.claim].append(message.sample)
    return found


@contextmanager
def _experiment(setup: Setup, module: str, orders: Message) -> Iterator[Guest]:
    setup = replace(setup, probe=False, reach=False, usage=None, is_experiment=True, copied=None)
    with scratch_folder("kern-diff-") as folder, suppress(GuestTimedOut):
        Path(folder, ORDERS_FILE).write_text(encode(orders), encoding="ascii")
        with start_guest(setup, module, folder, Orders()) as guest:
            yield guest
