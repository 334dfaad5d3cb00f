"""What the gate makes of each change to the code, by whether anything measured it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from kern.compare.grouping import Group, grouped, is_same
from kern.compare.reach import words_outside_annotations
from kern.compare.results import Compared, Pair
from kern.compare.units import Function
from kern.gate.behaviour.contracts import Contracts
from kern.gate.behaviour.exempt import exemption, has_same_code, is_about_the_release, shows_only_internals
from kern.gate.behaviour.noticing import Standing, on_old_code, with_an_exit
from kern.gate.behaviour.reverting import Reverter
from kern.gate.behaviour.suite import Suite, Trial
from kern.gate.inventory import Inventory
from kern.project.configuration import matches
from kern.verdict.belnap import Verdict
from kern.verdict.claims import Claim


class Standings:
    def __init__(
        self, now: Inventory, compared: Compared, reverter: Reverter, suite: Suite, contracts: Contracts
    ) -> None:
        self._now, self._compared = now, compared
        self._reverter, self._suite, self._contracts = reverter, suite, contracts

    def found(self) -> list[tuple[Group, Standing]]:
        groups = grouped(self._compared)
        groups = [replace(each, shown_by=None) if shows_only_internals(each) else each for each in groups]
        differing = {each.name: each for each in groups if each.shown_by}
        found = {
            each.name: standing
            for each in groups
            if (standing := self._as_a_caller(each, differing) or self._at_sight(each))
        }
        found |= self._by_tests([each for each in groups if each.name not in found])
        missed = [
            each for each in groups if each.shown_by and found[each.name].kind in ("unnoticed", "unjudged")
        ]
        found |= self._by_contracts(missed)
        return [(each, self._unless_unseen(each, found[each.name])) for each in groups]

    def _as_a_caller(self, group: Group, differing: Mapping[str, Group]) -> Standing | None:
        """One that was only annotated differs because of a change that it reaches, which answers for that."""
        if group.own and group.shown_by and self._has_same_code(group):
            for cause in filter(None, (differing.get(str(each)) for each in group.own.pair.edits)):
                if not self._has_same_code(cause):
                    return Standing("covered", f"its own code is as it was, and it uses {cause.name}")
        return None

    def _has_same_code(self, group: Group) -> bool:
        old = self._reverter.old_nodes(group.own.pair.old) if group.own else []
        return has_same_code(old, self._reverter.nodes(group.edit))

    def _at_sight(self, group: Group) -> Standing | None:
        """None if it takes another run of some tests."""
        suite = self._suite
        if group.behaviour == "same":
            return Standing("same", "proved to behave as before")
        if is_about_the_release(group.edit):
            return Standing("exempt", "it describes the release")
        if self._has_same_callers(group):
            return Standing("covered", "its callers are proved to behave as before")
        if failing := suite.failing(group.functions):
            return Standing("failing", f"{failing[0]} runs it, and fails")
        for claim in (each for each in self._contracts_on(group) if each.join in (Verdict.F, Verdict.B)):
            if not any(self._now.configuration.waiver(claim.name, each) for each in (Verdict.F, Verdict.B)):
                return Standing("failing", f"the contract of {claim.name} fails")
        may_run_unseen = suite.starting_a_process and not suite.setup.obstacle
        if group.shown_by:
            return None if suite.seeing(group) or may_run_unseen else Standing("unnoticed", "no test runs it")
        if tests := suite.running(group.functions):
            who = f"{suite.shown(tests[0])} runs" if len(tests) == 1 else f"{len(tests):,} tests run"
            return Standing("tested", f"{who} it")
        for claim in (each for each in self._contracts_on(group) if any(e.verdict for e in each.evidence)):
            how = "is proved" if claim.evidence[0].verdict else "holds on generated calls"
            return Standing("covered", f"the contract of {claim.name} {how}")
        nodes = [each for each in self._reverter.nodes(group.edit) if isinstance(each, Function)]
        if what := exemption(self._now.tree, group.edit.path, nodes[-1] if nodes else None):
            return Standing("exempt", f"no test runs it, and it is {what}")
        if group.own and self._has_same_code(group) and not self._stands_for_another(group.own.pair, nodes):
            return Standing(
                "exempt", "no test runs it, and only its name, place, annotations or warnings changed"
            )
        return None if may_run_unseen else Standing("unmeasured", "no test runs it")

    def _stands_for_another(self, pair: Pair, nodes: Sequence[Function]) -> bool:
        """A changed constant, class or import that only edited functions use is reported through those."""
        words = set[str]().union(*map(words_outside_annotations, nodes)) - {"warn", "warnings"}
        users = [each.pair for each in self._compared.comparisons]
        return any(
            not self._suite.running([each.new for each in users if edit in each.edits])
            for edit in pair.edits
            if edit.kind != "function" and edit.name.rpartition(".")[2] in words
        )

    def _has_same_callers(self, group: Group) -> bool:
        """A helper that was extracted, or a private one that differs only on calls which nobody makes."""
        others = (each for each in self._compared.comparisons if each is not group.own)
        users = [each for each in others if group.name in map(str, each.pair.edits)]
        if group.behaviour == "new":
            users = [each for each in users if each.pair.is_edited]
        is_internal = group.behaviour == "new" or (group.place and group.place.is_private)
        return bool(is_internal and users) and all(map(is_same, users))

    def _contracts_on(self, group: Group) -> list[Claim]:
        return self._contracts.on(group.edit.path, group.edit.name, self._reverter.nodes(group.edit))

    def _old_code(self, group: Group) -> dict[str, str]:
        """With all that it uses, or a test of the difference could pass on it."""
        return self._reverter.reverted(group.shown_by.pair.edits if group.shown_by else ())

    def _by_tests(self, groups: Sequence[Group]) -> dict[str, Standing]:
        suite = self._suite
        trials = [
            Trial(self._old_code(each), {*suite.seeing(each), *suite.starting_a_process})
            if each.shown_by
            else Trial(self._reverter.exiting_at(each.functions), suite.starting_a_process)
            for each in groups
        ]
        return {
            each.name: on_old_code(result, each, suite) if each.shown_by else with_an_exit(result, suite)
            for each, result in zip(groups, suite.run(trials), strict=True)
        }

    def _by_contracts(self, groups: Sequence[Group]) -> dict[str, Standing]:
        proved = {
            each.name: [c for c in self._contracts_on(each) if c.evidence[0].verdict] for each in groups
        }
        asked = [each for each in groups if proved[each.name]]
        refuted = self._contracts.refuted([(self._old_code(each), proved[each.name]) for each in asked])
        return {
            each.name: Standing(
                "noticed", f"the contract of {claim.name} is proved, and fails on the old code"
            )
            for each, claim in zip(asked, refuted, strict=True)
            if claim
        }

    def _unless_unseen(self, group: Group, standing: Standing) -> Standing:
        """Tests that kern did not see to their end may have measured it."""
        if not standing.is_flagged:
            return standing
        if unfinished := self._suite.unfinished(group.functions):
            return Standing("unjudged", f"{unfinished[0]} may run it, and did not run to its end")
        for named in (each for each in self._now.configuration.claims if each.reports):
            if any(matches(pattern, str(each)) for pattern in named.code for each in group.functions):
                return Standing("unjudged", f"its tests are in the reports of `{named.name}`")
        return standing
