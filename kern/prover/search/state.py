"""What a search knows: its clauses, and the relevant part of the current model."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from kern.checker.circuits import WORDS, is_predicate
from kern.checker.rules.arithmetic import is_bound
from kern.logic.sorts import BOOL
from kern.logic.terms import Term
from kern.prover.builder import Builder, Step, definition_size
from kern.prover.deadline import Deadline
from kern.prover.search.axioms import axioms_of
from kern.prover.search.clauses import Clauses
from kern.prover.search.float_axioms import has_cheap_circuit, is_of_floats

if TYPE_CHECKING:
    from kern.prover.search.strings.axioms import Axioms

_EFFORT_FOR_A_GATE, _EFFORT_FOR_A_CLAUSE = 30, 30


class State:
    def __init__(self, builder: Builder, deadline: Deadline, words_as_integers: bool) -> None:
        self.builder = builder
        self.terms = builder.terms
        self.deadline = deadline
        self.words_as_integers = words_as_integers
        self.clauses = Clauses(builder)
        self.holds = self.clauses.holds
        self.known: set[Term] = set()
        self._added: set[frozenset[Term]] = set()
        self._roots: list[tuple[Term, ...]] = []
        self._attached: dict[Term, list[tuple[Term, ...]]] = {}
        self._unregistered: list[Term] = []
        self._gates: set[Term] = set()
        self.comparisons: list[Term] = []  # The atoms of arithmetic.
        self.has_theories = False
        self.string_axioms: Axioms | None = None  # Once there is a string or a sequence.
        self.has_floats = False
        self.expects_refutation = False
        self.progress = 0
        # The true literals of the theories, and the terms, on which the truth of the clauses rests.
        self.literals: list[Term] = []
        self.relevant: dict[Term, None] = {}

    def deny(self, literal: Term) -> None:
        self.clauses.add([-literal], None)
        self.consider(literal)

    def consider(self, term: Term) -> None:
        """Makes `term` relevant from now on, whatever value it takes."""
        if frozenset([term, self.terms.true]) not in self._added:
            self._added.add(frozenset([term, self.terms.true]))
            self._roots.append((term,))
            self._register([term])
            self.progress += 1

    def add(self, *steps: Step | None, is_conflict: bool = False) -> None:
        """A conflict only rules this model out, so it does not make its literals relevant."""
        for step in steps:
            if step is not None and self._add(step):
                if not is_conflict:
                    self._roots.append(step.clause)
                self._register(step.clause)

    def attach(self, term: Term, *steps: Step) -> None:
        """Adds clauses that are relevant only when `term` is."""
        for step in steps:
            if self._add(step):
                self._attached.setdefault(term, []).append(step.clause)
                self._register(step.clause)

    def _add(self, step: Step) -> bool:
        key = frozenset(step.clause)
        if key in self._added:
            return False
        self._added.add(key)
        self.deadline.check(_EFFORT_FOR_A_CLAUSE)
        self.clauses.add(step.clause, step)
        self.progress += 1
        return True

    def _register(self, terms: Iterable[Term]) -> None:
        pending = self._unregistered
        already_running = bool(pending)
        pending.extend(terms)
        if already_running:
            return
        for term in pending:  # It grows meanwhile.
            term = term.atom
            if term not in self.known:
                self.known.add(term)
                self._introduce(term)
                if term.op != "forall":
                    pending.extend(term.args)
        pending.clear()

    def _introduce(self, term: Term) -> None:
        self.deadline.check()
        builder = self.builder
        if term.sort is BOOL:
            self.clauses.number(term)
            if definition_size(term):
                self._define(term)
                return
        if is_bound(term):
            self.comparisons.append(term)
        if self.string_axioms or any(each.sort.kind in ("String", "Seq") for each in (term, *term.args[:1])):
            self._introduce_to_strings(term)
        if term.op == "=" and term.args[0] is not term.args[1]:
            turned = self.terms.equal(*term.args[::-1])
            if turned in self.known:
                for args in (term.args, turned.args):
                    self._add(builder.axiom("symmetry", *args))
                if not self.words_as_integers:  # One circuit serves both.
                    return
        if self.words_as_integers and term.op != "bit":
            self.has_theories = True
        elif is_predicate(term):
            self._blast(term)
        elif term.op not in WORDS or term.sort.kind != "BitVec":
            self.has_theories |= bool(term.args) or not (term.sort is BOOL or term.sort.kind == "BitVec")
            for arg in term.args:  # Congruence compares their values.
                if arg.sort.kind == "BitVec":
                    self._define_gates(builder.context.circuits.bits(arg))
        self.has_floats |= is_of_floats(term)
        if has_cheap_circuit(term):
            self.add_circuit(builder.axiom("float_circuit", term))
        self.attach(term, *axioms_of(builder, term, self.words_as_integers))

    def _introduce_to_strings(self, term: Term) -> None:
        if self.string_axioms is None:
            from kern.prover.search.strings.axioms import Axioms

            self.string_axioms = Axioms(self.builder)
        self.attach(term, *self.string_axioms.of(term))

    def _define(self, formula: Term) -> None:
        if formula not in self._gates:
            self._gates.add(formula)
            self.clauses.define(formula)

    def _blast(self, predicate: Term) -> None:
        for case in (0, 1):
            step = self.builder.case("blast", predicate, case)
            self.clauses.add(step.clause, step)
        self._define_gates([step.clause[1]])

    def add_circuit(self, step: Step) -> None:
        """A clause of gates, over atoms that are known already."""
        self.clauses.add(step.clause, step)
        self._define_gates(step.clause)
        self.progress += 1

    def expect_refutation(self) -> None:
        """Starts the SAT solver afresh with proofs on, once, so that a hard problem is not solved twice."""
        if not self.expects_refutation:
            self.expects_refutation = True
            self.clauses.close()

    def _define_gates(self, outputs: Iterable[Term]) -> None:
        """Gates are only defined: no theory needs to look at them."""
        pending = list(outputs)
        while pending:
            gate = pending.pop().atom
            if gate not in self._gates and definition_size(gate):
                self._define(gate)
                pending += gate.args
                if len(self._gates) % 1024 == 0:
                    self.deadline.check(1024 * _EFFORT_FOR_A_GATE)

    def justify(self) -> None:
        """Finds `literals` and `relevant` for the current model."""
        relevant = self.relevant = {}
        self.literals = []
        for root in self._roots:
            pending = [self._reason(root)]
            while pending:
                term = pending.pop().atom
                if term not in relevant:
                    relevant[term] = None
                    pending += self._support(term)
                    pending += map(self._reason, self._attached.get(term, ()))

    def _reason(self, clause: Iterable[Term]) -> Term:
        """A true literal, if possible one that is relevant already."""
        first = None
        for literal in clause:
            if literal.sort is not BOOL or self.holds(literal):
                if literal.atom in self.relevant:
                    return literal
                first = first or literal
        return first or literal

    def _support(self, term: Term) -> Iterable[Term]:
        op, args = term.op, term.args
        if op == "ite":
            return (args[0], args[1 if self.holds(args[0]) else 2])
        if term.sort is not BOOL:
            return args
        true = self.holds(term)
        if op == "or" and true:
            return [self._reason(args)]
        if op == "and" and not true:
            return [self._reason(arg.negated for arg in args)]
        if op == "=>" and true:
            return [self._reason((-args[0], args[1]))]
        if not definition_size(term):
            self.literals.append(term if true else term.negated)
        return () if op == "forall" else args
