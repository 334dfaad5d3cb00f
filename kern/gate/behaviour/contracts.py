"""The contracts that depend on a changed definition, and whether the old code met them."""

import ast
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache

from kern.gate.inventory import Inventory
from kern.mutation.by_contracts import Refuter
from kern.project.errors import ContractError
from kern.proving.pool import WorkerPair, on_pairs
from kern.testing.runner.launch import Setup
from kern.verdict.claims import Claim


class Contracts:
    def __init__(self, inventory: Inventory, setup: Setup, claims: Sequence[Claim]) -> None:
        """Each of the `claims` has only the evidence on its own contract, the prover's first."""
        self._inventory, self._setup = inventory, setup
        self._claims = [each for each in claims if each.name in inventory.functions(each.path or "")]
        self._used_by = cache(self._definitions_used_by)

    def _definitions_used_by(self, file: str, name: str) -> set[ast.AST]:
        function = self._inventory.functions(file)[name]
        owner = [ast.Name(function.name.partition(".")[0])] if "." in function.name else []
        return {each.node for each in self._inventory.definitions.reached(file, [function.node], owner)}

    def on(self, file: str, name: str, nodes: Sequence[ast.AST]) -> list[Claim]:
        """A definition's own contract, then those of the functions that may use it."""
        near = [each for each in self._claims if file in self._inventory.tree.closure(each.path or "")]
        own = [each for each in near if each.name == f"{file}::{name}"]
        return own + [c for c in near if c not in own and not self._used_by(c.path, c.name).isdisjoint(nodes)]

    def refuted(self, questions: Sequence[tuple[Mapping[str, str], Sequence[Claim]]]) -> list[Claim | None]:
        """For each set of files with other texts, the first of some claims that fails with those."""
        tree, setup = self._inventory.tree, self._setup
        refuter = Refuter(tree, setup.timeout, self._inventory.configuration.decorators)

        def first(pair: WorkerPair, question: tuple[Mapping[str, str], Sequence[Claim]]) -> Claim | None:
            for claim in question[1]:
                file, _, name = claim.name.rpartition("::")
                with suppress(ContractError):  # A marker may name a parameter that the old code lacks.
                    if refuter.refutation(pair, question[0], file, [name]):
                        return claim
            return None

        return on_pairs(first, questions, setup.jobs, setup.memory) if questions else []
