"""What the study's focus algorithm adds to the bounds of the others, and whether that is more than noise."""

from itertools import chain

import numpy as np
import polars as pl

from dynas_bounds.bounds.divisions import DIVISIONS, Divisions
from dynas_bounds.bounds.flags import flags
from dynas_bounds.bounds.focus import ROLES, Role, held_out_gains, roles
from dynas_bounds.bounds.switching import NO_SWITCH
from dynas_bounds.data import counts
from dynas_bounds.data.cell import Cell
from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.run_readers import HeldRuns
from dynas_bounds.data.runs import TARGETS
from dynas_bounds.data.study import Study
from dynas_bounds.data.wording import series
from dynas_bounds.tables.data import why_inadmissible
from dynas_bounds.tables.frames import Row, frame, with_problems
from dynas_bounds.tables.trials import entrants, map_cells

NO_PARTNER = "no other algorithm can be its partner"


def _not_admissible(cell: Cell, own: int) -> str:
    """Why the algorithm is not admissible, and the options that would make it so."""
    runs, successes = int(cell.runs[own]), max(int(cell.successes[own, -1]), 1)
    options = []
    if runs < cell.rules.min_runs:
        options.append(f"--min-runs {runs}")
    if not np.isfinite(cell.ert[own, -1]):
        options.append("a --target that it reaches")
    elif successes < cell.rules.min_successes:
        options.append(f"--min-successes {successes}")
    return f"not admissible: {why_inadmissible(cell, own)}; pass {series(options)}"


def _on_all_runs(cell: Cell, own: int, role: str, found: Role) -> Row:
    without, (a1, a2, split, cost) = found.others.cost, found.own
    row: Row = {"function": cell.function, "dim": cell.dim, "role": role, "ert_without": without, "ert_with": cost}
    if cost == np.inf:
        could = cell.reached[own].any() if role == "starter" else cell.admissible[own]
        return row | {"reason": NO_PARTNER if could else _not_admissible(cell, own)}
    if split != NO_SWITCH:
        row |= {"partner": cell.names[a2 if a1 == own else a1], "split": TARGETS[split]}
    return row | {"gain": found.gain, "flags": " ".join(flags(cell, found.own))}


def focus(study: Study, *, splits: int = DIVISIONS, seed: int = 0) -> pl.DataFrame:
    """The study's focus algorithm against the bounds of all the others: alone, as starter and as finisher.

    `gain` is the others' bound over the cost with it in that role. It is infinite where no other algorithm solves
    the cell, and null where the algorithm cannot take the role. Noise alone often lifts it above 1, so `held_out` is
    the gain on runs that did not make the choice, and `low` and `high` are its 95% interval, corrected for the
    number of cells. A gain is `clear` where `low` is above 1. `reason` says why a value is missing.
    """
    name = study.focus
    if name is None:
        raise UsageError("Name an algorithm with --focus.")
    counts.SPLITS.check(splits)
    counts.check_seed(seed)
    cells = sum(name in cell.names for cell in study.cells())

    def rows_of(runs: HeldRuns, cell: Cell) -> list[Row]:
        if name not in cell.names:
            return []
        own = cell.names.index(name)
        taking_part, their_runs = entrants(cell, runs, cell.rules.with_explorers())
        found = roles(cell, own)
        rows = {role: _on_all_runs(cell, own, role, found[role]) for role in ROLES}
        for role, row in rows.items():
            row.setdefault("reason", taking_part.obstacle(found[role].algorithms))
        testable = {role: found[role] for role in ROLES if rows[role]["reason"] is None}
        if testable and their_runs:
            divided = Divisions(their_runs, cell.rules, splits, (seed, cell.function, cell.dim))
            for role, gain in held_out_gains(divided, taking_part.places, own, testable, cells).items():
                rows[role] |= gain._asdict()
        return list(rows.values())

    columns = "function dim role partner split ert_without ert_with gain flags held_out low high reason"
    table = frame(list(chain.from_iterable(map_cells(study, rows_of))), columns)
    clear = (pl.col("low") > 1).fill_null(False).alias("clear")
    return with_problems(table.select(pl.exclude("reason"), clear, "reason"), study.suite)
