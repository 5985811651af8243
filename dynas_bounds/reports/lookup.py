"""What the page shows of any algorithm that is looked up. All of it is computed here; the page only lays it out."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from dynas_bounds.bounds.switching import at_most, first_best, remaining, role_costs
from dynas_bounds.data.cell import Cell
from dynas_bounds.data.runs import TARGETS, Floats, Ints
from dynas_bounds.data.store import Algorithm
from dynas_bounds.data.study import Study
from dynas_bounds.data.wording import count, series
from dynas_bounds.reports.parts import Spec
from dynas_bounds.reports.standings import Standings
from dynas_bounds.reports.style import ratio
from dynas_bounds.reports.summary import SOURCES, Figure
from dynas_bounds.tables.data import damaged, why_inadmissible
from dynas_bounds.tables.labels import labelled

NAMED_PARTNERS = 3
NAMED_PROBLEMS = 5
NOBODY = -1


class Role(NamedTuple):
    """For each algorithm of a cell: its I1 or I2, the partner that gives it, and the split point's index.

    The partner is a place among the study's algorithms, or `NOBODY` where the lowest T needs no switch.
    """

    value: Floats
    partner: Ints
    split: Ints


def roles(cell: Cell) -> tuple[Role, Role]:
    """Each algorithm as starter and as finisher, in a cell in which some algorithm is admissible."""
    head, tail = cell.usable, remaining(cell.usable)
    as_starter, as_finisher = role_costs(head)

    def role(own: Floats, others: Floats, lowest: Floats) -> Role:
        costs = own + others.min(0)
        split = first_best(costs)
        partner = cell.members[others.argmin(0)[split]]
        return Role(lowest / as_starter.min(), np.where(at_most(costs[:, -1], lowest), NOBODY, partner), split)

    return role(head, tail, as_starter), role(tail, head, as_finisher)


def _short(values: Floats, decimals: int) -> list[float]:
    """Numbers as short as the page prints them, with 0 for none."""
    return np.where(np.isfinite(values), values, 0).round(decimals).tolist()  # type: ignore[no-any-return]


def _cell_data(cell: Cell, reasons: dict[int, str]) -> Spec:
    """Lists in the order of `members`, except for `reasons`, which has only those that are not admissible."""
    final = cell.usable[:, -1]
    data = {"function": cell.function, "members": cell.members, "reasons": reasons}
    if not cell.admissible.any():
        return data
    data |= {
        "best": int(cell.members[first_best(final)]),
        "static": final.min(),
        "ert": _short(final, 3),
        "ratio": _short(final / final.min(), 2),
        "successes": cell.successes[:, -1],
        "runs": cell.runs,
    }
    for name, role in zip(("i1", "i2"), roles(cell), strict=True):
        data[name] = {"value": _short(role.value, 2), "partner": role.partner, "split": role.split}
    return data


def _partners(cells: list[Spec], names: list[str]) -> dict[int, list[str]]:
    """For each algorithm, sentences on the partners that are most often its best."""
    sentences = defaultdict(list)
    for role, opening in (("i1", "As starter, its best finisher is"), ("i2", "As finisher, its best starter is")):
        partners = defaultdict(list)
        for cell in cells:
            if role in cell:
                for member, partner in zip(cell["members"].tolist(), cell[role]["partner"].tolist(), strict=True):
                    if partner != NOBODY:
                        partners[member].append(partner)
        for member, own in partners.items():
            tally = Counter(own)
            (first, functions), *others = tally.most_common(NAMED_PARTNERS)
            words = [f"{names[first]} on {count(functions, 'function')}"]
            words += [f"{names[other]} on {number}" for other, number in others]
            if rest := len(own) - functions - sum(number for _, number in others):
                words.append(f"others on {rest}")
            sentences[member].append(f"{opening} {series(words)}.")
    return sentences


def _left_out(study: Study, cells: list[Spec]) -> dict[int, list[str]]:
    """For each algorithm, sentences on where and why it takes no part."""
    by_reason: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    everyone = np.arange(len(study.names))
    for cell in cells:
        for member in np.setdiff1d(everyone, cell["members"]).tolist():
            by_reason[member]["no data"].append(cell["function"])
        for index, reason in cell["reasons"].items():
            by_reason[int(cell["members"][index])][reason].append(cell["function"])
    sentences = defaultdict(list)
    for member, reasons in by_reason.items():
        for reason, functions in reasons.items():
            sentences[member].append(f"Not admissible on {labelled(functions, study.suite)}: {reason}.")
    places = {name: place for place, name in enumerate(study.names)}
    for name, problems in damaged(study).group_by("algorithm").agg("reason").rows():
        sentences[places[name]] += [f"Warning: {problem}" for problem in problems[:NAMED_PROBLEMS]]
        if len(problems) > NAMED_PROBLEMS:
            sentences[places[name]].append(f"`dynas-bounds table excluded` lists all {len(problems):,} faults.")
    return sentences


def _figures(row: dict[str, Any] | None, value: dict[str, Any] | None, standings: Standings) -> list[Figure]:
    if row is None:
        return []
    figures = [
        (f"{row['rank']:,} of {len(standings.rows):,}", "rank"),
        (ratio(row["score"]), "score; 1 equals the best on each function"),
        (f"{row['best_on']} of {len(standings.analysis.solved)}", "solvable functions on which it is best alone"),
    ]
    if value:
        error = f" (standard error {value['error']:.2%})" if value["error"] else ""
        figures.append((f"{value['dynamic']:.2%}", f"dynamic Shapley value{error}; static {value['static']:.2%}"))
    return figures


def _origin(algorithm: Algorithm, has_runs: bool) -> str:
    year = f", {algorithm.year}" if algorithm.year else ""
    return f"{'Runs' if has_runs else 'ERTs'} {SOURCES[algorithm.source]}{year}"


def lookup_data(standings: Standings, *, paper_only: bool) -> Spec:
    """One dimension's data, in size algorithms × functions. `algorithms` is in the order of the study's names."""
    analysis = standings.analysis
    study = analysis.study
    cells = []
    for cell in study.cells():
        reasons = {index: why_inadmissible(cell, index) for index in np.flatnonzero(~cell.admissible).tolist()}
        cells.append(_cell_data(cell, reasons))
    has_values = not paper_only and len(study.names) > 1
    values = analysis.shapley.rows_by_key("algorithm", named=True, unique=True) if has_values else {}
    partners, left_out = _partners(cells, study.names), _left_out(study, cells)
    algorithms = [
        {
            "origin": _origin(algorithm, algorithm.name in study.run_readers),
            "figures": _figures(standings.rows.get(algorithm.name), values.get(algorithm.name), standings),
            "sentences": [" ".join(standings.sentences(algorithm.name)), *partners[place]],
            "leftOut": left_out[place],
        }
        for place, algorithm in enumerate(study.algorithms)
    ]
    return {"algorithms": algorithms, "cells": cells, "targets": TARGETS}
