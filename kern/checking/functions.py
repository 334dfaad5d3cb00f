"""The claims of a Python file: one for each contracted function."""

import ast
import sys
from dataclasses import replace
from pathlib import Path

from kern.checker.certificate import FIRST_TRANSLATOR, TRANSLATOR
from kern.checker.rejection import Rejected, require
from kern.checking.calls import Calls
from kern.checking.claims import Checker, Record
from kern.checking.garbage import tidy
from kern.checking.protocol import (
    Case,
    Contract,
    Function,
    Goal,
    Heading,
    Loop,
    LoopEnds,
    Loops,
    Part,
    Place,
    Read,
    Refusal,
    Stated,
    Unrolled,
    WrongConstant,
)
from kern.checking.stored import Stored
from kern.checking.text import encoded
from kern.il.conditions import obligation
from kern.logic.obligation import Obligation
from kern.logic.sorts import BOOL
from kern.python.contracted import Contracted, contracted
from kern.python.errors import Forbidden, SourceError, UndefinedName, Unsupported
from kern.python.files import PARTIAL, Disk, Sealed
from kern.python.functions import Translation
from kern.python.hints import Hint
from kern.python.lower.hinting import place_of
from kern.python.lower.values import Scalar
from kern.python.modules import Module
from kern.python.termination import repetitions
from kern.verdict.evidence import Outcome

# Long chains of `elif` and `and` nest, and the worker's stack has room for them.
_RECURSION_LIMIT = 30_000


