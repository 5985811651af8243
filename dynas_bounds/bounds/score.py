"""The score: how far an algorithm is from the best algorithm of each function."""

import numpy as np

from dynas_bounds.data.runs import Floats

CAP = 100


def score(ert: Floats, static: Floats) -> Floats:
    """The geometric mean of ERT over the ERT of VBS_static, each ratio capped at 100. Functions are the last axis.

    A function without a VBS_static is left out. An ERT that is infinite or missing counts as the cap.

    >>> float(score(np.array([20.0, np.inf, 5.0]), np.array([5.0, 5.0, np.inf])).round(9))
    20.0
    """
    counted = np.isfinite(static)
    scores: Floats = np.exp(np.log(np.fmin(ert[..., counted] / static[counted], CAP)).mean(axis=-1))
    return scores
