"""What the checker's process answers about a Python file."""

import ast
import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from kern.checker.certificate import read_json
from kern.checker.kernel import check_proof
from kern.checker.models.confirmation import confirm, validate
from kern.checker.models.evaluator import Evaluator
from kern.checker.models.operations import Undetermined
from kern.checker.rejection import Rejected, require
from kern.checking.entries import StoredEntries, as_entry, proof_graph, proof_summary
from kern.checking.failing_calls import FailingCalls
from kern.checking.garbage import tidy
from kern.checking.text import encoded
from kern.logic.errors import IllFormed
from kern.logic.obligation import Obligation
from kern.logic.sorts import BOOL
from kern.logic.terms import Term
from kern.logic.transport import read_model, write_obligation
from kern.python.errors import Forbidden, SourceError, UndefinedName, Unsupported
from kern.python.files import Disk, Sealed
from kern.python.functions import AnyFunction, Translation, contracted
from kern.python.modules import Defined, Module
from kern.python.termination import Termination

Message = dict[str, Any]
# Long chains of `elif` and `and` nest, and the worker's stack has room for them.
_RECURSION_LIMIT = 30_000


class _Lemma(Module):
    """The text of a `LemmaSource`."""

    def __init__(self, data: bytes, modules: dict[str, str], disk: Disk) -> None:
        super().__init__(data, None)
        self._given = {name: Module(disk.read(Path(p)), Path(p), disk=disk) for name, p in modules.items()}

    def look_up(self, name: str, use: ast.AST) -> Defined | Module | str:
        return self._given.get(name) or super().look_up(name, use)


class FunctionChecker:
    """A `part` names an obligation, and goes on with the numbers that `_build` takes for it."""

    def read(
        self,
        text: str,
        path: str | None,
        certificate: str | None,
        sealed: dict[str, str] | None = None,
        modules: dict[str, str] | None = None,
    ) -> Message:
        sys.setrecursionlimit(_RECURSION_LIMIT)
        sys.set_int_max_str_digits(0)
        self._disk = Disk() if sealed is None else Sealed({Path(k): encoded(v) for k, v in sealed.items()})
        self._sent: dict[Path, bytes] = {}
        try:
            self._module = (
                _Lemma(encoded(text), modules, self._disk)
                if modules
                else Module(encoded(text), Path(path) if path else None, disk=self._disk)
            )
            self._functions = contracted(self._module)
        except SourceError as problem:
            return {"error": [str(problem), problem.line, problem.column]}
        self._translations: dict[tuple[int, int | None], Translation] = {}
        self._obligations: dict[tuple[int, str], Obligation] = {}
        self._stored = StoredEntries(certificate, len(self._functions))
        lines = text.split("\n")
        queries = [{"name": each.name, **_extent(each.node, lines)} for each in self._functions]
        return {"queries": queries, "warnings": [], "rejected": self._stored.refusal}

    def describe(self, query: int, part: str, wants_imported: bool = False) -> Message:
        self._translations.clear()
        self._obligations.clear()
        tidy()
        described = self._described(query, part)
        found = self._disk.found if wants_imported else {}
        fresh = {path: data for path, data in found.items() if self._sent.get(path) != data}
        self._sent |= fresh
        return described | {
            "imported": {str(k): v.decode(errors="surrogateescape") for k, v in fresh.items()}
        }

    def _described(self, query: int, part: str) -> Message:
        try:
            translation = self._translation(query, part)
        except Unsupported as problem:
            return self._refusal(problem)
        result = translation.result.content
        constants = ([False, True] if result.sort is BOOL else [0, 1]) if isinstance(result, Term) else []
        return {
            "has_while": translation.has_while,
            "has_gaps": bool(translation.gaps),
            "may_diverge": translation.may_diverge,
            "diverging_calls": [ast.unparse(each.func) for each in translation.diverging_calls],
            "has_cut_loops": translation.has_cut_loops,
            "has_ensures": bool(translation.ensures),
            "constants": constants,
        }

    def _refusal(self, problem: Unsupported) -> Message:
        is_elsewhere = problem.path and problem.path != str(self._module.path)
        place = f"{problem.path}, line {problem.line}" if is_elsewhere else f"line {problem.line}"
        return {
            "unsupported": f"{place}: {problem}",
            "line": problem.line,
            "is_slip": isinstance(problem, UndefinedName) and not is_elsewhere,
            "is_forbidden": isinstance(problem, Forbidden),
        }

    def loops(self, query: int, part: str) -> Message:
        """Each `while`, and how many guesses there are to choose from."""
        try:
            termination = self._translation(query, part).termination
        except Unsupported as problem:
            return self._refusal(problem)
        whiles = [
            {"line": w.line, "declared": w.declared, "variants": len(w.stalls)} for w in termination.whiles
        ]
        return {"whiles": whiles, "facts": len(termination.facts)}

    def chosen(self, query: int, part: str) -> Message:
        """The guesses that the certificate's proof of this loop's termination is about."""
        with suppress(Rejected):
            chosen = self._stored.entry(query, "variants").get(part)
            if isinstance(chosen, str) and re.fullmatch(rf"{part}( [0-9]{{1,9}})+", chosen):
                return {"part": chosen}
        return {"part": f"{part} 0"}

    def _translation(self, query: int, part: str) -> Translation:
        name, _, number = part.partition(" ")
        key = (query, int(number) if name.startswith("unrolled") else None)
        if key not in self._translations:
            self._translations[key] = Translation(self._module, self._functions[query].node, key[1])
        return self._translations[key]

    def _obligation(self, query: int, part: str) -> Obligation:
        if (query, part) not in self._obligations:  # Building one twice would give its unknowns new names.
            name, *numbers = part.split()
            self._obligations[query, part] = _build(self._translation(query, part), name, *map(int, numbers))
        return self._obligations[query, part]

    def obligation(self, query: int, part: str) -> Message:
        try:
            return {"obligation": json.dumps(write_obligation(self._obligation(query, part)))}
        except Unsupported as problem:
            return {"unsupported": str(problem)}

    def verify(self, query: int, part: str, entry: str | None, draws: bool = False) -> Message:
        """Replies `proved`, `satisfied`, `spurious` or `rejected`."""
        try:
            data = self._stored.entry(query, part) if entry is None else as_entry(read_json(entry))
            obligation = self._obligation(query, part)
            if "model" not in data:
                proved = check_proof(obligation, data.get("proof"))
                graph = proof_graph(data["proof"], proved) if draws else {}
                return {"proved": proof_summary(obligation, proved) | graph}
            model = read_model(data["model"], obligation)
            if not part.startswith(("answer", "gaps", "unrolled", "termination")):
                confirm(obligation, model, data.get("proof"))
                return {"satisfied": {}}
            # CPython is the judge of a counterexample, so the model is only a source of arguments.
            validate(obligation, model)
            evaluator = Evaluator(obligation.terms, obligation.signature, model)
            translation = self._translation(query, part)
            if part.startswith("termination"):
                return {
                    "satisfied": _broken_guesses(translation.termination, int(part.split()[1]), evaluator)
                }
            node = self._functions[query].node
            calls = FailingCalls(self._module, node, translation, evaluator, wants_gap="gaps" in part)
            return {"satisfied": found} if (found := calls.find()) else {"spurious": calls.suspect()}
        except (Rejected, IllFormed, Undetermined, Unsupported) as problem:
            return {"rejected": str(problem)}


