"""Choosing among a loop's guessed variants and facts, by dropping those that each model breaks."""

from collections.abc import Callable

from kern.checking.protocol import Loop, LoopEnds, Proof, Satisfied


def search_variant(solve: Callable[[LoopEnds], Proof | Satisfied | None], loop: Loop) -> LoopEnds | None:
    """The first guesses that are proved. `solve` gives None once time is up."""
    # Most loops need no facts, and their proofs are shorter without.
    for kept in [set[int](), set(range(loop.facts))][: 2 if loop.facts else 1]:
        left = list(range(loop.variants))
        while left and (found := solve(guess := LoopEnds(loop.stored.loop, left[0], tuple(sorted(kept))))):
            if isinstance(found, Proof):
                return guess
            # With fewer facts a variant can only stall more, so one that stalls now is of no further use.
            left = left if kept.intersection(found.facts) else left[1:]
            left = [each for each in left if each not in found.variants]
            kept.difference_update(found.facts)
    return None
