"""Which ways to try, in which order, and for how long."""

from math import inf
from typing import NamedTuple

from kern.logic.obligation import Obligation
from kern.logic.sorts import BOOL, INT, REAL
from kern.logic.terms import Term
from kern.logic.walk import subterms
from kern.prover.search.equalities import is_text_or_float
from kern.prover.z3.solver import Configuration


class Attempt(NamedTuple):
    configuration: Configuration | None  # None: kern's own search, on the assertions as they stand.
    share: float  # Of the time left, for solving. Replaying a proof may take longer.
    effort: float = inf
    is_for_an_answer: bool = False  # Passed over once Z3 has said unsat.


_Rivals = list[tuple[Configuration | None, int]]  # Each way, with its multiple of a round's effort.

_DEEP, _MANY_NESTED = 5000, 200
_LARGE = 1000  # Terms. With more, even a short try with proofs on costs more than Z3's whole answer.
_MANY_GATES = 500_000  # Z3 heeds no limit while it builds a multiplier or a divider.
# The first rounds end by effort, and their share of the time is only a backstop.
_SHORT_ROUNDS = ((1 / 60, 100_000), (1 / 40, 400_000), (1 / 20, 1_600_000))
_LEAD = 4  # The likeliest way gets this many times as much.
_SEARCH_SHARE = 1 / 3  # Unlike Z3, kern's own search counts all its effort, so it seldom needs the backstop.
_EFFORT_FOR_A_TERM = 30
_OLD_SIMPLEX_PACE = 8
_NUMBERS = ("int", "real")
_NO_EQUATIONS = {"smt.arith.propagate_eqs": "false", "smt.arith.eager_eq_axioms": "false"}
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
    has_nests = sum(term.op == "ite" and term.args[2].op == "ite" for term in used) > _MANY_NESTED
    # Z3's older simplex explains more of its lemmas, and is quicker with proofs on.
    old, new = (_proving(simplex, used, ops, has_nests) for simplex in ("2", "6"))
    size = _EFFORT_FOR_A_TERM * len(used)
    glance = [Attempt(old, 1 / 60, 30_000 + size)] * (len(used) < _LARGE)
    # With proofs off Z3 is quickest to find a model. Once it says unsat, those ways are passed over.
    answer = [Attempt(_FASTEST, 1 / 8)]
    has_words = any(term.sort.kind == "BitVec" for term in used)
    ways, rivals = [old, _PREPROCESSED, None, new, INCREMENTAL, _FASTEST], None
    if any(map(is_text_or_float, used)):
        opening, ways = answer, [None, new, _FASTEST, INCREMENTAL]
    elif obligation.signature.definitions:
        opening, ways = answer, [old, new, None, _FASTEST]
    elif not ops.isdisjoint(["ubv_to_int", "int_to_bv"]):  # Z3 goes through the bits, and seldom comes back.
        opening, ways = [], [None, _FASTEST, old, _PREPROCESSED, INCREMENTAL]
    elif has_words and "forall" not in ops:
        # Z3's proof is of use here only for its word-level steps, which come at once or not at all.
        gates = sum(term.sort.width**2 for term in used if term.op in ("bvmul", "bvudiv", "bvurem"))
        opening = [Attempt(old, 1 / 60, 5_000 + size)] * (len(used) < _LARGE and gates < _MANY_GATES)
        opening += [Attempt(_FASTEST, 1 / 30, 200_000 + size), Attempt(None, _SEARCH_SHARE, 1_000_000 + size)]
        opening += [Attempt(_FASTEST, 1 / 8, 5_000_000 + size)]
        opening += [Attempt(_PREPROCESSED, 1 / 30, 200_000 + size)] * (len(used) >= _LARGE)
        opening += [Attempt(None, _SEARCH_SHARE, 5_000_000 + size), *answer]
        ways = [None, _PREPROCESSED, old, INCREMENTAL, _FASTEST]
    elif has_words:
        opening = [*answer, Attempt(None, _SEARCH_SHARE, 1_000_000 + size)]
    elif "forall" in ops:  # Among many axioms, preprocessing finds those that are only definitions.
        opening, ways[:2] = [*glance, *answer], (_PREPROCESSED, old)
    else:
        is_differences = "<=" in ops and all(map(_fits_difference_logic, used))
        # Chains of choices that all give the same in the end take Z3 exponential time.
        may_be_chains = len(used) < 3 * _LARGE and (is_differences or "<=" not in ops)
        opening = [*glance, Attempt(INCREMENTAL, 1 / 60, 250_000 + size)]
        if may_be_chains:
            opening.append(Attempt(None, _SEARCH_SHARE, 1_000_000, is_for_an_answer=True))
        elif is_differences:
            opening = []
        # For differences, preprocessing picks a special solver, which proofs hardly slow.
        opening += [Attempt(_PREPROCESSED, 1 / 3)] if is_differences else answer
        rivals = _rivals(old, used)
    if _depth(used) > _DEEP:  # Z3 takes several steps for each level, where one normal form may do.
        opening = [Attempt(None, 1 / 5), *answer]
    elif has_nests:  # The search starts from their leaves, which takes no effort.
        opening.insert(0, Attempt(None, _SEARCH_SHARE, 1))
    if rivals is None:
        rivals = [(ways[0], _LEAD), *((way, 1) for way in ways[1:] if way is not _FASTEST or not opening)]
    short = [
        Attempt(way, min(times, _LEAD) * share if way else _SEARCH_SHARE, times * effort + size)
        for share, effort in _SHORT_ROUNDS
        for way, times in rivals
    ]
    return opening + short + [Attempt(way, share) for share in _LONG_SHARES for way in ways]


def _rivals(old: Configuration, used: list[Term]) -> _Rivals | None:
    """For the short rounds on formulas with no quantifier, where these differ from the usual."""
    sorts = {term.sort for term in used}
    if INT not in sorts and REAL not in sorts:  # Z3's other ways differ only in their arithmetic.
        return [(old, _LEAD * _LEAD), (None, 1), (_PREPROCESSED, 1)]
    if INT not in sorts or any(map(_is_nonlinear, used)):
        return None
    # Which way finds the right cuts is a matter of luck, so each gets as much.
    settings = old.settings | _NO_EQUATIONS | {"smt.relevancy": "2"}
    ways = [old._replace(settings=settings, pace=4 * _OLD_SIMPLEX_PACE), _PREPROCESSED, old]
    if any(term.args and term.op in ("function", "select", "selector") for term in used):
        ways.reverse()  # Another theory needs the equations.
    return [*((way, _LEAD) for way in ways), (None, 1)]


def _is_nonlinear(term: Term) -> bool:
    unknowns = term.args if term.op == "*" else term.args[1:] * 2 if term.op in ("div", "mod", "/") else ()
    return sum(arg.op not in _NUMBERS for arg in unknowns) > 1


def _fits_difference_logic(term: Term) -> bool:
    if term.op == "+":
        return sum(arg.op not in _NUMBERS for arg in term.args) <= 2
    if term.op == "*":
        return len(term.args) == 2 and term.args[0].params == (-1,)
    return not term.args or (term.sort is BOOL and term.op != "function")


def _proving(simplex: str, used: list[Term], ops: set[str], has_nests: bool) -> Configuration:
    settings = _OLD_SIMPLEX | {"smt.arith.solver": simplex}
    # In a nest of ite, each level's condition is the last one's and one more: a chain in the making.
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
