"""An implication between Python conditions, as a claim.

It is checked as a function is, with what is given as `requires` and each goal as an `assert`. So the loops of
its helpers must be shown to end, and CPython must confirm a counterexample.
"""

import ast
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from kern.checking.functions import FunctionChecker
from kern.checking.protocol import Read
from kern.checking.questions import Implies
from kern.python.conditions import names_in
from kern.python.errors import Unsupported
from kern.python.files import Disk
from kern.python.functions import Translation
from kern.python.markers import Marker
from kern.python.modules import Defined, Module

_NAME = "<implication>"  # No condition can spell it.


class Implication(FunctionChecker):
    def __init__(self, question: Implies) -> None:
        self._question = question
        self._left_out: list[str] = []
        super().__init__(Read("", is_python=True, allow_vacuous=True))
        self.contract = replace(self.contract, warnings=tuple(self._left_out))

    def _read(self, disk: Disk) -> Module:
        question = self._question
        paths = {name: Path(path) for name, path in question.modules.items()}
        modules = {name: Module(disk.read(path), path, disk=disk) for name, path in paths.items()}
        if not _Conditions(modules, question).is_supported():
            alone = {each: replace(question, given=(each,), goals=()) for each in question.given}
            self._left_out = [each for each in alone if not _Conditions(modules, alone[each]).is_supported()]
        kept = tuple(each for each in question.given if each not in self._left_out)
        return _Conditions(modules, replace(question, given=kept))


class _Conditions(Module):
    def __init__(self, modules: dict[str, Module], question: Implies) -> None:
        super().__init__(b"", None)
        given, goals = (list(map(_parsed, each)) for each in (question.given or ["True"], question.goals))
        used = names_in(*given, *goals)  # A variable of an unsupported type does no harm if it is left out.
        typed = [
            ast.arg(n, _parsed(kind) if kind else None) for n, kind in question.types.items() if n in used
        ]
        body: list[ast.stmt] = [*(ast.Assert(each, None) for each in goals), ast.Pass()]
        self._node = ast.FunctionDef(_NAME, ast.arguments([], typed, None, [], [], None, []), body, [], None)
        self.tree.body.append(ast.fix_missing_locations(self._node))
        self.markers = {self._node: [Marker("requires", each, ast.unparse(each)) for each in given]}
        self._names: dict[str, Defined | Module] = {**modules, _NAME: Defined(self, self._node)}

    def look_up(self, name: str, use: ast.AST) -> Defined | Module | str:
        return self._names.get(name) or super().look_up(name, use)

    def is_supported(self) -> bool:
        with suppress(Unsupported):
            Translation(self, self._node)
            return True
        return False


def _parsed(expression: str) -> ast.expr:
    return ast.parse(expression, mode="eval").body
