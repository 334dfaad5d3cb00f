"""Candidates about numbers: bounds, remainders and equations that all the runs so far have met."""

from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement, permutations
from math import gcd, prod

from kern.inference import phrases
from kern.inference.runs import Observed
from kern.inference.vocabulary import Variable, Vocabulary

_LARGEST_COEFFICIENT, _MOST_MONOMIALS, _SPARE_STATES = 10_000, 60, 4
_OFFSETS = (-1, 0, 1, 2)


def plain_facts(vocabulary: Vocabulary, seen: Observed) -> Iterator[str]:
    numbers = vocabulary.with_starts(vocabulary.total_numbers())
    yield from equations(numbers, seen, 1)
    yield from bounds(numbers, vocabulary.constants, seen)
    yield from _remainders(numbers, seen)
    yield from filter(seen.holds, _of_other_types(vocabulary))


def guarded_facts(vocabulary: Vocabulary, seen: Observed, guard: str, more: list[Variable]) -> Iterator[str]:
    """What holds of these and the other numbers only where the guard does not."""
    rest, numbers = seen.unless(guard), vocabulary.with_starts([*vocabulary.numbers, *more])
    if seen and not rest:
        return
    always = set(bounds(numbers, vocabulary.constants, seen)) if seen else set()
    found = [
        each for each in bounds(numbers, vocabulary.constants, rest, is_tight=True) if each not in always
    ]
    others = [*equations(numbers, rest, 1), *filter(rest.holds, _of_other_types(vocabulary))]
    for each in (*(each for each in others if not (seen and seen.holds(each))), *found):
        yield phrases.tidied(f"{guard} or ({each})")


def _of_other_types(vocabulary: Vocabulary) -> Iterator[str]:
    for each in vocabulary.flags:
        yield from (each.text, f"not {each.text}") if each.changes else ()
    yield from (f"{each.text} is not None" for each in vocabulary.optional if each.changes)
    yield from (f"{each.text} == {each.text}" for each in vocabulary.unbound)  # So it is bound.
    for each in vocabulary.fractions:
        limits = ["0", "1", *(other.text for other in vocabulary.fractions if other is not each), each.start]
        relations = ("<=", "<", ">=", ">") if each.changes else ()
        yield from (f"{each.text} {relation} {limit}" for relation in relations for limit in limits)


def bounds(
    numbers: list[Variable], constants: list[int], seen: Observed, is_tight: bool = False
) -> Iterator[str]:
    """The runs may have stopped short, so the tightest bound that they met need not be the true one."""
    columns = {each.text: found for each in numbers if (found := seen.numbers(each.text)) is not None}
    changing = [each.text for each in numbers if each.changes and each.text in columns]
    most_alone = 1 if is_tight else 5
    near = sorted({each + offset for each in constants for offset in (-1, 0, 1)})

    def at_most(parts: dict[str, int], limits: list[int], count: int) -> Iterator[str]:
        rows = zip(*(columns[each] for each in parts), strict=True)
        top = max((sum(map(int.__mul__, parts.values(), row)) for row in rows), default=limits[0])
        kept = [each for each in limits if each >= top][: count if seen else None]
        for limit in dict.fromkeys([*kept, *([0] if kept and top <= 0 else [])]):
            yield (
                phrases.linear(parts, 0, "<")
                if limit == -1 and len(parts) > 1
                else phrases.linear(parts, -limit, "<=")
            )

    for each in changing:
        yield from at_most({each: 1}, near, most_alone)
        yield from at_most({each: -1}, [-limit for limit in reversed(near)], most_alone)
        yield from [f"{each} != 0"] if all(columns[each]) else []
    for a, b in permutations(columns, 2):
        if a in changing or b in changing:
            yield from at_most({a: 1, b: -1}, list(_OFFSETS), 1 if is_tight else 2)
    for a, b in combinations(changing, 2) if seen else ():
        for other in [each for each in columns if each not in (a, b)]:  # As for two pointers, or two piles.
            if not _is_implied(columns[a], columns[b], columns[other]):
                yield from at_most({a: 1, b: 1, other: -1}, [-1, 0], 1)


def _is_implied(a: list[int], b: list[int], limit: list[int]) -> bool:
    """Whether a bound on their sum would say nothing that one on either does not."""
    return max(a) <= 0 or max(b) <= 0 or not any(x + y >= z - 1 for x, y, z in zip(a, b, limit, strict=True))


def _remainders(numbers: list[Variable], seen: Observed) -> Iterator[str]:
    for each in numbers:
        for text in [each.text, f"({each.text} - ({each.start}))"] if each.changes else ():
            column = seen.numbers(text)
            if column and (modulus := gcd(*(value - column[0] for value in column))) > 1:
                for divisor in dict.fromkeys([modulus, *([2] if modulus % 2 == 0 else [])]):
                    yield phrases.tidied(f"{text} % {divisor} == {column[0] % divisor}")
                break


def equations(numbers: list[Variable], seen: Observed, degree: int) -> Iterator[str]:
    """Each product that is a combination of earlier ones gives one. Its multiples would give nothing new."""
    columns = {each.text: found for each in numbers if (found := seen.numbers(each.text)) is not None}
    changing, rows = (
        {each.text for each in numbers if each.changes},
        list(set(zip(*columns.values(), strict=True))),
    )
    places = {text: place for place, text in enumerate(columns)}
    basis: list[tuple[int, list[int]]] = []  # Each with its pivot. After its values comes how it was made.
    products: list[tuple[str, ...]] = []
    dependent: list[tuple[str, ...]] = []
    for factors in (e for size in range(degree + 1) for e in combinations_with_replacement(columns, size)):
        if any(_divides(each, factors) for each in dependent):
            continue
        if len(products) == _MOST_MONOMIALS or (len(factors) > 1 and len(basis) + _SPARE_STATES > len(rows)):
            return
        vector = [prod(row[places[each]] for each in factors) for row in rows] + [0] * _MOST_MONOMIALS
        vector[len(rows) + len(products)] = 1
        products.append(factors)
        for pivot, other in basis:
            if vector[pivot]:
                vector = [x * other[pivot] - y * vector[pivot] for x, y in zip(vector, other, strict=True)]
                vector = [x // common for x in vector] if (common := gcd(*vector)) > 1 else vector
        if any(vector[: len(rows)]):
            basis.append((next(place for place, x in enumerate(vector) if x), vector))
            continue
        dependent.append(factors)
        sign = 1 if vector[len(rows) + len(products) - 1] > 0 else -1
        parts = {
            each: sign * times for each, times in zip(products, vector[len(rows) :], strict=False) if times
        }
        constant = parts.pop((), 0)
        if (
            not changing.isdisjoint(e for each in parts for e in each)
            and max(map(abs, parts.values())) < _LARGEST_COEFFICIENT
        ):
            texts = {" * ".join(f"({e})" for e in each): times for each, times in reversed(parts.items())}
            yield phrases.linear(texts, constant, "==")


def _divides(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    return all(first.count(each) <= second.count(each) for each in first)
