"""Which contracts and tests a set of changed files can affect."""

import os
from collections.abc import Collection

from kern.gate.claims import functions_named
from kern.gate.inventory import Inventory
from kern.project.configuration import Configuration, NamedClaim, matches
from kern.project.tree import looks_like_a_test

_CODE, _PROSE = (".py", ".smt2"), (".md", ".rst")


class Scope:
    def __init__(
        self, inventory: Inventory, configuration: Configuration, changed: Collection[str] | None
    ) -> None:
        """With `changed` None, everything. Raises `ConfigurationError`."""
        self._inventory, self._tree, self._configuration = inventory, inventory.tree, configuration
        self.contracts, self.named = inventory.contracts, list(configuration.claims)
        self.tests_left_out: list[str] = []
        self._changed: set[str] = set()
        if changed is None or any(map(self._may_affect_anything, changed)):
            return
        self._changed = {each for each in changed if each.endswith(_CODE)}
        self._suffixes = tuple({os.path.splitext(each)[1] for each in changed} - {".py"})
        files = {each.name: self._files_of(each) for each in self.named}
        has_other_tests = any(map(looks_like_a_test, changed))  # They may have stopped executing some code.
        waiting, self.named = self.named, []
        while hit := [
            each
            for each in waiting
            if each.reports or (has_other_tests and each.code) or any(map(self._is_hit, files[each.name]))
        ]:
            self._changed |= {file for each in hit for file in files[each.name]}  # A claim is judged whole.
            waiting = [each for each in waiting if each not in hit]
        self.named = [each for each in configuration.claims if each not in waiting]
        self.contracts = [each for each in self.contracts if self._is_hit(each)]
        tests = filter(looks_like_a_test, self._tree.files)
        self.tests_left_out = [each for each in tests if not self._is_hit(each)]

    def overlooks(self, loaded: set[str]) -> bool:
        """Whether pytest loaded a changed module that no test imports, such as a plugin."""
        if not (self.tests_left_out and (suspects := loaded & self._changed)):
            return False
        tests = filter(looks_like_a_test, self._tree.files)
        return bool(suspects.difference(*(self._tree.closure(each, True) for each in tests)))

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
        is_test = looks_like_a_test(file)
        loaded = self._tree.closure(file, is_test) if file.endswith(".py") else {file}
        may_load_more = is_test and bool(self._changed) and any(map(self._tree.may_load_anything, loaded))
        names_one = is_test and any(self._tree.mentions_suffix(each, self._suffixes) for each in loaded)
        return may_load_more or names_one or not self._changed.isdisjoint(loaded)
