"""`kern.init`, and the command of that name."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from kern.gate.baseline import Debts
from kern.gate.conclusion import concluded
from kern.gate.options import ProbeOptions, Project, open_project
from kern.gate.run import Gate
from kern.project import snippets
from kern.project.configuration import Debt
from kern.project.configuration_edits import ConfigurationFile, Setting
from kern.project.configuration_file import find_configuration
from kern.project.sources import PathLike
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Report

_ENVIRONMENTS = (".venv", "venv")
_NOT_WRITTEN = (
    "nothing was written, since what could not be run may hide failures; install what the tests need, name "
    "their environment with --python, or leave them out, as in `kern init -- --ignore tests/gpu`"
)
_UNPROBED = (
    "the baseline has no vacuous test, since none could be looked for; a machine that can may find some"
)


def init(
    folder: PathLike = ".",
    *,
    pytest: Iterable[PathLike] = (),
    config: PathLike | None = None,
    python: PathLike | None = None,
    sources: Iterable[PathLike] = (),
    timeout: float | None = None,
    memory: int | None = None,
    jobs: int | None = None,
    strict: bool | None = None,
    unconfined: bool | None = None,
    decorators: bool | None = None,
    progress: Callable[[str], None] | None = None,
) -> Report:
    """Gate the project in `folder`, and write its N's to its configuration as a baseline.

    `pytest`, `python`, `sources`, `timeout`, `memory`, `strict` and `decorators` are written too. If there is
    a baseline already, this only removes from it. Returns the gate's report under the new configuration,
    with what was done in `details["init"]`. Raises `UsageError`.
    """
    configuration, source = find_configuration(Path(folder), config)
    if python is None and configuration.python is None:
        python = _environment_in(Path(folder))
    options = ProbeOptions(
        config=config,
        python=python,
        sources=sources,
        timeout=timeout,
        memory=memory,
        jobs=jobs,
        strict=strict,
        unconfined=unconfined,
        decorators=decorators,
        progress=progress,
    )
    project = open_project(folder, pytest, options)
    path = Path(folder, source.name) if config is None else Path(config)
    file = ConfigurationFile(path)
    file.require_writable()
    if configuration.baseline is None:
        return _started(project, file)
    return _shrunk(project, file, configuration.baseline)


def _environment_in(root: Path) -> Path | None:
    """None if kern runs in it, and so needs no telling."""
    found = [root / each for each in _ENVIRONMENTS if (root / each / "pyvenv.cfg").is_file()]
    return found[0] if found and not any(each.samefile(sys.prefix) for each in found) else None


def _started(project: Project, file: ConfigurationFile) -> Report:
    settings = _settings(project)
    file.with_baseline((), settings)  # To fail before the work is done, not after.
    gate = Gate(project, cache=True, scheduler=None)
    report = gate.measure()
    debts = Debts(report)
    if broken := set(map(id, debts.breakdowns)):
        blocking = (
            claim
            for claim in report.claims
            if claim.verdict in (Verdict.F, Verdict.B) or not broken.isdisjoint(map(id, claim.evidence))
        )
        unwaived = tuple(replace(each, waiver=None) for each in blocking)
        return Report(claims=unwaived, warnings=(*report.warnings, _NOT_WRITTEN))
    owed, setup = frozenset(debts.owed()), gate.project.setup
    pasted = {
        "workflow": snippets.workflow(Path(setup.folder), setup.python),
        "mcp": snippets.mcp_servers(Path(setup.folder)),
    }
    file.save(file.with_baseline(owed, settings))
    report = replace(report, warnings=(*report.warnings, *([] if setup.probe else [_UNPROBED])))
    return _under(owed, report, gate.project, added=len(owed), removed=0, settings=list(settings), **pasted)


def _shrunk(project: Project, file: ConfigurationFile, baseline: frozenset[Debt]) -> Report:
    gate = Gate(project, cache=True, scheduler=None)
    report = gate.measure()
    debts = Debts(report)
    removed = debts.paid(baseline, gate.project.setup.probe) | (
        debts.gone(baseline) if project.is_whole else set()
    )
    if removed:
        file.save(file.with_fewer(baseline, removed))
    return _under(baseline - removed, report, gate.project, added=0, removed=len(removed), settings=[])


def _under(baseline: frozenset[Debt], report: Report, project: Project, **done: object) -> Report:
    project = replace(project, configuration=replace(project.configuration, baseline=baseline))
    causes = dict(Counter(each.cause for each in sorted(baseline)).most_common())
    details = {**report.details, "init": {"file": project.configuration.file, "baseline": causes, **done}}
    return concluded(replace(report, details=details), project, project.is_whole)


def _settings(project: Project) -> dict[str, Setting]:
    """What a later run needs to measure the same. Lifting confinement is left to a deliberate edit."""
    settings = {key: value for key, value in project.overrides.items() if key != "unconfined"}
    if (given := project.options.get("python")) is None:
        return settings
    # Not through the interpreter's link, which leads out of a virtual environment.
    place = Path(os.path.realpath(Path(given).absolute().parent), Path(given).absolute().name)
    is_command = not place.is_dir() and os.sep not in os.fspath(given)
    is_own = place.is_relative_to(project.setup.folder)
    named = given if is_command else place.relative_to(project.setup.folder) if is_own else place
    return {"python": os.fspath(named), **settings}
