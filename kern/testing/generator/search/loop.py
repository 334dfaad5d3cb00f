"""The search: draw calls, vary those that reached new lines, and shrink the first that fails.

Its effort is counted in calls and lines, not seconds, so the same code gets the same search on any machine.
Nothing that it finds is believed until main.py has made the call again, in a process that made no other.
"""

from __future__ import annotations

import math
import signal
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from time import monotonic, process_time

from ....python.rulings import BROKEN, ILL_FORMED, OUTSIDE, TOO_LARGE, TOO_SLOW, UNDECIDED, Ruling
from ...evaluator.conditions import Condition
from ..guards import TooSlow, guarded
from .compounds import Parameter, Record
from .constants import Constants
from .draws import Draws
from .trials import REFUSED, UNBUILT, Texts, Trials
from .values import Value, Writer

EFFORT, _EFFORT_TO_SHRINK = 1500, 1000  # In calls.
_LINES_FOR_A_CALL = 300  # That many lines take as long as the work around a call does.
_FEWEST_LINES, _MOST_LINES = 2_000, 1_000_000  # For one call.
_CPU_SECONDS = 1.5  # For the whole search, if its calls are slow in ways that lines do not count.
_MOST_STOPS, _MOST_REFUSALS, _MOST_REPEATS, _MOST_REPAIRS, _LARGEST_SIZE = 4, 20, 300, 8, 9
_REPEATED = Ruling("repeated")


