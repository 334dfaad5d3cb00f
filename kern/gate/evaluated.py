"""What the run-time evaluator is told of a contract, and what its rulings mean as evidence."""

import ast
from collections.abc import Iterable, Mapping
from contextlib import suppress

from kern.gate.inventory import Function, Inventory
from kern.project.errors import ContractError
from kern.python.contracted import defaults_of
from kern.python.decorators import first_line
from kern.python.markers import Marker
from kern.testing.protocol.contracts import Described, Example
from kern.verdict.evidence import Outcome, Owner

Meaning = tuple[Outcome, Owner | None, str, dict[str, object]]  # With the message and the details.
LONGEST = 400
VACUOUS = "`ensures` held of every made-up result as well"
_KINDS = ("requires", "ensures", "raises")


def has_conditions(function: Function) -> bool:
    return any(map(function.markers, _KINDS))


def callees(inventory: Inventory, files: Iterable[str]) -> dict[str, Function]:
    """The functions with a `requires` that these files may call."""
    reached = {each for file in files for each in inventory.tree.closure(file)}
    found: dict[str, Function] = {}
    for file in filter(reached.__contains__, inventory.contracts):
        with suppress(ContractError):  # It is reported when that file is in scope.
            found |= {
                claim: each for claim, each in inventory.functions(file).items() if each.markers("requires")
            }
    return found


def described(claim: str, function: Function) -> Described:
    node = function.node
    nodes = ast.walk(function.module.tree) if "." in function.name else ()
    classes = (each for each in nodes if isinstance(each, ast.ClassDef))
    around = [each.name for each in classes if each.lineno < node.lineno <= (each.end_lineno or 0)]
    return {
        "claim": claim,
        "name": function.name,
        "class": around[-1] if around else "",
        "file": function.file,
        "first_line": first_line(node),
        "lines": (node.lineno, node.end_lineno),
        "parameters": _parameters(node.args),
        "keyword_only": [each.arg for each in node.args.kwonlyargs],
        "is_decorated": any(
            ast.unparse(each) not in ("staticmethod", "classmethod") for each in node.decorator_list
        ),
        "is_classmethod": "classmethod" in map(ast.unparse, node.decorator_list),
        **{kind: list(map(_marker, function.markers(kind))) for kind in _KINDS},
    }


def _parameters(arguments: ast.arguments) -> list[Described]:
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = defaults_of(arguments)
    return [
        {
            "name": each.arg,
            "annotation": each.annotation and ast.unparse(each.annotation),
            "stars": {arguments.vararg: 1, arguments.kwarg: 2}.get(each, 0),
            "may_be_none": isinstance(default := defaults.get(each.arg), ast.Constant)
            and default.value is None,
        }
        for each in filter(None, (*positional, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg))
    ]


def _marker(marker: Marker) -> Described:
    return {
        "text": marker.text,
        "line": marker.line,
        "condition": ast.unparse(marker.condition),
        "exception": marker.exception and ast.unparse(marker.exception),
        "is_conditional": marker.is_conditional,
    }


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
