"""`kern.join`, and the command of that name."""

from collections.abc import Sequence

from kern.project.limits import DEFAULT_MEMORY, DEFAULT_TIMEOUT
from kern.project.sources import Input, PathLike, Source, expand, is_report, load_report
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
    progress: Progress | None = None,
) -> Report:
    """Take contracts and JUnit reports as evidence on one claim: a proof and a failing test are B."""
    options = Options(
        timeout, allow_vacuous, strict, trust_solver, False, progress, cache_in(cache), scheduler
    )
    return joined(contracts, options, jobs, memory)


def joined(contracts: Sequence[Input], options: Options, jobs: int | None, memory: int) -> Report:
    from kern.testing.junit.reports import read_report

    found = expand(contracts, with_reports=True)
    reported = {each: read_report(*load_report(each)) for each in found if is_report(each)}
    decided = decide_all([each for each in found if each not in reported], options, jobs, memory)
    name = " + ".join(each.name if isinstance(each, Source) else str(each) for each in found)
    evidence = [one for each in decided for claim in each.claims for one in claim.evidence]
    evidence += [one for each in reported.values() for one in each]
    return report_of([Claim(name=name, evidence=tuple(evidence))], decided, options)