def _build(translation: Translation, name: str, *numbers: int) -> Obligation:
    if name == "termination":
        termination, (loop, variant, *facts) = translation.termination, numbers
        is_known = variant < len(termination.whiles[loop].stalls) and all(
            n < len(termination.facts) for n in facts
        )
        require(is_known, "it names a variant or a fact that this loop does not have")
        return termination.obligation(loop, variant, facts)
    builders: dict[str, Callable[..., Obligation]] = {
        "answer": translation.correctness,
        "gaps": translation.completeness,
        "unrolled": lambda longest: translation.with_short_lists(translation.correctness(), longest),
        "unrolled_gaps": lambda longest: translation.with_short_lists(translation.completeness(), longest),
        "callable": translation.callable,
        "returning": translation.returning,
        "wrong_result": translation.wrong_result,
    }
    return builders[name](*numbers)


def _broken_guesses(termination: Termination, loop: int, evaluator: Evaluator) -> Message:
    """It only steers the search."""

    def holds(term: Term) -> bool:
        with suppress(Undetermined, Rejected):
            return bool(evaluator.value(term))
        return False

    return {
        "variants": [n for n, stalls in enumerate(termination.whiles[loop].stalls) if holds(stalls)],
        "facts": [n for n, cuts in enumerate(termination.facts) if any(holds(c.is_broken) for c in cuts)],
    }


def _extent(node: AnyFunction, lines: list[str]) -> Message:
    """Where a function stands, with the comments above it."""
    first = min(each.lineno for each in [node, *node.decorator_list])
    while first > 1 and lines[first - 2].lstrip().startswith("#"):
        first -= 1
    return {"line": node.lineno, "first_line": first, "last_line": node.end_lineno}
