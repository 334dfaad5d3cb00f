"""What the run-time evaluator is told of a contract, and what its rulings mean as evidence."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from kern.gate.inventory import Function, Inventory
from kern.project.errors import ContractError
from kern.python.contracted import Contracted, invariants_by_method
from kern.testing.describing import KINDS, described_function, duties_of_callers
from kern.testing.protocol.contracts import Described, Example
from kern.verdict.evidence import Outcome, Owner

Meaning = tuple[Outcome, Owner | None, str, dict[str, object]]  # With the message and the details.
LONGEST = 400
VACUOUS = "`ensures` held of every made-up result as well"


def has_conditions(function: Function) -> bool:
    return any(map(function.markers, KINDS)) or function.node in invariants_by_method(function.module)


def callees(inventory: Inventory, files: Iterable[str]) -> dict[str, Described]:
    """What these files' calls must respect, by name."""
    reached = {each for file in files for each in inventory.tree.closure(file)}
    found: dict[str, Described] = {}
    for file in (each for each in inventory.contracts if each in reached and each.endswith(".py")):
        with suppress(ContractError):  # It is reported when that file is in scope.
            inventory.functions(file)
            found |= {each["claim"]: each for each in duties_of_callers(file, inventory.module(file))}
    return found


def described(claim: str, function: Function) -> Described:
    return described_function(claim, function.file, function.module, Contracted(function.name, function.node))


def fault(function: Function, examples: Mapping[str, Example], finder: str) -> Meaning | None:
    """The worst that calls showed, given one of each ending. F comes before N."""
    endings = (each for each in ("broken", "ill_formed", "incomplete", "endless") if each in examples)
    if (example := examples.get(next(endings, ""))) is None:
        return None
    values = example.values
    call = f"{function.name}({', '.join(f'{name}={text}' for name, text in values.items())})"
    reason, line = example.reason[:LONGEST], example.line
    message = f"{finder} found that {reason}: {call[:LONGEST]}"
    message += "" if example.output is None else f" returned {example.output[:LONGEST]}"
    if doubt := example.doubt:
        return Outcome.UNKNOWN, Owner.HARNESS, f"{message}; but {doubt}", {"call": call}
    match example.ending:
        case "broken":
            return Outcome.FAILED, Owner.CODE, message, {"counterexample": values, "call": call, "line": line}
        case "ill_formed":
            message = f"the contract cannot be evaluated: line {line}: {reason}"
            return Outcome.ERRORED, Owner.CONTRACT, message, {}
        case "endless":
            message += "; rule that call out with `requires`, or add `# @kern:diverges` if it need not return"
        case _ if example.exception:
            message += (
                "; the contract has no `raises`; if that is meant, "
                f"add `# @kern:raises {example.exception}`, with `if` and a condition to say when"
            )
    details = {"call": call, "arguments": values, **({"line": line} if line else {})}
    return Outcome.UNKNOWN, Owner.CONTRACT, message, details
