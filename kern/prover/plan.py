"""Which ways to try, in which order, and for how long."""

from typing import NamedTuple

from kern.logic.obligation import Obligation
from kern.logic.walk import subterms
from kern.prover.z3.solver import Configuration


class Attempt(NamedTuple):
    configuration: Configuration | None  # None: kern's own search, on the assertions as they stand.
    share: float  # Of the time left, for solving. Replaying a proof may take longer.


_REPLAYABLE = {
    # Flattening a chain of n connectives one level at a time makes a proof of size n * n.
    "rewriter.flat_and_or": "false",
    # This would invent an inverse for each injective function, with no proof.
    "smt.refine_inj_axioms": "false",
}
# Z3's older simplex explains more of its lemmas, and is quicker with proofs on.
_OLD_SIMPLEX = Configuration("simple_solver", True, {"smt.arith.solver": "2", **_REPLAYABLE})
_NEW_SIMPLEX = Configuration("simple_solver", True, {"smt.arith.solver": "6", **_REPLAYABLE})
_PREPROCESSED = Configuration("solver", True, {})
_FASTEST = Configuration("solver", False, {})
_INCREMENTAL = Configuration("simple_solver", False, {})
FOR_CORES = _INCREMENTAL


def plan(obligation: Obligation, wants_proof: bool = True) -> list[Attempt]:
    used = list(subterms(*obligation.assertions))
    ops = {term.op for term in used}
    ways: list[Configuration | None]
    opening = []
    if not wants_proof:
        ways = [_INCREMENTAL, _FASTEST]
    elif any(op.startswith(("str.", "re.", "fp", "to_fp")) for op in ops):
        ways = [_FASTEST, None, _NEW_SIMPLEX, _INCREMENTAL]
    elif obligation.signature.definitions:
        ways = [_FASTEST, _OLD_SIMPLEX, _NEW_SIMPLEX, None]
    elif "forall" not in ops and any(term.sort.kind == "BitVec" for term in used):
        # Z3's proof is of use here only for its word-level steps, which come at once or not at all.
        opening, ways = (
            [Attempt(_OLD_SIMPLEX, 1 / 400)],
            [_FASTEST, None, _OLD_SIMPLEX, _PREPROCESSED, _INCREMENTAL],
        )
    else:
        ways = [_OLD_SIMPLEX, _FASTEST, _PREPROCESSED, None, _NEW_SIMPLEX, _INCREMENTAL]
    # Whatever ran out of time runs again, with a larger part of what is left. The fastest way
    # starts with more, since it is the likeliest to find a model.
    shares = (1 / 24, 1 / 4, 2 / 3, 1) if wants_proof else (1 / 4, 1)
    return opening + [
        Attempt(way, max(share, 1 / 8) if way is _FASTEST else share) for share in shares for way in ways
    ]
