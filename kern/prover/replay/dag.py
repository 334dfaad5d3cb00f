"""Each node of Z3's proof becomes clauses.

A node that rests on no hypothesis gets its fact, or the fact's disjuncts. One that does gets clauses
by which its open premises force its fact, and a `lemma` resolves all of those in one step.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from kern.checker.rejection import Rejected
from kern.checker.rules import Clause
from kern.logic.errors import IllFormed
from kern.logic.terms import Term
from kern.logic.walk import postorder, subterms
from kern.prover.builder import Builder, Step
from kern.prover.deadline import Deadline
from kern.prover.replay import equations
from kern.prover.replay.tactics import Tactics
from kern.prover.z3.steps import NODES_BETWEEN_CLOCK_CHECKS, Node

_BY_DEFINITION = ("def-axiom", "and-elim", "not-or-elim", "iff-true", "iff-false", "true-axiom")
_QUANTIFIER_REWRITES = ("der", "elim-unused", "pull-quant", "push-quant")
_REWRITES = ("rewrite", "rewrite*", "commutativity", "intro-def", *_QUANTIFIER_REWRITES)
_CONGRUENCES = ("monotonicity", "quant-intro", "nnf-pos", "nnf-neg", "apply-def")
_EQUATIONAL = frozenset(["mp", "mp~", "symm", "trans", "trans*", *_CONGRUENCES])
# A hole is a step that could not be proved. After this many, later steps get no search, only cheap tactics.
_HOLES_BEFORE_GIVING_UP = 3


class Reconstruction:
    def __init__(self, builder: Builder, given: dict[Term, Step], deadline: Deadline, effort: float) -> None:
        self._builder = builder
        self._terms = builder.terms
        self._deadline = deadline
        self._tactics = Tactics(builder, deadline, effort)
        self._units = dict(given)
        self._closed: dict[Node, Step] = {}
        # Of each node that rests on hypotheses: its premises that do, and the clauses that take those to
        # its fact by unit propagation. A hypothesis has neither.
        self._open: dict[Node, Sequence[Node]] = {}
        self._clauses: dict[Node, Sequence[Step]] = {}
        self._equational: dict[tuple[Term, ...], Sequence[Step]] = {}
        self.holes: list[Node] = []

    def run(self, nodes: list[Node]) -> Step | None:
        """The empty clause, if every step could be re-derived."""
        units, closed = self._units, self._closed
        for place, node in enumerate(nodes):
            if not place % NODES_BETWEEN_CLOCK_CHECKS:
                self._deadline.check()
            if (fact := node.fact) in units:
                closed[node] = units[fact]
            elif not self.holes or all(map(self._is_done, node.premises)):
                try:
                    is_replayed = fact is not None and self._replay(node, fact)
                except (Rejected, IllFormed):
                    is_replayed = False
                if not is_replayed:
                    self.holes.append(node)
                    self._tactics.may_search = len(self.holes) < _HOLES_BEFORE_GIVING_UP
        if not self._is_done(nodes[-1]):
            return None
        step, left_open = self._discharge(nodes[-1], self._terms.false)
        self.holes += left_open
        return step and self._builder.derive([], [step])

    def missing(self) -> Counter[str]:
        return Counter(node.rule for node in self.holes)

    def salvage(self, nodes: list[Node]) -> list[Step]:
        """The proved premises of the unproved steps: contradictory too, so a search can start from them."""
        needed = [premise for node in nodes if not self._is_done(node) for premise in node.premises]
        reached = postorder(needed, lambda node: node.premises if node in self._open else ())
        steps = dict.fromkeys(self._closed[node] for node in reached if node in self._closed)
        return [step for step in steps if not any(each.has_free for each in step.clause)]

    def _is_done(self, node: Node) -> bool:
        return node in self._closed or node in self._open

    def _record(self, node: Node, step: Step | None, opened: Sequence[Node]) -> bool:
        if step and opened:
            self._open[node], self._clauses[node] = opened, [step]
        elif step:
            self._closed[node] = step
            if step.clause == (node.fact,):
                self._units[step.clause[0]] = step
        return step is not None

    def _replay(self, node: Node, fact: Term) -> bool:
        rule, premises = node.rule, node.premises
        if node.clauses:
            return self._propagate(node, fact)
        if rule == "hypothesis":
            self._open[node] = self._clauses[node] = ()
            return True
        if rule == "lemma":
            return self._record(node, *self._discharge(premises[0], fact))
        if rule == "th-lemma-bv" and any(term.op == "bit" for term in subterms(fact)):
            return False  # Z3's bits are not the checker's circuits. A search over the rest does better.
        facts: list[Any] = [premise.fact for premise in premises]
        if fact in facts:
            same = premises[facts.index(fact)]
            if same in self._closed:
                return self._record(node, self._closed[same], ())
            self._open[node], self._clauses[node] = self._open[same], self._clauses[same]
            return True
        # A resolution uses its first premise as the clause that it already is.
        opened, units = self._partition(premises[1:] if rule == "unit-resolution" else premises)
        if rule == "unit-resolution" and premises[0] in self._open:
            opened.insert(0, premises[0])
        if rule in _EQUATIONAL and (steps := self._by_equality(rule, fact, facts)):
            if opened:
                self._open[node], self._clauses[node] = opened, [*units, *steps]
                return True
            if fact.op != "or" and fact is not self._terms.false:
                return self._record(node, Step((fact,), "resolve", (fact,), [*units, *steps]), ())
        return self._by_any_way(node, fact, facts, opened, units)

    def _partition(self, premises: list[Node]) -> tuple[list[Node], list[Step]]:
        """The premises that rest on hypotheses, and the facts of the others as unit clauses."""
        opened, units, is_open = [], [], self._open
        for premise in premises:
            if premise in is_open:
                opened.append(premise)
            else:
                units.append(self._unit(premise))
        return opened, units

    def _propagate(self, node: Node, fact: Term) -> bool:
        """Under hypotheses nothing is resolved yet: the lemma that discharges them does that."""
        opened, steps = self._partition(node.premises[node.clauses :])
        for premise in node.premises[: node.clauses]:
            if disjuncts := self._as_disjuncts(premise):
                steps.append(disjuncts)
            elif clause := premise.fact:
                if premise in self._open:
                    opened.append(premise)
                else:
                    steps.append(self._unit(premise))
                steps.append(self._builder.case("connective", clause, len(clause.args)))
        if not opened:
            return self._record(node, self._builder.derive([fact], steps), ())
        self._open[node], self._clauses[node] = opened, steps
        return True

    def _by_equality(self, rule: str, fact: Term, facts: list[Term]) -> Sequence[Step]:
        """Clauses that are sure to take `facts` to `fact`, or none. Z3 repeats a step for each lemma."""
        key = (fact, *facts)
        if not (steps := self._equational.get(key, ())):
            if rule in ("mp", "mp~"):
                is_exact = facts[1].op == "=" and facts[1].args == (facts[0], fact)
                steps = [self._builder.axiom("modus_ponens", facts[0], fact)] if is_exact else ()
            elif fact.op == "=" and fact.args[0] is not fact.args[1]:
                way = equations.congruences if rule in _CONGRUENCES else equations.chain
                steps = way(self._builder, fact, facts)
            self._equational[key] = steps
        return steps

    def _by_any_way(
        self, node: Node, fact: Term, facts: list[Term], opened: list[Node], units: list[Step]
    ) -> bool:
        self._deadline.check()
        denied = [premise.fact.negated for premise in opened if premise.fact]
        for way in filter(None, self._ways(node, fact, facts)):
            steps = [*units, *way]
            if fact.op == "or" and not opened and (step := self._builder.derive(fact.args, steps)):
                return self._record(node, step, ())
            if step := self._builder.derive([fact, *denied], [*self._introductions(fact), *steps]):
                return self._record(node, step, opened)
        return False

    def _as_disjuncts(self, node: Node) -> Step | None:
        """The node's step, if its clause is the disjuncts of the fact and not the fact as one literal."""
        step = self._closed.get(node)
        return step if step and node.fact not in step.clause else None

    def _introductions(self, fact: Term) -> list[Step]:
        places = range(len(fact.args) if fact.op == "or" else 0)
        return [self._builder.case("connective", fact, place) for place in places]

    def _unit(self, node: Node) -> Step:
        if (fact := node.fact) in self._units:
            return self._units[fact]
        unit = fact and self._builder.derive([fact], [*self._introductions(fact), self._closed[node]])
        if not fact or not unit:
            raise Rejected("a premise does not give its own fact")
        self._units[fact] = unit
        return unit

    def _ways(self, node: Node, fact: Term, facts: list[Term]) -> Iterator[Sequence[Step]]:
        """Lists of clauses that may take the premises to `fact`, the likeliest first."""
        builder, tactics, rule = self._builder, self._tactics, node.rule
        if rule == "unit-resolution":
            first, clause = node.premises[0], facts[0]
            yield _listed(self._as_disjuncts(first))
            whole = [] if first in self._open else [self._unit(first)]
            yield (
                [*whole, builder.case("connective", clause, len(clause.args))] if clause.op == "or" else whole
            )
            yield [*whole, *_listed(tactics.prove((*(each.negated for each in facts), fact)))]
            return
        if rule in ("mp", "mp~"):  # `_replay` has tried this already for the other equational rules.
            yield self._by_equality(rule, fact, facts)
        elif rule in _CONGRUENCES and fact.op == "=" and fact.args[0] is not fact.args[1]:
            left, right = (side.atom for side in fact.args)
            if len(facts) == 1 and left.op == right.op == "forall" and left.params == right.params:
                yield _listed(equations.under_binder(builder, fact, self._unit(node.premises[0])))
        elif rule == "sk" and node.hints:
            yield _listed(equations.skolemisation(builder, fact, node.hints[0]))
        elif rule == "quant-inst":
            yield self._instance(fact, node.hints)
        denied = tuple([each.negated for each in facts])
        disjuncts: Clause = fact.args if fact.op == "or" else () if fact is self._terms.false else (fact,)
        if rule in _BY_DEFINITION:
            yield _listed(tactics.by_definition((*denied, fact) if facts else disjuncts))
        elif node.hints and rule in ("farkas", "assign-bounds"):
            yield _listed(
                tactics.by_coefficients([*facts, *(each.negated for each in disjuncts)], node.hints)
            )
        elif rule == "gomory-cut":
            yield _listed(tactics.by_split([*facts, *(each.negated for each in disjuncts)], node.hints))
        is_lemma = rule not in _REWRITES and rule not in _CONGRUENCES and rule not in _BY_DEFINITION
        yield _listed(tactics.prove((*denied, *disjuncts), is_lemma))

    def _instance(self, fact: Term, values: Sequence[Term]) -> list[Step]:
        denied, *rest = fact.args if fact.op == "or" else (fact,)
        step = self._builder.axiom("instantiate", denied.negated, *values)
        instance = step.clause[1]
        if instance in rest:
            return [step]
        return [step, *_listed(self._tactics.prove((-instance, *rest)))]

    def _discharge(self, conflict: Node, fact: Term) -> tuple[Step | None, list[Node]]:
        """A lemma: the hypotheses under which `conflict` is false cannot all hold. With those left open."""
        if conflict in self._closed:
            return self._builder.derive([], [self._closed[conflict]]), []
        allowed = {fact, *(fact.args if fact.op == "or" else ())}
        goal, steps, left_open, clauses = [], list[Step](), {}, self._clauses
        for node in postorder([conflict], self._open.__getitem__):
            if clauses[node] or (stated := node.fact) is None:
                steps += clauses[node]
            elif -stated in allowed:
                goal.append(-stated)
            elif proof := self._tactics.prove(
                (stated,)
            ):  # Z3 leaves some true ones open, such as i != i + 1.
                steps.append(proof)
            else:
                goal.append(-stated)
                left_open[node] = -stated
        step = self._builder.derive(goal, list(dict.fromkeys(steps)))
        if step and left_open:
            step = self._builder.derive([fact, *left_open.values()], [*self._introductions(fact), step])
        return step, list(left_open)


def _listed(step: Step | None) -> list[Step]:
    return [step] if step else []
