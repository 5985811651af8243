"""ERT tables: checking that their values make sense, and laying them on the grid."""

import unicodedata
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from dynas_bounds.archive import limits
from dynas_bounds.archive.index import other_suite
from dynas_bounds.archive.table_file import read_rows
from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.names import clean_name
from dynas_bounds.data.runs import TARGETS, Curves, Problem, snap_to_grid
from dynas_bounds.data.store import Algorithm
from dynas_bounds.data.suite import BBOB

TABLE_SUFFIXES = (".csv.gz", ".tsv.gz", ".txt.gz", ".csv", ".tsv", ".txt", ".parquet")

_CELL = ["algorithm", "dim", "function"]
_PLACE = ["dim", "function", "step"]


def _require(table: pl.DataFrame, column: str, holds: pl.Expr, rule: str) -> None:
    wrong = table.filter(~holds.fill_null(False))
    if len(wrong):
        line, value = wrong.sort("line").select("line", column).row(0)
        found = "is empty" if value is None else f"is {value:g}" if isinstance(value, float) else f"is '{value}'"
        subject = "number of successes" if column == "successes" else column
        raise DynasError(f"Line {line}: the {subject} {found}, but {rule}.")


def _whole(name: str, low: float, high: float | pl.Expr) -> pl.Expr:
    return pl.col(name).is_between(low, high) & (pl.col(name) % 1 == 0)


def _check_suite(table: pl.DataFrame) -> None:
    declared = table.select("line", "suite").drop_nulls().unique("suite", keep="first", maintain_order=True)
    for line, suite in declared.iter_rows():
        if reason := other_suite(clean_name(suite)):
            raise DynasError(f"Line {line}: the suite column declares {reason}.")


def _with_all_runs(table: pl.DataFrame) -> pl.DataFrame:
    """IOHanalyzer's summary counts only the successes as `runs`, and gives their share as `ps`."""
    runs, share = pl.col("runs"), pl.col("ps")
    is_summary = share.is_not_null() & pl.col("successes").is_null()
    # Any other column of that name, such as a population size, is ignored.
    if not table.select(is_summary.any() & share.is_between(0, 1).all()).item():
        return table
    # The share may be rounded, so the largest one tells the number of runs best.
    of_cell = (runs / share).filter(share == share.max(), share > 0).first().round().over(_CELL)
    table = table.with_columns(all_runs=of_cell)
    # A cell without any success does not tell it; it has as many runs as the algorithm's other cells, if they agree.
    all_runs = pl.col("all_runs")
    table = table.with_columns(
        all_runs.fill_null(pl.when(all_runs.min() == all_runs.max()).then(all_runs.max()).over("algorithm"))
    )
    _require(table, "ps", ~is_summary | all_runs.is_not_null(), "then runs / ps cannot tell the number of runs")
    agrees = (runs / all_runs - share).abs() < 0.0051
    _require(table, "ps", ~is_summary | agrees, "runs / ps must give one number of runs, as in IOHanalyzer's summary")
    return table.with_columns(
        successes=pl.when(is_summary).then(runs).otherwise("successes"),
        runs=pl.when(is_summary).then(all_runs).otherwise(runs),
    )


def _names_alike(table: pl.DataFrame, file: str) -> dict[str, list[Problem]]:
    """Names that differ only as typing errors do are two algorithms only if they give one target different ERTs."""
    spellings = defaultdict(list)
    for name, line in table.group_by("algorithm").agg(pl.col("line").min()).sort("line").iter_rows():
        spellings[unicodedata.normalize("NFKC", name).casefold().rstrip(".")].append((name, line))
    names = [name for same in spellings.values() if len(same) > 1 for name, _ in same]
    rows = table.filter(pl.col("algorithm").is_in(names)).partition_by("algorithm", as_dict=True)
    problems = defaultdict(list)
    for (first, _), *others in spellings.values():
        for name, line in others:
            one, other = (rows[each,].unique(_PLACE) for each in (first, name))
            both = one.join(other, on=_PLACE)
            alike = f"the names '{first}' and '{name}' differ only in letter case, width or a final dot"
            if (both["ert"] == both["ert_right"]).all():
                raise DynasError(f"Line {line}: {alike}. Spell one algorithm alike, or give two distinct names.")
            problems[name].append(Problem(file, line, f"{alike}; their ERTs differ, so they are two algorithms"))
    return problems


