"""Real steps: those that the checker meets in certificates which kern has just written."""

from collections.abc import Iterator
from functools import wraps
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

import kern
from evidence.generators.grammar import Grammar
from evidence.generators.language import DECLARATIONS
from formal.tie.wire import Step
from kern.checker.certificate import read_certificate
from kern.checker.kernel import check_proof
from kern.checker.rules import RULES, Clause, Context
from kern.checker.rules.registry import Rule
from kern.logic.terms import Term
from kern.smtlib.script import read_script

_CONTRACTS = Path(__file__).parents[2] / "contracts" / "fixed"
_MAX_STEPS = 250  # Of one rule from one proof, so that a few bit-level proofs do not crowd out the rest.


def _tight_system(random: Random) -> str:
    """More bounds than unknowns, which mostly have no solution and take many sums to show it."""
    integers = random.choice(["i j k", "i j k", "i j", ""]).split()
    names = integers if len(integers) == 3 else [*(f"(to_real {name})" for name in integers), "x", "y"]

    def number(limit: int) -> str:
        value = random.randint(-limit, limit)
        digits = f"{abs(value)}" if names is integers else f"{abs(value) / 2}"
        return f"(- {digits})" if value < 0 else digits

    def bound() -> str:
        summands = " ".join(f"(* {number(4)} {name})" for name in random.sample(names, 2))
        return f"({random.choice(['<=', '<', '>=', '>', '='])} (+ {summands}) {number(6)})"

    return "".join(f"(assert (or {bound()} {bound()}))" for _ in range(16))


def _scripts(random: Random) -> Iterator[str]:
    for path in sorted(_CONTRACTS.glob("*.smt2")):
        yield path.read_text(encoding="utf-8")
    queries = [_tight_system(random) for _ in range(120)]
    for theories in ("core linear", "core linear functions arrays", "core linear nonlinear", "core words"):
        grammar = Grammar(theories)
        queries += [grammar.fill(random, "(assert {Bool})" * 8, depth=2) for _ in range(25)]
    yield DECLARATIONS + "".join(f"(push 1){query}(check-sat)(pop 1)\n" for query in queries)


def real_steps(random: Random) -> dict[str, list[Step]]:
    met: dict[str, list[Step]] = {"resolve": [], "farkas": []}
    kept: dict[str, list[Step]] = {name: [] for name in met}

    def watched(name: str) -> Rule:
        rule = RULES[name]

        @wraps(rule)
        def watch(context: Context, *terms: Term, **keywords: tuple) -> Clause:
            met[name].append(Step(context, name, terms, **keywords))
            return rule(context, *terms, **keywords)

        return watch

    with TemporaryDirectory() as folder, patch.dict(RULES, {name: watched(name) for name in met}):
        certificate = Path(folder, "certificate")
        for text in list(_scripts(random)):
            kern.prove(kern.Source(text), certificate=certificate, allow_vacuous=True, timeout=20, jobs=1)
            entries = read_certificate(certificate.read_text(encoding="utf-8"))
            for query, entry in zip(read_script(text).queries, entries, strict=True):
                answer = entry.get("answer", {})
                if "proof" in answer and "model" not in answer:
                    check_proof(query.obligation(), answer["proof"])
                for name, steps in met.items():
                    kept[name] += random.sample(steps, min(len(steps), _MAX_STEPS))
                    steps.clear()
    return kept
