"""Horn clauses over a few numbers, against every fact that they derive, listed by brute force.

Each certificate is also offered for clauses that differ in one place, where it must not prove what is false.
"""

import json
import operator
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import kern
from evidence.soundness.tally import Case, Job, Plan, Tally

FULL, PACKAGES = 1_000, []
GROUPS = ["linear", "nonlinear"]  # By how many facts a clause may need.
_SYSTEMS_A_CALL, _VALUES, _VARIABLES = 50, range(4), "xyz"
_ARITIES = {"p": 1, "q": 2}
_RELATIONS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, "distinct": operator.ne}
_IS_SAFE = {kern.Outcome.PROVED: True, kern.Outcome.REFUTED: False}

Call = list[str]  # A predicate, and its variables.
Clause = dict[
    str, Any
]  # Its "body", its "constraints" such as `x < y + 1`, and its "head" unless it is a query.


def jobs(plan: Plan) -> Iterator[Job]:
    each = -(-plan.size // len(plan.groups))
    for start, group in product(range(0, each, _SYSTEMS_A_CALL), plan.groups):
        yield partial(_batch, group, f"{plan.seed} {start}", min(_SYSTEMS_A_CALL, each - start), plan.timeout)


def _call(random: Random) -> Call:
    name = random.choice(list(_ARITIES))
    return [name, *random.choices(_VARIABLES, k=_ARITIES[name])]


def _clause(random: Random, facts: int, is_query: bool) -> Clause:
    constraints = [
        [random.choice(list(_RELATIONS)), *random.sample([*_VARIABLES, "0"], 2), random.randint(-1, 2)]
        for _ in range(random.randint(1, 3))
    ]
    body = [_call(random) for _ in range(facts)]
    return {"body": body, "constraints": constraints, "head": None if is_query else _call(random)}


def _pair(random: Random, most_facts: int) -> list[list[Clause]]:
    """A system, and one with another clause in one place."""
    shapes = [
        (0, False),
        (0, False),
        *((random.randint(1, most_facts), last) for last in (False, False, True)),
    ]
    system, place = [_clause(random, *shape) for shape in shapes], random.randrange(len(shapes))
    return [system, [*system[:place], _clause(random, *shapes[place]), *system[place + 1 :]]]


def _is_safe(system: list[Clause]) -> bool:
    points = [dict(zip(_VARIABLES, each, strict=True)) | {"0": 0} for each in product(_VALUES, repeat=3)]
    rules = [
        ({_fact(call, at) for call in clause["body"]}, clause["head"] and _fact(clause["head"], at))
        for clause, at in product(system, points)
        if all(_RELATIONS[op](at[left], at[right] + more) for op, left, right, more in clause["constraints"])
    ]
    facts = set()
    while new := {head for body, head in rules if body <= facts} - facts:
        facts |= new
    return None not in facts


def _fact(call: Call, at: dict[str, int]) -> tuple[object, ...]:
    return call[0], *(at[each] for each in call[1:])


def _written(system: list[Clause]) -> str:
    lines = [f"(declare-fun {name} ({'Int ' * arity}) Bool)" for name, arity in _ARITIES.items()]
    bound = "".join(f"({each} Int)" for each in _VARIABLES)
    for clause in system:
        parts = [f"(<= 0 {each} {_VALUES[-1]})" for each in _VARIABLES]
        parts += [
            f"({op} {left} (+ {right} (- {more + 1} 1)))" for op, left, right, more in clause["constraints"]
        ]
        parts += [f"({' '.join(call)})" for call in clause["body"]]
        head = f"({' '.join(clause['head'])})" if clause["head"] else "false"
        lines.append(f"(assert (forall ({bound}) (=> (and {' '.join(parts)}) {head})))")
    return "\n".join(["(set-logic HORN)", *lines, "(check-sat)(reset)\n"])


def _batch(group: str, seed: str, count: int, timeout: float) -> Tally:
    random = Random(f"{group} {seed}")
    return _compare([_pair(random, 1 + GROUPS.index(group)) for _ in range(count)], timeout)


def _compare(pairs: list[list[list[Clause]]], timeout: float) -> Tally:
    tally, options = Tally(), {"timeout": timeout, "jobs": 1, "allow_vacuous": True}
    with TemporaryDirectory() as scratch:
        script, certificate = Path(scratch, "clauses.smt2"), Path(scratch, "certificate")
        script.write_text("".join(_written(first) for first, _ in pairs))
        proved = kern.prove(script, certificate=certificate, **options).claims
        script.write_text("".join(_written(second) for _, second in pairs))
        checked = kern.check(script, certificate, **options).claims
    for pair, *claims in zip(pairs, proved, checked, strict=True):
        truths = list(map(_is_safe, pair))
        tally.counts["all", "systems"] += 1
        tally.counts["all", "safe"] += truths[0]
        tally.counts["all", "turned"] += truths[0] != truths[1]
        for verb, truth, claim in zip(("prove", "check"), truths, claims, strict=True):
            said = _IS_SAFE.get(claim.evidence[0].outcome)
            tally.counts["all", verb] += said is not None
            if said is not None and said != truth:
                cause = f"kern {verb} calls {'un' * said}safe clauses {'un' * truth}safe"
                tally.findings.append(Case(cause, "json", json.dumps(pair).encode()))
    return tally


def replay(case: Case, timeout: float) -> Tally:
    return _compare([json.loads(case.content)], timeout)


def figures(tally: Tally) -> dict[str, object]:
    names = {"systems": "systems", "safe": "safe", "decided": "prove", "turned": "turned", "reused": "check"}
    return {name: tally.total(column) for name, column in names.items()}
