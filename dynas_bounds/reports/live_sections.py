"""The sections on real runs. They read stored results, and need none of the `live` extra."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import polars as pl

from dynas_bounds.data.study import Study
from dynas_bounds.live.results import StoredExperiment, load_experiments
from dynas_bounds.live.selection.scoring import Selection, stored_selection
from dynas_bounds.live.shares import shares_realised
from dynas_bounds.live.wins import switch_table, tally
from dynas_bounds.reports import live_sentences
from dynas_bounds.reports.charts import achieved, switches
from dynas_bounds.reports.parts import Chart, Section, Table
from dynas_bounds.reports.selector_parts import selector_parts

Parts = Iterator[str | Chart | Table]

_COUNTS = {
    "trigger": "Trigger",
    "oracle": "Needs the optimum",
    "cells": "Cells",
    "switched": "Switched",
    "won": "Won",
    "clearly_won": "Clearly won",
    "lost": "Lost",
    "clearly_lost": "Clearly lost",
    "mean_speedup": "Mean speed-up",
}
_SHARES = {
    "dim": "Dimension",
    "strategy": "Strategy",
    "functions": "Functions",
    "over_sbs": "Over the SBS",
    "static_gap": "Static gap",
    "static_share": "Static share",
    "dynamic_gap": "Dynamic gap",
    "dynamic_share": "Dynamic share",
    "left_out": "Left out as unsolved",
    "missed": "Of those, the SBS solves",
}


def _chosen(table: pl.DataFrame, study: Study) -> pl.DataFrame:
    return table.filter(pl.col("dim").is_in(study.dims), pl.col("function").is_in(list(study.functions)))


def _switch_parts(experiment: StoredExperiment, study: Study) -> Parts:
    table = _chosen(switch_table(experiment), study)
    if table.is_empty():
        return
    counts = _COUNTS
    if table["clear"].count():
        yield (
            "The static side is one solver, tuned by the same race as the switch: it may restart at any trigger, "
            "at random or from its own hand-over. So a win is due to changing the solver. “Clearly” means that the "
            "95% interval excludes 1 after correction for all the switches of the experiment."
        )
    else:
        yield "Here the static solver only restarts at random, so a win may be due to restarting. None counts as clear."
        counts = {column: heading for column, heading in _COUNTS.items() if not column.startswith("clearly")}
    caption = "The mean is geometric, over the cells that both sides solve."
    yield Table("Cells won and lost", caption, tally(table), counts)
    yield switches.predicted_against_achieved(table, study.suite)
    yield from (switches.achieved_speedups(rows, study.suite) for rows in table.partition_by("dim"))
    yield Table("Every switch", "One row a cell and trigger.", table, folded=True)


def _select_parts(experiment: StoredExperiment, study: Study) -> Parts:
    selection = stored_selection(experiment)
    for dim in study.dims:
        if selection is not None and dim in selection.choices["dim"]:
            yield from filter(None, selector_parts(Selection(*(table.filter(dim=dim) for table in selection))))


def _compare_parts(experiment: StoredExperiment, study: Study) -> Parts:
    table = _chosen(experiment.tables["compare"], study)
    if table.is_empty():
        return
    yield from live_sentences.against_the_archive(table)
    caption = (
        "The static gap is SBS / VBS_static and the dynamic one VBS_static / VBS_dyn, as geometric "
        "means. A share is a ratio of log-ERT sums: 0 at the start of its gap, and 1 at the end. Leaving out a "
        "function that the SBS solves flatters a strategy."
    )
    yield Table("Shares realised", caption, shares_realised(table), _SHARES)
    yield from map(achieved.achieved_against_bounds, table.partition_by("dim"))
    if "compare-run" in experiment.tables:
        for run in _chosen(experiment.tables["compare-run"], study).partition_by("dim"):
            yield achieved.one_run(run, study.suite)
    headings = {"function": "Function", "dim": "Dimension", **achieved.ert_names(table), "trigger": "Switch's trigger"}
    caption = "Evaluations to 1e-8, the selector's prefix and all restarts included."
    yield Table("ERT by function", caption, table, headings)


_SECTIONS: dict[str, tuple[Callable[[StoredExperiment, Study], Parts], str, str, str]] = {
    "switch": (
        _switch_parts,
        "real-switches",
        "Real switches",
        "The bound assumes that a switch is free. Here the solvers really switch, with a warm start. Both sides were "
        "chosen on training instances and scored on fresh ones. The trigger “target” is an oracle, since it needs "
        "the optimum; the others do not.",
    ),
    "select": (
        _select_parts,
        "selector",
        "The selector",
        "CMA-ES runs for about 30·D evaluations. From those points alone, a selector chooses the solver that "
        "continues for a fixed budget, as in Jankovic et al. (CEC 2022). With an instance left out, it has "
        "trained on the same function and mostly needs to recognise it. With a function left out, it has not.",
    ),
    "compare": (
        _compare_parts,
        "achieved",
        "Achieved against the bounds",
        "The switch is chosen for each function, like the bounds, and its trigger “target” also needs "
        "the optimum. The selector knows neither: it pays for a CMA-ES prefix and chooses from that. "
        "The policy dynas knows neither, and has one set of settings. All run on fresh instances, while the bounds are "
        "the best of many noisy estimates. The archive's entries also had their own budgets and instances, and "
        "COCO's published ERTs lack those of 2018 and 2023.",
    ),
}


def live_sections(study: Study) -> list[Section]:
    """Every stored experiment that has results for the study, the latest of each kind first."""
    if study.store is None:
        return []
    sections = []
    for kind, (parts_of, id, title, introduction) in _SECTIONS.items():
        parts: list[str | Chart | Table] = []
        for experiment in load_experiments(study.store, kind):
            own = list(parts_of(experiment, study))
            if parts:  # Titles tell figures apart.
                own = [p if isinstance(p, str) else replace(p, title=f"{p.title} ({experiment.id})") for p in own]
            if own:
                parts += [live_sentences.origin(experiment), *own]
        if parts:
            sections.append(Section(id, title, [introduction, *parts]))
    return sections
