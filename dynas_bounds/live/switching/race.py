"""Choosing a switch by real runs on the training instances, by successive halving."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from dynas_bounds.data.ert import ert_curves, per_success
from dynas_bounds.data.runs import Runs
from dynas_bounds.live.provenance import NamedSolver
from dynas_bounds.live.record import Cell
from dynas_bounds.live.switching.candidates import CellRecords, Wanted, candidates, variants
from dynas_bounds.live.switching.switch import ON_STALL, Switch

KEEP_ONE_IN = 3
RUNS_A_CANDIDATE = 12
"""What halving costs for each candidate that enters, in runs as long as the static solver's."""

# Multiples of the static ERT: where a run is cut off, a candidate dropped, and a winner still refined.
CUT_OFF = 10
HOPELESS = 2.5
PROMISING = 1.2


@dataclass(frozen=True)
class RaceTask:
    """The search in one cell for one trigger. Its result is the winner, or no row if no switch pays.

    `records` follow from the cell, the solvers and `instances`, and `baseline` from those and
    `training_runs`.
    """

    cell: Cell
    solvers: tuple[NamedSolver, ...]
    instances: int
    trigger: str
    wanted: Wanted
    search: bool
    max_candidates: int
    affordable_runs: int
    training_runs: int
    records: CellRecords = field(repr=False, compare=False)
    baseline: Runs = field(repr=False, compare=False)

    def run(self) -> pl.DataFrame:
        winner = self._winner()
        rows = [] if winner is None else [(winner.a1.name, winner.a2.name, winner.split, winner.on_stall)]
        schema = {"a1": pl.String, "a2": pl.String, "split": pl.Float64, "on_stall": pl.String}
        return pl.DataFrame(rows, schema, orient="row")

    def _winner(self) -> Switch | None:
        # Beyond this, more runs on a cheap function would change few winners.
        affordable = min(self.affordable_runs, 2 * RUNS_A_CANDIDATE * self.max_candidates)
        entrants = min(max(affordable // RUNS_A_CANDIDATE, 3), self.max_candidates) if self.search else 1
        field = candidates(self.records, self.solvers, self.trigger, self.wanted)[:entrants]
        if not field:
            return None
        # A pair that was asked for is scored however bad it is.
        must_run = self.wanted.names_a_pair
        static_ert = float(ert_curves(self.baseline).ert[0, -1])
        # Enough runs to expect two successes, or the first round would choose by luck.
        first_runs = math.ceil(2 * len(self.baseline) / max(int(np.count_nonzero(self.baseline.hits[:, -1])), 1))
        race = _Race(self.cell, math.inf if must_run else static_ert, max(first_runs, 3), self.training_runs)

        winner = race.halve(field, affordable * 2 // 3)
        if winner is not None and (must_run or race.cost(winner) < PROMISING * static_ert):
            near = variants(winner, self.wanted, move_split=self.search)
            count = max(affordable // (2 * RUNS_A_CANDIDATE), len(ON_STALL) if must_run else 1)
            winner = race.halve(near[:count], affordable // 3)
        if winner is None or must_run:
            return winner
        return winner if race.extend(winner, self.training_runs) and race.cost(winner) < static_ert else None


class _Race:
    """The training runs of each candidate so far. The n-th run of every candidate is on instance n."""

    def __init__(self, cell: Cell, static_ert: float, first_runs: int, max_runs: int) -> None:
        self._cell = cell
        self._static_ert = static_ert
        self._first_runs = first_runs
        self._max_runs = max_runs
        self._hits: dict[Switch, list[int]] = {}

    def halve(self, field: Sequence[Switch], affordable_runs: int) -> Switch | None:
        """The best of the field, if any is not hopeless. On ties the earlier one stays."""
        rounds = math.ceil(math.log(len(field), KEEP_ONE_IN))
        runs = 0
        while len(field) > 1:
            runs = min(runs + max(affordable_runs // (rounds * len(field)), self._first_runs), self._max_runs)
            costs = {switch: self.cost(switch, runs) for switch in field if self.extend(switch, runs)}
            field = sorted(costs, key=costs.__getitem__)[: math.ceil(len(field) / KEEP_ONE_IN)]
        return field[0] if field else None

    def extend(self, switch: Switch, runs: int) -> bool:
        """Run the switch until it has this many runs. False, and sooner, if it is hopeless."""
        hits = self._hits.setdefault(switch, [])
        cut_off = int(min(CUT_OFF * self._static_ert, self._cell.budget))
        while self._spent(hits) <= HOPELESS * self._static_ert * max(runs, len(hits)):
            if len(hits) >= runs:
                return True
            hits.append(int(self._cell.run(switch, [len(hits) + 1], cut_off=cut_off).hits[0, -1]))
        return False

    def cost(self, switch: Switch, runs: int | None = None) -> float:
        """The ERT of its first runs, or of all."""
        hits = self._hits.get(switch, [])[:runs]
        return float(per_success(np.array(self._spent(hits)), np.array(np.count_nonzero(hits))))

    def _spent(self, hits: list[int]) -> int:
        # A run that was cut off is charged the whole budget: it may have been trapped for good.
        return sum(hit or self._cell.budget for hit in hits)
