"""Each node of Z3's proof becomes one clause.

A node that rests on no hypothesis gets its fact, or the fact's disjuncts. One that does gets the
clause "its open premises imply its fact", and a `lemma` resolves all of those in one step.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kern.checker.rejection import Rejected
from kern.checker.rules import Clause
from kern.logic.errors import IllFormed
from kern.logic.terms import Term
from kern.logic.walk import postorder, subterms
from kern.prover.builder import Builder, Step
from kern.prover.deadline import Deadline
from kern.prover.replay import equations
from kern.prover.replay.ladder import Ladder
from kern.prover.z3.proofs import Node

_BY_DEFINITION = ("def-axiom", "and-elim", "not-or-elim", "iff-true", "iff-false", "true-axiom")
_REWRITES = (
    "rewrite",
    "rewrite*",
    "commutativity",
    "der",
    "elim-unused",
    "pull-quant",
    "push-quant",
    "intro-def",
)
_CONGRUENCES = ("monotonicity", "quant-intro", "nnf-pos", "nnf-neg", "apply-def")
# After this many holes the proof is lost, and the rest is tried cheaply, for what can be saved.
_HOLES_BEFORE_GIVING_UP = 3


class _Replayed(NamedTuple):
    fact: Term
    step: Step | None  # None for a hypothesis.
    open: list[Node]  # The premises that rest on hypotheses.


class Replay:
    def __init__(self, builder: Builder, given: dict[Term, Step], deadline: Deadline) -> None:
        self._builder = builder
        self._terms = builder.terms
        self._deadline = deadline
        self._ladder = Ladder(builder, deadline)
        self._units = dict(given)
        self._done: dict[Node, _Replayed] = {}
        self.holes: list[Node] = []

    def run(self, nodes: list[Node]) -> Step | None:
        """The empty clause, if every step could be re-derived."""
        done = self._done
        for node in nodes:
            self._deadline.check()
            fact = node.fact
            if fact in self._units:
                done[node] = _Replayed(fact, self._units[fact], [])
            elif all(premise in done for premise in node.premises):
                try:
                    replayed = fact and self._replay(node, fact)
                except (Rejected, IllFormed):
                    replayed = None
                if replayed:
                    done[node] = replayed
                    if replayed.step and not replayed.open and replayed.step.clause == (fact,):
                        self._units[replayed.fact] = replayed.step
                else:
                    self.holes.append(node)
                    self._ladder.may_search = len(self.holes) < _HOLES_BEFORE_GIVING_UP
        root = nodes[-1] in done and self._discharge(nodes[-1], self._terms.false)
        if root and root.open:
            self.holes += root.open
        return self._builder.derive([], [root.step]) if root and root.step else None

    def missing(self) -> Counter[str]:
        return Counter(node.rule for node in self.holes)

    def salvage(self, nodes: list[Node]) -> list[Step]:
        """What the steps that failed rest on. These facts are contradictory too, and already simplified."""
        done = self._done
        needed = [
            premise for node in nodes if node not in done for premise in node.premises if premise in done
        ]
        reached = postorder(needed, lambda node: node.premises if done[node].open else ())
        steps = dict.fromkeys(step for node in reached if not done[node].open and (step := done[node].step))
        return [step for step in steps if not any(each.has_free for each in step.clause)]

    def _is_open(self, node: Node) -> bool:
        replayed = self._done[node]
        return replayed.step is None or bool(replayed.open)

    def _replay(self, node: Node, fact: Term) -> _Replayed | None:
        if node.rule == "hypothesis":
            return _Replayed(fact, None, [])
        if node.rule == "lemma":
            return self._discharge(node.premises[0], fact)
        if node.rule == "th-lemma-bv" and any(term.op == "bit" for term in subterms(fact)):
            return None  # Z3's bits are not the checker's circuits. A search over the rest does better.
        facts = [self._done[premise].fact for premise in node.premises]
        if fact in facts:
            return self._done[node.premises[facts.index(fact)]]
        opened = [premise for premise in node.premises if self._is_open(premise)]
        denied = [self._done[premise].fact.negated for premise in opened]
        for steps in self._ways(node, fact, facts):
            if not steps:
                continue
            first = (
                node.premises[:1]
                if node.rule == "unit-resolution" and self._is_spread(node.premises[0])
                else []
            )
            steps = [
                *(
                    self._unit(each)
                    for each in node.premises
                    if each not in first and not self._is_open(each)
                ),
                *steps,
            ]
            if fact.op == "or" and not opened and (step := self._builder.derive(fact.args, steps)):
                return _Replayed(fact, step, [])
            if step := self._builder.derive([fact, *denied], [*self._introductions(fact), *steps]):
                return _Replayed(fact, step, opened)
        return None

    def _is_spread(self, node: Node) -> bool:
        """Whether its clause is the disjuncts of its fact."""
        fact, step, opened = self._done[node]
        return step is not None and not opened and fact not in step.clause

    def _introductions(self, fact: Term) -> list[Step]:
        places = range(len(fact.args) if fact.op == "or" else 0)
        return [self._builder.case("connective", fact, place) for place in places]

    def _unit(self, node: Node) -> Step:
        fact, step, _ = self._done[node]
        if fact not in self._units:
            unit = step and self._builder.derive([fact], [*self._introductions(fact), step])
            if unit is None:
                raise Rejected("a premise does not give its own fact")
            self._units[fact] = unit
        return self._units[fact]

    def _ways(self, node: Node, fact: Term, facts: list[Term]) -> Iterator[Sequence[Step]]:
        """Lists of clauses that may take the premises to `fact`, the likeliest first."""
        builder, ladder, rule = self._builder, self._ladder, node.rule
        if rule == "unit-resolution":
            clause, own = facts[0], self._done[node.premises[0]].step
            if own and self._is_spread(node.premises[0]):
                yield [own]
                yield [self._unit(node.premises[0])]
            yield [
                builder.case("connective", clause, len(clause.args))
                if clause.op == "or"
                else builder.axiom("reflexivity", clause)
            ]
        elif rule in ("mp", "mp~"):
            yield [builder.axiom("modus_ponens", facts[0], fact)]
        elif rule in ("symm", "trans", "trans*") and fact.op == "=":
            yield equations.chain(builder, fact, facts)
        elif rule in _CONGRUENCES and fact.op == "=" and fact.args[0] is not fact.args[1]:
            yield equations.congruences(builder, fact, facts)
            left, right = (side.atom for side in fact.args)
            if len(facts) == 1 and left.op == right.op == "forall" and left.params == right.params:
                yield _listed(equations.under_binder(builder, fact, self._unit(node.premises[0])))
        elif rule == "sk" and node.hints:
            yield _listed(equations.skolemisation(builder, fact, node.hints[0]))
        elif rule == "quant-inst":
            yield self._instance(fact, node.hints)
        denied = tuple([each.negated for each in facts])
        spread: Clause = fact.args if fact.op == "or" else () if fact is self._terms.false else (fact,)
        if rule in _BY_DEFINITION:
            yield _listed(ladder.by_definition((*denied, fact) if facts else spread))
        elif node.hints and rule in ("farkas", "assign-bounds"):
            yield _listed(ladder.by_coefficients([*facts, *(each.negated for each in spread)], node.hints))
        is_lemma = rule not in _REWRITES and rule not in _CONGRUENCES and rule not in _BY_DEFINITION
        yield _listed(ladder.prove((*denied, *spread), is_lemma))

    def _instance(self, fact: Term, values: list[Term]) -> list[Step]:
        denied, *rest = fact.args if fact.op == "or" else (fact,)
        step = self._builder.axiom("instantiate", denied.negated, *values)
        instance = step.clause[1]
        if instance in rest:
            return [step]
        return [step, *_listed(self._ladder.prove((-instance, *rest)))]

    def _discharge(self, conflict: Node, fact: Term) -> _Replayed | None:
        """A lemma: the hypotheses under which `conflict` is false cannot all hold."""
        done = self._done
        region = list(postorder([conflict], lambda node: done[node].open))
        allowed = {fact, *(fact.args if fact.op == "or" else ())}
        goal, proved, left_open = [], [], []
        for node in region:
            hypothesis, step, _ = done[node]
            if step is None:
                # Z3 leaves some true hypotheses open for good, such as i != i + 1.
                if -hypothesis not in allowed and (proof := self._ladder.prove((hypothesis,))):
                    proved.append(proof)
                    continue
                goal.append(-hypothesis)
                left_open += [node] if -hypothesis not in allowed else []
        step = self._builder.derive(goal, [*proved, *(step for node in region if (step := done[node].step))])
        if step and left_open:
            step = self._builder.derive(
                [fact, *(-done[node].fact for node in left_open)], [*self._introductions(fact), step]
            )
        return _Replayed(fact, step, left_open) if step else None


def _listed(step: Step | None) -> list[Step]:
    return [step] if step else []
