"""Which engines to try on an obligation, in which order, and for how long.

A plan has three phases: an opening, three short rounds that end by effort, and three long rounds that end by
time. Effort is counted in steps, so that the early phases go the same way on any machine.
"""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from kern.logic.obligation import Obligation
from kern.logic.sorts import INT, REAL
from kern.prover.features import Features
from kern.prover.search.float_axioms import is_of_floats
from kern.prover.z3.solver import Configuration

Engine = Configuration | None  # Z3, or with None kern's own search.


class Attempt(NamedTuple):
    configuration: Engine
    share: float  # Of the time left, for solving. Replaying a proof may take longer.
    effort: float = inf
    is_for_an_answer: bool = False  # Skipped once Z3 has said unsat.


class Schedule(NamedTuple):
    opening: list[Attempt]
    engines: list[Engine]  # For the rounds, the likeliest first.
    weights: list[tuple[Engine, float]] | None = (
        None  # If the short rounds have their own engines and efforts.
    )


_OLD_SIMPLEX_PACE = 8
_SEARCH = None
_PREPROCESSED = Configuration("solver", True, {})
_FASTEST = Configuration("solver", False, {})
INCREMENTAL = Configuration("simple_solver", False, {})
# The new simplex logs lemmas that lack a premise. Simplifying would put other bounds in place of kern's.
_OFF = ("propagate_values", "solve_eqs", "elim_unconstrained", "bound_simplifier", "arith.propagate_eqs")
_FOR_LEMMAS = {f"smt.{each}": "false" for each in _OFF} | {"smt.arith.solver": "2", "smt.relevancy": "0"}
LEMMAS = Configuration("simple_solver", False, _FOR_LEMMAS, _OLD_SIMPLEX_PACE, logs_lemmas=True)
_FIND_MODEL = Attempt(_FASTEST, 1 / 8)  # Z3 finds a model soonest with proofs off.

_SHORT_ROUNDS = ((1 / 60, 100_000), (1 / 40, 400_000), (1 / 20, 1_600_000))  # A share of time, and effort.
_LONG_ROUNDS = (1 / 4, 2 / 3, 1)
_LEAD = 4  # The weight of the likeliest engine in a short round.
_SEARCH_SHARE = 1 / 3  # Generous, since kern's search counts all its effort and seldom needs the time limit.
_LARGE = 1000  # Terms. With more, even a short try with proofs on costs more than Z3's whole answer.
_DEEP = 5000
_MANY_GATES = 500_000  # Z3 heeds no limit while it builds a multiplier or a divider.


class Problem(Features):
    def __init__(self, obligation: Obligation) -> None:
        super().__init__(obligation)
        self.is_small = len(self.terms) < _LARGE
        # Z3 with proofs on. Its older simplex explains more of its lemmas, and is quicker at it.
        self.old, self.new = self._with_proofs(is_old=True), self._with_proofs(is_old=False)
        self.engines = [self.old, _PREPROCESSED, _SEARCH, self.new, INCREMENTAL, _FASTEST]
        self.is_plain = self.is_plain_arithmetic()
        self.needs_resolutions = self.is_plain and self.has_choices()
        if self.needs_resolutions:  # The same simplex, but with proofs off.
            self.engines = [LEMMAS, _PREPROCESSED, _SEARCH, self.old, self.new, INCREMENTAL, _FASTEST]
        self.quick_proof = [self.attempt(self.old, 1 / 60, 30_000)] if self.is_small else []
        self.quick_tries = [*self.quick_proof, self.attempt(INCREMENTAL, 1 / 60, 250_000)]

    def attempt(self, engine: Engine, share: float, effort: float) -> Attempt:
        """With effort on top for taking in the terms."""
        return Attempt(engine, share, effort + 30 * len(self.terms))

    def _with_proofs(self, is_old: bool) -> Configuration:
        # Refining would invent an inverse for each injective function, with no proof.
        settings = {"smt.arith.solver": "2" if is_old else "6", "smt.refine_inj_axioms": "false"}
        # Nested ite leads to nested conjunctions. The new simplex never flattens, to differ from the old.
        if self.has_nested_ite or not is_old or self.is_costly_to_flatten():
            settings["rewriter.flat_and_or"] = "false"
        has_axioms = not self.ops.isdisjoint(["forall", "select", "store", "selector", "tester"])
        if is_old and not self.has_nested_ite and not has_axioms:
            settings["smt.relevancy"] = "0"  # It pays only by holding back instances, axioms and branches.
        counts_fast = is_old and "<=" in self.ops and "forall" not in self.ops
        return Configuration("simple_solver", True, settings, _OLD_SIMPLEX_PACE if counts_fast else 1)


