"""ERTs and the speed-up against the dimension."""

import textwrap

import polars as pl

from dynas_bounds.data.wording import count
from dynas_bounds.reports.analysis import Analysis
from dynas_bounds.reports.charts.panels import VIRTUAL_LINES, Panel, line_style, panels
from dynas_bounds.reports.parts import Chart, Spec
from dynas_bounds.reports.style import BLUE, LEGEND_ABOVE, cell_title, label, link, log_axis, plain, pretty, ratio
from dynas_bounds.tables.frames import VBS_DYN

FEW_FUNCTIONS = 6
LINES_IN_A_SMALL_PANEL = 3
_SMALL_PANEL_TITLE = 26


def _dimension_axis(table: pl.DataFrame, title: str) -> Spec:
    dims = table["dim"].unique().sort().to_list()
    return log_axis(dims, title) | {"tickvals": dims, "ticktext": [str(dim) for dim in dims], "tickangle": 0}


def _most_reliable(analysis: Analysis) -> list[str]:
    """The algorithms that are admissible in the most cells and, among equals, nearest to VBS_static."""
    real = analysis.scaling.filter(~pl.col("virtual"))
    totals = real.group_by("algorithm").agg(pl.len(), pl.col("speedup").log().sum().round(9))
    ranked = totals.sort("len", "speedup", "algorithm", descending=[True, True, False])
    return ranked["algorithm"].to_list()


def _in_two_lines(name: str) -> str:
    first, *rest = textwrap.wrap(name, _SMALL_PANEL_TITLE) or [""]
    return "<br>".join(label(line, _SMALL_PANEL_TITLE) for line in (first, " ".join(rest)) if line)


def erts(analysis: Analysis) -> Chart:
    study, functions = analysis.study, analysis.scaling["function"].unique().sort()
    small = len(functions) > FEW_FUNCTIONS
    names = analysis.shown(_most_reliable(analysis), LINES_IN_A_SMALL_PANEL if small else None)
    table = analysis.scaling.filter(pl.col("virtual") | pl.col("algorithm").is_in(names))
    table = table.with_columns(pl.col("ert").round_sig_figs(6), pl.col("speedup", "exponent").round_sig_figs(4))
    parts = []
    for function in functions:
        rows, traces = table.filter(function=function), []
        for key, own in rows.sort("virtual", maintain_order=True).group_by("algorithm", "virtual", maintain_order=True):
            name, virtual, exponent = str(key[0]), key[1], own["exponent"][0]
            line = VIRTUAL_LINES[name] if virtual else line_style(names.index(name), focus=name == study.focus)
            growth = "" if exponent is None else f"<br>It grows like D to the power {exponent:.2f}"
            traces.append(
                {
                    "type": "scatter",
                    "mode": "lines+markers",
                    "name": label(name),
                    "legendgroup": f"{virtual} {plain(name)}",
                    "x": own["dim"].to_list(),
                    "y": own["ert"].to_list(),
                    "line": line,
                    "marker": {"size": 4},
                    "hovertemplate": f"{plain(name)}<br>ERT %{{y:,.4~r}} in %{{x}}-D{growth}<extra></extra>",
                }
            )
        about = study.suite.functions[function]
        if study.suite.is_coco:
            about = f"{study.suite.label(function)} {about}"
        xaxis = _dimension_axis(table, _in_two_lines(about) if small else f"Dimension: {label(about)}")
        xaxis["title"] |= {"font": {"size": 11}, "standoff": 4}
        yaxis = log_axis(rows["ert"], "ERT", ticks=5 if small else 8)
        parts.append(Panel(traces, xaxis | {"tickfont": {"size": 10}}, yaxis | {"tickfont": {"size": 10}}))
    traces, layout = panels(parts, columns=6 if small else 3, height=125 if small else 280, gap=0.045)
    return Chart(
        "ERT against the dimension",
        f"The evaluations to reach {pretty(study.rules.target)}, on each function, with the dimension across. Beside "
        "the virtual best solvers stand the algorithms that are admissible in the most cells. A line has a dot only "
        "where its algorithm is admissible.",
        traces,
        layout | {"meta": {"leastWidth": 900 if small else 0, "mostWidth": 300 + 420 * len(functions)}},
        table,
    )


def speedups(analysis: Analysis) -> Chart:
    study = analysis.study
    table = analysis.scaling.filter("virtual", algorithm=VBS_DYN).drop("algorithm", "virtual", "exponent")
    few = table["function"].n_unique() <= FEW_FUNCTIONS
    traces: list[Spec] = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": label(study.suite.label(own["function"][0])) if few else "A function",
            "legendgroup": str(place) if few else "functions",
            "showlegend": few or place == 0,
            "x": own["dim"].to_list(),
            "y": own["speedup"].round(4).to_list(),
            "customdata": [link(function, dim) for function, dim in own["function", "dim"].rows()],
            "hoverinfo": "text",
            "hovertext": [
                f"{cell_title(study.suite, function, dim)}: {ratio(speedup)}"
                for function, dim, speedup in own["function", "dim", "speedup"].rows()
            ],
            "line": line_style(place) if few else {"color": "#b8bfc9", "width": 1},
            "marker": {"size": 5},
        }
        for place, own in enumerate(table.partition_by("function"))
    ]
    # A median over other functions in each dimension would show which are solved, not how the gain scales.
    throughout = table.filter(pl.len().over("function") == table["dim"].n_unique())
    medians = throughout.group_by("dim").agg(pl.col("speedup").median()).sort("dim")
    if throughout["function"].n_unique() > 1 and not few:
        traces.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "name": f"Median of the {count(throughout['function'].n_unique(), 'function')} solved throughout",
                "x": medians["dim"].to_list(),
                "y": medians["speedup"].to_list(),
                "line": {"color": BLUE, "width": 3},
                "hovertemplate": "Median in %{x}-D: %{y:.2f}<extra></extra>",
            }
        )
    return Chart(
        "Speed-up against the dimension",
        "The ERT of VBS_static over the T of VBS_dyn. Each dimension has its own algorithms, and the more there are, "
        "the more noise lifts the bound.",
        traces,
        {
            "xaxis": _dimension_axis(table, "Dimension"),
            "yaxis": log_axis([1, 3, *table["speedup"]], "Speed-up"),
            "legend": LEGEND_ABOVE,
            "showlegend": True,
            "height": 380,
            "meta": {"mostWidth": 820},
        },
        table,
    )
