"""A failing call as Python text, and a test that repeats it."""

import ast

from kern.checking.calls import Calls, FailedCall
from kern.checking.protocol import FailingCall
from kern.python.conditions import without_old
from kern.python.contracted import AnyFunction
from kern.python.replay import Failure


def show_failure(calls: Calls, failed: FailedCall) -> FailingCall:
    shown, failure = {name: repr(value) for name, value in failed.arguments.items()}, failed.failure
    return FailingCall(
        shown,
        _call(calls.node, shown),
        failure.what,
        failure.line,
        returned=repr(failure.returned[0]) if failure.returned else None,
        pytest=_test(calls, shown, failure) if failure.is_observable and calls.module.path else None,
        is_gap=failure.is_gap,
        raised=failure.raised.__name__ if failure.raised else None,
    )


def _call(node: AnyFunction, shown: dict[str, str], by_name: bool = True) -> str:
    positional = {each.arg for each in node.args.posonlyargs}
    keyword_only = {each.arg for each in node.args.kwonlyargs}
    named = {name for name in shown if name in keyword_only or (by_name and name not in positional)}
    listed = (f"{name}={text}" if name in named else text for name, text in shown.items())
    return f"{node.name}({', '.join(listed)})"


def _test(calls: Calls, shown: dict[str, str], failure: Failure) -> str | None:
    """Fails until the bug is fixed."""
    node, before = calls.node, list[str]()
    condition = failure.condition and ast.unparse(without_old(ast.parse(failure.condition, mode="eval").body))
    if condition is None:
        call, after = _call(node, shown), []
    elif node.name in shown:  # A variable of that name would hide the function.
        call = f"result = {_call(node, shown)}"
        listed = ", ".join(f"{each}={text}" for each, text in shown.items())
        after = [f"assert (lambda {listed}: {condition})()"]
    else:
        before = [f"{each} = {text}" for each, text in shown.items()]
        call = f"result = {_call(node, {each: each for each in shown}, by_name=False)}"
        after = [f"assert {condition}"]
    body = [*before, *_guarded(call, failure), *after]
    own_names = {*(shown if condition else ()), "result", "pytest"} - {node.name}
    if (imports := _imports(calls, "\n".join(body), own_names)) is None:
        return None
    head = ["import pytest", "", *imports] if failure.must_raise else imports
    test = [f"def test_{node.name}_counterexample():", *(f"    {line}" for line in body)]
    return "\n".join([*head, "", "", *test, ""])


def _imports(calls: Calls, code: str, own_names: set[str]) -> list[str] | None:
    """None if a file's name is not one that `import` takes."""
    names: dict[str, list[str]] = {}
    for name in sorted({n.id for n in ast.walk(ast.parse(code)) if isinstance(n, ast.Name)} - own_names):
        if (home := calls.homes.get(name, calls.module)).defines(name):
            names.setdefault(home.dotted_name, []).append(name)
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
