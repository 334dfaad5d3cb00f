"""Real certificates, bent, and put to `kern check` with a contract that has the opposite answer."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import kern
from evidence.generators.damage import garble, mutate
from evidence.generators.language import INTERNAL, obligation
from evidence.record import table
from evidence.soundness.formulas import Pair
from evidence.soundness.opinions import Decide, ask
from evidence.soundness.tally import Case, Job, Plan, Tally
from evidence.soundness.theories import THEORIES, declarations_for
from evidence.soundness.verdicts import generated
from kern.checker.certificate import write_certificate
from kern.logic.errors import IllFormed
from kern.logic.table import TableReader
from kern.smtlib.printer import show_term

FULL, PACKAGES = 4_000, ["cvc5"]
# Each is unsat by its last assertion, which a careless reading of open values or of `forall` would miss.
_TRAPS = [
    ["(= (div i 0) 1)", "(= (div j 0) 2)", "(= i j)"],
    ["(= (/ x y) 1.0)", "(= x 0.0)", "(distinct y 0.0)"],
    ["(= (top s) 3)", "(= (top t) 4)", "(= s t empty)"],
    ["(= (top s) 3)", "(= s (put 4 t))"],
    ["(= (f i) 1)", "(= (f j) 2)", "(= i j)"],
    ["(distinct c d third)", "(forall ((c U) (d U)) (= c d))"],
    ["(forall ((c U)) (= (h c) d))", "(distinct (h third) d)"],
    ["(forall ((i Int)) (< 0 (f i)))", "(< (f k) 0)"],
    ["(forall ((i Int)) (=> (< k i) (P i)))", "(exists ((j Int)) (and (< (+ k 9000) j) (not (P j))))"],
    ["(forall ((i Int)) (= (select a i) i))", "(= (select a 70000) 0)"],
    ["(distinct flags (store flags p q))", "(= (select flags p) q)"],
    ["(= (* x x) 2.0)", "(< 0.0 x 1.4142135)"],
    ["(= (triangle i) 6)", "(= i 2)"],
]
_HAND_PICKED = "Open values and infinite domains"
GROUPS = [*THEORIES, _HAND_PICKED]
_FORGERIES_A_PAIR = 8
_ONLY_IN_PROOFS = re.compile("|".join(map(re.escape, ["?v", "?witness", "(_ bit ", *INTERNAL.values()])))


class Forgery(NamedTuple):
    kind: str  # "proof" or "model".
    declarations: str
    assertions: list[str]
    answer: object

    @property
    def contract(self) -> str:
        return _contract(self.declarations, self.assertions)


def _contract(declarations: str, assertions: list[str]) -> str:
    return "\n".join([declarations, *(f"(assert {each})" for each in assertions)])


def _script(contracts: list[str]) -> kern.Source:
    return kern.Source("".join(f"(push 1)\n{each}\n(check-sat)\n(pop 1)\n" for each in contracts))


def jobs(plan: Plan) -> Iterator[Job]:
    for theory in plan.groups:
        yield partial(_campaign, theory, plan.seed, -(-plan.size // len(plan.groups)), plan.timeout)


def _campaign(theory: str, seed: int, wanted: int, timeout: float) -> Tally:
    if theory == _HAND_PICKED:
        pairs = [Pair(declarations_for(" ".join(trap)), trap[:-1], trap[-1]) for trap in _TRAPS]
    else:
        scripts = generated(theory, f"forgeries {seed}", max(4, wanted // _FORGERIES_A_PAIR))
        pairs = [Pair(*each["pair"]) for each in scripts]
    real, random = _real_answers(pairs, timeout), Random(f"{theory} {seed}")
    forgeries: dict[str, Forgery] = {}
    for _ in range(20):
        tried = [
            each for _ in range(wanted - len(forgeries)) for each in _forge(random, *random.choice(real))
        ]
        forgeries |= {json.dumps(each): each for each in _with_opposite_answer(tried)}
    return _check(theory, list(forgeries.values()))


def _real_answers(pairs: list[Pair], timeout: float) -> list[tuple[Pair, Any, Any]]:
    """Each pair, with what kern keeps for its satisfiable side and for its other one."""
    sides = [
        (pair.declarations, [*pair.shared, last])
        for pair in pairs
        for last in (f"(not {pair.last})", pair.last)
    ]
    with TemporaryDirectory() as folder:
        path = Path(folder, "certificate")
        script = _script([_contract(*side) for side in sides])
        kern.prove(script, certificate=path, timeout=timeout, jobs=1, allow_vacuous=True)
        answers = [claim.get("answer", {}) for claim in json.loads(path.read_text())["claims"]]
    return list(zip(pairs, answers[::2], answers[1::2], strict=True))


def _forge(random: Random, pair: Pair, satisfied: Any, proved: Any) -> Iterator[Forgery]:
    """At most one."""
    whole = [*pair.shared, pair.last]
    if random.random() < 0.2 and "model" in satisfied:
        answer = satisfied | {"model": _bent_model(random, satisfied["model"])}
        if random.random() < 0.2 and "proof" in proved:
            answer["proof"] = proved["proof"]
        yield Forgery(
            "model", pair.declarations, whole, garble(random, answer) if random.random() < 0.15 else answer
        )
    elif "proof" in proved and "model" not in proved:
        proof, roll = proved["proof"], random.random()
        for _ in range(random.randint(1, 3)):
            proof = mutate(random, proof)
        if roll < 0.2:
            del whole[random.randrange(len(whole))]
            proof = random.choice([proved["proof"], proof, garble(random, proved["proof"])])
            yield Forgery("proof", pair.declarations, whole, {"proof": proof})
            return
        # The contract follows the mutation, so that the rules have to find the fault, and not `assume`.
        with suppress(IllFormed):
            blank = obligation(pair.declarations)
            term = TableReader(blank.terms, blank.signature, proof["terms"]).term
            assumed = [term(n) for step in proof["steps"] if step[0] == "assume" for n in [*step, []][1]]
            if all(each.sort.kind == "Bool" and not each.loose for each in assumed):
                texts = list(map(show_term, assumed))
                if not _ONLY_IN_PROOFS.search(" ".join(texts)):
                    yield Forgery("proof", pair.declarations, texts, {"proof": proof})


def _bent_model(random: Random, model: Any) -> Any:
    model = json.loads(json.dumps(model))
    rows = model["terms"]
    for _ in range(random.randrange(4) if rows else 0):
        row, roll = random.choice(rows), random.random()
        listed = [each for key in ("functions", "choices", "witnesses", "sizes") for each in model[key]]
        if roll < 0.4 and row[0] in ("int", "real", "bv", "element"):
            row[1][0] = random.randint(0 if row[0] in ("bv", "element") else -3, 3)
        elif roll < 0.6 and model["sizes"]:
            random.choice(model["sizes"])[1] = random.randrange(4)
        elif roll < 0.75 and row[0] in ("int", "real"):
            # A chosen value, mostly for an application that has one already.
            alike = [number for number, other in enumerate(rows, 1) if other[0] == row[0]]
            operator = random.choice(["div", "mod", "+"] if row[0] == "int" else ["/", "+"])
            rows.append([operator, [], *random.choices(alike, k=2)])
            model["choices"].append([len(rows), random.choice(alike)])
        elif listed and isinstance((entry := random.choice(listed))[1], list):
            old = entry[1][1]  # What the function gives outside its table.
            alike = [n for n, other in enumerate(rows, 1) if other[0] == rows[abs(old) - 1][0]]
            entry[1][1] = -old if rows[abs(old) - 1][0] == "true" else random.choice(alike)
        elif model["functions"]:
            del model["functions"][random.randrange(len(model["functions"]))]
    return model


def _with_opposite_answer(forgeries: list[Forgery]) -> list[Forgery]:
    """Those that would show something false, by cvc5's answer to the contract."""
    contracts = list(dict.fromkeys(each.contract for each in forgeries))
    scripts = [f"(set-logic ALL){each}(check-sat)" for each in contracts]
    answers = dict(zip(contracts, list(ask("cvc5", Decide(scripts))), strict=True))
    return [
        each for each in forgeries if answers[each.contract] == ["sat" if each.kind == "proof" else "unsat"]
    ]


