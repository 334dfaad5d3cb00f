"""Bit-blasting: each bit of a bit-vector term as a formula over the bits of what it is made from."""

from collections.abc import Callable
from functools import reduce

from kern.logic.terms import Term, Terms
from kern.logic.walk import postorder

Bits = list[Term]  # The least significant first.


class Gates:
    """Boolean gates that fold constants, and the arithmetic made of them."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self.on, self.off = terms.true, terms.false

    def both(self, a: Term, b: Term) -> Term:
        if a is self.off or b is self.off or a is b.negated:
            return self.off
        if a is self.on or a is b:
            return b
        return a if b is self.on else self._terms.make("and", (a, b))

    def either(self, a: Term, b: Term) -> Term:
        return -self.both(-a, -b)

    def differ(self, a: Term, b: Term) -> Term:
        left, right = a.atom, b.atom
        if left is right:
            same = self.on
        else:
            same = right if left is self.on else left if right is self.on else self._terms.equal(left, right)
        return -same if (left is a) == (right is b) else same

    def choose(self, condition: Term, then: Term, otherwise: Term) -> Term:
        if condition.op == "not":
            condition, then, otherwise = -condition, otherwise, then
        if condition is self.on or then is otherwise:
            return then
        if then.atom is self.on:
            return self.either(condition, otherwise) if then is self.on else self.both(-condition, otherwise)
        if otherwise.atom is self.on:
            return self.either(-condition, then) if otherwise is self.on else self.both(condition, then)
        return self._terms.make("ite", (condition, then, otherwise))

    def select(self, condition: Term, then: Bits, otherwise: Bits) -> Bits:
        return [self.choose(condition, a, b) for a, b in zip(then, otherwise, strict=True)]

    def majority(self, a: Term, b: Term, c: Term) -> Term:
        if a.atom is self.on:
            return self.either(b, c) if a is self.on else self.both(b, c)
        if c.atom is self.on:
            return self.either(a, b) if c is self.on else self.both(a, b)
        return self.choose(self.differ(a, b), c, b)

    def add_with_carry(self, left: Bits, right: Bits, carry: Term) -> tuple[Bits, Term]:
        total = []
        for a, b in zip(left, right, strict=True):
            total.append(self.differ(self.differ(a, b), carry))
            carry = self.majority(a, b, carry)
        return total, carry

    def add(self, left: Bits, right: Bits) -> Bits:
        return self.add_with_carry(left, right, self.off)[0]

    def subtract(self, left: Bits, right: Bits) -> Bits:
        return self.add_with_carry(left, _inverted(right), self.on)[0]

    def negate(self, bits: Bits) -> Bits:
        return self.subtract([self.off] * len(bits), bits)

    def multiply(self, left: Bits, right: Bits) -> Bits:
        if right.count(self.off) + right.count(self.on) > left.count(self.off) + left.count(self.on):
            left, right = right, left
        # Each set bit of `left` costs an adder, and a small negative constant has many.
        if all(bit.atom is self.on for bit in left) and self.negate(left).count(self.on) + 1 < left.count(
            self.on
        ):
            left, right = self.negate(left), self.negate(right)
        total = [self.off] * len(left)
        for place, bit in enumerate(left):
            if bit is not self.off:
                row = [self.both(bit, other) for other in right[: len(left) - place]]
                total[place:] = self.add(total[place:], row)
        return total

    def divide(self, dividend: Bits, divisor: Bits) -> tuple[Bits, Bits]:
        """Long division. Zero fits every time, which gives the standard's results for it."""
        is_narrow = [self.on]  # Item n: the top n bits of the divisor are all zero.
        for bit in reversed(divisor):
            is_narrow.append(self.both(is_narrow[-1], -bit))
        quotient: Bits = []
        remainder: Bits = []
        for bit in reversed(dividend):
            remainder = [bit, *remainder]
            reduced, no_borrow = self.add_with_carry(remainder, _inverted(divisor[: len(remainder)]), self.on)
            fits = self.both(is_narrow[len(divisor) - len(remainder)], no_borrow)
            quotient.insert(0, fits)
            remainder = self.select(fits, reduced, remainder)
        return quotient, remainder

    def shift_right(self, bits: Bits, amount: Bits, fill: Term) -> Bits:
        stages = (len(bits) - 1).bit_length()
        for stage, bit in enumerate(amount[:stages]):
            bits = self.select(bit, bits[1 << stage :] + [fill] * (1 << stage), bits)
        return self.select(reduce(self.either, amount[stages:], self.off), [fill] * len(bits), bits)

    def at_most(self, left: Bits, right: Bits) -> Term:
        """Unsigned: the highest bit at which the two differ decides."""
        result = self.on
        for a, b in zip(left, right, strict=True):
            result = self.majority(-a, b, result)
        return result

    def equal(self, left: Bits, right: Bits) -> Term:
        same = [-self.differ(a, b) for a, b in zip(left, right, strict=True)]
        return (
            self.off if self.off in same else self._terms.all_of([bit for bit in same if bit is not self.on])
        )


