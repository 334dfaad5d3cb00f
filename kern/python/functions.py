"""The obligations of one contracted function."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from kern.logic.obligation import Obligation, Signature
from kern.logic.sorts import BOOL
from kern.logic.terms import Term
from kern.python.annotations import declared_type, unknown_of
from kern.python.contracted import AnyFunction, defaults_of, parameters
from kern.python.errors import Unsupported
from kern.python.exceptions import declared_class
from kern.python.markers import Marker
from kern.python.modules import Module
from kern.python.paths import Raises, Violation
from kern.python.statements import Statements
from kern.python.termination import Termination
from kern.python.values import Fixed, Items, Value


class Translation:
    """Raises `Unsupported`. The inputs are any that the annotations and `requires` allow."""

    def __init__(self, module: Module, function: AnyFunction, unrolling: int | None = None) -> None:
        if not isinstance(function, ast.FunctionDef) or function not in module.tree.body:
            raise Unsupported(function, "a method, or a nested or asynchronous function")
        try:
            self._translate(module, function, unrolling)
        except RecursionError:
            raise Unsupported(function, "code that nests too deep, or is defined by itself") from None

    def _translate(self, module: Module, function: ast.FunctionDef, unrolling: int | None) -> None:
        module.look_up(function.name, function)  # Refuses a name that is rebound.
        if function.args.vararg or function.args.kwarg:
            raise Unsupported(function, "*args or **kwargs")
        self._module, self._function = module, function
        self._run = run = Statements(module, unrolling)
        self.values = run.values
        self.inputs = {name: self._input(each) for name, each in parameters(function.args).items()}
        markers = module.markers.get(function, [])
        self.ensures = [marker for marker in markers if marker.kind == "ensures"]
        with run.taken_for_granted():
            for marker in markers:
                if marker.kind == "requires":
                    run.require(run.condition(module, marker, self.inputs), marker.condition, "")
        self.allowed = run.reached
        self.may_diverge = any(marker.kind == "diverges" for marker in markers)
        self._must_raise = self._read_raises(markers)
        self.result = run.run(module, function, self.inputs)
        self.returns, self.diverging_calls = run.reached, run.diverging_calls
        self.has_cut_loops = bool(run.cuts)
        self.has_while = any(isinstance(each.node, ast.While) for each in run.cuts)
        found = list(run.violations)
        found += [*self._unraised(self.returns), *self._broken(self.returns, self.result)]
        self.violations = [each for each in found if not each.is_gap]
        self.gaps = [each for each in found if each.is_gap]
        self._symbols = dict(self.values.functions)

    def _read_raises(self, markers: list[Marker]) -> dict[Marker, Term]:
        """The conditions of those that have an `if`."""
        run, conditions = self._run, {}
        for marker in markers:
            if marker.exception:
                conditions[marker] = when = run.condition(self._module, marker, self.inputs)
                run.raises.append(Raises(declared_class(self._module, marker.exception), when))
        run.violations = [
            each._replace(what=f"in the condition of a `raises`, {each.what}", is_gap=True)
            for each in run.violations
        ]
        return {marker: when for marker, when in conditions.items() if marker.is_conditional}

    def _unraised(self, returns: Term) -> list[Violation]:
        return [
            Violation(self.values.both(returns, when), marker.line, f"raises {marker.text} may fail", False)
            for marker, when in self._must_raise.items()
        ]

    def _input(self, parameter: ast.arg) -> Value:
        if parameter.annotation is None:
            raise Unsupported(parameter, f"the parameter `{parameter.arg}`, which has no type")
        if parameter.arg == "result":
            raise Unsupported(parameter, "a parameter named `result`")
        default = defaults_of(self._function.args).get(parameter.arg)
        annotation = declared_type(parameter.annotation, default, self._module)
        return unknown_of(self.values, self._module, annotation, parameter.arg)

    def _broken(self, reached: Term, result: Value) -> list[Violation]:
        run = self._run
        run.reached, run.violations = reached, []
        for marker in self.ensures:
            holds = run.condition(self._module, marker, self.inputs | {"result": result})
            run.require(holds, marker.condition, f"ensures {marker.text} may fail")
        return run.violations

    def _obligation(self, *assertions: Term) -> Obligation:
        return Obligation(self.values.terms, Signature(functions=dict(self._symbols)), assertions)

    def _any(self, violations: list[Violation]) -> Term:
        return self.values.either(*(each.condition for each in violations))

    def correctness(self) -> Obligation:
        """Has no model if nothing goes wrong."""
        return self._obligation(self.allowed, self._any(self.violations))

    def completeness(self) -> Obligation:
        """Has no model if the contract leaves nothing unsaid, such as a `raise` that is reached."""
        return self._obligation(self.allowed, self._any(self.gaps))

    def with_short_lists(self, whole: Obligation, longest: int) -> Obligation:
        lengths = [items.length for value in self.inputs.values() for items in lists_in(value)]
        short = [self.values.at_most(length, self.values.integer(longest)) for length in lengths]
        return self._obligation(*whole.assertions, *short)

    @cached_property
    def termination(self) -> Termination:
        self.values.functions = dict(self._symbols)  # As for `wrong_result`.
        return Termination(self._run, self.allowed)

    def callable(self) -> Obligation:
        return self._obligation(self.allowed)

    def returning(self) -> Obligation:
        """Has a model if some call returns, or is one that the contract says must raise."""
        return self._obligation(self.allowed, self.values.either(self.returns, *self._must_raise.values()))

    def wrong_result(self, constant: int | None = None) -> Obligation:
        """Has a model if `ensures` rules out some result of the right type, or else this constant."""
        values = self.values
        # Symbols are numbered, and a model must fit this obligation whatever was asked for before it.
        values.functions = dict(self._symbols)
        result = values.unknown_like("result", self.result)
        if constant is not None:
            is_bool = isinstance(result.content, Term) and result.content.sort is BOOL
            number = values.integer(constant)
            result = values.of(values.truth(values.of(number)) if is_bool else number)
        elif self._function.returns:
            with suppress(Unsupported, RecursionError):
                result = unknown_of(values, self._module, self._function.returns, "result")
        unraised = [] if constant is None else self._unraised(self.allowed)
        # `result == f(x)` says nothing of `f`, so the call must give the wrong result too.
        self._run.supposed_calls = {self._function: (self.inputs, result)}
        is_wrong = self._any([*unraised, *self._broken(self.allowed, result)])
        return Obligation(values.terms, Signature(functions=values.functions), (self.allowed, is_wrong))


def lists_in(value: Value) -> Iterator[Items]:
    if isinstance(value.content, Items):
        yield value.content
    elif isinstance(value.content, Fixed):
        for part in value.content.parts.values():
            yield from lists_in(part)
