"""A failing call as Python text, and a test that repeats it."""

import ast

from kern.checking.calls import Calls, FailedCall
from kern.checking.protocol import FailingCall
from kern.python.arguments import Built, Chosen, parts_of, written
from kern.python.classes import Method, mangled
from kern.python.conditions import is_constructor, is_old, names_in, without_old
from kern.python.modules import Module
from kern.python.replay import Failure

_OUTSIDE = {"Decimal": "decimal", "date": "datetime", "timedelta": "datetime", "deepcopy": "copy"}


def show_failure(calls: Calls, failed: FailedCall) -> FailingCall:
    shown, failure = written(failed.arguments), failed.failure
    if calls.translation.claim.function.owner and calls.node.name == "__init__":
        del shown[next(iter(shown))]
    # One that a later argument is too gets its name where it stands.
    named = {
        n: f"({n} := {text})" if n in _names_in(*shown.values()) - {text} else text
        for n, text in shown.items()
    }
    return FailingCall(
        shown,
        _call(calls, named),
        failure.what,
        failure.line,
        returned=failure.returned[0] if failure.returned else None,
        pytest=_test(calls, failed, shown, named) if failure.is_observable and calls.module.path else None,
        is_gap=failure.is_gap,
        raised=failure.raised.__name__ if failure.raised else None,
    )


def _names_in(*texts: str) -> set[str]:
    return names_in(*(ast.parse(each) for each in texts))


def _call(calls: Calls, shown: dict[str, str], by_name: bool = True) -> str:
    node, owner, given = calls.node, calls.translation.claim.function.owner, dict(shown)
    member = owner.find(mangled(owner, node.name)) if owner else None
    callee = node.name
    if owner and isinstance(member, Method):
        has_receiver = member.style != "staticmethod" and node.name != "__init__"
        receiver = given.pop(next(iter(given))) if has_receiver else owner.name
        callee = receiver if is_constructor(node.name) else f"{receiver}.{mangled(owner, node.name)}"
        if member.style == "property" or node.name == "__post_init__":
            return f"setattr({receiver}, {node.name!r}, {', '.join(given.values())})" if given else callee
    positional = {each.arg for each in node.args.posonlyargs}
    keyword_only = {each.arg for each in node.args.kwonlyargs}
    named = {name for name in given if name in keyword_only or (by_name and name not in positional)}
    return (
        f"{callee}({', '.join(f'{name}={text}' if name in named else text for name, text in given.items())})"
    )


class _Remembered(ast.NodeTransformer):
    """Takes each `old(E)` out of a condition, into a variable that is set before the call."""

    def __init__(self) -> None:
        self.before: dict[str, ast.expr] = {}

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if not is_old(node):
            return self.generic_visit(node)
        self.before[name := f"old_{len(self.before) + 1}"] = without_old(node.args[0])
        return ast.Name(name, ast.Load())


def _test(calls: Calls, failed: FailedCall, shown: dict[str, str], named: dict[str, str]) -> str | None:
    """Fails until the bug is fixed."""
    node, failure, before, claim = calls.node, failed.failure, list[str](), calls.translation.claim
    tree, remembered = failure.condition and ast.parse(failure.condition, mode="eval").body, _Remembered()
    condition = tree and ast.unparse(remembered.visit(tree) if claim.cx.written else without_old(tree))
    if not condition:
        call, after = _call(calls, named), []
    elif node.name in shown and not claim.function.owner:  # A variable of that name would hide the function.
        if claim.cx.written:
            return None
        call = f"result = {_call(calls, named)}"
        listed = ", ".join(f"{each}={text}" for each, text in shown.items())
        after = [f"assert (lambda {listed}: {condition})()"]
    else:
        loops = [each for each in ast.walk(ast.parse(condition)) if isinstance(each, ast.comprehension)]
        if (
            names_in(*remembered.before.values()) & names_in(*(each.target for each in loops))
            or node.name == "__post_init__"
        ):
            return None
        before = [f"{each} = {text}" for each, text in shown.items()]
        before += [f"{each} = deepcopy({ast.unparse(value)})" for each, value in remembered.before.items()]
        target = (
            next(iter(failed.arguments)) if claim.function.owner and node.name == "__init__" else "result"
        )
        call = f"{target} = {_call(calls, {each: each for each in shown}, by_name=False)}"
        after = [f"assert {condition}"]
    body = [*before, *_guarded(call, failure), *after]
    own_names = {*(failed.arguments if condition else ()), "result", "pytest"} - {node.name}
    if (imports := _imports(calls, failed, "\n".join(body), own_names)) is None:
        return None
    head = ["import pytest", "", *imports] if failure.must_raise else imports
    test = [f"def test_{node.name.strip('_')}_counterexample():", *(f"    {line}" for line in body)]
    return "\n".join([*head, "", "", *test, ""])


def _imports(calls: Calls, failed: FailedCall, code: str, own_names: set[str]) -> list[str] | None:
    """None if a file's name is not one that `import` takes."""
    parts = [part for each in failed.arguments.values() for part in parts_of(each)]
    homes: dict[str, Module] = {e.kind.name: e.kind.module for e in parts if isinstance(e, Built | Chosen)}
    names: dict[str, list[str]] = {}
    for name in sorted(_names_in(code) - own_names):
        if (home := homes.get(name, calls.module)).defines(name):
            names.setdefault(home.dotted_name, []).append(name)
        elif name in _OUTSIDE:
            names.setdefault(_OUTSIDE[name], []).append(name)
    if not all(part.isidentifier() for dotted in names for part in dotted.split(".")):
        return None
    return [f"from {dotted} import {', '.join(listed)}" for dotted, listed in sorted(names.items())]


def _guarded(call: str, failure: Failure) -> list[str]:
    """The call, with the exceptions that the contract demands of it or allows it."""
    classes = failure.allowed[0] if len(failure.allowed) == 1 else f"({', '.join(failure.allowed)})"
    is_assert = failure.raised is AssertionError  # No `raises` excuses that, however wide.
    if failure.must_raise:
        check = ["assert caught.type is not AssertionError"] if is_assert else []
        return [f"with pytest.raises({classes}){' as caught' if is_assert else ''}:", f"    {call}", *check]
    if not failure.allowed:
        return [call]
    passed_on = ["except AssertionError:", "    raise"] if is_assert else []
    return [
        "try:",
        f"    {call}",
        *passed_on,
        f"except {classes}:",
        "    return  # The contract allows this.",
    ]
