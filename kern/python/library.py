"""The models of Python's library, in `models/`. They are read as source, like the project's own code."""

import ast
from functools import cache
from pathlib import Path
from typing import cast

from kern.python.modules import Defined, Module

_PACKAGE = "kern.python.models."
_FOLDER = Path(__file__).with_name("models")
# Each of these files gives, under the names in its `__all__`, what the module of Python's does.
_MODEL_OF = {
    "builtins": "functions",
    "math": "maths",
    "decimal": "decimals",
    "datetime": "dates",
    "calendar": "calendars",
    "bisect": "bisection",
}


class Model(Module):
    """It has no markers, and nothing patches it."""

    def __init__(self, name: str) -> None:
        self.name, self.path, self.markers = _PACKAGE + name, None, {}
        self.tree = ast.parse((_FOLDER / f"{name}.py").read_bytes())
        self.exported: list[str] = []
        self._names: dict[str, Defined | tuple[str, str]] = {}
        for statement in self.tree.body:
            match statement:
                case ast.Assign([ast.Name("__all__")], names):
                    self.exported = ast.literal_eval(names)
                case ast.FunctionDef(name) | ast.ClassDef(name):
                    self._names[name] = Defined(self, statement)
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                    ast.Name(name), _, ast.expr() as value
                ):
                    self._names[name] = Defined(self, value)
                case ast.ImportFrom(str(source), aliases):
                    self._names |= {each.asname or each.name: (source, each.name) for each in aliases}

    def defines(self, name: str) -> bool:
        return name in self._names

    def defines_after(self, name: str, place: ast.expr) -> bool:
        return False

    def only_reads(self, name: str) -> bool:
        return True

    def look_up(self, name: str, use: ast.AST) -> Defined | Module | str:
        found = self._names.get(name, ("builtins", name))
        if isinstance(found, Defined):
            return found
        source, member = found
        file = source.removeprefix(_PACKAGE)
        return f"{file}.{member}" if file in (source, "primitives") else model(file).look_up(member, use)


@cache
def model(name: str) -> Model:
    return Model(name)


def is_model(module: Module) -> bool:
    return isinstance(module, Model)


def defined(file: str, name: str) -> Defined:
    return cast(Defined, model(file).look_up(name, model(file).tree))


def exported(file: str, name: str) -> Defined | None:
    return defined(file, name) if name in model(file).exported else None


def model_of(outside_name: str) -> Defined | None:
    module, _, name = outside_name.rpartition(".")
    if outside_name == "builtins.range":
        return defined("ranges", name)
    return exported(_MODEL_OF[module], name) if module in _MODEL_OF else None
