"""Varied arguments that meet a `requires`, for when random ones do not. They are yet to be run."""

import ast
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from kern.checker.models.evaluator import Evaluator
from kern.checker.models.operations import Undetermined
from kern.il.conditions import Conditions, obligation
from kern.inference.reading import Reading, TooLong
from kern.logic.obligation import Obligation
from kern.logic.sorts import BOOL, INT
from kern.logic.terms import Term
from kern.python.arguments import written
from kern.python.conditions import conjuncts, names_in
from kern.python.contracted import AnyFunction, parameters
from kern.python.errors import Unsupported
from kern.python.functions import lengths_in
from kern.python.lower import calls, contracts, heap, inputs
from kern.python.lower.claims import function_at
from kern.python.lower.context import Context, Function, Plan
from kern.python.lower.flow import MOST_STEPS, Boundary, Frame, TooLarge
from kern.python.lower.values import Listed, Opaque, Scalar, Value, View, descendants
from kern.python.modules import Module

_MOST_INPUTS, _MOST_TO_FILTER = 20, 50
_SHORT_LIST, _LONG_LIST = 12, 1000
_MOST_FAILING, _ROUNDS_TO_FAIL = 3, 3
_ROUNDS = 12  # Of a helper's loop.


class InputSearch:
    """It gives only the parameters that the translatable part of `requires` mentions."""

    _inputs: dict[str, Value]
    _heap: dict[int, Value]

    def __init__(self, module: Module, function: AnyFunction) -> None:
        self._module, self._node = module, function
        conditions = conjuncts(
            each.condition for each in module.markers.get(function, ()) if each.kind == "requires"
        )
        kept = []
        for condition in conditions:
            with suppress(Unsupported, TooLarge, RecursionError):
                self._translate([condition])
                kept.append(condition)
        self._translate(kept)
        is_filtered = names_in(*set(conditions) - set(kept)) & self._inputs.keys()
        self._most = _MOST_TO_FILTER if is_filtered else _MOST_INPUTS
        self._found: list[Term] = []  # Each holds of just the arguments of one model.
        self.obligations = self._search()  # Give `accept` a model of each before taking the next.

    def _translate(self, conditions: list[ast.expr]) -> None:
        module, node = self._module, self._node
        cx = Context(module, Plan(), _ROUNDS)
        self._f, used = cx.f, names_in(*conditions) & parameters(node.args).keys()

        def lower() -> None:
            is_plain = isinstance(node, ast.FunctionDef) and node in module.tree.body
            function = (
                Function(module, node)
                if isinstance(node, ast.FunctionDef) and is_plain
                else function_at(cx, module, node)
            )
            self._inputs = inputs.arguments_of(cx, function, used)
            self._heap, scope = cx.state.heap, Frame(module, frozenset(used), None, function.owner)
            self._require_typed(cx)
            for each in conditions:
                cx.assume(contracts.evaluate(cx, scope, self._inputs, each, Boundary(lambda _: cx.f.true)))

        self._inputs, self._heap = {}, {}
        with cx.handling(Boundary(lambda _: cx.f.true)), cx.changed(checks_requires=False):
            self._allowed = Conditions(cx.f).add(cx.nested(lower)[0] if conditions else ())
        if cx.obstacles:
            raise cx.obstacles[0]

    def _require_typed(self, cx: Context) -> None:
        if any(
            isinstance(e, Opaque) for each in self._inputs.values() for e in descendants(heap.copy(cx, each))
        ):
            raise Unsupported(self._node)

    def _search(self) -> Iterator[Obligation]:
        f = self._f
        lengths = lengths_in(f, [*self._inputs.values(), *self._heap.values()])
        for longest in (_SHORT_LIST, _LONG_LIST) if lengths else (0,):
            bounds = [f.at_most(each, f.integer(longest)) for each in lengths]
            values = [*self._inputs.values(), *self._heap.values()]
            pending = deque([f.true, *(each for value in values for each in self._regions(value))])
            while self._inputs and pending and (count := len(self._found)) < self._most:
                region = pending.popleft()
                self.latest = obligation(
                    f, (self._allowed, region, *bounds, *(-each for each in self._found))
                )
                yield self.latest
                if len(self._found) > count:
                    pending.append(region)
                elif not self._found:
                    break
            if self._found:
                return

    def _regions(self, value: Value) -> list[Term]:
        """A solver's answers stay near zero unless it is asked for others."""
        f, number = self._f, self._f.integer
        match value:
            case Listed(_, View(length)):
                return [f.less(number(each), length) for each in (2, 8)]
            case Scalar(term) if term.sort is INT:
                large = (f.less(number(each), term) for each in (10**3, 10**10))
                return [f.less(term, f.zero), f.equal(f.mod(term, number(2)), f.one), *large]
        return []

    def accept(self, model: Evaluator) -> dict[str, str]:
        """The model's arguments, as Python text."""
        f, facts = self._f, []

        def read(term: Term) -> object:
            found = model.value(term)
            if isinstance(found, int | Fraction):
                facts.append(
                    f.equal(
                        term, f.truth(bool(found)) if term.sort is BOOL else f.terms.number(found, term.sort)
                    )
                )
            return found

        reading = Reading(f, self._heap, read)
        try:
            return written({name: reading.plain(value) for name, value in self._inputs.items()})
        except TooLong:
            raise Undetermined("a list is too long") from None
        finally:
            self._found.append(f.both(*facts))


class FailingInputSearch(InputSearch):
    """For a function that is unsupported. What cannot be read is passed over, so these are only guesses."""

    def __init__(self, module: Module, function: AnyFunction) -> None:
        cx = Context(module, Plan(), _ROUNDS_TO_FAIL, MOST_STEPS // 10)
        self._node, self._f, self._most, self._found = function, cx.f, _MOST_FAILING, []
        conditions = Conditions(cx.f)
        with suppress(Unsupported, TooLarge, RecursionError), cx.handling(Boundary(lambda _: cx.f.false)):
            conditions.add(cx.nested(lambda: self._lower(cx, function_at(cx, module, function)))[0])
        self._allowed = cx.f.either(
            *(each.condition for each in conditions.violations if not each.label.is_gap)
        )
        self.obligations = iter(()) if self._allowed is cx.f.false else self._search()

    def _lower(self, cx: Context, function: Function) -> None:
        self._inputs = inputs.arguments_of(cx, function)
        self._heap = cx.state.heap
        self._require_typed(cx)
        with suppress(Unsupported):
            contracts.assume_requires(cx, function, self._inputs)
        promises = contracts.Promises(cx, function, self._inputs)
        with cx.handling(Boundary(promises.allows, promises.label)):
            result = calls.inline(cx, function, self._inputs)
        with suppress(Unsupported):
            promises.unraised()
            promises.ensured(result)
