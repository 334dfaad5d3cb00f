"""`kern.bundle`, and the command of that name."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from kern.api.searching import Search, contracts_in, reads_decorators, search_open_claims
from kern.bundle.write import write_bundle
from kern.gate.options import ProbeOptions, open_project
from kern.project.errors import UsageError
from kern.project.limits import DEFAULT_MEMORY, DEFAULT_TIMEOUT
from kern.project.outputs import require_writable
from kern.project.sources import Input, PathLike, Source
from kern.proving.contracts import Options
from kern.proving.reports import cache_in, decide_all, report_of
from kern.verdict.claims import Report


def bundle(
    archive: PathLike,
    *contracts: Input,
    folder: PathLike = ".",
    since: str | None = None,
    pytest: Iterable[PathLike] = (),
    cache: bool = True,
    scheduler: str | None = None,
    **options: Unpack[ProbeOptions],
) -> Report:
    """Prove `contracts`, or with none gate `folder`, and keep the evidence in the zip file `archive`.

    It is written whatever the verdict. The rest is as for `gate`. Raises `UsageError`.
    """
    if Path(archive).suffix.lower() != ".zip":
        raise UsageError(f"{archive}: the bundle to write comes first, and its name ends in .zip")
    require_writable(archive, contracts, "bundle")
    if contracts:
        if since is not None or pytest or any(map(options.get, ("config", "sources"))):
            raise UsageError(
                "--since, --config, --source and pytest's arguments are for a project, "
                "and contracts were given"
            )
        timeout, memory = options.get("timeout"), options.get("memory")
        proving = Options(
            DEFAULT_TIMEOUT if timeout is None else timeout,
            strict=bool(options.get("strict")),
            keeps_entries=True,
            progress=options.get("progress"),
            cache=cache_in(folder if cache else None),
            scheduler=scheduler,
            decorators=reads_decorators(options.get("decorators")),
            searches=True,
        )
        search = Search(options.get("python"), bool(options.get("unconfined")))
        found, warnings = contracts_in(contracts, proving.decorators)
        names = Counter(each.name if isinstance(each, Source) else str(each) for each in found)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise UsageError(f"two contracts are named {repeated[0]}; in a bundle each needs its own name")
        limits = options.get("jobs"), DEFAULT_MEMORY if memory is None else memory
        decided = decide_all(found, proving, *limits)
        search_open_claims(found, decided, search, proving, *limits)
        report = report_of([claim for each in decided for claim in each.claims], decided, proving, warnings)
        proofs = [(each.source.name, each) for each in decided if each.source]
        same = []
    else:
        from kern.gate.run import Gate

        gate = Gate(open_project(folder, pytest, options), cache, scheduler, keeps_entries=True)
        report, proofs = gate.run(since), gate.proofs
        same = [each.entry for each in gate.behaviour.same.values()]
    return write_bundle(archive, report, proofs, same)
