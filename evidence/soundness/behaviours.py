"""Whatever CPython does for some arguments, the translator's conditions must allow."""

import math
from collections import Counter
from contextlib import closing
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from evidence.generators.programs import Program
from evidence.soundness.executions import Execution, execute
from evidence.soundness.replays import compare_replay
from kern.il.conditions import Conditions, obligation
from kern.il.formulas import Formulas
from kern.logic.sorts import BOOL
from kern.logic.terms import Term
from kern.prover.deadline import Deadline
from kern.prover.z3.solver import Configuration, Solver
from kern.python.errors import Unsupported
from kern.python.functions import Translation
from kern.python.lower import shapes, values
from kern.python.lower.claims import RETURNED
from kern.python.modules import Module

ALLOWED, UNDECIDED, REFUSED, PASSED_OVER = "allowed", "undecided", "refused", "passed over"
UNROLLING = 3
_MODELLED = {"Float": float, "Decimal": Decimal, "date": date, "timedelta": timedelta}
_SECONDS = 60  # Z3 does not count all of its work.
_EFFORT = 400_000  # In Z3's own steps, so that the answer does not depend on the machine.


class Lost(AssertionError):
    """The conditions rule out something that CPython does."""


def _fields(thing: float | Decimal | date | timedelta) -> dict[str, object]:
    """Those of its model that its value fixes."""
    match thing:
        case float():
            sign = {} if math.isnan(thing) else {"_is_negative": math.copysign(1, thing) < 0}
            value = Fraction(thing if math.isfinite(thing) else 0)
            return {"_value": value, "_is_infinite": math.isinf(thing), "_is_nan": math.isnan(thing), **sign}
        case Decimal():
            return {"_value": Fraction(thing)}
        case date():
            return {"_ordinal": thing.toordinal()}
    return {"days": thing.days, "_rest": thing.seconds * 10**6 + thing.microseconds}


class _Matcher:
    """Says that a value is a Python object, without the translator's own equality."""

    def __init__(self, f: Formulas, heap: dict[int, values.Value], with_codes: bool = True) -> None:
        self._f, self._heap, self._with_codes = f, heap, with_codes

    def matches(self, value: values.Value, thing: Any) -> Term:
        f = self._f
        return f.either(*(f.both(guard, self._atom(atom, thing)) for guard, atom in shapes.cases(f, value)))

    def _atom(self, atom: values.Atom, thing: Any) -> Term:
        f = self._f
        match atom:
            case values.Opaque():
                return f.true
            case values.Static(None):
                return f.truth(thing is None)
            case values.Ref(cell):
                return self.matches(self._heap[cell], thing)
            case values.Box(content):
                return self.matches(content, thing)
            case values.Scalar(term) if type(thing) is (bool if term.sort is BOOL else int):
                return f.equal(term, f.truth(thing) if term.sort is BOOL else f.integer(thing))
            case values.Text(code) if isinstance(thing, str):
                characters = self._items(shapes.characters(f, atom), list(map(ord, thing)))
                return f.both(f.equal(code, self._code(thing)) if self._with_codes else f.true, characters)
            case values.Listed(kind, items) if type(thing).__name__ == kind:
                return self._items(items, thing)
            case values.Mapped(kind) if type(thing).__name__ == kind:
                return self._table(atom, thing)
            case values.Member(enum, index) if type(thing).__name__ == enum.name:
                return f.equal(index, f.integer(list(type(thing)).index(thing)))
            case values.Scalar(term) if type(thing) is Fraction:
                return f.equal(term, f.real(thing))
            case values.Record(kind, fields) if kind.is_model and type(thing) is _MODELLED.get(kind.name):
                return f.both(*(self.matches(fields[name], each) for name, each in _fields(thing).items()))
            case values.Record(kind, fields) if type(thing).__name__ == kind.name:
                return f.both(*(self.matches(each, getattr(thing, name)) for name, each in fields.items()))
        return f.false

    def _items(self, items: values.Items, things: Any) -> Term:
        f = self._f
        each = [self.matches(shapes.at(f, items, f.integer(i)), thing) for i, thing in enumerate(things)]
        return f.both(f.equal(shapes.length(f, items), f.integer(len(things))), *each)

    def _code(self, key: int | str) -> Term:
        return shapes.text(self._f, key).code if isinstance(key, str) else self._f.integer(int(key))

    def _table(self, table: values.Mapped, thing: Any) -> Term:
        f = self._f
        is_key = f.either(*(f.equal(table.hole, self._code(each)) for each in thing))
        members = f.forall(table.hole, f.equal(table.has, is_key))
        if not isinstance(thing, dict):
            return f.both(members, f.equal(shapes.length(f, table.keys), f.integer(len(thing))))
        held = [self.matches(shapes.look_up(f, table, self._code(key))[1], thing[key]) for key in thing]
        return f.both(members, self._items(table.keys, thing), *held)


