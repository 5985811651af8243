"""`live show`: the stored results of one kind of experiment. This needs none of the `live` extra."""

from collections.abc import Collection, Mapping

import polars as pl

from dynas_bounds import tables
from dynas_bounds.data.errors import UsageError, suggest
from dynas_bounds.data.files import StrPath
from dynas_bounds.data.runs import TARGETS, Curves, Runs
from dynas_bounds.data.store import Store
from dynas_bounds.data.study import Study
from dynas_bounds.live.results import StoredExperiment, load_experiments
from dynas_bounds.live.selection.scoring import stored_selection
from dynas_bounds.live.wins import switch_table

KINDS = ("record", "switch", "select", "compare")


def final_erts(records: Mapping[str, Runs | Curves]) -> pl.DataFrame:
    """Each solver's ERT and successes at the final target, one row a solver and cell."""
    return tables.ert(Study.of(records)).filter(target=TARGETS[-1]).drop("year")


def stored_results(
    kind: str, *, dims: Collection[int] = (), experiment: str | None = None, home: StrPath | None = None
) -> pl.DataFrame:
    """Every stored row of `record`, `switch`, `select` or `compare`, with the id of its `experiment`."""
    if kind not in KINDS:
        raise UsageError(f"'{kind}' is no kind of experiment: {', '.join(KINDS)}.{suggest(kind, KINDS)}")
    store = Store(home)
    if kind == "record":
        live = [entry.summary for entry in store.entries() if entry.summary.source == "live"]
        found = [(each.experiment(), final_erts({each.name: each.data})) for each in live]
    else:
        stored = [(each.id, _table(kind, each)) for each in load_experiments(store, kind)]
        found = [(id, table) for id, table in stored if table is not None]
    ids = [id for id, _ in found]
    if experiment not in (None, *ids):
        raise UsageError(f"No stored experiment is called '{experiment}'.{suggest(str(experiment), ids)}")
    parts = [table.with_columns(experiment=pl.lit(id)) for id, table in found if experiment in (None, id)]
    rows = pl.concat(parts, how="diagonal") if parts else pl.DataFrame(schema={"dim": int, "experiment": str})
    return rows.filter(pl.col("dim").is_in(list(dims)) if dims else True).select(pl.exclude("experiment"), "experiment")


def _table(kind: str, experiment: StoredExperiment) -> pl.DataFrame | None:
    if kind == "select":
        selection = stored_selection(experiment)
        return None if selection is None else selection.summary()
    return switch_table(experiment) if kind == "switch" else experiment.tables[kind]
