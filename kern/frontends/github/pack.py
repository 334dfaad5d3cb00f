"""The step before the ledger is saved. It runs even if measuring was killed or cancelled."""

from pathlib import Path

from kern.frontends.github import ledger
from kern.frontends.github.state import Plan, set_outputs


def main(state: Path) -> int:
    plan = Plan.load(state)
    if ledger.pack(plan, state):
        set_outputs({"is-packed": "true"})
    ledger.restore_own(plan, state)
    return 0
