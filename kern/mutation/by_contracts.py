"""Putting the faults that tests missed before the contracts that depend on them."""

import ast
import shutil
import tokenize
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.util import decode_source
from pathlib import Path

from kern.mutation.campaign import Fate, MutantResult, MutantRunner
from kern.mutation.mutants import Mutant
from kern.project.definitions import Definitions
from kern.project.scratch import scratch_folder
from kern.project.sources import FileSource, Source
from kern.project.tree import Tree
from kern.proving.contracts import Options
from kern.proving.functions import FunctionRun
from kern.proving.pool import WorkerPair, on_pairs
from kern.testing.runner.launch import Setup
from kern.verdict.evidence import Outcome

_SECONDS_FOR_A_FAULT = 10.0  # Most counterexamples come at once, and there may be hundreds of faults.


def with_contracts(
    by_tests: MutantRunner, setup: Setup, contracted: list[str], decorators: bool, mutants: Sequence[Mutant]
) -> list[MutantResult]:
    """Only a contract that is proved of the real code can catch anything. Raises `ContractError`."""
    contracts = _Contracts(setup, contracted, decorators)
    contracts.prove({each.path for each in mutants})
    results = list(by_tests(mutants))
    affected = {n: contracts.affected(m) for n, m in enumerate(mutants) if results[n].fate != Fate.CAUGHT}

    def run(pair: WorkerPair, number: int) -> MutantResult:
        setup.announce(f"proving fault {number + 1} of {len(mutants)}")
        for file, names in affected[number].items():
            if refutation := contracts.refutation(pair, mutants[number], file, names):
                return MutantResult(Fate.CAUGHT, f"caught by the contract of {refutation}", source="proof")
        return results[number]._replace(message=f"{results[number].message}; no contract was refuted")

    missed = [number for number, files in affected.items() if files]
    later = dict(zip(missed, on_pairs(run, missed, setup.jobs, setup.memory), strict=True))
    return [later.get(number, result) for number, result in enumerate(results)]


class _Contracts:
    """Paths are absolute."""

    def __init__(self, setup: Setup, files: list[str], decorators: bool) -> None:
        self._setup, self._options = setup, Options(setup.timeout, decorators=decorators)
        self._tree = tree = Tree(setup.folder)
        self._loads = {
            file: {str(tree.root / each) for each in tree.closure(self._shown(file))} for file in files
        }
        self._refuter = Refuter(tree, setup.timeout, decorators)
        self._proved: dict[str, set[str]] = {}
        definitions = Definitions(tree)
        self._reached = cache(lambda file, name: definitions.reached(file, [ast.Name(name)]))

    def _shown(self, file: str) -> str:
        return str(Path(file).relative_to(self._tree.root))

    def prove(self, mutated: Collection[str]) -> None:
        def proved_in(pair: WorkerPair, file: str) -> set[str]:
            decided = FunctionRun(pair, FileSource(_text(file), file), self._options).run()
            return {claim.name.rpartition("::")[2] for claim in decided.claims if claim.verdict}

        files = [file for file, loads in self._loads.items() if not loads.isdisjoint(mutated)]
        found = on_pairs(proved_in, files, self._setup.jobs, self._setup.memory)
        self._proved = {file: names for file, names in zip(files, found, strict=True) if names}

    def affected(self, mutant: Mutant) -> dict[str, set[str]]:
        """The proved functions that may lead to the fault, by file. Its own file comes first."""
        files = sorted((f for f in self._proved if mutant.path in self._loads[f]), key=mutant.path.__ne__)
        found = {file: {n for n in self._proved[file] if self._may_run(file, n, mutant)} for file in files}
        return {file: names for file, names in found.items() if names}

    def _may_run(self, file: str, function: str, mutant: Mutant) -> bool:
        home = self._shown(mutant.path)
        nodes = (each.node for each in self._reached(self._shown(file), function) if each.file == home)
        return any(each.lineno <= mutant.line <= (each.end_lineno or 0) for each in nodes)

    def refutation(self, pair: WorkerPair, mutant: Mutant, file: str, names: Collection[str]) -> str | None:
        text = _text(mutant.path)
        texts = {self._shown(mutant.path): text[: mutant.start] + mutant.new + text[mutant.end :]}
        return self._refuter.refutation(pair, texts, self._shown(file), names)


class Refuter:
    """Tries contracts with other `texts` in the place of some files. Paths are relative to the root."""

    def __init__(self, tree: Tree, timeout: float, decorators: bool) -> None:
        self._tree = tree
        self._options = Options(min(timeout, _SECONDS_FOR_A_FAULT), decorators=decorators, allow_vacuous=True)

    def refutation(
        self, pair: WorkerPair, texts: Mapping[str, str], file: str, names: Collection[str]
    ) -> str | None:
        """Of the first of these functions that is refuted. Raises `ContractError`."""
        with self._source(texts, file) as source:
            run = FunctionRun(pair, source, self._options)
            run.begin()
            affected = (number for number, name in enumerate(run.names) if name.rpartition("::")[2] in names)
            for [claim] in (run.claim(number).claims for number in affected):
                if claim.evidence[0].outcome is Outcome.REFUTED:
                    home = "" if file in texts else f"{file}::"
                    message = claim.evidence[0].message.replace(source.name.removesuffix(file), "")
                    return f"{home}{claim.name.rpartition('::')[2]}: {message}"
        return None

    @contextmanager
    def _source(self, texts: Mapping[str, str], file: str) -> Iterator[Source]:
        """What a file imports is read from disk, so another text for that goes into a copy."""
        home = self._tree.root
        text = texts[file] if file in texts else _text(home / file)
        if texts.keys() == {file}:
            yield FileSource(text, str(home / file))
            return
        with scratch_folder("kern-mutant-") as scratch:
            root = Path(scratch, home.name)  # The project's folder may itself be a package.
            for each in (each for each in self._tree.closure(file) if (home / each).is_file()):
                (root / each).parent.mkdir(parents=True, exist_ok=True)
                if each in texts:
                    (root / each).write_text(texts[each], encoding=_encoding(home / each))
                else:
                    shutil.copyfile(home / each, root / each)
            yield FileSource(text, str(root / file))


def _text(file: str | Path) -> str:
    return decode_source(Path(file).read_bytes())


def _encoding(file: str | Path) -> str:
    with tokenize.open(file) as stream:
        return stream.encoding
