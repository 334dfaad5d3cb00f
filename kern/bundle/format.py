"""The members of a bundle that hold its report, and the way back from them to a report."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from kern.bundle.archive import STATEMENT, Archive, Damaged, descriptor, malformed
from kern.codec import reader
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome, Owner

MANIFEST, REPORT = "bundle.json", "report.json"
_FORMAT, VERSION = "kern-bundle", 1
# What is shown again of evidence that cannot be checked again. The rest stays in the bundle's report.
_KEPT_TEXTS = ("basis", "change", "command", "output", "traceback")
_text: Callable[[object], str] = reader(str)


class Contract(NamedTuple):
    name: str  # As claims name it.
    member: str
    certificate: str


def report_members(report: Report, contracts: list[Contract]) -> dict[str, bytes]:
    manifest = {
        "format": _FORMAT,
        "version": VERSION,
        "contracts": [each._asdict() for each in contracts],
        "optional": [sorted(claim.optional) for claim in report.claims],
    }
    observed = [{"claim": claim.name, **each.to_dict()} for claim in report.claims for each in claim.evidence]
    data = {
        MANIFEST: manifest,
        REPORT: report.to_dict(),
        "counterexamples.json": [each for each in observed if "counterexample" in each],
        "tests.json": [each for each in observed if each["source"] == "test"],
    }
    return {name: json.dumps(value, indent=2).encode() + b"\n" for name, value in data.items()}


def predicate(report: Report, manifest: bytes) -> dict[str, Any]:
    """in-toto has no "unknown", and its WARNED is a pass, so N counts as failed."""
    counted = [claim for claim in report.claims if claim.requires or not claim.is_skipped]
    faulted = [claim for claim in counted if claim.verdict is not Verdict.T]
    return {
        "result": "PASSED" if report else "FAILED",
        "configuration": [descriptor(MANIFEST, manifest)],
        "passedTests": [claim.name for claim in counted if claim.verdict is Verdict.T],
        "warnedTests": [claim.name for claim in faulted if claim.waiver],
        "failedTests": [claim.name for claim in faulted if not claim.waiver],
    }


def read_recorded(archive: Archive) -> tuple[Report, list[Contract]]:
    """The report as it was recorded, with nothing in it checked yet. Raises `Damaged`."""
    written = archive.read(MANIFEST)
    with malformed(MANIFEST):
        manifest = json.loads(written)
        if (manifest["format"], manifest["version"]) != (_FORMAT, VERSION):
            raise Damaged((MANIFEST, f"it is not of version {VERSION}; a newer kern may read it"))
        contracts = [
            Contract(*(_text(each[key]) for key in Contract._fields)) for each in manifest["contracts"]
        ]
        optional = [frozenset((_text(a), _text(b)) for a, b in each) for each in manifest["optional"]]
    with malformed(REPORT):
        data, shared = json.loads(archive.read(REPORT)), dict[str, Evidence]()
        claims = tuple(_claim(*pair, shared) for pair in zip(data["claims"], optional, strict=True))
        warnings = list(map(_text, data["warnings"]))
        if "since" in data:
            warnings.append(f"the bundle covers only what changed since {_text(data['since']['ref'])}")
        details = {"decorators": True} if data.get("decorators") is True else {}
        report = Report(claims=claims, warnings=tuple(warnings), details=details)
        recorded = [each["verdict"] for each in (data, *data["claims"])]
        if recorded != [report.verdict, *(claim.verdict for claim in claims)]:
            raise Damaged((REPORT, "its verdicts do not follow from its evidence"))
    if archive.predicate != predicate(report, written):
        raise Damaged((STATEMENT, "it was changed: its result is not that of the report"))
    _require_each_once(contracts, archive)
    return report, contracts


def _require_each_once(contracts: list[Contract], archive: Archive) -> None:
    """Else a file could lend its digest to a bundle that never checks it. Modules need no entry."""
    if len({each.name for each in contracts}) < len(contracts):
        raise Damaged((MANIFEST, "two of its contracts have the same name"))
    unlisted = archive.digests.keys() - {each.member for each in contracts}
    if idle := sorted(name for name in unlisted if name.lower().endswith(".smt2")):
        raise Damaged(*((name, f"it is extra: {MANIFEST} does not list it") for name in idle))


def _claim(
    data: Mapping[str, Any], optional: frozenset[tuple[str, str]], shared: dict[str, Evidence]
) -> Claim:
    """Claims that share an observation get the same object, so that it counts once."""
    return Claim(
        name=_text(data["name"]),
        evidence=tuple(shared.setdefault(json.dumps(each), _evidence(each)) for each in data["evidence"]),
        path=None if data["path"] is None else _text(data["path"]),
        line=None if data["line"] is None else int(data["line"]),
        requires=frozenset(map(_text, data.get("requires", ()))),
        optional=optional,
        waiver=_text(data["waiver"]) if "waiver" in data else None,
        elsewhere={Outcome(key): int(count) for key, count in data.get("elsewhere", {}).items()},
    )


def _evidence(data: Mapping[str, Any]) -> Evidence:
    details: dict[str, Any] = {key: _text(data[key]) for key in _KEPT_TEXTS if key in data}
    if "counterexample" in data:
        details["counterexample"] = {name: _text(value) for name, value in data["counterexample"].items()}
    if "probe" in data:
        details["probe"] = {key: _text(data["probe"].get(key, "")) for key in ("finding", "reason")}
    return Evidence(
        source=_text(data["source"]),
        outcome=Outcome(data["outcome"]),
        owner=Owner(data["owner"]) if "owner" in data else None,
        message=_text(data["message"]),
        origin=_text(data.get("origin", "")),
        part=_text(data.get("part", "")),
        details=details,
    )
