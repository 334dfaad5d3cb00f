"""`kern.gate`, and the command of that name."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Unpack

from kern.gate.options import ProbeOptions, open_project
from kern.gate.run import Gate
from kern.project.sources import PathLike
from kern.verdict.claims import Report


def gate(
    folder: PathLike = ".",
    *,
    since: str | None = None,
    whole: bool = False,
    acknowledged: Mapping[str, str] | None = None,
    pytest: Iterable[PathLike] = (),
    cache: bool = True,
    scheduler: str | None = None,
    **options: Unpack[ProbeOptions],
) -> Report:
    """Every claim of the project in `folder`: its proofs, tests and history, joined.

    With `since`, only what changed since that git reference, and what the change took away; with `whole`
    too, every claim is measured. `pytest` has the arguments for pytest. With `cache`, certificates are kept
    and checked again, and a proved function's generated test is not repeated. The rest is as for `test`.
    `acknowledged` has changes to accept beyond the configuration's, each with its reason.
    Raises `UsageError` or its subclass `ContractError`.
    """
    project = open_project(folder, pytest, options)
    accepted = (*project.configuration.acknowledged, *(acknowledged or {}).items())
    project = replace(project, configuration=replace(project.configuration, acknowledged=accepted))
    return Gate(project, cache, scheduler).run(since, whole)
