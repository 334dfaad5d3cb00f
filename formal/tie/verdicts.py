"""The verdict table, claims and runs."""

from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement, product
from random import Random

from formal.tie.wire import Case, listed
from kern.verdict import belnap
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Claim, Report
from kern.verdict.evidence import Evidence, Outcome, Owner

_BODIES = [("proof", "a"), ("test", "a"), ("test", "b")]
_PARTS = ["1", "2"]
# One of each verdict, and the skip, which is the only outcome that is treated apart from its verdict.
_KINDS = [Outcome.PASSED, Outcome.FAILED, Outcome.CONFLICT, Outcome.TIMEOUT, Outcome.SKIPPED]


def _evidence(body: tuple[str, str], part: str, outcome: Outcome) -> Evidence:
    owner = None if outcome.verdict is Verdict.T else Owner.CODE
    return Evidence(source=body[0], origin=body[1], part=part, outcome=outcome, owner=owner, message="")


def _subsets(items: Sequence) -> list[frozenset]:
    return [frozenset(some) for size in range(len(items) + 1) for some in combinations(items, size)]


def _written(claim: Claim) -> str:
    evidence = listed(f"{e.source} {e.origin} {e.part} {e.outcome}" for e in claim.evidence)
    optional = listed(map(" ".join, claim.optional))
    return f"{evidence} {listed(claim.requires)} {optional} {bool(claim.waiver):d}"


def _run(*claims: Claim) -> Case:
    report = Report(claims=claims)
    each = listed(f"{claim.join} {claim.verdict}" for claim in claims)
    return Case(f"run {listed(map(_written, claims))}", f"{report.verdict} {report.exit_code} {each}")


def lists() -> Iterator[Case]:
    for size in range(6):
        for some in product(Verdict, repeat=size):
            yield Case(f"verdicts {listed(some)}", f"{belnap.join(some)} {belnap.worst(some)}")


def small_claims() -> Iterator[Case]:
    """Up to two observations of every outcome, or three of every kind, under every setting that bears."""
    for size, outcomes in [(0, Outcome), (1, Outcome), (2, Outcome), (3, _KINDS)]:
        pool = [_evidence(*each) for each in product(_BODIES, _PARTS, outcomes)]
        for evidence in combinations_with_replacement(pool, size):
            present = sorted({(each.source, each.origin) for each in evidence})
            for requires, optional in product(_subsets(["proof", "test"]), _subsets(present)):
                yield _run(Claim(name="", evidence=evidence, requires=requires, optional=optional))


def random_runs(random: Random) -> Iterator[Case]:
    def claim() -> Claim:
        # With all outcomes equally likely, hardly a run would pass.
        outcomes = [*random.sample(list(Outcome), 2), *[random.choice([Outcome.PASSED, Outcome.SKIPPED])] * 6]
        evidence = [
            _evidence(*map(random.choice, (_BODIES, _PARTS, outcomes))) for _ in range(random.randrange(9))
        ]
        return Claim(
            name="",
            evidence=tuple(evidence),
            requires=frozenset(each for each in ("proof", "test", "declared") if random.random() < 0.15),
            optional=frozenset(random.sample(_BODIES, random.randrange(4))),
            waiver="known" if random.random() < 0.25 else None,
        )

    for _ in range(10_000):
        yield _run(*(claim() for _ in range(random.randrange(5))))
