"""ioh's BBOB problems as objectives, and the seed of each run."""

import math
import zlib

import ioh
import numpy as np

from dynas_bounds.data.runs import TARGETS
from dynas_bounds.live.objective import Objective

FINAL_TARGET = float(TARGETS[-1])


def bbob_objective(
    function: int,
    dim: int,
    instance: int,
    *,
    budget: int,
    stop_at_target: bool = True,
    keep_all: bool = False,
) -> Objective:
    """A fresh run on one problem. It ends at the budget or, by default, at the precision 1e-8."""
    problem = ioh.get_problem(function, instance, dim, ioh.ProblemClass.BBOB)
    return Objective(
        problem,
        dim,
        budget=budget,
        optimum=problem.optimum.y,
        target=FINAL_TARGET if stop_at_target else -math.inf,
        resolution=FINAL_TARGET / 100,
        keep_all=keep_all,
    )


def generator(*identity: int | str) -> np.random.Generator:
    """The random generator of the run with this identity, whichever process runs it and whenever.

    >>> bool(generator(1, "train", 8).random() == generator(1, "train", 8).random())
    True
    """
    words = [zlib.crc32(part.encode()) if isinstance(part, str) else part for part in identity]
    # numpy pads with zeros, so the length tells (1,) from (1, 0).
    return np.random.default_rng([len(words), *words])
