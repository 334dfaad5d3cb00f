"""A failing call as a test, which fails until the bug is fixed."""

from __future__ import annotations

import ast
from collections.abc import Collection

from ....python.conditions import is_old, names_in, without_old
from ....python.rulings import Ruling
from ...evaluator.calls import Call
from ...evaluator.objects import is_immutable
from .trials import Texts, Trials


def regression_test(trials: Trials, call: Call, texts: Texts, ruling: Ruling) -> str | None:
    """None where Python alone would show nothing, as with a callee's `requires`."""
    target, module = trials.target, trials.namespace["__name__"]
    made = target.text({name: name for name in texts}, by_name=False)
    is_hidden = trials.contract.described["name"].split(".")[0] in texts
    if ruling is call.promises.misuse or is_hidden or not all(map(str.isidentifier, module.split("."))):
        return None
    first = next(iter(call.arguments), "")
    body = [f"{name} = {text}" for name, text in texts.items()]
    made = f"{first if target.is_constructor else 'result'} = {made}"
    allowed = [each.exception for each in call.promises.allowing]
    classes = allowed[0] if len(allowed) == 1 else f"({', '.join(allowed)})"
    broken = next((each for each in trials.contract.ensures if each.line == ruling.line), None)
    is_assert = "AssertionError" in ruling.reason and broken is None  # No `raises` excuses that.
    guard = ["try:", f"    {made}", *(["except AssertionError:", "    raise"] if is_assert else [])]
    calling = [*guard, f"except {classes}:", "    return  # The contract allows this."] if allowed else [made]
    if call.lapse:
        invariant, owner = call.lapse
        names = [name for name, value in call.at_exit.items() if value is owner]
        home = invariant.namespace
        if not names or any(home[n] is not trials.namespace.get(n) for n in invariant.names & home.keys()):
            return None
        if not target.is_constructor and names[0] != "result":
            calling = [
                "try:",
                f"    {made}",
                "except Exception:",
                "    pass  # The invariant must hold even so.",
            ]
        body += [
            *calling,
            *([] if names[0] == "self" else [f"self = {names[0]}"]),
            f"assert {invariant.source}",
        ]
    elif call.promises.demanding:
        body += [f"with pytest.raises({classes}){' as caught' if is_assert else ''}:", f"    {made}"]
        body += ["assert caught.type is not AssertionError"] if is_assert else []
    elif broken:
        omitted = sorted(
            broken.mentioned & call.arguments.keys() - {*texts, first if target.is_constructor else ""}
        )
        if not all(is_immutable(call.arguments[name]) for name in omitted):
            return None
        body += [f"{name} = {_spelt(call.arguments[name])}" for name in omitted]
        scope = trials.contract.scope(call.arguments)
        past = _Past({name for name in broken.mentioned if name in scope and not is_immutable(scope[name])})
        check = ast.unparse(past.visit(ast.parse(broken.source, mode="eval")))
        body += [
            *(f"old_{name} = deepcopy({name})" for name in sorted(past.kept)),
            *calling,
            f"assert {check}",
        ]
    else:
        body += calling
    try:
        used = names_in(ast.parse("def test():\n" + "\n".join(f"    {line}" for line in body)))
    except SyntaxError:  # A default whose `repr` is no code.
        return None
    own = sorted(used & trials.namespace.keys() - {*texts, *call.arguments, "result", "deepcopy", "pytest"})
    head = ["from copy import deepcopy", ""] if "deepcopy" in used else []
    head += ["import pytest", ""] if "pytest" in used else []
    name = trials.contract.described["name"].replace(".", "_")
    test = [f"def test_{name}_counterexample():", *(f"    {line}" for line in body)]
    return "\n".join([*head, f"from {module} import {', '.join(own)}", "", "", *test, ""])


def _spelt(default: object) -> str:
    return default.__name__ if isinstance(default, type) else repr(default)


class _Past(ast.NodeTransformer):
    """Has each `old` read copies that were made before the call."""

    def __init__(self, mutable: Collection[str]) -> None:
        self._mutable, self.kept = mutable, set[str]()

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if not is_old(node):
            return self.generic_visit(node)
        inner = without_old(node)
        for each in ast.walk(inner):
            if isinstance(each, ast.Name) and each.id in self._mutable:
                self.kept.add(each.id)
                each.id = f"old_{each.id}"
        return inner