def _check(theory: str, forgeries: list[Forgery]) -> Tally:
    tally = Tally()
    with TemporaryDirectory() as folder:
        path = Path(folder, "certificate")
        path.write_text(write_certificate([{"answer": json.dumps(each.answer)} for each in forgeries]))
        claims = kern.check(_script([each.contract for each in forgeries]), path, allow_vacuous=True).claims
    for forgery, claim in zip(forgeries, claims, strict=True):
        evidence = claim.evidence[0]
        tally.counts[theory, forgery.kind] += 1
        if claim.verdict is not kern.Verdict.N:
            tally.counts[theory, "accepted"] += 1
            cause = f"{theory}: a forged {forgery.kind} is accepted"
        elif evidence.outcome is not kern.Outcome.UNCHECKED:
            cause = f"a forged {forgery.kind} is not rejected, but {evidence.outcome}: {evidence.message}"
        else:
            is_deep = re.search(r"step \d+ \((?!assume)|is false under", evidence.message)
            tally.counts[theory, "deep"] += bool(is_deep)
            continue
        tally.findings.append(Case(cause, "json", json.dumps(forgery._asdict()).encode() + b"\n"))
    return tally


def replay(case: Case, timeout: float) -> Tally:
    return _check("Replayed", [Forgery(**json.loads(case.content))])


def figures(tally: Tally) -> dict[str, object]:
    heading = ["Theory", "Proofs", "Models", "Stopped by a rule or a value", "Accepted"]
    return {
        "proofs": tally.total("proof"),
        "models": tally.total("model"),
        "deep": tally.total("deep"),
        "accepted": tally.total("accepted"),
        "by_theory": table(heading, *tally.rows("proof", "model", "deep", "accepted")),
    }
