"""Choosing among a loop's guessed variants and facts, by dropping those that each model breaks."""

from collections.abc import Callable, Collection

from kern.proving.solve_loop import Findings


def termination_part(loop: int, variant: int, facts: Collection[int]) -> str:
    return " ".join(map(str, ["termination", loop, variant, *sorted(facts)]))


def search_variant(
    solve: Callable[[str], Findings | None], loop: int, variants: int, facts: int
) -> tuple[str, Findings] | None:
    """The part that the solver found unsatisfiable, checked if possible. `solve` is None once time is up."""
    unchecked = None
    # Most loops need no facts, and their proofs are shorter without.
    for kept in [set[int](), set(range(facts))][: 2 if facts else 1]:
        left = list(range(variants))
        while left and (findings := solve(part := termination_part(loop, left[0], kept))):
            if "proved" in findings.checked:
                return part, findings
            if findings.answers == {"unsat"}:
                unchecked = unchecked or (part, findings)
            broken = findings.checked.get("satisfied", {"variants": [], "facts": []})
            # With fewer facts a variant can only stall more, so one that stalls now is of no further use.
            left = left if kept.intersection(broken["facts"]) else left[1:]
            left = [each for each in left if each not in broken["variants"]]
            kept.difference_update(broken["facts"])
    return unchecked
