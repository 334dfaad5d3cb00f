"""cvc5's process: it decides scripts, and steers the generator to the border of sat and unsat."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from random import Random
from typing import Any

import cvc5

from evidence.soundness.formulas import GaveUp, compose
from evidence.soundness.opinions import Compose, Decide, Opinion
from kern.workers.frames import Promise

# The limit is in cvc5's own steps, so that a seed gives the same formulas on any machine.
_OPTIONS = {
    "incremental": "true",
    "rlimit-per": "30000",
    "arrays-exp": "true",
    "fp-exp": "true",
}
_PAIRS_A_SEARCH = 5


class Session:
    def __init__(self, *features: str) -> None:
        self._solver = cvc5.Solver(cvc5.TermManager())
        for option in (_OPTIONS | dict.fromkeys(features, "true")).items():
            self._solver.setOption(*option)
        self._parser = cvc5.InputParser(self._solver)
        self._symbols = self._parser.getSymbolManager()

    def __call__(self, commands: str) -> list[str]:
        if (
            "-rec " in commands
        ):  # It finds no model otherwise. The option assumes termination, which holds here.
            self._solver.setOption("fmf-fun", "true")
        self._parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, commands, "script")
        printed = []
        while not (command := self._parser.nextCommand()).isNull():
            if output := command.invoke(self._solver, self._symbols).strip():
                if output.startswith("(error"):
                    raise GaveUp(output)
                printed.append(output)
        return printed

    def value(self, term: str) -> str:
        self._parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, term, "term")
        read = self._parser.nextTerm()
        try:
            return str(self._solver.getValue(read))
        except RuntimeError:
            raise GaveUp from None

    def core_size(self) -> int:
        return len(self._solver.getUnsatAssumptions())


def _decide(script: str) -> list[str] | None:
    try:
        return [answer.split()[0] for answer in Session()(script)]
    except GaveUp:
        return None


def _compose(theory: str, seed: str) -> list[dict[str, Any]]:
    """Any number of scripts. A new solver decides each, from its text alone."""
    random, made = Random(seed), []
    with suppress(GaveUp):
        for pair in islice(
            compose(random, theory, Session("produce-models", "produce-unsat-assumptions")), _PAIRS_A_SEARCH
        ):
            script = pair.script(random)
            if answers := _decide(script):
                made.append({"pair": pair, "script": script, "answers": answers})
    return made


def handle(request: Decide | Compose) -> Iterator[Promise | Opinion]:
    for item in request.items:
        yield Promise(4)
        yield Opinion(_compose(*item) if isinstance(request, Compose) else _decide(item))
