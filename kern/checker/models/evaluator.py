"""The exact value of a term, under a model or with none."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from math import prod

from kern.checker.models import algebraic, floats, numbers, regexes, sequences  # noqa: F401 (they fill OPERATIONS)
from kern.checker.models.containers import Array, Record
from kern.checker.models.domains import Domains
from kern.checker.models.operations import OPERATIONS, Undetermined, Unspecified, Value
from kern.logic.obligation import Model, Signature
from kern.logic.operators import ROUNDING_MODES
from kern.logic.sorts import DATATYPE, DECLARED, Sort
from kern.logic.symbols import Constructor, Function
from kern.logic.terms import Term, Terms
from kern.logic.walk import Recursion, run

Values = tuple[Value, ...]
# A quantifier with more cases than this is not tried case by case.
_MAX_CASES = 4096
# Recursive calls and quantifier cases for one term. Evaluation comes before any check of termination.
MAX_FRAMES = 2**18

OPERATIONS.update(
    {
        "true": lambda t: True,
        "not": lambda t, p: not p,
        "=": lambda t, a, b: a == b,
        "distinct": lambda t, *values: len(set(values)) == len(values),
        "select": lambda t, array, index: array.select(index),
        "store": lambda t, array, index, value: array.store(index, value),
        "tester": lambda t, record: record.constructor == t.params[0],
    }
)


class Frame:
    """The values of the bound variables, the innermost last, and of the terms that depend on them."""

    def __init__(self, variables: Values) -> None:
        self.variables = variables
        self.known: dict[Term, Value] = {}


class Evaluator:
    """With no model, it gives only values that are the same in every model."""

    def __init__(self, terms: Terms, signature: Signature, model: Model | None = None) -> None:
        self._signature = signature
        self.model = model
        self.domains = Domains(terms, signature, model.sizes if model else None)
        self._closed = Frame(())
        self._frames = 0
        self._records: dict[tuple[Constructor, Values], Record] = {}
        self._tables: dict[Function, dict[Values, Value]] = {}
        self._choices: dict[tuple[object, ...], Value] = {}
        # Each value that was needed and that the standard leaves open: the term, its arguments, the value.
        self.chosen: list[tuple[Term, Values, Value]] = []
        self._offered: dict[tuple[object, ...], Term] = {}
        for call, value in model.choices if model else ():
            self._offered[_choice_key(call, tuple(map(self.value, call.args)))] = value

    def value(self, term: Term) -> Value:
        """`term` is closed. Raises `Undetermined`."""
        self._frames = 0
        return self._constant(term)

    def _constant(self, term: Term) -> Value:
        return run(self._value(term, self._closed))

    def _count_frame(self) -> None:
        self._frames += 1
        if self._frames > MAX_FRAMES:
            raise Undetermined(f"the value needs more than {MAX_FRAMES:,} recursive calls or cases")

    def table(self, function: Function) -> dict[Values, Value]:
        """The values of `function` that the model lists, and those worked out so far."""
        if function not in self._tables:
            listed = (
                self.model.functions[function].rows if self.model and function in self.model.functions else []
            )
            self._tables[function] = {
                tuple(map(self._constant, args)): self._constant(v) for args, v in reversed(listed)
            }
        return self._tables[function]

    def _value(self, term: Term, outer: Frame) -> Recursion[Value]:
        frame = outer if term.loose else self._closed
        if term in frame.known:
            return frame.known[term]
        op, args = term.op, term.args
        if op == "ite":
            result = yield self._value(args[1 if (yield self._value(args[0], frame)) else 2], frame)
        elif op == "=>":
            result = not (yield self._value(args[0], frame)) or (yield self._value(args[1], frame))
        elif op in ("and", "or"):
            for arg in args:
                if (result := (yield self._value(arg, frame))) == (op == "or"):
                    break
        elif op == "forall":
            result = yield self._every_case(term, frame)
        elif op == "bound":
            result = frame.variables[-1 - term.params[0]]
        else:
            values = []
            for arg in args:
                values.append((yield self._value(arg, frame)))
            if op == "function":
                result = yield self._call(term.params[0], tuple(values))
            else:
                result = self._apply(term, tuple(values))
        frame.known[term] = result
        return result

    def _call(self, function: Function, args: Values) -> Recursion[Value]:
        if self.model is None:
            raise Undetermined(f"the value depends on {function.name}")
        if function in self.model.arrays:
            raise Undetermined(f"the array {function.name} is given by a formula")
        table = self.table(function)
        if args not in table:
            if function in self._signature.definitions:
                self._count_frame()
                body = self._signature.definitions[function].body
            elif function in self.model.functions:
                body = self.model.functions[function].otherwise
            else:
                body = self.domains.default(function.range)
            table[args] = yield self._value(body, Frame(args))
        return table[args]

    def _apply(self, term: Term, values: Values) -> Value:
        try:
            if term.op in OPERATIONS:
                return OPERATIONS[term.op](term, *values)
            if term.op == "selector":
                if values[0].constructor != term.params[0]:
                    raise Unspecified("a selector on another constructor's value")
                return values[0].fields[term.params[1]]
        except Unspecified as gap:
            return self._choose(term, values, gap)
        if term.op == "constructor":
            return self._record(term.params[0], values)
        if term.op == "const":
            return Array(values[0], partial(self.domains.size, term.params[0]))
        if self.model is not None and term.op == "element":
            return term.params[0]
        if self.model is not None and term.op == "witness" and not values:
            return self._constant(self.model.witnesses.get(term) or self.domains.default(term.sort))
        what = {"free": "a variable", "element": "an element"}.get(term.op, f"a {term.op}")
        raise Undetermined(f"the value depends on {what}")

    def _record(self, constructor: Constructor, fields: Values) -> Record:
        return self._records.setdefault((constructor, fields), Record(constructor, fields))

    def _choose(self, term: Term, values: Values, gap: Unspecified) -> Value:
        if self.model is None:
            raise gap
        key = _choice_key(term, values)
        if key not in self._choices:
            value = self._constant(self.offer(term, values) or self.domains.default(term.sort))
            self._choices[key] = value if not gap.allowed or gap.allows(value) else gap.allowed[0]
            self.chosen.append((term, values, self._choices[key]))
        return self._choices[key]

    def offer(self, term: Term, values: Values) -> Term | None:
        """The model's value for `term`'s operator at these arguments."""
        return self._offered.get(_choice_key(term, values))

    def _every_case(self, quantifier: Term, frame: Frame) -> Recursion[bool]:
        if prod(map(self.domains.size, quantifier.params)) > _MAX_CASES:
            raise Undetermined("a quantifier has too many cases to try")
        for case in product(*map(self._members, quantifier.params)):
            self._count_frame()
            if not (yield self._value(quantifier.args[0], Frame(frame.variables + case))):
                return False
        return True

    def _members(self, sort: Sort) -> Sequence[Value]:
        if sort.kind in (DECLARED, "BitVec"):
            return range(self.domains.size(sort))
        if sort.kind in ("Bool", "RoundingMode"):
            return (False, True) if sort.kind == "Bool" else ROUNDING_MODES
        if sort.kind == DATATYPE and all(part.kind != DATATYPE for part in self.domains.components(sort)):
            constructors = self._signature.constructors(sort)
            return [
                self._record(c, each) for c in constructors for each in product(*map(self._members, c.fields))
            ]
        raise Undetermined(f"a quantifier ranges over {sort}")


def _choice_key(term: Term, values: Values) -> tuple[object, ...]:
    return (term.op, term.params, tuple(arg.sort for arg in term.args), values)
