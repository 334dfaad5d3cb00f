"""Applications of every rule. Z3 must find that each clause that the checker derives does follow."""

import json
from collections.abc import Iterator
from functools import partial
from random import Random

from evidence.generators.language import World
from evidence.record import table
from evidence.soundness.attempts import CASES, MORE_CONTRACT, Attempt, bent, written
from evidence.soundness.opinions import Decide, ask
from evidence.soundness.tally import Case, Job, Plan, Tally
from evidence.soundness.theories import MORE_DECLARATIONS
from evidence.soundness.translation import Translation
from kern.checker.kernel import apply_rule
from kern.checker.rejection import Rejected
from kern.checker.rules import RULES, Clause, Context
from kern.logic.errors import IllFormed
from kern.logic.table import TableReader, TableWriter, read_number, write_number
from kern.logic.terms import Term
from kern.smtlib.syntax import ReadError

FULL, PACKAGES = 100_000, []
GROUPS = list(RULES)
# A rule that computes gets more of the applications than one that fills in a pattern.
_WEIGHTS = {
    "assume": 1,
    "unfold": 1,
    "farkas": 20,
    "evaluate": 20,
    "polynomial": 16,
    "blast": 12,
    "float_circuit": 6,
    "resolve": 12,
}
_USUAL_WEIGHT, _TRIES_EACH, _NEAR_MISSES = 3, 200, 8


def jobs(plan: Plan) -> Iterator[Job]:
    weights = {rule: _WEIGHTS.get(rule, _USUAL_WEIGHT) for rule in plan.groups}
    for rule, weight in weights.items():
        yield partial(campaign, rule, plan.seed, -(-plan.size * weight // sum(weights.values())))


class _Bench:
    """One rule, under its contract."""

    def __init__(self, rule: str) -> None:
        self.rule, self.tally = rule, Tally()
        self.world = World(MORE_DECLARATIONS + CASES[rule].contract + MORE_CONTRACT.get(rule, ""))
        self.derived: dict[Attempt, Clause | None] = {}
        self._context = Context(self.world.obligation)

    def apply(self, attempt: Attempt) -> bool:
        """Whether the step is new and accepted."""
        if attempt in self.derived:
            return False
        self.derived[attempt] = None
        try:
            self.derived[attempt] = apply_rule(self._context, self.rule, *attempt)
        except (Rejected, IllFormed):
            self.tally.counts[self.rule, "rejected"] += 1
            return False
        except Exception as problem:
            self._found(f"{type(problem).__name__}: {problem}", attempt, "")
            return False
        self.tally.counts[self.rule, "accepted"] += 1
        return True

    def judged(self) -> Tally:
        denials = {
            attempt: Translation().denial(clause, attempt.premises)
            for attempt, clause in self.derived.items()
            if clause is not None
        }
        answers = list(ask("z3", Decide(list(denials.values()), self.world.script)))
        for (attempt, denial), answer in zip(denials.items(), answers, strict=True):
            self.tally.counts[self.rule, answer or "unknown"] += 1
            if answer == "sat":
                self._found("the clause does not follow", attempt, denial)
            elif answer in ("unknown", None):
                self.tally.gaps.append(self._case("Z3 did not decide", attempt, denial))
            elif answer != "unsat":
                self._found(f"Z3 could not read the clause: {answer}", attempt, denial)
        return self.tally

    def _found(self, cause: str, attempt: Attempt, denial: str) -> None:
        self.tally.findings.append(self._case(cause, attempt, denial))

    def _case(self, cause: str, attempt: Attempt, denial: str) -> Case:
        writer = TableWriter()
        stored = {
            "rule": self.rule,
            "denial": denial,
            "terms": list(map(writer.refer, attempt.terms)),
            "premises": [list(map(writer.refer, premise)) for premise in attempt.premises],
            "numbers": list(map(write_number, attempt.numbers)),
            "table": writer.rows,
        }
        return Case(f"{self.rule}: {cause}", "json", json.dumps(stored).encode() + b"\n")


def campaign(rule: str, seed: int, wanted: int) -> Tally:
    if rule not in CASES:
        return Tally(findings=[Case(f"{rule}: this rule has no generator", "txt", rule.encode())])
    bench, random = _Bench(rule), Random(f"{rule} {seed}")
    world, accepted = bench.world, 0
    spare: list[Term] = list(world.all("p i x u w a c s hue unP unR.1 w.0 (element 0 c) (element 1 c)"))
    for _ in range(wanted * _TRIES_EACH):
        if accepted >= wanted:
            return bench.judged()
        text = written(random, rule)
        try:
            attempt = Attempt(world.all(text.terms), tuple(map(world.all, text.premises)), text.numbers)
        except (ReadError, IllFormed):
            continue
        accepted += bench.apply(attempt)
        spare += [term for term in attempt.subterms() if term.args][-3:]
        for _ in range(_NEAR_MISSES):
            try:
                other = bent(random, world.terms, attempt, spare)
            except IllFormed:
                continue
            if accepted < wanted and _could_be_given(other) and bench.apply(other):
                accepted, attempt = accepted + 1, other
    cause = f"{rule}: its generator gave only {accepted} of {wanted} accepted steps"
    bench.tally.findings.append(Case(cause, "txt", rule.encode()))
    return bench.judged()


def _could_be_given(attempt: Attempt) -> bool:
    """Premises come from earlier steps, so they are closed formulas. Arguments may be anything."""
    literals = [literal for premise in attempt.premises for literal in premise]
    return all(literal.sort.kind == "Bool" and not literal.loose for literal in literals)


def replay(case: Case, timeout: float) -> Tally:
    if case.suffix == "txt":
        return campaign(case.content.decode(), 1, 100)
    stored = json.loads(case.content)
    bench = _Bench(stored["rule"])
    term = TableReader(bench.world.terms, bench.world.signature, stored["table"]).term
    premises = tuple(tuple(map(term, premise)) for premise in stored["premises"])
    bench.apply(
        Attempt(tuple(map(term, stored["terms"])), premises, tuple(map(read_number, stored["numbers"])))
    )
    return bench.judged()


def figures(tally: Tally) -> dict[str, object]:
    heading = ["Rule", "Rejected", "Accepted", "Shown to follow", "Undecided", "Do not follow"]
    return {
        "accepted": tally.total("accepted"),
        "rejected": tally.total("rejected"),
        "confirmed": tally.total("unsat"),
        "undecided": tally.total("unknown"),
        "refuted": tally.total("sat"),
        "by_rule": table(heading, *tally.rows("rejected", "accepted", "unsat", "unknown", "sat")),
    }
