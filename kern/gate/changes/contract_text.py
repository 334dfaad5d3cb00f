"""One revision's contract of a function, as expressions that can stand beside another revision's."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from functools import cache
from typing import NamedTuple

from kern.gate.changes.declared_exceptions import lineage
from kern.gate.changes.helpers import Uses, uses
from kern.gate.inventory import Function, Inventory
from kern.project.definitions import Definition, Definitions
from kern.project.errors import ContractError
from kern.project.fingerprints import digest
from kern.project.normal_form import normal_module
from kern.python.conditions import conjuncts
from kern.python.contracted import defaults_of, invariants_by_class, parameters
from kern.python.errors import Unsupported
from kern.python.lower.annotations import may_be_none
from kern.python.lower.claims import lowered
from kern.python.markers import Marker
from kern.python.modules import Defined, Module

RESULT = "kern_result"  # A parameter cannot be named `result`.


class Condition(NamedTuple):
    text: str
    uses_a_class: bool
    spelling: str
    uses: Uses


class DeclaredRaise(NamedTuple):
    marker: Marker
    exception: ast.expr
    spelling: tuple[str, str]  # Of the class, with a digest of what that name reaches.
    lineage: set[str]
    key: tuple[str, str]  # Of its condition.
    when: Condition

    def covers_class_of(self, other: "DeclaredRaise") -> bool:
        """A class that has lost a base would escape the callers' handlers for that base."""
        return self.spelling == other.spelling or (bool(self.lineage) and self.lineage <= other.lineage)

    def allows(self, other: "DeclaredRaise") -> bool:
        """Whether it plainly allows all that the other does."""
        return self.covers_class_of(other) and (not self.marker.is_conditional or self.key == other.key)


class Side:
    """A revision of the project."""

    def __init__(self, inventory: Inventory) -> None:
        self.inventory, self.normal = inventory, Definitions(inventory.tree, statements=normal_module)
        self.invariants = cache(self._invariants)

    def _invariants(self, file: str) -> dict[str, tuple[set[tuple[str, str]], int]]:
        """For each class that has any, their keys and the line of the first."""
        found = {}
        with suppress(ContractError):  # `uncompared` deals with what the base could not read.
            is_marked = self.inventory.may_have_contracts(file)
            for node, markers in (
                invariants_by_class(self.inventory.module(file)).items() if is_marked else ()
            ):
                parts = conjuncts(each.condition for each in markers)
                owner = [ast.Name(node.name)]
                keys = {(ast.dump(each), _digest(uses(self.normal, file, [each], owner))) for each in parts}
                found[node.name] = keys, markers[0].line
        return found

    def classes_of(self, function: Function) -> dict[str, Definition]:
        """Those whose invariants it may assume, or have to keep."""
        owners = [ast.Name(each) for each in function.name.split(".")[:-1]]
        reached = self.inventory.definitions.reached(function.file, [function.node, *owners])
        return {each.node.name: each for each in reached if isinstance(each.node, ast.ClassDef)}


def _digest(used: Uses) -> str:
    return digest(sorted((key, each.texts) for key, each in used.items()))


