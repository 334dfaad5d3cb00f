"""Refuting what the prover left open, by a call that is found by running the function, confined."""

import ast
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import NamedTuple

from kern.checking.protocol import Heading
from kern.checking.text import encoded
from kern.project.errors import UsageError
from kern.project.scratch import scratch_folder
from kern.project.sources import FileSource, Source, load, may_have_markers
from kern.proving import wording
from kern.proving.contracts import Options
from kern.proving.pool import cores
from kern.python.conditions import conjuncts
from kern.python.contracted import Contracted
from kern.python.decorators import first_line
from kern.python.errors import SourceError
from kern.python.files import Disk
from kern.python.index import Index
from kern.python.modules import Module
from kern.testing.describing import claims_in, described_function, duties_of_callers, place_of
from kern.testing.protocol.contracts import Described, Failure, Generate, Searched
from kern.testing.runner.guest import side_by_side
from kern.testing.runner.launch import Setup
from kern.testing.runner.searching import search_calls
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Outcome, Owner

_LONGEST_SECONDS, _LONGEST_TEXT, _MOST_CANDIDATES = 15.0, 400, 20


class Unsettled(NamedTuple):
    """The claims of one file that the prover left open."""

    name: str  # That they give the file.
    source: Source
    claims: Sequence[Claim]


def searched(
    setup: Setup, files: Sequence[Unsettled], options: Options, jobs: int | None
) -> dict[str, Claim]:
    """By name. Each is refuted, or says under `search` what was tried."""
    found: dict[str, Claim] = {}
    pending = iter(files)

    def work(_number: int, stop: Event) -> None:
        for file in pending:
            found.update((each.name, each) for each in _searched(setup, file, options, stop))

    if files:
        side_by_side(work, min(len(files), jobs or cores()))
    return found


def _searched(setup: Setup, file: Unsettled, options: Options, stop: Event) -> Iterator[Claim]:
    with ExitStack() as held:
        data = encoded(file.source.text)
        if isinstance(file.source, FileSource):
            path = Path(file.source.name).resolve()
        else:
            path = Path(
                held.enter_context(scratch_folder("kern-source-")), os.path.basename(file.name)
            ).resolve()
            path.write_bytes(data)
        try:
            module = Module(data, path, decorators=options.decorators, survey=options.survey)
            functions = claims_in(file.name, module)
        except SourceError:  # The file has changed since it was proved.
            return
        claims = [each for each in file.claims if each.name in functions]
        contracts = [_described(each, module, functions[each.name], options) for each in claims]
        duties = list(_duties(data, module, path, options.decorators))
        findings = search_calls(
            setup, Generate(str(path), *place_of(module, setup.folder), contracts, duties), stop
        )
    for claim, finding in zip(claims, findings, strict=True):
        first, *others = claim.evidence
        if finding.failure:
            evidence = _refuted(
                finding.failure, module, functions[claim.name], isinstance(file.source, FileSource)
            )
        else:
            evidence = replace(first, details={**first.details, "search": _summary(finding)})
        yield replace(claim, evidence=(replace(evidence, origin=first.origin, part=first.part), *others))


def _described(claim: Claim, module: Module, function: Contracted, options: Options) -> Described:
    described, evidence = (
        described_function(claim.name, str(module.path), module, function),
        claim.evidence[0],
    )
    is_late = evidence.outcome is Outcome.TIMEOUT
    return described | {
        # One by one, so that the search learns which arguments are in the way.
        "requires": [
            whole | {"condition": ast.unparse(each), "text": ast.unparse(each)}
            for whole in described["requires"]
            for each in conjuncts([ast.parse(whole["condition"], mode="eval").body])
        ],
        "assumes_invariants": True,
        "candidates": list(evidence.details.get("candidates", ()))[:_MOST_CANDIDATES],
        "draws": True,
        "seconds": options.seconds_to_search if is_late else min(options.timeout / 2, _LONGEST_SECONDS),
    }


def _duties(data: bytes, module: Module, path: Path, decorators: bool) -> Iterator[Described]:
    yield from duties_of_callers(str(path), module)
    for other in sorted(
        {each.resolve() for each in Index(data, path, Disk()).files.values() if each} - {path}
    ):
        with suppress(SourceError, UsageError):  # It is reported when that file is proved.
            if may_have_markers(other, decorators):
                imported = Module(encoded(load(other).text), other, decorators=decorators)
                yield from duties_of_callers(str(other), imported)


def _summary(finding: Searched) -> dict[str, object]:
    return {"calls": finding.calls, **({"obstacle": finding.cause[:_LONGEST_TEXT]} if finding.cause else {})}


def _refuted(failure: Failure, module: Module, function: Contracted, is_importable: bool) -> Evidence:
    call, what, returned = failure.text[:_LONGEST_TEXT], failure.reason[:_LONGEST_TEXT], failure.output
    message = f"{call}: {what}" if returned is None else f"{what}: {call} returned {returned[:_LONGEST_TEXT]}"
    lines, node = module.text.split("\n"), function.node
    details = {
        "counterexample": failure.values,
        "call": failure.text,
        "goal": {"line": failure.line, "text": "".join(lines[failure.line - 1 : failure.line]).strip()[:200]},
        "returned": returned,
        "pytest": failure.pytest if is_importable else None,
        "basis": "search",
    }
    given = {key: value for key, value in details.items() if value is not None}
    top = min([first_line(node), *(each.line for each in module.markers.get(node, ()))])
    heading = Heading(node.lineno, top, node.end_lineno or node.lineno)
    return wording.with_excerpt(
        wording.observed(Outcome.REFUTED, message, Owner.CODE, **given), lines, heading
    )
