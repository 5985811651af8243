"""The runs and the final target that a study asks for where the user gives none."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from dynas_bounds.data.cell import Rules, Starters
from dynas_bounds.data.runs import TARGETS, Curves
from dynas_bounds.data.suite import BBOB, Suite
from dynas_bounds.data.wording import count

_USUAL = Rules()
_FEWEST_RUNS = 3


def suitable_runs(curves: Curves) -> int:
    """As many as every algorithm has, up to COCO's 15. One or two count only where nobody has more."""
    least = min(_FEWEST_RUNS, int(curves.runs.max()))
    return min(int(curves.runs[curves.runs >= least].min()), _USUAL.min_runs)


def suitable_target(curves: Curves, min_runs: int) -> float:
    """The hardest target that two algorithms reach in half of their runs, in about three cells of four.

    A switch needs two algorithms, and an ERT from one lucky run says little. A cell with one algorithm needs only
    that one, and a cell in which no target is reached so often has no say.
    """
    curves = curves[curves.runs >= min_runs]
    often = np.isfinite(curves.ert) & ((2 * curves.successes >= curves.runs[:, None]) | (curves.successes < 0))
    reached = (often * np.arange(1, len(TARGETS) + 1)).max(1)
    by_cell = defaultdict(list)
    for function, dim, targets in zip(curves.function.tolist(), curves.dim.tolist(), reached.tolist(), strict=True):
        if targets:
            by_cell[function, dim].append(targets)
    second_best = sorted(sorted(targets)[-2:][0] for targets in by_cell.values())
    return float(TARGETS[second_best[(len(second_best) + 1) // 4] - 1 if second_best else 0])


def listed_target(curves: Sequence[Curves]) -> float:
    """The hardest target that most algorithms list. Runs list all, but COCO's published tables may end at 1e-7."""
    listed = np.mean([~np.isnan(each.ert).all(0) for each in curves if len(each)], axis=0) > 0.5
    return float(TARGETS[listed][-1]) if listed.any() else _USUAL.target


def choose_rules(
    suite: Suite,
    curves: Sequence[Curves],
    *,
    target: float | None = None,
    min_runs: int | None = None,
    min_successes: int = 1,
    starters: Starters = "reached-final",
) -> tuple[Rules, list[str]]:
    """The rules for these algorithms' ERTs, and a note on each default that is not COCO's fixed one."""
    notes = []
    if min_runs is None and not suite.is_coco:
        min_runs = suitable_runs(Curves.concat(curves))
        notes.append(f"An algorithm needs {count(min_runs, 'run')} on a problem to take part; --min-runs sets that.")
    if min_runs is None:
        min_runs = _USUAL.min_runs
    if target is None and suite.is_own:
        target = suitable_target(Curves.concat(curves), min_runs)
        notes.append(
            f"The final target is the precision {target:g}, chosen as the hardest that the leading algorithms reach "
            "in half of their runs on most problems; --target sets it."
        )
    elif target is None and suite != BBOB:
        target = listed_target(curves)
        why = "" if target == _USUAL.target else ", the hardest that the ERT tables list"
        if why or not suite.is_coco:
            notes.append(f"The final target is the precision {target:g}{why}; --target sets it.")
    return Rules(_USUAL.target if target is None else target, min_runs, min_successes, starters), notes
