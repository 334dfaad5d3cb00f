"""What `prove`, `join` and `bundle` do around the prover: choose the files, and run what it leaves open."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kern.project.errors import UsageError
from kern.project.sources import (
    DECORATORS_HINT,
    Input,
    PathLike,
    Source,
    expand,
    has_contract_decorators,
    load,
    may_have_markers,
)
from kern.proving.contracts import FAILING_CALL, Decided, Options, is_open
from kern.verdict.evidence import Outcome


@dataclass(frozen=True)
class Search:
    """How functions are run."""

    python: PathLike | None = None
    unconfined: bool = False

    def __post_init__(self) -> None:
        self.interpreter()  # A wrong one is reported even if nothing is run.

    def interpreter(self) -> str:
        """Raises `UsageError`."""
        if self.python is None:
            return sys.executable
        from kern.testing.runner.preparation import interpreter

        return interpreter(os.fspath(self.python))


def reads_decorators(given: bool | None) -> bool:
    """As the call says, or else the configuration in this folder. Raises `UsageError`."""
    for name in ("kern.toml", "pyproject.toml") if given is None else ():
        with suppress(OSError):
            if Path(name).is_file() and b"decorators" in Path(name).read_bytes():
                from kern.project.configuration_file import find_configuration

                return find_configuration(Path(), None)[0].decorators
    return bool(given)


def contracts_in(
    inputs: Sequence[Input], decorators: bool, with_reports: bool = False
) -> tuple[list[Path | Source], list[str]]:
    """With a warning if decorators are passed over. Raises `UsageError`."""
    unread: dict[Path, None] = {}

    def is_wanted(file: Path) -> bool:
        if not decorators and has_contract_decorators(file):
            unread[file] = None
        return may_have_markers(file, decorators)

    try:
        found = expand(inputs, with_reports, is_wanted)
    except UsageError as problem:
        raise (
            UsageError(f"{problem}; {next(iter(unread))} {DECORATORS_HINT}") if unread else problem
        ) from None
    files = [each for each in found if isinstance(each, Path) and each.suffix == ".py"]
    unread |= dict.fromkeys(each for each in files if not decorators and has_contract_decorators(each))
    if unread and len(files) == len(found) and not any(map(may_have_markers, files)):
        raise UsageError(f"{next(iter(unread))} {DECORATORS_HINT}")
    return found, [f"{each} {DECORATORS_HINT}" for each in list(unread)[:1]]


def search_open_claims(
    contracts: Sequence[Path | Source],
    decided: Sequence[Decided],
    search: Search | None,
    options: Options,
    jobs: int | None,
    memory: int,
) -> None:
    """Replaces each claim that a call refutes. Nothing is loaded or started unless one is open."""
    pairs = [(c, each) for c, each in zip(contracts, decided, strict=True) if any(map(is_open, each.claims))]
    if search is None or not pairs:
        return
    from kern.testing.refuting import Unsettled, searched
    from kern.testing.runner import preparation
    from kern.testing.runner.launch import Setup

    setup = Setup(
        python=search.interpreter(),
        folder=os.getcwd(),
        arguments=(),
        sources=(),
        timeout=options.timeout,
        memory=memory,
        jobs=1,
        progress=options.progress,
    )
    setup = preparation.with_experiments(setup, search.unconfined, probe=False)
    if setup.obstacle:
        pairs[0][1].warnings.append(f"no failing call was looked for: {preparation.unconfinable(setup)}")
        return
    pairs[0][1].warnings += preparation.about_experiments(setup)
    sources = [load(contract) for contract, _ in pairs]
    files = [
        Unsettled(s.name, s, list(filter(is_open, each.claims)))
        for s, (_, each) in zip(sources, pairs, strict=True)
    ]
    found = searched(setup, files, options, jobs)
    for source, (_, each) in zip(sources, pairs, strict=True):
        each.claims = [found.get(claim.name, claim) for claim in each.claims]
        for place, evidence in enumerate(claim.evidence[0] for claim in each.claims):
            if evidence.outcome is Outcome.REFUTED and evidence.part in found:
                each.entries[place] = {FAILING_CALL: json.dumps(evidence.details["call"])}
        causes = (claim.evidence[0].details.get("search", {}).get("obstacle", "") for claim in each.claims)
        if cause := next((cause for cause in causes if "its module" in cause), None):
            advice = "; --python names the project's interpreter" if "No module named" in cause else ""
            each.warnings.append(f"{source.name}: no failing call was looked for, as {cause}{advice}")
