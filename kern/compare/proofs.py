"""Proofs for the pairs of a comparison. Nothing here runs the project's code."""

from collections.abc import Mapping, Sequence

from kern.checker.rejection import Rejected
from kern.checking.versions import Compare, Version, Versions
from kern.compare.results import Pair
from kern.proving import wording
from kern.proving.comparisons import read_comparisons
from kern.proving.contracts import Options
from kern.proving.sameness import Attempt as Attempt
from kern.proving.sameness import attempts, rechecked
from kern.verdict.evidence import Evidence


def prove_same(
    old_root: str,
    new_root: str,
    pairs: Sequence[Pair],
    options: Options,
    jobs: int | None,
    memory: int,
    types: Mapping[str, Mapping[str, str]] = {},
    solves: bool = True,
) -> list[Attempt]:
    """`types` has, by a pair's name, annotations for parameters with none. Unless it `solves`, it only
    compares normal forms.
    """
    question = _question(old_root, new_root, pairs, options)
    return attempts(
        question,
        lambda search, claim: search.run(types.get(pairs[claim].name, {}), solves),
        options,
        jobs,
        memory,
    )


def check_same(
    roots: tuple[str, str],
    pairs: Sequence[Pair],
    certificate: str,
    options: Options,
    jobs: int | None,
    memory: int,
) -> list[Evidence]:
    """Which versions are compared is for `pairs` to say, and not the certificate."""
    try:
        stored, is_outdated = read_comparisons(certificate)
    except Rejected as problem:
        return [wording.rejected(str(problem))] * len(pairs)
    return rechecked(_question(*roots, pairs, options), stored, is_outdated, options, jobs, memory)


def _question(old_root: str, new_root: str, pairs: Sequence[Pair], options: Options) -> Compare:
    def versions(pair: Pair) -> Versions:
        old, new = (Version(each.path, each.name) for each in (pair.old, pair.new))
        return Versions(old, new, tuple(sorted({each.path for each in pair.edits})))

    return Compare(str(old_root), str(new_root), tuple(map(versions, pairs)), options.decorators)
