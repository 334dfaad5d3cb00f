"""Evidence from running contracts as properties of the real functions."""

import ast
import os
from collections import Counter
from collections.abc import Container, Iterator, Mapping

from kern.gateway.desk import at_desks
from kern.gateway.lemmas import parameter_types
from kern.gateway.solved_inputs import solved_inputs
from kern.gateway.survey import Function
from kern.testing.generating import Generator, try_contracts
from kern.testing.launch import Setup
from kern.verdict.evidence import Evidence, Outcome, Owner
from kern.workers.guest import Message
from kern.workers.masking import mask

GENERATED = "generated"  # The origin of this evidence.
_ENOUGH_CALLS = 20
_SECONDS_FOR_SOLVING = 10.0
_LONGEST = 400


def generated_tests(
    setup: Setup, functions: Mapping[str, Function], proved: Container[str], started: Iterator[Generator]
) -> dict[str, Evidence]:
    """For functions of one file, by claim. It uses generators that are `started`, while there are any."""
    findings: dict[str, Message] = {
        claim: {"finding": "unsupported", "cause": cause}
        for claim, function in functions.items()
        if (cause := _obstacle(function))
    }
    findings |= _tried(setup, functions, {claim: [] for claim in functions if claim not in findings}, started)
    if starved := [claim for claim, finding in findings.items() if _is_starved(finding)]:
        setup.announce("asking the solver for arguments")
        seconds = min(setup.timeout, _SECONDS_FOR_SOLVING)
        inputs = at_desks(
            lambda desk, c: solved_inputs(desk, functions[c], seconds), starved, 1, setup.memory
        )
        solved = {claim: each for claim, each in zip(starved, inputs, strict=True) if each}
        for claim, finding in _tried(setup, functions, solved, started).items():
            if finding["finding"] in ("held", "failed"):
                findings[claim] = finding | {"solved": len(solved[claim])}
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
    if not any(function.markers(kind) for kind in ("requires", "ensures")):
        return "it has no `requires` or `ensures`"
    for place, (name, kind) in enumerate(parameter_types(node).items()):
        if kind is None and (place or "." not in function.name or _is_marked(function, "staticmethod")):
            return f"the parameter `{name}` has no type"
    return None


def _is_marked(function: Function, decorator: str) -> bool:
    return decorator in map(ast.unparse, function.node.decorator_list)


def _tried(
    setup: Setup,
    functions: Mapping[str, Function],
    solved: Mapping[str, list[dict[str, str]]],
    started: Iterator[Generator],
) -> dict[str, Message]:
    if not solved:
        return {}
    module = next(iter(functions.values())).module
    path, dotted = module.path, module.dotted_name
    depth = dotted.count(".") + (path is not None and path.name == "__init__.py")
    root = path.resolve().parents[depth] if path else setup.folder
    # Relative, so that they lead into a copy of the project too.
    file = next(iter(functions.values())).file
    place = {"path": file, "module": dotted, "import_root": os.path.relpath(root, setup.folder)}
    contracts = [_contract(functions[claim]) | {"solved": inputs} for claim, inputs in solved.items()]
    return dict(zip(solved, try_contracts(setup, place, contracts, started), strict=True))


def _contract(function: Function) -> Message:
    node = function.node
    parameters = [{"name": name, "annotation": kind} for name, kind in parameter_types(node).items()]
    return {
        "name": function.name,
        "lines": (node.lineno, node.end_lineno),
        "parameters": parameters[_is_marked(function, "classmethod") :],
        "keyword_only": [each.arg for each in node.args.kwonlyargs],
        **{
            kind: [{"text": each.text, "line": each.line} for each in function.markers(kind)]
            for kind in ("requires", "ensures")
        },
    }


def _is_starved(finding: Message) -> bool:
    counts: Counter[str] = Counter(finding.get("counts", {}))
    return counts["returned"] < min(_ENOUGH_CALLS, counts["refused"])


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


def _meaning(function: Function, finding: Message) -> tuple[Outcome, Owner | None, str, Message]:
    match finding:
        case {"finding": "failed", "values": values, "what": what, "returned": returned}:
            values = {name: mask(text) for name, text in values.items()}
            what, returned = mask(what), returned and mask(returned)
            call = f"{function.name}({', '.join(f'{name}={text}' for name, text in values.items())})"
            ending = "" if returned is None else f" returned {returned[:_LONGEST]}"
            message = f"a generated test found that {what[:_LONGEST]}: {call[:_LONGEST]}{ending}"
            if doubt := finding.get("doubt"):
                return Outcome.UNKNOWN, Owner.HARNESS, f"{message}; but {doubt['text']}", {"call": call}
            return Outcome.FAILED, Owner.CODE, message, {"counterexample": values, "call": call}
        case {"finding": "ill_formed", "cause": cause}:
            return Outcome.ERRORED, Owner.CONTRACT, f"the contract cannot be evaluated: {cause}", {}
        case {"cause": cause}:
            return Outcome(finding["finding"]), Owner.HARNESS, f"no generated test: {cause[:_LONGEST]}", {}
    counts: Counter[str] = Counter(finding["counts"])
    returned, details = (
        counts["returned"],
        {"inputs": {"reached": counts["returned"], "generated": counts.total()}},
    )
    if not returned or (_is_starved(finding) and "solved" not in finding):
        why = {"refused": "broke `requires`", "raised": "were raised on", "too_large": "took too much"}
        lost = "".join(f"; {counts[key]:,} {words}" for key, words in why.items() if counts[key])
        return Outcome.STARVED, Owner.HARNESS, f"only {returned} generated calls returned{lost}", details
    if not finding["can_fail"]:
        return Outcome.VACUOUS, Owner.CONTRACT, "`ensures` held of every made-up result as well", details
    helped = f", with {finding['solved']} sets of arguments from the solver" if "solved" in finding else ""
    return Outcome.PASSED, None, f"the contract held on {returned} generated calls{helped}", details