class Search:
    """A subclass makes the calls, and says which of them fail."""

    def __init__(
        self,
        parameters: Sequence[Parameter],
        taken: Iterable[str],
        requires: Sequence[Condition],
        constants: Callable[..., Constants],
        attempt: int,
        deadline: float,
    ) -> None:
        """`constants` gives those of a condition, or with none all. Later attempts draw no huge values."""
        self._deadline = deadline
        self._draws = Draws(attempt, constants())
        self._draws.is_tame = attempt > 0
        self._names = [each.name for each in parameters]
        self._calls = Record([each.domain for each in parameters], "".join)
        self._taken = {*taken, *self._names, "result"}
        self._conditions = {
            f"requires {each.text}": (place, each.mentioned, Draws(attempt + place, constants(each)))
            for place, each in enumerate(requires)
        }
        self._tried: set[tuple[str, ...]] = set()
        self._pool: list[Value] = []
        self._edges: set[tuple[int, int]] = set()  # From one line to the next, in all calls so far.
        self._effort, self._most_lines, self._stops, self._repeats = 0.0, _FEWEST_LINES, 0, 0
        self._has_ended = False  # Whether any allowed call has.
        self._reached = 0  # Until then, the most conjuncts of `requires` that a call has met.
        self.counts: Counter[str] = Counter()  # By ending.
        self.doubt = ""  # Why the latest call that showed nothing did not.

    def _run(self, call: Value, texts: Texts, most_lines: int) -> tuple[Ruling, int]:
        """With the number of lines that it ran. It adds to `_edges`."""
        raise NotImplementedError

    def _cpu_seconds(self) -> float:
        return process_time()

    def _attempt(self, draws: Draws) -> Value | None:
        """Makes one more call, and gives it if it fails."""
        draws.is_tame = self._draws.is_tame
        draws.begin(draws.within(1, min(_LARGEST_SIZE, 2 + len(self._tried) // 25)))
        with suppress(ValueError, IndexError, RecursionError):  # A type whose values are hard to draw.
            self._effort += 0.1
            is_new = not self._pool or draws.chance() < 0.5
            call = self._calls.draw(draws, -1) if is_new else self._varied(draws.pick(self._pool), draws)
            return self._repaired(call)
        return None

    def _may_go_on(self, effort: float) -> bool:
        return (
            self._effort < effort
            and self._stops < _MOST_STOPS
            and self._repeats < _MOST_REPEATS
            and self.counts[REFUSED] < _MOST_REFUSALS
            and self.counts[ILL_FORMED] < _MOST_REFUSALS
            and self._cpu_seconds() < _CPU_SECONDS * effort / EFFORT
            and monotonic() < self._deadline
        )

    def _repaired(self, call: Value) -> Value | None:
        """It, or one like it, if that fails. Where `requires` objects, only what it names is drawn again."""
        ruling = self._try(call)
        tries = 0
        while (tries := tries + 1) <= _MOST_REPAIRS and ruling.reason in self._conditions:
            reached, mentioned, focused = self._conditions[ruling.reason]
            if not (places := [place for place, name in enumerate(self._names) if name in mentioned]):
                break
            draws = self._draws.pick((self._draws, focused, focused))
            draws.is_tame = self._draws.is_tame
            draws.begin(self._draws.size, is_near_constants=draws is focused)
            found = self._try(other := self._varied(call, draws, draws.pick(places)))
            further = self._conditions.get(found.reason, (math.inf,))[0]
            if found is not _REPEATED and found.ending != UNBUILT and further >= reached:
                call, ruling, tries = other, found, 0 if further > reached else tries
        if not self._has_ended and (reached := self._conditions.get(ruling.reason, (0,))[0]) > self._reached:
            self._pool, self._reached = [call], reached
        return call if ruling.ending == BROKEN else None

    def _varied(self, call: Value, draws: Draws, place: int | None = None) -> Value:
        nodes = list(call.walk())[1:]
        for _, node in nodes:
            draws.earlier[node.domain].append(node)
            plain = node.data if type(node.data) in (int, float) else len(node.parts)
            draws.earlier[type(plain)].append(plain)
        path, node = draws.pick([each for each in nodes if place in (None, each[0][0])])
        if place is not None and draws.chance() < 0.5:
            path, node = (place,), call.parts[place]
        is_anew = draws.chance() < 0.4
        new = (
            node.domain.value(draws, len(path) - 1)
            if is_anew
            else node.domain.varied(node, draws, len(path) - 1)
        )
        return call.with_each(node, new) if draws.chance() < 0.2 else call.with_at(path, new)

    def _shrunk(self, call: Value, effort: float = _EFFORT_TO_SHRINK) -> Iterator[Value]:
        self._effort, self._stops, self._repeats = EFFORT, 0, 0
        found: Value | None = call
        while found:
            yield (call := found)
            found = None
            for other in _simpler(call):
                self._repeats = 0
                if not self._may_go_on(EFFORT + effort):
                    return
                with suppress(ValueError):
                    if self._try(other, is_patient=True).ending == BROKEN:
                        found = other
                        break

    def _texts(self, call: Value) -> Texts:
        writer = Writer(call.parts, self._taken)
        return {name: text for name, each in zip(self._names, call.parts) if (text := writer.text(each))}

    def _try(self, call: Value, is_patient: bool = False) -> Ruling:
        texts = self._texts(call)
        if (key := (*texts, *texts.values())) in self._tried:
            self._repeats += 1
            return _REPEATED
        self._tried.add(key)
        self._repeats, edges = 0, len(self._edges)
        is_patient |= len(self._tried) % 16 == 0
        ruling, lines = self._run(call, texts, self._most_lines * (16 if is_patient else 1))
        is_allowed = ruling.ending not in (OUTSIDE, UNBUILT)
        self._effort += (1 if is_allowed else 0.7) + lines / _LINES_FOR_A_CALL
        self.counts[ruling.ending] += 1
        if ruling.ending in (UNDECIDED, REFUSED, ILL_FORMED):
            self.doubt = ruling.reason
        elif ruling.ending == TOO_SLOW and not self._has_ended and self.counts[TOO_SLOW] % 3 == 0:
            self._most_lines = min(4 * self._most_lines, _MOST_LINES)
        elif ruling.ending == TOO_LARGE and "Memory" in ruling.reason and self.counts[TOO_LARGE] > 5:
            self._draws.is_tame = True
        if is_allowed and ruling.ending != TOO_SLOW:
            self._has_ended = True
            if len(self._edges) > edges:
                self._pool += [call] * 3
            elif len(self._pool) < 20 and self._conditions:
                self._pool.append(call)
        return ruling


class FailureSearch(Search):
    """For a call that breaks a contract."""

    def __init__(
        self, trials: Trials, constants: Callable[..., Constants], attempt: int, deadline: float
    ) -> None:
        parameters, requires = trials.target.parameters, trials.contract.requires
        super().__init__(parameters, trials.namespace, requires, constants, attempt, deadline)
        self._trials, self._edges = trials, trials.edges

    def failures(self) -> Iterator[Texts]:
        """Calls that seem to break the contract, each simpler than the last."""
        while self._may_go_on(EFFORT):
            if failing := self._attempt(self._draws):
                with suppress(ValueError, IndexError, RecursionError):
                    yield from map(self._texts, self._shrunk(failing))
                return

    def _run(self, call: Value, texts: Texts, most_lines: int) -> tuple[Ruling, int]:
        ruling = self._timed(texts, most_lines)
        if ruling.ending == BROKEN and _is_a_wrong_guess(call, ruling):
            ruling = Ruling(UNDECIDED, "its annotations do not say which types it expects")
        return ruling, self._trials.lines

    def _timed(self, texts: Texts, most_lines: int) -> Ruling:
        seconds = 0.05 if self._has_ended else 1.0  # The first call may have imports to make.
        signal.setitimer(signal.ITIMER_PROF, seconds + 0.15)  # It kills a call that no handler can stop.
        try:
            with guarded(seconds):
                return self._trials.run(texts, most_lines)
        except TooSlow:
            self._stops += 1
            self._draws.is_tame = True
            return Ruling(TOO_SLOW)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)


def _simpler(call: Value) -> Iterator[Value]:
    yield call.copy()  # With no aliases.
    nodes = list(call.walk())[1:]
    for path, node in sorted(nodes, key=lambda each: len(each[0])):
        is_repeated = sum(node.is_same(other) for _, other in nodes) > 1
        for new in node.domain.simpler(node):
            yield call.with_at(path, new)
            if is_repeated:
                yield call.with_each(node, new)


def _is_a_wrong_guess(call: Value, ruling: Ruling) -> bool:
    """Code that takes `Any` or a bare `list` may well expect something else than it was given."""
    is_about_types = "TypeError" in ruling.reason or "AttributeError" in ruling.reason
    return is_about_types and any(node.domain.is_guess for _, node in call.walk())
