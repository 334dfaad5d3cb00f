"""What Python's statements mean. Loops are in `loops`."""

import ast
from collections.abc import Callable

from kern.python.errors import Unsupported, excerpt
from kern.python.exceptions import ancestry, exception_class, is_constructible
from kern.python.loops import Loops
from kern.python.values import Fixed, Value


class Statements(Loops):
    def block(self, statements: list[ast.stmt]) -> Value:
        # Even what cannot be reached is read: a `yield` or a `global` there changes the whole function.
        for statement in statements:
            self._statement(statement)
        return self.values.none

    def _statement(self, node: ast.stmt) -> None:
        values, frame = self.values, self.frame
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()) | ast.AnnAssign(ast.Name(), _, None):
                pass
            case ast.Expr(expression):
                self.value(expression)
            case ast.Assign(targets, expression):
                value = self.value(expression)
                for target in targets:
                    self.assign(target, value)
            case ast.AnnAssign(target, _, ast.expr() as expression):
                self.assign(target, self.value(expression))
            case ast.AugAssign(target, op, expression):
                self.assign(target, self.arithmetic(self.value(target), op, self.value(expression), node))
            case ast.If(test, then, otherwise):
                self.branch(self.test(test), lambda: self.block(then), lambda: self.block(otherwise), node)
            case ast.Assert(test, message):
                self.require(self.test(test), node, f"`assert {excerpt(test)}` may fail")
                self._never(lambda: self._message(message) if message else None)
            case ast.Return(result):
                value = self.value(result) if result else values.none
                frame.returns.append((self.reached, value))
                self.reached = values.false
            case ast.Raise(ast.expr() as exception, None | ast.Constant(None)):
                self._raise(exception)
            case ast.Break() | ast.Continue():
                (frame.breaks if isinstance(node, ast.Break) else frame.continues).append(self.state)
                self.reached = values.false
            case ast.While() | ast.For():
                self.loop(node)
            case _:
                raise Unsupported(node)

    def _never(self, read: Callable[[], object]) -> None:
        start = self.state
        self.reached = self.values.false
        read()
        self.state = start

    def _raise(self, exception: ast.expr) -> None:
        call = exception if isinstance(exception, ast.Call) else ast.Call(exception, [], [])
        kind = exception_class(self.callee(call.func))
        # On its way out of a generator, a StopIteration becomes another class.
        if (
            kind is None
            or call.keywords
            or not is_constructible(kind, len(call.args))
            or (self.in_formula and StopIteration in ancestry(kind))
        ):
            raise Unsupported(exception, f"raising `{excerpt(exception)}`")
        for argument in call.args:
            self._message(argument)
        is_gap = not self.raises and not self.context.in_marker
        what = f"`raise {excerpt(call.func)}` may be reached"
        self.raise_unless(self.values.false, kind, exception, what, is_gap)

    def _message(self, node: ast.expr) -> None:
        """Text is not modelled, but what goes into it may fail."""
        match node:
            case ast.Constant():
                pass
            case ast.JoinedStr(parts):
                for part in parts:
                    self._message(part)
            case ast.FormattedValue(inner, _, None):
                if _has_dataclass(self.value(inner)):
                    raise Unsupported(inner, f"formatting `{excerpt(inner)}`, which may run its own code")
            case ast.BinOp(ast.Constant(str(template)), ast.Mod(), inner) if template.count("%") == 1:
                if not any(code in template for code in ("%d", "%r", "%s")):
                    raise Unsupported(node)
                if "%d" in template:
                    self.number(inner)
                elif isinstance(self.value(inner).content, Fixed):
                    raise Unsupported(node)
            case _:
                self.value(node)


def _has_dataclass(value: Value) -> bool:
    content = value.content
    return isinstance(content, Fixed) and (
        content.definition is not None or any(map(_has_dataclass, content.parts.values()))
    )
