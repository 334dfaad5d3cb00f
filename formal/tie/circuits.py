"""The circuits that `blast` derives. Lean must build the same formula, gate for gate."""

from collections.abc import Iterator, Sequence
from itertools import product
from random import Random

from evidence.generators.language import obligation
from formal.tie.wire import Case, atom_number, listed, literal
from kern.checker.kernel import apply_rule
from kern.checker.rules import Context
from kern.logic.sorts import BOOL
from kern.logic.terms import Term

Wires = Sequence[Term]  # The least significant first.


def _written(circuit: Term) -> str:
    words, pending = [], [circuit]
    while pending:
        gate = pending.pop()
        words.append(str(atom_number(gate)) if gate.op == "free" else gate.op)
        pending += reversed(gate.args)
    return " ".join(words)


def _cases(context: Context, left: Wires, right: Wires) -> Iterator[Case]:
    terms = context.terms

    def word(wires: Wires) -> Term:
        bits = [terms.apply("ite", wire, terms.bit_vector(1, 1), terms.bit_vector(0, 1)) for wire in wires]
        return terms.apply("concat", *reversed(bits)) if len(bits) > 1 else bits[0]

    def blasted(predicate: Term) -> str:
        _, circuit = apply_rule(context, "blast", (predicate,), (), (0,))
        return _written(circuit)

    words, inputs = (word(left), word(right)), f"{listed(map(literal, left))} {listed(map(literal, right))}"
    yield Case(f"bvule {inputs}", blasted(terms.apply("bvule", *words)))
    for op in ("bvadd", "bvsub"):
        bits = [terms.make("bit", (terms.apply(op, *words),), (place,)) for place in range(len(left))]
        yield Case(f"{op} {inputs}", listed(map(blasted, bits)))


def _wires(context: Context, inputs: int) -> list[Term]:
    """Both constants, and each input with its negation."""
    atoms = [context.terms.true, *(context.terms.free(n, BOOL) for n in range(inputs))]
    return [wire for atom in atoms for wire in (atom, -atom)]


def small_words() -> Iterator[Case]:
    context = Context(obligation(""))
    for width, inputs in [(1, 2), (2, 3), (3, 1), (4, 0), (5, 0)]:
        words = list(product(_wires(context, inputs), repeat=width))
        for left, right in product(words, repeat=2):
            yield from _cases(context, left, right)


def unknown_words() -> Iterator[Case]:
    """Each bit is an input of its own, so one formula covers all the values of its width."""
    context = Context(obligation(""))
    for width in (*range(1, 65), 128):
        inputs = _wires(context, 2 * width)[2::2]
        yield from _cases(context, inputs[:width], inputs[width:])


def wide_words(random: Random) -> Iterator[Case]:
    context = Context(obligation(""))
    for _ in range(300):
        wires, width = _wires(context, random.choice([0, 2, 4, 30])), random.randint(6, 128)
        yield from _cases(context, random.choices(wires, k=width), random.choices(wires, k=width))
