"""The focus algorithm against one rival: the ratio of their ERTs, and whether the difference is significant."""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from dynas_bounds.bounds.gain import LEVEL
from dynas_bounds.bounds.static import single_best_solver
from dynas_bounds.bounds.switching import first_best
from dynas_bounds.bounds.versus import Outcomes, holm, rank_sum_test, ratio_interval
from dynas_bounds.data.cell import Cell
from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.names import resolve
from dynas_bounds.data.runs import TARGETS, Runs
from dynas_bounds.data.study import Study
from dynas_bounds.tables.frames import Row, frame, with_problems
from dynas_bounds.tables.trials import runs_in

_TARGETS_A_DECADE = 5


class _Rival(NamedTuple):
    """Who the focus meets in a cell, and from how many algorithms these same runs picked it."""

    name: str | None
    picked_from: int = 1


def _rivals(study: Study, against: str) -> dict[int, _Rival]:
    """The rival on each function of a study of one dimension."""
    if against in study.names or against.lower() not in ("sbs", "vbs"):
        name, *more = sorted(resolve([against], study.names))
        if more:
            raise UsageError(f"--against takes one algorithm, but matches {', '.join([name, *more[:5]])}.")
        return {cell.function: _Rival(name) for cell in study.cells()}
    if len(study.names) == 1:
        raise UsageError(f"There is no other algorithm to compare {study.focus} with.")
    others = study.only(set(study.names) - {str(study.focus)})
    cells = others.cells()
    if against.lower() == "sbs":
        best = single_best_solver(cells, len(others.names))
        names = [None if best is None else others.names[best]] * len(cells)
    else:
        names = [cell.names[first_best(cell.usable[:, -1])] if cell.admissible.any() else None for cell in cells]
    return {cell.function: _Rival(name, int(cell.enough_runs.sum())) for cell, name in zip(cells, names, strict=True)}


def _ert(cell: Cell, name: str | None, target: int) -> float | None:
    if name not in cell.names:
        return None
    ert = float(cell.ert[cell.names.index(str(name)), target])
    return None if math.isnan(ert) else ert


def _tested(own: Runs, other: Runs, target: int, rival: _Rival) -> Row:
    p, fair, own_is_better, ranked_by = rank_sum_test(own, other, target)
    # The best of many equals looks better than it is, so a win of such a rival counts as one test for each of them.
    row: Row = {"p": p, "p_adjusted": fair if own_is_better else fair * rival.picked_from}
    row |= {"verdict": "better" if own_is_better else "worse", "ranked_by": ranked_by}
    outcomes = Outcomes.of(own, target), Outcomes.of(other, target)
    if not any(each.successes.any() for each in outcomes):
        return row | {"reason": "neither reached the target, so there is no ratio"}
    if min(len(own), len(other)) < 2:
        return row | {"reason": "a single run gives no interval"}
    row["low"], row["high"] = ratio_interval(*outcomes)
    return row


def _rows(study: Study, against: str, targets: list[int]) -> Iterator[Row]:
    focus, dim, rivals = str(study.focus), study.dims[0], _rivals(study, against)
    read = cache(lambda name: runs_in(study, name, dim, timed=True))
    for cell in study.cells():
        if focus not in cell.names:
            continue
        rival = rivals.get(cell.function, _Rival(None))
        for target in targets:
            own, other = _ert(cell, focus, target), _ert(cell, rival.name, target)
            row: Row = {"function": cell.function, "dim": dim, "target": TARGETS[target], "against": rival.name}
            row |= {"ert_focus": own, "ert_against": other}
            if own is not None and other is not None and min(own, other) < math.inf:
                row["ratio"] = own / other
            if rival.name is None:
                yield row | {"reason": "no other algorithm is admissible"}
            elif rival.name not in cell.names:
                yield row | {"reason": "the rival has no data"}
            elif (own_runs := read(focus)) is None or (other_runs := read(rival.name)) is None:
                yield row | {"reason": "an algorithm known only from an ERT table has no runs to test"}
            else:
                pair = own_runs.on_function(cell.function), other_runs.on_function(cell.function)
                yield row | _tested(*pair, target, rival)


def versus(study: Study, *, against: str = "vbs", every_decade: bool = False) -> pl.DataFrame:
    """The study's focus algorithm against another, or against the `sbs` or `vbs` (VBS_static) of all the others.

    `ratio` is the focus's ERT over the rival's, so below 1 the focus is faster; `low` and `high` are its 95% interval.
    `p` is from COCO's rank-sum test. `p_adjusted` allows for all the table's tests by Holm's rule, for repeated
    instances, and for the choice of an `sbs` or `vbs` on the same runs. Where it is below 0.05, `verdict` calls the
    focus `better` or `worse`. Unfinished runs are `ranked_by` their `.tdat` rows (`tdat`), or else their `hits`.
    The target is φ; `every_decade` adds the powers of ten above it. `reason` says why a value is missing.
    """
    if study.focus is None:
        raise UsageError("Name an algorithm with --focus.")
    final = study.rules.targets - 1
    targets = [*(range(0, final, _TARGETS_A_DECADE) if every_decade else ()), final]
    rows = [row for dim in study.dims for row in _rows(study.in_dims([dim]), against, targets)]
    tested = [row for row in rows if "p" in row]
    for row, adjusted in zip(tested, holm(np.array([row["p_adjusted"] for row in tested])), strict=True):
        row["p_adjusted"] = adjusted
        if adjusted >= LEVEL:
            row["verdict"] = None
    columns = "function dim target ert_focus ert_against ratio low high p p_adjusted verdict against ranked_by reason"
    return with_problems(frame(rows, columns), study.suite)
