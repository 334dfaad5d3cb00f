"""`kern.gate`, and the command of that name."""

from collections.abc import Callable

from kern.gate.run import gate_with_proofs
from kern.project.limits import DEFAULT_MEMORY, DEFAULT_TIMEOUT
from kern.project.sources import Input, PathLike
from kern.proving.contracts import Options
from kern.proving.reports import cache_in
from kern.verdict.claims import Report


def gate(
    folder: PathLike = ".",
    *,
    since: str | None = None,
    config: Input | None = None,
    python: PathLike | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    memory: int = DEFAULT_MEMORY,
    jobs: int | None = None,
    strict: bool = False,
    cache: bool = True,
    scheduler: str | None = None,
    unconfined: bool | None = None,
    progress: Callable[[str], None] | None = None,
) -> Report:
    """Every claim of the project in `folder`: its proofs, tests and history, joined.

    With `since`, only what changed since that git reference, and what the change took away. `config` is a
    file or a `Source` to use in place of the project's own configuration. With `cache`, certificates are
    kept and checked again, and a proved function's generated test is not repeated. `unconfined` overrides the
    configuration's. The rest is as for `prove` and `test`.
    Raises `UsageError` or its subclass `ContractError`.
    """
    kept = cache_in(folder if cache else None)
    options = Options(timeout, strict=strict, progress=progress, cache=kept, scheduler=scheduler)
    return gate_with_proofs(folder, since, config, python, options, jobs, memory, unconfined)[0]
