"""The tables that score on held-out runs: robustness, and schedules with several switches."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from dynas_bounds.bounds.robustness import SPLITS, HeldOut, held_out, needed_successes
from dynas_bounds.bounds.schedules import best_schedules, cost_of
from dynas_bounds.bounds.switching import TIE, vbs_dyn
from dynas_bounds.data.cell import Cell
from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.runs import TARGETS, Floats, Ints, Runs
from dynas_bounds.data.study import Study
from dynas_bounds.data.threads import THREADS
from dynas_bounds.data.wording import count
from dynas_bounds.tables.frames import frame

MOST_SWITCHES = 3


@dataclass(frozen=True)
class Trial:
    """A cell, the places of its algorithms that have runs to split, and their results for each k."""

    cell: Cell
    places: Ints
    results: list[HeldOut]


def without_runs_note(study: Study) -> str:
    """What to tell a reader where some algorithms are known only from an ERT table."""
    missing = len(study.names) - len(study.run_readers)
    if not study.run_readers:
        return "These algorithms are known only from ERT tables. They have no runs, so there is no held-out value."
    if missing:
        return (
            f"Held-out values leave out {count(missing, 'algorithm')} known only from an ERT table, "
            f"and rest on the {len(study.run_readers)} with runs."
        )
    return ""


def trials(study: Study, *, most: int, switch_cost: float = 0, splits: int = SPLITS, seed: int = 0) -> Iterator[Trial]:
    if not (0 <= most < len(TARGETS) and 0 <= switch_cost < np.inf and seed >= 0 and splits >= SPLITS):
        raise UsageError(
            f"Give 0 to {len(TARGETS) - 1} switches, at least {SPLITS} splits, and no negative cost or seed."
        )

    def trial(runs: dict[str, Runs], cell: Cell) -> Trial:
        # An algorithm without the successes for any choice can never be chosen, so it is pruned.
        successes = cell.successes[:, -1 if cell.rules.starters == "reached-final" else 0]
        eligible = cell.enough_runs & (cell.runs > 1) & (successes >= needed_successes(cell.rules))
        places = np.array([i for i in np.flatnonzero(eligible).tolist() if cell.names[i] in runs], int)
        if not cell.admissible[places].any():
            return Trial(cell, places, [])
        own = [runs[cell.names[place]].on_function(cell.function) for place in places]
        key = (seed, cell.function, cell.dim)
        results = held_out(own, cell.rules, most=most, switch_cost=switch_cost, splits=splits, seed=key)
        return Trial(cell, places, results)

    def read(dim: int, name: str) -> tuple[str, Runs]:
        return name, study.run_readers[name](dim).sorted_by_cell()

    with ThreadPoolExecutor(THREADS) as pool:
        for dim, cells in groupby(study.cells(), lambda cell: cell.dim):
            runs = dict(pool.map(partial(read, dim), study.run_readers))
            yield from pool.map(partial(trial, runs), cells)


def _speedup(ert: Floats) -> float:
    return float(ert[:, -1].min() / vbs_dyn(ert).cost)


def robustness_of(done: list[Trial]) -> pl.DataFrame:
    rows = []
    for trial in done:
        cell = trial.cell
        row: dict[str, Any] = {"function": cell.function, "dim": cell.dim}
        row["with_runs"] = int(cell.admissible[trial.places].sum())
        if cell.admissible.any():
            row["speedup"] = _speedup(cell.usable)
        if trial.results:
            result, ert = trial.results[1], cell.usable[trial.places]
            same_pair = (result.schedules.algorithms == vbs_dyn(ert)[:2]).all(1)
            row["low"], row["high"] = result.interval
            row |= {
                "held_out": result.median,
                "won": np.mean(result.ratio > 1 + TIE),
                "lost": np.mean(result.ratio < 1 - TIE),
                "undefined": result.undefined.mean(),
                "stability": same_pair.mean(),
                "speedup_with_runs": _speedup(ert),
            }
        rows.append(row)
    return frame(
        rows,
        "function dim speedup held_out low high won lost undefined stability with_runs speedup_with_runs",
    )


def robustness(study: Study, *, splits: int = SPLITS, seed: int = 0) -> pl.DataFrame:
    """The held-out speed-up beside the paper's, with an interval and the shares of splits won and lost.

    Held-out columns rest on the `with_runs` admissible algorithms that have runs, and are null with none.
    `stability` is the share of splits that choose the pair which wins on all runs.
    """
    return robustness_of(list(trials(study, most=1, splits=splits, seed=seed)))


def switches_of(done: list[Trial], most: int, switch_cost: float) -> pl.DataFrame:
    """`switches`, with each schedule also as the lists `members` and `splits` (where each leg ends)."""
    rows = []
    for trial in done:
        cell = trial.cell
        ert = cell.usable[None]
        for k, schedule in enumerate(best_schedules(ert, most, switch_cost=switch_cost)):
            row: dict[str, Any] = {"function": cell.function, "dim": cell.dim, "switches": k}
            if cell.admissible.any():
                legs = int(schedule.switches()[0]) + 1
                members = [cell.names[index] for index in schedule.algorithms[0, :legs]]
                ends = TARGETS[schedule.ends[0, :legs]].tolist()
                cost = float(cost_of(schedule, ert, switch_cost)[0])
                row |= {
                    "schedule": " → ".join(f"{name} to {end:.3g}" for name, end in zip(members, ends, strict=True)),
                    "ert": cost,
                    "speedup": ert[..., -1].min() / cost,
                    "held_out": trial.results[k].median if trial.results else None,
                    "members": members,
                    "splits": ends,
                }
            rows.append(row)
    return frame(rows, "function dim switches schedule ert speedup held_out members splits")


def switches(
    study: Study, *, most: int = MOST_SWITCHES, switch_cost: float = 0, splits: int = SPLITS, seed: int = 0
) -> pl.DataFrame:
    """The exact best schedule with at most k = 0 … `most` switches, each costing `switch_cost` evaluations.

    The speed-up flatters more with each switch, so every k has its held-out value beside it.
    """
    done = list(trials(study, most=most, switch_cost=switch_cost, splits=splits, seed=seed))
    return switches_of(done, most, switch_cost).drop("members", "splits")
