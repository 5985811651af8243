"""Figures of real runs against the bounds."""

import math
from itertools import cycle

import polars as pl

from dynas_bounds.data.suite import Suite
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
    "ert_policy": ("dynas", 0.0, PALETTE[7], "star"),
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
                "marker": {"color": colour, "symbol": symbol, "size": {"ert_sbs": 14, "ert_policy": 11}.get(column, 7)},
                "text": [f"{name} on f{function}: {ert:,.0f}".replace("inf", "unsolved") for function, ert in rows],
                "hoverinfo": "text",
            }
        )
    for bound, size in (("static", 17), ("dyn", 23)) if "ert_policy" in table.columns else ():
        beaten = table.filter(f"beats_archive_{bound}")
        ring = {"color": PALETTE[7], "symbol": "circle-open", "size": size}
        places = {"x": beaten["function"].to_list(), "y": beaten["ert_policy"].to_list()}
        traces.append(
            {"type": "scatter", "mode": "markers", "marker": ring, "showlegend": False, "hoverinfo": "skip", **places}
        )
    functions = table["function"].to_list()
    return Chart(
        f"Achieved against the bounds in {table['dim'][0]}-D",
        "ERT to 1e-8. At each function, the live solvers' bounds stand left, the real runs in the middle, "
        "and the archive's bounds right. A ring marks where dynas clearly beats the archive's VBS_static, "
        "and a double ring VBS_dyn too.",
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


def one_run(run: pl.DataFrame, suite: Suite) -> Chart:
    """A run of `dynas`: the best precision, and below it a lane for each solver, filled while it held the budget."""
    function, dim, instance = run.select("function", "dim", "instance").row(0)
    curve = {"x": run["last"].to_list(), "y": run["precision"].clip(upper_bound=1e300).to_list()}
    traces: list[Spec] = [
        {"type": "scatter", "mode": "lines", "name": "Best precision", "line": {"color": INK, "shape": "hv"}, **curve}
    ]
    for colour, ((solver,), turns) in zip(cycle(PALETTE), run.group_by("solver", maintain_order=True)):
        lengths = turns["last"] - turns["first"] + 1
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": f"{solver}: {lengths.sum():,} evaluations",
                "base": (turns["first"] - 1).to_list(),
                "x": lengths.to_list(),
                "y": [solver] * len(turns),
                "yaxis": "y2",
                "marker": {"color": colour, "line": {"width": 0}},
                "hoverinfo": "name",
            }
        )
    return Chart(
        f"One run of dynas: {suite.title(function, dim)}",
        f"Who held the budget when, on instance {instance}. Of each function's first run, this one used most solvers.",
        traces,
        {
            "height": 460,
            "showlegend": False,
            "barmode": "overlay",
            "xaxis": {"title": {"text": "Evaluations"}, "anchor": "y2"},
            "yaxis": {"type": "log", "domain": [0.45, 1], "title": {"text": "Best precision"}},
            "yaxis2": {"type": "category", "domain": [0, 0.4], "autorange": "reversed", "automargin": True},
        },
        run,
    )
