"""A trial as code for a reader: one expression, or the statements that lead up to the call."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping

from ...protocol.differences import Trial


def spelt(trial: Trial) -> str:
    return (
        inlined(trial.new, trial.values)
        if trial.new[0] != "(" or not is_reused(trial)
        else applied(trial.new, trial.values)
    )


def is_reused(trial: Trial) -> bool:
    """Whether two calls get one mutable object."""
    uses = [each.id for each in ast.walk(ast.parse(trial.new)) if isinstance(each, ast.Name)]
    return any(uses.count(name) > 1 and text[-1] in ")]}" for name, text in trial.values.items())


def applied(body: str, values: Mapping[str, str]) -> str:
    return f"(lambda {', '.join(values)}: {body})({', '.join(values.values())})".replace(
        "lambda :", "lambda:"
    )


def inlined(expression: str, values: Mapping[str, str]) -> str:
    class Inlining(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            return ast.parse(values[node.id], mode="eval").body if node.id in values else node

        def visit_Starred(self, node: ast.Starred) -> object:
            self.generic_visit(node)
            return node.value.elts if isinstance(node.value, ast.Tuple) else node

    return ast.unparse(Inlining().visit(ast.parse(expression, mode="eval")))


def is_small(trial: Trial) -> bool:
    code = " ".join(trial.values.values())
    return len(code) < 200 and not re.search(r"\d{3}|\de|\*|inf|nan", code, re.IGNORECASE)


def history_of(node: ast.expr) -> tuple[str, ast.expr, list[ast.expr]] | None:
    """The name, the making and the later steps of an object that is written as `Used` writes one."""
    listed = node.value.elts if isinstance(node, ast.Subscript) and isinstance(node.value, ast.List) else []
    if listed and isinstance(first := listed[0], ast.NamedExpr):
        return first.target.id, first.value, listed[1:]
    return None


def statements(name: str, text: str) -> Iterator[str]:
    if not (history := history_of(ast.parse(text, mode="eval").body)):
        yield f"{name} = {text}"
        return
    own, new, steps = history
    yield f"{name} = {'' if own == name else f'{own} = '}{ast.unparse(new)}"
    for step in steps:
        if isinstance(step, ast.ListComp):
            yield from (f"for _ in {ast.unparse(step.generators[0].iter)}:", f"    {ast.unparse(step.elt)}")
        elif isinstance(step, ast.Call) and getattr(step.func, "attr", "") == "__setattr__":
            yield f"{own}.{ast.literal_eval(step.args[0])} = {ast.unparse(step.args[1])}"
        else:
            yield ast.unparse(step)


def narrated(trial: Trial) -> tuple[str, str]:
    """What is done first to an object with a past, in words, and then the call."""
    pasts = {
        name: text for name, text in trial.values.items() if history_of(ast.parse(text, mode="eval").body)
    }
    if not pasts or is_reused(trial) or any("same" in text for text in trial.values.values()):
        return "", spelt(trial)
    code = "\n".join(line for name, text in pasts.items() for line in statements(name, text))
    steps = re.sub(
        r"(?m)^`for _ in range\((\d+)\):`\n`    (.*)", r"`\2 \1 times", re.sub(r".+", r"`\g<0>`", code)
    )
    rest = {name: text for name, text in trial.values.items() if name not in pasts}
    return steps.replace("\n", ", "), inlined(trial.new, rest)