class FunctionChecker(Checker):
    """What builds or checks an obligation may raise `Unsupported` too."""

    _ASSUMPTIONS = (Goal.RETURNING, Goal.WRONG_RESULT)

    def __init__(self, request: Read) -> None:
        super().__init__(request)
        sys.setrecursionlimit(_RECURSION_LIMIT)
        sys.set_int_max_str_digits(0)
        self._disk, self._listed = self._files(request.bundled), dict[Path, bytes]()
        self._hints: dict[int, tuple[Hint, ...]] = {}  # Only `describe` sets them, as it drops all proofs.
        self.contract = Contract(
            is_outdated=self._stored.translator < TRANSLATOR, is_partial=self._disk.is_partial
        )
        if self.contract.is_outdated:
            self._stored = Stored(None)
        try:
            self._module = self._read(self._disk)
            self._functions = contracted(self._module)
        except SourceError as problem:
            self.contract = replace(self.contract, error=(str(problem), problem.line, problem.column))
            return
        lines = request.text.split("\n")
        self.contract = replace(self.contract, claims=tuple(_heading(f, lines) for f in self._functions))

    def _files(self, bundled: dict[str, str] | None) -> Disk:
        if bundled is None:
            return Disk()
        # The first translator's bundles hold only the modules that a function drew on.
        marks = {PARTIAL: b""} if self._stored.translator == FIRST_TRANSLATOR else {}
        return Sealed({Path(path): encoded(text) for path, text in bundled.items()} | marks)

    def _read(self, disk: Disk) -> Module:
        data, path = encoded(self.request.text), self.request.path
        return Module(
            data,
            Path(path) if path else None,
            disk=disk,
            decorators=self.request.decorators,
            survey=self.request.survey,
        )

    def _begin(self, claim: int) -> None:
        self._translations: dict[int | None, Translation] = {}
        self._obligations: dict[Part, Obligation] = {}
        tidy()

    def translation(self, claim: int, part: Part = Goal.ANSWER) -> Translation:
        self._record(claim)
        rounds = part.rounds if isinstance(part, Unrolled) else None
        if rounds not in self._translations:
            self._translations[rounds] = self._translate(claim, rounds)
        return self._translations[rounds]

    def _translate(self, claim: int, rounds: int | None) -> Translation:
        return Translation(self._module, self._functions[claim].node, rounds, self._hints.get(claim, ()))

    def obligation(self, claim: int, part: Part) -> Obligation:
        translation = self.translation(claim, part)
        if part not in self._obligations:  # Building one twice would give its unknowns new names.
            self._obligations[part] = _build(translation, part)
        return self._obligations[part]

    def state(self, claim: int, part: Part) -> Stated | Refusal:
        try:
            return super().state(claim, part)
        except Unsupported as problem:
            return self._refusal(problem)

    def describe(self, claim: int, hints: tuple[Hint, ...] | None = None) -> Function | Refusal:
        hints = self._stored.hints(claim, len(self._functions)) if hints is None else hints
        self._latest, self._hints = None, {claim: hints}
        try:
            translation = self.translation(claim)
        except Unsupported as problem:
            return self._refusal(problem)
        result = translation.claim.result
        constants = (
            ((False, True) if result.term.sort is BOOL else (0, 1)) if isinstance(result, Scalar) else ()
        )
        return Function(
            self._proofs_needed(claim),
            self._models_needed(claim),
            translation.has_cut_loops,
            constants,
            translation.is_recursive,
            tuple(translation.assumptions),
            hints,
            tuple(self._places(translation).items()),
            any(
                e.frames[-1].module.markers_of(e.node, "invariant")
                for e in translation.claim.cx.cuts.values()
            ),
        )

    def _places(self, translation: Translation) -> dict[str, Place]:
        cx = translation.claim.cx
        return {
            place_of(cx, frame, node): Place(
                node.lineno, None if frame.module is self._module else str(frame.module.path)
            )
            for node, (*_, frame), *_ in cx.cuts.values()
        }

    def loops(self, claim: int) -> Loops:
        """Under `diverges`, only a loop with a `decreases` of its own must be shown to end."""
        translation = self.translation(claim)
        calls, may_diverge = translation.diverging_calls, translation.may_diverge
        if calls and not may_diverge:
            return Loops((), False, ast.unparse(getattr(calls[0], "func", calls[0])))
        whiles = repetitions(translation.claim.cx, translation.conditions)
        must_end = tuple(
            Loop(number, each.node.lineno, each.place, tuple(each.declared), getattr(each.node, "name", None))
            for number, each in enumerate(whiles)
            if each.declared or each.is_in_marker or not may_diverge
        )
        return Loops(must_end, not calls and len(must_end) == len(whiles), None)

    def calls(self, claim: int, part: Part) -> Calls:
        translation = self.translation(claim, part)
        return Calls(self._module, self._functions[claim].node, translation, self._record(claim))

    def imported(self) -> dict[str, str]:
        fresh = {path: data for path, data in self._disk.found.items() if self._listed.get(path) != data}
        self._listed |= fresh
        return {str(path): data.decode(errors="surrogateescape") for path, data in fresh.items()}

    def _refusal(self, problem: Unsupported) -> Refusal:
        def is_elsewhere(each: Unsupported) -> bool:
            return bool(each.path) and each.path != str(self._module.path)

        first, *others = (
            f"{f'{each.path}, ' if is_elsewhere(each) else ''}line {each.line}: {each}"
            for each in (problem, *problem.others)
        )
        is_undefined = isinstance(problem, UndefinedName) and not is_elsewhere(problem)
        return Refusal(first, problem.line, is_undefined, isinstance(problem, Forbidden), tuple(others))

    def _proofs_needed(self, claim: int) -> tuple[Goal | Case, ...]:
        translation = self.translation(claim)
        gaps = [Goal.GAPS] if translation.gaps else []
        return (Goal.ANSWER, *map(Case, range(1, len(translation.cases))), *gaps)

    def _models_needed(self, claim: int) -> tuple[Goal, ...]:
        return (Goal.RETURNING, Goal.WRONG_RESULT) if self.translation(claim).ensures else (Goal.RETURNING,)

    def _is_refuted(self, record: Record) -> bool:
        """A model is not enough: its state in mid-loop may be one that no run reaches."""
        return record.has_failing_call

    def _is_proved(self, record: Record) -> bool:
        if not all(goal in record.proved for goal in self._proofs_needed(record.claim)):
            return False
        loops = self.loops(record.claim)
        if loops.undeclared_call:
            return False
        ended = {part.loop for part in record.proved if isinstance(part, LoopEnds)}
        return all(each.number in ended for each in loops.must_end)

    def _doubt(self, record: Record, is_waived: bool) -> Outcome | None:
        return Outcome.UNCHECKED if record.is_stored and not is_waived else None


def _build(translation: Translation, part: Part) -> Obligation:
    match part:
        case Goal.ANSWER:
            return translation.correctness(0)
        case Case(number) if 0 < number < len(translation.cases):
            return translation.correctness(number)
        case Goal.GAPS:
            return translation.completeness()
        case Goal.CALLABLE:
            return translation.callable()
        case Goal.RETURNING:
            return translation.returning()
        case Goal.WRONG_RESULT:
            return translation.wrong_result()
        case WrongConstant(value):
            return translation.wrong_result(value)
        case Unrolled(goal, rounds):
            whole = translation.correctness() if goal is Goal.ANSWER else _build(translation, goal)
            return translation.with_short_lists(whole, rounds)
        case LoopEnds(loop, variant):
            termination = translation.termination()
            require(0 <= loop < len(termination.whiles), "it names a loop that this function does not have")
            return obligation(termination.f, [termination.stalls(loop, variant)])
    raise Rejected("a function has no such obligation")


def _heading(function: Contracted, lines: list[str]) -> Heading:
    """With the comments above it."""
    node = function.node
    first = min(each.lineno for each in [node, *node.decorator_list])
    while first > 1 and lines[first - 2].lstrip().startswith("#"):
        first -= 1
    return Heading(node.lineno, first, node.end_lineno or node.lineno, function.name)
