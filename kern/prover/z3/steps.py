"""The steps of Z3's proof and what each rests on, with nothing read yet of what they say."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from kern.logic.terms import Term
from kern.prover.deadline import Deadline
from kern.prover.z3 import api
from kern.prover.z3.api import Pointer
from kern.prover.z3.reader import Reader

NODES_BETWEEN_CLOCK_CHECKS = 256


@dataclass(eq=False, slots=True)
class Node:
    """One of Z3's steps, or a run of unit propagation. `fact` is None if it uses a symbol of Z3's own."""

    rule: str
    declaration: Pointer
    written: Pointer  # The fact, as Z3 has it.
    clauses: int = 0  # In a run, this many premises come first, each forcing a literal. The rest are units.
    premises: list["Node"] = field(default_factory=list, repr=False)
    fact: Term | None = None
    hints: Sequence[Any] = ()  # Coefficients of a lemma, or the terms of an instance or a skolemisation.


class Steps:
    """Most steps of a long proof propagate a unit for one other step. They get no node."""

    def __init__(self, reader: Reader, root: Pointer, deadline: Deadline) -> None:
        self._reader, self._rule, self._width = reader, cache(reader.name), cache(partial(_width_of, reader))
        self._true, self._false = reader.z3.make("true"), reader.z3.make("false")
        self._made: dict[Pointer, Node] = {}
        self._last_met_in: dict[Pointer, Pointer] = {}
        self.nodes: list[Node] = []  # Each after its premises.
        self._walk(root, deadline)
        self.without_node = len(self._last_met_in.keys() - self._made.keys())

    def _walk(self, root: Pointer, deadline: Deadline) -> None:
        made, nodes = self._made, self.nodes
        begun: dict[Pointer, tuple[Node, list[Pointer]]] = {}
        pending = [root]
        while pending:
            if (ast := pending.pop()) in made:
                continue
            node, above = begun.pop(ast) if ast in begun else self._begin(ast)
            if missing := [each for each in above if each not in made]:
                begun[ast] = node, above
                pending.append(ast)
                pending += reversed(missing)
            elif node.rule == "proof-bind":
                made[ast] = made[above[0]]
            else:
                made[ast], node.premises = node, list(map(made.__getitem__, above))
                nodes.append(node)
                if not len(nodes) % NODES_BETWEEN_CLOCK_CHECKS:
                    deadline.check()

    def _begin(self, ast: Pointer) -> tuple[Node, list[Pointer]]:
        declaration, above = self._reader.declaration(ast), self._reader.arguments(ast)
        rule, written = self._rule(declaration), above.pop() if above else self._true
        if rule == "proof-bind":  # What is proved under a binder is read as about free variables.
            above = [self._reader.z3.call("get_quantifier_body", written)]
        elif rule == "unit-resolution" and self._width(above[0]) == len(above) - (written == self._false):
            clauses, units = self._run(ast, above)
            return Node(rule, declaration, written, len(clauses)), clauses + units
        return Node(rule, declaration, written), above

    def _run(self, last: Pointer, above: list[Pointer]) -> tuple[list[Pointer], list[Pointer]]:
        """The clauses and units of a run of propagation. A step that two runs share gets its own node."""
        reader, rule, width, last_met_in = self._reader, self._rule, self._width, self._last_met_in
        clauses, units = [], []
        pending = [-above[0], *above[:0:-1]]  # A clause is negated, and waits below its units.
        while pending:
            if (ast := pending.pop()) < 0:
                clauses.append(-ast)
            elif (met_in := last_met_in.get(ast)) != last:
                last_met_in[ast] = last
                is_new = met_in is None and ast not in self._made
                if is_new and rule(reader.declaration(ast)) == "unit-resolution":
                    count, clause = reader.count(ast), reader.argument(ast, 0)
                    if width(clause) == count - 1:
                        pending.append(-clause)
                        pending += [reader.argument(ast, place) for place in range(count - 2, 0, -1)]
                        continue
                units.append(ast)
        return clauses, units


def _width_of(reader: Reader, step: Pointer) -> int:
    """How many disjuncts its fact has: none unless that is an `or`."""
    count = reader.count(step)
    if not count or reader.kind(fact := reader.argument(step, count - 1)) != api.APP_AST:
        return 0
    width: int = reader.count(fact)
    return width if width > 1 and reader.name(reader.declaration(fact)) == "or" else 0
