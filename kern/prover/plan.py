"""Which ways to try, in which order, and for how long."""

from math import inf
from typing import NamedTuple

from kern.logic.obligation import Obligation
from kern.logic.terms import Term
from kern.logic.walk import subterms
from kern.prover.search.equalities import is_text_or_float
from kern.prover.z3.solver import Configuration


class Attempt(NamedTuple):
    configuration: Configuration | None  # None: kern's own search, on the assertions as they stand.
    share: float  # Of the time left, for solving. Replaying a proof may take longer.
    effort: float = inf


_DEEP, _MANY_NESTED = 5000, 200
_LARGE = 1000  # Terms. With more, even a short try with proofs on costs more than Z3's whole answer.
# The first rounds end by effort, and their share of the time is only a backstop.
_SHORT_ROUNDS = ((1 / 60, 100_000), (1 / 40, 400_000), (1 / 20, 1_600_000))
_LEAD = 4  # The likeliest way gets this many times as much.
_SEARCH_SHARE = 1 / 3  # Unlike Z3, kern's own search counts all its effort, so it seldom needs the backstop.
_EFFORT_FOR_A_TERM = 30
_OLD_SIMPLEX_PACE = 8
_LONG_SHARES = (1 / 4, 2 / 3, 1)
# Refining would invent an inverse for each injective function, with no proof.
_OLD_SIMPLEX = {"smt.arith.solver": "2", "smt.refine_inj_axioms": "false"}
_PREPROCESSED = Configuration("solver", True, {})
_FASTEST = Configuration("solver", False, {})
INCREMENTAL = Configuration("simple_solver", False, {})


def plan(obligation: Obligation, wants_proof: bool = True) -> list[Attempt]:
    if not wants_proof:
        return [Attempt(way, share) for share in (1 / 4, 1) for way in (INCREMENTAL, _FASTEST)]
    used = list(subterms(*obligation.assertions))
    ops = {term.op for term in used}
    # Z3's older simplex explains more of its lemmas, and is quicker with proofs on.
    old, new = (_proving(simplex, used, ops) for simplex in ("2", "6"))
    size = _EFFORT_FOR_A_TERM * len(used)
    glance = [Attempt(old, 1 / 60, 30_000 + size)] * (len(used) < _LARGE)
    # With proofs off Z3 is quickest to find a model. Once it says unsat, those ways are passed over.
    answer = [Attempt(_FASTEST, 1 / 8)]
    has_words = any(term.sort.kind == "BitVec" for term in used)
    ways, long_shots = [old, _PREPROCESSED, None, new, INCREMENTAL, _FASTEST], []
    if any(map(is_text_or_float, used)):
        opening, ways = answer, [None, new, _FASTEST, INCREMENTAL]
    elif obligation.signature.definitions:
        opening, ways = answer, [old, new, None, _FASTEST]
    elif not ops.isdisjoint(["ubv_to_int", "int_to_bv"]):  # Z3 goes through the bits, and seldom comes back.
        opening, ways = [], [None, _FASTEST, old, _PREPROCESSED, INCREMENTAL]
    elif has_words and "forall" not in ops:
        # Z3's proof is of use here only for its word-level steps, which come at once or not at all.
        opening = [Attempt(old, 1 / 60, 5_000 + size)] * (len(used) < _LARGE)
        opening += [Attempt(_FASTEST, 1 / 30, 200_000 + size), Attempt(None, _SEARCH_SHARE, 1_000_000 + size)]
        opening += [*answer, Attempt(None, _SEARCH_SHARE, 5_000_000 + size)]
        ways = [None, _PREPROCESSED, old, INCREMENTAL, _FASTEST]
    elif has_words:
        opening = [*answer, Attempt(None, _SEARCH_SHARE, 1_000_000 + size)]
    elif "forall" in ops:  # Among many axioms, preprocessing finds those that are only definitions.
        opening, ways[:2] = [*glance, *answer], (_PREPROCESSED, old)
    else:
        opening = [*glance, Attempt(INCREMENTAL, 1 / 60, 250_000 + size), *answer]
        if "<=" in ops and old.settings != _OLD_SIMPLEX:  # What helps most files is the ruin of a few.
            long_shots = [old._replace(settings=_OLD_SIMPLEX)]
    if _depth(used) > _DEEP:  # Z3 takes several steps for each level, where one normal form may do.
        opening = [Attempt(None, 1 / 5), *answer]
    return opening + _rounds(ways, long_shots, size, has_answer=bool(opening))


def _rounds(
    ways: list[Configuration | None], long_shots: list[Configuration], size: int, has_answer: bool
) -> list[Attempt]:
    """Whatever ran out runs again with more. The first way leads, and long shots get short rounds only."""
    others = [way for way in [*ways[1:], *long_shots] if way is not _FASTEST or not has_answer]
    short = [
        Attempt(way, times * share if way else _SEARCH_SHARE, times * effort + size)
        for share, effort in _SHORT_ROUNDS
        for way, times in [(ways[0], _LEAD), *((way, 1) for way in others)]
    ]
    return short + [Attempt(way, share) for share in _LONG_SHARES for way in ways]


def _proving(simplex: str, used: list[Term], ops: set[str]) -> Configuration:
    settings = _OLD_SIMPLEX | {"smt.arith.solver": simplex}
    # In a nest of ite, each level's condition is the last one's and one more: a chain in the making.
    has_nests = sum(term.op == "ite" and term.args[2].op == "ite" for term in used) > _MANY_NESTED
    if has_nests or simplex != "2" or _has_long_chains(used):  # The fallback differs in this too.
        settings["rewriter.flat_and_or"] = "false"
    if (
        simplex == "2"
        and not has_nests
        and ops.isdisjoint(["forall", "select", "store", "selector", "tester"])
    ):
        settings["smt.relevancy"] = "0"  # It pays only where it holds back instances, axioms and branches.
    is_quick_to_count = simplex == "2" and "<=" in ops and "forall" not in ops
    return Configuration("simple_solver", True, settings, _OLD_SIMPLEX_PACE if is_quick_to_count else 1)


def _depth(used: list[Term]) -> int:
    """Levels of `ite` do not count: the search makes an equation of each."""
    depths: dict[Term, int] = {}
    for term in used:
        depths[term] = (term.op != "ite") + max((depths[arg] for arg in term.args), default=0)
    return max(depths.values(), default=0)


def _has_long_chains(used: list[Term]) -> bool:
    """Z3 flattens n nested connectives one level at a time, in a proof of size n * n."""
    widths: dict[Term, int] = {}
    for term in used:
        if term.op in ("and", "or", "=>"):
            widths[term] = min(
                len(used), sum(widths.get(arg.atom, 1) if _merges(term, arg) else 1 for arg in term.args)
            )
    return sum(widths.values()) > 4 * len(used) + 1000


def _merges(outer: Term, inner: Term) -> bool:
    return ((outer.op == "and") == (inner.atom.op == "and")) == (inner.op != "not")
