"""Whether a function's contract still promises all that it did."""

import ast
from collections.abc import Mapping
from copy import deepcopy

from kern.gateway.desk import Desk
from kern.gateway.lemmas import implication, parameter_types
from kern.gateway.survey import Function
from kern.verdict.evidence import Outcome
from kern.workers.guest import Message

_RESULT = "kern_result"  # A parameter cannot be named `result`.


def has_other_contract(old: Function, new: Function) -> bool:
    return _Pair(old, new).has_changed


def weakening(desk: Desk, old: Function, new: Function, timeout: float) -> tuple[str, str, Message] | None:
    """The kind of change, a message and any witness. None if the new contract is at least as strong."""
    pair = _Pair(old, new)
    doubt = f"the type of `{pair.retyped[0]}` changed" if pair.retyped else None
    for given, goals, meaning in (
        (pair.old_requires, pair.added_requires, "`requires` now rules out arguments that it allowed"),
        (
            pair.old_requires + pair.new_ensures,
            pair.lost_ensures,
            "`ensures` now allows a result that it did not",
        ),
    ):
        answer = implication(desk, new.module, pair.types, given, goals, timeout) if goals else None
        if answer and answer.outcome is Outcome.REFUTED:
            values = {n.replace(_RESULT, "result"): v for n, v in answer.details["counterexample"].items()}
            witness = ", ".join(f"{name} = {value}" for name, value in values.items())
            return "weakened", f"its contract is weaker: {meaning}" + f" ({witness})" * bool(values), values
        if answer and answer.outcome is not Outcome.PROVED:
            doubt = doubt or f"the comparison is {answer.outcome}"
    return (
        ("changed", f"its contract changed, and was not shown to be as strong: {doubt}", {})
        if doubt
        else None
    )


class _Pair:
    """Both contracts as conditions over the new function's names."""

    def __init__(self, old: Function, new: Function) -> None:
        before, after = parameter_types(old.node), parameter_types(new.node)
        is_renamed = len(before) == len(after) and before.keys() != after.keys()
        renamed = dict(zip(before, after if is_renamed else before, strict=True))
        earlier = {renamed[name]: kind for name, kind in before.items()}
        self.retyped = [name for name, kind in earlier.items() if kind and after.get(name, kind) != kind]
        returns = new.node.returns or old.node.returns
        self.types = {**earlier, **after, _RESULT: ast.unparse(returns) if returns else None}
        self.old_requires, old_ensures = _conditions(old, renamed)
        new_requires, self.new_ensures = _conditions(new, dict(zip(after, after, strict=True)))
        self.added_requires = [each for each in new_requires if each not in self.old_requires]
        self.lost_ensures = [each for each in old_ensures if each not in self.new_ensures]
        self.has_changed = bool(self.retyped or self.added_requires or self.lost_ensures)


def _conditions(function: Function, parameters: Mapping[str, str]) -> list[list[str]]:
    """With constants and one-line predicates written out, since changing one changes the contract."""
    writer = _WrittenOut(function.module.tree, {n: ast.Name(m) for n, m in parameters.items()})
    writer.local["result"] = ast.Name(_RESULT)
    return [
        [ast.unparse(writer.visit(deepcopy(each.condition))) for each in function.markers(kind)]
        for kind in ("requires", "ensures")
    ]


class _WrittenOut(ast.NodeTransformer):
    def __init__(self, tree: ast.Module, local: dict[str, ast.expr], within: tuple[str, ...] = ()) -> None:
        self._tree, self.local, self._within = tree, local, within

    def _inner(self, name: str, value: ast.expr, local: dict[str, ast.expr]) -> ast.AST:
        written: ast.AST = _WrittenOut(self._tree, local, (*self._within, name)).visit(deepcopy(value))
        return written

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self.local:
            return self.local[node.id]
        for statement in reversed(self._tree.body) if node.id not in self._within else ():
            match statement:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if (
                    name == node.id and value
                ):
                    return self._inner(name, value, {})
        return node

    def visit_GeneratorExp(
        self, node: ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp
    ) -> ast.AST:
        """Its variables get names that nothing written into it can have."""
        bound = (n.id for each in node.generators for n in ast.walk(each.target) if isinstance(n, ast.Name))
        fresh = {name: ast.Name(f"kern_{name}_{len(self._within)}") for name in bound}
        outermost = self.visit(deepcopy(node.generators[0].iter))
        _WrittenOut(self._tree, {**self.local, **fresh}, self._within).generic_visit(node)
        node.generators[0].iter = outermost
        return node

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        for statement in reversed(self._tree.body) if not node.keywords else ():
            match statement, node.func:
                case ast.FunctionDef(name, args, [*opening, ast.Return(value)], []), ast.Name(called) if (
                    name == called
                    and name not in self._within
                    and value
                    and len(args.args) == len(node.args)
                    and len(opening) == bool(ast.get_docstring(statement))
                ):
                    return self._inner(
                        name, value, {a.arg: v for a, v in zip(args.args, node.args, strict=True)}
                    )
        return node
