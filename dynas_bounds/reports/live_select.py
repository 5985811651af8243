"""The report's section on the selector. It reads stored results, and needs none of the `live` extra."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path

import polars as pl

from dynas_bounds.live.selection import published
from dynas_bounds.live.selection.scoring import TRIAL, Selection, load_selections
from dynas_bounds.reports.parts import Chart, Section, Spec, Table
from dynas_bounds.reports.style import INK, LEGEND_ABOVE, PALETTE, plain

_PORTFOLIOS = {
    "paper": "the paper's portfolio",
    "no-bfgs": "without BFGS",
    "improved": "the improved portfolio",
}
_LEARNT = {"paper": "paper's forests", "default": "default selector"}
"""The selectors that the figures show. The table has the others too."""

_HEADINGS = {
    "portfolio": "Portfolio",
    "budget": "Budget",
    "selector": "Selector",
    "validation": "Left out",
    "loss": "Loss",
    "gap_closed": "Gap closed",
    "log_precision": "log10 precision",
    "sbs": "SBS",
    "sbs_loss": "SBS's loss",
    "oracle_loss": "Oracle's loss",
}
_COLUMNS = 4


def _part(selection: Selection, portfolio: str) -> Selection:
    """One portfolio under one validation: by instance, if that was run."""
    choices = selection.choices.filter(portfolio=portfolio)
    validation = "instance" if "instance" in choices["validation"] else "function"
    outcomes = selection.outcomes.filter(portfolio=portfolio)
    return Selection(outcomes, choices.filter(validation=validation), selection.fits)


def _where(part: Selection) -> str:
    return f"{part.outcomes['dim'][0]}-D, {_PORTFOLIOS[part.outcomes['portfolio'][0]]}"


def _held_out(part: Selection) -> str:
    return f"Selectors are tested on one {part.choices['validation'][0]} left out at a time."


def _solvers(part: Selection) -> list[str]:
    return part.outcomes["solver"].unique(maintain_order=True).to_list()


def _colours(part: Selection) -> dict[str, str]:
    """The paper's solvers keep their colours when BFGS is left out."""
    solvers = _solvers(part)
    names = published.SOLVERS if set(solvers) <= set(published.SOLVERS) else solvers
    return dict(zip(names, cycle(PALETTE), strict=False))


def _trials(selection: Selection) -> int:
    return selection.outcomes.select(TRIAL).n_unique()


def _is_like_the_paper(selection: Selection) -> bool:
    return selection.outcomes["dim"][0] == published.DIM and _trials(selection) == published.TRIALS


