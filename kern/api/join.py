"""`kern.join`, and the command of that name."""

from collections.abc import Sequence

from kern.api.searching import Search, contracts_in, reads_decorators, search_open_claims
from kern.project.limits import DEFAULT_MEMORY, DEFAULT_TIMEOUT
from kern.project.sources import Input, PathLike, Source, is_report, load_report
from kern.proving.contracts import Options, Progress
from kern.proving.reports import cache_in, decide_all, report_of
from kern.verdict.claims import Claim, Report


def join(
    *contracts: Input,
    timeout: float = DEFAULT_TIMEOUT,
    memory: int = DEFAULT_MEMORY,
    jobs: int | None = None,
    allow_vacuous: bool = False,
    strict: bool = False,
    trust_solver: bool = False,
    cache: PathLike | None = None,
    scheduler: str | None = None,
    python: PathLike | None = None,
    search: bool = True,
    unconfined: bool | None = None,
    decorators: bool | None = None,
    progress: Progress | None = None,
) -> Report:
    """Take contracts and JUnit reports as evidence on one claim: a proof and a failing test are B."""
    options = Options(
        timeout,
        allow_vacuous,
        strict,
        trust_solver,
        False,
        progress,
        cache_in(cache),
        scheduler,
        decorators=reads_decorators(decorators),
        searches=search,
    )
    return joined(contracts, options, jobs, memory, Search(python, bool(unconfined)) if search else None)


def joined(
    contracts: Sequence[Input], options: Options, jobs: int | None, memory: int, search: Search | None = None
) -> Report:
    from kern.testing.junit.reports import read_report

    found, warnings = contracts_in(contracts, options.decorators, with_reports=True)
    reported = {each: read_report(*load_report(each)) for each in found if is_report(each)}
    provable = [each for each in found if each not in reported]
    decided = decide_all(provable, options, jobs, memory)
    search_open_claims(provable, decided, search, options, jobs, memory)
    name = " + ".join(each.name if isinstance(each, Source) else str(each) for each in found)
    evidence = [one for each in decided for claim in each.claims for one in claim.evidence]
    evidence += [one for each in reported.values() for one in each]
    return report_of([Claim(name=name, evidence=tuple(evidence))], decided, options, warnings)