def _strings(p: Problem) -> Schedule:
    """Z3's steps about words cannot be replayed, so its proof is of use only for the rest of a formula."""
    opening = [
        p.attempt(_FASTEST, 1 / 30, 100_000),
        p.attempt(_SEARCH, _SEARCH_SHARE, 2_000_000),
        _FIND_MODEL,
        p.attempt(p.new, 1 / 20, 400_000),
        Attempt(_SEARCH, 1 / 2),
    ]
    return Schedule(opening, [_SEARCH, p.new, _FASTEST, INCREMENTAL])


def _floats(p: Problem) -> Schedule:
    """Z3's proofs say nothing of floats but for the instances of quantifiers, so kern's search finds them."""
    opening = [
        p.attempt(_FASTEST, 1 / 30, 200_000),
        p.attempt(_SEARCH, _SEARCH_SHARE, 3_000_000),
        _FIND_MODEL,
    ]
    return Schedule(opening, [_SEARCH, _FASTEST, p.new, INCREMENTAL], [(_SEARCH, _LEAD), (p.new, 1)])


def _recursive_functions(p: Problem) -> Schedule:
    """Z3 unfolds the definitions only with proofs off. With proofs on, it has them as axioms."""
    return Schedule([_FIND_MODEL], [p.old, p.new, _SEARCH, _FASTEST])


def _bits_as_integers(p: Problem) -> Schedule:
    """Z3 converts bit by bit and seldom finishes, so kern's search goes first."""
    return Schedule([], [_SEARCH, _FASTEST, p.old, _PREPROCESSED, INCREMENTAL])


def _quantified_bit_vectors(p: Problem) -> Schedule:
    """Z3's proof has the instances, but not the bit-level steps, so kern's search gets an early try."""
    return Schedule([_FIND_MODEL, p.attempt(_SEARCH, _SEARCH_SHARE, 1_000_000)], p.engines)


def _bit_vectors(p: Problem) -> Schedule:
    """Z3's proof is of use only for its word-level steps, which come at once or not at all."""
    gates = sum(term.sort.width**2 for term in p.terms if term.op in ("bvmul", "bvudiv", "bvurem"))
    opening = [
        *([p.attempt(p.old, 1 / 60, 5_000)] if p.is_small and gates < _MANY_GATES else []),
        p.attempt(_FASTEST, 1 / 30, 200_000),
        # Once equations are solved, products often rewrite away. Their circuits are out of reach.
        *([p.attempt(_PREPROCESSED, 1 / 60, 5_000)] if p.is_small and 0 < gates < _MANY_GATES else []),
        p.attempt(_SEARCH, _SEARCH_SHARE, 1_000_000),
        p.attempt(_FASTEST, 1 / 8, 5_000_000),
        *([] if p.is_small else [p.attempt(_PREPROCESSED, 1 / 30, 200_000)]),
        p.attempt(_SEARCH, _SEARCH_SHARE, 5_000_000),
        _FIND_MODEL,
    ]
    return Schedule(opening, [_SEARCH, _PREPROCESSED, p.old, INCREMENTAL, _FASTEST])


def _quantifiers(p: Problem) -> Schedule:
    """Preprocessing leads: among many axioms, it finds those that are only definitions."""
    engines = [_PREPROCESSED, p.old, _SEARCH, p.new, INCREMENTAL, _FASTEST]
    return Schedule([*p.quick_proof, _FIND_MODEL], engines)


def _difference_logic(p: Problem) -> Schedule:
    """Its lemmas are easy and its resolutions many. Preprocessing picks a special solver for it."""
    first = [*p.quick_tries, *diamonds] if (diamonds := _search_for_diamonds(p)) else []
    lemmas = [p.attempt(_FASTEST, 1 / 30, 500_000), Attempt(LEMMAS, 1 / 3)] if p.needs_resolutions else []
    return Schedule([*first, *lemmas, Attempt(_PREPROCESSED, 1 / 3)], p.engines, _ground_weights(p))


def _state_machine(p: Problem) -> Schedule:
    """Z3 rewrites each comparison with a nest of `ite` through the whole nest, and its proof shows it all."""
    return Schedule([*p.quick_tries, Attempt(LEMMAS, 1 / 3), _FIND_MODEL], p.engines, _ground_weights(p))


