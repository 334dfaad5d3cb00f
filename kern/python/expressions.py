"""What Python's expressions mean. Calls are in `calls`."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeVar

from kern.logic.sorts import BOOL
from kern.logic.terms import Term
from kern.python.annotations import is_frozen_dataclass
from kern.python.errors import Unsupported, excerpt
from kern.python.modules import Defined, Module
from kern.python.paths import Frame, Paths
from kern.python.values import Fixed, Items, Value

Content = TypeVar("Content", Term, Fixed, Items)
# CPython cannot build a number much longer than this, and raises an exception.
_LONGEST_SHIFT = 2**32


class Expressions(Paths, ABC):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        # How far each module's import had come, while one of its constants is worked out.
        self._imported_up_to: dict[Module, ast.expr] = {}

    @abstractmethod
    def call(self, node: ast.Call) -> Value: ...

    @abstractmethod
    def contains(self, item: Value, container: ast.expr) -> Term: ...

    def value(self, node: ast.expr) -> Value:
        values, integers = self.values, self.integers
        match node:
            case ast.Constant(None):
                return values.none
            case ast.Constant(bool(truth)):
                return values.of(values.true if truth else values.false)
            case ast.Constant(int(literal)):
                return values.of(values.integer(literal))
            case ast.Name(name) if name in self.frame.local_names:
                value, is_bound = self.frame.variables.get(name, (values.none, values.false))
                # A generator that reads its function's variable raises the more general class.
                kind = NameError if self.in_formula else UnboundLocalError
                self.raise_unless(is_bound, kind, node, f"`{name}` may be unbound")
                return value
            case ast.Name() | ast.Attribute() if self._is_global(node):
                return self._constant(node)
            case ast.Attribute(owner, field):
                record = self.content(self.value(owner), Fixed, node, AttributeError)
                if field in record.parts:
                    return record.parts[field]
            case ast.Tuple(parts):
                return values.of(Fixed(dict(enumerate(map(self.value, parts)))))
            case ast.List(parts):
                return values.of(self.as_list(list(map(self.value, parts)), node))
            case ast.Subscript(owner, index):
                return self._item(self.value(owner), self.number(index), node)
            case ast.UnaryOp(ast.Not(), operand):
                return values.of(-self.test(operand))
            case ast.UnaryOp(op, operand):
                number = self.number(operand)
                if isinstance(op, ast.Invert):
                    number = integers.add(number, integers.one)
                return values.of(number if isinstance(op, ast.UAdd) else integers.negate(number))
            case ast.BinOp(left, op, right):
                return self.arithmetic(self.value(left), op, self.value(right), node)
            case ast.BoolOp(op, operands):
                return self._short_circuit(op, operands, self.value, node)
            case ast.IfExp(test, then, otherwise):
                return self.branch(
                    self.test(test), lambda: self.value(then), lambda: self.value(otherwise), node
                )
            case ast.Compare(left, ops, rights):
                return self._chain(self.value(left), ops, rights, node)
            case ast.Call():
                return self.call(node)
        raise Unsupported(node)

    def test(self, node: ast.expr) -> Term:
        """Whether `node` is true. Here the operands of `and` and `or` may differ in type."""
        if isinstance(node, ast.BoolOp):
            value = self._short_circuit(
                node.op, node.values, lambda each: self.values.of(self.test(each)), node
            )
        else:
            value = self.value(node)
        return self.values.truth(value)

    def number(self, node: ast.expr) -> Term:
        return self.as_number(self.value(node), node)

    def as_number(self, value: Value, node: ast.AST) -> Term:
        self._require_not_none(value, node)
        return (
            self.integers.zero
            if value.content is None
            else self.values.as_integer(self.content(value, Term, node))
        )

    def as_list(self, parts: list[Value], node: ast.AST) -> Items:
        values = self.values
        numbers = [p.content for p in parts if isinstance(p.content, Term) and p.is_none is values.false]
        if len(numbers) < len(parts):
            raise Unsupported(node, f"`{excerpt(node)}`, which may hold something other than ints")
        return values.list_of(list(map(values.as_integer, numbers)))

    def content(
        self, value: Value, kind: type[Content], node: ast.AST, error: type[Exception] = TypeError
    ) -> Content:
        if not isinstance(value.content, kind):
            raise Unsupported(node, f"`{excerpt(node)}` on a value of this type")
        self._require_not_none(value, node, error)
        return value.content

    def _require_not_none(self, value: Value, node: ast.AST, error: type[Exception] = TypeError) -> None:
        # Most values cannot be None, and an excerpt of each would be half the cost of translating.
        what = "" if value.is_none is self.values.false else f"`{excerpt(node)}` may meet None"
        self.raise_unless(-value.is_none, error, node, what)

    def is_local(self, node: ast.expr) -> bool:
        """Whether `node` is anything but a global name, perhaps followed by attributes."""
        while isinstance(node, ast.Attribute):
            node = node.value
        return not isinstance(node, ast.Name) or node.id in self.frame.local_names

    def _is_global(self, node: ast.expr) -> bool:
        """Whether `node` is a global name, or one in an imported module."""
        if not isinstance(node, ast.Attribute):
            return not self.is_local(node)
        return self._is_global(node.value) and not isinstance(self.resolve(node.value), Defined)

    def callee(self, node: ast.expr) -> object:
        return None if self.is_local(node) else self.resolve(node)

    def resolve(self, node: ast.expr) -> Defined | Module | str:
        module, root = self.frame.module, node
        while isinstance(root, ast.Attribute):
            root = root.value
        place = self._imported_up_to.get(module)
        if place and isinstance(root, ast.Name) and module.defines_after(root.id, place):
            raise Unsupported(node, f"`{root.id}`, which the import uses before it defines it")
        return module.resolve(node)

    def _constant(self, node: ast.expr) -> Value:
        found = self.resolve(node)
        if not isinstance(found, Defined) or not isinstance(found.node, ast.expr):
            raise Unsupported(node)
        is_own = isinstance(node, ast.Name) and found.module is self.frame.module
        is_table = is_own and isinstance(found.node, ast.List) and found.module.only_reads(ast.unparse(node))
        return self.constant(found.module, found.node, node, is_table)

    def constant(self, module: Module, expression: ast.expr, use: ast.AST, is_table: bool = False) -> Value:
        """A value worked out once, when its module was imported. It must not have changed since."""
        outer = self._imported_up_to
        self._imported_up_to = outer | {module: expression}
        try:
            with self.inside(Frame(module)), self.in_a_marker(checks_requires=False):
                value = self.value(expression)
        finally:
            self._imported_up_to = outer
        if not is_table and not _is_immutable(value):
            raise Unsupported(use, f"`{excerpt(use)}`, a global value that can be changed")
        return value

    def _item(self, owner: Value, index: Term, node: ast.AST) -> Value:
        values, zero = self.values, self.integers.zero
        if isinstance(owner.content, Items):
            items = self.content(owner, Items, node)
            length = items.length
        else:
            parts = self.tuple_parts(owner, node)
            length = values.integer(len(parts))
        is_inside = values.both(
            values.at_most(self.integers.negate(length), index), values.less(index, length)
        )
        self.raise_unless(is_inside, IndexError, node, f"the index in `{excerpt(node)}` may be out of range")
        place = values.choose(values.less(index, zero), self.integers.add(index, length), index)
        if isinstance(owner.content, Items):
            return values.of(items.at(place))
        result = parts[0] if parts else values.none
        for number, part in enumerate(parts[1:], 1):
            result = values.merge(values.equal(place, values.integer(number)), part, result, node)
        return result

    def tuple_parts(self, value: Value, node: ast.AST) -> list[Value]:
        fixed = self.content(value, Fixed, node)
        if fixed.definition:
            raise Unsupported(node, f"`{excerpt(node)}` on a dataclass")
        return list(fixed.parts.values())

    def _short_circuit(
        self, op: ast.boolop, operands: list[ast.expr], evaluate: Callable[[ast.expr], Value], node: ast.AST
    ) -> Value:
        first = evaluate(operands[0])
        if len(operands) == 1:
            return first
        goes_on = self.values.truth(first) if isinstance(op, ast.And) else -self.values.truth(first)
        # `x or 0` is never None.
        stopped = first if isinstance(op, ast.And) or first.content is None else self.values.of(first.content)
        return self.branch(
            goes_on, lambda: self._short_circuit(op, operands[1:], evaluate, node), lambda: stopped, node
        )

    def _chain(self, left: Value, ops: list[ast.cmpop], rights: list[ast.expr], node: ast.AST) -> Value:
        values, op = self.values, ops[0]
        if isinstance(op, ast.In | ast.NotIn):
            if len(ops) > 1:
                raise Unsupported(node)
            found = self.contains(left, rights[0])
            return values.of(found if isinstance(op, ast.In) else -found)
        right = self.value(rights[0])
        holds = self._compare(left, op, right, node)
        if len(ops) == 1:
            return values.of(holds)
        return self.branch(
            holds,
            lambda: self._chain(right, ops[1:], rights[1:], node),
            lambda: values.of(values.false),
            node,
        )

    def _compare(self, left: Value, op: ast.cmpop, right: Value, node: ast.AST) -> Term:
        values = self.values
        if isinstance(op, ast.Is | ast.IsNot):
            # Only None, True and False are the same object whenever they are equal.
            are_bools = all(isinstance(v.content, Term) and v.content.sort is BOOL for v in (left, right))
            if left.content is not None and right.content is not None and not are_bools:
                raise Unsupported(node)
        if isinstance(op, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
            same = values.are_equal(left, right, node)
            return same if isinstance(op, ast.Eq | ast.Is) else -same
        a, b = self.as_number(left, node), self.as_number(right, node)
        if isinstance(op, ast.Gt | ast.GtE):
            a, b = b, a
        return values.less(a, b) if isinstance(op, ast.Lt | ast.Gt) else values.at_most(a, b)

    def arithmetic(self, left: Value, op: ast.operator, right: Value, node: ast.AST) -> Value:
        values, integers = self.values, self.integers
        a, b = self.as_number(left, node), self.as_number(right, node)
        match op:
            case ast.Add():
                return values.of(integers.add(a, b))
            case ast.Sub():
                return values.of(integers.subtract(a, b))
            case ast.Mult():
                return values.of(integers.multiply(a, b))
            case ast.FloorDiv() | ast.Mod():
                what = f"`{excerpt(node)}` may divide by zero"
                self.raise_unless(-values.equal(b, integers.zero), ZeroDivisionError, node, what)
                return values.of(
                    integers.modulo(a, b) if isinstance(op, ast.Mod) else integers.floor_divide(a, b)
                )
            case ast.Pow() if b.op == "int" and 0 <= b.params[0] <= _LONGEST_SHIFT:
                return values.of(integers.power(a, b.params[0]))
            case ast.LShift() | ast.RShift():
                what = f"the count in `{excerpt(node)}` may be negative"
                self.raise_unless(values.at_most(integers.zero, b), ValueError, node, what)
                if isinstance(op, ast.RShift):
                    return values.of(integers.shifted(lambda factor: integers.floor_divide(a, factor), b))
                self.check(
                    values.at_most(b, values.integer(_LONGEST_SHIFT)),
                    node,
                    f"`{excerpt(node)}` may be too large for Python",
                )
                return values.of(integers.shifted(lambda factor: integers.multiply(factor, a), b))
            case ast.BitAnd() | ast.BitOr() | ast.BitXor():
                return values.of(self._bitwise(left, op, right, (a, b), node))
            case ast.Div():
                raise Unsupported(node, f"`{excerpt(node)}`, since `/` gives a float")
        raise Unsupported(node)

    def _bitwise(
        self, left: Value, op: ast.operator, right: Value, numbers: tuple[Term, Term], node: ast.AST
    ) -> Term:
        values, integers, p, q = self.values, self.integers, left.content, right.content
        if isinstance(p, Term) and isinstance(q, Term) and p.sort is q.sort is BOOL:
            return {ast.BitAnd: values.both(p, q), ast.BitOr: values.either(p, q)}.get(
                type(op), -values.equal(p, q)
            )
        if (common := integers.common_bits(*numbers)) is None:
            raise Unsupported(node, f"`{excerpt(node)}`, since neither side is a constant or a shifted one")
        if isinstance(op, ast.BitAnd):
            return common
        overlap = common if isinstance(op, ast.BitOr) else integers.add(common, common)
        return integers.subtract(integers.add(*numbers), overlap)


def _is_immutable(value: Value) -> bool:
    content = value.content
    if isinstance(content, Fixed):
        is_frozen = content.definition is None or is_frozen_dataclass(content.definition)
        return is_frozen and all(map(_is_immutable, content.parts.values()))
    return not isinstance(content, Items)
