"""Horn clauses, by Z3's Spacer: a model of the predicates, or the facts that lead to a contradiction."""

import json
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from kern.checker.models.confirmation import remainder
from kern.checker.models.evaluator import Evaluator
from kern.checker.rejection import Rejected
from kern.logic.binding import abstract, instantiate, substitute
from kern.logic.errors import IllFormed
from kern.logic.horn import HornClause, horn_clauses
from kern.logic.obligation import Model, Obligation
from kern.logic.symbols import Function
from kern.logic.table import TableWriter
from kern.logic.terms import Term, Terms
from kern.logic.transport import write_model
from kern.logic.walk import postorder, subterms
from kern.prover.attempts import Event, proof_of
from kern.prover.deadline import Deadline, OutOfTime
from kern.prover.plan import INCREMENTAL
from kern.prover.z3.api import Z3Error
from kern.prover.z3.reader import Foreign, Reader
from kern.prover.z3.solver import Configuration, Solver
from kern.workers.solving import Answer, Result, Stage

# Else its answer skips predicates, or is in terms of those that it made, with quantifiers.
_TRANSFORMATIONS = "inline_linear inline_eager slice coi subsumption_checker compress_unbound"
_AS_GIVEN = {f"fp.xform.{each}": "false" for each in _TRANSFORMATIONS.split()}
_GLOBAL = _AS_GIVEN | {"fp.spacer.global": "true"}
# Settings, and a share of the time left. Neither way of generalising lemmas is always the better. With its
# transformations Spacer is quicker on many predicates, but only its invariants are of use.
_ATTEMPTS = [(_AS_GIVEN, 1 / 20), (_GLOBAL, 1 / 4), ({}, 1 / 5), (_AS_GIVEN, 4 / 5)]


def solve(obligation: Obligation, deadline: Deadline, start: int) -> Iterator[Event]:
    clauses = horn_clauses(obligation)
    formulas = [_formula(obligation.terms, clause) for clause in clauses]
    for number, (settings, share) in list(enumerate(_ATTEMPTS))[start:]:
        allowed = deadline.within(deadline.remaining * share)
        yield Stage(allowed.remaining, "solving", number)
        try:
            with closing(_Spacer(obligation, Configuration("HORN", False, settings))) as spacer:
                answer = spacer.check(formulas, allowed)
                if answer == "unknown":
                    is_late = not allowed.remaining or spacer.reason() in ("timeout", "canceled")
                    yield Result(Answer.TIMEOUT) if is_late else Result(Answer.UNKNOWN, spacer.reason()[:200])
                    continue
                yield Result(Answer(answer))
                if answer == "unsat" and not settings:
                    continue
                yield Stage(
                    deadline.remaining, "reading the model" if answer == "sat" else "reading the proof"
                )
                if answer == "sat":
                    entry = _invariant(obligation, spacer.meanings(), deadline)
            if answer == "unsat":
                with closing(_Spacer(obligation, Configuration("HORN", True, settings))) as spacer:
                    facts = spacer.facts(formulas, deadline)
                with closing(_Deriver(obligation, INCREMENTAL)) as deriver:
                    entry = {"derivation": deriver.derivation(clauses, facts, deadline)}
            yield Result(Answer(answer), entry=json.dumps(entry, separators=(",", ":")))
        except OutOfTime:
            yield Result(Answer.TIMEOUT)
        except (Foreign, IllFormed) as problem:
            yield Result(Answer(answer), f"it uses {problem}, which kern cannot read")
        except Z3Error as problem:
            yield Result(Answer.UNKNOWN, str(problem)[:200])


def _formula(terms: Terms, clause: HornClause) -> Term:
    variables = [variable for _, variable in clause.variables]
    rule = terms.apply("=>", terms.all_of([*clause.body, *clause.constraints]), clause.head or terms.false)
    return terms.forall([each.sort for each in variables], abstract(terms, rule, variables))


def _invariant(obligation: Obligation, model: Model, deadline: Deadline) -> dict[str, Any]:
    entry: dict[str, Any] = {"model": write_model(model)}
    with suppress(Rejected):  # The checker will say what is wrong.
        evaluator = Evaluator(obligation.terms, obligation.signature, model)
        if rest := remainder(obligation, model, evaluator)[0]:
            entry["proof"] = proof_of(rest, deadline)
    return entry


