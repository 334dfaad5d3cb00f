"""Ranges and lists, gone through by a loop, by `in`, or by a generator under `all` or `any`."""

import ast
from collections.abc import Callable
from typing import NamedTuple

from kern.logic.binding import abstract, substitute
from kern.logic.sorts import INT
from kern.logic.terms import Term
from kern.python.errors import Unsupported, excerpt
from kern.python.expressions import Expressions
from kern.python.modules import Module, bound_names
from kern.python.paths import Frame
from kern.python.values import Fixed, Items, Value

# So many cases are written out, which spares the prover a quantifier.
_FEW_ITEMS = 16


class Sequence(NamedTuple):
    """What a loop goes through: `item(n)` for n = start, start + step, ... while short of `stop`."""

    start: Term
    stop: Term
    step: int
    item: Callable[[Term], Value]
    is_counted: bool  # Whether the item, or its first part, is n itself.


class Sequences(Expressions):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self._generators = 0

    def contains(self, item: Value, container: ast.expr) -> Term:
        values = self.values
        if isinstance(container, ast.List):
            options = list(map(self.value, container.elts))
        elif self._is_call_of(container, "range"):
            items = self.sequence(container)
            if not isinstance(item.content, Term):
                return values.false
            return values.both(-item.is_none, self.is_item(items, values.as_integer(item.content)))
        elif isinstance((whole := self.value(container)).content, Items):
            items = self._listed(whole, container)
            return -self._for_every(items, lambda each: -values.are_equal(item, each, container))
        else:
            options = self.tuple_parts(whole, container)
        return values.either(*(values.are_equal(item, option, container) for option in options))

    def _is_call_of(self, node: ast.expr, builtin: str) -> bool:
        return (
            isinstance(node, ast.Call)
            and not node.keywords
            and self.callee(node.func) == f"builtins.{builtin}"
        )

    def sequence(self, node: ast.expr) -> Sequence:
        values, zero = self.values, self.integers.zero
        if isinstance(node, ast.Call) and self._is_call_of(node, "range") and 1 <= len(node.args) <= 3:
            bounds = [self.as_number(each, node) for each in list(map(self.value, node.args))]
            start, stop, step = [*([zero] if len(bounds) == 1 else []), *bounds, self.integers.one][:3]
            if step.op != "int" or step is zero:
                raise Unsupported(node, "a range whose step is not a constant other than zero")
            return Sequence(start, stop, step.params[0], values.of, is_counted=True)
        if isinstance(node, ast.Call) and self._is_call_of(node, "enumerate") and len(node.args) == 1:
            items = self._listed(self.value(node.args[0]), node)
            return items._replace(
                item=lambda n: values.of(Fixed({0: values.of(n), 1: items.item(n)})), is_counted=True
            )
        return self._listed(self.value(node), node)

    def _listed(self, value: Value, node: ast.expr) -> Sequence:
        if isinstance(value.content, Fixed):
            items = self.as_list(self.tuple_parts(value, node), node)
        else:
            items = self.content(value, Items, node)
        return Sequence(self.integers.zero, items.length, 1, lambda n: self.values.of(items.at(n)), False)

    def _few_counters(self, items: Sequence) -> list[Term] | None:
        """Each counter, if they are constants, and few. With none, the body must still be read."""
        if items.start.op == items.stop.op == "int":
            counters = range(items.start.params[0], items.stop.params[0], items.step)
            if counters and not counters[_FEW_ITEMS:]:
                return list(map(self.values.integer, counters))
        return None

    def is_on_course(self, items: Sequence, counter: Term) -> Term:
        """Whether `counter` is `start` plus some number of steps."""
        values, integers = self.values, self.integers
        distance = integers.subtract(*((counter, items.start) if items.step > 0 else (items.start, counter)))
        if abs(items.step) == 1:
            return values.at_most(integers.zero, distance)
        is_whole = values.equal(integers.modulo(distance, values.integer(abs(items.step))), integers.zero)
        return values.both(values.at_most(integers.zero, distance), is_whole)

    def is_short(self, items: Sequence, counter: Term) -> Term:
        return self.values.less(*((counter, items.stop) if items.step > 0 else (items.stop, counter)))

    def is_item(self, items: Sequence, counter: Term) -> Term:
        return self.values.both(self.is_on_course(items, counter), self.is_short(items, counter))

    def each_is(self, wanted: bool, node: ast.expr) -> Term:
        """Whether every item of a generator or a sequence has this truth value."""

        def matches(truth: Term) -> Term:
            return truth if wanted else -truth

        if not isinstance(node, ast.GeneratorExp | ast.ListComp):
            return self._for_every(self.sequence(node), lambda item: matches(self.values.truth(item)))
        targets = [name for loop in node.generators for name in set(bound_names([loop.target]))]
        if len(set(targets)) < len(targets):
            # An inner loop would change the variable under the outer one.
            raise Unsupported(node, "a generator with two loops over one name")
        return self._always(node.generators, lambda: matches(self.test(node.elt)))

    def _always(self, loops: list[ast.comprehension], holds: Callable[[], Term]) -> Term:
        if not loops:
            return holds()
        loop, values = loops[0], self.values
        if loop.is_async:
            raise Unsupported(loop.iter, "an asynchronous generator")

        def passes(filters: list[ast.expr]) -> Value:
            if not filters:
                return values.of(self._always(loops[1:], holds))
            return self.branch(
                self.test(filters[0]), lambda: passes(filters[1:]), lambda: values.of(values.true), loop.iter
            )

        def for_item(item: Value) -> Term:
            # Every target is local from here on, those of later loops too.
            targets = frozenset(bound_names([each.target for each in loops]))
            kept = {name: each for name, each in self.frame.variables.items() if name not in targets}
            outer = self.frame
            arguments = {name: each for name, each in outer.arguments.items() if name not in targets}
            with self.inside(
                Frame(outer.module, outer.local_names | targets, kept, arguments, outer.knows_old)
            ):
                self.assign(loop.target, item)
                return values.truth(passes(loop.ifs))

        return self._for_every(self.sequence(loop.iter), for_item)

    def _for_every(self, items: Sequence, holds: Callable[[Value], Term]) -> Term:
        """A violation at any item counts, even at one that `all` or `any` would stop short of."""
        values, terms, before, known = self.values, self.values.terms, self.reached, len(self.violations)
        if (counters := self._few_counters(items)) is not None:
            cases = []
            with self.as_a_formula():
                for each in counters:
                    cases.append(holds(items.item(each)))
                    self.reached = before
            return values.both(*cases)
        self._generators += 1
        counter = terms.free(self._generators, INT)
        self.assume(self.is_item(items, counter))
        with self.as_a_formula():
            body = values.either(-self.is_item(items, counter), holds(items.item(counter)))
        self.reached = before
        some_item = {counter: values.unknown("item", INT)}
        self.violations[known:] = [
            each._replace(condition=substitute(terms, [each.condition], some_item)[0])
            for each in self.violations[known:]
        ]
        return terms.forall([INT], abstract(terms, body, [counter]))

    def assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self.bind(target.id, value)
        elif isinstance(target, ast.Tuple | ast.List):
            parts = self.tuple_parts(value, target)
            if len(parts) != len(target.elts):
                raise Unsupported(target, f"unpacking {len(parts)} values into `{excerpt(target)}`")
            for each, part in zip(target.elts, parts, strict=True):
                self.assign(each, part)
        else:
            raise Unsupported(target, f"assigning to `{excerpt(target)}`, which other names may share")