def _ground(p: Problem) -> Schedule:
    """Most small contracts end with the first try. The rest get a search for a model before the rounds."""
    diamonds = [] if "<=" in p.ops else _search_for_diamonds(p)
    weights, brief = _ground_weights(p), []
    if weights and p.has_integers:  # One of them is often a hundred times quicker than the others.
        brief = [p.attempt(engine, 1 / 60, 100_000) for engine in (_PREPROCESSED, weights[0][0])]
    return Schedule([*p.quick_tries, *diamonds, _FIND_MODEL, *brief], p.engines, weights)


# When each strategy applies. The first that does is used.
STRATEGIES: list[tuple[Callable[[Problem], bool], Callable[[Problem], Schedule]]] = [
    (lambda p: any(op.startswith(("str.", "seq.", "re.")) for op in p.ops), _strings),
    (lambda p: any(map(is_of_floats, p.terms)), _floats),
    (lambda p: p.has_recursion, _recursive_functions),
    (lambda p: "ubv_to_int" in p.ops or "int_to_bv" in p.ops, _bits_as_integers),
    (lambda p: p.has_bit_vectors and "forall" in p.ops, _quantified_bit_vectors),
    (lambda p: p.has_bit_vectors, _bit_vectors),
    (lambda p: "forall" in p.ops, _quantifiers),
    (lambda p: p.is_difference_logic(), _difference_logic),
    (lambda p: p.is_plain and p.has_nested_ite, _state_machine),
    (lambda p: True, _ground),
]


def plan(obligation: Obligation, wants_proof: bool = True) -> list[Attempt]:
    if not wants_proof:
        return [Attempt(engine, share) for share in (1 / 4, 1) for engine in (INCREMENTAL, _FASTEST)]
    p = Problem(obligation)
    opening, engines, weights = next(strategy(p) for applies, strategy in STRATEGIES if applies(p))
    if p.depth() > _DEEP:  # Z3 takes several steps for each level, where one normal form may do.
        opening = [Attempt(_SEARCH, 1 / 5), _FIND_MODEL]
    elif p.has_nested_ite:  # The search starts by bounding each ite by its leaves, which takes no effort.
        opening = [Attempt(_SEARCH, _SEARCH_SHARE, 1), *opening]
    others = (engine for engine in engines[1:] if engine is not _FASTEST or not opening)
    weights = weights or [(engines[0], _LEAD), *((engine, 1) for engine in others)]
    short = [
        p.attempt(engine, min(weight, _LEAD) * share if engine else _SEARCH_SHARE, weight * effort)
        for share, effort in _SHORT_ROUNDS
        for engine, weight in weights
    ]
    return opening + short + [Attempt(engine, share) for share in _LONG_ROUNDS for engine in engines]


def _search_for_diamonds(p: Problem) -> list[Attempt]:
    """A chain of case splits whose branches all meet again takes Z3 exponential time, and not the search."""
    attempt = Attempt(_SEARCH, _SEARCH_SHARE, 1_000_000, is_for_an_answer=True)
    return [attempt] if len(p.terms) < 3 * _LARGE else []


def _ground_weights(p: Problem) -> list[tuple[Engine, float]] | None:
    if INT not in p.sorts and REAL not in p.sorts:  # Z3's other engines differ only in their arithmetic.
        return [(p.old, _LEAD * _LEAD), (_SEARCH, 1), (_PREPROCESSED, 1)]
    if not p.has_integers or p.is_nonlinear():
        return None
    # In linear integer arithmetic, which engine finds the right cuts is luck, so each gets as much.
    no_equations = {"smt.arith.propagate_eqs": "false", "smt.arith.eager_eq_axioms": "false"}
    settings = p.old.settings | no_equations | {"smt.relevancy": "2"}
    engines = [p.old._replace(settings=settings, pace=4 * _OLD_SIMPLEX_PACE), _PREPROCESSED, p.old]
    if p.is_plain:  # A unit of effort takes longest in the search, and least in the new simplex.
        return [(engines[0], _LEAD / 2), (_PREPROCESSED, 2 * _LEAD), (LEMMAS, _LEAD), (_SEARCH, 1 / 3)]
    if any(term.args and term.op in ("function", "select", "selector") for term in p.terms):
        engines.reverse()  # Another theory needs the equations.
    return [*((engine, _LEAD) for engine in engines), (_SEARCH, 1)]
