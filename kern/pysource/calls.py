"""Calls of built-in functions, of dataclasses, and of the project's functions, which are read in place."""

import ast
from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import reduce
from typing import NamedTuple

from kern.logic.binding import substitute
from kern.logic.sorts import INT
from kern.logic.terms import Term, Terms
from kern.logic.walk import postorder
from kern.pysource.annotations import dataclass_fields
from kern.pysource.errors import Unsupported, excerpt
from kern.pysource.expressions import Expressions
from kern.pysource.markers import Marker
from kern.pysource.modules import Defined, Module, bound_names
from kern.pysource.paths import Frame, Variable
from kern.pysource.values import Fixed, Items, Value


class Sequence(NamedTuple):
    """What a loop goes through: `item(n)` for n = start, start + step, ... while short of `stop`."""

    start: Term
    stop: Term
    step: int
    item: Callable[[Term], Value]
    is_counted: bool  # Whether the item, or its first part, is n itself.


class Calls(Expressions):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self._callers: list[ast.FunctionDef] = []
        self._generators = 0

    @abstractmethod
    def block(self, statements: list[ast.stmt]) -> Value: ...

    def callee(self, node: ast.expr) -> object:
        return None if self.is_local(node) else self.frame.module.resolve(node)

    def call(self, node: ast.Call) -> Value:
        match found := self.callee(node.func):
            case Defined(module, ast.FunctionDef() as function):
                arguments = self._arguments(node, module, function.args)
                for marker in module.markers.get(function, ()):
                    if marker.kind == "requires":
                        holds = self.condition(module, marker, arguments)
                        self.require(holds, node, f"`{excerpt(node)}` may break requires {marker.text}")
                return self.run(module, function, arguments)
            case Defined(module, ast.ClassDef()):
                fields = dataclass_fields(found)
                names = [ast.arg(name) for name in fields]
                defaults = [each.value for each in fields.values() if each.value]
                signature = ast.arguments([], names, None, [], [], None, defaults)
                return self.values.of(Fixed(self._arguments(node, module, signature), found))
            case str() if found.startswith("builtins.") and not node.keywords:
                return self._builtin(found.removeprefix("builtins."), node)
        raise Unsupported(node)

    def condition(self, module: Module, marker: Marker, known: Mapping[str, Value]) -> Term:
        """A `requires` or an `ensures`."""
        variables = {name: Variable(value, self.values.true) for name, value in known.items()}
        with self.inside(Frame(module, frozenset(known), variables)), self.as_a_formula():
            return self.test(marker.condition)

    def run(self, module: Module, function: ast.FunctionDef, arguments: Mapping[str, Value]) -> Value:
        """The result, with the run left wherever the function returns."""
        values = self.values
        variables = {name: Variable(value, values.true) for name, value in arguments.items()}
        frame = Frame(module, frozenset([*arguments, *bound_names(function.body)]), variables)
        with self.inside(frame):
            if function.decorator_list:
                raise Unsupported(
                    function.decorator_list[0], f"the decorator `{excerpt(function.decorator_list[0])}`"
                )
            if function in self._callers:
                raise Unsupported(function, f"the recursion of `{function.name}`")
            self._callers.append(function)
            self.block(function.body)
            self._callers.pop()
            exits = [
                each for each in (*frame.returns, (self.reached, values.none)) if each[0] is not values.false
            ]
            self.reached = values.either(*(reached for reached, _ in exits))
            result = exits.pop()[1] if exits else values.none
            for reached, value in reversed(exits):
                result = values.merge(reached, value, result, function)
        return result

    def _arguments(self, node: ast.Call, module: Module, signature: ast.arguments) -> dict[str, Value]:
        """In the order of the parameters."""
        positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
        by_name = [each.arg for each in (*signature.args, *signature.kwonlyargs)]
        if signature.vararg or signature.kwarg or len(node.args) > len(positional):
            raise Unsupported(node)
        given = dict(zip(positional, map(self.value, node.args), strict=False))
        for keyword in node.keywords:
            if keyword.arg not in by_name or keyword.arg in given:
                raise Unsupported(node)
            given[keyword.arg] = self.value(keyword.value)
        defaults: dict[str, ast.expr | None] = dict(
            zip(positional[::-1], signature.defaults[::-1], strict=False)
        )
        defaults |= {
            each.arg: default
            for each, default in zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
        }
        for name in parameters(signature):
            if name not in given:
                if (default := defaults.get(name)) is None:
                    raise Unsupported(node, f"`{excerpt(node)}`, which gives no `{name}`")
                given[name] = self.constant(module, default, default)
        return {name: given[name] for name in parameters(signature)}

    def _builtin(self, name: str, node: ast.Call) -> Value:
        values, integers = self.values, self.integers
        match name, node.args:
            case "int", [argument]:
                return values.of(self.number(argument))
            case "bool", [argument]:
                return values.of(self.test(argument))
            case "abs", [argument]:
                return values.of(integers.absolute(self.number(argument)))
            case "len", [argument]:
                value = self.value(argument)
                if isinstance(value.content, Items):
                    return values.of(self.content(value, Items, node).length)
                return values.of(values.integer(len(self.tuple_parts(value, node))))
            case "divmod", [left, right]:
                a, b = self.value(left), self.value(right)
                return values.of(
                    Fixed(
                        {
                            i: self.arithmetic(a, op, b, node)
                            for i, op in enumerate([ast.FloorDiv(), ast.Mod()])
                        }
                    )
                )
            case "min" | "max", [_, _, *_]:

                def better(a: Term, b: Term) -> Term:
                    return values.choose(values.less(b, a) if name == "min" else values.less(a, b), b, a)

                operands = list(map(self.value, node.args))
                return values.of(reduce(better, [self.as_number(each, node) for each in operands]))
            case "all" | "any", [ast.GeneratorExp(element, loops) | ast.ListComp(element, loops)]:
                wanted = name == "all"
                always = self._always(loops, lambda: self.test(element) if wanted else -self.test(element))
                return values.of(always if wanted else -always)
            case "all" | "any", [argument]:
                items = self.sequence(argument)
                if name == "all":
                    return values.of(self._for_every(items, values.truth))
                return values.of(-self._for_every(items, lambda item: -values.truth(item)))
        raise Unsupported(node)

    def contains(self, item: Value, container: ast.expr) -> Term:
        values = self.values
        if isinstance(container, ast.List):
            options = list(map(self.value, container.elts))
        elif self._is_call_of(container, "range") or isinstance(
            (whole := self.value(container)).content, Items
        ):
            items = self.sequence(container)
            if items.is_counted and isinstance(item.content, Term):
                return values.both(-item.is_none, self.is_item(items, values.as_integer(item.content)))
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
            items = self.content(self.value(node.args[0]), Items, node)
            return Sequence(
                zero,
                items.length,
                1,
                lambda n: values.of(Fixed({0: values.of(n), 1: values.of(items.at(n))})),
                True,
            )
        items = self.content(self.value(node), Items, node)
        return Sequence(zero, items.length, 1, lambda n: values.of(items.at(n)), is_counted=False)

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
            with self.inside(Frame(self.frame.module, self.frame.local_names | targets, kept)):
                self.assign(loop.target, item)
                return values.truth(passes(loop.ifs))

        return self._for_every(self.sequence(loop.iter), for_item)

    def _for_every(self, items: Sequence, holds: Callable[[Value], Term]) -> Term:
        """A violation at any item counts, even at one that `all` or `any` would stop short of."""
        values, terms, before, known = self.values, self.values.terms, self.reached, len(self.violations)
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
        return terms.forall([INT], _with_bound(terms, body, counter))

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


def parameters(signature: ast.arguments) -> dict[str, ast.arg]:
    return {each.arg: each for each in (*signature.posonlyargs, *signature.args, *signature.kwonlyargs)}


def _with_bound(terms: Terms, body: Term, variable: Term) -> Term:
    """`body` under a new binder, which takes the place of the free `variable`."""

    def inside(node: tuple[Term, int]) -> list[tuple[Term, int]]:
        term, depth = node
        return [(arg, depth + (term.op == "forall")) for arg in term.args] if term.has_free else []

    done: dict[tuple[Term, int], Term] = {}
    for node in postorder([(body, 0)], inside):
        term, depth = node
        if term is variable:
            done[node] = terms.bound(depth, INT)
        else:
            done[node] = (
                terms.rebuild(term, tuple(done[arg] for arg in inside(node))) if term.has_free else term
            )
    return done[body, 0]