def _inverted(bits: Bits) -> Bits:
    return [bit.negated for bit in bits]


def _offset(bits: Bits) -> Bits:
    """With its sign flipped, a signed number orders as an unsigned one."""
    return [*bits[:-1], -bits[-1]]


def _bitwise(gate: Callable[[Term, Term], Term], words: tuple[Bits, ...]) -> Bits:
    return [reduce(gate, column) for column in zip(*words, strict=True)]


# Each takes the gates, the term, and the bits of its bit-vector arguments.
WORDS: dict[str, Callable[..., Bits]] = {
    "bv": lambda g, t: [g.on if t.params[0] >> place & 1 else g.off for place in range(t.sort.width)],
    "ite": lambda g, t, a, b: g.select(t.args[0], a, b),
    "concat": lambda g, t, *words: [bit for word in reversed(words) for bit in word],
    "extract": lambda g, t, a: a[t.params[1] : t.params[0] + 1],
    "sign_extend": lambda g, t, a: a + a[-1:] * t.params[0],
    "bvnot": lambda g, t, a: _inverted(a),
    "bvand": lambda g, t, *words: _bitwise(g.both, words),
    "bvor": lambda g, t, *words: _bitwise(g.either, words),
    "bvxor": lambda g, t, *words: _bitwise(g.differ, words),
    "bvneg": lambda g, t, a: g.negate(a),
    "bvadd": lambda g, t, *words: reduce(g.add, words),
    "bvsub": lambda g, t, a, b: g.subtract(a, b),
    "bvmul": lambda g, t, *words: reduce(g.multiply, words),
    "bvudiv": lambda g, t, a, b: g.divide(a, b)[0],
    "bvurem": lambda g, t, a, b: g.divide(a, b)[1],
    "bvshl": lambda g, t, a, b: g.shift_right(a[::-1], b, g.off)[::-1],
    "bvlshr": lambda g, t, a, b: g.shift_right(a, b, g.off),
    "bvashr": lambda g, t, a, b: g.shift_right(a, b, a[-1]),
}
PREDICATES: dict[str, Callable[..., Term]] = {
    "=": lambda g, t, a, b: g.equal(a, b),
    "bvule": lambda g, t, a, b: g.at_most(a, b),
    "bvsle": lambda g, t, a, b: g.at_most(_offset(a), _offset(b)),
    "bit": lambda g, t, a: a[t.params[0]],
}


def is_predicate(term: Term) -> bool:
    return term.op in PREDICATES and term.args[0].sort.kind == "BitVec"


class Circuits:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._gates = Gates(terms)
        self._bits: dict[Term, Bits] = {}

    def bits(self, root: Term) -> Bits:
        """A term that no circuit computes, such as a variable, is made of its own bits."""
        known = self._bits
        for term in postorder([root], lambda term: () if term in known else _word_arguments(term)):
            if term in known:
                continue
            if term.op in WORDS:
                known[term] = WORDS[term.op](self._gates, term, *(known[a] for a in _word_arguments(term)))
            else:
                known[term] = [self._terms.make("bit", (term,), (i,)) for i in range(term.sort.width)]
        return known[root]

    def formula(self, predicate: Term) -> Term:
        return PREDICATES[predicate.op](self._gates, predicate, *map(self.bits, predicate.args))


def _word_arguments(term: Term) -> tuple[Term, ...]:
    return () if term.op not in WORDS else term.args[1:] if term.op == "ite" else term.args