def _checked_rows(table: pl.DataFrame) -> pl.DataFrame:
    ert, successes, year = pl.col("ert"), pl.col("successes"), pl.col("year")
    names = table["algorithm"].drop_nulls().unique()
    limits.ALGORITHMS.check(len(names), "It")
    table = table.with_columns(
        pl.col("algorithm").replace(names, [clean_name(name) or None for name in names]),
        step=snap_to_grid(table["target"].to_numpy()),
    )
    for column, holds, rule in [
        ("algorithm", pl.col("algorithm").is_not_null(), "every row needs one"),
        ("function", _whole("function", 1, len(BBOB.functions)), f"bbob has the functions 1 to {len(BBOB.functions)}"),
        ("dim", _whole("dim", 1, limits.MAX_DIM), "it must be a whole number from 1"),
        ("runs", _whole("runs", 1, 1e9), "it must be a whole number from 1"),
        (
            "target",
            pl.col("step") >= 0,
            "targets are precisions on the grid 100, 63.0957, 39.8107, … 1e-8, not logarithms, and need six "
            "digits (a spreadsheet saves only the digits that it shows)",
        ),
        ("ert", ert.is_null() | (ert >= 1), "an ERT is a number of evaluations from 1, or inf"),
        (
            "successes",
            successes.is_null() | _whole("successes", 0, pl.col("runs")),
            "it must lie between 0 and runs",
        ),
        (
            "successes",
            ((successes == 0) == ert.is_infinite()).fill_null(True),
            "ERT is inf exactly with none",
        ),
        ("year", year.is_null() | _whole("year", 1000, 9999), "it must have four digits"),
    ]:
        _require(table, column, holds, rule)
    return table


def _checked_curves(table: pl.DataFrame) -> pl.DataFrame:
    """The rows in the order of the grid, with `first` marking each cell's first."""
    table = table.sort([*_CELL, "step", "line"])
    first = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in _CELL)
    table = table.with_columns(first=first)
    first, ert, year = pl.col("first"), pl.col("ert"), pl.col("year")
    easier = pl.col("successes").forward_fill().shift().over(first.cum_sum())
    if table["successes"].is_null().all():
        easier = pl.lit(None)
    repeated = ~first & (pl.col("step").diff() == 0)
    for column, holds, rule in [
        ("ert", ~repeated | (ert == ert.shift()), "another row gives this target another ERT"),
        ("ert", first | (ert >= ert.shift()), "an easier target has a higher ERT, which no runs can give"),
        (
            "successes",
            ~repeated | (pl.col("successes") == easier).fill_null(True),
            "another row of this target differs",
        ),
        (
            "successes",
            (pl.col("successes") <= easier).fill_null(True),
            "an easier target has fewer successes, which no runs can give",
        ),
        ("runs", first | (pl.col("runs").diff() == 0), "other rows of this function and dimension differ"),
        (
            "year",
            year.is_null() | (year == year.max().over("algorithm")),
            "other rows of the algorithm differ",
        ),
    ]:
        _require(table, column, holds, rule)
    return table


def read_ert_table(path: Path) -> list[Algorithm]:
    """Each algorithm of a table. Targets that it does not list stay gaps; nothing is interpolated."""
    rows = read_rows(path)
    _check_suite(rows)
    rows = _checked_rows(_with_all_runs(rows).drop("ps", "suite"))
    # With no success, an empty ERT can only mean that it is infinite.
    rows = rows.with_columns(pl.col("ert").fill_null(pl.when(pl.col("successes") == 0).then(np.inf)))
    blanks = rows.filter(pl.col("ert").is_null()).group_by("algorithm").agg(pl.col("line").min(), pl.len())
    problems = _names_alike(rows, path.name)
    for name, line, count in blanks.rows():
        reason = f"{count} rows of {name} have no ERT and were skipped; write inf for unreached"
        problems[name].append(Problem(path.name, line, reason))
    table = _checked_curves(rows.drop_nulls("ert"))
    if table.is_empty():
        raise DynasError("It has a header, but no row with an ERT.")
    cells = table.filter("first")
    limits.TABLE_CELLS.check(len(cells), "It")
    place = table["first"].cum_sum().to_numpy() - 1, table["step"].to_numpy()
    ert, successes = np.full((len(cells), len(TARGETS)), np.nan), np.full((len(cells), len(TARGETS)), -1)
    ert[place], successes[place] = table["ert"].to_numpy(), table["successes"].fill_null(-1).to_numpy()
    function, dim, runs = (cells[name].cast(pl.Int64).to_numpy() for name in ("function", "dim", "runs"))
    curves = Curves(function, dim, runs, ert, successes)
    years = dict(table.group_by("algorithm").agg(pl.col("year").max().cast(pl.Int64)).rows())
    for name in problems.keys() - years.keys():  # It has no ERT at all, so another must tell of it.
        problems[cells["algorithm"][0]] += problems.pop(name)
    algorithms, start = [], 0
    for count, name in cells["algorithm"].rle().struct.unnest().rows():
        data, start = curves[start : start + count], start + count
        algorithms.append(
            Algorithm(name=name, source="own", data=data, year=years[name], problems=problems.get(name, ()))
        )
    return algorithms
