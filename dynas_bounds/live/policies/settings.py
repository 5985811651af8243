"""The numbers of `dynas`. `benchmarks/tune.py` writes them to `rules.json`."""

import json
import math
from collections.abc import Mapping
from importlib.resources import files
from typing import NamedTuple

Tables = Mapping[str, Mapping[str, float]]


class Terms(NamedTuple):
    """An arm's `share` of the budget in 5-D, which changes by the factor `growth` with each doubling of D up to 20.

    The share is `holding` times as large while the arm's attempt holds the best value, and `credit` times from then
    until another arm beats it. That credit falls to a quarter with each doubling of the run's length. The arm joins
    once an arm of share 1 has used `delay`·D evaluations. An attempt is dropped once the spread of its values is under
    `patience` times its distance from the best value.
    """

    share: float = 1
    growth: float = 1
    holding: float = 1
    credit: float = 1
    delay: float = 0
    patience: float = 0

    def share_in(self, dim: int) -> float:
        return self.share * math.pow(self.growth, math.log2(min(dim, 20) / 5))


class Searches(NamedTuple):
    """How the arms set up their solvers. Steps are lengths in the cube, and crowds multiply the usual population.

    `doubt` is the odds against the surrogate's `trust`, and `first_doubt` is that of the polisher and of the first
    growing CMA-ES. `hop` is the longest usual distance from the best point.
    The first descent and the polisher are favoured for `stamina`·D evaluations after the spread of their values last
    changed tenfold.
    """

    first_crowd: float
    first_step: float
    first_doubt: float
    crowd: float
    polishing_crowd: float
    doubt: float
    learning: float
    drift: float
    descent_step: float
    hop: float
    hop_step: float
    stamina: float


def tuned_rules() -> Tables:
    tables: Tables = json.loads(files(__package__).joinpath("rules.json").read_text("utf-8"))
    return tables
