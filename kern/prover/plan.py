"""Which ways to try, in which order, and for how long."""

from typing import NamedTuple

from kern.logic.obligation import Obligation
from kern.logic.walk import subterms
from kern.prover.z3.solver import Configuration


class Attempt(NamedTuple):
    configuration: Configuration | None  # None: kern's own search, on the assertions as they stand.
    share: float  # Of the time left, for solving. Replaying a proof may take longer.


# Z3's older simplex explains more of its lemmas, and is quicker with proofs on.
_OLD_SIMPLEX = Configuration("simple_solver", True, {"smt.arith.solver": "2"})
_NEW_SIMPLEX = Configuration("simple_solver", True, {"smt.arith.solver": "6"})
_PREPROCESSED = Configuration("solver", True, {})
_FASTEST = Configuration("solver", False, {})
_INCREMENTAL = Configuration("simple_solver", False, {})
FOR_CORES = _INCREMENTAL


def plan(obligation: Obligation, wants_proof: bool = True) -> list[Attempt]:
    ops = {term.op for term in subterms(*obligation.assertions)}
    old, new, preprocessed = (Attempt(each, 1 / 10) for each in (_OLD_SIMPLEX, _NEW_SIMPLEX, _PREPROCESSED))
    fastest, incremental, own = Attempt(_FASTEST, 1 / 6), Attempt(_INCREMENTAL, 1 / 10), Attempt(None, 1 / 3)
    if not wants_proof:
        first = [incremental._replace(share=1 / 3), fastest._replace(share=1 / 2)]
    elif any(op.startswith(("str.", "re.", "fp", "to_fp")) for op in ops) or obligation.signature.definitions:
        first = [fastest, new, own, incremental]
    elif "forall" not in ops and any(term.sort.kind == "BitVec" for term in subterms(*obligation.assertions)):
        first = [fastest, old, own, preprocessed, incremental]
    else:
        first = [old, fastest, new, preprocessed, own, incremental]
    # Whatever ran out of time runs again, with a larger part of what is left.
    return [*first, *(attempt._replace(share=1 / 2) for attempt in first), fastest._replace(share=1)]
