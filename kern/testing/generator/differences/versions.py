"""Both revisions, each in its own process."""

from __future__ import annotations

from ....python.rulings import TOO_SLOW
from ...agent.experiment import Experiment
from ...protocol.differences import Subject, Trial
from .observing import Observation
from .sides import Side, restart

_LOST = Observation(TOO_SLOW, "a call ended its process, or took too long", is_lost=True)


class Versions:
    def __init__(self, old: Side, new: Side, experiment: Experiment) -> None:
        self.old, self.new, self._experiment = old, new, experiment
        self.refused = ""  # The latest refusal, as a reason.

    def observe(
        self, subject: Subject, trial: Trial, variables: list[str], limits: tuple[int, float, int]
    ) -> tuple[Observation, Observation]:
        self.old.request("observe", subject.old.module, trial.old, trial, variables, limits)
        self.new.request("observe", subject.new.module, trial.new, trial, variables, limits)
        return self.old.reply() or _LOST, self.new.reply() or _LOST

    def restart(self) -> None:
        restart(self.old, self.new)

    def refusal(self) -> bool:
        """Whether confinement has refused anything since this was last asked."""
        if refusal := self._experiment.take_refusal():
            self.refused = f"it tried to {refusal.action}, which confinement refuses"
        return bool(refusal)
