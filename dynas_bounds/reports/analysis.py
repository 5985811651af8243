"""The tables behind a report, each computed once and only when something asks for it."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from dynas_bounds import tables
from dynas_bounds.bounds.divisions import DIVISIONS
from dynas_bounds.bounds.shapley import SAMPLES
from dynas_bounds.data import counts
from dynas_bounds.data.cell import Cell
from dynas_bounds.data.errors import DynasError, UsageError
from dynas_bounds.data.study import Study
from dynas_bounds.tables import noise


@dataclass(frozen=True, eq=False)
class Analysis:
    study: Study
    most: int = noise.MOST_SWITCHES
    switch_cost: float = 0
    splits: int = DIVISIONS
    samples: int = SAMPLES
    seed: int = 0

    def __post_init__(self) -> None:
        # The tables check these too, but a report reaches some of them only after long work.
        counts.SWITCHES.check(self.most)
        counts.check_switch_cost(self.switch_cost)
        counts.SPLITS.check(self.splits)
        counts.SAMPLES.check(self.samples)
        counts.check_seed(self.seed)

    @property
    def dim(self) -> int:
        if len(self.study.dims) > 1:
            raise UsageError(f"This figure shows one dimension. Pass dim, one of {self.study.dims}.")
        return self.study.dims[0]

    @cached_property
    def functions(self) -> list[int]:
        return sorted({cell.function for cell in self.study.cells()})

    def solved_cell(self, function: int) -> Cell:
        for cell in self.study.cells():
            if (cell.function, cell.dim) == (function, self.dim) and cell.admissible.any():
                return cell
        raise DynasError(f"No algorithm is admissible on f{function} in {self.dim}-D.")

    @cached_property
    def bounds(self) -> pl.DataFrame:
        return tables.bounds(self.study)

    @cached_property
    def solved(self) -> pl.DataFrame:
        return self.bounds.drop_nulls("speedup")

    @cached_property
    def sbs(self) -> pl.DataFrame:
        return tables.sbs(self.study)

    @cached_property
    def improvement(self) -> pl.DataFrame:
        return tables.improvement(self.study)

    @cached_property
    def _trials(self) -> list[noise.Trial]:
        most = max(self.most, 1)  # The robustness table needs one switch.
        return noise.trials(self.study, most=most, switch_cost=self.switch_cost, splits=self.splits, seed=self.seed)

    @cached_property
    def robustness(self) -> pl.DataFrame:
        if self.switch_cost:  # It judges the paper's bound, in which a switch is free.
            return tables.robustness(self.study, splits=self.splits, seed=self.seed)
        return noise.robustness_of(self._trials)

    @cached_property
    def switches(self) -> pl.DataFrame:
        return noise.switches_of(self._trials, self.most, self.switch_cost)

    @cached_property
    def shapley(self) -> pl.DataFrame:
        return tables.shapley(self.study, samples=self.samples, seed=self.seed)

    @cached_property
    def portfolios(self) -> pl.DataFrame:
        return tables.portfolios(self.study)

    @cached_property
    def focus(self) -> pl.DataFrame:
        return tables.focus(self.study, splits=self.splits, seed=self.seed)
