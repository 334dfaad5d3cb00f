"""Invariants and variants for one translation of a claim: ever dearer candidates, until the goals are met."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice

from kern.il.conditions import Violation, closed
from kern.inference import arithmetic
from kern.inference.horn import Horn
from kern.inference.houdini import Candidates, Duty, Houdini
from kern.inference.items import Items
from kern.inference.promises import Promises
from kern.inference.runs import Observed, Runs
from kern.inference.sites import Candidate, Site, sites_of
from kern.inference.variants import variants
from kern.logic.terms import Term
from kern.logic.walk import subterms
from kern.prover.deadline import Deadline
from kern.prover.z3.session import Session
from kern.python.errors import Unsupported
from kern.python.functions import Translation
from kern.python.hints import Hint
from kern.python.termination import Termination

Source = Callable[[], Iterable[tuple[Site, str]]]
_MOST_CANDIDATES, _MOST_SHOWN = 250, 120  # The first is for one loop and source.


class LoopSearch:
    """Its methods raise `OutOfTime`."""

    def __init__(self, translation: Translation, must_end: list[int], budget: Deadline) -> None:
        self._translation, self._budget, self._f = translation, budget, translation.f
        self._sites = sites_of(translation, budget)
        self._seen: dict[Site, Observed] = {}
        self.session = Session(self._f.terms, budget)
        self._houdini = Houdini(self._f, self.session)
        self._termination = Termination(translation.claim.cx, translation.conditions)
        self._stalls = cache(self._read_variant)
        self._open = self._goals(translation.violations) + (gaps := self._goals(translation.gaps))
        self._gaps = gaps
        self._endless, self._variants = list(must_end), list[Hint]()
        self._met: list[Duty] = []
        self._tried: Candidates = {}
        self._earlier: list[Hint] = []

    def _goals(self, violations: list[Violation]) -> list[Duty]:
        f, lines = self._f, dict[Hashable, list[Term]]()
        for each in violations:
            lines.setdefault((each.label.line, each.label.hint), []).append(closed(f, each.condition))
        return [Duty(f.true, f.either(*each)) for each in lines.values()]

    @property
    def is_done(self) -> bool:
        return not self._open and not self._endless

    def recall(self, earlier: Iterable[Hint]) -> bool:
        """Whether these will do."""
        hints = [
            (site, e.text)
            for site in self._sites
            for e in earlier
            if (e.place, e.kind) == (site.place, "invariant")
        ]
        self._earlier = [each for each in earlier if each.kind == "decreases"]
        self._houdini.establish(self._lowered(hints))
        return self._meet_goals()

    def search(self, runs: Runs, is_thorough: bool) -> bool:
        """Whether it has succeeded. A thorough search goes on where the other stopped."""
        if not self._seen:
            self._seen = {site: runs.at(site.point, site.names, site.may_run) for site in self._sites}
            if runs.has_gap:  # No invariant rules that out.
                self._open, self._endless = [each for each in self._open if each not in self._gaps], []
                if self._meet_goals():
                    return True
        cheap: list[Source] = [self._for_each(self._plain), self._for_each(self._promised), self._from_spacer]
        dear = map(
            self._for_each,
            (self._polynomial, self._of_the_body, self._guarded, self._of_items, self._promised_within),
        )
        for source in (dear if is_thorough else cheap) if self._sites else ():
            if new := [each for each in self._lowered(source()) if each not in self._tried]:
                self._tried |= dict.fromkeys(new)
                self._houdini.establish(self._tried)
                if self._meet_goals():
                    return True
        return False

    def _lowered(self, texts: Iterable[tuple[Site, str]]) -> list[Candidate]:
        return [found for site, text in texts if (found := site.candidate(text))]

    def _for_each(self, source: Callable[[Site, Observed], Iterable[str]]) -> Source:
        def texts(site: Site) -> Iterator[tuple[Site, str]]:
            for each in islice(_distinct(source(site, self._seen[site])), _MOST_CANDIDATES):
                self._budget.check()
                yield site, each

        return lambda: chain.from_iterable(map(texts, self._sites))

    def _plain(self, site: Site, seen: Observed) -> Iterator[str]:
        vocabulary = site.vocabulary
        yield from arithmetic.plain_facts(vocabulary, seen)
        for counter in site.counters[:1]:  # A loop may not go round at all.
            guard = f"{counter.text} == {counter.start}"
            yield from islice(arithmetic.guarded_facts(vocabulary, seen, guard, []), _MOST_CANDIDATES // 5)

    def _promised(self, site: Site, seen: Observed) -> Iterator[str]:
        return Promises(site, seen, self._translation.ensures).candidates(is_thorough=False)

    def _promised_within(self, site: Site, seen: Observed) -> Iterator[str]:
        return Promises(site, seen, self._translation.ensures).candidates(is_thorough=True)

    def _from_spacer(self) -> Iterator[tuple[Site, str]]:
        goals = [each.fails for each in self._open]
        for goal in [self._f.either(*goals)] if goals else ():
            if not any(each.op == "forall" for each in subterms(goal)):
                yield from Horn(self._f, self._sites, self._houdini.invariants).candidates(goal, self._budget)

    def _polynomial(self, site: Site, seen: Observed) -> Iterator[str]:
        numbers = site.vocabulary.with_starts(site.vocabulary.total_numbers())
        return arithmetic.equations(numbers, seen, 4 if len(numbers) < 4 else 3 if len(numbers) < 6 else 2)

    def _of_the_body(self, site: Site, seen: Observed) -> Iterator[str]:
        items, numbers = Items(site, seen), site.vocabulary.with_starts(site.vocabulary.total_numbers())
        if site.cx.sums:
            yield from arithmetic.equations([*numbers, *items.sums()], seen, 1)
        yield from items.from_the_body()

    def _guarded(self, site: Site, seen: Observed) -> Iterator[str]:
        vocabulary, items = site.vocabulary, Items(site, seen).single_items()
        yield from arithmetic.equations([*items, *vocabulary.total_numbers()], seen, 1)
        for guard in vocabulary.guards():
            yield from islice(arithmetic.guarded_facts(vocabulary, seen, guard, items), _MOST_CANDIDATES // 4)

    def _of_items(self, site: Site, seen: Observed) -> Iterator[str]:
        return Items(site, seen).from_the_types()

    def _meet_goals(self) -> bool:
        houdini = self._houdini
        self.session.forget()
        while self._open and houdini.proves(self._open[0]):
            self._met.append(self._open.pop(0))
        while not self._open and self._endless and self._find_variant(self._endless[0]):
            self._endless.pop(0)
        return self.is_done

    def _read_variant(self, loop: int, text: str | None) -> Term | None:
        self._budget.check(1000)
        with suppress(Unsupported):
            return closed(self._f, self._termination.stalls(loop, text))
        return None

    def _find_variant(self, loop: int) -> bool:
        repetition = self._termination.whiles[loop]
        earlier = [each.text for each in self._earlier if each.place == repetition.place]
        texts = [*([None] if repetition.declared else []), *earlier, *variants(repetition.node)]
        failed: set[Term] = set()
        for place, text in enumerate(texts):
            if (stalls := self._stalls(loop, text)) and stalls not in failed:
                # Later guesses are read only once the likeliest have failed.
                later = filter(
                    None, map(partial(self._stalls, loop), texts[place + 1 :] if place > 2 else ())
                )
                also = self._houdini.refutes(duty := Duty(self._f.true, stalls), list(later))
                if also is None:
                    self._met.append(duty)
                    self._variants += [Hint(repetition.place, "decreases", text)] if text else []
                    return True
                failed.update([stalls, *also])
        return False

    def hints(self, budget: Deadline) -> list[Hint]:
        """With no proof, they include plain facts, so that the state that is shown is one that may arise."""
        houdini, self.session.budget = self._houdini, budget
        plain = (
            [each for each in houdini.invariants if not each.has_quantifier][:_MOST_SHOWN]
            if self._open
            else []
        )
        kept = houdini.needed_for([*self._met, *houdini.strongest(plain)])
        self.session.budget = self._budget
        return [*(each.hint for each in kept), *self._variants]


def _distinct(texts: Iterable[str]) -> Iterator[str]:
    met = set[str]()
    for each in texts:
        if each not in met:
            met.add(each)
            yield each
