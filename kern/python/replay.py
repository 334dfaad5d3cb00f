"""Running a translated function in CPython, which alone decides that a counterexample is one."""

import ast
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from decimal import DefaultContext, localcontext
from functools import partial
from inspect import currentframe, unwrap
from traceback import walk_stack, walk_tb
from types import FrameType
from typing import Any, NamedTuple, cast

from kern.python.arguments import Built, Chosen, Table, constructor_arguments, shown
from kern.python.classes import Class, Classes, mangled
from kern.python.conditions import is_old
from kern.python.lower.context import Function
from kern.python.lower.contracts import is_claim, keeping
from kern.python.markers import Marker
from kern.python.modules import Defined, Module
from kern.python.rebuilding import LIMITS, Builder
from kern.python.rulings import BROKEN, ERROR, FALSE, INCOMPLETE, OUTSIDE, TRUE, Promises, Ruling, objection

_MOST_DIGITS = 4300  # CPython's default, which the checker's process lifts for itself.


class Failure(NamedTuple):
    what: str
    line: int
    returned: tuple[str, ...] = ()  # The result as text, if there was one.
    condition: str | None = None  # The `ensures` that it breaks, or the invariant of its first argument.
    is_observable: bool = True  # Whether a plain call shows it.
    raised: type[BaseException] | None = None  # What the call itself raises.
    allowed: tuple[str, ...] = ()  # The classes that this call may raise, as the markers spell them.
    must_raise: bool = False
    is_gap: bool = False  # It shows that the contract is incomplete, not that the code is wrong.


class _NotAllowed(Exception):
    pass


class _OnEntry(ast.NodeTransformer):
    """Has each `old(E)` worked out on copies of the arguments, which the name `in` holds."""

    def __init__(self, names: list[str]) -> None:
        self._names = names

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if not is_old(node):
            return node
        given = [ast.Subscript(ast.Name("in", ast.Load()), ast.Constant(e), ast.Load()) for e in self._names]
        return ast.Call(_lambda(self._names, node.args[0]), list(given), [])

    def visit_GeneratorExp(
        self, node: ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp
    ) -> ast.AST:
        bound = {e.id for loop in node.generators for e in ast.walk(loop.target) if isinstance(e, ast.Name)}
        outermost = self.visit(deepcopy(node.generators[0].iter))
        _OnEntry([each for each in self._names if each not in bound]).generic_visit(node)
        node.generators[0].iter = outermost
        return node

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp


def _lambda(names: Iterable[str], body: ast.expr) -> ast.Lambda:
    return ast.Lambda(ast.arguments([], [ast.arg(each) for each in names], None, [], [], None, []), body)


def _with_stored_names(owner: Class | None, condition: ast.expr) -> ast.expr:
    """A copy. In a class, `self.__n` means the field that its methods would reach."""
    copied = deepcopy(condition)
    for each in ast.walk(copied):
        if isinstance(each, ast.Attribute):
            each.attr = mangled(owner, each.attr)
    return copied


def _as_outside(owner: Class | None, marker: Marker) -> str:
    """Its text, as a test would have to write it."""
    text = ast.unparse(_with_stored_names(owner, marker.condition))
    return marker.text if text == ast.unparse(marker.condition) else text


