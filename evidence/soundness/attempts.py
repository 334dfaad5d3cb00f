"""Steps to try on the checker: the rules' own test cases, wider ones, and near misses of them all."""

from collections.abc import Callable
from fractions import Fraction
from importlib import import_module
from random import Random
from typing import NamedTuple

from evidence.generators.grammar import Grammar
from evidence.generators.steps import Cases, Step, near_miss, step
from evidence.soundness.formulas import compound
from evidence.soundness.theories import THEORIES, grammar, with_values
from kern.checker.rules import RULES
from kern.logic.operators import OPERATORS
from kern.logic.terms import Term, Terms
from kern.logic.walk import subterms

_FAMILIES = sorted({function.__module__.rpartition(".")[2] for function in RULES.values()})
CASES: dict[str, Cases] = {
    cases.rule: cases
    for family in _FAMILIES
    for cases in import_module(f"evidence.generators.rules.{family}").FAMILY
}
# Half of these are asserted only in a scope that has ended.
_BOUNDS = [
    f"({order} {name} {n})" for order in ("<=", "<") for name in ("i", "j", "(f k)") for n in range(400)
]
MORE_CONTRACT = {
    "assume": f"(push) {''.join(f'(assert {each})' for each in _BOUNDS[1::2])} (pop)"
    + "".join(f"(assert {each})" for each in _BOUNDS[::2]),
}
_ARITHMETIC = Grammar(
    "",
    Int="i, j, 0, 1, 2, (- 3), (+ {Int} {Int}), (- {Int} {Int}), (* {Int} {Int}), (* 2 {Int}), (div {Int} 2)",
    Real="x, 0.0, 0.5, (- 2.0), (to_real {Int}), (to_real i), (+ {Real} {Real}), (* {Real} {Real}),"
    "(/ {Real} 2.0), (/ {Real} 0.0), (/ {Real} x)",
    Word="u, v, #x1, #x6, #xF, (bvadd {Word} {Word}), (bvsub {Word} {Word}), (bvmul {Word} {Word}),"
    "(bvneg {Word}), (bvnot {Word}), (bvshl {Word} #x2), (bvshl {Word} #x5), (bvlshr {Word} #x1),"
    "(bvshl {Word} {Word}), (concat ((_ extract 2 0) {Word}) #b1)",
)
_IDENTITIES = {
    "{Int}": ["(* A (+ B 1)) (+ A (* B A))", "(- A B) (+ (- B) A)", "A B"],
    "{Real}": ["(* (+ A B) A) (+ (* A A) (* A B))", "(/ A (- 4.0)) (* (- 0.25) A)", "A B"],
    "{Word}": [
        *("(bvnot A) (bvsub #xF A)", "(bvmul A (bvsub B #x1)) (bvsub (bvmul B A) A)", "A B"),
        *("(bvshl (bvmul A A) B) (bvmul A (bvshl A B))", "(bvshl A B) (bvshl B A)"),
    ],
}


def _word(random: Random) -> str:
    """Narrow, since Z3 is slow to relate words to integers."""
    return grammar(random, "Bit-vectors", (1, 2, 3)).fill(random, random.choice(["{Bits}", "{Resized}"]))


def _word_predicate(random: Random) -> Step:
    form = random.choice(["(= {Bits} {Bits})"] * 3 + ["(bvule {Bits} {Bits})", "(bvsle {Bits} {Bits})"])
    form = random.choice([form, form, form, "(bit 0 {Bits})", "(bit 1 {Resized})"])
    return step(grammar(random, "Bit-vectors").fill(random, form), random.randrange(2))


def _ground_formula(random: Random) -> Step:
    formula = compound(
        random, grammar(random, random.choice([*THEORIES, "Floats", "Strings and regexes"])), "Bool"
    )
    values = {"q": "true"} | with_values(random, formula)
    bindings = "".join(f"({name} {value})" for name, value in values.items())
    return step(f"(let ({bindings}) {random.choice([formula, f'(not {formula})'])})")


def _narrow_gap(random: Random) -> Step:
    """low < t < high, which only rounding can refute."""
    term, low = _ARITHMETIC.fill(random, random.choice(["{Int}", "{Real}"]), 2), random.randint(-3, 3)
    ends = [f"(/ {n} 2)" for n in (low, low + random.randint(-1, 3))]
    first, second = random.choices(["<", "<", "<=", "="], k=2)
    return step(f"({first} {ends[0]} {term}) ({second} {term} {ends[1]})", 1, 1)


def _identity(random: Random) -> Step:
    kind = random.choice(list(_IDENTITIES))
    sides = {ord(name): _ARITHMETIC.fill(random, kind, random.randint(0, 2)) for name in "AB"}
    return step(random.choice(_IDENTITIES[kind]).translate(sides))


