"""`kern.gate`, and the command of that name."""

from collections.abc import Iterable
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
    pytest: Iterable[PathLike] = (),
    cache: bool = True,
    scheduler: str | None = None,
    **options: Unpack[ProbeOptions],
) -> Report:
    """Every claim of the project in `folder`: its proofs, tests and history, joined.

    With `since`, only what changed since that git reference, and what the change took away; with `whole`
    too, every claim is measured. `pytest` has the arguments for pytest. With `cache`, certificates are kept
    and checked again, and a proved function's generated test is not repeated. The rest is as for `test`.
    Raises `UsageError` or its subclass `ContractError`.
    """
    return Gate(open_project(folder, pytest, options), cache, scheduler).run(since, whole)
