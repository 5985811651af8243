"""Figures of scores: the ranking, and `dynas` among the archive's best."""

import math
from collections.abc import Sequence

import polars as pl

from dynas_bounds.data.suite import Suite
from dynas_bounds.reports.charts.places import FunctionPlaces
from dynas_bounds.reports.parts import Chart, Spec
from dynas_bounds.reports.style import BLUE, GUIDE, INK, LEGEND_ABOVE, MUTED, ORANGE, downward, label, plain, ratio

SHOWN = 15

_TICKS = [0.01, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100]


def _ladder(table: pl.DataFrame, labels: Sequence[str], marked: Sequence[bool]) -> tuple[list[Spec], Spec]:
    """A row for each `score`, with its interval where it has a `low` and a `high`. Marked rows stand out."""
    table = table.with_row_index("y").with_columns(marked=pl.Series(marked))
    traces: list[Spec] = []
    for (is_marked,), rows in table.group_by("marked", maintain_order=True):
        colour = ORANGE if is_marked else BLUE
        trace: Spec = {"type": "scatter", "mode": "markers", "x": rows["score"].to_list(), "y": rows["y"].to_list()}
        trace |= {"marker": {"color": colour, "size": 9}, "hoverinfo": "skip"}
        if rows["low"].count():
            above, below = ((rows[end] - rows["score"]).abs().fill_null(0).to_list() for end in ("high", "low"))
            trace["error_x"] = {"array": above, "arrayminus": below, "color": colour, "thickness": 1.5, "width": 0}
        traces.append(trace)
    values = [*table["score"], *table["low"].drop_nulls(), *table["high"].drop_nulls()]
    left, right = math.log10(min(1, *values)), math.log10(max(2, *values))
    # The scores stand as a column of figures to the right of all marks, even at the width of a paper's column.
    edge = right + 0.25 * (right - left)
    figures = {"x": [10**edge] * len(table), "y": table["y"].to_list()}
    figures["text"] = [ratio(value) for value in table["score"]]
    traces.append({"type": "scatter", "mode": "text", "textposition": "middle left", "hoverinfo": "skip", **figures})
    span = [left - 0.04 * (right - left), edge]
    ticks = [tick for tick in _TICKS if math.log10(tick) <= right]
    layout = {
        "xaxis": {"type": "log", "tickvals": ticks, "range": span, "title": {"text": "Score (lower is better)"}},
        "yaxis": downward(labels, showgrid=True, gridcolor="#f1f3f6", fixedrange=True),
        "shapes": [{"type": "line", "yref": "paper", "x0": 1, "x1": 1, "y0": 0, "y1": 1, "line": GUIDE}],
        "showlegend": False,
        "margin": {"t": 10},
        "height": 25 * len(table) + 70,
        "meta": {"mostWidth": 860},
    }
    return traces, layout


def leading_scores(ranking: pl.DataFrame, focus: str | None) -> Chart:
    """The best of one dimension's ranking, and the focus algorithm wherever it stands."""
    shown = ranking.filter((pl.int_range(pl.len()) < SHOWN) | pl.col("algorithm").eq_missing(focus))
    caption = []
    if len(shown) < len(ranking):
        beyond = f", and the one in focus, at rank {shown['rank'][-1]:,}" if len(shown) > SHOWN else ""
        caption.append(f"The best {SHOWN} of {len(ranking):,} algorithms{beyond}.")
    if shown["low"].count():
        caption.append(
            "A bar is the 95% interval over an algorithm's own runs on these functions, with VBS_static taken as exact."
        )
    if shown["low"].null_count():
        caption.append("A score without a bar is noisy too, but has no runs to resample.")
    labels, marked = [label(name) for name in shown["algorithm"]], [name == focus for name in shown["algorithm"]]
    return Chart("The best scores", " ".join(caption), *_ladder(shown, labels, marked), ranking)


def scores_against_the_archive(scores: pl.DataFrame) -> Chart:
    """One dimension's rows of `shipped.scores`."""
    labels = [plain(role) if name is None else f"{role}: {label(name)}" for role, name in scores["role", "name"].rows()]
    return Chart(
        f"Scores against the archive in {scores['dim'][0]}-D",
        "Each ERT is set against the archive's VBS_static. Its two virtual best solvers are chosen for each function "
        "with hindsight, and VBS_dyn also switches for free; the others are real runs. The bar is a 95% interval.",
        *_ladder(scores, labels, [role == "dynas" for role in scores["role"]]),
        scores,
    )


def ratios_against_the_archive(cells: pl.DataFrame, suite: Suite) -> Chart:
    """One dimension's rows of `shipped.cells`. Unsolved functions stand in a row above the rest."""
    marks = {
        "ert_dyn": ("Archive VBS_dyn", {"color": BLUE, "symbol": "triangle-up", "size": 8}),
        "ert_sbs": ("Archive SBS", {"color": MUTED, "symbol": "triangle-down-open", "size": 8}),
        "ert_dynas": ("dynas", {"color": ORANGE, "size": 10, "line": {"color": "white", "width": 1}}),
    }
    ratios = cells.select(pl.col(list(marks)).fill_null(math.inf) / pl.col("ert_static"))
    finite = [1.0, *(value for column in ratios for value in column if value < math.inf)]
    decades = range(math.floor(math.log10(min(finite))), math.floor(math.log10(max(finite))) + 1)
    top, ticks = max(finite) * 1.5, {10.0**decade: f"{10.0**decade:g}" for decade in decades}
    if any(math.inf in column for column in ratios):
        top *= 2
        ticks[top] = "unsolved"
    places = FunctionPlaces(cells["function"].to_list(), suite)
    traces: list[Spec] = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": places.of(cells["function"]),
            "y": ratios[column].clip(upper_bound=top).to_list(),
            "marker": marker,
            "text": [
                f"{name} on {places.text(function)}: {ratio(value)}"
                for function, value in zip(cells["function"], ratios[column], strict=True)
            ],
            "hoverinfo": "text",
        }
        for column, (name, marker) in marks.items()
    ]
    return Chart(
        f"dynas on each function in {cells['dim'][0]}-D",
        "The line is the archive's best algorithm on each function. Below it is faster, though a single function's "
        "ratio is noisy.",
        traces,
        {
            "height": 340,
            "legend": LEGEND_ABOVE | {"traceorder": "reversed"},
            "shapes": [
                {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": 1, "y1": 1, "line": GUIDE | {"color": INK}}
            ],
            "xaxis": places.axis(),
            "yaxis": {
                "type": "log",
                "title": {"text": "ERT over the archive's VBS_static"},
                "tickvals": list(ticks),
                "ticktext": list(ticks.values()),
                "range": [math.log10(min(finite) / 1.5), math.log10(top * 1.3)],
            },
        },
        cells,
    )
