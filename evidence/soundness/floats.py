"""The circuit of each operation on floats, against exact evaluation.

A circuit's formula must hold of the right result, whichever way NaN is encoded, and of no other. Where the
standard leaves the result open, it must hold of every result allowed.
"""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from random import Random

from evidence.record import table
from evidence.soundness.tally import Case, Job, Plan, Tally
from kern.checker.circuits import Circuits
from kern.checker.float_meanings import MEANINGS, encoding, is_float, meaning
from kern.checker.models import evaluator  # noqa: F401 (it fills OPERATIONS)
from kern.checker.models.floats import Float
from kern.checker.models.operations import OPERATIONS, Undetermined, Unspecified, Value
from kern.logic.operators import ROUNDING_MODES
from kern.logic.sorts import BOOL, ROUNDING_MODE, Sort, bit_vector, floating_point
from kern.logic.symbols import Function
from kern.logic.terms import Term, Terms
from kern.logic.walk import postorder

FULL, PACKAGES = 5_000, []
GROUPS = list(MEANINGS)
Format = tuple[int, int]
Row = tuple[int, ...]  # For each argument: its bits, or the place of its rounding mode.
_SMALL = [(2, 2), (2, 3), (3, 2), (2, 5), (4, 2), (3, 4), (4, 4), (5, 3), (5, 11)]
_LARGE = [(5, 11), (8, 24), (11, 53)]
_MOST_ROWS = 170_000
_OPERANDS = dict.fromkeys(["=", "fp.eq", "fp.lt", "fp.leq", "fp.min", "fp.max", "fp.rem"], "ff")
_OPERANDS |= dict.fromkeys(["fp.add", "fp.sub", "fp.mul", "fp.div"], "mff")
_OPERANDS |= {"fp.fma": "mfff", "fp.sqrt": "mf", "fp.roundToIntegral": "mf"}


def applications(terms: Terms, op: str, format: Format) -> Iterator[Term]:
    """`op` on unknowns. A conversion goes to or from several narrower and wider sorts."""
    exponent, precision = format
    own, words = (
        floating_point(*format),
        [bit_vector(n) for n in (1, precision - 1, precision + 2, 2 * precision)],
    )

    def on(sorts: Sequence[Sort], params: tuple[int, ...] = ()) -> Term:
        return terms.make(
            op, tuple(terms.call(Function(f"x{i}", (), s)) for i, s in enumerate(sorts)), params
        )

    if op in ("fp.to_ubv", "fp.to_sbv"):
        yield from (on([ROUNDING_MODE, own], word.indices) for word in words)
    elif op.startswith("to_fp"):
        others = product({2, exponent, exponent + 2}, {2, precision, precision + 3}) if op == "to_fp" else ()
        yield from (on([ROUNDING_MODE, own], other) for other in others)
        yield from (on([ROUNDING_MODE, word], format) for word in words)
    else:
        yield on([ROUNDING_MODE if kind == "m" else own for kind in _OPERANDS.get(op, "f")])


def _count(sort: Sort) -> int:
    return len(ROUNDING_MODES) if sort is ROUNDING_MODE else 2 if sort is BOOL else 1 << sum(sort.indices)


def every_row(term: Term) -> list[Row]:
    """Empty if there are too many."""
    ranges, total = [range(_count(arg.sort)) for arg in term.args], 1
    for each in ranges:
        total *= each.stop
    return list(product(*ranges)) if total <= _MOST_ROWS else []


def random_row(random: Random, term: Term) -> Row:
    """Leans to runs of equal bits, which make ties and carries, and to exponents at an edge or close by."""

    def runs(width: int) -> int:
        low, high = sorted(random.randint(0, width) for _ in range(2))
        mask, noise = (1 << high) - (1 << low), random.getrandbits(width)
        return random.choice(
            [0, mask, mask, noise, noise, noise & mask, noise | mask, (1 << width) - 1 - mask]
        )

    row, exponents = [], []
    for sort in (arg.sort for arg in term.args):
        if sort.kind != "FloatingPoint":
            row.append(random.randrange(5) if sort is ROUNDING_MODE else runs(sort.width))
            continue
        width, precision = sort.indices
        bias = (1 << width - 1) - 1
        near = random.choice([0, bias, *exponents, *exponents, sum(exponents) - bias])
        spread = random.choice([0, 2, precision + 3, 2 * precision + 3])
        exponents.append(
            random.choice([runs(width), *[near + random.randint(-spread, spread)] * 3]) % (1 << width)
        )
        row.append((random.getrandbits(1) << width | exponents[-1]) << precision - 1 | runs(precision - 1))
    return tuple(row)


def _value(sort: Sort, code: int) -> Value:
    if sort.kind == "FloatingPoint":
        return Float.from_bits(code, *sort.indices)
    return ROUNDING_MODES[code] if sort is ROUNDING_MODE else code


def _code(value: Value) -> int:
    if isinstance(value, Float):
        return value.sign << value.exponent_bits + value.precision - 1 | value.magnitude
    return int(value)