class Replay:
    def __init__(self, classes: Classes | None = None) -> None:
        self._classes = classes or Classes()
        self._builder = Builder(self._classes, self._check_call)
        self._promises = Promises[Marker]((), ())
        self._conditions: dict[ast.expr, Callable[..., object]] = {}
        self._entry: dict[str, object] = {}
        self.has_given_up = False  # On any call so far, at a limit.

    @property
    def rounds_left(self) -> int:
        return self._builder.rounds_left

    def failure(self, function: Function, plain: Mapping[str, object], rounds: int) -> Failure | None:
        """How the call goes wrong, if its arguments are allowed and it does within `rounds` of its loops."""
        module, node = function.module, function.node
        self._builder.rounds_left, self._builder.raised, self._tested = rounds, [], function
        self._promises = promises = Promises(*(module.markers_of(node, k) for k in ("raises", "ensures")))
        try:
            with _as_by_default():
                arguments = self._allowed(function, plain)
                if gap := promises.enter(partial(self._truth, module, function.owner, arguments)):
                    return Failure(gap.reason, gap.line, is_gap=True)
                ruling, failure = self._call(function, arguments)
            if ruling.ending in (BROKEN, INCOMPLETE) and ruling is not promises.misuse:
                allowed = (ast.unparse(each.exception) for each in promises.allowing if each.exception)
                return failure._replace(
                    allowed=tuple(dict.fromkeys(allowed)),
                    must_raise=bool(promises.demanding),
                    is_gap=ruling.ending == INCOMPLETE,
                )
        except _NotAllowed:
            return None
        except LIMITS:
            self.has_given_up = True
        return promises.misuse and Failure(promises.misuse.reason, promises.misuse.line, is_observable=False)

    def _allowed(self, function: Function, plain: Mapping[str, object]) -> dict[str, object]:
        """Objects are made by their constructors, so no state is reported that cannot arise."""
        assumed = keeping(function).assumed
        try:
            copies = [self._made(plain, is_blank=assumed.start == 1) for _ in range(2)]
        except BaseException:  # Even `SystemExit` only means that the constructor refused.
            raise _NotAllowed from None
        arguments, self._entry = copies
        misuse, self._promises.misuse = self._promises.misuse, None
        holders = list(arguments.values())[assumed]
        if misuse or self._broken_invariant(holders) or self._objection(function, arguments):
            raise _NotAllowed
        return arguments

    def _made(self, plain: Mapping[str, object], is_blank: bool) -> dict[str, object]:
        """If it `is_blank`, the first is an object whose constructor has yet to run."""
        made: dict[int, object] = {}

        def make(each: object) -> object:
            if id(each) not in made:
                made[id(each)] = fresh(each)
            return made[id(each)]

        def fresh(each: object) -> object:
            match each:
                case Built(kind, fields) if is_blank and each is next(iter(plain.values())):
                    blank: object = object.__new__(self._type(kind))
                    for name in fields.keys() & kind.fields.keys():
                        object.__setattr__(blank, name, make(fields[name]))
                    return blank
                case Built(kind):
                    return self._type(kind)(**{n: make(v) for n, v in constructor_arguments(each).items()})
                case Chosen(kind, name):
                    return getattr(self._type(kind), name) if name else self._type(kind)
                case Table(sort, pairs):
                    found = {make(key): make(value) for key, value in pairs}
                    return found if sort == "dict" else set(found) if sort == "set" else frozenset(found)
                case list() | tuple():
                    return type(each)(map(make, each))
            return each

        return {name: make(each) for name, each in plain.items()}

    def _type(self, kind: Class) -> Any:
        return self._builder.type_of(kind)

    def _unchecked(self, function: Function) -> Callable[..., object]:
        module, node, owner = function.module, cast(ast.FunctionDef, function.node), function.owner
        found = (
            vars(self._type(owner))[mangled(owner, node.name)]
            if owner
            else self._builder.build(Defined(module, node))
        )
        if isinstance(found, property):
            found = found.fset if owner and node in owner.setters.values() else found.fget
        run: Callable[..., object] = unwrap(found)
        return run

    def _call(self, function: Function, arguments: Mapping[str, object]) -> tuple[Ruling, Failure]:
        """The ruling, and what a test would need to show it."""
        module, node, (assumed, owed) = function.module, function.node, keeping(function)
        positional = [each.arg for each in node.args.posonlyargs]
        named = {
            mangled(function.owner, name): value
            for name, value in arguments.items()
            if name not in positional
        }
        run, values = self._unchecked(function), list(arguments.values())
        try:
            result = run(*(arguments[name] for name in positional), **named)
        except BaseException as problem:
            if self._builder.is_giving_up(problem):
                raise
            ruling, failure = self._raised(module, problem)
            holders = values[assumed]
        else:
            known = {**arguments, "result": result}
            ruling = self._promises.returned(partial(self._truth, module, function.owner, known))
            ensures = module.markers_of(node, "ensures")
            broken = (_as_outside(function.owner, each) for each in ensures if each.line == ruling.line)
            failure = Failure(
                ruling.reason, ruling.line, (shown(result, self._builder.classes),), next(broken, None)
            )
            holders = [*values, result][owed]
        if ruling.ending != BROKEN and (unmet := self._broken_invariant(holders)):
            holder, owner, marker = unmet
            line = marker.line if owner.module is module else node.lineno
            when = f" when {failure.raised.__name__} is raised" if failure.raised else ""
            what = f"invariant {marker.text} fails{when}"
            is_own = (
                function.owner
                and holder is values[0]
                and next(iter(arguments)) == "self"
                and not failure.raised
            )
            return Ruling(BROKEN, what, line), Failure(
                what, line, (), _as_outside(owner, marker) if is_own else None, bool(is_own)
            )
        return ruling, failure

    def _raised(self, module: Module, problem: BaseException) -> tuple[Ruling, Failure]:
        kind, is_explicit = type(problem), any(each is problem for each in self._builder.raised)

        def is_named_by(marker: Marker) -> bool:
            return marker.exception is not None and issubclass(
                kind, self._builder.evaluate(module, marker.exception)
            )

        line = self._line(reversed(list(walk_tb(problem.__traceback__))))
        ruling = self._promises.raised(kind, self._exception(problem), line, is_explicit, is_named_by)
        cause = f"{misuse.reason}, and " if (misuse := self._promises.misuse) else ""
        return ruling, Failure(cause + ruling.reason, ruling.line, raised=kind)

    def _exception(self, problem: BaseException) -> str:
        is_plain = all(
            isinstance(each, str) or (isinstance(each, int) and abs(each) < 10**20) for each in problem.args
        )
        is_explicit = any(each is problem for each in self._builder.raised)
        return repr(problem) if is_plain and not is_explicit else type(problem).__name__

    def _line(self, frames: Iterable[tuple[FrameType, int]]) -> int:
        """The first of these lines that is in the contract's own file."""
        module, node = self._tested.module, self._tested.node
        return next((n for frame, n in frames if frame.f_code.co_filename == str(id(module))), node.lineno)

    def _check_call(self, module: Module, node: ast.FunctionDef, arguments: dict[str, object]) -> None:
        """In a marker or a constant, a broken `requires` is no fault of the function's."""
        if self._builder.at_import or self._promises.misuse:
            return
        function = self._called(module, node)
        holders = list(arguments.values())[keeping(function).assumed] if is_claim(function) else []
        broken = self._broken_invariant(holders)
        unmet = (
            Ruling(OUTSIDE, f"invariant {broken[2].text}") if broken else self._objection(function, arguments)
        )
        if unmet:
            self._promises.note_misuse(node.name, unmet, self._line(walk_stack(currentframe())))

    def _called(self, module: Module, node: ast.FunctionDef) -> Function:
        kinds = self._builder.classes.values()
        owners = (e for e in kinds if e.definition and node in ast.iter_child_nodes(e.definition.node))
        return Function(module, node, next(owners, None))

    def _objection(self, function: Function, known: Mapping[str, object]) -> Ruling | None:
        module, node, owner, _ = function
        return objection(module.markers_of(node, "requires"), partial(self._truth, module, owner, known))

    def _broken_invariant(self, values: list[object]) -> tuple[object, Class, Marker] | None:
        seen: set[int] = set()
        for each in values:
            if id(each) not in seen:
                seen.add(id(each))
                kind = self._builder.classes.get(type(each))
                for owner, marker in kind.invariants() if kind else ():
                    if self._truth(owner.module, owner, {"self": each}, marker).ending != TRUE:
                        return each, owner, marker
                if kind and kind.style in ("plain", "dataclass"):
                    values += (
                        vars(each).values()
                        if hasattr(each, "__dict__")
                        else [getattr(each, n) for n in kind.fields]
                    )
                elif isinstance(each, list | tuple | set | frozenset | dict):
                    values += [*each, *each.values()] if isinstance(each, dict) else each
        return None

    def _truth(
        self, module: Module, owner: Class | None, known: Mapping[str, object], marker: Marker
    ) -> Ruling:
        if marker.condition not in self._conditions:
            body = _with_stored_names(owner, marker.condition)
            if marker.kind == "ensures":
                body = _OnEntry([each for each in known if each != "result"]).visit(body)
            self._conditions[marker.condition] = self._builder.evaluate(module, _lambda(["in", *known], body))
        self._builder.at_import += 1
        try:
            return Ruling(TRUE if self._conditions[marker.condition](self._entry, **known) else FALSE)
        except BaseException as problem:
            if self._builder.is_giving_up(problem):
                raise
            return Ruling(ERROR, self._exception(problem))
        finally:
            self._builder.at_import -= 1


@contextmanager
def _as_by_default() -> Iterator[None]:
    digits = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(_MOST_DIGITS)
    try:
        with localcontext(DefaultContext):
            yield
    finally:
        sys.set_int_max_str_digits(digits)
