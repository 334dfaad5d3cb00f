"""One contracted function as a program: any allowed call, and all that it promises."""

import ast
from functools import partial
from typing import cast

from kern.il import syntax as il
from kern.python.classes import Classes, mangled
from kern.python.conditions import is_constructor
from kern.python.contracted import AnyFunction, parameters
from kern.python.errors import Unsupported
from kern.python.lower import annotations, calls, contracts, exceptions, heap, inputs, models, objects, shapes
from kern.python.lower.context import Context, Function, Plan, Recursion
from kern.python.lower.contracts import keeping
from kern.python.lower.flow import MOST_STEPS, Boundary, TooLarge
from kern.python.lower.statements import UNREAD
from kern.python.lower.values import (
    NONE,
    NOTHING,
    Atom,
    Listed,
    Opaque,
    Ref,
    Scalar,
    Thrown,
    Value,
    atoms,
    descendants,
)
from kern.python.modules import Defined, Module

ALLOWED, RETURNED = -1, -2  # Marks.
# Past this, a callee with an `ensures` is known by it, so that cost follows the source and not the call tree.
_MOST_STEPS_IN_PLACE = 30_000


def lowered(
    module: Module,
    node: AnyFunction,
    unrolling: int | None = None,
    plan: Plan | None = None,
    classes: Classes | None = None,
) -> "Claim":
    """Raises `Unsupported`, with every obstacle that was found."""
    plan = plan or Plan()
    while True:
        is_last = plan.by_contract or unrolling is not None
        cx = Context(module, plan, unrolling, MOST_STEPS if plan.by_contract else _MOST_STEPS_IN_PLACE)
        cx.classes = classes or cx.classes
        try:
            claim = Claim(cx, module, node)
            if not cx.obstacles:
                return claim
        except Recursion as found:
            plan = plan._replace(recursive=plan.recursive | {found.node})
            continue
        except TooLarge:
            if not is_last:
                plan = plan._replace(by_contract=True)
                continue
            cx.obstacles = [
                Unsupported(node, f"calls and loops that unfold into more than {MOST_STEPS:,} steps")
            ]
        except RecursionError:
            cx.obstacles = [Unsupported(node, "code that nests too deep, or is defined by itself")]
        except Unsupported as problem:
            cx.obstacles.append(problem)
        if plan.shares or not cx.is_sharing_needed:
            raise _together(cx.obstacles)
        plan = plan._replace(shares=True)


def _together(obstacles: list[Unsupported]) -> Unsupported:
    distinct = {str(each): each for each in reversed(obstacles) if str(each) != UNREAD.why}
    first, *others = [each for each in obstacles if distinct.get(str(each)) is each] or obstacles
    first.others = others
    return first


def function_at(cx: Context, module: Module, node: AnyFunction) -> Function:
    if isinstance(node, ast.FunctionDef) and node in module.tree.body:
        module.look_up(node.name, node)  # Refuses a name that is rebound.
        return Function(module, node)
    for each in module.tree.body:
        if isinstance(node, ast.FunctionDef) and isinstance(each, ast.ClassDef) and node in each.body:
            kind = objects.class_of(cx, cast(Defined, module.look_up(each.name, node)))
            kind.find(mangled(kind, node.name))  # Refuses a method that cannot be read.
            return Function(module, node, kind)
    raise Unsupported(node, "a nested or asynchronous function")


