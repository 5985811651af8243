"""One real switch: the first solver until a trigger fires, then the second from its hand-over."""

from dataclasses import dataclass

import numpy as np

from dynas_bounds.data.errors import UsageError
from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.engine.policy import Decisions, Policy
from dynas_bounds.live.engine.turns import STALLED, Solver, Turn, Until
from dynas_bounds.live.policies.restart import Restarts

TRIGGERS = ("target", "evaluations", "stall")
ORACLE = "target"
ON_STALL = ("first", "resume", "best", "random")


@dataclass(frozen=True)
class Switch(Policy):
    """A1 until the trigger fires at `split`, then A2. docs/live.md explains `trigger` and `on_stall`.

    A2 may be A1 itself, from its own hand-over. Without an A2, the trigger only makes A1 start over at random.
    """

    a1: Solver
    a2: Solver | None
    trigger: str
    split: float
    on_stall: str = "first"

    def __post_init__(self) -> None:
        if self.trigger not in TRIGGERS or self.on_stall not in ON_STALL:
            raise UsageError(f"A switch takes a trigger of {TRIGGERS} and an on_stall of {ON_STALL}.")
        if self.trigger == "evaluations" and not self.split >= 1:
            raise UsageError(f"A1 needs at least 1 evaluation, not {self.split}.")

    def decide(self, objective: Objective, start: Handover | None, rng: np.random.Generator) -> Decisions:
        while True:
            until, best = self._until(objective), None
            while True:
                first = Turn(self.a1, objective, rng.spawn(1)[0], start)
                yield first, until
                start = None
                if best is None or first.value < best.value:
                    best = first
                if not first.stalled or self.trigger == "stall":
                    break
            if self.a2 is None:
                continue
            second = Turn(self.a2, objective, rng, best.handover())
            yield second, STALLED
            if self.on_stall == "resume" and not first.stalled:
                yield first, STALLED
            elif self.on_stall == "random":
                yield from Restarts(self.a2).decide(objective, None, rng)
            elif self.on_stall == "best":
                yield from _while_it_helps(self.a2, second, objective, rng)

    def _until(self, objective: Objective) -> Until:
        if self.trigger == ORACLE:
            return Until(value=objective.value_at(self.split))
        if self.trigger == "evaluations":
            return Until(evaluations=objective.evaluations + self.split)
        return Until(level=self.split)


def _while_it_helps(solver: Solver, turn: Turn, objective: Objective, rng: np.random.Generator) -> Decisions:
    while True:
        start = turn.handover()
        turn = Turn(solver, objective, rng, start)
        yield turn, STALLED
        if not turn.value < start.value - objective.resolution:
            return
