"""Varied arguments that meet a `requires`, for when random ones do not. They are yet to be run."""

import ast
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from kern.checker.models.evaluator import Evaluator
from kern.logic.obligation import Obligation, Signature
from kern.logic.sorts import INT
from kern.logic.terms import Term
from kern.python.annotations import unknown_of
from kern.python.conditions import conjuncts, names_in
from kern.python.contracted import AnyFunction, parameters
from kern.python.errors import Unsupported
from kern.python.functions import lists_in
from kern.python.markers import Marker
from kern.python.modules import Module
from kern.python.statements import Statements
from kern.python.values import Items, Value

_MOST_INPUTS, _MOST_TO_FILTER = 20, 50
_SHORT_LIST, _LONG_LIST = 12, 1000
_ROUNDS = 12  # Of a helper's loop.


class InputSearch:
    """It gives only the parameters that the translatable part of `requires` mentions."""

    def __init__(self, module: Module, function: AnyFunction) -> None:
        self._module, self._parameters = module, parameters(function.args)
        conditions = conjuncts(
            each.condition for each in module.markers.get(function, ()) if each.kind == "requires"
        )
        kept = []
        for condition in conditions:
            with suppress(Unsupported, RecursionError):
                self._translate([condition])
                kept.append(condition)
        self._translate(kept)
        is_filtered = names_in(*set(conditions) - set(kept)) & self._inputs.keys()
        self._most = _MOST_TO_FILTER if is_filtered else _MOST_INPUTS
        self._found: list[Term] = []  # Each holds of just the arguments of one model.
        self.obligations = self._search()  # Give `accept` a model of each before taking the next.

    def _translate(self, conditions: list[ast.expr]) -> None:
        self._run = run = Statements(self._module, _ROUNDS)
        self._values, self._inputs, used = run.values, {}, names_in(*conditions)
        for name, each in self._parameters.items():
            if name in used and each.annotation is None:
                raise Unsupported(each)
            if name in used and each.annotation:
                self._inputs[name] = unknown_of(run.values, self._module, each.annotation, name)
        for condition in conditions:
            run.assume(run.condition(self._module, Marker("requires", condition, ""), self._inputs))

    def _search(self) -> Iterator[Obligation]:
        values = self._values
        lengths = [items.length for value in self._inputs.values() for items in lists_in(value)]
        for longest in (_SHORT_LIST, _LONG_LIST) if lengths else (0,):
            bounds = [values.at_most(each, values.integer(longest)) for each in lengths]
            pending = deque(
                [values.true, *(each for v in self._inputs.values() for each in self._regions(v))]
            )
            while self._inputs and pending and (count := len(self._found)) < self._most:
                region = pending.popleft()
                assertions = (self._run.reached, region, *bounds, *(-each for each in self._found))
                self.latest = Obligation(values.terms, Signature(functions=values.functions), assertions)
                yield self.latest
                if len(self._found) > count:
                    pending.append(region)
                elif not self._found:
                    break
            if self._found:
                return

    def _regions(self, value: Value) -> list[Term]:
        """A solver's answers stay near zero unless it is asked for others."""
        values, number = self._values, self._values.integer
        match value.content:
            case Items(length):
                return [values.less(number(each), length) for each in (2, 8)]
            case Term() as term if term.sort is INT:
                is_odd = values.equal(values.terms.apply("mod", term, number(2)), number(1))
                large = (values.less(number(each), term) for each in (10**3, 10**10))
                return [values.less(term, number(0)), is_odd, *large]
        return []

    def accept(self, model: Evaluator) -> dict[str, str]:
        """The model's arguments, as Python text."""
        values, facts = self._values, []

        def read(term: Term) -> int:
            found: int = model.value(term)
            facts.append(values.equal(term, values.integer(int(found))))
            return found

        def text(value: Value) -> str:
            if (content := value.content) is None or read(value.is_none):
                return "None"
            if isinstance(content, Term):
                return repr(read(content))
            if isinstance(content, Items):
                length = min(read(content.length), _LONG_LIST)
                return repr([read(content.at(values.integer(place))) for place in range(length)])
            parts = {name: text(each) for name, each in content.parts.items()}
            if content.definition and isinstance(kind := content.definition.node, ast.ClassDef):
                return f"{kind.name}({', '.join(f'{name}={each}' for name, each in parts.items())})"
            return f"({', '.join(parts.values())}{',' if len(parts) == 1 else ''})"

        arguments = {name: text(value) for name, value in self._inputs.items()}
        self._found.append(values.both(*facts))
        return arguments
