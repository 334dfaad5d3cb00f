"""Lowering that also keeps what no contract can see, but a caller can: printed text, and a Decimal's form."""

import ast
from collections.abc import Callable
from typing import cast

from kern.logic.sorts import BOOL, INT
from kern.logic.terms import Term
from kern.python import library
from kern.python.lower import calls, formatting, heap, operators, sequences, shapes
from kern.python.lower.context import Context, Function, Plan
from kern.python.lower.values import NONE, Atom, Listed, Record, Ref, Scalar, Text, Value, descendants
from kern.python.modules import Module
from kern.python.sameness.likeness import FORM, is_model

_COMMUTATIVE = {"__add__": "add", "__radd__": "add", "__mul__": "multiply", "__rmul__": "multiply"}


class Observing(Context):
    def __init__(self, module: Module, plan: Plan, unrolling: int | None, most_steps: int) -> None:
        super().__init__(module, plan, unrolling, most_steps)
        self.output = next(self.numbers)  # The cell of all that has been printed.
        self.on_call: Callable[[Function, dict[str, Value]], Value | None] = lambda *_: None

    def printed(self, call: ast.Call) -> Value | None:
        if self.output not in self.state.heap:  # It is no part of the compared call.
            return None
        self.assumptions.add("printing succeeds, and changes nothing that the code reads")
        items, named = calls.arguments_of(self, call)
        separator, end = (self._option(named.get(key, NONE), e) for key, e in (("sep", " "), ("end", "\n")))
        for place, each in enumerate(items):
            if place:
                self._write(separator)
            self._write(formatting.formatted(self, each, "", "s"))
        self._write(end)
        return NONE

    def _option(self, given: Value, default: str) -> Text:
        return (
            shapes.text(self.f, default)
            if given == NONE
            else given
            if isinstance(given, Text)
            else self.refuse()
        )

    def _write(self, text: Text) -> None:
        before = cast(Text, self.state.heap[self.output])
        heap.write(self, Ref(self.output), sequences.join_texts(self, before, text))

    def intercepted(self, function: Function, arguments: dict[str, Value]) -> Value | None:
        decimals = library.model("decimals")
        if not library.is_model(function.module):
            return self.on_call(function, arguments)
        if function.module is not decimals or self.frame.module is decimals:
            return None
        name, given = (
            getattr(function.node, "name", ""),
            [heap.copy(self, each) for each in arguments.values()],
        )

        def with_form(result: Atom) -> Value:
            if not isinstance(result, Record) or not is_model(result, "Decimal"):
                return result
            fields = {key: each for key, each in result.fields.items() if key != FORM}
            form = self._form(name, given, result) if all(map(_has_forms, given)) else None
            return Record(result.kind, fields | ({FORM: Scalar(form)} if form else {}))

        return self.split(calls.inline(self, function, arguments), with_form)

    def _form(self, name: str, given: list[Value], result: Record) -> Term:
        """Where it is not plain, it is at least a function of the operands' values and forms."""
        f, first = self.f, given[0]
        twice_the_exponent = f.multiply(f.integer(2), _term(result, "_grain"))
        if (
            name == "_build"
            and isinstance(first, Text)
            and isinstance(first.characters, str)
            and "-" not in first.characters
        ):
            return twice_the_exponent
        if name == "_build" and isinstance(first, Scalar):
            return f.zero
        if name in ("quantize", "__round__") and isinstance(first, Record):
            zero, value = f.real(0), _term(first, "_value")
            is_signed = f.both(
                f.equal(value, zero), f.apply("is signed", "signed", [_term(first, FORM)], BOOL)
            )
            is_negative_zero = f.both(
                f.equal(_term(result, "_value"), zero), f.either(f.less(value, zero), is_signed)
            )
            return f.add(twice_the_exponent, f.choose(is_negative_zero, f.one, f.zero))

        def function_of(operands: list[Value]) -> Term:
            key = ("form", _COMMUTATIVE.get(name, name))
            return operators.term_of(
                shapes.function_of(f, key, "form", map(self._exactly, operands), Scalar(f.zero))
            )

        if name in _COMMUTATIVE:
            self.fact(f.equal(function_of(given), function_of(given[::-1])))
        return function_of(given)

    def _exactly(self, operand: Value) -> Value:
        """An int is converted with no rounding."""
        match operand:
            case Scalar(term) if term.sort is INT:
                return Listed("tuple", (Scalar(self.f.to_real(term)), Scalar(self.f.zero)))
            case Record() if is_model(operand, "Decimal"):
                return Listed("tuple", (operand.fields["_value"], operand.fields[FORM]))
        return operand


def _term(record: Record, field: str) -> Term:
    return operators.term_of(record.fields[field])


def _has_forms(value: Value) -> bool:
    decimals = (cast(Record, each) for each in descendants(value) if is_model(each, "Decimal"))
    return all(isinstance(each.fields.get(FORM), Scalar) for each in decimals)
