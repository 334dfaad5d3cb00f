"""Python values whose contents are terms."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

from kern.logic.sorts import BOOL, INT, Sort
from kern.logic.symbols import Function
from kern.logic.terms import Term, Terms
from kern.python.errors import Unsupported
from kern.python.modules import Defined


class Fixed(NamedTuple):
    """A tuple, or with `definition` an instance of that dataclass."""

    parts: Mapping[Any, Value]  # By position, or by field.
    definition: Defined | None = None


class Items(NamedTuple):
    """A list of ints. Nothing that kern supports can change one."""

    length: Term
    at: Callable[[Term], Term]


class Value(NamedTuple):
    content: Term | Fixed | Items | None  # What it is unless it is None. A term is an int or a bool.
    is_none: Term


class Values:
    """Builds terms and values. It folds constants, since masks and ranges must be seen to be constant."""

    def __init__(self) -> None:
        self.terms = Terms()
        self.true, self.false = self.terms.true, self.terms.false
        self.none = Value(None, self.true)
        self.functions: dict[str, Function] = {}

    def of(self, content: Term | Fixed | Items) -> Value:
        return Value(content, self.false)

    def integer(self, number: int) -> Term:
        return self.terms.number(number, INT)

    def as_integer(self, term: Term) -> Term:
        return self.choose(term, self.integer(1), self.integer(0)) if term.sort is BOOL else term

    def both(self, *formulas: Term) -> Term:
        kept = [each for each in dict.fromkeys(formulas) if each is not self.true]
        return self.false if self.false in kept else self.terms.all_of(kept)

    def either(self, *formulas: Term) -> Term:
        kept = [each for each in dict.fromkeys(formulas) if each is not self.false]
        return self.true if self.true in kept else self.terms.any_of(kept)

    def choose(self, condition: Term, then: Term, otherwise: Term) -> Term:
        if condition.atom is self.true or then is otherwise:
            return otherwise if condition is self.false else then
        return self.terms.apply("ite", condition, then, otherwise)

    def equal(self, left: Term, right: Term) -> Term:
        if left.sort is not right.sort:
            left, right = self.as_integer(left), self.as_integer(right)
        if left is right or left.op == right.op == "int":
            return self.true if left is right else self.false
        return self.terms.equal(left, right)

    def at_most(self, left: Term, right: Term) -> Term:
        if left.op == right.op == "int":
            return self.true if left.params <= right.params else self.false
        return self.terms.at_most(left, right)

    def less(self, left: Term, right: Term) -> Term:
        return -self.at_most(right, left)

    def symbol(self, hint: str, domain: tuple[Sort, ...], sort: Sort) -> Function:
        name = f"{hint}#{len(self.functions)}"
        self.functions[name] = Function(name, domain, sort)
        return self.functions[name]

    def unknown(self, hint: str, sort: Sort) -> Term:
        return self.terms.call(self.symbol(hint, (), sort))

    def unknown_list(self, hint: str) -> Items:
        length, at = self.unknown(f"len({hint})", INT), self.symbol(hint, (INT,), INT)
        zero = self.integer(0)
        return Items(self.choose(self.at_most(zero, length), length, zero), lambda i: self.terms.call(at, i))

    def list_of(self, numbers: list[Term]) -> Items:
        def at(index: Term) -> Term:
            item = numbers[-1] if numbers else self.integer(0)
            for place, number in enumerate(numbers[:-1]):
                item = self.choose(self.equal(index, self.integer(place)), number, item)
            return item

        return Items(self.integer(len(numbers)), at)

    def unknown_like(self, hint: str, value: Value) -> Value:
        """Any value of the same type."""
        content = value.content
        if content is None:
            return value
        is_none = self.false if value.is_none is self.false else self.unknown(f"{hint} is None", BOOL)
        if isinstance(content, Fixed):
            parts = {key: self.unknown_like(f"{hint}.{key}", part) for key, part in content.parts.items()}
            return Value(content._replace(parts=parts), is_none)
        return Value(
            self.unknown_list(hint) if isinstance(content, Items) else self.unknown(hint, content.sort),
            is_none,
        )

    def type_of(self, value: Value) -> object:
        """Equal for two values if `unknown_like` makes no difference between them."""
        content = value.content
        if isinstance(content, Fixed):
            kind: object = (content.definition, [self.type_of(part) for part in content.parts.values()])
        else:
            kind = content.sort if isinstance(content, Term) else type(content)
        return (kind, value.is_none is self.false)

    def merge(self, condition: Term, then: Value, otherwise: Value, node: ast.AST) -> Value:
        if condition.atom is self.true or then is otherwise:
            return otherwise if condition is self.false else then
        is_none = self.choose(condition, then.is_none, otherwise.is_none)
        first, second = then.content, otherwise.content
        if first is None or second is None:
            return Value(second if first is None else first, is_none)
        if isinstance(first, Term) and isinstance(second, Term):
            if first.sort is not second.sort:  # Nothing supported tells True from 1.
                first, second = self.as_integer(first), self.as_integer(second)
            return Value(self.choose(condition, first, second), is_none)
        if isinstance(first, Items) and isinstance(second, Items):
            return Value(self._merge_lists(condition, first, second), is_none)
        if isinstance(first, Fixed) and isinstance(second, Fixed) and are_alike(first, second):
            parts = {
                key: self.merge(condition, part, second.parts[key], node) for key, part in first.parts.items()
            }
            return Value(first._replace(parts=parts), is_none)
        raise Unsupported(node, "a value whose type depends on the path taken")

    def _merge_lists(self, condition: Term, first: Items, second: Items) -> Items:
        if first is second:
            return first
        length = self.choose(condition, first.length, second.length)
        return Items(length, cache(lambda i: self.choose(condition, first.at(i), second.at(i))))

    def truth(self, value: Value) -> Term:
        content = value.content
        if isinstance(content, Term):
            is_true = content if content.sort is BOOL else -self.equal(content, self.integer(0))
        elif isinstance(content, Items):
            is_true = self.less(self.integer(0), content.length)
        else:
            is_true = (
                self.true if content is not None and (content.parts or content.definition) else self.false
            )
        return self.both(-value.is_none, is_true)

    def are_equal(self, left: Value, right: Value, node: ast.AST) -> Term:
        """Python's `==`."""
        first, second = left.content, right.content
        if isinstance(first, Term) and isinstance(second, Term):
            same = self.equal(first, second)
        elif isinstance(first, Items) and isinstance(second, Items):
            raise Unsupported(node, "comparing two lists")
        elif isinstance(first, Fixed) and isinstance(second, Fixed) and are_alike(first, second):
            same = self.both(
                *(self.are_equal(part, second.parts[key], node) for key, part in first.parts.items())
            )
        else:
            same = self.false
        return self.either(
            self.both(left.is_none, right.is_none), self.both(-left.is_none, -right.is_none, same)
        )


def are_alike(first: Fixed, second: Fixed) -> bool:
    return first.definition == second.definition and len(first.parts) == len(second.parts)