def _decide(f: Formulas, *formulas: Term) -> str:
    stated = obligation(f, formulas)
    with closing(Solver(stated, Configuration("simple_solver", proofs=False, settings={}))) as solver:
        return solver.check(stated.assertions, Deadline(_SECONDS, _EFFORT))


class Comparison:
    """Of one program. Raises `Unsupported`."""

    def __init__(self, source: str, unrolling: int | None = None) -> None:
        module = Module(source.encode(), None)
        self._source, self._unrolling = source, unrolling
        self.translation = translation = Translation(module, module.tree.body[-1], unrolling)
        self._f, self._claim = translation.f, translation.claim
        (conditions := Conditions(self._f)).add((*self._claim.entry, *self._claim.body))
        self._returns = conditions.marks.get(RETURNED, self._f.false)
        violations = [*translation.violations, *translation.gaps]
        self._fails = self._f.either(*(each.condition for each in violations))
        # Past an invariant that may be broken, nothing is claimed.
        self._excused = self._f.either(*(each.condition for each in violations if each.label.is_invariant))

    def _possible(self, run: Execution, outcome: Term) -> str:
        matches = _Matcher(self._f, self._claim.inputs).matches
        given = [matches(self._claim.arguments[name], thing) for name, thing in run.arguments.items()]
        return _decide(self._f, *given, self.translation.allowed, outcome)

    def allows(self, call: str) -> str:
        """Raises `Lost` if the conditions do not."""
        f, run, outcomes = self._f, execute(self._source, call), {}
        if run is None or (self._unrolling is not None and run.rounds > self._unrolling):
            return PASSED_OVER
        if run.returns:
            gives_it = f.both(self._returns, _Matcher(f, {}).matches(self._claim.result, run.result))
            outcomes[f"returns {run.result!r}"] = f.either(gives_it, self._excused)
        if run.breaks_contract:
            outcomes["breaks the contract"] = self._fails
        answers = {what: self._possible(run, each) for what, each in outcomes.items()}
        for what in (each for each in answers if answers[each] == "unsat"):
            raise Lost(f"with {call}, CPython {what}")
        return UNDECIDED if "unknown" in answers.values() else ALLOWED if answers else PASSED_OVER

    def allows_nothing_else(self, call: str) -> bool:
        f, run = self._f, execute(self._source, call)
        same = _Matcher(f, {}, with_codes=False).matches(self._claim.result, run.result)
        other_result = f.both(self._returns, -same if run.returns else f.true)
        other = f.either(other_result, f.false if run.breaks_contract else self._fails)
        return self._possible(run, other) == "unsat"


def compare(program: Program, unrolling: int | None = None) -> Counter[str]:
    """Counts what came of each call. Raises `Lost`."""
    calls = dict.fromkeys(program.calls)
    try:
        comparison = Comparison(program.source, unrolling)
    except Unsupported:
        return Counter({REFUSED: len(calls)})
    for call in calls:
        compare_replay(program.source, call)
    return Counter(map(comparison.allows, calls))
