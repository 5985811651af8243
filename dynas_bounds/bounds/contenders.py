"""Which algorithms can be part of a best schedule, where each step's cost is known only within a range."""

import numpy as np

from dynas_bounds.data.runs import Bools, Floats

_ROUNDING = 1.01
_NEAR_TIE = 1e-9
_RIVALS_A_STEP = 8


def _totals(steps: Floats) -> Floats:
    return np.vstack([np.zeros(steps.shape[1]), steps.cumsum(0)])


def contenders(least: Floats, most: Floats) -> Bools:
    """False for an algorithm that, between any two targets, costs more at its least than some rival at its most.

    That rival could take over its leg, so no best schedule has it. Both arrays hold the cost of the step to each
    target: `least` as target × algorithm, and `most` as target × rival. The cost is algorithms × targets².

    >>> least, most = np.array([[1.0, 5.0, 7.0], [5.0, 1.0, 3.0]]), np.array([[2.0, 6.0], [6.0, 2.0]])
    >>> contenders(least, most).tolist()
    [True, True, False]
    """
    if not most.size:
        return np.ones(least.shape[1], bool)
    # Any rivals would do, and these few rule out nearly as many as all.
    most = most[:, np.unique(np.argpartition(most, min(_RIVALS_A_STEP, most.shape[1] - 1))[:, :_RIVALS_A_STEP])]
    lowest, highest = _totals(least), _totals(most * _ROUNDING)
    slack = _NEAR_TIE * highest[-1].min()
    found = np.zeros(least.shape[1], bool)
    for start in range(len(least)):
        by_best_rival = (highest[start + 1 :] - highest[start]).min(1, keepdims=True)
        found |= (lowest[start + 1 :] - by_best_rival).min(0) <= lowest[start] + slack
    return found
