"""What each operator on floats means, as a formula over the bits of its arguments and of its result."""

from collections.abc import Callable

from kern.checker.circuits import Bits, Circuits
from kern.checker.float_arithmetic import Arithmetic, Mode, Number
from kern.checker.rejection import require
from kern.logic.operators import ROUNDING_MODES
from kern.logic.terms import Term, Terms

LITERALS = ("fp", "fp.from_bits")
_WIDEST_EXPONENT_FOR_A_REMAINDER = 11  # Its circuit has a row for each exponent.


def is_float(term: Term) -> bool:
    return term.sort.kind == "FloatingPoint"


def encoding(terms: Terms, circuits: Circuits, term: Term) -> Bits:
    """Bits that encode a float. Those of a literal may be any of the encodings of NaN."""
    words = term.args if term.op in LITERALS else [terms.apply("fp.to_ieee_bv", term)]
    return [bit for word in reversed(words) for bit in circuits.bits(word)]


class _Operation(Arithmetic):
    def __init__(self, terms: Terms, circuits: Circuits, term: Term) -> None:
        super().__init__(terms)
        self.term, self.circuits = term, circuits
        sorts = [each.sort for each in (term, *term.args)]
        span = max(1 << sort.indices[0] for sort in sorts if sort.kind == "FloatingPoint")
        # A product's exponent is within span + 2 * width of zero, and a sum takes the gap between two such.
        self.exponent_width = (2 * span + 4 * max(sum(sort.indices) for sort in sorts)).bit_length() + 1

    def bits(self, term: Term) -> Bits:
        return encoding(self._terms, self.circuits, term)

    def number(self, term: Term) -> Number:
        return self.unpack(self.bits(term), term.sort)

    def mode(self, term: Term) -> Mode:
        if term.op in ROUNDING_MODES:
            return {name: self.on if name == term.op else self.off for name in ROUNDING_MODES}
        return {name: self._terms.equal(term, self._terms.apply(name)) for name in ROUNDING_MODES}

    def encodes(self, bits: Bits, term: Term) -> Term:
        are_nan = self.both(self.unpack(bits, term.sort).is_nan, self.number(term).is_nan)
        return self.either(are_nan, self.equal(bits, self.bits(term)))

    def same(self, x: Term, y: Term) -> Term:
        return self.encodes(self.bits(x), y)

    def less(self, x: Term, y: Term) -> Term:
        (*a, a_sign), (*b, b_sign) = self.bits(x), self.bits(y)
        if_negative = self.choose(b_sign, -self.at_most(a, b), self.either(self.any(a), self.any(b)))
        return self.both(
            self.ordered(x, y), self.choose(a_sign, if_negative, self.both(-b_sign, -self.at_most(b, a)))
        )

    def ordered(self, x: Term, y: Term) -> Term:
        return self.both(-self.number(x).is_nan, -self.number(y).is_nan)

    def level(self, x: Term, y: Term) -> Term:
        are_zero = self.both(self.is_zero(self.number(x)), self.is_zero(self.number(y)))
        return self.either(are_zero, self.both(self.ordered(x, y), self.equal(self.bits(x), self.bits(y))))

    def rounds(self, mode: Mode, exact: Number) -> Term:
        """The result is `exact`, rounded."""
        is_encoded = self.equal(self.bits(self.term), self.round(mode, exact, self.term.sort))
        return self.choose(exact.is_nan, self.number(self.term).is_nan, is_encoded)


def _equation(o: _Operation, x: Term, y: Term) -> Term:
    """fp.to_ieee_bv is a function, so but for literals equal floats have equal bits, be they NaN or not."""
    has_literal = x.op in LITERALS or y.op in LITERALS
    return o.choose(o.term, o.same(x, y) if has_literal else o.equal(o.bits(x), o.bits(y)), -o.same(x, y))


def _extreme(o: _Operation, x: Term, y: Term) -> Term:
    """Of two zeros, it may be either."""
    low, high = (x, y) if o.term.op == "fp.min" else (y, x)
    is_x, is_y = o.same(o.term, x), o.same(o.term, y)
    needs_x = o.either(o.number(y).is_nan, o.less(low, high))
    needs_y = o.either(o.number(x).is_nan, o.less(high, low))
    return o.choose(needs_x, is_x, o.choose(needs_y, is_y, o.either(is_x, is_y)))


def _remainder(o: _Operation, x: Term, y: Term) -> Term:
    require(x.sort.indices[0] <= _WIDEST_EXPONENT_FOR_A_REMAINDER, "this remainder's circuit is too large")
    exact = o.remainder(o.number(x), o.number(y), x.sort)
    return o.rounds(dict.fromkeys(ROUNDING_MODES, o.off) | {"RTZ": o.on}, exact)


