"""Whether a function's contract still promises all that it did."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from kern.checking.questions import Implies
from kern.gate.changes.contract_text import RESULT, Condition, ContractText, DeclaredRaise, Side
from kern.gate.changes.declared_exceptions import code_of, last_name, raised_explicitly
from kern.gate.changes.helpers import Helper, edited
from kern.gate.inventory import Function
from kern.proving.pool import WorkerPair
from kern.proving.questions import implies
from kern.python.conditions import names_in, without_old
from kern.python.contracted import defaults_of, parameters
from kern.verdict.evidence import Evidence, Outcome

UNDECIDED = "its contract changed, and was not shown to be as strong: "
WITH_FIRST_RAISES = "its code changed along with its first `raises`; add the marker in a change of its own"
_OLD, _NEW = "kern_old", "kern_new"  # The two modules, as the conditions call them.


class Loss(NamedTuple):
    change: str  # "weakened" if that was shown, or "changed" if the opposite was not.
    message: str
    witness: Mapping[str, str] = {}
    helpers: tuple[Helper, ...] = ()  # The edited definitions that it is due to, if its markers are not.


def weakened(meaning: str, witness: Mapping[str, str]) -> Loss:
    shown = ", ".join(f"{name} = {value}" for name, value in witness.items())
    example = f" ({shown[:400]})" if shown else ""
    return Loss("weakened", f"its contract is weaker: {meaning}{example}", witness)


def undecided(why: str) -> Loss:
    return Loss("changed", UNDECIDED + why)


class _Prover(NamedTuple):
    pair: WorkerPair
    timeout: float
    modules: dict[str, str]
    types: dict[str, str | None]

    def implies(self, given: list[str], goals: list[str]) -> Evidence:
        return implies(self.pair, Implies(self.modules, self.types, tuple(given), tuple(goals)), self.timeout)

    def unless_implied(self, given: list[str], goals: list[str], meaning: str) -> Iterator[Loss]:
        answer = self.implies(given, goals)
        if answer.outcome is Outcome.REFUTED:
            values = answer.details["counterexample"]
            yield weakened(meaning, {name.replace(RESULT, "result"): each for name, each in values.items()})
        elif answer.outcome is not Outcome.PROVED:
            yield undecided(f"the comparison is {answer.outcome}")


class Comparison:
    """Each side's conditions mean what its own revision of the project defines."""

    def __init__(self, old: Function, new: Function, before: Side, after: Side) -> None:
        earlier, later = parameters(old.node.args), parameters(new.node.args)
        gone, added = [n for n in earlier if n not in later], [n for n in later if n not in earlier]
        renamed = dict(zip(gone, added, strict=True)) if len(gone) == len(added) else {}
        self._old = ContractText(old, before, _OLD, {name: renamed.get(name, name) for name in earlier})
        self._new = ContractText(new, after, _NEW, {name: name for name in later})
        # A call that was written for the old function leaves a new parameter at its default.
        defaults = defaults_of(new.node.args)
        unpassed = [name for name in defaults if name in added and not renamed]
        self._defaults = [f"{name} == {self._new.written(defaults[name])}" for name in unpassed]
        self._edited_defaults = {
            name: (self._old.written(each), self._new.written(defaults[name]))
            for former, each in defaults_of(old.node.args).items()
            if (name := renamed.get(former, former)) in defaults
            and self._old.key_of(each) != self._new.key_of(defaults[name])
        }
        self._retyped = list(self._retypings())
        # A call that passes its arguments by position would now give them to other parameters.
        places = zip(_positional(old), _positional(new), strict=False)
        self._moved = [was for was, now in places if renamed.get(was, was) != now]
        self._added = [each for key, each in self._new.requires.items() if key not in self._old.requires]
        self._lost = [each for key, each in self._old.ensures.items() if key not in self._new.ensures]
        self._now_diverges = bool(new.markers("diverges")) and not old.markers("diverges")
        was, now = self._old.raises, self._new.raises
        self._allowed = [each for each in now if not any(earlier.allows(each) for earlier in was)]
        demanded = {each.key for each in now if each.marker.is_conditional}
        self._undemanded = [each for each in was if each.marker.is_conditional and each.key not in demanded]
        self._demands_more = bool(demanded - {each.key for each in was if each.marker.is_conditional})
        exits = self._now_diverges or self._allowed or self._undemanded or self._demands_more
        signature = self._retyped or self._moved or self._edited_defaults
        self._classes = tuple(_with_other_invariants(old, new, before, after))
        self.has_changed = bool(signature or self._added or self._lost or exits or self._classes)

    def _due_to(self, loss: Loss, conditions: Iterable[Condition]) -> Loss:
        """With its helpers, if each of these conditions is spelt alike on both sides."""
        old, new = ({c.spelling: c.uses for c in each.conditions()} for each in (self._old, self._new))
        spellings = [each.spelling for each in conditions]
        found = [edited(old[each], new[each]) if each in old and each in new else [] for each in spellings]
        return loss._replace(helpers=tuple(h for each in found for h in each)) if all(found) else loss

    def _unless_implied(
        self, prover: _Prover, given: list[str], goals: Mapping[str, Condition], meaning: str
    ) -> Iterator[Loss]:
        """One by one if need be, so that no harmless edit is blamed."""
        for whole in prover.unless_implied(given, list(goals), meaning):
            if len(goals) == 1 or not any(self._due_to(whole, [each]).helpers for each in goals.values()):
                yield self._due_to(whole, goals.values())
                continue
            for text, condition in goals.items():
                yield from self._unless_implied(prover, given, {text: condition}, meaning)

    def _retypings(self) -> Iterator[str]:
        for name, kind in self._old.annotations.items():
            if name == RESULT or name not in self._new.parameters.values():
                continue
            now = self._new.annotations.get(name)
            if now is None or not _is_as_wide(ast.unparse(now), ast.unparse(kind)):
                yield name
                continue
            before, after = self._old.parts_of(kind), self._new.parts_of(now)
            if not all(_is_as_wide(after[key], before[key]) for key in before.keys() & after.keys()):
                yield name

    def loss(self, pair: WorkerPair, timeout: float) -> Loss | None:
        """None if the new contract is at least as strong."""
        paths = {side.alias: str(side.function.module.path) for side in (self._old, self._new)}
        types = dict.fromkeys([*self._old.parameters.values(), *self._new.parameters], None) | {
            name: self._new.written(each)
            for name, each in (self._new.annotations | self._old.annotations).items()
        }
        found = list(self._losses(_Prover(pair, timeout, paths, types)))
        found += [undecided(f"the type of `{name}` changed") for name in self._retyped]
        found += [undecided(f"another parameter took the place of `{name}`") for name in self._moved]
        found += [weakened("`diverges` allows it never to return", {})] if self._now_diverges else []
        found += [undecided("an invariant changed")._replace(helpers=self._classes)] if self._classes else []
        worst = max(found, key=lambda each: (each.change == "weakened", not each.helpers), default=None)
        if worst and worst.change == "changed" and worst.helpers:
            return worst._replace(helpers=tuple(dict.fromkeys(h for each in found for h in each.helpers)))
        return worst

    def _losses(self, prover: _Prover) -> Iterator[Loss]:
        # The variables are of the new revision's classes, and would equal no instance of an old one.
        given = self._defaults + [each.text for each in self._old.requires.values() if not each.uses_a_class]
        if unprovable := [each for each in self._lost if each.uses_a_class]:
            yield self._due_to(undecided("a condition that uses a class is not as it was"), unprovable)
        if added := {each.text: each for each in self._added}:
            yield from self._unless_implied(
                prover, given, added, "`requires` rules out arguments that it allowed"
            )
        yield from (self._exit_losses if self._old.raises else self._first_raises_losses)(prover, given)
        yield from self._default_losses(prover, given)
        demands = [each.when for each in self._new.raises if each.marker.is_conditional]
        never = [f"not ({each.text})" for each in demands if not each.uses_a_class]
        is_at_risk = self._demands_more and self._old.ensures
        if is_at_risk and prover.implies(given + never, ["False"]).outcome is Outcome.PROVED:
            yield weakened("every call must now raise, so `ensures` holds of none", {})
        if not (lost := [each for each in self._lost if not each.uses_a_class]):
            return
        # What held on entry need not hold on return of an object that the function may change.
        changeable = set() if self._new.changes_nothing() else _mutable(prover.types)

        def on_return(text: str) -> str:
            plain = without_old(ast.parse(text, mode="eval").body)
            return text if changeable & names_in(plain) else ast.unparse(plain)

        given = [each for each in given + never if not changeable & names_in(ast.parse(each))]
        given += [on_return(each.text) for each in self._new.ensures.values()]
        goals = {on_return(each.text): each for each in lost}
        # Python does not enforce a return annotation, and falling off the end gives None.
        kinds = [prover.types.get(RESULT)]
        kinds += [self._new.written(now)] if (now := self._new.annotations.get(RESULT)) else []
        kinds += [
            f"{each} | None" for each in kinds if each and "None" not in each and "Optional[" not in each
        ]
        for each in dict.fromkeys(kinds):
            typed = prover._replace(types={**prover.types, RESULT: each})
            yield from self._unless_implied(typed, given, goals, "`ensures` allows a result that it did not")

    def _default_losses(self, prover: _Prover, given: list[str]) -> Iterator[Loss]:
        """A call that leaves the argument out must still be allowed, and be promised the same."""
        promises = [each.text for each in (*self._old.ensures.values(), *(r.when for r in self._old.raises))]
        required = [each.text for each in self._new.requires.values()]
        for name, (was, now) in self._edited_defaults.items():
            goals = [f"({was}) == ({now})"] if _mentioning(name, promises) else _mentioning(name, required)
            others = [each for each in given if not _mentioning(name, [each])]
            if goals and prover.implies([*others, f"{name} == ({now})"], goals).outcome is not Outcome.PROVED:
                yield undecided(f"the default of `{name}` changed")

    def _exit_losses(self, prover: _Prover, given: list[str]) -> Iterator[Loss]:
        def unless_covered(each: DeclaredRaise, others: list[DeclaredRaise], meaning: str) -> Iterator[Loss]:
            if not others and not each.marker.is_conditional:
                yield weakened(meaning, {})
            elif any(one.when.uses_a_class for one in (each, *others)):
                yield self._due_to(undecided("a condition that uses a class is not as it was"), [each.when])
            else:
                cases = " or ".join(f"({other.when.text})" for other in others) or "False"
                yield from self._unless_implied(prover, [*given, each.when.text], {cases: each.when}, meaning)

        for each in self._allowed:
            wider = [other for other in self._old.raises if other.covers_class_of(each)]
            yield from unless_covered(
                each, wider, f"`raises {each.marker.text}` allows an exception that it did not"
            )
        for each in self._undemanded:
            demands = [other for other in self._new.raises if other.marker.is_conditional]
            yield from unless_covered(
                each, demands, f"a call may return where it said `raises {each.marker.text}`"
            )

    def _first_raises_losses(self, prover: _Prover, given: list[str]) -> Iterator[Loss]:
        """A contract's first `raises` markers lose nothing if they only say what its code did already."""
        if not self._allowed:
            return
        old, new = self._old, self._new
        raised = raised_explicitly(old.function, old.definitions)
        for each in self._allowed:
            if last_name(each.exception) not in raised:
                yield weakened(f"`raises {each.marker.text}` allows what its code did not raise before", {})
                return
        if code_of(old.function, old.definitions) == code_of(new.function, new.definitions):
            return
        answer = prover.implies([*given, old.returns()], [new.returns()])
        if witness := answer.details.get("arguments"):
            yield weakened("its first `raises` covers a call that used to return", witness)
        elif answer.outcome is not Outcome.PROVED:
            yield undecided(WITH_FIRST_RAISES)


def _with_other_invariants(old: Function, new: Function, before: Side, after: Side) -> Iterator[Helper]:
    """An invariant is both assumed and promised, so a stronger one is no safer than a weaker."""
    was, now = before.classes_of(old), after.classes_of(new)
    for name in (each for each in was if each in now):
        absent = (set[tuple[str, str]](), now[name].node.lineno)
        keys, line = after.invariants(now[name].file).get(name, absent)
        if keys != before.invariants(was[name].file).get(name, absent)[0]:
            yield Helper(now[name].file, name, line)


def _mutable(types: Mapping[str, str | None]) -> set[str]:
    plain = {"int", "bool", "None"}
    return {n for n, kind in types.items() if n != RESULT and not set((kind or "").split(" | ")) <= plain}


def _mentioning(name: str, conditions: list[str]) -> list[str]:
    return [each for each in conditions if name in names_in(ast.parse(each))]


def _positional(function: Function) -> list[str]:
    listed = function.node.args
    return [each.arg for each in (*listed.posonlyargs, *listed.args)] + (["*"] if listed.vararg else [])


def _is_as_wide(now: str, was: str) -> bool:
    return now in (was, f"{was} | None")
