"""Which algorithms matter: Shapley values, the portfolio curve, and the focus algorithm."""

import polars as pl

from dynas_bounds.reports.analysis import Analysis
from dynas_bounds.reports.charts.heatmap import GAIN_OR_LOSS, Tile, by_function, heatmap
from dynas_bounds.reports.parts import Chart, Spec
from dynas_bounds.reports.style import (
    BLUE,
    INK,
    LEGEND_ABOVE,
    ORANGE,
    PALETTE,
    cell_title,
    downward,
    label,
    link,
    plain,
    pretty,
)

SHOWN = 15
ROLES = {"static": "alone", "starter": "as starter", "finisher": "as finisher"}


def shapley(analysis: Analysis) -> Chart:
    table = analysis.shapley.filter(dim=analysis.dim)
    top = table.filter(pl.col("dynamic") > 0).head(SHOWN)
    rows = {"y": list(range(len(top))), "hovertext": [plain(name) for name in top["algorithm"]]}
    hover = "%{hovertext}<br>%{fullData.name}: %{x:.2%}<extra></extra>"
    traces: list[Spec] = [
        rows
        | {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": top[column].to_list(),
            "marker": {"color": colour},
            "hovertemplate": hover,
        }
        for column, name, colour in (
            ("alone", "Alone", "#aab2bd"),
            ("starter", "As starter", BLUE),
            ("finisher", "As finisher", PALETTE[4]),
        )
    ]
    sampled = "sampled" in table["method"]
    if sampled:
        traces[-1]["error_x"] = {"array": top["error"].to_list(), "color": INK, "thickness": 1, "width": 3}
    marker = {"color": "white", "symbol": "diamond", "size": 9, "line": {"color": INK, "width": 1.5}}
    traces.append(
        rows
        | {
            "type": "scatter",
            "mode": "markers",
            "name": "Static value",
            "x": top["static"].to_list(),
            "marker": marker,
            "hovertemplate": hover,
        }
    )
    method = f"Whiskers are standard errors over {analysis.samples} sampled orders." if sampled else "All are exact."
    return Chart(
        "Shapley values",
        "Each algorithm's share of the dynamic value, by the role in which it adds it, beside its share of the "
        f"static value. Both sum to 100% over all algorithms. {method}",
        traces,
        {
            "xaxis": {"tickformat": ".1~%", "rangemode": "tozero", "title": {"text": "Share of the value"}},
            "yaxis": downward([label(name) for name in top["algorithm"]]),
            "barmode": "stack",
            "legend": LEGEND_ABOVE | {"traceorder": "normal"},
            "height": 26 * len(top) + 120,
        },
        table,
    )


def portfolio_curve(analysis: Analysis) -> Chart:
    table = analysis.portfolios.filter(dim=analysis.dim)
    shared = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": table["size"].to_list(),
        "hovertext": ["<br>".join(map(plain, members)) for members in table["members"]],
        "hovertemplate": "<b>%{y:.1%}</b><br>%{hovertext}<extra></extra>",
    }
    marker = {
        "size": 9,
        "symbol": ["circle" if method == "exact" else "circle-open" for method in table["method"]],
    }
    return Chart(
        "What a small portfolio keeps",
        "For each size, the portfolio that keeps most of the dynamic value. A filled dot is proven best; an open "
        "one is the best that a heuristic search found. `dynas-bounds portfolio` saves them.",
        [
            shared
            | {
                "name": "Dynamic value",
                "y": table["dynamic"].to_list(),
                "line": {"color": BLUE},
                "marker": marker,
            },
            shared
            | {
                "name": "Its static value",
                "y": table["static"].to_list(),
                "line": {"color": ORANGE, "dash": "dot"},
            },
        ],
        {
            "xaxis": {"dtick": 1, "title": {"text": "Algorithms in the portfolio"}, "showgrid": False},
            "yaxis": {"range": [0, 1.04], "tickformat": ".0%", "title": {"text": "Value kept"}},
            "legend": LEGEND_ABOVE,
            "height": 340,
            "meta": {"mostWidth": 720},
        },
        table,
    )


def focus(analysis: Analysis) -> Chart:
    dim, functions, table = analysis.dim, analysis.functions, analysis.focus
    rows = {(row["function"], row["role"]): row for row in table.iter_rows(named=True)}
    tiles = []
    for y, (role, words) in enumerate(ROLES.items()):
        for x, function in enumerate(functions):
            row = rows.get((function, role), {})
            found = "It cannot take this role"
            if row.get("gain") is not None:
                partner = (
                    f"<br>With {plain(row['partner'])}, switching at {pretty(row['split'])}" if row["partner"] else ""
                )
                found = (
                    f"{pretty(row['ert_with'])} evaluations, against the others' {pretty(row['ert_without'])}{partner}"
                )
            hover = f"<b>{cell_title(function, dim)}, {words}</b><br>{found}"
            tiles.append(Tile(x, y, row.get("gain"), hover, link(function, dim)))
    return Chart(
        f"{analysis.study.focus} against the bounds of all the others",
        "The others' bound over the best cost with this algorithm: blue improves the bound. Alone it meets "
        "VBS_static, and as starter or finisher VBS_dyn. In the starter's row, every starter need only reach the "
        "split point.",
        heatmap(tiles, len(functions), len(ROLES), GAIN_OR_LOSS._replace(title="gain")),
        by_function(functions, list(ROLES.values()), least_width=160 + 26 * len(functions)),
        table,
    )