def _integral(o: _Operation, mode: Term, x: Term) -> Term:
    """Says nothing of an integer past the format's range, for which IEEE 754 has no rule."""
    number, (exponent_bits, precision) = o.number(x), x.sort.indices
    is_whole, magnitude = o.whole(o.mode(mode), number, precision)
    is_past = o.any(magnitude[1 << exponent_bits - 1 :])
    is_rounded = o.either(is_past, o.rounds(o.mode(mode), o.integer(number.sign, magnitude)))
    return o.choose(o.any([number.is_nan, number.is_infinite, is_whole]), o.same(o.term, x), is_rounded)


def _to_word(o: _Operation, mode: Term, x: Term) -> Term:
    """Says nothing of NaN, an infinity or a number out of range."""
    number, width = o.number(x), o.term.sort.width
    is_large, magnitude = o.whole(o.mode(mode), number, max(width, x.sort.indices[1]))
    value = o.select(number.sign, o.negate([*magnitude, o.off]), [*magnitude, o.off])
    extension = value[width - 1] if o.term.op == "fp.to_sbv" else o.off
    fits = o.equal(value[width:], [extension] * len(value[width:]))
    is_value = o.equal(o.circuits.bits(o.term), value[:width])
    return o.any([number.is_nan, number.is_infinite, is_large, -fits, is_value])


def _converted(o: _Operation, mode: Term, source: Term) -> Term:
    if is_float(source):
        return o.rounds(o.mode(mode), o.number(source))
    require(source.sort.kind == "BitVec", "a real number has no bits")
    bits = o.circuits.bits(source)
    sign = bits[-1] if o.term.op == "to_fp" else o.off
    return o.rounds(o.mode(mode), o.integer(sign, o.select(sign, o.negate(bits), bits)))


def _rounded(exact: Callable[..., Number]) -> Callable[..., Term]:
    return lambda o, mode, *args: o.rounds(o.mode(mode), exact(o, o.mode(mode), *map(o.number, args)))


def _predicate(circuit: Callable[..., Term]) -> Callable[..., Term]:
    return lambda o, *args: -o.differ(o.term, circuit(o, *args))


def _class(circuit: Callable[[_Operation, Number], Term]) -> Callable[..., Term]:
    return _predicate(lambda o, x: circuit(o, o.number(x)))


# Each takes the operation and its arguments.
MEANINGS: dict[str, Callable[..., Term]] = {
    "=": _equation,
    "fp.eq": _predicate(_Operation.level),
    "fp.lt": _predicate(_Operation.less),
    "fp.leq": _predicate(lambda o, x, y: o.both(o.ordered(x, y), -o.less(y, x))),
    "fp.isNaN": _class(lambda o, x: x.is_nan),
    "fp.isInfinite": _class(lambda o, x: x.is_infinite),
    "fp.isZero": _class(_Operation.is_zero),
    "fp.isNormal": _class(lambda o, x: o.all(x.significand[-1], -x.is_nan, -x.is_infinite)),
    "fp.isSubnormal": _class(lambda o, x: o.both(-x.significand[-1], -o.is_zero(x))),
    "fp.isNegative": _class(lambda o, x: o.both(x.sign, -x.is_nan)),
    "fp.isPositive": _class(lambda o, x: o.both(-x.sign, -x.is_nan)),
    "fp.neg": lambda o, x: o.encodes([*o.bits(x)[:-1], -o.bits(x)[-1]], o.term),
    "fp.abs": lambda o, x: o.encodes([*o.bits(x)[:-1], o.off], o.term),
    "fp.min": _extreme,
    "fp.max": _extreme,
    "fp.add": _rounded(_Operation.sum),
    "fp.sub": _rounded(lambda o, mode, x, y: o.sum(mode, x, y._replace(sign=-y.sign))),
    "fp.mul": _rounded(lambda o, _, x, y: o.product(x, y)),
    "fp.div": _rounded(lambda o, _, x, y: o.quotient(x, y)),
    "fp.fma": _rounded(_Operation.fused),
    "fp.sqrt": _rounded(lambda o, _, x: o.square_root(x)),
    "fp.rem": _remainder,
    "fp.roundToIntegral": _integral,
    "to_fp": _converted,
    "to_fp_unsigned": _converted,
    "fp.to_ubv": _to_word,
    "fp.to_sbv": _to_word,
    "fp.to_ieee_bv": lambda o, x: o.encodes(o.circuits.bits(o.term), x),
}


def is_operation(term: Term) -> bool:
    return term.op in MEANINGS and (term.op != "=" or is_float(term.args[0]))


def meaning(terms: Terms, circuits: Circuits, term: Term) -> Term:
    require(is_operation(term), "this is not an operation on floats")
    return MEANINGS[term.op](_Operation(terms, circuits, term), *term.args)