def _numbers(form: str, cases: int = 0) -> Callable[[Random], Step]:
    return lambda random: step(_ARITHMETIC.fill(random, form), *([random.randrange(cases)] if cases else []))


def _any_term(random: Random) -> Step:
    """Most rules reject it; one that does not check its argument's form will not."""
    term = compound(random, grammar(random, random.choice(list(THEORIES))), "Bool")
    return step(term, *random.choices(range(3), k=random.randrange(2)))


_WIDER: dict[str, Callable[[Random], Step]] = {
    "assume": lambda random: step(random.choice(_BOUNDS)),
    "blast": _word_predicate,
    "division": _numbers("{Real} {Real}"),
    "euclidean": _numbers("{Int} {Int}", 4),
    "evaluate": _ground_formula,
    "farkas": _narrow_gap,
    "polynomial": _identity,
    "positional": lambda random: step(_word(random)),
    "word_range": lambda random: step(_word(random)),
    "word_value": lambda random: step(_word(random)),
    "wrap": lambda random: step(_ARITHMETIC.fill(random, f"((_ int_to_bv {random.randint(1, 3)}) {{Int}})")),
}


def written(random: Random, rule: str) -> Step:
    cases, roll = CASES[rule], random.random()
    if roll < 0.05:
        return _any_term(random)
    if roll < 0.15:
        return random.choice(cases.accepts + cases.rejects)[0]
    attempt = (_WIDER.get(rule, cases.generate) if roll < 0.7 else cases.generate)(random)
    return near_miss(random, attempt) if random.random() < 0.2 else attempt


class Attempt(NamedTuple):
    terms: tuple[Term, ...]
    premises: tuple[tuple[Term, ...], ...]
    numbers: tuple[int | Fraction, ...]

    def subterms(self) -> list[Term]:
        return list(subterms(*self.terms, *(literal for premise in self.premises for literal in premise)))


_MOST_SUBTERMS = 50
_PLAIN_OPERATORS = sorted(name for name, operator in OPERATORS.items() if not operator.params)


def bent(random: Random, terms: Terms, attempt: Attempt, spare: list[Term]) -> Attempt:
    """A near miss. It may use `spare` terms, and raises `IllFormed` if it cannot be built."""
    roll, inside = random.random(), attempt.subterms()
    if roll < 0.15 or not inside:
        return attempt._replace(terms=_rearranged(random, attempt.terms, random.choice(inside or spare)))
    if roll < 0.3 and attempt.premises:
        return attempt._replace(premises=_rearranged(random, attempt.premises, (random.choice(inside),)))
    if roll < 0.3 and attempt.numbers:
        old = random.choice(attempt.numbers)
        new = random.choice([-old, old + 1, old - 1, 0, 2 * old, Fraction(old, 2)])
        return attempt._replace(
            numbers=_rearranged(random, attempt.numbers, int(new) if new == int(new) else new)
        )
    if len(inside) > _MOST_SUBTERMS:
        return attempt
    old = random.choice(inside)
    new = _variant(random, terms, old, inside + random.choices(spare, k=20))
    # Everywhere, a step often stays right, and so reaches terms that no generator writes.
    share = random.choice([1, 1, 0.5])

    def replaced(term: Term) -> Term:
        if term is old:
            return new if random.random() < share else old
        return terms.rebuild(term, tuple(map(replaced, term.args)))

    premises = tuple(tuple(map(replaced, premise)) for premise in attempt.premises)
    return Attempt(tuple(map(replaced, attempt.terms)), premises, attempt.numbers)


def _rearranged(random: Random, items: tuple, new: object) -> tuple:
    place = random.randrange(len(items) or 1)
    before, after = items[:place], items[place + 1 :]
    shuffled = tuple(random.sample(items, len(items)))
    return random.choice(
        [(*before, new, *after), (*before, new, *after), before + after, (*items, new), shuffled]
    )


def _variant(random: Random, terms: Terms, term: Term, others: list[Term]) -> Term:
    roll = random.random()
    if roll < 0.15 and term.sort.kind == "Bool":
        return -term
    if roll < 0.25 and len(term.args) > 1:
        return terms.rebuild(term, term.args[::-1])
    if roll < 0.4 and term.args:
        alike = [
            name for name in _PLAIN_OPERATORS if name[:2] == term.op[:2] or max(len(name), len(term.op)) < 4
        ]
        return terms.make(random.choice(alike or _PLAIN_OPERATORS), term.args)
    if roll < 0.5 and term.op in ("int", "real", "bv", "bound", "bit", "extract", "sign_extend"):
        return terms.make(
            term.op, term.args, (abs(term.params[0] + random.choice([-1, 1, 2])), *term.params[1:])
        )
    if roll < 0.55:
        return random.choice([terms.free, terms.bound])(random.randrange(2), term.sort)
    return random.choice([each for each in others if each.sort is term.sort or roll > 0.97])
