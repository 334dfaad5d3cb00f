"""Evidence from running contracts as properties of the real functions."""

import ast
import os
from collections import Counter
from collections.abc import Container, Iterator, Mapping

from kern.gate.evaluated import LONGEST, VACUOUS, Meaning, described, fault, has_conditions
from kern.gate.inventory import Function
from kern.proving.pool import on_pairs
from kern.proving.questions import models
from kern.python.calls import parameters
from kern.testing.runner.generating import Generator, try_contracts
from kern.testing.runner.launch import Setup
from kern.verdict.evidence import Evidence, Outcome, Owner
from kern.workers.guest import Message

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
    callees: Mapping[str, Function],
) -> dict[str, Evidence]:
    """For functions of one file, by claim. It uses generators that are `started`, while there are any.

    `callees` are the functions whose `requires` they must respect.
    """

    def tried(solved: Mapping[str, list[dict[str, str]]]) -> dict[str, Message]:
        if not solved:
            return {}
        contracts = []
        for claim, inputs in solved.items():
            must_end = claim not in proved and not functions[claim].markers("diverges")
            contracts.append(described(claim, functions[claim]) | {"solved": inputs, "must_end": must_end})
        # A proof has covered its function's calls already.
        watched = {} if all(claim in proved for claim in solved) else callees
        module = _place(setup, functions[next(iter(solved))])
        module["callees"] = [described(claim, each) for claim, each in watched.items()]
        return dict(zip(solved, try_contracts(setup, module, contracts, started), strict=True))

    findings: dict[str, Message] = {
        claim: {"finding": "unsupported", "cause": cause}
        for claim, function in functions.items()
        if (cause := _obstacle(function))
    }
    findings |= tried({claim: [] for claim in functions if claim not in findings})
    if starved := [
        c for c, each in findings.items() if _is_starved(each) and "broken" not in each["examples"]
    ]:
        setup.announce("asking the solver for arguments")
        seconds = min(setup.timeout, _SECONDS_FOR_SOLVING)
        inputs = on_pairs(
            lambda pair, c: models(pair, str(functions[c].module.path), functions[c].node.lineno, seconds),
            starved,
            1,
            setup.memory,
        )
        solved = {claim: each for claim, each in zip(starved, inputs, strict=True) if each}
        for claim, finding in tried(solved).items():
            if finding["finding"] == "ran":
                examples = findings[claim]["examples"] | finding["examples"]
                findings[claim] = finding | {"solved": len(solved[claim]), "examples": examples}
    for claim in filter(proved.__contains__, findings):  # The prover has a better check for vacuity.
        findings[claim]["can_fail"] = True
    return {claim: _evidence(claim, functions[claim], finding) for claim, finding in findings.items()}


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


def _place(setup: Setup, function: Function) -> Message:
    """Its paths are relative, so that they lead into a copy of the project too."""
    path, dotted = function.module.path, function.module.dotted_name
    depth = dotted.count(".") + (path is not None and path.name == "__init__.py")
    root = path.resolve().parents[depth] if path else setup.folder
    return {"path": function.file, "module": dotted, "import_root": os.path.relpath(root, setup.folder)}


def _is_starved(finding: Message) -> bool:
    counts: Counter[str] = Counter(finding.get("counts", {}))
    return counts["returned"] < min(_ENOUGH_CALLS, counts["outside"])


def _evidence(claim: str, function: Function, finding: Message) -> Evidence:
    outcome, owner, message, details = _meaning(function, finding)
    return Evidence(
        source="test",
        outcome=outcome,
        owner=owner,
        message=message,
        origin=GENERATED,
        part=claim,
        details={
            "basis": GENERATED,
            **details,
            **({"files": finding["read"]} if finding.get("read") else {}),
        },
    )


def _meaning(function: Function, finding: Message) -> Meaning:
    if cause := finding.get("cause"):
        return Outcome(finding["finding"]), Owner.HARNESS, f"no generated test: {cause[:LONGEST]}", {}
    examples = {key: each | {"doubt": finding.get("doubt")} for key, each in finding["examples"].items()}
    if found := fault(function, examples, "a generated test"):
        return found
    counts: Counter[str] = Counter(finding["counts"])
    returned = counts["returned"]
    details = {"inputs": {"reached": returned, "generated": counts.total()}}
    if not returned or (_is_starved(finding) and "solved" not in finding):
        lost = "".join(f"; {counts[key]:,} {words}" for key, words in _LOST.items() if counts[key])
        lost += f", as {examples['undecided']['reason'][:LONGEST]}" if "undecided" in examples else ""
        return Outcome.STARVED, Owner.HARNESS, f"only {returned} generated calls returned{lost}", details
    if not finding["can_fail"]:
        if doubt := finding.get("doubt"):
            return Outcome.UNSUPPORTED, Owner.HARNESS, f"no generated test: {doubt['text']}", {}
        return Outcome.VACUOUS, Owner.CONTRACT, VACUOUS, details
    helped = f", with {finding['solved']} sets of arguments from the solver" if "solved" in finding else ""
    return Outcome.PASSED, None, f"the contract held on {returned} generated calls{helped}", details
