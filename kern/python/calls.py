"""Calls of built-in functions, of dataclasses, and of the project's functions, which are read in place."""

import ast
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import partial, reduce

from kern.logic.terms import Term
from kern.python.annotations import dataclass_fields
from kern.python.contracted import defaults_of, parameters
from kern.python.errors import Forbidden, Unsupported, excerpt
from kern.python.markers import Marker
from kern.python.modules import Defined, Module, bound_names
from kern.python.paths import Frame, Variable
from kern.python.sequences import Sequences
from kern.python.values import Fixed, Items, Value


class Calls(Sequences):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self._callers: list[ast.FunctionDef] = []
        self.diverging_calls: list[ast.Call] = []
        self.supposed_calls: dict[ast.FunctionDef, tuple[Mapping[str, Value], Value]] = {}  # With results.

    @abstractmethod
    def block(self, statements: list[ast.stmt]) -> Value: ...

    def call(self, node: ast.Call) -> Value:
        if self.frame.knows_old and isinstance(node.func, ast.Name) and node.func.id == "old":
            return self._old(node)
        match found := self.callee(node.func):
            case Defined(module, ast.FunctionDef() as function):
                arguments = self._arguments(node, module, function.args)
                if (supposed := self.supposed_calls.get(function)) and supposed[0] == arguments:
                    return supposed[1]
                for marker in module.markers.get(function, ()):
                    if marker.kind == "diverges":
                        self._call_diverging(node)
                    elif marker.kind == "requires" and self.context.checks_requires:
                        holds = self.values.both(
                            *self.attempt(partial(self.condition, module, marker, arguments))
                        )
                        what = f"`{excerpt(node)}` may break requires {marker.text}"
                        self.check(holds, node, what, is_gap=self.context.in_marker)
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

    def _call_diverging(self, node: ast.Call) -> None:
        if self.context.in_marker:
            raise Forbidden(
                node, f"`{excerpt(node)}` is marked `diverges`, so no marker or constant may call it"
            )
        self.diverging_calls.append(node)

    def _old(self, node: ast.Call) -> Value:
        """Nothing that kern supports changes an object, so this only undoes the rebinding of parameters."""
        frame = self.frame
        if frame.module.defines("old"):
            raise Forbidden(
                node, "`old` means a value on entry here, but the module defines it too; rename that"
            )
        if len(node.args) != 1 or node.keywords:
            raise Forbidden(node, "`old` takes one expression")
        with self.inside(replace(frame, variables=frame.variables | frame.arguments)):
            return self.value(node.args[0])

    def condition(self, module: Module, marker: Marker, known: Mapping[str, Value]) -> Term:
        """Of a function's marker. Python ignores a helper's `requires`, so that never narrows the calls."""
        variables = {name: Variable(value, self.values.true) for name, value in known.items()}
        is_ensures = marker.kind == "ensures"
        frame = Frame(module, frozenset(known), variables, knows_old=is_ensures)
        with self.inside(frame), self.in_a_marker(checks_requires=is_ensures):
            return self.test(marker.condition)

    def run(self, module: Module, function: ast.FunctionDef, arguments: Mapping[str, Value]) -> Value:
        """The result, with the run left wherever the function returns."""
        values = self.values
        variables = {name: Variable(value, values.true) for name, value in arguments.items()}
        frame = Frame(module, frozenset([*arguments, *bound_names(function.body)]), variables, variables)
        with self.inside(frame):
            if function.decorator_list:
                raise Unsupported(
                    function.decorator_list[0], f"the decorator `{excerpt(function.decorator_list[0])}`"
                )
            # Even in an annotation, which is otherwise not read, it makes the function a generator.
            if found := next(
                (n for n in ast.walk(function) if isinstance(n, ast.Yield | ast.YieldFrom)), None
            ):
                raise Unsupported(found)
            if function in self._callers:
                raise Unsupported(function, f"the recursion of `{function.name}`")
            self._callers.append(function)
            try:
                self.block(function.body)
            finally:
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
        for name in parameters(signature):
            if name not in given:
                if (default := defaults_of(signature).get(name)) is None:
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
                quotient, rest = (self.arithmetic(a, op, b, node) for op in (ast.FloorDiv(), ast.Mod()))
                return values.of(Fixed({0: quotient, 1: rest}))
            case "min" | "max", [_, _, *_]:

                def better(a: Term, b: Term) -> Term:
                    return values.choose(values.less(b, a) if name == "min" else values.less(a, b), b, a)

                operands = list(map(self.value, node.args))
                return values.of(reduce(better, [self.as_number(each, node) for each in operands]))
            case "all", [argument]:
                return values.of(self.each_is(True, argument))
            case "any", [argument]:
                return values.of(-self.each_is(False, argument))
        raise Unsupported(node)
