"""The search: make each call in both versions, keep one for each way that they differ, and simplify it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product
from time import monotonic

from ....python.rulings import BROKEN, RAISED, RETURNED, TOO_LARGE, TOO_SLOW, UNDECIDED, Ruling
from ...evaluator.conditions import Condition
from ...protocol.differences import Compare, Contrasted, Subject, Suspect, Trial
from ..search.constants import Constants, constants_in
from ..search.draws import Draws
from ..search.loop import Search
from ..search.trials import REFUSED, UNBUILT, Texts
from ..search.values import Value
from .calls import Calls
from .contrast import SIGNATURE, Gap, differences, gaps
from .expressions import is_small, spelt
from .observing import ENDLESS, LINES_IN_A_FILE, Observation, Observer
from .sides import Side
from .versions import Versions
from .ways import Found, Way, Ways

_EFFORT_AFTER_A_FIND, _EFFORT_TO_SHRINK, _EFFORT_OF_A_RESTART = 350, 250, 8  # In calls.
_SEEDS, _MOST_UNSTEADY, _MOST_REPEATED = 12, 5, 4
_FEW_LINES, _LINES_TO_END, _LINES_TO_CONFIRM = 200, 300_000, 5_000_000
_SECONDS_TO_SHRINK = 5.0
_OF_A_WRONG_TYPE = {"TypeError", "AttributeError"}
UNSTEADY = "what it does changes from one run to the next"


class DifferenceSearch(Search):
    def __init__(
        self, orders: Compare, subject: Subject, old: Observer, versions: Versions, deadline: float
    ) -> None:
        """Raises `NoValues`."""
        self._subject, self._versions = subject, versions
        self._function = function = Calls(old, subject, orders.renamed)
        target, contract = function.target, function.contract
        starts = [target.plain, *(each.code for each in contract.requires), *target.classes]
        starts += [each.code for kind in target.classes[:1] for each in old.callees.invariants.of(kind)]

        def constants(condition: Condition | None = None) -> Constants:
            sources = [condition.code] if condition else [*subject.literals, *starts]
            return constants_in(sources, function.namespace, old.is_projects, old.callees.code_of)

        taken = [*function.namespace, *function.imports]
        super().__init__(target.parameters, taken, contract.requires, constants, 0, deadline)
        self._near_the_change = Draws(
            1, constants_in(subject.literals, {}, old.is_projects, old.callees.code_of)
        )
        self._ways = Ways({"None", *(repr(each) for values in constants().values() for each in values)})
        self._changed = [
            {
                (revision.files.index(file) + 1) * LINES_IN_A_FILE + line
                for file, lines in version.lines.items()
                for line in lines
            }
            for revision, version in ((orders.old, subject.old), (orders.new, subject.new))
        ]
        self._admission = Side(lambda: function) if function.has_conditions or function.samples else None
        self._watched: list[str] = []
        self._agreed: list[Texts] = []  # Some calls that returned, each of which reached new lines.
        self._seconds, self._unsteady, self._enough = 0.0, 0, float(subject.effort)
        self._is_sample, self._stuck = False, ""
        self._wanted: Found | None = None  # While that is simplified.
        self._shown: list[Found] = []

    def close(self) -> None:
        if self._admission:
            self._admission.close()

    def finding(self) -> Contrasted:
        for parts in self._function.samples:
            self._is_sample = True
            if self._may_go_on(self._subject.effort + len(self._function.samples)):
                self._try(Value(self._calls, None, parts), is_patient=True)
        self._is_sample = False
        while self._may_go_on(self._enough) and self._unsteady < _MOST_UNSTEADY:
            is_near = self._subject.literals and self._draws.chance() < 0.3
            self._attempt(self._near_the_change if is_near else self._draws)
        self._call_in_other_ways()
        # Simplifying may have made a later one the plainest.
        shown = zip(list(islice(self._suspects(), self._subject.most)), self._shown)
        suspects = tuple(each[0] for each in sorted(shown, key=lambda e: (e[1].rank[:4], e[1].oddness)))
        calls = self.counts[RETURNED] + self.counts[RAISED]
        doubt = self._versions.refused if self.counts[REFUSED] else "" if calls else self.doubt
        return Contrasted(suspects, (), calls, UNSTEADY if self._unsteady else self._stuck or doubt)

    def _cpu_seconds(self) -> float:
        return self._seconds

    def _run(self, call: Value, texts: Texts, most_lines: int) -> tuple[Ruling, int]:
        if self._admission:
            (objection,) = self._admission.ask("objection", texts, self._function.imports) or (
                Ruling(TOO_SLOW),
            )
            if self._versions.refusal() or objection:
                self.doubt = (
                    self.doubt
                    or (objection and f"no call that was tried was allowed: {objection.reason}")
                    or ""
                )
                return objection or Ruling(REFUSED, self._versions.refused), 0
        is_guessed = any(node.domain.is_guess for _, node in call.walk())
        edges = len(self._edges)
        ruling, lines, found = self._contrast(
            self._function.trial(texts, self._watched), most_lines, is_guessed
        )
        if ruling.ending == RETURNED and (len(self._edges) > edges or len(self._agreed) < 2 * _MOST_REPEATED):
            self._agreed.append(texts)
        if self._wanted:
            is_simpler = found and self._shows(found, self._wanted)
            self._wanted = (
                found._replace(way=found.way._replace(results=self._wanted.way.results))
                if found and is_simpler
                else self._wanted
            )
            return Ruling(BROKEN if is_simpler else UNDECIDED, self.doubt), lines
        if found and self._note(found._replace(call=call)):
            self._pool.append(call)
        return ruling, lines

    def _contrast(self, trial: Trial, most_lines: int, is_guessed: bool) -> tuple[Ruling, int, Found | None]:
        seconds = 0.3 if self._has_ended else 2.0  # The first call may have imports to make.
        old, new = self._observe(trial, most_lines, seconds)
        if touched := (old.touched | new.touched) - {*trial.watched}:
            self._watched = sorted({*self._watched, *touched})
            trial = Trial(trial.values, trial.old, trial.new, trial.imports, self._watched)
            old, new = self._observe(trial, most_lines, seconds)
        is_lagging = old.ending in (RETURNED, RAISED) and new.ending == TOO_SLOW and old.lines < _FEW_LINES
        if is_lagging and is_small(trial) and not self._stuck:
            old, new = self._observe(trial, _LINES_TO_END, 1.0)
            if new.ending == TOO_SLOW:
                self._stuck = f"the new version did not return from `{spelt(trial)}`, as the old one does"
        self._edges |= old.edges
        self._edges.update((-start, end) for start, end in new.edges)
        lines = max(old.lines, new.lines)
        if obstacle := self._obstacle(trial, old, new):
            return obstacle, lines, None
        found = gaps(old, new, trial.watched)
        if found is None:
            self.doubt = "the two versions build its arguments differently"
            return Ruling(UNBUILT), lines, None
        exceptions = old.reason, new.reason
        is_loose = is_guessed or (self._function.untyped and not self._is_sample)
        if (
            is_loose
            and not _OF_A_WRONG_TYPE.isdisjoint(exceptions)
            and not (found and found[0].kind == SIGNATURE)
        ):
            return Ruling(UNDECIDED, "nothing says which types it expects"), lines, None
        if not found:
            has_run = old.edges or not self._subject.described["first_line"]
            return (
                Ruling(old.ending)
                if has_run
                else Ruling(UNDECIDED, "its body does not run when it is called"),
                lines,
                None,
            )
        branches = frozenset(
            (side, *edge)
            for side, seen in enumerate((old, new))
            for edge in seen.edges
            if edge[0] in self._changed[side]
        )
        way = Way(
            found[0].kind,
            exceptions if exceptions[0] != exceptions[1] else ("", ""),
            frozenset() if found[0].kind == SIGNATURE else branches,
        )
        return Ruling("differs"), lines, Found(way, found[0], trial, None, is_guessed)

    def _observe(
        self, trial: Trial, most_lines: int, seconds: float, seed: int = 0
    ) -> tuple[Observation, Observation]:
        old, new = self._versions.observe(
            self._subject, trial, self._function.variables, (most_lines, seconds, seed)
        )
        self._seconds += max(old.seconds, new.seconds)
        if old.is_changing or new.is_changing:
            self._versions.restart()
            self._effort += _EFFORT_OF_A_RESTART
        if old.is_lost or new.is_lost:
            self._stops += 1
            self._draws.is_tame = True
        return old, new

    def _obstacle(self, trial: Trial, old: Observation, new: Observation) -> Ruling | None:
        if self._versions.refusal():
            return Ruling(REFUSED, self._versions.refused)
        if old.reason == ENDLESS:
            return Ruling(TOO_LARGE)
        for each in (old, new):
            if each.ending == UNBUILT and not self._has_ended:
                self.doubt = f"its arguments could not be built: {each.reason}"
            if each.ending not in (RETURNED, RAISED):
                return Ruling(each.ending, each.reason)
        return None

    def _note(self, found: Found) -> bool:
        """Whether it shows a new way. Earlier calls may be to blame, so then it is made again afresh."""
        is_new = self._ways.is_new(found.way)
        if is_new and not self._suspect(found, seeds=3):
            return False
        if is_new:
            more = min(_EFFORT_AFTER_A_FIND, self._subject.effort // 2) if self._subject.most > 1 else 0
            self._enough = (
                min(self._effort + more, self._subject.effort + more)
                if not found.oddness[0]
                else self._enough
            )
        self._ways.add(found)
        return is_new

    def _call_in_other_ways(self) -> None:
        """By the names of its parameters, and twice, since a call may leave something behind for the next."""
        function, agreed = (
            self._function,
            sorted(self._agreed, key=lambda each: len(str(each)))[:_MOST_REPEATED],
        )
        trials = [
            function.trial(each, self._watched, by_name=True)
            for each in agreed
            if self._subject.has_new_signature
        ]
        if not (self._ways or function.contract.requires):
            trials += [function.trial(each, self._watched, again={}) for each in agreed]
            pairs = product(agreed, repeat=2) if not function.target.is_on_object else ()
            trials += [
                function.trial(one, self._watched, again=other) for one, other in pairs if one is not other
            ]
        for trial in trials:
            if not (self._ways and trial.new[0] == "("):
                if trial.new[0] == "(":
                    self._versions.restart()
                if found := self._contrast(trial, 16 * self._most_lines, False)[2]:
                    self._note(found)

    def _suspects(self) -> Iterator[Suspect]:
        for found in self._ways.plainest_first():
            if self._unsteady >= 2 * _MOST_UNSTEADY or not all(map(found.adds_to, self._shown)):
                continue
            self._wanted, self._seconds = found, 0.0
            self._deadline = max(self._deadline, monotonic() + _SECONDS_TO_SHRINK)
            self._tried.clear()
            with suppress(ValueError, IndexError, RecursionError):
                for _ in self._shrunk(found.call, _EFFORT_TO_SHRINK) if found.call else ():
                    pass
            for each in (self._wanted, found):
                if suspect := self._suspect(each, _SEEDS):
                    self._shown.append(each)
                    yield suspect
                    break

    def _shows(self, found: Found, wanted: Found) -> bool:
        """Whether it shows the same, with arguments that are no odder."""
        way = found.way._replace(results=(found.gap.before, found.gap.after))
        return (
            way[:2] == wanted.way[:2]
            and way.branches <= wanted.way.branches
            and wanted.way.results in (None, way.results)
            and found.oddness <= wanted.oddness
            and not any(each.way.covers(way) for each in self._shown)
        )

    def _suspect(self, found: Found, seeds: int) -> Suspect | None:
        """If something differs in the same way under each seed, in processes that made no other call."""
        steady: dict[Gap, bool] = {}  # With whether it is whole.
        for seed in range(seeds):
            self._versions.restart()
            old, new = self._versions.observe(self._subject, found.trial, [], (_LINES_TO_CONFIRM, 3.0, seed))
            self._effort += _EFFORT_OF_A_RESTART
            seen = {} if self._versions.refusal() else differences(old, new, found.trial, True)
            steady = seen if seed == 0 else {each: steady[each] for each in steady if each in seen}
            if not steady:
                self._unsteady += 1
                break
        self._versions.restart()
        return next(
            (
                Suspect(found.trial, gap.digest, is_whole, found.is_guessed)
                for gap, is_whole in steady.items()
            ),
            None,
        )
