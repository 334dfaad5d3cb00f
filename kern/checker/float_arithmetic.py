"""IEEE 754 arithmetic as circuits. An operator finds enough of its exact result, and rounds that once."""

from typing import NamedTuple

from kern.checker.circuits import Bits, Gates
from kern.logic.sorts import Sort
from kern.logic.terms import Term

Mode = dict[str, Term]  # For each rounding mode, the formula that says that it is the one.


class Number(NamedTuple):
    """The top bit of `significand` weighs 2^exponent. `is_nan` overrides the rest, then `is_infinite`."""

    is_nan: Term
    is_infinite: Term
    sign: Term
    exponent: Bits  # In two's complement.
    significand: Bits


class Arithmetic(Gates):
    """Built for one operation: `exponent_width` must be so large that none of its exponents wraps."""

    exponent_width: int

    def padded(self, bits: Bits, width: int) -> Bits:
        return bits + [self.off] * (width - len(bits))

    def any(self, bits: Bits) -> Term:
        return -self.equal(bits, [self.off] * len(bits))

    def all(self, *bits: Term) -> Term:
        return self.equal(list(bits), [self.on] * len(bits))

    def constant(self, value: int) -> Bits:
        return [self.on if value >> place & 1 else self.off for place in range(self.exponent_width)]

    def is_zero(self, x: Number) -> Term:
        return -self.any([x.is_nan, x.is_infinite, self.any(x.significand)])

    def unpack(self, bits: Bits, sort: Sort) -> Number:
        exponent_bits, precision = sort.indices
        fraction, field = bits[: precision - 1], bits[precision - 1 : -1]
        is_special, is_normal, has_fraction = self.all(*field), self.any(field), self.any(fraction)
        biased = self.padded([self.either(field[0], -is_normal), *field[1:]], self.exponent_width)
        exponent = self.subtract(biased, self.constant((1 << exponent_bits - 1) - 1))
        is_nan, is_infinite = self.both(is_special, has_fraction), self.both(is_special, -has_fraction)
        return Number(is_nan, is_infinite, bits[-1], exponent, [*fraction, is_normal])

    def integer(self, sign: Term, magnitude: Bits) -> Number:
        return Number(self.off, self.off, sign, self.constant(len(magnitude) - 1), magnitude)

    def normalised(self, x: Number) -> Number:
        """The same number with the top bit of its significand set, unless it is zero."""
        bits, count = x.significand, list[Term]()
        for stage in reversed(range((len(bits) - 1).bit_length())):
            count.insert(0, -self.any(bits[-(1 << stage) :]))
            bits = self.select(count[0], [self.off] * (1 << stage) + bits[: -(1 << stage)], bits)
        exponent = self.subtract(x.exponent, self.padded(count, self.exponent_width))
        return x._replace(exponent=exponent, significand=bits)

    def _sticky_shift(self, bits: Bits, amount: Bits) -> Bits:
        """To the right. The lowest bit says whether anything is set there or has passed it."""
        stages = (len(bits) - 1).bit_length()
        moves = [(bit, 1 << stage) for stage, bit in enumerate(amount[:stages])]
        for bit, places in [*moves, (self.any(amount[stages:]), len(bits))]:
            moved = self.padded([self.any(bits[: places + 1]), *bits[places + 1 :]], len(bits))
            bits = self.select(bit, moved, bits)
        return bits

    def _without_fraction(self, mode: Mode, sign: Term, bits: Bits) -> Bits:
        """Rounds a magnitude whose lowest two bits lie behind the point: the sticky bit, then the half."""
        sticky, half, is_odd = bits[:3]
        goes_up = [
            self.all(mode["RNE"], half, self.either(sticky, is_odd)),
            self.both(mode["RNA"], half),
            self.both(self.choose(sign, mode["RTN"], mode["RTP"]), self.either(half, sticky)),
        ]
        total, carry = self.add_with_carry(bits[2:], [self.off] * len(bits[2:]), self.any(goes_up))
        return [*total, carry]

    def round(self, mode: Mode, x: Number, sort: Sort) -> Bits:
        """The encoding of `x` in `sort`, unless it is NaN."""
        exponent_bits, precision = sort.indices
        greatest = (1 << exponent_bits - 1) - 1
        x = self.normalised(x)
        bits = [self.off] * (precision + 1) + x.significand
        bits = [self.any(bits[: -precision - 1]), *bits[-precision - 1 :]]
        is_large = self.both(bits[-1], self.subtract(self.constant(greatest), x.exponent)[-1])
        lack = self.subtract(self.constant(1 - greatest), x.exponent)
        *bits, is_normal = self._sticky_shift(bits, [self.both(-lack[-1], bit) for bit in lack])
        biased = self.add(x.exponent, self.constant(greatest))[:exponent_bits]
        # A carry out of the fraction raises the exponent, as far as infinity.
        field = [self.both(is_normal, bit) for bit in biased]
        magnitude = self._without_fraction(mode, x.sign, bits + field)[:-1]
        stays_finite = self.either(mode["RTZ"], self.choose(x.sign, mode["RTP"], mode["RTN"]))
        stops = self.both(stays_finite, -x.is_infinite)
        limit = [stops] * (precision - 1) + [-stops] + [self.on] * (exponent_bits - 1)
        return [*self.select(self.either(x.is_infinite, is_large), limit, magnitude), x.sign]

    def whole(self, mode: Mode, x: Number, width: int) -> tuple[Term, Bits]:
        """Whether an unpacked `x` is 2^width or more. If not, its magnitude as an integer, one bit wider."""
        room = self.subtract(self.constant(width - 1), x.exponent)
        bits = [self.off] * (2 + width - len(x.significand)) + x.significand
        return room[-1], self._without_fraction(mode, x.sign, self._sticky_shift(bits, room))

    def sum(self, mode: Mode, x: Number, y: Number) -> Number:
        """Both are normalised, or both unpacked from one format. Their significands are of one length."""
        keys = [[*n.significand[:-1], *n.exponent[:-1], -n.exponent[-1], n.significand[-1]] for n in (x, y)]
        swaps, differ = self.at_most(*keys), self.differ(x.sign, y.sign)
        exponent = self.select(swaps, y.exponent, x.exponent)
        gap = self.subtract(exponent, self.select(swaps, x.exponent, y.exponent))
        # Three bits more will do: the sticky bit is set only if at most one leading bit cancels.
        first, second = ([self.off] * 3 + n.significand for n in (x, y))
        larger, smaller = self.select(swaps, second, first), self.select(swaps, first, second)
        addend = [self.differ(differ, bit) for bit in [*self._sticky_shift(smaller, gap), self.off]]
        total = self.add_with_carry([*larger, self.off], addend, differ)[0]
        cancels = self.both(differ, -self.any(total))
        sign = self.choose(cancels, mode["RTN"], self.choose(swaps, y.sign, x.sign))
        return Number(
            self.any([x.is_nan, y.is_nan, self.all(x.is_infinite, y.is_infinite, differ)]),
            self.either(x.is_infinite, y.is_infinite),
            self.choose(x.is_infinite, x.sign, self.choose(y.is_infinite, y.sign, sign)),
            self.add(exponent, self.constant(1)),
            total,
        )

    def product(self, x: Number, y: Number) -> Number:
        is_infinite, width = self.either(x.is_infinite, y.is_infinite), 2 * len(x.significand)
        return Number(
            self.any([x.is_nan, y.is_nan, self.both(is_infinite, self.either(*map(self.is_zero, (x, y))))]),
            is_infinite,
            self.differ(x.sign, y.sign),
            self.add_with_carry(x.exponent, y.exponent, self.on)[0],
            self.multiply(self.padded(x.significand, width), self.padded(y.significand, width)),
        )

    def fused(self, mode: Mode, x: Number, y: Number, z: Number) -> Number:
        z = self.normalised(z)
        longer = z._replace(significand=[self.off] * len(z.significand) + z.significand)
        return self.sum(mode, self.normalised(self.product(x, y)), longer)

    def _reduced(self, rest: Bits, by: Bits) -> tuple[Term, Bits]:
        """Whether `by` fits into `rest`, and what is left if it is then taken away."""
        difference, fits = self.add_with_carry(rest, [-bit for bit in self.padded(by, len(rest))], self.on)
        return fits, self.select(fits, difference, rest)

    def _long_division(self, rest: Bits, dividend: Bits, divisor: Bits) -> tuple[Bits, Bits]:
        """`rest` is the dividend's upper part: as long as the divisor, and less than it."""
        quotient: Bits = []
        for bit in reversed(dividend):
            fits, (*rest, _) = self._reduced([bit, *rest], divisor)
            quotient.insert(0, fits)
        return quotient, rest

    def quotient(self, x: Number, y: Number) -> Number:
        a, b = self.normalised(x), self.normalised(y)
        lower = [self.off] * (len(a.significand) + 1) + a.significand[:1]
        bits, rest = self._long_division([*a.significand[1:], self.off], lower, b.significand)
        alike = [self.both(self.is_zero(x), self.is_zero(y)), self.both(x.is_infinite, y.is_infinite)]
        return Number(
            self.any([x.is_nan, y.is_nan, *alike]),
            self.either(x.is_infinite, self.is_zero(y)),
            self.differ(x.sign, y.sign),
            self.subtract(a.exponent, b.exponent),
            [self.both(-y.is_infinite, bit) for bit in [self.any(rest), *bits]],
        )

    def square_root(self, x: Number) -> Number:
        a = self.normalised(x)
        scaled = self.select(a.exponent[0], [self.off, *a.significand], [*a.significand, self.off])
        square, root, rest = [self.off] * len(scaled) + scaled, list[Term](), [self.off]
        for place in reversed(range(0, len(square), 2)):
            # What is left is at most twice the root so far, so its top bit is clear.
            fits, (*rest, _) = self._reduced(square[place : place + 2] + rest, [self.on, self.off, *root])
            root.insert(0, fits)
        is_nan = self.either(x.is_nan, self.both(x.sign, -self.is_zero(x)))
        half = [*a.exponent[1:], a.exponent[-1]]
        return Number(is_nan, x.is_infinite, x.sign, half, [self.any(rest), *root])

    def remainder(self, x: Number, y: Number, sort: Sort) -> Number:
        """`x` less the multiple of `y` that is nearest, in units of half of `y`'s lowest bit."""
        a, b, (exponent_bits, precision) = self.normalised(x), self.normalised(y), sort.indices
        gap = self.add(self.subtract(a.exponent, b.exponent), self.constant(1))
        wide = self.padded(a.significand, (1 << exponent_bits) + 2 * precision)
        dividend, divisor = self.shift_right(wide[::-1], gap, self.off)[::-1], [self.off, *b.significand]
        quotient, rest = self._long_division([self.off] * len(divisor), dividend, divisor)
        # The divisor is even, so the quotient's parity only breaks a tie.
        is_past_half = -self.at_most([quotient[0], *rest], [*divisor, self.off])
        nearest = self.select(is_past_half, self.subtract(divisor, rest), rest)
        stays = self.either(gap[-1], y.is_infinite)
        return Number(
            self.any([x.is_nan, y.is_nan, x.is_infinite, self.is_zero(y)]),
            self.off,
            self.differ(x.sign, self.both(-stays, is_past_half)),
            self.select(stays, a.exponent, b.exponent),
            self.select(stays, [self.off, *a.significand], nearest),
        )
