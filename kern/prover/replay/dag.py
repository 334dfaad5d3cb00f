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
    units: Sequence[Step] = ()  # The other premises, if they are not yet resolved into `step`.


class Replay:
    def __init__(self, builder: Builder, given: dict[Term, Step], deadline: Deadline, effort: float) -> None:
        self._builder = builder
        self._terms = builder.terms
        self._deadline = deadline
        self._ladder = Ladder(builder, deadline, effort)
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
        if node.rule == "unit-resolution" and (propagation := self._propagation(node, fact)):
            return propagation
        facts = [self._done[premise].fact for premise in node.premises]
        if fact in facts:
            return self._done[node.premises[facts.index(fact)]]
        opened = [premise for premise in node.premises if self._is_open(premise)]
        denied = [self._done[premise].fact.negated for premise in opened]
        # A resolution uses its first premise as the clause that it already is.
        as_units = node.premises[1:] if node.rule == "unit-resolution" else node.premises
        units = [self._unit(premise) for premise in as_units if not self._is_open(premise)]
        for way in filter(None, self._ways(node, fact, facts)):
            steps = [*units, *way]
            if fact.op == "or" and not opened and (step := self._builder.derive(fact.args, steps)):
                return _Replayed(fact, step, [])
            if step := self._builder.derive([fact, *denied], [*self._introductions(fact), *steps]):
                return _Replayed(fact, step, opened)
        return None

    def _propagation(self, node: Node, fact: Term) -> _Replayed | None:
        """Most of a large proof: a clause forces a literal under hypotheses. Its lemma resolves it."""
        first, *rest = node.premises
        opened, closed = list[Node](), list[Node]()
        for premise in rest:
            replayed = self._done[premise]
            (opened if replayed.open or replayed.step is None else closed).append(premise)
        clause = self._done[first].fact
        if not opened or clause.op != "or" or (fact is not self._terms.false and fact not in clause.args):
            return None
        if self._is_spread(first):
            step = self._done[first].step
        else:
            step = self._builder.case("connective", clause, len(clause.args))
            (opened if self._is_open(first) else closed).append(first)
        return _Replayed(fact, step, opened, list(map(self._unit, closed)))

    def _is_spread(self, node: Node) -> bool:
        """Whether its clause is the disjuncts of its fact."""
        fact, step, opened, _ = self._done[node]
        return step is not None and not opened and fact not in step.clause

    def _introductions(self, fact: Term) -> list[Step]:
        places = range(len(fact.args) if fact.op == "or" else 0)
        return [self._builder.case("connective", fact, place) for place in places]

    def _unit(self, node: Node) -> Step:
        fact, step, _, _ = self._done[node]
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
            first, clause = node.premises[0], facts[0]
            if self._is_spread(first):
                yield _listed(self._done[first].step)
            whole = [] if self._is_open(first) else [self._unit(first)]
            yield (
                [*whole, builder.case("connective", clause, len(clause.args))] if clause.op == "or" else whole
            )
            yield [*whole, *_listed(ladder.prove((*(each.negated for each in facts), fact)))]
            return
        if rule in ("mp", "mp~"):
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

    def _instance(self, fact: Term, values: Sequence[Term]) -> list[Step]:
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
        goal, steps, left_open = [], list[Step](), []
        for node in region:
            stated, step, _, units = done[node]
            if step is not None:
                steps += units
                steps.append(step)
            elif -stated in allowed:
                goal.append(-stated)
            elif proof := self._ladder.prove((stated,)):  # Z3 leaves some true ones open, such as i != i + 1.
                steps.append(proof)
            else:
                goal.append(-stated)
                left_open.append(node)
        step = self._builder.derive(goal, steps)
        if step and left_open:
            step = self._builder.derive(
                [fact, *(-done[node].fact for node in left_open)], [*self._introductions(fact), step]
            )
        return _Replayed(fact, step, left_open) if step else None


def _listed(step: Step | None) -> list[Step]:
    return [step] if step else []
