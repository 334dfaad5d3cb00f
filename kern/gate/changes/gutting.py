"""Comparing the checks that tests make with those that they made at the base."""

from collections.abc import Mapping

from kern.gate.changes.checks import CheckReader, Checks
from kern.gate.changes.functions import Loss


def gutted(
    former_names: Mapping[str, str], before: CheckReader, after: CheckReader, by_case: Mapping[str, Checks]
) -> tuple[dict[str, Loss], dict[str, str]]:
    """The losses, and warnings of lesser changes, by test. What moved to another test is not lost.

    `by_case` has the present checks of the tests that have become parametrized.
    """
    checks = {
        name: (before.checks(was), by_case.get(name) or after.checks(name))
        for name, was in former_names.items()
    }
    numbers = {name: (before.numbers(was), after.numbers(name)) for name, was in former_names.items()}
    gained = Checks(check for old, new in checks.values() for check in (new - old).elements())
    gained_numbers = {number for old, new in numbers.values() for number in new - old}
    losses, warnings = {}, {}
    for name, (old, new) in checks.items():
        lost = Checks({each: n - gained[each] for each, n in (old - new).items() if n > gained[each]})
        added = new - old
        has_fewer_exact = _count_exact(lost) > _count_exact(added)
        if has_fewer_exact or lost.total() > added.total():
            shown = next(each.text for each in lost if each.is_exact or not has_fewer_exact)
            losses[name] = Loss("gutted", f"this test no longer checks `{shown[:200]}`")
        elif lost:
            was, now = (next(iter(each)).text[:200] for each in (lost, added))
            warnings[name] = f"it checks `{now}` in place of `{was}`"
        elif unused := numbers[name][0] - numbers[name][1] - gained_numbers:
            warnings[name] = f"it keeps its checks, but no longer uses the number {min(unused)}"
    return losses, warnings


def _count_exact(checks: Checks) -> int:
    return sum(each.is_exact for each in checks.elements())
