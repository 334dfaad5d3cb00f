"""Shows that each check can fail: python .ci/canfail [TARGET...]. See docs/internals/checks.md."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent
from time import monotonic

from discovery import Command, checks, recipes, script_checks, scripts
from edits import Fault
from faults import FAULTS, NARROWINGS, NOT_CHECKS, OUTSIDE_CI
from scratch import Ran, Scratch

ROOT = Path(__file__).resolve().parents[2]
RECIPES = {target: recipe for target, recipe in recipes(ROOT).items() if target not in NOT_CHECKS}
CHECKS = {target: list(checks(ROOT, recipe)) for target, recipe in RECIPES.items()}


def _target(command: str) -> str:
    return command.split()[1]


def _unregistered() -> Iterator[str]:
    for target, found in CHECKS.items():
        faults = [fault for command in FAULTS if _target(command) == target for fault in FAULTS[command]]
        for check in found:
            if not any(fault.at in check.text for fault in faults):
                yield f"{check} has no fault in .ci/canfail/faults.py"
    for target in set(map(_target, FAULTS)) - set(CHECKS):
        yield f"there are faults for make {target}, which the Makefile does not have"
    for command in script_checks(ROOT, ".ci/run"):
        if command.text not in [f"make {target}" for target in CHECKS]:
            yield f"{command} has no fault: each line of .ci/run must make one target that has"


def _hidden_failures(scratch: Scratch) -> Iterator[str]:
    """Ways in which a check could fail and CI still pass."""
    called = [script for recipe in RECIPES.values() for each in recipe for script in scripts(ROOT, each)]
    for script in {*called, *(f".ci/{path.name}" for path in (ROOT / ".ci").iterdir() if path.is_file())}:
        if "\nset -euo pipefail\n" not in (ROOT / script).read_text(encoding="utf-8"):
            yield f"{script} does not set -euo pipefail"
    if not scratch.run("make --eval 'probe: ; false | true' probe").status:
        yield "the Makefile lets a pipeline hide a failure"
    for target in CHECKS.keys() - OUTSIDE_CI:
        ran = scratch.run(f'make() {{ echo "made $1."; [[ $1 != {target} ]]; }}; export -f make; .ci/run')
        if f"made {target}." not in ran.output:
            yield f".ci/run does not run make {target}"
        elif not ran.status:
            yield f".ci/run passes though make {target} fails"


def _tail(ran: Ran) -> str:
    return indent("\n".join(ran.output.splitlines()[-30:]), "    ")


def _inject(scratch: Scratch, command: str, fault: Fault, clean: Ran) -> Command | str:
    """The check that the fault made fail, or what went wrong."""
    if re.search(fault.reason, clean.output):
        return f"the output has {fault.reason!r} even with no fault"
    with scratch.undoing() as root:
        try:
            fault.edit(root)
        except (LookupError, OSError) as problem:
            return f"it cannot be injected: {problem}"
        ran = scratch.run(command)
    if not ran.status:
        return f"it passed\n{_tail(ran)}"
    if not re.search(fault.reason, ran.output):
        return f"it failed, but not with {fault.reason!r}\n{_tail(ran)}"
    stops = [check for check in CHECKS[_target(command)] if check in ran.stops and fault.at in check.text]
    return stops[-1] if stops else f"it failed, but not at {fault.at!r}\n{_tail(ran)}"


def _unshown(scratch: Scratch, target: str) -> Iterator[str]:
    failed = set()
    for command in FAULTS:
        if _target(command) != target:
            continue
        start, clean = monotonic(), scratch.run(command)
        if clean.status:
            yield f"{command} fails with no fault\n{_tail(clean)}"
            return
        print(f"{command} passes ({monotonic() - start:.0f} s), and fails on", flush=True)
        for fault in FAULTS[command]:
            start, result = monotonic(), _inject(scratch, command, fault, clean)
            if isinstance(result, str):
                yield f"{command}, on {fault.name}: {result}"
            else:
                failed.add(result)
                place = f"{result.file}:{result.lines.start}"
                print(f"  {fault.name}, at {place} ({monotonic() - start:.0f} s)", flush=True)
    yield from (f"{check} was not shown to fail" for check in CHECKS[target] if check not in failed)


def _require_none(problems: Iterator[str]) -> None:
    count = 0
    for problem in problems:
        print(f"PROBLEM {problem}", file=sys.stderr)
        count += 1
    if count:
        sys.exit(f"Problems: {count}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"any of {', '.join(CHECKS)}; all if none")
    targets = parser.parse_args().targets or list(CHECKS)
    if unknown := set(targets) - set(CHECKS):
        parser.error(f"make {unknown.pop()} is not a check")
    _require_none(_unregistered())
    with TemporaryDirectory(prefix="kern-canfail-") as folder:
        scratch = Scratch(ROOT, Path(folder))
        for narrow in NARROWINGS:
            narrow(scratch.root)
        _require_none(_hidden_failures(scratch))
        _require_none(problem for target in targets for problem in _unshown(scratch, target))
    print(f"Each of {sum(len(CHECKS[target]) for target in targets)} checks can fail.")


if __name__ == "__main__":
    main()
