"""A replay runs a rebuilt copy of a program. It must find a fault just where the program has one."""

import ast
import re
from dataclasses import is_dataclass
from enum import Enum
from typing import Any

from evidence.soundness.executions import execute
from kern.python.arguments import Built, Chosen, Table, shown
from kern.python.classes import Class, Classes
from kern.python.lower.context import Function
from kern.python.modules import Defined, Module
from kern.python.replay import Failure, Replay

_ROUNDS = 100_000


class Misjudged(AssertionError):
    pass


def _plain(arguments: dict[str, Any], kinds: dict[str, Class]) -> dict[str, object]:
    """As a counterexample has them. What was one object still is."""
    made: dict[int, object] = {}

    def of(thing: Any) -> object:
        if id(thing) not in made:
            made[id(thing)] = fresh(thing)
        return made[id(thing)]

    def fresh(thing: Any) -> object:
        match thing:
            case Enum():
                return Chosen(kinds[type(thing).__name__], thing.name)
            case dict():
                return Table("dict", [(of(key), of(each)) for key, each in thing.items()])
            case set():
                return Table("set", [(of(each), None) for each in thing])
            case list() | tuple():
                return type(thing)(map(of, thing))
            case _ if is_dataclass(thing):
                return Built(kinds[type(thing).__name__], {n: of(each) for n, each in vars(thing).items()})
        return thing

    return {name: of(each) for name, each in arguments.items()}


def _replayed(source: str, arguments: dict[str, Any]) -> tuple[Failure | None, dict[str, Class]]:
    module, classes = Module(source.encode(), None), Classes()
    nodes = (each for each in module.tree.body if isinstance(each, ast.ClassDef))
    kinds = {each.name: classes.defined(Defined(module, each)) for each in nodes}
    function = Function(module, module.tree.body[-1])
    return Replay(classes).failure(function, _plain(arguments, kinds), _ROUNDS), kinds


def compare_replay(source: str, call: str) -> None:
    """Raises `Misjudged`."""
    if (run := execute(source, call)) is None:
        return
    failure, _ = _replayed(source, run.arguments)
    if (failure is not None) != run.breaks_contract:
        raise Misjudged(f"with {call}, it finds {'a' if failure else 'no'} fault")
    if run.returns:  # With a contract that no result keeps, the replay shows its own.
        denied = re.sub(r"(# @kern:.*\n)*def f\(", "# @kern:ensures False\ndef f(", source)
        failure, kinds = _replayed(denied, run.arguments)
        result = shown(run.result, {run.names[name]: each for name, each in kinds.items()})
        if failure is None or failure.returned != (result,):
            raise Misjudged(f"with {call}, it does not give {result}")
