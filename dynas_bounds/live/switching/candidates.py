"""Which switches are worth a real run, judged from the solvers' records in one cell."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from dynas_bounds.bounds.switching import remaining
from dynas_bounds.data.ert import ert_curves
from dynas_bounds.data.runs import TARGETS, Floats, Runs, target_index
from dynas_bounds.live.provenance import NamedSolver
from dynas_bounds.live.switching.switch import ON_STALL, ORACLE, Switch

NEAR = target_index(1e-2)
"""Where to try a pair when T has no opinion."""

FINISHERS = {"BFGS": NEAR, "CMA-ES": target_index(1e-4)}
"""Tried as A2, from these targets, even where they fail alone and T is infinite."""

LAST_SPLIT = target_index(1e-7)
LADDER = (0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5)


class CellRecords:
    """Each solver's runs in one cell."""

    def __init__(self, runs: Mapping[str, Runs]) -> None:
        self.runs = runs
        self.ert: dict[str, Floats] = {name: ert_curves(own).ert[0] for name, own in runs.items()}

    def ranking(self) -> list[str]:
        """The solvers by ERT at the final target; those that miss it, by the last one that they reach."""
        return sorted(self.ert, key=lambda name: (self.ert[name][::-1].tolist(), name))

    def predicted(self, a1: str, a2: str) -> Floats:
        """T(A1, A2, τ) at every split. Unlike the bound, it does not ask that A1 can finish alone."""
        return self.ert[a1] + remaining(self.ert[a2])


@dataclass(frozen=True)
class Wanted:
    """The parts of a switch that are fixed. None leaves a part to the search."""

    a1: str | None = None
    a2: str | None = None
    split: float | None = None
    on_stall: str | None = None

    def allows(self, a1: str, a2: str) -> bool:
        return self.a1 in (None, a1) and self.a2 in (None, a2)

    @property
    def names_a_pair(self) -> bool:
        return self.a1 is not None and self.a2 is not None


def candidates(records: CellRecords, solvers: Sequence[NamedSolver], trigger: str, wanted: Wanted) -> list[Switch]:
    """Switches, the most promising first: the best pairs at their best split, then further from both."""
    by_name = {solver.name: solver for solver in solvers}
    # The lowest priority comes first. The safe bets follow the best pair, and are not moved along the ladder.
    ladder = LADDER if wanted.split is None else (0,)
    starts = [(float(rank), pair, ladder) for rank, pair in enumerate(_pairs(records, wanted))]
    starts += [(0.5, pair, (0,)) for pair in _safe_bets(records, wanted)]
    ranked = []
    for rank, (a1, a2, index), moves in starts:
        # An oracle's A2 starts near the optimum, where A1's state is worth keeping.
        # The other triggers fire in any basin.
        on_stall = wanted.on_stall or ("resume" if trigger == ORACLE else "first")
        split = wanted.split or _split_like(records, a1, index, trigger)
        switch = Switch(by_name[a1], by_name[a2], trigger, split, on_stall)
        for steps in moves:
            ranked.append((rank + 0.75 * abs(steps), _moved(switch, steps) if steps else switch))
    return list(dict.fromkeys(switch for _, switch in sorted(ranked, key=lambda entry: entry[0])))


def variants(switch: Switch, wanted: Wanted, *, move_split: bool) -> list[Switch]:
    """The switch itself, then with its other answers to a stall, then at splits beside its own."""
    near = [switch, *(replace(switch, on_stall=on_stall) for on_stall in ON_STALL if wanted.on_stall is None)]
    if move_split and wanted.split is None:
        # Another answer to a stall may pay only when A2 starts earlier.
        near += [_moved(switch, -0.4), _moved(switch, 0.4), *(_moved(other, -1) for other in near)]
    return list(dict.fromkeys(near))


def _pairs(records: CellRecords, wanted: Wanted) -> list[tuple[str, str, int]]:
    """(A1, A2, index of the split) by estimated cost."""
    static = records.ranking()[0]
    static_ert = records.ert[static][-1]
    leaders = {static, min(records.ert, key=lambda name: records.ert[name][NEAR])}
    estimates = []
    for a1, a2 in permutations(records.ert, 2):
        if not wanted.allows(a1, a2):
            continue
        predicted = records.predicted(a1, a2)[: LAST_SPLIT + 1]
        cost, index = predicted.min(), int(predicted.argmin())
        if cost == math.inf:
            index = NEAR
            if (a1 in leaders or wanted.a1) and (a2 in FINISHERS or wanted.a2):
                # With nothing to go on, it ranks just ahead of not switching.
                cost = max(records.ert[a1][NEAR], 0.9 * static_ert if static_ert < math.inf else 0)
        if cost < math.inf or wanted.names_a_pair:
            estimates.append((cost, a1, a2, index))
    return [(a1, a2, index) for _, a1, a2, index in sorted(estimates)]


def _safe_bets(records: CellRecords, wanted: Wanted) -> list[tuple[str, str, int]]:
    """The best static solver, finished by another. On hard functions T is mostly luck, and these are not."""
    static = records.ranking()[0]
    return [
        (static, finisher, index)
        for finisher, index in FINISHERS.items()
        if finisher != static and finisher in records.ert and wanted.allows(static, finisher)
        if records.ert[static][index] < math.inf
    ]


def _split_like(records: CellRecords, a1: str, index: int, trigger: str) -> float:
    """The trigger's split that is most like switching at this target."""
    if trigger != "evaluations":
        return float(TARGETS[index])
    runs = records.runs[a1]
    hits = runs.hits[runs.hits[:, index] > 0, index]
    if not len(hits):
        return float(runs.length.min() // 2 + 1)
    # Late hits include restarts, and the count should fit a single attempt.
    return float(max(int(min(np.median(hits), 2 * hits.min())), runs.dim[0] + 1))


def _moved(switch: Switch, steps: float) -> Switch:
    """The switch made later by so many steps: each a decade of precision, or 1.5 times the evaluations."""
    if switch.trigger == "evaluations":
        return replace(switch, split=float(max(round(switch.split * 1.5**steps), 2)))
    index = min(max(target_index(switch.split) + round(5 * steps), 0), LAST_SPLIT)
    return replace(switch, split=float(TARGETS[index]))
