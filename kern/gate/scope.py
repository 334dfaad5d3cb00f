"""Which contracts and tests a set of changed files can affect."""

import os
from collections.abc import Collection

from kern.gate.claims import functions_named
from kern.gate.inventory import Inventory
from kern.project.configuration import NamedClaim, matches
from kern.project.tree import Tree, looks_like_a_test

_CODE, _PROSE = (".py", ".smt2"), (".md", ".rst")


class Scope:
    def __init__(
        self,
        inventory: Inventory,
        changed: Collection[str] | None = None,
        base: Tree | None = None,
        outside: Collection[str] = (),
    ) -> None:
        """With `changed` None, everything. Raises `ConfigurationError`."""
        self._tree, self._configuration = inventory.tree, inventory.configuration
        self.contracts, self.named = inventory.contracts, list(self._configuration.claims)
        self.tests_left_out: list[str] = []
        self._changed: set[str] = set()
        if changed is None or any(map(self._may_affect_anything, changed)):
            return
        self._changed = {each for each in changed if each.endswith(_CODE)}
        self._path_parts = {part for each in (*changed, *outside) for part in _parts_to_find_it_by(each)}
        self._suffixes = tuple({os.path.splitext(each)[1] for each in changed} - {".py"})
        # An affected test may have stopped executing any code that it loaded, which then lacks a test.
        loaded = map(base.may_load, base.test_files) if base else ()
        exposed = {file for each in loaded if not each.isdisjoint(changed) for file in each}
        if "test" in self._configuration.requires:
            self._changed |= exposed.intersection(self.contracts)
        files = {each.name: self._files_of(each) for each in self.named}
        waiting = self.named
        while hit := [
            each
            for each in waiting
            if each.reports
            or (each.code and (files[each.name] & exposed or any(map(looks_like_a_test, changed))))
            or any(map(self._is_hit, files[each.name]))
        ]:
            self._changed |= {file for each in hit for file in files[each.name]}  # All of a claim runs.
            waiting = [each for each in waiting if each not in hit]
        self.named = [each for each in self.named if each not in waiting]
        self.contracts = [each for each in self.contracts if self._is_hit(each)]
        self.tests_left_out = [each for each in self._tree.test_files if not self._is_hit(each)]

    def overlooks(self, loaded: set[str]) -> bool:
        """Whether pytest loaded a changed module that no test imports, such as a plugin."""
        if not (self.tests_left_out and (suspects := loaded & self._changed)):
            return False
        return bool(suspects.difference(*(self._tree.closure(each, True) for each in self._tree.test_files)))

    def _may_affect_anything(self, file: str) -> bool:
        """Any test may read a data file or meet a hook, and any claim depends on the configuration."""
        if file.endswith(".py"):
            return file.startswith("../") or self._tree.has_pytest_hooks(file)
        return not file.endswith(_CODE + _PROSE)

    def _files_of(self, named: NamedClaim) -> set[str]:
        patterns = [each.partition(":")[0] for each in (*named.contracts, *named.tests)]
        functions = functions_named(self._tree, self._configuration, named)
        listed = {file for file in self._tree.files if any(matches(each, file) for each in patterns)}
        gone = {file for file in self._changed if any(matches(each, file) for each in patterns)}
        return listed | gone | {name.partition("::")[0] for name in functions}

    def _is_hit(self, file: str) -> bool:
        if not looks_like_a_test(file):
            return not self._changed.isdisjoint(self._tree.closure(file) if file.endswith(".py") else [file])
        loaded = self._tree.may_load(file)
        may_load_more = bool(self._changed) and any(map(self._tree.may_load_anything, loaded))
        names_one = any(self._tree.mentions(each, self._path_parts, self._suffixes) for each in loaded)
        return may_load_more or names_one or not self._changed.isdisjoint(loaded)


def _parts_to_find_it_by(file: str) -> list[str]:
    """What a test that opens this file is likely to spell: its name, or for data the name of its folder."""
    return [each for each in file.split("/")[-1 if file.endswith(".py") else -2 :] if each != ".."]