class Claim:
    def __init__(self, cx: Context, module: Module, node: AnyFunction) -> None:
        self.cx, self.function = cx, function_at(cx, module, node)
        if node.args.vararg or node.args.kwarg:
            raise Unsupported(node, "*args or **kwargs")
        if "result" in parameters(node.args) and module.markers_of(node, "ensures"):
            raise Unsupported(parameters(node.args)["result"], "a parameter named `result`")
        cx.node, self._node = node, node
        self.arguments: dict[str, Value] = {}
        self.inputs: dict[int, Value] = {}  # The heap on entry.
        self.promises: contracts.Promises | None = None
        self.result: Value = NOTHING
        self.body: il.Body = ()
        with cx.handling(Boundary(lambda _: cx.f.false)):
            self.entry, _ = cx.nested(self._enter)
            self.start = cx.state
            if self.promises:
                self.body, _ = cx.nested(partial(self._run, self.promises))

    def _enter(self) -> None:
        cx, function = self.cx, self.function
        self.arguments = inputs.arguments_of(cx, function)
        self.inputs = cx.state.heap
        contracts.class_invariants(cx, self._holders(keeping(function).assumed), None, {})
        contracts.assume_requires(cx, function, self.arguments)
        cx.statements.append(il.Mark(ALLOWED))
        self.promises = contracts.Promises(cx, function, self.arguments)
        cx.declares_raises = bool(self.promises.raises)
        cx.tolerated = [kind for marker, kind, _ in self.promises.raises if not marker.is_conditional]

    def _holders(self, part: slice, *result: Value) -> Value:
        return Listed("tuple", (*self.arguments.values(), *result)[part])

    def _run(self, promises: contracts.Promises) -> None:
        cx, (assumed, owed) = self.cx, keeping(self.function)

        def returned(result: Value) -> Value:
            self.result = heap.boxed(cx, result, {}, lambda _: True)
            cx.statements.append(il.Mark(RETURNED))
            promises.unraised()
            promises.ensured(result)
            contracts.class_invariants(cx, self._holders(owed, result), "may fail on return", self.inputs)
            return NONE

        def raised(atom: Atom) -> Value:
            thrown = cast(Thrown, atom)
            cx.require(promises.allows(thrown), promises.label(thrown))
            failure = f"may fail when {thrown.exception.kind.name} is raised"
            contracts.class_invariants(cx, self._holders(assumed), failure, self.inputs)
            return NONE

        has_invariants = any(each.invariants() for each in cx.checked_classes)
        with cx.handling(Boundary(promises.allows, promises.label)):
            body = partial(calls.inline, cx, self.function, self.arguments)
            exceptions.catching(
                cx, lambda _: has_invariants, body, returned, lambda each: cx.split(each, raised)
            )

    def with_any_outcome(self, constant: int | None) -> il.Body:
        """What follows `entry` if the function gave any result of its type, or else this constant."""
        cx, promises = self.cx, self.promises
        written, cx.state = set(cx.written), self.start

        def lower() -> None:
            if promises is None:
                return
            result = self._any_result(constant)
            speaks_of_state = result == NONE or any("old(" in each.text for each in promises.ensures)
            for cell, content in self.inputs.items():
                if constant is None and (cell in written or speaks_of_state):
                    later = cx.unknown("state", self._filled(cell, content))
                    models.assume_valid(cx, heap.allocate(cx, heap.unboxed(cx, later, {}), cell))
            # `result == f(x)` says nothing of `f`, so the call must give the wrong result too.
            cx.supposed_calls = {self._node: (self.arguments, result)}
            if constant is not None:
                promises.unraised()
            promises.ensured(result)

        with cx.handling(Boundary(lambda _: cx.f.false)):
            return cx.nested(lower)[0]

    def _filled(self, cell: int, content: Value) -> Value:
        """A constructor's `self` has no fields on entry."""
        owner, first = self.function.owner, next(iter(self.arguments.values()))
        if owner and first == Ref(cell) and is_constructor(self._node.name):
            made = annotations.Reader(self.cx, "self").instance(owner)
            return getattr(made, "content", content)
        return content

    def _any_result(self, constant: int | None) -> Value:
        cx, f = self.cx, self.cx.f
        if constant is not None:
            is_bool = isinstance(self.result, Scalar) and self.result.term.sort is f.true.sort
            return Scalar(f.truth(bool(constant)) if is_bool else f.integer(constant))
        like = cx.unknown("result", self.result if atoms(self.result) else NONE)
        if self._node.returns:
            declared = annotations.Reader(cx, "result").read(self.function.module, self._node.returns)
            if not any(isinstance(each, Opaque) for each in descendants(declared)):
                like = shapes.merge(f, cx.symbol("is as declared", f.true.sort), declared, like)
        result = heap.unboxed(cx, like, {})
        models.assume_valid(cx, result)
        return result
