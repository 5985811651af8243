"""A policy, and the one loop that runs it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from weakref import WeakSet

import numpy as np

from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.engine.turns import Turn, Until

Decisions = Iterator[tuple[Turn, Until]]


class Policy(ABC):
    """What decides which solver has the next evaluations, and from what start. It is a solver itself."""

    @abstractmethod
    def decide(self, objective: Objective, start: Handover | None, rng: np.random.Generator) -> Decisions:
        """Yield a turn, new or paused, and when to pause it. The policy goes on once that turn has paused or stalled.

        It need not watch for the end of the run.
        """

    def __call__(self, objective: Objective, start: Handover | None, rng: np.random.Generator) -> None:
        turns: WeakSet[Turn] = WeakSet()
        leader = None
        try:
            for turn, until in self.decide(objective, start, rng):
                turns.add(turn)
                leader = leader or turn.share
                objective.leave_to(leader, turn.share)
                turn.advance(until)
                if turn.value < leader.best_value:
                    leader = turn.share
                if objective.finished:
                    return
        finally:
            for turn in list(turns):
                turn.close()


@dataclass(frozen=True)
class Watched(Policy):
    """A policy whose every decision is shown to `note` first."""

    policy: Policy
    note: Callable[[Turn], None]

    def decide(self, objective: Objective, start: Handover | None, rng: np.random.Generator) -> Decisions:
        for turn, until in self.policy.decide(objective, start, rng):
            self.note(turn)
            yield turn, until
