"""The stored result tables of live experiments. Reading them needs none of the `live` extra."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from dynas_bounds.data.store import Store, read_frame, write_frame


class Result(NamedTuple):
    """One dimension's table, with the settings and library versions that gave it."""

    table: pl.DataFrame
    settings: dict[str, Any]


def save_result(
    home: Path | None,
    kind: str,
    table: pl.DataFrame,
    settings: Mapping[str, Any],
    *,
    keys: Sequence[str] = (),
) -> None:
    """Store a table that has a `dim` column, as the latest result of its kind in each of its dimensions.

    With `keys`, stored rows that differ in those columns are kept, if they came from the same settings.
    """
    for (dim,), rows in table.group_by("dim"):
        old = load_results(home, kind, [dim]).get(dim) if keys else None
        if old is not None and old.settings == settings:
            kept = old.table.join(rows, on=keys, how="anti", nulls_equal=True)
            rows = pl.concat([kept, rows]).sort(keys[0], maintain_order=True)
        path = _path(home, kind, dim)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_frame(path, rows, {"settings": dict(settings)})


def load_results(home: Path | None, kind: str, dims: Sequence[int]) -> dict[int, Result]:
    """The latest result of this kind in each of these dimensions that has one."""
    paths = {dim: _path(home, kind, dim) for dim in sorted(dims)}
    stored = {dim: read_frame(path) for dim, path in paths.items() if path.exists()}
    return {dim: Result(table, meta["settings"]) for dim, (table, meta) in stored.items()}


def _path(home: Path | None, kind: str, dim: int) -> Path:
    return Store(home).home / "live" / "results" / f"{kind}-{dim}d.parquet"