class _Spacer(Solver):
    def meanings(self) -> Model:
        """A predicate that Spacer has set aside comes back with quantifiers, which a model may not have."""
        model = self.model().read()
        for function, table in model.functions.items():
            if any(term.op == "forall" for term in subterms(table.otherwise)):
                model.functions[function] = table._replace(
                    otherwise=self._eliminated(function, table.otherwise)
                )
        return model

    def _eliminated(self, function: Function, body: Term) -> Term:
        z3, terms = self._z3, self._writer.obligation.terms
        unknowns = [terms.call(Function(f"{n}|", (), sort)) for n, sort in enumerate(function.domain)]
        goal = z3.hold("goal", z3.make("goal", False, False, False))
        z3.call("goal_assert", goal, self._writer.term(instantiate(terms, body, unknowns)))
        result = z3.hold(
            "apply_result", z3.call("tactic_apply", z3.hold("tactic", z3.make("tactic", b"qe")), goal)
        )
        goal, reader = z3.hold("goal", z3.call("apply_result_get_subgoal", result, 0)), Reader(self._writer)
        formula = terms.all_of(
            [reader.term(z3.call("goal_formula", goal, n)) for n in range(z3.call("goal_size", goal))]
        )
        free = {unknown: terms.free(n, unknown.sort) for n, unknown in enumerate(unknowns)}
        made = dict(free)
        for term in subterms(formula):
            made.setdefault(term, terms.rebuild(term, tuple(made[arg] for arg in term.args)))
        return abstract(terms, made[formula], list(free.values()))

    def facts(self, formulas: list[Term], deadline: Deadline) -> list[Term]:
        """The ground calls of predicates in its refutation, each after those that it follows from."""
        if self.check(formulas, deadline) != "unsat":
            raise OutOfTime
        reader, facts = Reader(self._writer), []
        root = self._z3.call("solver_get_proof", self._solver)
        for step in postorder([root], lambda step: reader.arguments(step)[:-1]):
            conclusion = reader.arguments(step)[-1]
            if reader.is_declared(reader.declaration(conclusion)):
                with suppress(Foreign):  # Z3's own predicate for the query, say.
                    facts.append(reader.term(conclusion))
        return [fact for fact in dict.fromkeys(facts) if fact.op == "function" and not fact.loose]


class _Deriver(Solver):
    """Spacer names neither the clause that gave a fact nor the values of its variables."""

    def derivation(self, clauses: list[HornClause], facts: list[Term], deadline: Deadline) -> dict[str, Any]:
        table, steps, known = TableWriter(), [], list[Term]()
        for fact in (*facts, None):
            for number, clause in enumerate(clauses):
                is_fitting = (clause.head and clause.head.params) == (fact and fact.params)
                if is_fitting and (values := self._values(clause, fact, known, deadline)) is not None:
                    steps.append([number, list(map(table.refer, values))])
                    known += [fact] if fact else []
                    break
        return {"terms": table.rows, "steps": steps}

    def _values(
        self, clause: HornClause, fact: Term | None, known: list[Term], deadline: Deadline
    ) -> list[Term] | None:
        """Most facts follow from the latest, so those are tried alone first."""
        terms = self._writer.obligation.terms

        def same(call: Term, other: Term) -> Term:
            return terms.all_of(list(map(terms.equal, call.args, other.args)))

        unknowns = {v: terms.call(Function(f"{n}|", (), v.sort)) for n, (_, v) in enumerate(clause.variables)}
        wanted = [same(clause.head, fact)] if clause.head and fact else []
        for some in [known[-1:], known] if len(known) > 1 and clause.body else [known]:
            given = [terms.any_of([same(c, k) for k in some if k.params == c.params]) for c in clause.body]
            if terms.false in given:
                continue
            deadline.check()
            self._z3.call("solver_push", self._solver)
            answer = self.check(substitute(terms, [*wanted, *given, *clause.constraints], unknowns), deadline)
            values = list(map(self.model().value, unknowns.values())) if answer == "sat" else None
            self._z3.call("solver_pop", self._solver, 1)
            if values is not None:
                return values
        return None