def _by_selector(table: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    return ((label, rows) for name, label in _LEARNT.items() if len(rows := table.filter(selector=name)))


def convergence(part: Selection) -> Chart:
    """The paper's Fig. 1: each solver's mean precision after the prefix, one panel a function."""
    curves = part.outcomes.group_by("function", "solver", "budget").agg(pl.col("log_precision").mean())
    curves, colours = curves.sort("function", "solver", "budget"), _colours(part)
    functions = curves["function"].unique().sort().to_list()
    columns = min(len(functions), _COLUMNS)
    rows = math.ceil(len(functions) / columns)
    layout: Spec = {
        "height": 110 + 140 * rows,
        "margin": {"t": 60, "b": 30, "l": 35},
        "legend": {**LEGEND_ABOVE, "yref": "container", "yanchor": "top"},
        "grid": {"rows": rows, "columns": columns, "pattern": "independent", "xgap": 0.22, "ygap": 0.42},
        "annotations": [],
    }
    traces = []
    for panel, function in enumerate(functions, 1):
        axis = "" if panel == 1 else panel
        layout[f"xaxis{axis}"] = layout[f"yaxis{axis}"] = {"nticks": 5, "tickfont": {"size": 10}}
        place = {"xref": f"x{axis} domain", "yref": f"y{axis} domain", "x": 0.5, "y": 1, "yanchor": "bottom"}
        layout["annotations"].append({**place, "text": f"f{function}", "showarrow": False})
        for solver in _solvers(part):
            curve = curves.filter(function=function, solver=solver)
            traces.append(
                {
                    "type": "scatter",
                    "mode": "lines",
                    "name": plain(solver),
                    "legendgroup": solver,
                    "showlegend": panel == 1,
                    "x": curve["budget"].to_list(),
                    "y": curve["log_precision"].round(3).to_list(),
                    "line": {"color": colours[solver], "width": 1.5},
                    "xaxis": f"x{axis}",
                    "yaxis": f"y{axis}",
                }
            )
    caption = (
        "Mean log10 precision (down to −8) against the evaluations after the shared prefix. "
        "Click a solver in the legend to hide it."
    )
    return Chart(f"Convergence after the switch: {_where(part)}", caption, traces, layout, curves)


def _count_panels(
    panels: dict[str, pl.DataFrame], across: list[str], down: list[str], title: str
) -> tuple[list[Spec], Spec]:
    """Heatmaps side by side on one colour scale, from tables of `across`, `down` and `count`."""
    top = max(count for table in panels.values() for count in table["count"].to_list() or [1])
    traces = []
    layout: Spec = {
        "height": 150 + 32 * len(down),
        "grid": {"rows": 1, "columns": len(panels), "pattern": "coupled", "xgap": 0.06},
        "yaxis": {"type": "category", "autorange": "reversed", "showgrid": False},
        "annotations": [],
    }
    for panel, (label, table) in enumerate(panels.items(), 1):
        axis = "" if panel == 1 else panel
        counts = {(str(x), y): count for x, y, count in table.select("across", "down", "count").rows()}
        traces.append(
            {
                "type": "heatmap",
                "name": label,
                "x": list(map(plain, across)),
                "y": list(map(plain, down)),
                "z": [[counts.get((x, y), 0) for x in across] for y in down],
                "zmin": 0,
                "zmax": top,
                "colorscale": [[0, "#f4f7fb"], [1, PALETTE[5]]],
                "showscale": False,
                "texttemplate": "%{z}",
                "textfont": {"size": 11, "color": INK},
                "xgap": 1,
                "ygap": 1,
                "xaxis": f"x{axis}",
            }
        )
        layout[f"xaxis{axis}"] = {"type": "category", "dtick": 1, "showgrid": False, "title": {"text": title}}
        place = {"xref": f"x{axis} domain", "yref": "paper", "x": 0.5, "y": 1, "yanchor": "bottom"}
        layout["annotations"].append({**place, "text": label, "showarrow": False})
    return traces, layout


def _stacked(panels: dict[str, pl.DataFrame], **names: str) -> pl.DataFrame:
    tables = [
        table.select(pl.lit(label).alias("panel"), "across", "down", pl.col("count").cast(pl.Int64))
        for label, table in panels.items()
    ]
    return pl.concat(tables).rename(names)


def best_and_selected(part: Selection) -> Chart:
    """The paper's Figs. 2 and 4: how often each solver is best, and how often it is chosen."""
    tables = {"Best": part.best_counts()}
    tables |= {f"Chosen: {label}": rows for label, rows in _by_selector(part.selected_counts())}
    panels = {label: table.rename({"budget": "across", "solver": "down"}) for label, table in tables.items()}
    budgets = [str(budget) for budget in part.choices["budget"].unique().sort()]
    return Chart(
        f"Best and chosen solvers: {_where(part)}",
        f"Out of {_trials(part):,} runs. Solvers that tie, as at 1e-8, each count as best. {_held_out(part)}",
        *_count_panels(panels, budgets, _solvers(part), "Budget"),
        _stacked(panels, across="budget", down="solver"),
    )


def confusion_matrix(part: Selection) -> Chart | None:
    """The paper's Table IV, at the largest budget. None without a learnt selector."""
    budget = part.choices["budget"].max()
    tables = {label.capitalize(): rows for label, rows in _by_selector(part.confusion().filter(budget=budget))}
    if not tables:
        return None
    if _is_like_the_paper(part) and (part.outcomes["portfolio"][0], budget) == (
        "paper",
        published.BUDGETS[-1],
    ):
        tables = {"As published": published.confusion(), **tables}
    panels = {label: table.rename({"solver": "across", "best": "down"}) for label, table in tables.items()}
    traces, layout = _count_panels(panels, _solvers(part), _solvers(part), "Chosen")
    layout["yaxis"]["title"] = {"text": "Best"}
    layout["height"] += 40
    return Chart(
        f"Confusion at budget {budget!s}: {_where(part)}",
        f"A run is left out where several solvers other than the chosen one tie for best. {_held_out(part)}",
        traces,
        layout,
        _stacked(panels, across="chosen", down="best"),
    )


def _loss_statistics(part: Selection) -> pl.DataFrame:
    """For each solver and learnt selector (`of`) and budget."""
    learnt = part.chosen().filter(pl.col("selector").is_in(list(_LEARNT)))
    losses = pl.concat(
        [part.losses().select("budget", "loss", of="solver"), learnt.select("budget", "loss", of="selector")]
    )
    levels = {"lowerfence": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "upperfence": 0.95}
    quantiles = {name: pl.col("loss").quantile(level, "linear") for name, level in levels.items()}
    return losses.group_by("of", "budget", maintain_order=True).agg(mean=pl.col("loss").mean(), **quantiles)


def loss_boxes(part: Selection) -> Chart:
    """The paper's Figs. 3 and 5: the distribution of the loss of each solver and selector."""
    statistics = _loss_statistics(part)
    colours = _colours(part) | {"paper": PALETTE[-2], "default": INK}
    traces: list[Spec] = []
    for (name,), rows in statistics.group_by("of", maintain_order=True):
        shared = {
            "name": plain(_LEARNT.get(name, name)),
            "x": [str(budget) for budget in rows["budget"]],
            "legendgroup": name,
            "offsetgroup": name,
        }
        boxes = rows.drop("of", "budget").select(pl.all().round(4)).to_dict(as_series=False)
        traces.append(
            {
                **shared,
                **boxes,
                "type": "box",
                "boxmean": True,
                "line": {"color": colours[name], "width": 1.2},
            }
        )
    return Chart(
        f"Loss: {_where(part)}",
        "Decades of precision behind the best solver of the same run. Boxes span the quartiles and whiskers "
        f"5% to 95%; the dashed line is the mean. {_held_out(part)}",
        traces,
        {
            "height": 400,
            "boxmode": "group",
            "legend": LEGEND_ABOVE,
            "xaxis": {"type": "category", "title": {"text": "Budget after the prefix"}},
            "yaxis": {"title": {"text": "Loss (decades)"}},
        },
        statistics,
    )


def _fit_tables(selection: Selection) -> Iterator[Table]:
    """The paper's Tables III and II."""
    for (selector, portfolio), rows in selection.fits.group_by("selector", "portfolio", maintain_order=True):
        ours = rows.select("solver", pl.lit("ours").alias("source"), "budget", "r2")
        sources = [ours]
        caption = f"Mean over our {len(rows)} models: {ours.select(pl.mean('r2')).item():.2f}."
        if portfolio == "paper" and _is_like_the_paper(selection):
            theirs = published.fits().filter(pl.col("budget").is_in(rows["budget"].to_list()), selector=selector)
            sources.append(theirs.with_columns(source=pl.lit("published")).select(ours.columns))
            caption += f" Published: {theirs.select(pl.mean('r2')).item():.2f}." if len(theirs) else ""
        wide = pl.concat(sources).with_columns(pl.col("r2").round(2)).pivot("budget", values="r2")
        response = "log precision" if selector == "paper" else "actual precision"
        yield Table(
            f"R² of the forests on {response}: {rows['dim'][0]}-D, {_PORTFOLIOS[portfolio]}",
            f"One column a budget, averaged over the instances left out. {caption}",
            wide.sort("solver", "source"),
        )


def beside_the_paper(selection: Selection) -> pl.DataFrame:
    """The counts and losses that the paper's text gives, with ours where this experiment has them."""
    ours = []
    for portfolio in selection.choices["portfolio"].unique():
        part = _part(selection, portfolio)
        losses = _loss_statistics(part)
        figures = {
            "best": part.best_counts().select("budget", of="solver", ours="count"),
            "selected": part.selected_counts().filter(selector="paper").select("budget", of="solver", ours="count"),
            "mean loss": losses.select("budget", "of", ours="mean"),
            "upper quartile of loss": losses.select("budget", "of", ours="q3"),
        }
        ours += [
            rows.with_columns(pl.col("ours").cast(float), portfolio=pl.lit(portfolio), figure=pl.lit(figure))
            for figure, rows in figures.items()
        ]
    keys = ["portfolio", "budget", "figure", "of"]
    table = published.quoted().join(pl.concat(ours), on=keys, maintain_order="left")
    return table.with_columns(pl.col("of").replace(_LEARNT))


def _summaries(selection: Selection) -> Iterator[Table]:
    table, where = selection.summary(), f"{selection.outcomes['dim'][0]}-D"
    table = table.sort("portfolio", "validation", descending=True, maintain_order=True)
    budget = table["budget"].max()
    # The two references have columns of their own.
    learnt = table.filter(~pl.col("selector").is_in(["sbs", "oracle"]), budget=budget)
    caption = (
        "Mean loss in decades, and the share of the gap from the single best solver (SBS) to each run's best "
        "that it closes: negative is worse than the SBS. The oracle takes each function's best solver."
    )
    if len(learnt):
        yield Table(f"Selectors in {where} at budget {budget!s}", caption, learnt, _HEADINGS)
    yield Table(f"Selectors in {where} at every budget", caption, table, _HEADINGS, folded=len(learnt) > 0)


def _parts(selection: Selection) -> Iterator[Chart | Table | None]:
    yield from _summaries(selection)
    by_instance = selection._replace(choices=selection.choices.filter(validation="instance"))
    if _is_like_the_paper(selection) and len(by_instance.choices) and len(table := beside_the_paper(by_instance)):
        caption = "The figures that its text gives, and ours. “Best” and “selected” count runs."
        yield Table("Beside the paper", caption, table)
    yield from _fit_tables(selection)
    present = [name for name in _PORTFOLIOS if name in selection.choices["portfolio"]]
    for portfolio in present:
        part = _part(selection, portfolio)
        if portfolio != "no-bfgs" or "paper" not in present:
            yield convergence(part)
        yield from (best_and_selected(part), loss_boxes(part), confusion_matrix(part))


def section(home: Path, dims: Sequence[int]) -> Section | None:
    """The latest `live select` results in these dimensions, or None if there are none."""
    selections = load_selections(home, dims)
    if not selections:
        return None
    introduction = (
        "CMA-ES runs for about 30·D evaluations. From those points alone, a selector chooses the solver that "
        "continues for a fixed budget, as in Jankovic et al. (CEC 2022). With an instance left out, it has "
        "trained on the same function and mostly needs to recognise it. With a function left out, it has not."
    )
    parts = [part for selection in selections.values() for part in _parts(selection) if part is not None]
    return Section("selector", "The selector", [introduction, *parts])
