"""Figures that compare the algorithms of one dimension (Figs. 3 and 6 to 8 of the bounds paper)."""

import math
import textwrap
from typing import Literal

import numpy as np
import polars as pl

from dynas_bounds import tables
from dynas_bounds.data.wording import series
from dynas_bounds.reports.analysis import Analysis
from dynas_bounds.reports.charts.heatmap import GAIN_OR_LOSS, Scale, Tile, by_function, heatmap
from dynas_bounds.reports.parts import Chart, Spec
from dynas_bounds.reports.style import (
    BLUE,
    GAINS,
    LEGEND_ABOVE,
    MUTED,
    ORANGE,
    category_axis,
    cell_title,
    label,
    link,
    log_axis,
    over_functions,
    plain,
    pretty,
)
from dynas_bounds.tables.frames import frame, no_rows

I_CAP = 3
BEST_ON_AVERAGE = 10
SMALL_PORTFOLIO = 6
NAMED_DOTS = 8


def ert_distribution(analysis: Analysis) -> Chart:
    columns, dim, functions = "function dim algorithm ert", analysis.dim, analysis.functions
    everyone = pl.Series(analysis.study.names)
    parts = [
        frame(
            {"function": cell.function, "dim": dim, "algorithm": everyone[cell.members], "ert": cell.usable[:, -1]},
            columns,
        )
        for cell in analysis.study.cells()
    ]
    table = pl.concat([no_rows(columns), *parts]).filter(pl.col("ert").is_finite())
    # Golden-ratio offsets spread the dots evenly without randomness.
    offsets = (np.arange(len(table)) * 0.618 % 1 - 0.5) * min(0.6, len(table) / len(functions) / 20)
    labels = {name: plain(name) for name in analysis.study.names}
    links = {function: link(function, dim) for function in functions}
    dots = {
        "type": "scatter",
        "mode": "markers",
        "name": "An admissible algorithm",
        "x": (np.searchsorted(functions, table["function"]) + offsets).round(2).tolist(),
        "y": table["ert"].round_sig_figs(6).to_list(),
        "text": [labels[name] for name in table["algorithm"].to_list()],
        "customdata": [links[function] for function in table["function"].to_list()],
        "hovertemplate": "%{text}<br>ERT %{y:,.4~r}<extra></extra>",
        "marker": {
            "color": MUTED,
            "opacity": 0.3 if len(table) > 600 else 0.55,
            "size": 4 if len(table) > 600 else 6,
        },
    }
    if len(functions) == 1 and len(table) <= NAMED_DOTS:
        # Neighbours in ERT have their names on opposite sides.
        sides = ["middle right" if rank % 2 else "middle left" for rank in table["ert"].rank("ordinal")]
        dots |= {"mode": "markers+text", "textposition": sides, "x": [0] * len(table)}
        dots["text"] = [f" {label(name)} " for name in table["algorithm"]]
    solved = analysis.solved

    def best(name: str, column: str, colour: str, symbol: str) -> Spec:
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": np.searchsorted(functions, solved["function"]).tolist(),
            "y": solved[column].to_list(),
            "customdata": [link(function, dim) for function in solved["function"]],
            "hovertemplate": name + ": %{y:,.4~r}<extra></extra>",
            "marker": {"color": colour, "symbol": symbol, "size": 10, "line": {"color": "white", "width": 1}},
        }

    return Chart(
        "ERTs on each function",
        "Each dot is an admissible algorithm. The gap between the two virtual best solvers is the switch's gain.",
        [
            dots,
            best("VBS_static", "ert_static", ORANGE, "diamond"),
            best("VBS_dyn", "ert_dyn", BLUE, "triangle-up"),
        ],
        over_functions(analysis.study.suite, functions, height=440)
        | {
            "yaxis": log_axis([*table["ert"], *solved["ert_dyn"]], f"ERT to {pretty(analysis.study.rules.target)}"),
            "legend": LEGEND_ABOVE,
        },
        table.join(solved.select("function", "ert_static", "ert_dyn"), on="function", maintain_order="left"),
    )


def _by_average(analysis: Analysis, value: pl.Expr) -> list[str]:
    """Algorithms by their mean over functions, where missing values and those over 3 count as 3."""
    lead = (I_CAP - value.clip(upper_bound=I_CAP)).sum().round(9).alias("lead")
    ranked = analysis.improvement.group_by("algorithm").agg(lead).sort(["lead", "algorithm"], descending=[True, False])
    return ranked["algorithm"].to_list()


