"""The figure of real runs against the bounds."""

import math

import polars as pl

from dynas_bounds.reports.parts import Chart, Spec
from dynas_bounds.reports.style import INK, LEGEND_ABOVE, MUTED, PALETTE, numbered_functions

# Column: name, place beside the function's tick, colour and symbol.
_MARKS = {
    "ert_sbs": ("SBS", -0.22, INK, "triangle-down"),
    "ert_static": ("VBS_static", -0.22, PALETTE[0], "square"),
    "ert_dyn": ("VBS_dyn", -0.22, PALETTE[5], "triangle-up"),
    "ert_switch": ("Real switch", 0.0, PALETTE[1], "circle"),
    "ert_selector": ("Selector", 0.0, PALETTE[2], "diamond"),
    "ert_fixed": ("Best fixed plan", 0.0, PALETTE[3], "diamond-open"),
    "archive_ert_sbs": ("Archive SBS", 0.22, MUTED, "triangle-down-open"),
    "archive_ert_static": ("Archive VBS_static", 0.22, MUTED, "square-open"),
    "archive_ert_dyn": ("Archive VBS_dyn", 0.22, MUTED, "triangle-up-open"),
}


def ert_names(table: pl.DataFrame) -> dict[str, str]:
    """The name of each ERT column that has values."""
    return {column: mark[0] for column, mark in _MARKS.items() if column in table.columns and table[column].count()}


def achieved_against_bounds(table: pl.DataFrame) -> Chart:
    """Every ERT of one dimension of a `compare` table. Infinite ones stand in a row above the rest."""
    finite = [ert for column in ert_names(table) for ert in table[column].drop_nulls() if ert < math.inf]
    decades = range(math.floor(math.log10(min(finite, default=1))), math.ceil(math.log10(max(finite, default=10))) + 1)
    unsolved = 10 ** (decades[-1] + 0.5)
    traces: list[Spec] = []
    for column in ert_names(table):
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
