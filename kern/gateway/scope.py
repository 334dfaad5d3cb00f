"""Which contracts and tests a set of changed files can affect."""

from collections.abc import Collection

from kern.gateway.gate_claims import functions_named
from kern.gateway.survey import Survey
from kern.project.configuration import Configuration, NamedClaim, matches
from kern.project.tree import looks_like_a_test

_CODE, _PROSE = (".py", ".smt2"), (".md", ".rst")


class Scope:
    def __init__(self, survey: Survey, configuration: Configuration, changed: Collection[str] | None) -> None:
        """With `changed` None, everything. Raises `ConfigurationError`."""
        self._survey, self._tree, self._configuration = survey, survey.tree, configuration
        self.contracts, self.named = survey.contracts, list(configuration.claims)
        self.tests_left_out: list[str] = []
        # Any test may read a data file, and any claim depends on the configuration.
        if changed is None or any(not each.endswith(_CODE + _PROSE) for each in changed):
            return
        self._changed = {each for each in changed if each.endswith(_CODE)}
        files = {each.name: self._files_of(each) for each in self.named}
        self.named = [each for each in self.named if each.reports or any(map(self._is_hit, files[each.name]))]
        self._changed |= {
            file for each in self.named for file in files[each.name]
        }  # A claim is judged whole.
        self.contracts = [each for each in self.contracts if self._is_hit(each)]
        tests = filter(looks_like_a_test, self._tree.files)
        self.tests_left_out = [each for each in tests if not self._is_hit(each)]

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
        return may_load_more or not self._changed.isdisjoint(loaded)
