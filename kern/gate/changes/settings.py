"""What a change to the configuration no longer asks for."""

from collections.abc import Iterator, Mapping, Sequence

from kern.gate.changes.contracts import Change
from kern.gate.changes.functions import Loss
from kern.gate.claims import functions_in, waiver_of
from kern.project.configuration import PATTERN_KEYS, Configuration, matches
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome, Owner


def lost_settings(change: Change, claims: Sequence[Claim], former: Mapping[str, str]) -> Iterator[Evidence]:
    """`former` has the names that functions, scripts and tests had at the base, as a move can escape a rule.

    Of `exclude` and `pytest`, the effects show as contracts and tests that are gone.
    """
    found = dict(_loosenings(change, claims, former))
    for claim in claims:
        if waiver_of(claim, change.now.configuration) and _is_newly_waived(change, claim, former):
            found[claim.name] = f"the configuration newly waives its verdict of {claim.verdict}"
    old, new = change.base.configuration, change.now.configuration
    others = (claim for claim in claims if claim.name not in found) if old.waivers != new.waivers else ()
    if first := next((claim for claim in others if _is_waived_in_advance(change, claim, former)), None):
        found[f"{new.file}::waivers"] = (
            f"a new or wider waiver would excuse {first.name} if it stopped holding"
        )
    return (change.flag(name, Owner.CONTRACT, Loss("loosened", message)) for name, message in found.items())


def _former_name(evidence: Evidence, former: Mapping[str, str]) -> str | None:
    if evidence.source == "proof" and evidence.origin in former:  # A script: its file, and then a line.
        return former[evidence.origin] + evidence.part.removeprefix(evidence.origin)
    return former.get(evidence.part)


def _loosenings(
    change: Change, claims: Sequence[Claim], former: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    old, new = change.base.configuration, change.now.configuration
    dropped = set(old.requires) - set(new.requires)
    for source in dropped:
        yield f"{new.file}::requires", f"the configuration no longer requires a {source}"
    if new.unconfined and not old.unconfined:
        yield f"{new.file}::unconfined", "the configuration turns off the confinement of experiments"
    if old.python != new.python:  # Both sides run in the new one, where a test may be skipped or not probed.
        yield f"{new.file}::python", "the configuration runs the tests in another environment"
    if old.decorators and not new.decorators:
        yield f"{new.file}::decorators", "the configuration no longer reads decorators as contracts"
    if old.compare and not new.compare:
        yield f"{new.file}::compare", "the configuration no longer compares the code with the base's"
    hidden = (f for f in sorted(change.files) if change.now.excludes(f) and not change.base.excludes(f))
    if new.compare and (file := next((f for f in hidden if functions_in(change.now.tree, f)), None)):
        yield (
            f"{new.file}::exclude",
            f"the configuration newly excludes {file}, whose changes were not compared",
        )
    for each in (each for claim in claims for each in claim.evidence if each.source == "proof"):
        if (was := _former_name(each, former)) is None:
            continue
        if "::" in was and old.generates_for(was) and not new.generates_for(each.part):
            yield f"{new.file}::no-generated-tests", f"the generated test of {each.part} was turned off"
        for source in old.required_of(was) - new.required_of(each.part) - dropped:
            yield each.part, f"the configuration no longer requires a {source} of it"
    later = {each.name: each for each in new.claims}
    for named in old.claims:
        if (now := later.get(named.name)) is None:
            yield named.name, "this claim was removed from the configuration"
            continue
        for key in PATTERN_KEYS:
            for pattern in getattr(named, key):
                if not any(matches(each, pattern) for each in getattr(now, key)):
                    yield named.name, f"`{pattern}` was removed from its `{key}`"
        for source in old.required_by(named) - new.required_by(now) - dropped:
            yield named.name, f"it no longer requires a {source}"


def _is_newly_waived(change: Change, claim: Claim, former: Mapping[str, str]) -> bool:
    """The N of a new contract may be waived, unless that would also excuse something that the base had."""
    old, new = change.base.configuration, change.now.configuration
    was_waived = bool(waiver_of(claim, old))
    was_named = any(each.name == claim.name for each in old.claims)
    is_kept = was_waived and (was_named or former.get(claim.name) == claim.name)
    for each in claim.evidence:
        was = _former_name(each, former)
        needs_waiver = each.verdict is not Verdict.T and each.outcome is not Outcome.SKIPPED
        if not (was and needs_waiver) or (is_kept and was == each.part):
            continue
        if not any(_waives(old, name, claim.verdict) for name in (was, former.get(claim.name, was))):
            return True
    is_contract = any(each.name == claim.name for each in new.claims)
    is_contract |= claim.name in change.now.functions(claim.path or "")
    is_new = is_contract and not was_named and former.get(claim.name) != claim.name
    return not was_waived and not (is_new and claim.verdict is Verdict.N)


def _is_waived_in_advance(change: Change, claim: Claim, former: Mapping[str, str]) -> bool:
    """Such a waiver changes no verdict now, and would let a later change break the claim."""
    old, new = change.base.configuration, change.now.configuration
    names = {_former_name(each, former) for each in claim.evidence if each.source == "proof"}
    names |= {former.get(claim.name), *(each.name for each in old.claims if each.name == claim.name)}
    waived = [verdict for verdict in Verdict if new.waiver(claim.name, verdict)]
    return any(name and not _waives(old, name, verdict) for name in names for verdict in waived)


def _waives(configuration: Configuration, name: str, verdict: Verdict) -> bool:
    """By itself, or as a part of a named claim."""
    names = [name, *(holder.name for holder in configuration.holders_of(name))]
    return any(configuration.waiver(each, verdict) for each in names)
