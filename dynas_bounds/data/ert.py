"""Expected running time."""

import numpy as np

from dynas_bounds.data.runs import Curves, Floats, Ints, Runs


def evaluations_spent[Counts: (Ints, Floats)](hits: Ints, length: Counts) -> Counts:
    """What each run spent on each target: its hit or, failing that, its whole length."""
    return np.where(hits > 0, hits, length[..., None])


def per_success(spent: Ints | Floats, successes: Ints | Floats) -> Floats:
    """Evaluations over successes; infinite with none."""
    return np.divide(spent, successes, out=np.full(np.shape(spent), np.inf), where=successes > 0)


def ert_curves(runs: Runs) -> Curves:
    """ERT = (hits of the successful runs + each failed run's own length) / successes, per cell and target.

    The cost is runs × targets.

    >>> hits = np.array([[100] * 51, [0] * 51])
    >>> two_runs = Runs(np.array([1, 1]), np.array([2, 2]), np.array([1, 2]), np.array([100, 500]), hits)
    >>> float(ert_curves(two_runs).ert[0, -1])
    600.0
    """
    runs = runs.sorted_by_cell()
    starts = runs.cell_starts()
    spent = np.add.reduceat(evaluations_spent(runs.hits, runs.length), starts)
    successes = np.add.reduceat(runs.hits > 0, starts, dtype=np.int64)
    counts = np.diff(starts, append=len(runs))
    return Curves(runs.function[starts], runs.dim[starts], counts, per_success(spent, successes), successes)
