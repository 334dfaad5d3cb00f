"""Evidence from running contracts as properties of the real functions."""

import ast
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace

from kern.checking.questions import Models
from kern.gate.evaluated import LONGEST, VACUOUS, Meaning, described, fault, has_conditions
from kern.gate.inventory import Function
from kern.proving.arguments import models
from kern.proving.pool import on_pairs
from kern.python.conditions import is_constructor
from kern.python.contracted import parameters
from kern.testing.describing import place_of
from kern.testing.protocol.contracts import Described, Generate, Generated, Tally
from kern.testing.runner.generating import Generator, try_contracts
from kern.testing.runner.launch import Setup
from kern.verdict.evidence import Evidence, Outcome, Owner

GENERATED = "generated"  # The origin of this evidence.
_ENOUGH_CALLS = 20
_SECONDS_FOR_SOLVING = 10.0
_LOST = {
    "outside": "broke `requires`",
    "raised": "were raised on",
    "too_large": "were too large",
    "too_slow": "took too long",
    "undecided": "could not be judged",
}


def generated_tests(
    setup: Setup,
    functions: Mapping[str, Function],
    proved: Container[str],
    started: Iterator[Generator],
    callees: Mapping[str, Described],
) -> dict[str, Evidence]:
    """For functions of one file, by claim. It uses generators that are `started`, while there are any.

    `callees` has the `requires` and invariants that they must respect.
    """

    def tried(solved: Mapping[str, list[dict[str, str]]]) -> dict[str, Generated]:
        if not solved:
            return {}
        contracts = []
        for claim, inputs in solved.items():
            must_end = claim not in proved and not functions[claim].markers("diverges")
            more = {"solved": inputs, "must_end": must_end, "assumes_invariants": True}
            contracts.append(described(claim, functions[claim]) | more)
        # A proof has covered its function's calls already, but objects must still be built lawfully.
        is_covered = all(claim in proved for claim in solved)
        watched = [each for each in callees.values() if not is_covered or each.get("class", True)]
        first = functions[next(iter(solved))]
        orders = Generate(first.file, *place_of(first.module, setup.folder), contracts, watched)
        return dict(zip(solved, try_contracts(setup, orders, started), strict=True))

    findings = {
        claim: Generated(outcome="unsupported", cause=cause)
        for claim, function in functions.items()
        if (cause := _obstacle(function))
    }
    findings |= tried({claim: [] for claim in functions if claim not in findings})
    tallies = {claim: each.tally for claim, each in findings.items() if each.tally}
    helped: dict[str, int] = {}  # With how many sets of arguments from the solver.
    if starved := [c for c, each in tallies.items() if _is_starved(each) and "broken" not in each.examples]:
        setup.announce("asking the solver for arguments")
        seconds = min(setup.timeout, _SECONDS_FOR_SOLVING)
        inputs = on_pairs(
            lambda pair, c: models(
                pair, Models(str(functions[c].module.path), functions[c].node.lineno), seconds
            ),
            starved,
            1,
            setup.memory,
        )
        solved = {claim: each for claim, each in zip(starved, inputs, strict=True) if each}
        for claim, finding in tried(solved).items():
            if finding.tally:
                tally = replace(finding.tally, examples=tallies[claim].examples | finding.tally.examples)
                findings[claim], helped[claim] = replace(finding, tally=tally), len(solved[claim])
    return {
        claim: _evidence(
            claim, finding, _meaning(functions[claim], finding, claim in proved, helped.get(claim, 0))
        )
        for claim, finding in findings.items()
    }


def _obstacle(function: Function) -> str | None:
    node, scope = function.node, function.module.tree.body
    for name in function.name.split(".")[:-1]:
        scope = [
            s for each in scope if isinstance(each, ast.ClassDef) and each.name == name for s in each.body
        ]
    if node not in scope or not isinstance(node, ast.FunctionDef):
        return "it is nested, conditional or asynchronous"
    if sum(isinstance(each, ast.FunctionDef) and each.name == node.name for each in scope) > 1:
        return "its name is defined twice"
    if "." in function.name and is_constructor(node.name) and node.name != "__init__":
        return "only a generated constructor calls it"
    if node.args.vararg or node.args.kwarg:
        return "it takes *args or **kwargs"
    if not has_conditions(function):
        return "it has no `requires`, `ensures` or `raises`"
    for place, (name, each) in enumerate(parameters(node.args).items()):
        if not each.annotation and (
            place or "." not in function.name or _is_marked(function, "staticmethod")
        ):
            return f"the parameter `{name}` has no type"
    return None


def _is_marked(function: Function, decorator: str) -> bool:
    return decorator in map(ast.unparse, function.node.decorator_list)


def _is_starved(tally: Tally) -> bool:
    return tally.counts.get("returned", 0) < min(_ENOUGH_CALLS, tally.counts.get("outside", 0))


def _evidence(claim: str, finding: Generated, meaning: Meaning) -> Evidence:
    outcome, owner, message, details = meaning
    return Evidence(
        source="test",
        outcome=outcome,
        owner=owner,
        message=message,
        origin=GENERATED,
        part=claim,
        details={"basis": GENERATED, **details, **({"files": list(finding.read)} if finding.read else {})},
    )


def _meaning(function: Function, finding: Generated, is_proved: bool, solved: int) -> Meaning:
    if not (tally := finding.tally):
        return Outcome(finding.outcome), Owner.HARNESS, f"no generated test: {finding.cause[:LONGEST]}", {}
    examples = {key: replace(each, doubt=finding.doubt) for key, each in tally.examples.items()}
    if found := fault(function, examples, "a generated test"):
        return found
    counts: Counter[str] = Counter(tally.counts)
    returned = counts["returned"]
    details: dict[str, object] = {"inputs": {"reached": returned, "generated": counts.total()}}
    if not returned or (_is_starved(tally) and not solved):
        lost = "".join(f"; {counts[key]:,} {words}" for key, words in _LOST.items() if counts[key])
        lost += f", as {examples['undecided'].reason[:LONGEST]}" if "undecided" in examples else ""
        return Outcome.STARVED, Owner.HARNESS, f"only {returned} generated calls returned{lost}", details
    if not tally.can_fail and not is_proved:  # The prover has a better check for vacuity.
        if finding.doubt:
            return Outcome.UNSUPPORTED, Owner.HARNESS, f"no generated test: {finding.doubt}", {}
        return Outcome.VACUOUS, Owner.CONTRACT, VACUOUS, details
    helped = f", with {solved} sets of arguments from the solver" if solved else ""
    return Outcome.PASSED, None, f"the contract held on {returned} generated calls{helped}", details
