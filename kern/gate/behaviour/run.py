"""Comparing the code with the base's. A difference is no fault in itself; one that nothing measured is N."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from kern.compare.grouping import Group
from kern.compare.results import Comparison
from kern.compare.run import compare
from kern.gate.behaviour.contracts import Contracts
from kern.gate.behaviour.noticing import Kind, Standing
from kern.gate.behaviour.reverting import Reverter
from kern.gate.behaviour.standings import Standings
from kern.gate.behaviour.suite import Suite
from kern.gate.behaviour.survivors import survivors
from kern.gate.changes.contracts import Change
from kern.gate.changes.functions import Loss
from kern.gate.tests import Tested
from kern.proving.contracts import Options
from kern.testing.runner.launch import Setup
from kern.verdict.claims import Claim
from kern.verdict.evidence import Evidence, Owner

_UNPARSED = "one of its versions is not valid Python"


@dataclass(frozen=True)
class Behaviour:
    changes: list[dict[str, Any]] = field(default_factory=list)  # As in the report.
    flags: list[Evidence] = field(default_factory=list)
    same: dict[str, Comparison] = field(default_factory=dict)  # The changes that are proved harmless.
    warnings: Sequence[str] = ()

    def claims(self, others: Sequence[Claim]) -> list[Claim]:
        """A proof of sameness stands apart from the function's contract, of which it says nothing."""
        taken = {each.name for each in others}
        return [
            replace(
                each.claim,
                name=f"{name} (same)" if name in taken else name,
                evidence=tuple(replace(one, origin="since", part="") for one in each.evidence),
            )
            for name, each in self.same.items()
        ]


def behaviour_of(
    change: Change,
    setup: Setup,
    options: Options,
    tested: Tested,
    contracts: Sequence[Claim],
    is_test_code: Callable[[str], bool],
) -> Behaviour:
    """The copy of the base must still have the base's code. Raises `GitError`."""
    base, now = change.base, change.now

    def is_wanted(file: str) -> bool:
        return not (file.startswith("../") or now.excludes(file) or is_test_code(file))

    suite = Suite(now, tested, setup, Reverter(base.tree, now.tree, ()).nodes)
    compared = compare(
        base.tree,
        now.tree,
        change.files,
        setup,
        options,
        setup.jobs,
        wanted=is_wanted,
        is_tested=lambda place: bool(suite.running([place])),
    )
    reverter = Reverter(base.tree, now.tree, (each.pair for each in compared.comparisons))
    found = Standings(now, compared, reverter, suite, Contracts(now, setup, contracts)).found()
    found.sort(key=lambda each: get_args(Kind).index(each[1].kind))
    mutants = survivors(change, suite, [group for group, standing in found if standing.kind == "tested"])
    changes = []
    for group, standing in found:
        entry = group.to_dict() | {"standing": standing.kind, "message": standing.message}
        if standing.is_flagged and (accepted := now.configuration.acknowledgement(group.name)):
            entry["waiver"] = accepted[1]
        changes.append(entry | ({"mutants": mutants[group.name]} if group.name in mutants else {}))
    same = (group.deciding for group, standing in found if standing.kind == "same")
    return Behaviour(
        changes,
        [_flag(change, group, standing) for group, standing in found if standing.is_flagged],
        {each.pair.name: each for proved in same for each in proved},
        [*compared.warnings, *(f"{each} was not compared: {_UNPARSED}" for each in compared.unparsed)],
    )


def _flag(change: Change, group: Group, standing: Standing) -> Evidence:
    details: dict[str, Any] = {"line": group.edit.line}
    if group.shown_by:
        shown = group.differences[0]
        details |= {"call": shown.call, "before": shown.before, "after": shown.after}
        details |= {"pytest": shown.pytest} if shown.pytest else {}
        what = shown.message
    else:
        what = f"`{group.edit.name}` {'is new' if group.behaviour == 'new' else 'has changed'}"
    flag = change.flag(group.name, Owner.TEST, Loss(standing.kind, f"{what}, and {standing.message}"))
    return replace(flag, details={**flag.details, **details})
