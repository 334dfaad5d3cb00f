"""One call, traced, and the contract's ruling on it."""

from __future__ import annotations

import ast
import inspect
import sys
from collections.abc import Mapping
from types import FrameType, ModuleType
from typing import Any

from ....python.conditions import names_in
from ....python.rulings import BROKEN, OUTSIDE, TOO_LARGE, TOO_SLOW, UNDECIDED, Ruling
from ...agent.contracts.callees import CalleeChecks
from ...agent.experiment import Experiment
from ...evaluator.calls import Call, Contract
from ...evaluator.exits import is_explicit, steps
from ...evaluator.objects import Undecided
from ...protocol.contracts import Described
from ..guards import TooSlow
from .domains import Domains
from .targets import Target

Texts = Mapping[str, str]  # The arguments of a call.
REFUSED, UNBUILT = (
    "refused",
    "unbuilt",
)  # Further endings. The second: a constructor turned its arguments down.
# Whatever follows one of these speaks of the machine, even if the code catches it.
OF_THE_MACHINE = (MemoryError, RecursionError, ImportError, OSError, EOFError)
# A library's other exceptions may only say that it is not set up, as with a missing database or request.
_OF_THE_ARGUMENTS = (ValueError, TypeError, LookupError, ArithmeticError)


class Trials:
    """Making one raises `NoValues`. After `run`, its fields tell of the latest call."""

    def __init__(
        self, module: ModuleType, described: Described, callees: CalleeChecks, experiment: Experiment
    ) -> None:
        self.namespace, self._callees, self._experiment = vars(module), callees, experiment
        self.target = Target(module, described, Domains(self.namespace, callees.is_projects))
        self.contract = Contract(described, self.namespace, callees.invariants)
        self.contract.can_fail = True  # Nobody asks.
        self._is_traced: dict[str, bool] = {"<contract>": True}
        self._entry = (self.target.plain.__code__.co_filename, described["first_line"])
        self.call: Call | None = None
        self.edges: set[tuple[int, int]] = set()  # From one line to the next, in all calls so far.
        self.lines = 0

    def run(self, texts: Texts, most_lines: int) -> Ruling:
        lines, last, edges, traced = 0, 0, self.edges, self._is_traced
        self.call, self._has_entered, troubles = None, False, []

        def on_line(frame: FrameType, event: str, argument: Any) -> Any:
            nonlocal lines, last
            if (lines := lines + 1) > most_lines:
                raise TooSlow(False)
            edges.add((last, last := frame.f_lineno))
            if event == "exception" and issubclass(argument[0], OF_THE_MACHINE):
                troubles.append(argument[0])
            return on_line

        def on_call(frame: FrameType, _event: str, _argument: object) -> Any:
            if (file := frame.f_code.co_filename) not in traced:
                traced[file] = self._callees.is_projects(file)
            if not traced[file]:
                return None
            self._has_entered |= (file, frame.f_code.co_firstlineno) == self._entry
            return on_line

        sys.settrace(on_call)
        try:
            with self._callees.watching():
                ruling = self._ruling(texts)
        except TooSlow:
            ruling = Ruling(TOO_SLOW)
        except (Exception, Undecided) as problem:
            ruling = Ruling(UNDECIDED, repr(problem))
        finally:
            is_whole = sys.gettrace() is on_call  # An exception in a trace function ends the tracing.
            sys.settrace(None)
        self.lines = lines
        if refusal := self._experiment.take_refusal():
            return Ruling(REFUSED, f"it tried to {refusal.action}, which confinement refuses")
        if troubles:
            is_large = issubclass(troubles[0], (MemoryError, RecursionError))
            return Ruling(TOO_LARGE if is_large else UNDECIDED, f"it met {troubles[0].__name__}")
        return ruling if is_whole else Ruling(TOO_SLOW)

    def _ruling(self, texts: Texts) -> Ruling:
        try:
            with self._callees.lawfully():
                arguments, make = self.target.prepared(*eval(self.target.code(texts), self.namespace, {}))
        except (Exception, SystemExit) as unbuilt:
            return Ruling(UNBUILT, repr(unbuilt))
        with self._callees.evaluating():
            if not self.contract.is_quick and not self.contract.is_well_typed(arguments):
                return Ruling(OUTSIDE, "the annotated types")
            self.call = call = Call(self.contract, arguments)
        if call.objection:
            return call.objection
        problem: BaseException | None = None
        self._has_entered = False
        with self._callees.within(call):
            try:
                result = make()
            except (Exception, SystemExit) as raised:  # Here, since contextlib writes to an exception.
                problem = raised
        if not self._has_entered or (problem is None and inspect.isgenerator(result)):
            return Ruling(UNDECIDED, "its body does not run when it is called")
        with self._callees.evaluating():
            if problem is None:
                return call.returned(result)
            ruling = call.raised(problem, self._callees.is_projects)
        if ruling.ending == BROKEN and not self._is_its_own(problem):
            return Ruling(UNDECIDED, f"it could not be run here: {problem!r}")
        return ruling

    def _is_its_own(self, problem: BaseException) -> bool:
        """As against a decorator's, the environment's, or that of a library that is not set up."""
        frames = [each.tb_frame for each in steps(problem)]
        if all((each.f_code.co_filename, each.f_code.co_firstlineno) != self._entry for each in frames):
            return False
        source = frames[-1].f_globals
        if is_explicit(problem, self._callees.is_projects) or self._callees.is_projects(
            source.get("__file__", "")
        ):
            return True
        library = source.get("__name__", "").partition(".")[0]
        return library in ("icontract", "deal") or (
            library != "os" and isinstance(problem, _OF_THE_ARGUMENTS)
        )


def with_aliases(texts: dict[str, str]) -> dict[str, str]:
    """A candidate may give one argument as the name of an earlier one."""
    trees = {name: ast.parse(text, mode="eval").body for name, text in texts.items()}
    named = {name for name in texts if name in names_in(*(e for n, e in trees.items() if n != name))}
    return {
        name: f"({name} := {text})" if name in named and not isinstance(trees[name], ast.NamedExpr) else text
        for name, text in texts.items()
    }
