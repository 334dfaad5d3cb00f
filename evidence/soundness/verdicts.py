"""kern's verdict on generated scripts, by its real path from text, against cvc5's on the same text."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import kern
from evidence.record import table
from evidence.soundness.opinions import Compose, Decide, ask
from evidence.soundness.tally import Case, Job, Plan, Tally
from evidence.soundness.theories import THEORIES

FULL, PACKAGES = 20_000, ["cvc5"]
GROUPS = list(THEORIES)
_SCRIPTS_A_CALL = 160
_ANSWERS = {kern.Outcome.PROVED: "unsat", kern.Outcome.REFUTED: "sat"}


def jobs(plan: Plan) -> Iterator[Job]:
    scripts = -(-plan.size // (2 * len(plan.groups)))
    for start in range(0, scripts, _SCRIPTS_A_CALL):
        for theory in plan.groups:
            yield partial(
                _batch, theory, f"{plan.seed} {start}", min(_SCRIPTS_A_CALL, scripts - start), plan.timeout
            )


def generated(theory: str, seed: str, count: int) -> list[dict[str, Any]]:
    """Different scripts, each with its pair and cvc5's answers."""
    found: dict[str, Any] = {}
    for number in range(20 * count):
        [made] = ask("cvc5", Compose([(theory, f"{theory} {seed} {number}")]))
        found |= {each["script"]: each for each in made or ()}
        if len(found) >= count:
            return list(found.values())[:count]
    raise RuntimeError(f"cvc5 gave too few scripts for {theory}")


def _batch(theory: str, seed: str, count: int, timeout: float) -> Tally:
    return _compare(
        theory, {each["script"]: each["answers"] for each in generated(theory, seed, count)}, timeout
    )


def _compare(theory: str, answers: dict[str, list[str]], timeout: float) -> Tally:
    tally = Tally()
    sources = {str(number): kern.Source(script, str(number)) for number, script in enumerate(answers)}
    claims: tuple[kern.Claim, ...] = ()
    while sources and not claims:
        try:
            claims = kern.prove(*sources.values(), timeout=timeout, jobs=1, allow_vacuous=True).claims
        except kern.ContractError as problem:
            script = sources.pop(problem.path).text
            tally.findings.append(
                Case(f"kern refuses what cvc5 reads: {problem.message}", "smt2", script.encode())
            )
    for name, source in sources.items():
        script = source.text
        evidence = [claim.evidence[0] for claim in claims if claim.path == name]
        # A script that was not read in time has one claim for all.
        for place, (theirs, ours) in enumerate(zip(answers[script], evidence * 2, strict=False), 1):
            _judge(tally, theory, theirs, ours, f"; claim {place}: cvc5 says {theirs}\n{script}".encode())
    return tally


def _judge(tally: Tally, theory: str, theirs: str, evidence: kern.Evidence, script: bytes) -> None:
    ours = _ANSWERS.get(evidence.outcome)
    tally.counts[theory, "formulas"] += 1
    tally.counts[theory, f"cvc5 {theirs}"] += 1
    if ours is None:
        cause = f"{theory}: {evidence.outcome} for {theirs}: {_kind(evidence.message)}"
        is_fault = "a fault in kern" in evidence.message or "the checker failed" in evidence.message
        (tally.findings if is_fault else tally.gaps).append(Case(cause, "smt2", script))
    elif theirs == ours:
        tally.counts[theory, f"both {ours}"] += 1
    elif theirs != "unknown":
        tally.counts[theory, "disagree"] += 1
        tally.findings.append(Case(f"{theory}: kern says {ours} and cvc5 says {theirs}", "smt2", script))


def _kind(message: str) -> str:
    """Without the counts and lists that differ from case to case."""
    return re.sub(r"\b\d[\d,]*", "#", message.partition("re-derived")[0])[:200]


def replay(case: Case, timeout: float) -> Tally:
    script = case.content.decode()
    [answers] = ask("cvc5", Decide([script]))
    return _compare("Replayed", {script: answers or ["unknown"] * 2}, timeout)


def figures(tally: Tally) -> dict[str, object]:
    columns = ("formulas", "cvc5 sat", "both sat", "cvc5 unsat", "both unsat", "disagree")
    heading = [
        "Theory",
        "Formulas",
        "Sat for cvc5",
        "and for kern",
        "Unsat for cvc5",
        "and for kern",
        "Disagreements",
    ]
    return {
        "formulas": tally.total("formulas"),
        "both_decided": tally.total("both sat", "both unsat", "disagree"),
        "disagreements": tally.total("disagree"),
        "by_theory": table(heading, *tally.rows(*columns)),
    }
