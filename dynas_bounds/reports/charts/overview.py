"""Heatmaps over function × dimension (Figs. 1, 2 and 4 of the bounds paper)."""

from collections.abc import Callable

import polars as pl

from dynas_bounds.bounds.flags import FLAG_WORDS
from dynas_bounds.data.wording import count
from dynas_bounds.reports.analysis import Analysis
from dynas_bounds.reports.charts.heatmap import GAIN, Scale, Tile, by_function, heatmap
from dynas_bounds.reports.parts import Chart, Spec
from dynas_bounds.reports.style import GAINS, cell_title, figure_text, link, plain, pretty
from dynas_bounds.tables.frames import Row
from dynas_bounds.tables.sentences import sbs_names


def _grid(
    analysis: Analysis, table: pl.DataFrame, column: str, scale: Scale, describe: Callable[[Row], str]
) -> tuple[list[Spec], Spec]:
    dims, rows = (
        analysis.study.dims,
        {(row["function"], row["dim"]): row for row in table.iter_rows(named=True)},
    )
    tiles = []
    for y, dim in enumerate(dims):
        for x, function in enumerate(analysis.functions):
            row = rows.get((function, dim), {})
            hover = f"<b>{cell_title(analysis.study.suite, function, dim)}</b><br>{describe(row) if row else 'No data'}"
            text = figure_text(row.get(column)) + "*" * bool(row.get("flags"))
            tiles.append(Tile(x, y, row.get(column), hover, link(function, dim), text))
    layout = by_function(analysis.study.suite, analysis.functions, [f"{dim}-D" for dim in dims])
    return heatmap(tiles, len(analysis.functions), len(dims), scale), layout


def _describe_bound(row: Row) -> str:
    if row["speedup"] is None:
        return "No admissible algorithm"
    static = f"Best alone: {plain(row['vbs_static'])}, ERT {pretty(row['ert_static'])}"
    if row["split"] is None:
        return f"No switch gains<br>{static}"
    switch = f"{plain(row['a1'])} to {pretty(row['split'])}, then {plain(row['a2'])}: T {pretty(row['ert_dyn'])}"
    warnings = [f"* {FLAG_WORDS[flag]}" for flag in row["flags"].split()]
    return "<br>".join([f"Speed-up {pretty(row['speedup'])}", static, switch, *warnings])


def speedup(analysis: Analysis) -> Chart:
    return Chart(
        "What one switch could gain",
        "The ERT of VBS_static over the T of VBS_dyn; white is no gain. An asterisk marks a flagged cell, and "
        "grey one with no admissible algorithm.",
        *_grid(analysis, analysis.bounds, "speedup", GAIN, _describe_bound),
        analysis.bounds.select("function", "dim", "ert_static", "ert_dyn", "speedup", "flags"),
    )


def sbs_ratio(analysis: Analysis) -> Chart:
    def describe(row: Row) -> str:
        if row["status"] != "solved":
            return f"{plain(row['sbs'] or 'No SBS')}: {row['status']}"
        return f"{plain(row['sbs'])}: ERT {pretty(row['ert_sbs'])}, {pretty(row['ratio'])} times the best"

    scale = Scale(GAINS, 1, 1000, [1, 10, 100, 1000], "SBS / VBS_static")
    traces, layout = _grid(analysis, analysis.sbs, "ratio", scale, describe)
    names = sbs_names(analysis.sbs)
    return Chart(
        "What choosing per function gains",
        "The ERT of the single best solver over that of VBS_static. ∞ is a function that the SBS does not solve; "
        f"grey is one that nothing solves, or on which the SBS has no data. {f'The SBS is {names}.' if names else ''}",
        traces,
        layout,
        analysis.sbs,
    )


def admissible(analysis: Analysis) -> Chart:
    rules, table = analysis.study.rules, analysis.bounds.select("function", "dim", "algorithms")
    most = max(1, *table["algorithms"])
    scale = Scale(GAINS, 0, most, sorted({0, most // 2, most}), "algorithms", logarithmic=False)
    return Chart(
        "How many algorithms each bound rests on",
        f"Algorithms with at least {count(rules.min_runs, 'run')}, of which {rules.min_successes} or more reached "
        f"{pretty(rules.target)}. Grey is a cell without data.",
        *_grid(analysis, table, "algorithms", scale, lambda row: count(row["algorithms"], "admissible algorithm")),
        table,
    )


def charts(analysis: Analysis) -> list[Chart]:
    """Those that say something: one cell needs no overview, and one function leaves nothing to choose per function."""
    if len(analysis.bounds) == 1:
        return []
    if len(analysis.functions) == 1:
        return [speedup(analysis), admissible(analysis)]
    return [speedup(analysis), sbs_ratio(analysis), admissible(analysis)]
