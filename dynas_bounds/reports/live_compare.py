"""The report's section on achieved against bound. It reads stored results, and needs no `live` extra."""

import math
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from dynas_bounds.live.results import load_results
from dynas_bounds.live.selection.shares import shares_realised, verdicts
from dynas_bounds.reports.parts import Chart, Section, Spec, Table
from dynas_bounds.reports.style import INK, LEGEND_ABOVE, MUTED, PALETTE, numbered_functions

# Column: name, place beside the function's tick, colour and symbol.
_MARKS = {
    "ert_sbs": ("SBS", -0.22, INK, "triangle-down"),
    "ert_static": ("VBS_static", -0.22, PALETTE[0], "square"),
    "ert_dyn": ("VBS_dyn", -0.22, PALETTE[5], "triangle-up"),
    "ert_switch": ("Real switch", 0.0, PALETTE[1], "circle"),
    "ert_selector": ("Selector", 0.0, PALETTE[2], "diamond"),
    "archive_ert_sbs": ("Archive SBS", 0.22, MUTED, "triangle-down-open"),
    "archive_ert_static": ("Archive VBS_static", 0.22, MUTED, "square-open"),
    "archive_ert_dyn": ("Archive VBS_dyn", 0.22, MUTED, "triangle-up-open"),
}


def _present(table: pl.DataFrame) -> list[str]:
    return [column for column in _MARKS if table[column].is_not_null().any()]


def achieved_against_bounds(table: pl.DataFrame) -> Chart:
    """Every ERT of one dimension of a `compare` table. Infinite ones stand in a row above the rest."""
    finite = [ert for column in _MARKS for ert in table[column].drop_nulls() if ert < math.inf]
    decades = range(math.floor(math.log10(min(finite, default=1))), math.ceil(math.log10(max(finite, default=10))) + 1)
    unsolved = 10 ** (decades[-1] + 0.5)
    traces: list[Spec] = []
    for column in _present(table):
        name, shift, colour, symbol = _MARKS[column]
        rows = table.select("function", column).drop_nulls().rows()
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": [function + shift for function, _ in rows],
                "y": [min(ert, unsolved) for _, ert in rows],
                # The SBS is often also VBS_static, which would hide a mark of its own size.
                "marker": {"color": colour, "symbol": symbol, "size": 14 if column == "ert_sbs" else 7},
                "text": [f"{name} on f{function}: {ert:,.0f}".replace("inf", "unsolved") for function, ert in rows],
                "hoverinfo": "text",
            }
        )
    functions = table["function"].to_list()
    return Chart(
        f"Achieved against the bounds in {table['dim'][0]}-D",
        "ERT to 1e-8. At each function, the live solvers' bounds stand left, the real runs in the middle, "
        "and the archive's bounds, where fetched, right.",
        traces,
        {
            "height": 480,
            "legend": LEGEND_ABOVE,
            "xaxis": numbered_functions(functions),
            "yaxis": {
                "type": "log",
                "title": {"text": "ERT (evaluations)"},
                "tickvals": [*(10**decade for decade in decades), unsolved],
                "ticktext": [*(f"10<sup>{decade}</sup>" for decade in decades), "unsolved"],
                "range": [decades[0] - 0.1, decades[-1] + 0.7],
            },
        },
        table,
    )


def section(home: Path, dims: Sequence[int]) -> Section | None:
    """The latest `live compare` results in these dimensions, or None if there are none."""
    tables = [result.table for result in load_results(home, "compare", dims).values()]
    if not tables:
        return None
    table = pl.concat(tables)
    shares = {
        "dim": "Dimension",
        "strategy": "Strategy",
        "functions": "Functions",
        "over_sbs": "Over the SBS",
        "static_gap": "Static gap",
        "static_share": "Static share",
        "dynamic_gap": "Dynamic gap",
        "dynamic_share": "Dynamic share",
    }
    erts = {column: _MARKS[column][0] for column in _present(table)}
    return Section(
        "achieved",
        "Achieved against the bounds",
        [
            "The switch is chosen for each function, like the bounds, and its trigger “target” also needs "
            "the optimum. The selector knows neither: it pays for a CMA-ES prefix and chooses from that. "
            "Both run on fresh instances, while the bounds are the best of many estimates from the records.",
            *verdicts(table),
            Table(
                "Shares realised",
                "The static gap is SBS / VBS_static and the dynamic one VBS_static / VBS_dyn, as geometric "
                "means. A share is a ratio of log-ERT sums: 0 at the start of its gap, and 1 at the end.",
                shares_realised(table),
                shares,
            ),
            *map(achieved_against_bounds, tables),
            Table(
                "ERT by function",
                "Evaluations to 1e-8, the selector's prefix and all restarts included.",
                table,
                {"function": "Function", "dim": "Dimension", **erts, "trigger": "Switch's trigger"},
            ),
        ],
    )
