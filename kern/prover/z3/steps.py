"""The steps of Z3's proof and what each rests on, with nothing read yet of what they say."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from kern.logic.terms import Term
from kern.prover.deadline import Deadline
from kern.prover.z3.api import Pointer, handle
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
        self._z3 = reader.z3
        self._rule, self._width = cache(partial(_rule_of, reader)), cache(partial(_width_of, reader))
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
        z3, step = self._z3, handle(ast)
        rule, arity = self._rule(declaration := z3.declaration(step))
        above = [z3.argument(step, place) for place in range(arity)]
        written = above.pop() if above else self._true
        if rule == "proof-bind":  # What is proved under a binder is read as about free variables.
            above = [z3.call("get_quantifier_body", written)]
        elif rule == "unit-resolution" and self._width(above[0]) == len(above) - (written == self._false):
            clauses, units = self._run(ast, above)
            return Node(rule, declaration, written, len(clauses)), clauses + units
        return Node(rule, declaration, written), above

    def _run(self, last: Pointer, above: list[Pointer]) -> tuple[list[Pointer], list[Pointer]]:
        """The clauses and units of a run of propagation. A step that two runs share gets its own node."""
        declaration, argument, last_met_in = self._z3.declaration, self._z3.argument, self._last_met_in
        clauses, units = [], []
        pending = [-above[0], *above[:0:-1]]  # A clause is negated, and waits below its units.
        while pending:
            if (ast := pending.pop()) < 0:
                clauses.append(-ast)
            elif (met_in := last_met_in.get(ast)) != last:
                last_met_in[ast] = last
                if met_in is None and ast not in self._made:
                    rule, arity = self._rule(declaration(step := handle(ast)))
                    if rule == "unit-resolution" and self._width(clause := argument(step, 0)) == arity - 1:
                        pending.append(-clause)
                        for place in range(arity - 2, 0, -1):
                            pending.append(argument(step, place))
                        continue
                units.append(ast)
        return clauses, units


def _rule_of(reader: Reader, declaration: Pointer) -> tuple[str, int]:
    """Its name and arity. Z3 declares a rule anew for each number of premises."""
    return reader.name(declaration), reader.z3.call("get_arity", declaration)


def _width_of(reader: Reader, ast: Pointer) -> int:
    """How many disjuncts that step's fact has: none unless it is an `or`."""
    z3, step = reader.z3, handle(ast)
    if not (count := z3.count(step)):
        return 0
    declaration = z3.declaration(fact := handle(z3.argument(step, count - 1)))
    return width if declaration and reader.name(declaration) == "or" and (width := z3.count(fact)) > 1 else 0
