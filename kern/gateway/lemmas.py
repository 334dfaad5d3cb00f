"""Questions about a contract's conditions, put to the prover as functions written for the purpose."""

import ast
from collections.abc import Iterable, Mapping

from kern.gateway.contracts import Options
from kern.gateway.desk import Desk
from kern.gateway.functions import FunctionRun
from kern.gateway.sources import FileSource
from kern.pysource.functions import AnyFunction
from kern.pysource.modules import Module
from kern.verdict.evidence import Evidence

Types = Mapping[str, str | None]  # Each parameter's annotation.


def parameter_types(node: AnyFunction) -> Types:
    listed = (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)
    return {each.arg: ast.unparse(each.annotation) if each.annotation else None for each in listed}


def mentioned(types: Types, conditions: Iterable[str]) -> Types:
    """A parameter of a type that the prover lacks does no harm if it is left out."""
    names = {n.id for each in conditions for n in ast.walk(ast.parse(each)) if isinstance(n, ast.Name)}
    return {name: kind for name, kind in types.items() if name in names}


def implication(
    desk: Desk, module: Module, types: Types, given: list[str], goals: list[str], timeout: float
) -> Evidence:
    """Proved if the goals follow from what is given, among the module's names. Else it may have a witness."""
    parameters = (f"{n}: {kind}" if kind else n for n, kind in mentioned(types, given + goals).items())
    lines = [
        ast.unparse(module.tree),  # With no comments, so with no other contract to prove.
        *(f"# @kern:requires {each}" for each in given or ["True"]),
        f"def kern_lemma({', '.join(parameters)}):",
        *(f"    assert ({each})" for each in goals or ["True"]),
    ]
    source = FileSource("\n".join(lines) + "\n", str(module.path))
    return FunctionRun(desk, source, Options(timeout, allow_vacuous=True)).run().claims[-1].evidence[0]
