"""`kern.diff`, and the command of that name."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from kern.api.searching import Search, reads_decorators
from kern.compare import revisions
from kern.compare.grouping import grouped
from kern.compare.proofs import check_same
from kern.compare.reach import reached
from kern.compare.results import Compared, Comparison
from kern.compare.revisions import Revisions
from kern.compare.run import compare
from kern.gate.options import ProbeOptions, open_project
from kern.project.configuration import Configuration, matches
from kern.project.configuration_file import find_configuration
from kern.project.errors import UsageError, fault
from kern.project.limits import DEFAULT_MEMORY, SECONDS_TO_COMPARE, require_limits
from kern.project.outputs import require_writable, write_whole
from kern.project.sources import Input, PathLike
from kern.proving.comparisons import write_comparisons
from kern.proving.contracts import Options, Progress
from kern.testing.runner import preparation
from kern.testing.runner.launch import Setup
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome, Owner


def diff(
    old: PathLike | None = None,
    new: PathLike | None = None,
    *,
    since: str | None = None,
    certificate: PathLike | None = None,
    folder: PathLike = ".",
    pytest: Iterable[PathLike] = (),
    config: Input | None = None,
    python: PathLike | None = None,
    timeout: float = SECONDS_TO_COMPARE,
    memory: int | None = None,
    jobs: int | None = None,
    unconfined: bool | None = None,
    decorators: bool | None = None,
    progress: Progress | None = None,
) -> Report:
    """For each function that a change reaches: a proof that it behaves as before, or a call that differs.

    Give two files or two folders, or else `since`, a git reference to compare the project in `folder` with.
    Both versions are run under `python`, confined. `pytest` has the arguments with which the tests are run,
    for the calls that they make. `timeout` is in seconds for each function. `certificate` names a file to
    keep the proofs in, for `check`. The rest is as for `gate`.
    Raises `UsageError` or its subclass `ContractError`.
    """
    if (old is None, new is None) != (since is not None, since is not None):
        raise UsageError("give two files or two folders, or else --since and a git reference")
    if certificate is not None:
        require_writable(certificate, filter(None, (old, new)), "certificate")
    if new is None or os.path.isdir(new):
        options = ProbeOptions(
            config=config, python=python, timeout=timeout, memory=memory, progress=progress
        )
        project = open_project(folder if new is None else new, pytest, options | {"decorators": decorators})
        setup, configuration = project.setup, project.configuration
    else:
        configuration = Configuration(decorators=reads_decorators(decorators))
        setup = Setup(
            python=Search(python).interpreter(),
            folder="",
            arguments=tuple(os.fspath(each) for each in pytest),
            sources=(),
            timeout=timeout,
            memory=DEFAULT_MEMORY if memory is None else memory,
            jobs=1,
            progress=progress,
        )
    require_limits(timeout, setup.memory, jobs)
    with ExitStack() as held:
        if old is not None and new is not None:
            both = revisions.of_paths(old, new, setup.python)
        else:
            both = held.enter_context(revisions.since(setup.folder, str(since), setup.python))
        # A change may not unconfine its own run.
        is_lifted = unconfined or (configuration.unconfined and unconfined is None and _was_unconfined(both))
        setup = preparation.with_experiments(
            replace(setup, folder=str(both.new.root)), bool(is_lifted), False
        )
        proving = Options(
            timeout,
            keeps_entries=certificate is not None,
            progress=progress,
            decorators=configuration.decorators,
        )
        wanted = partial(_is_wanted, both, configuration)
        compared = compare(*both[:3], setup, proving, jobs, wanted=wanted, former=both.former)
        report = _report(compared, both, setup)
    if certificate is not None:
        try:
            write_whole(certificate, write_comparisons([e.entry for e in compared.comparisons if e.entry]))
        except OSError as problem:
            unwritten = fault(str(certificate), f"the certificate could not be written: {problem.strerror}")
            return replace(report, claims=(*report.claims, unwritten))
    return report


def checked(
    old: PathLike | None,
    new: PathLike,
    since: str | None,
    certificate: str,
    options: Options,
    jobs: int | None,
    memory: int,
) -> Report:
    """Finds again which functions the change reaches, and checks the stored proof of each. It runs none."""
    with ExitStack() as held:
        if old is not None:
            both = revisions.of_paths(old, new, None)
        else:
            both = held.enter_context(revisions.since(os.path.realpath(new), str(since), None))
        configuration = Configuration() if both.former else find_configuration(both.new.root, None)[0]
        reach = reached(*both[:3], partial(_is_wanted, both, configuration), both.former)
        roots = str(both.old.root), str(both.new.root)
        options = replace(options, decorators=options.decorators or configuration.decorators)
        found = check_same(roots, reach.pairs, certificate, options, jobs, memory)
        comparisons = tuple(Comparison(pair, (each,)) for pair, each in zip(reach.pairs, found, strict=True))
        return Report(claims=_claims(Compared(comparisons, unparsed=tuple(reach.unparsed)), both))


def _is_wanted(both: Revisions, configuration: Configuration, file: str) -> bool:
    return file in both.former if both.former else not any(matches(e, file) for e in configuration.exclude)


def _was_unconfined(both: Revisions) -> bool:
    try:
        return find_configuration(both.old.root, None)[0].unconfined
    except UsageError:
        return False


def _claims(compared: Compared, both: Revisions) -> tuple[Claim, ...]:
    claims = [each.claim for each in compared.comparisons]
    for file in compared.unparsed:
        is_new = both.new.syntax(file) is None and Path(both.new.root, file).exists()
        problem = revisions.unreadable((both.new if is_new else both.old).root / file, file)
        claims.append(
            fault(file, f"its {'new' if is_new else 'old'} version cannot be read: {problem}", "diff")
        )
    if not claims:
        message = "no function that both revisions have is reached by a change"
        nothing = Evidence(source="diff", outcome=Outcome.UNKNOWN, owner=Owner.HARNESS, message=message)
        claims.append(Claim(name="diff", evidence=(nothing,)))
    return tuple(claims)


def _report(compared: Compared, both: Revisions, setup: Setup) -> Report:
    about = {"old": both.names[0], "new": both.names[1]}
    listed = {"added": list(map(str, compared.added)), "removed": list(map(str, compared.removed))}
    return Report(
        claims=_claims(compared, both),
        warnings=(*compared.warnings, *(() if setup.obstacle else preparation.about_experiments(setup))),
        details={"diff": about | listed, "changes": [each.to_dict() for each in grouped(compared)]},
    )
