"""Questions about a contract's conditions, put to the prover as functions written for the purpose."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from kern.gate.inventory import Function
from kern.project.sources import Source
from kern.proving.contracts import Options
from kern.proving.functions import FunctionRun
from kern.proving.pool import WorkerPair
from kern.python.calls import parameters
from kern.python.functions import AnyFunction
from kern.verdict.evidence import Evidence, Outcome

Types = Mapping[str, str | None]  # Each parameter's annotation.


def parameter_types(node: AnyFunction) -> Types:
    listed = parameters(node.args).items()
    return {name: ast.unparse(each.annotation) if each.annotation else None for name, each in listed}


def mentioned(types: Types, conditions: Iterable[str]) -> Types:
    """A parameter of a type that the prover lacks does no harm if it is left out."""
    names = {n.id for each in conditions for n in ast.walk(ast.parse(each)) if isinstance(n, ast.Name)}
    return {name: kind for name, kind in types.items() if name in names}


def conjuncts(function: Function, kind: str) -> list[ast.expr]:
    def split(condition: ast.expr) -> Iterator[ast.expr]:
        if isinstance(condition, ast.BoolOp) and isinstance(condition.op, ast.And):
            for each in condition.values:
                yield from split(each)
        else:
            yield condition

    return [part for marker in function.markers(kind) for part in split(marker.condition)]


class Lemmas(NamedTuple):
    pair: WorkerPair
    module: Source  # What defines the conditions' names. It has no contract of its own.
    types: Types
    timeout: float

    def implication(self, given: list[str], goals: list[str]) -> Evidence:
        """Proved if the goals follow from what is given. Else it may have a witness."""
        return self._prove(given, goals, [f"assert ({each})" for each in goals or ["True"]])

    def returns(self, given: list[str], call: str) -> Evidence:
        """Proved if the call raises nothing. If it reaches a `raise`, the evidence has a `call`."""
        return self._prove(given, [call], [call])

    def _prove(self, given: list[str], used: list[str], body: list[str]) -> Evidence:
        typed = (f"{n}: {kind}" if kind else n for n, kind in mentioned(self.types, given + used).items())
        lines = [
            self.module.text,
            *(f"# @kern:requires {each}" for each in given or ["True"]),
            f"def kern_lemma({', '.join(typed)}):",
            *(f"    {each}" for each in body),
        ]
        source = replace(self.module, text="\n".join(lines) + "\n")
        run = FunctionRun(self.pair, source, Options(self.timeout, allow_vacuous=True))
        return run.run().claims[-1].evidence[0]

    def provable(self, conditions: list[str]) -> list[str]:
        """Those within the prover's subset."""
        return [c for c in conditions if self.implication([c], []).outcome is not Outcome.UNSUPPORTED]
