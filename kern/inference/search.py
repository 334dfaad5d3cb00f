"""All that is inferred for one claim, cheapest first."""

from contextlib import ExitStack, closing, suppress

from kern.checking.functions import FunctionChecker
from kern.checking.protocol import Goal
from kern.inference import recursion
from kern.inference.loops import LoopSearch
from kern.inference.protocol import Inferred
from kern.inference.runs import Runs
from kern.inference.sites import sites_of
from kern.prover.deadline import Deadline, OutOfTime
from kern.prover.z3.session import Session
from kern.python.errors import Unsupported
from kern.python.functions import Translation
from kern.python.hints import Hint

_EFFORT_FOR_A_TERM, _EFFORT_TO_TIDY, _SHARE_TO_TIDY = 30, 1_000_000, 0.12
_FEW_ROUNDS, _EFFORT_TO_FAIL = 3, 200_000


def infer(reader: FunctionChecker, claim: int, earlier: tuple[Hint, ...], budget: Deadline) -> Inferred:
    with ExitStack() as leaving:
        search = _Search(reader, claim, budget, leaving)
        try:
            return search.run(list(earlier))
        except OutOfTime:
            return Inferred(tuple(search.hints()), is_late=True)


class _Search:
    def __init__(self, reader: FunctionChecker, claim: int, whole: Deadline, leaving: ExitStack) -> None:
        self._whole, self._budget = whole, whole.within((1 - _SHARE_TO_TIDY) * whole.remaining, whole.effort)
        self._calls, self._leaving = reader.calls(claim, Goal.ANSWER), leaving
        self._must_end = [each.number for each in reader.loops(claim).must_end]
        self._contracts: list[Hint] = []  # Of recursive functions.
        self._loops: LoopSearch | None = None

    def hints(self) -> list[Hint]:
        budget = self._whole.within(self._whole.remaining, _EFFORT_TO_TIDY)
        return [*self._contracts, *(self._loops.hints(budget) if self._loops else ())]

    def run(self, earlier: list[Hint]) -> Inferred:
        contracts = [each for each in earlier if each.kind in ("requires", "ensures")]
        if self._start(contracts).recall(earlier):
            return Inferred(tuple(self.hints()))
        plain = self._calls.translation
        points = [*(each.point for each in sites_of(plain, self._budget)), *recursion.points_of(plain)]
        runs = Runs(self._calls, points, self._budget)
        if runs.failing_call:
            return Inferred(failing_call=runs.failing_call)
        if contracts:  # They may be wrong by now.
            self._start([]).recall(earlier)
        is_done = self._search(runs, is_thorough=False)
        if not is_done and (guessed := recursion.candidates(plain, runs)):
            known = self.hints()
            if contracts := self._established(guessed, known):
                is_done = self._start(contracts).recall(known) or self._search(runs, is_thorough=False)
        is_done = is_done or (not self._fails_soon() and self._search(runs, is_thorough=True))
        return Inferred(tuple(self._with_fewest_contracts() if is_done else self.hints()))

    def _search(self, runs: Runs, is_thorough: bool) -> bool:
        return self._loops is not None and self._loops.search(runs, is_thorough)

    def _fails_soon(self) -> bool:
        """Whether a few rounds go wrong, so that no invariant will help."""
        plain = self._calls.translation
        if plain.is_recursive or plain.claim.cx.sums:  # Their definitions unfold only where a hint asks.
            return False
        with suppress(Unsupported):
            short = self._translate([], _FEW_ROUNDS)
            fails = short.f.both(*short.with_short_lists(short.correctness(), _FEW_ROUNDS).assertions)
            with closing(Session(short.f.terms, self._budget)) as session:
                return session.ask([], fails, _EFFORT_TO_FAIL) == "sat"
        return False

    def _translate(self, hints: list[Hint], rounds: int | None = None) -> Translation:
        translation = Translation(self._calls.module, self._calls.node, rounds, tuple(hints))
        self._budget.check(_EFFORT_FOR_A_TERM * len(translation.f.terms))
        return translation

    def _established(self, contracts: list[Hint], invariants: list[Hint]) -> list[Hint]:
        return recursion.established(
            contracts, lambda hints: self._translate(hints + invariants), self._budget
        )

    def _start(self, contracts: list[Hint]) -> LoopSearch:
        loops = LoopSearch(self._translate(contracts), self._must_end, self._budget)
        self._leaving.enter_context(closing(loops.session))
        self._contracts, self._loops = contracts, loops
        return loops

    def _with_fewest_contracts(self) -> list[Hint]:
        """Each is tried for whether the proof goes through without it."""
        kept = self.hints()
        with suppress(OutOfTime):
            for each in sorted(self._contracts, key=lambda each: -len(each.text)):
                rest = [e for e in kept if e != each and e.kind in ("requires", "ensures")]
                with closing((loops := self._start(rest)).session):
                    if loops.recall(kept):
                        kept.remove(each)
        return kept
