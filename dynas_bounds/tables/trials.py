"""What the tables that need runs share: reading them, whose can be divided in a cell, and why a value is missing."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np

from dynas_bounds.bounds.divisions import needed_successes
from dynas_bounds.data.cell import Cell, Rules
from dynas_bounds.data.entries import Entry
from dynas_bounds.data.run_readers import HeldRuns
from dynas_bounds.data.runs import PooledRuns, Runs
from dynas_bounds.data.study import Study
from dynas_bounds.data.threads import cores

NO_RUNS = "the bound rests on an algorithm that is known only from an ERT table"
ONE_INSTANCE = "the bound rests on an algorithm that ran only one instance, so none can be held out"
NO_CHOICE = "there is no second algorithm whose runs can be divided and that gets far enough"


@dataclass(frozen=True)
class Entrants:
    """The algorithms that take part in a cell's held-out values, by their places in the cell.

    `one_instance` holds the places of those that would, had they run a second instance.
    """

    places: list[int]
    one_instance: list[int]

    def obstacle(self, algorithms: Iterable[int]) -> str | None:
        """Why no held-out value describes a bound that rests on these algorithms, or None."""
        if absent := set(algorithms).difference(self.places):
            return ONE_INSTANCE if absent.issubset(self.one_instance) else NO_RUNS
        return NO_CHOICE if len(self.places) < 2 else None


def _by_run_if_one_problem(cell: Cell, runs: PooledRuns) -> PooledRuns:
    """A user's problem without variants has no luck of the instance, so there each run stands in for an instance."""
    if cell.suite.is_coco or (runs.instance != runs.instance[0]).any():
        return runs
    return replace(runs, instance=np.arange(len(runs)) - runs.owner.searchsorted(runs.owner))


def entrants(cell: Cell, held: HeldRuns, rules: Rules) -> tuple[Entrants, PooledRuns | None]:
    """Who takes part under `rules`, and their runs in the cell."""
    # An algorithm without the successes for any choice can never be chosen, so it is pruned.
    successes = cell.successes[:, -1 if rules.starters == "reached-final" else 0]
    runs = held.on_function(cell.function, cell.members[cell.enough_runs & (successes >= needed_successes(rules))])
    if runs is None:
        return Entrants([], []), None
    runs = _by_run_if_one_problem(cell, runs)
    starts = runs.owner_starts()
    places = cell.members.searchsorted(runs.owner[starts])
    several = np.minimum.reduceat(runs.instance, starts) < np.maximum.reduceat(runs.instance, starts)
    if not several.all():
        runs = runs[several.repeat(np.diff(starts, append=len(runs)))]
    return Entrants(places[several].tolist(), places[~several].tolist()), runs


def _on_functions(study: Study, runs: Runs) -> Runs:
    wanted = (runs.function[:, None] == study.functions).any(1)
    return runs if wanted.all() else runs[wanted]


def runs_in(study: Study, name: str, dim: int, *, timed: bool = False) -> Runs | None:
    """An algorithm's runs on the study's functions, sorted by cell. None if it is known only from an ERT table.

    With `timed`, they are `TimedRuns` if their `.tdat` rows are stored.
    """
    if (read := study.run_readers.get(name)) is None:
        return None
    runs = read.timed_runs(dim) if timed and isinstance(read, Entry) else read(dim)
    return _on_functions(study, runs.sorted_by_cell())


def map_runs[Result](study: Study, work: Callable[[str, int, Runs], Result]) -> Iterator[Result]:
    """`work` on each algorithm's name, a dimension and its runs there, by dimension and then name."""
    for dim in study.dims:
        for name, runs in study.each_runs(dim):
            if own := _on_functions(study, runs):
                yield work(name, dim, own)


def map_cells[Result](study: Study, work: Callable[[HeldRuns, Cell], Result]) -> Iterator[Result]:
    """`work` on each cell, with every algorithm's runs in that dimension. One dimension is in memory at a time."""
    for dim, cells in groupby(study.cells(), lambda cell: cell.dim):
        with study.holding_runs(dim) as runs, ThreadPoolExecutor(cores()) as pool:
            yield from pool.map(partial(work, runs), cells)
