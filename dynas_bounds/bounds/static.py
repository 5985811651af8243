"""The single best solver."""

from collections.abc import Sequence

import numpy as np

from dynas_bounds.data.cell import Cell
from dynas_bounds.data.runs import Floats


def average_ranks(values: Floats) -> Floats:
    """Ranks from 1, with ties averaged.

    >>> average_ranks(np.array([5.0, np.inf, 2.0, np.inf])).tolist()
    [2.0, 3.5, 1.0, 3.5]
    """
    _, place, ties = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(ties.cumsum() - (ties - 1) / 2)[place]


def single_best_solver(cells: Sequence[Cell], algorithms: int) -> int | None:
    """Among the algorithms admissible in the most cells, the one with the lowest sum of ranks by ERT(φ).

    One without enough runs in a cell ranks last there. None where no algorithm is admissible anywhere.
    """
    rank_sum, solved = np.zeros(algorithms), np.zeros(algorithms, dtype=int)
    for cell in cells:
        ranked = cell.enough_runs & ~np.isnan(cell.ert[:, -1])
        ranks = np.full(algorithms, float(algorithms))
        ranks[cell.members[ranked]] = average_ranks(cell.ert[ranked, -1])
        rank_sum += ranks
        solved[cell.members[cell.admissible]] += 1
    return int(np.lexsort((rank_sum, -solved))[0]) if solved.any() else None
