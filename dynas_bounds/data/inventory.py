"""What the store holds: listing, finding and removing algorithms."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from dynas_bounds.data.errors import UsageError, suggest
from dynas_bounds.data.files import StrPath
from dynas_bounds.data.names import clean_name, matching, resolve
from dynas_bounds.data.store import STARTER_HOME, Algorithm, DamagedFileError, Store
from dynas_bounds.data.study import SOURCES
from dynas_bounds.data.wording import series

_SCHEMA = {
    **dict.fromkeys(["algorithm", "source"], pl.String),
    "year": pl.Int64,
    **dict.fromkeys(["data", "dims"], pl.String),
    **dict.fromkeys(["functions", "runs", "problems"], pl.Int64),
    **dict.fromkeys(["origin", "sha256"], pl.String),
}


def describe_algorithms(algorithms: Iterable[tuple[Algorithm, bool]]) -> pl.DataFrame:
    """One row for each pair of an algorithm and whether its runs are stored."""
    rows = []
    for algorithm, has_runs in algorithms:
        curves = algorithm.curves()
        rows.append(
            (
                algorithm.name,
                algorithm.source,
                algorithm.year,
                "runs" if has_runs else "ERT table",
                " ".join(map(str, np.unique(curves.dim))),
                len(np.unique(curves.function)),
                int(curves.runs.sum()),
                len(algorithm.problems),
                algorithm.origin,
                algorithm.sha256,
            )
        )
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")


def list_algorithms(home: StrPath | None = None) -> pl.DataFrame:
    """Every stored algorithm. A damaged file is listed too, under its file name, with `data` = damaged."""
    damaged: list[Path] = []
    entries = Store(home).each_entry(damaged=damaged)
    table = describe_algorithms((entry.summary, entry.has_runs) for entry in entries).sort("algorithm")
    broken = [{"algorithm": path.stem, "data": "damaged", "origin": str(path)} for path in damaged]
    return pl.concat([table, pl.DataFrame(broken, schema=_SCHEMA)])


def find_algorithm(name: str, *, home: StrPath | None = None, source: str | None = None) -> Algorithm:
    """The one algorithm that a name means. A stored one comes before a solver of the starter data."""
    if source not in (None, *SOURCES):
        raise UsageError(f"'{source}' is no source: {', '.join(SOURCES)}.")
    starters = [replace(e, summary=replace(e.summary, source="starter")) for e in Store(STARTER_HOME).entries()]
    known: list[str] = []
    for entries in (Store(home).entries(), starters):
        offered = [entry for entry in entries if source in (None, entry.summary.source)]
        names = [entry.name for entry in offered]
        matches = matching(name, names, loose=False)
        found = [entry for entry in offered if entry.name in matches]
        if len(set(matches)) > 1:
            raise UsageError(f"Give one algorithm, but '{name}' matches {', '.join(matches[:5])}.")
        if len(found) > 1:
            sources = series(sorted(entry.summary.source for entry in found))
            raise UsageError(f"{found[0].name} is in the sources {sources}. Say which with --source.")
        if found:
            return found[0].load()
        known += names
    raise UsageError(f"No algorithm matches '{name}'.{suggest(name, known)}")


def remove(names: str | Iterable[str], *, home: StrPath | None = None, source: str | None = None) -> list[str]:
    """Delete algorithms by exact name or wildcard pattern, and live experiments by id. Return their names.

    Nothing is deleted if a name matches nothing, or both a live solver and other data.
    """
    names = [names] if isinstance(names, str) else list(names)
    store, damaged = Store(home), list[Path]()
    paths: dict[str, list[Path]] = {}
    experiments = _experiments(store) if source in (None, "live") else {}
    for entry in store.each_entry(damaged=damaged):
        if source in (None, entry.summary.source):
            paths.setdefault(entry.name, []).append(entry.path)
            if entry.summary.source == "live":
                experiments[entry.summary.experiment()] = [entry.path]
    ids = sorted({name for name in names if name in experiments and name not in paths})
    names = [name for name in names if name not in ids]
    for path in damaged:
        known_as = [name for name in names if store.path_of(name).name == path.name]
        paths.setdefault(known_as[0] if known_as else path.stem, []).append(path)
    for name in names:
        # In any letter case, removing DE a second time would remove de.
        if "*" not in name and "?" not in name and clean_name(name) not in paths:
            raise UsageError(f"No algorithm matches '{name}'.{suggest(name, [*paths, *experiments])}")
    chosen = sorted(resolve(names, paths, loose=False))
    if shared := [name for name in chosen if len(paths[name]) > 1]:
        raise UsageError(f"{shared[0]} is both a live solver and other data. Say which with --source.")
    store.delete([paths[name][0] for name in chosen] + [path for id in ids for path in experiments[id]])
    return chosen + ids


def _experiments(store: Store) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    for file in store.result_files():
        with suppress(DamagedFileError):  # It must not keep anything else from being removed.
            files.setdefault(file.experiment(), []).append(file.path)
    return files
