"""A finished proof as the checker reads it, with as few steps as come cheaply."""

from collections.abc import Sequence
from typing import Any

from kern.logic.table import TableWriter, write_number
from kern.logic.walk import postorder
from kern.prover.builder import Step


def write_proof(last: Step) -> dict[str, Any]:
    """The steps that `last` rests on."""
    table, steps, fused = TableWriter(), [], _fusable(last)
    numbers: dict[Step, int] = {}
    hints: dict[Step, Sequence[Step]] = {}

    def premises_of(step: Step) -> Sequence[Step]:
        if fused.isdisjoint(step.premises):
            return step.premises
        spread, pending = [], list(reversed(step.premises))
        while pending:
            if (premise := pending.pop()) in fused:
                pending += reversed(premise.premises)
            else:
                spread.append(premise)
        hints[step] = list(dict.fromkeys(spread))
        return hints[step]

    for step in postorder([last], premises_of):
        row: list[Any] = [step.rule, list(map(table.refer, step.terms))]
        if step.premises or step.numbers:
            row.append(list(map(numbers.__getitem__, hints.pop(step, step.premises))))
        if step.numbers:
            row.append(list(map(write_number, step.numbers)))
        steps.append(row)
        numbers[step] = len(steps)
    return {"terms": table.rows, "steps": steps}


def _fusable(last: Step) -> set[Step]:
    """Resolutions whose premises can stand in their place, in the one resolution that uses them.

    Units followed by one clause force the same literal whatever else is false. Chains of rewriting are
    made of such steps, and each that goes takes a row of the table with it.
    """
    seen, kept, pending = {last}, {last}, [last]
    for step in pending:
        for premise in step.premises:
            if premise in seen or step.rule != "resolve":
                kept.add(premise)
            if premise not in seen:
                seen.add(premise)
                pending.append(premise)
    return {
        step
        for step in seen - kept
        if len(step.clause) == 1
        and step.rule == "resolve"
        and step.premises
        and all(len(premise.clause) == 1 for premise in step.premises[:-1])
    }