def _trials(random: Random, term: Term, row: Row) -> Iterator[tuple[Row, bool]]:
    """The row with a right result and with one that is a bit off, and whether each is allowed."""
    values, count = (
        [_value(arg.sort, code) for arg, code in zip(term.args, row, strict=True)],
        _count(term.sort),
    )
    flip = 1 << random.randrange(count.bit_length() - 1)
    try:
        right = OPERATIONS[term.op](term, *values)
    except Undetermined as gap:
        allowed = gap.allowed if isinstance(gap, Unspecified) else ()
        for code in map(_code, allowed or [random.randrange(count)]):
            yield (*row, code), True
            yield (*row, code ^ flip), not allowed or gap.allows(_value(term.sort, code ^ flip))
        return
    yield (*row, _code(right)), True
    yield (*row, _code(right) ^ flip), _value(term.sort, _code(right) ^ flip) == right


def _simulated(formula: Term, inputs: dict[Term, int], ones: int) -> int:
    """All trials at once: bit n of each number belongs to trial n."""
    wires = dict(inputs)
    for gate in postorder([formula], lambda gate: () if gate in inputs else gate.args):
        if gate in inputs:
            continue
        match gate.op, [wires[arg] for arg in gate.args]:
            case "not", [a]:
                wires[gate] = ones ^ a
            case "=", [a, b]:
                wires[gate] = ones ^ a ^ b
            case "ite", [c, a, b]:
                wires[gate] = c & a | ~c & b
            case "and" | "true", args:
                wires[gate] = ones
                for arg in args:
                    wires[gate] &= arg
    return wires[formula]


def wrong_rows(terms: Terms, term: Term, rows: Sequence[Row], random: Random) -> list[Row]:
    """Each with the result on which the circuit and evaluation disagree."""
    circuits, slots = Circuits(terms), (*term.args, term)
    trials = [trial for row in rows for trial in _trials(random, term, row) if _can_be(term, trial[0])]
    inputs: dict[Term, int] = {}
    for place, slot in enumerate(slots):
        codes = [row[place] for row, _ in reversed(trials)]
        if slot.sort is ROUNDING_MODE:
            wires, codes = (
                [terms.equal(slot, terms.apply(m)) for m in ROUNDING_MODES],
                [1 << c for c in codes],
            )
        elif slot.sort is BOOL:
            wires = [slot]
        else:
            wires = encoding(terms, circuits, slot) if is_float(slot) else circuits.bits(slot)
        text = "".join([f"{code:0{len(wires)}b}" for code in codes])
        inputs |= {wire: int(text[i :: len(wires)], 2) for i, wire in enumerate(reversed(wires))}
    held = _simulated(meaning(terms, circuits, term), inputs, (1 << len(trials)) - 1)
    answers = reversed(f"{held:0{len(trials)}b}")
    return [row for (row, is_right), answer in zip(trials, answers, strict=True) if is_right != int(answer)]


def _can_be(term: Term, row: Row) -> bool:
    """An unknown's bits are its fp.to_ieee_bv, which has one encoding of NaN, whichever that is."""
    if term.op not in ("=", "fp.to_ieee_bv") or row[0] == row[1]:
        return True
    return term.op == "=" and not all(_value(term.args[0].sort, code).is_nan for code in row[:2])


def compare(op: str, format: Format, samples: int, seed: int) -> Tally:
    """With no `samples`, on every argument."""
    tally, random, terms = Tally(), Random(f"{op} {format} {seed}"), Terms()
    for term in applications(terms, op, format):
        rows = [random_row(random, term) for _ in range(samples)] or every_row(term)
        tally.counts[op, "random" if samples else "every"] += len(rows)
        if wrong := rows and wrong_rows(terms, term, rows, random):
            tally.counts[op, "wrong"] += len(wrong)
            sorts = [str(each.sort) for each in (*term.args, term)]
            stored = {"job": [op, format, samples, seed], "sorts": sorts, "bits": list(map(bin, wrong[0]))}
            cause = f"{op}: the circuit and evaluation disagree"
            tally.findings.append(Case(cause, "json", json.dumps(stored).encode() + b"\n"))
    return tally


def jobs(plan: Plan) -> Iterator[Job]:
    for op in plan.groups:
        yield from (partial(compare, op, format, 0, plan.seed) for format in _SMALL)
        yield from (partial(compare, op, format, plan.size, plan.seed) for format in _LARGE)


def replay(case: Case, timeout: float) -> Tally:
    op, format, samples, seed = json.loads(case.content)["job"]
    return compare(op, tuple(format), samples, seed)


def figures(tally: Tally) -> dict[str, object]:
    heading = ["Operator", "All arguments, in small formats", "Random, at 16, 32 and 64 bits", "Wrong"]
    return {
        "arguments": tally.total("every", "random"),
        "by_operator": table(heading, *tally.rows("every", "random", "wrong")),
    }
