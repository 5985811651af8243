"""The tables that score on held-out runs: robustness, and schedules with several switches."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from dynas_bounds.bounds.divisions import DIVISIONS
from dynas_bounds.bounds.robustness import HeldOut, held_out
from dynas_bounds.bounds.schedules import best_schedules, cost_of
from dynas_bounds.bounds.switching import TIE, first_best, vbs_dyn
from dynas_bounds.data import counts
from dynas_bounds.data.cell import Cell
from dynas_bounds.data.run_readers import HeldRuns
from dynas_bounds.data.runs import TARGETS, Floats
from dynas_bounds.data.study import Study
from dynas_bounds.data.wording import count
from dynas_bounds.tables.frames import frame, with_problems
from dynas_bounds.tables.trials import Entrants, entrants, map_cells

MOST_SWITCHES = 3
NONE_ADMISSIBLE = "no algorithm is admissible"


@dataclass(frozen=True)
class Trial:
    """A cell, the algorithms whose runs were divided, and their results for each number of switches, if any."""

    cell: Cell
    entrants: Entrants
    results: list[HeldOut]

    def obstacle(self, schedule: Iterable[int]) -> str | None:
        """Why the results do not describe the speed-up of these algorithms over VBS_static, or None."""
        static = int(first_best(self.cell.usable[:, -1]))
        return self.entrants.obstacle([static, *schedule])


def without_runs_note(study: Study) -> str:
    """What to tell a reader where some algorithms are known only from an ERT table."""
    missing = len(study.names) - len(study.run_readers)
    if not study.run_readers:
        return "These algorithms are known only from ERT tables. They have no runs, so there is no held-out value."
    if missing:
        return (
            f"Held-out values leave out {count(missing, 'algorithm')} known only from an ERT table, "
            f"and rest on the {len(study.run_readers)} with runs. A bound that needs one of the former has none."
        )
    return ""


def trials(study: Study, *, most: int, switch_cost: float = 0, splits: int = DIVISIONS, seed: int = 0) -> list[Trial]:
    counts.SWITCHES.check(most)
    counts.check_switch_cost(switch_cost)
    counts.SPLITS.check(splits)
    counts.check_seed(seed)

    def trial(runs: HeldRuns, cell: Cell) -> Trial:
        taking_part, their_runs = entrants(cell, runs, cell.rules)
        if their_runs is None or len(taking_part.places) < 2 or not cell.admissible[taking_part.places].any():
            return Trial(cell, taking_part, [])
        key = (seed, cell.function, cell.dim)
        results = held_out(their_runs, cell.rules, most=most, switch_cost=switch_cost, divisions=splits, seed=key)
        return Trial(cell, taking_part, results)

    return list(map_cells(study, trial))


def _speedup(ert: Floats) -> float:
    return float(ert[:, -1].min() / vbs_dyn(ert).cost)


def _robustness(trial: Trial) -> dict[str, Any]:
    cell, places = trial.cell, trial.entrants.places
    row: dict[str, Any] = {"function": cell.function, "dim": cell.dim, "with_runs": int(cell.admissible[places].sum())}
    if not cell.admissible.any():
        return row | {"reason": NONE_ADMISSIBLE}
    row |= {"speedup": _speedup(cell.usable), "reason": trial.obstacle(vbs_dyn(cell.usable)[:2])}
    if not trial.results:
        return row
    result, ert = trial.results[1], cell.usable[places]
    row |= {"speedup_with_runs": _speedup(ert), "held_out_with_runs": result.median}
    if row["reason"]:
        return row
    row["low"], row["high"] = result.interval
    return row | {
        "held_out": result.median,
        "won": np.mean(result.ratio > 1 + TIE),
        "lost": np.mean(result.ratio < 1 - TIE),
        "undefined": result.undefined.mean(),
        "stability": (result.pair == vbs_dyn(ert)[:2]).all(1).mean(),
    }


def robustness_of(study: Study, done: list[Trial]) -> pl.DataFrame:
    columns = (
        "function dim speedup held_out low high won lost undefined stability "
        "with_runs speedup_with_runs held_out_with_runs reason"
    )
    return with_problems(frame([_robustness(trial) for trial in done], columns), study.suite)


def robustness(study: Study, *, splits: int = DIVISIONS, seed: int = 0) -> pl.DataFrame:
    """The held-out speed-up beside the paper's, with an interval and the shares of divisions won and lost.

    `stability` is the share of divisions that choose the pair which wins on all runs. These columns are null, with a
    `reason`, where the paper's speed-up rests on an algorithm whose runs cannot be divided. The `with_runs` columns
    describe just the admissible algorithms whose runs can.
    """
    return robustness_of(study, trials(study, most=1, splits=splits, seed=seed))


def switches_of(study: Study, done: list[Trial], most: int, switch_cost: float) -> pl.DataFrame:
    """`switches`, with each schedule also as the lists `members` and `splits` (where each leg ends)."""
    rows = []
    for trial in done:
        cell = trial.cell
        ert = cell.usable[None]
        for k, schedule in enumerate(best_schedules(ert, most, switch_cost=switch_cost)):
            row = {"function": cell.function, "dim": cell.dim, "switches": k, "reason": NONE_ADMISSIBLE}
            if cell.admissible.any():
                legs = int(schedule.switches()[0]) + 1
                members = [cell.names[index] for index in schedule.algorithms[0, :legs]]
                ends = TARGETS[schedule.ends[0, :legs]].tolist()
                cost = float(cost_of(schedule, ert, switch_cost)[0])
                reason = trial.obstacle(schedule.algorithms[0].tolist())
                row |= {
                    "schedule": " → ".join(f"{name} to {end:.3g}" for name, end in zip(members, ends, strict=True)),
                    "ert": cost,
                    "speedup": ert[..., -1].min() / cost,
                    "held_out": None if reason else trial.results[k].median,
                    "reason": reason,
                    "members": members,
                    "splits": ends,
                }
            rows.append(row)
    columns = "function dim switches schedule ert speedup held_out reason members splits"
    return with_problems(frame(rows, columns), study.suite)


def switches(
    study: Study, *, most: int = MOST_SWITCHES, switch_cost: float = 0, splits: int = DIVISIONS, seed: int = 0
) -> pl.DataFrame:
    """The exact best schedule with at most k = 0 … `most` switches, each costing `switch_cost` evaluations.

    The speed-up flatters more with each switch, so every k has its held-out value beside it, or the `reason` why not.
    """
    done = trials(study, most=most, switch_cost=switch_cost, splits=splits, seed=seed)
    return switches_of(study, done, most, switch_cost).drop("members", "splits")