def improvement(analysis: Analysis, column: Literal["i1", "i2"]) -> Chart:
    dim, functions, table = analysis.dim, analysis.functions, analysis.improvement
    ranked = _by_average(analysis, pl.col(column))
    winners = set(analysis.solved["a1" if column == "i1" else "a2"])
    shown = [name for rank, name in enumerate(ranked) if rank < BEST_ON_AVERAGE or name in winners]
    table = table.filter(pl.col("algorithm").is_in(shown)).select("algorithm", "function", "dim", column)
    values = {(name, function): value for name, function, _, value in table.rows() if value < np.inf}
    tiles = []
    for y, name in enumerate(shown):
        for x, function in enumerate(functions):
            value = values.get((name, function))
            found = "not admissible" if value is None else f"{column.upper()} = {pretty(value)}"
            hover = f"<b>{plain(name)}</b><br>{cell_title(analysis.study.suite, function, dim)}: {found}"
            text = "" if value is None or value >= I_CAP else f"{round(value, 1):g}"
            tiles.append(Tile(x, y, value, hover, link(function, dim), text))
    role, verb = ("Starters", "first") if column == "i1" else ("Finishers", "second")
    chosen = f" Shown are each function's best and the {BEST_ON_AVERAGE} best on average." if shown != ranked else ""
    if len(functions) > 1:
        chosen += " The order is that of the average, in which missing values and values over 3 count as 3."
    return Chart(
        f"{role}: {column.upper()}",
        f"The lowest T with the algorithm {verb}, over the T of VBS_dyn: dark is best, and grey is not admissible."
        f"{chosen}",
        heatmap(tiles, len(functions), len(shown), Scale(GAINS[::-1], 1, I_CAP, [1, 1.5, 2, 3], column.upper())),
        by_function(
            analysis.study.suite, functions, [label(name) for name in shown], least_width=260 + 19 * len(functions)
        ),
        table,
    )


def _stacked(name: str) -> str:
    lines = textwrap.wrap(name.removesuffix("_noiseless").replace("_", " "), 14, max_lines=3, placeholder="…")
    return "<br>".join(map(plain, lines))


def pairwise_gains(analysis: Analysis) -> Chart:
    study, dim, chosen = analysis.study, analysis.dim, ""
    if len(study.names) > SMALL_PORTFOLIO:
        names = _by_average(analysis, pl.min_horizontal("i1", "i2"))[:5]
        study = study.only(names)
        chosen = " These are the algorithms with the best I1 or I2 on average; --portfolio chooses others."
    table = tables.pairs(study)
    pairs = {(row["a1"], row["a2"], row["function"]): row for row in table.iter_rows(named=True)}
    functions, named = analysis.functions, not study.suite.is_coco
    block_width = min(math.ceil(math.sqrt(1.2 * len(functions))), len(functions))
    block_height = math.ceil(len(functions) / block_width)
    # A single function needs neither its id on the tile, which then shows the value, nor a gap between blocks.
    gap = int(len(functions) > 1)
    tiles = []
    for row_index, a1 in enumerate(study.names):
        for column_index, a2 in enumerate(study.names):
            for place, function in enumerate(functions):
                row = pairs.get((a1, a2, function), {})
                split = f"switch at {pretty(row['split'])}" if row.get("split") else "no switch"
                found = f"speed-up {pretty(row['speedup'])}, {split}" if row else "not both admissible"
                down, across = divmod(place, block_width)
                x, y = column_index * (block_width + gap) + across, row_index * (block_height + gap) + down
                hover = f"<b>{plain(a1)} → {plain(a2)}</b><br>{cell_title(study.suite, function, dim)}: {found}"
                text = str(place + 1 if named else function) if gap else None
                tiles.append(Tile(x, y, row.get("speedup"), hover, link(function, dim), text))
    size = len(study.names)

    def axis(block: int) -> Spec:
        return {
            "tickvals": [index * (block + gap) + (block - 1) / 2 for index in range(size)],
            "fixedrange": True,
        }

    width, height = size * (block_width + gap) - gap, size * (block_height + gap) - gap
    labels = [label(name) for name in study.names]
    stacked = [_stacked(name) for name in study.names]
    traces = [
        trace | {"textfont": trace["textfont"] | {"size": 9}} for trace in heatmap(tiles, width, height, GAIN_OR_LOSS)
    ]
    if gap and named:
        key = (f"{place} is {study.suite.label(function)}" for place, function in enumerate(functions, 1))
        chosen += f" On the tiles, {series(key)}."
    what = "Each tile is a starter (row) with a finisher (column)"
    if gap:
        what = "Each block is a starter (row) with a finisher (column), and each tile a function"
    return Chart(
        "Every pair of a small portfolio",
        f"{what}: the best ERT in this portfolio over the pair's T. The diagonal is an algorithm alone, so it cannot "
        f"gain.{chosen}",
        traces,
        {
            "xaxis": category_axis(stacked, side="top", tickangle=0, range=[-0.5, width - 0.5], **axis(block_width)),
            "yaxis": category_axis(labels, range=[height - 0.5, -0.5], **axis(block_height)),
            "height": max(22 * height, 150) + 80,
            "meta": {"mostWidth": 330 + max(26 * width, 110 * size), "leastWidth": 250 + max(14 * width, 90 * size)},
        },
        table,
    )
