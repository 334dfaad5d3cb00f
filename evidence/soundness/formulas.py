"""Pairs of formulas, one assertion apart, on either side of the border between sat and unsat."""

import re
from collections.abc import Iterator
from random import Random
from typing import NamedTuple, Protocol

from evidence.generators.grammar import Grammar
from evidence.soundness.theories import THEORIES, declarations_for, grammar, with_values

_CANDIDATES, _MOST_SIMPLE_CLASHES = 24, 2
# Each has two claims. ALL stands for the shared assertions, and LAST for the one that tips them over.
_SCRIPTS = [
    "(assert LAST)\n(check-sat)\nALL\n(check-sat)",
    "ALL\n(push 1)\n(assert LAST)\n(check-sat)\n(pop 1)\n(assert (not LAST))\n(check-sat)",
    "(push 1)\n(assert LAST)\n(push 2)\nALL\n(check-sat)\n(pop 2)\n(check-sat)",
    "ALL\n(declare-const on Bool)\n(assert (= on LAST))\n"
    "(check-sat-assuming (on))\n(check-sat-assuming ((not on)))",
    "ALL\n(push 1)\n(define-fun last () Bool (not LAST))\n(assert last)\n(check-sat)\n(pop 1)\n"
    "(define-fun last () Bool LAST)\n(assert (! last :named goal))\n(check-sat)",
]


class GaveUp(Exception):
    """These random choices lead no further."""


class Solver(Protocol):
    def __call__(self, commands: str) -> list[str]:
        """What the commands print."""

    def value(self, term: str) -> str:
        """In the last model."""

    def core_size(self) -> int:
        """How many of the last assumptions it found to clash."""


class Pair(NamedTuple):
    """`shared` has a model, and is meant to have none together with `last`."""

    declarations: str
    shared: list[str]
    last: str

    def script(self, random: Random) -> str:
        parts = {"ALL": "\n".join(f"(assert {each})" for each in self.shared), "LAST": self.last}
        form = random.choice(_SCRIPTS if self.shared else _SCRIPTS[1::2])  # No claim is to be empty.
        commands = re.sub("ALL|LAST", lambda found: parts[found[0]], form)
        return f"(set-logic ALL)\n{self.declarations}\n{commands}\n"


def compose(random: Random, theory: str, solver: Solver) -> Iterator[Pair]:
    forms, kinds = grammar(random, theory), THEORIES[theory][2].split()
    if kinds and random.random() < 0.6:
        yield _computed(random, [compound(random, forms, random.choice(kinds)) for _ in range(3)], solver)
    else:
        yield from _tightened(
            random, [compound(random, forms, "Bool", 2) for _ in range(_CANDIDATES)], solver
        )


def compound(random: Random, forms: Grammar, kind: str, operators: int = 1) -> str:
    while True:
        term = forms.fill(random, f"{{{kind}}}", random.choice([1, 2, 2, 2, 3]))
        if term.count("(") - term.count("(not ") - term.count("(_ ") >= operators:
            return term


def _tightened(random: Random, candidates: list[str], solver: Solver) -> Iterator[Pair]:
    """Each new assertion is false in the model so far, and one that leaves no model ends a pair."""
    solver(f"(set-logic ALL){declarations_for(' '.join(candidates))}")
    shared: list[str] = []
    has_model, simple_clashes = False, 0
    for candidate in candidates:
        is_denied = solver.value(candidate) == "true" if has_model else random.random() < 0.5
        last = f"(not {candidate})" if is_denied else candidate
        if has_model := _answer(solver, " ".join([*shared, last])) == "sat":
            shared.append(last)
            continue
        clashing = solver.core_size()
        simple_clashes += clashing == 2
        if clashing > 2 or (clashing == 2 and simple_clashes <= _MOST_SIMPLE_CLASHES):
            yield Pair(declarations_for(" ".join([*shared, last])), list(shared), last)


def _answer(solver: Solver, formulas: str) -> str:
    [answer] = solver(f"(check-sat-assuming ({formulas}))")
    if answer not in ("sat", "unsat"):
        raise GaveUp
    return answer


def _computed(random: Random, terms: list[str], solver: Solver) -> Pair:
    """With a value for each constant, can the terms differ from what cvc5 computes?"""
    text = " ".join(terms)
    values = with_values(random, text)
    bindings = "".join(f"({name} {value})" for name, value in values.items())
    if not values:
        raise GaveUp
    solver(f"(set-logic ALL){declarations_for(text)}")
    _answer(solver, "true")
    equations = " ".join(f"(= {term} {solver.value(f'(let ({bindings}) {term})')})" for term in terms)
    if random.random() < 0.3:
        shared, last = [f"(= {name} {value})" for name, value in values.items()], f"(not (and {equations}))"
    else:
        shared, last = [], f"(let ({bindings}) (not (and {equations})))"
    return Pair(declarations_for(" ".join([*shared, last])), shared, last)
