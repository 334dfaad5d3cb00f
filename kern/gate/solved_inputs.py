"""Arguments that meet a precondition, from the solver, for when random ones do not."""

import ast
from collections import deque
from time import monotonic

from kern.gate.inventory import Function
from kern.gate.lemmas import Lemmas, conjuncts, mentioned, parameter_types
from kern.project.sources import FileSource
from kern.proving.pool import WorkerPair

_MOST_INPUTS, _MOST_TO_FILTER = 20, 50
_SECONDS_FOR_ONE = 3.0
# A solver's answers huddle near zero unless they are pushed apart.
_STEERING = {
    "int": ("{} < 0", "{} % 2 == 1", "{} > 1000", "{} > 10000000000"),
    "list[int]": ("len({}) > 2", "len({}) > 8"),
}


def solved_inputs(pair: WorkerPair, function: Function, seconds: float) -> list[dict[str, str]]:
    """Each gives, as Python text, the parameters that the provable part of `requires` mentions.

    They are yet to be run, and put to the rest of `requires`.
    """
    module = FileSource(ast.unparse(function.module.tree), str(function.module.path))
    lemmas = Lemmas(pair, module, parameter_types(function.node), min(seconds, _SECONDS_FOR_ONE))
    conditions = [ast.unparse(each) for each in conjuncts(function, "requires")]
    required = lemmas.provable(conditions)
    types = mentioned(lemmas.types, required)
    is_filtered = not types.keys().isdisjoint(mentioned(types, set(conditions) - set(required)))
    most = _MOST_TO_FILTER if is_filtered else _MOST_INPUTS
    pushes = (each.format(name) for name, kind in types.items() for each in _STEERING.get(kind or "", ()))
    pending, deadline = deque(["True", *pushes]), monotonic() + seconds
    found: list[dict[str, str]] = []
    while types and pending and len(found) < most and monotonic() < deadline:
        push = pending.popleft()
        answer = lemmas.implication([*required, push, *map(_other_than, found)], ["False"])
        if values := answer.details.get("counterexample"):
            found.append(values)
            pending.append(push)
        elif not found and push == "True":
            break
    return found


def _other_than(values: dict[str, str]) -> str:
    differences = []
    for name, text in values.items():
        match ast.parse(text, mode="eval").body:
            case ast.List(items):
                differences.append(f"len({name}) != {len(items)}")
                differences += [f"{name}[{i}] != {ast.unparse(each)}" for i, each in enumerate(items)]
            case _:
                differences.append(f"{name} is not None" if text == "None" else f"{name} != {text}")
    return " or ".join(differences)
