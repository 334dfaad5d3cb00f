"""Calls of built-in functions, of dataclasses, and of the project's functions, which are read in place."""

import ast
from abc import abstractmethod
from collections.abc import Mapping
from functools import reduce

from kern.logic.terms import Term
from kern.pysource.annotations import dataclass_fields
from kern.pysource.errors import Unsupported, excerpt
from kern.pysource.markers import Marker
from kern.pysource.modules import Defined, Module, bound_names
from kern.pysource.paths import Frame, Variable
from kern.pysource.sequences import Sequences
from kern.pysource.values import Fixed, Items, Value


class Calls(Sequences):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self._callers: list[ast.FunctionDef] = []

    @abstractmethod
    def block(self, statements: list[ast.stmt]) -> Value: ...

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
            # Even in an annotation, which is otherwise not read, it makes the function a generator.
            if found := next(
                (n for n in ast.walk(function) if isinstance(n, ast.Yield | ast.YieldFrom)), None
            ):
                raise Unsupported(found)
            for marker in module.markers.get(function, ()):
                if marker.kind not in ("requires", "ensures"):
                    raise Unsupported(marker.condition, f"`@kern:{marker.kind}`")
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


def parameters(signature: ast.arguments) -> dict[str, ast.arg]:
    return {each.arg: each for each in (*signature.posonlyargs, *signature.args, *signature.kwonlyargs)}


def defaults_of(signature: ast.arguments) -> dict[str, ast.expr]:
    positional = (*signature.posonlyargs, *signature.args)
    pairs = (
        *zip(positional[::-1], signature.defaults[::-1], strict=False),
        *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
    )
    return {each.arg: default for each, default in pairs if default}
