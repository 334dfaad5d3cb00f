"""What a change to the configuration no longer asks for."""

from collections.abc import Iterator, Sequence

from kern.gate.changes.contracts import Change, contracted_functions
from kern.gate.changes.functions import Loss
from kern.gate.claims import waiver_of
from kern.project.configuration import PATTERN_KEYS, matches
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Owner


def lost_settings(change: Change, claims: Sequence[Claim]) -> Iterator[Evidence]:
    """Of `exclude` and `pytest`, the effects show as contracts and tests that are gone."""
    if change.base.configuration != change.now.configuration:
        for name, message in dict(_loosenings(change, claims)).items():
            yield change.flag(name, Owner.CONTRACT, Loss("loosened", message))


def _loosenings(change: Change, claims: Sequence[Claim]) -> Iterator[tuple[str, str]]:
    old, new = change.base.configuration, change.now.configuration
    functions = contracted_functions(change.base, set(change.base.contracts))
    dropped = set(old.requires) - set(new.requires)
    for source in dropped:
        yield f"{new.file}::requires", f"the configuration no longer requires a {source}"
    if new.unconfined and not old.unconfined:
        yield f"{new.file}::unconfined", "the configuration turns off the confinement of experiments"
    for name in functions:
        if old.generates_for(name) and not new.generates_for(name):
            yield f"{new.file}::no-generated-tests", f"the generated test of {name} was turned off"
    proofs = (e for claim in claims for e in claim.evidence if e.source == "proof")
    for each in (e for e in proofs if e.part in functions or not e.origin.endswith(".py")):
        if each.origin in change.base.contracts:
            for source in old.required_of(each.part) - new.required_of(each.part) - dropped:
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
    known = {*functions, *(each.name for each in old.claims)}
    for claim in claims:
        is_contract = claim.name in later or claim.name in change.now.functions(claim.path or "")
        is_new_and_open = is_contract and claim.name not in known and claim.verdict is Verdict.N
        if waiver_of(claim, new) and not waiver_of(claim, old) and not is_new_and_open:
            yield claim.name, f"the configuration newly waives its verdict of {claim.verdict}"