class ContractText:
    def __init__(self, function: Function, side: Side, alias: str, names: dict[str, str]) -> None:
        self.function, self.alias, self.parameters = function, alias, names
        self._inventory, self.definitions, self._normal = (
            side.inventory,
            side.inventory.definitions,
            side.normal,
        )
        node, defaults = function.node, defaults_of(function.node.args)
        self.annotations = {
            names[name]: self._declared(function.file, _unquoted(each.annotation), defaults.get(name))
            for name, each in parameters(node.args).items()
            if each.annotation
        } | ({RESULT: _unquoted(node.returns)} if node.returns else {})
        self.requires = self._conjuncts("requires")
        self.ensures = self._conjuncts("ensures")
        self.raises = [
            DeclaredRaise(
                each,
                each.exception,
                self.key_of(each.exception),
                set(lineage(function.module, each.exception)),
                *self._condition(each.condition),
            )
            for each in function.markers("raises")
            if each.exception
        ]

    def conditions(self) -> list[Condition]:
        return [*self.requires.values(), *self.ensures.values(), *(each.when for each in self.raises)]

    def returns(self) -> str:
        """A condition that holds unless the call raises."""
        positional = {each.arg for each in self.function.node.args.posonlyargs}
        listed = (each if name in positional else f"{name}={each}" for name, each in self.parameters.items())
        return f"({self.alias}.{self.function.name}({', '.join(listed)}), 0)[1] == 0"

    def changes_nothing(self) -> bool:
        """Whether it is seen to leave its arguments as they were."""
        with suppress(Unsupported):
            claim = lowered(self.function.module, self.function.node)
            return not claim.cx.written & (claim.inputs.keys() | claim.cx.rivals.keys())
        return False

    def key_of(self, expression: ast.expr) -> tuple[str, str]:
        return ast.dump(expression), self.definitions.meaning(self.function.file, [expression])

    def written(self, expression: ast.expr) -> str:
        return ast.unparse(_Qualified(self.function.module, self.alias, {}).visit(deepcopy(expression)))

    def parts_of(self, annotation: ast.expr) -> dict[str, str]:
        """What the aliases in a type stand for, and the types of its classes' fields."""
        parts: dict[str, str] = {}
        for file, name, node in self.definitions.reached(self.function.file, [annotation]):
            if isinstance(node, ast.ClassDef):
                for each in (field for field in node.body if isinstance(field, ast.AnnAssign)):
                    declared = self._declared(file, each.annotation, each.value)
                    parts[f"{name}.{ast.unparse(each.target)}"] = ast.unparse(declared)
                parts[name] = "class"
            elif isinstance(node, ast.Assign | ast.AnnAssign) and _is_type(node.value):
                parts[name] = ast.dump(node)
        return parts

    def _declared(self, file: str, annotation: ast.expr, default: ast.expr | None) -> ast.expr:
        """A default that may be None allows None."""
        is_optional = isinstance(default, ast.Constant) and default.value is None
        with suppress(ContractError):
            is_optional = is_optional or (
                default is not None and may_be_none(self._inventory.module(file), default)
            )
        none = ast.copy_location(ast.Constant(None), annotation)
        return (
            ast.copy_location(ast.BinOp(annotation, ast.BitOr(), none), annotation)
            if is_optional
            else annotation
        )

    def _conjuncts(self, kind: str) -> dict[tuple[str, str], Condition]:
        return dict(map(self._condition, conjuncts(each.condition for each in self.function.markers(kind))))

    def _condition(self, condition: ast.expr) -> tuple[tuple[str, str], Condition]:
        """With a key of its spelling and the definitions that it uses, so that equal keys mean the same."""
        function = self.function
        local = {**self.parameters, "result": RESULT}
        hidden = {name: f"kern_{each}" for name, each in local.items()}  # They hide globals.
        owners = [ast.Name(each) for each in function.name.split(".")[:-1]]
        names = {local.get(each.id, "") for each in ast.walk(condition) if isinstance(each, ast.Name)}
        types = [each for name, each in self.annotations.items() if name in names]
        types += owners if names - {"", *self.annotations} else ()
        plain = _Qualified(None, "", hidden).visit(deepcopy(condition))
        spelling, helpers = ast.dump(plain), uses(self._normal, function.file, [plain], types)
        qualified = _Qualified(function.module, self.alias, local).visit(deepcopy(condition))
        used = self.definitions.reached(function.file, [plain])
        # A variable is of one revision's class, so the prover would take its methods for the other's too.
        has_member = len(self.definitions.reached(function.file, [plain], types)) > len(used)
        classes = [
            e.node for e in self.definitions.reached(function.file, types) if isinstance(e.node, ast.ClassDef)
        ]
        has_class = any(isinstance(each.node, ast.ClassDef) for each in used)
        has_class = has_class or has_member or any(map(_has_special_behaviour, classes))
        return (spelling, _digest(helpers)), Condition(ast.unparse(qualified), has_class, spelling, helpers)


def _has_special_behaviour(kind: ast.ClassDef) -> bool:
    """Whether a condition may use more of it than its fields, without naming a member."""
    return bool(kind.bases) or any(getattr(each, "name", "").endswith("__") for each in kind.body)


def _is_type(value: ast.expr | None) -> bool:
    """As against a constant that one of a class's methods uses."""
    return value is not None and any(isinstance(each, ast.Name) for each in ast.walk(value))


def _unquoted(annotation: ast.expr) -> ast.expr:
    if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
        with suppress(SyntaxError, ValueError):
            return ast.parse(annotation.value.strip(), mode="eval").body
    return annotation


class _Qualified(ast.NodeTransformer):
    """Renames the `local` names, and has the rest read from the module under its alias."""

    def __init__(self, module: Module | None, alias: str, local: Mapping[str, str]) -> None:
        self._module, self._alias, self._local = module, alias, local

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self._local or self._module is None:
            return ast.Name(self._local.get(node.id, node.id), ast.Load())
        with suppress(Unsupported, RecursionError):
            match self._module.look_up(node.id, node):
                case str(full) if full == f"builtins.{node.id}":
                    return node
                # The prover refuses a list that another module can reach, as this condition would.
                case Defined(home, ast.List() as items) if home is self._module and home.only_reads(node.id):
                    return _Qualified(home, self._alias, {}).generic_visit(deepcopy(items))
        return ast.Attribute(ast.Name(self._alias), node.id)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_old = isinstance(node.func, ast.Name) and node.func.id == "old"
        self.generic_visit(node)
        if is_old and not (self._module and self._module.defines("old")):
            node.func = ast.Name("old", ast.Load())
        return node

    def visit_GeneratorExp(
        self, node: ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp
    ) -> ast.AST:
        """Its variables get names that no renamed parameter can have."""
        bound = (n.id for each in node.generators for n in ast.walk(each.target) if isinstance(n, ast.Name))
        fresh = {name: f"kern_each_{name}" for name in bound}
        outermost = self.visit(deepcopy(node.generators[0].iter))
        _Qualified(self._module, self._alias, {**self._local, **fresh}).generic_visit(node)
        node.generators[0].iter = outermost
        return node

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp
