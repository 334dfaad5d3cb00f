"""What CPython does with a generated program, and whether that keeps the program's contract."""

import ast
import re
import sys
from copy import deepcopy
from inspect import signature
from types import ModuleType
from typing import Any, NamedTuple

_MOST_ROUNDS, _MOST_CHARACTERS = 40, 600


class Execution(NamedTuple):
    arguments: dict[str, Any]  # As they were on entry.
    returns: bool
    result: Any
    breaks_contract: bool
    rounds: int  # The most that any loop went round.
    names: dict[str, Any]  # The program's globals.


class _Endless(BaseException):
    pass


class _Counting(ast.NodeTransformer):
    def generic_visit(self, node: ast.AST) -> Any:
        super().generic_visit(node)
        if not isinstance(node, ast.For | ast.While):
            return node
        node.body[:0] = ast.parse(f"_go_round({node.lineno})").body
        return [*ast.parse(f"_rounds[{node.lineno}] = 0").body, node]


def _holds(condition: str, names: dict[str, Any], before: dict[str, Any]) -> bool | None:
    """None if it raises."""

    class Old(ast.NodeTransformer):
        def visit_Call(self, node: ast.Call) -> Any:
            if ast.unparse(node.func) != "old":
                return self.generic_visit(node)
            return ast.parse(f"eval({ast.unparse(node.args[0])!r}, _before)", mode="eval").body

    try:
        text = ast.unparse(Old().visit(ast.parse(condition, mode="eval")))
        return bool(eval(text, names | {"_before": before}))
    except Exception:
        return None


def execute(source: str, call: str) -> Execution | None:
    """None if `requires` rules the call out, or if it runs too long or makes too much."""
    module, rounds, most = ModuleType("generated"), {}, 0

    def go_round(line: int) -> None:
        nonlocal most
        rounds[line] += 1
        if (most := max(most, rounds[line])) > _MOST_ROUNDS:
            raise _Endless

    names = sys.modules.setdefault("generated", module) and vars(module)  # Dataclasses look the module up.
    names |= {"_rounds": rounds, "_go_round": go_round}
    exec(compile(_Counting().visit(ast.parse(source)), "generated", "exec", dont_inherit=True), names)
    exec(call, given := dict(names))
    arguments = {name: given[name] for name in signature(names["f"]).parameters}
    entry = deepcopy(arguments)
    before = names | entry
    own = re.findall(r"# @kern:(\w+) (.*)", re.search(r"(# @kern:.*\n)*def f\(", source)[0])
    if not all(_holds(text, before, before) for word, text in own if word == "requires"):
        return None
    raises = [text.partition(" if ") for word, text in own if word == "raises"]
    applies = {(eval(kind, names), when): _holds(when or "True", before, before) for kind, _, when in raises}
    if None in applies.values():
        return Execution(entry, False, None, True, 0, names)
    allowed = [each for each in applies if applies[each]]
    try:
        result, problem = names["f"](**arguments), None
    except (Exception, _Endless) as raised:
        result, problem = None, raised
    if most > _MOST_ROUNDS or len(repr(result)) > _MOST_CHARACTERS:
        return None
    if problem is None:
        after = names | arguments | {"result": result}
        is_kept = all(_holds(text, after, before) for word, text in own if word == "ensures")
        return Execution(entry, True, result, not is_kept or any(when for _, when in allowed), most, names)
    is_allowed = type(problem) is not AssertionError and any(isinstance(problem, k) for k, _ in allowed)
    return Execution(entry, False, None, not is_allowed, most, names)
