"""One real switch: the first solver until a trigger fires, then the second from its hand-over."""

from dataclasses import dataclass

import numpy as np

from dynas_bounds.live.handover import Handover
from dynas_bounds.live.objective import Objective, Until
from dynas_bounds.live.provenance import NamedSolver
from dynas_bounds.live.turns import run_with_restarts, take_turn

TRIGGERS = ("target", "evaluations", "stall")
ORACLE = "target"
ON_STALL = ("first", "resume", "best", "random")


@dataclass(frozen=True)
class Switch:
    """The strategy (A1, A2, split). The trigger says what `split` means:

    - `target`: a precision. This is an oracle, since it needs the optimum. A1 restarts until it gets there.
    - `evaluations`: a count. A1 restarts until then, and hands over its best attempt.
    - `stall`: a difference of raw values. A1 runs until its values level out to within it, or it gives up.

    `on_stall` says what follows when A2 stalls:

    - `first`: start over with A1, at random.
    - `resume`: A1 carries on from where it was interrupted; when it stalls too, start over.
    - `random`: A2 restarts at random for the rest of the run.
    - `best`: A2 restarts at its best point for as long as that helps; then start over.
    """

    a1: NamedSolver
    a2: NamedSolver
    trigger: str
    split: float
    on_stall: str

    def __call__(self, objective: Objective, rng: np.random.Generator) -> None:
        while not objective.finished:
            handover = self._lead(objective, rng)
            if objective.finished:
                return
            take_turn(self.a2.solver, objective, rng, start=handover)
            if not objective.finished:
                self._recover(objective, rng, handover)

    def _lead(self, objective: Objective, rng: np.random.Generator) -> Handover | None:
        """A1's part. Its turns draw the same generators as when it runs alone."""
        if self.trigger == "target":
            until = Until(value=objective.optimum + self.split)
        elif self.trigger == "evaluations":
            until = Until(evaluations=objective.evaluations + self.split)
        else:
            until = Until(level=self.split)
        best = None
        while True:
            is_due = take_turn(self.a1.solver, objective, rng.spawn(1)[0], until=until) or self.trigger == "stall"
            if objective.finished:
                return None
            if best is None or objective.turn_value < best.value:
                best = objective.handover()
            if is_due:
                return best

    def _recover(self, objective: Objective, rng: np.random.Generator, handover: Handover | None) -> None:
        if self.on_stall == "resume":
            take_turn(self.a1.solver, objective, rng, start=handover)
        elif self.on_stall == "random":
            run_with_restarts(self.a2.solver, objective, rng)
        elif self.on_stall == "best":
            while not objective.finished:
                start = objective.handover()
                take_turn(self.a2.solver, objective, rng, start=start)
                if not objective.turn_value < start.value - objective.resolution:
                    return
