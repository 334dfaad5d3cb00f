"""Checking a bundle: its digests, and then each proof and counterexample."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath

from kern.bundle.archive import Archive, Damaged
from kern.bundle.comparisons import checked_comparisons
from kern.bundle.format import Contract, read_recorded
from kern.checking.text import decoded
from kern.project.errors import ContractError, UsageError
from kern.project.sources import BundledSource, PathLike, Source, load
from kern.proving import wording
from kern.proving.contracts import Decided, Options
from kern.proving.dispatch import decide
from kern.python.files import LINK, TOP
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome, Owner

_MOST_FAULTS_NAMED = 100
_NO_CONTRACT = "the bundle holds no contract for this claim"


def check_bundle(path: PathLike, options: Options, jobs: int | None, memory: int) -> Report:
    if os.path.exists(path) and not os.path.isfile(path):  # A zip is read from its end.
        raise UsageError(f"{path}: a bundle must be a file, not a pipe or a device")
    try:
        stream = open(path, "rb")  # noqa: SIM115 (only a failure to open it is the caller's)
    except OSError as problem:
        raise UsageError(f"{path}: {problem.strerror}") from None
    with stream:
        try:
            return _checked(Archive(stream), options, jobs, memory)
        except Damaged as problem:
            named = problem.faults[:_MOST_FAULTS_NAMED]
            return Report(
                claims=tuple(_rejection(f"{path}:{m}" if m else str(path), why) for m, why in named)
            )


def _rejection(name: str, why: str) -> Claim:
    return Claim(name=name, evidence=(wording.observed(Outcome.UNCHECKED, f"the bundle is rejected: {why}"),))


def _checked(archive: Archive, options: Options, jobs: int | None, memory: int) -> Report:
    recorded, contracts = read_recorded(archive)

    @cache
    def modules() -> dict[str, str]:
        names = [name for name in archive.digests if name.endswith((".py", LINK, f"/{TOP}"))]
        return {f"/{name}": archive.read(name).decode(errors="surrogateescape") for name in names}

    def opened(contract: Contract) -> tuple[Source, str]:
        text = load(Source(decoded(archive.read(contract.member)), contract.name)).text
        source = BundledSource(text, contract.name, place=f"/{contract.member}", files=modules())
        return source, decoded(archive.read(contract.certificate))

    options = replace(options, decorators="decorators" in recorded.details)
    try:
        decided = decide(contracts, opened, options, jobs, memory)
    except ContractError as problem:
        raise Damaged((problem.path, f"line {problem.line} is ill-formed: {problem.message}")) from None
    fresh = {claim.name: claim for each in decided for claim in each.claims}
    if len(fresh) < sum(len(each.claims) for each in decided):
        raise Damaged(("", "two of its contracts have the same name"))
    outdated = {c.name: each for c, each in zip(contracts, decided, strict=True) if each.is_outdated}
    compared = checked_comparisons(archive, options, jobs, memory)
    claims = _with_fresh_proofs(recorded, fresh, outdated, compared)
    warnings = [
        *(each for each in recorded.warnings if each.partition("::")[0] not in outdated),
        *(w for each in decided for w in each.warnings),
        *_taken_on_trust(claims),
        *(f"{c.name} stands for the member {c.member}" for c in contracts if not _is_named_alike(c)),
    ]
    return Report(claims=tuple(claims), warnings=tuple(dict.fromkeys(warnings)))


def _taken_on_trust(claims: list[Claim]) -> Iterator[str]:
    evidence = [each for claim in claims for each in claim.evidence]
    kinds = {
        "test results": any(each.source == "test" for each in evidence),
        "earlier runs": any(each.details.get("basis") == "history" for each in evidence),
        "calls that failed when they were run": any(e.details.get("basis") == "search" for e in evidence),
        "waivers": any(claim.waiver for claim in claims),
    }
    if held := wording.listed([kind for kind, is_held in kinds.items() if is_held]):
        yield f"{held} are as the bundle reports them; only proofs and counterexamples were checked again"


def _is_named_alike(contract: Contract) -> bool:
    """Whether one path ends with the other. Not so for text, a link, or a name that is meant to mislead."""
    folder, *place = contract.member.split("/")
    pairs = zip(reversed(PurePosixPath(contract.name).parts), reversed(place), strict=False)
    return folder == "contracts" and all(named in (found, "..") for named, found in pairs)


def _with_fresh_proofs(
    recorded: Report,
    fresh: Mapping[str, Claim],
    outdated: Mapping[str, Decided],
    compared: Mapping[str, Evidence],
) -> list[Claim]:
    """What the report says of a proof gives way to what the checker says now.

    A recorded doubt stays, except in the `outdated` contracts, whose recorded verdicts are history.
    """
    renewed: dict[int, Evidence] = {}
    faults: list[Claim] = []
    for claim in recorded.claims:
        for said in claim.evidence:
            again = outdated.get(said.part.rpartition("::")[0] or said.part)
            is_superseded = again is not None and said.part in fresh and _is_the_provers(said)
            if id(said) in renewed or not (is_superseded or _needs_checking(said, claim)):
                continue
            absent = _no_longer_a_claim(again) if again else wording.rejected(_NO_CONTRACT)
            found = fresh[said.part].evidence[0] if said.part in fresh else absent
            if said.origin == "since" and not said.part:
                found = compared.get(claim.name.removesuffix(" (same)"), absent)
            renewed[id(said)] = replace(found, origin=said.origin, part=said.part)
            if (
                found.outcome is not said.outcome and not again
            ):  # A claim of its own, which nothing can waive.
                faults.append(
                    _rejection(
                        f"{said.part or claim.name} as sealed",
                        f"its report says {said.outcome}, which was not confirmed",
                    )
                )
    claims = [replace(c, evidence=tuple(renewed.get(id(e), e) for e in c.evidence)) for c in recorded.claims]
    # A skip tells nothing, and a doubt must not stand in for a refutation or a conflict.
    counted = [e for claim in claims for e in claim.evidence if e.outcome is not Outcome.SKIPPED]
    told = {(e.part, e.source, verdict) for e in counted for verdict in (e.verdict, Verdict.N, Verdict.T)}
    untold = [c for c in fresh.values() if any((c.name, e.source, e.verdict) not in told for e in c.evidence)]
    return [*claims, *untold, *faults]


def _is_the_provers(evidence: Evidence) -> bool:
    """As against what a run says of earlier runs, or of a change to the contract."""
    return evidence.source == "proof" and not evidence.details.keys() & {"basis", "change"}


def _no_longer_a_claim(contract: Decided) -> Evidence:
    unread = [claim.evidence[0] for claim in contract.claims if claim.name == claim.path]
    gone = "an earlier translator read a contract here, and this one reads none"
    return unread[0] if unread else wording.observed(Outcome.UNCHECKED, gone, Owner.CONTRACT)


def _needs_checking(evidence: Evidence, claim: Claim) -> bool:
    """What an earlier run saw has no certificate. It stands only as a doubt on what this run saw."""
    is_history = evidence.details.get("basis") == "history" and claim.verdict is not Verdict.T
    if is_history and any(
        e.part == evidence.part and e.details.get("basis") != "history" for e in claim.evidence
    ):
        return False
    if evidence.details.get("basis") == "search" and evidence.outcome is Outcome.REFUTED:
        return False  # Like a failed test, it rests on running code, which checking never does.
    is_support = evidence.verdict is Verdict.T and evidence.source != "test"
    return is_support or evidence.outcome in (Outcome.PROVED, Outcome.REFUTED)
