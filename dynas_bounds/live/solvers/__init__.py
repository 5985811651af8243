"""The solvers, one a file, and the interface that they share."""

from collections.abc import Callable

import numpy as np

from dynas_bounds.live.handover import Handover
from dynas_bounds.live.objective import Objective

Solver = Callable[[Objective, Handover, np.random.Generator], object]
"""A solver searches from the hand-over, draws only on the generator, and returns when it has stalled.

It need not watch the budget, the target or a switch: the objective interrupts it.
"""
