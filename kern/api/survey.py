"""`kern prove --survey`: every function as a claim that it cannot crash."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kern.api.searching import Search, search_open_claims
from kern.checking.text import encoded
from kern.project.errors import UsageError
from kern.project.sources import Input, Source, expand, is_python, load
from kern.proving.contracts import Options
from kern.proving.reports import decide_all, report_of
from kern.python.contracted import contracted
from kern.python.errors import SourceError
from kern.python.modules import Module
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Outcome

_NOT_THE_PRODUCT = re.compile(
    r"(^|/)((tests?|testing|docs?|migrations)/|(test_[^/]*|[^/]*_test|tests|conftest|setup|noxfile)\.py$)"
)
_READ = (Outcome.PROVED, Outcome.REFUTED, Outcome.UNKNOWN, Outcome.TIMEOUT, Outcome.UNCHECKED)


def surveyed(
    inputs: Sequence[Input], options: Options, search: Search | None, jobs: int | None, memory: int
) -> Report:
    """Raises `UsageError`."""
    options = replace(options, survey=True, allow_vacuous=True, strict=False)
    found, warnings = [], []
    for each in _files(inputs):
        try:
            source = load(each)
            path = each if isinstance(each, Path) else None
            if contracted(Module(encoded(source.text), path, decorators=options.decorators, survey=True)):
                found.append(each)
        except SourceError as problem:
            warnings.append(f"{source.name}:{problem.line}: this file was left out: {problem}")
        except UsageError as problem:
            warnings.append(f"a file was left out: {problem}")
    if not found:
        raise UsageError("; ".join(["there is no Python function here to survey", *warnings[:1]]))
    decided = decide_all(found, options, jobs, memory)
    reached = {claim.name for each in decided for claim in each.claims if claim.evidence[0].outcome in _READ}
    search_open_claims(found, decided, search, options, jobs, memory)
    report = report_of([claim for each in decided for claim in each.claims], decided, options)
    survey = [_entry(claim, claim.name in reached) for claim in report.claims]
    return replace(
        report, warnings=(*warnings, *report.warnings), details={**report.details, "survey": survey}
    )


def _files(inputs: Sequence[Input]) -> list[Path | Source]:
    """A folder's tests and the like are left out, unless they are named."""
    found: dict[Path | Source, None] = {}
    for given in inputs:
        for each in expand([given], is_wanted=lambda _: True):
            if isinstance(each, Source):
                found |= {each: None} if is_python(each) else {}
            elif each.suffix == ".py" and not isinstance(given, Source):
                found |= {} if _NOT_THE_PRODUCT.search(each.relative_to(given).as_posix()) else {each: None}
    return list(found)


def _entry(claim: Claim, is_within_reach: bool) -> dict[str, object]:
    evidence = claim.evidence[0]
    crashes = {Outcome.REFUTED: True, Outcome.PROVED: False}.get(evidence.outcome)
    call = {"call": evidence.details["call"]} if crashes else {}
    return {"name": claim.name, "within_reach": is_within_reach, "crashes": crashes, **call}
