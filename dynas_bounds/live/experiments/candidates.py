"""Which switches, and which ways to use a single solver, are worth a real run in one cell."""

import math
from collections.abc import Iterable, Mapping
from itertools import permutations
from typing import NamedTuple

import numpy as np

from dynas_bounds.bounds.switching import remaining
from dynas_bounds.data.ert import ert_curves
from dynas_bounds.data.runs import TARGETS, Floats, Runs, target_index
from dynas_bounds.live.engine.policy import Policy
from dynas_bounds.live.engine.turns import Solver
from dynas_bounds.live.policies.restart import Restarts
from dynas_bounds.live.policies.switch import ON_STALL, ORACLE, Switch

NEAR = target_index(1e-2)
"""Where to try a pair when T has no opinion. `Records.scaled` fits this and the next two to another final target."""

FINISHERS = {"BFGS": NEAR, "CMA-ES": target_index(1e-4)}
"""Tried as A2, from these targets, even where they fail alone and T is infinite."""

LAST_SPLIT = target_index(1e-7)
GIVES_UP = 0.0
"""The split at which the trigger `stall` waits for the solver to give up."""


class Candidate(NamedTuple):
    """A `Switch` by its solvers' names or, with nothing but `a1`, that solver with restarts."""

    a1: str
    a2: str | None = None
    trigger: str | None = None
    split: float | None = None
    on_stall: str | None = None

    @property
    def switches(self) -> bool:
        return self.a2 not in (None, self.a1)

    def policy(self, solvers: Mapping[str, Solver], unit: float = 1.0) -> Policy:
        split = self.in_raw_values(unit).split
        if self.trigger is None or split is None:
            return Restarts(solvers[self.a1])
        second = None if self.a2 is None else solvers[self.a2]
        return Switch(solvers[self.a1], second, self.trigger, split, self.on_stall or "first")

    def in_raw_values(self, unit: float) -> Candidate:
        """Candidates count the split of `stall` in precisions, each of which is `unit` in raw values."""
        if self.trigger != "stall" or not self.split or unit == 1:
            return self
        return self._replace(split=float(f"{self.split * unit:.12g}"))

    def moved(self, steps: float) -> Candidate:
        """Later by so many steps: each a decade of precision, or 1.5 times the evaluations."""
        if not steps or not self.split:
            return self
        if self.trigger == "evaluations":
            return self._replace(split=float(max(round(self.split * 1.5**steps), 2)))
        return self._replace(split=float(TARGETS[min(max(target_index(self.split) + round(5 * steps), 0), LAST_SPLIT)]))


class Wanted(NamedTuple):
    """The parts of a switch that are fixed. None leaves a part to the search."""

    a1: str | None = None
    a2: str | None = None
    split: float | None = None
    on_stall: str | None = None

    def allows(self, a1: str, a2: str) -> bool:
        return self.a1 in (None, a1) and self.a2 in (None, a2)

    def in_precisions(self, trigger: str, unit: float) -> Wanted:
        """The reverse of `Candidate.in_raw_values`."""
        return self._replace(split=self.split / unit) if trigger == "stall" and self.split else self

    @property
    def names_a_pair(self) -> bool:
        return self.a1 is not None and self.a2 is not None


class Records:
    """Each solver's runs in one cell. The hit of the final `target` also stands for all harder ones."""

    def __init__(self, runs: Mapping[str, Runs], target: float) -> None:
        self.runs = runs
        self._final = target_index(target)
        self.near = self.scaled(NEAR)
        self.ert: dict[str, Floats] = {name: ert_curves(own).ert[0] for name, own in runs.items()}
        # Solvers that miss the final target rank by the last one that they reach.
        self.best = min(self.ert, key=lambda name: (self.ert[name][::-1].tolist(), name))
        self.best_ert = float(self.ert[self.best][-1])

    def scaled(self, index: int) -> int:
        """The target that is as far along the way to the final one as this is on the way to 1e-8."""
        return index * self._final // (len(TARGETS) - 1)

    def predicted(self, a1: str, a2: str) -> Floats:
        """T(A1, A2, τ) at every split. Unlike the bound, it does not ask that A1 can finish alone."""
        return self.ert[a1] + remaining(self.ert[a2])

    def split_like(self, a1: str, index: int, trigger: str) -> float:
        """The trigger's split that is most like switching at this target."""
        if trigger != "evaluations":
            return float(TARGETS[index])
        runs = self.runs[a1]
        hits = runs.hits[runs.hits[:, index] > 0, index]
        if not len(hits):
            return float(runs.length.min() // 2 + 1)
        # Late hits include restarts, and the count should fit a single attempt.
        return float(max(int(min(np.median(hits), 2 * hits.min())), runs.dim[0] + 1))


def switches(records: Records, trigger: str, wanted: Wanted) -> list[Candidate]:
    """The best pairs at their best split first. Safe bets follow the best pair: on hard functions T is mostly luck."""

    def candidate(a1: str, a2: str, index: int) -> Candidate:
        # An oracle's A2 starts near the optimum, where A1's state is worth keeping. Other triggers fire in any basin.
        on_stall = wanted.on_stall or ("resume" if trigger == ORACLE else "first")
        return Candidate(a1, a2, trigger, wanted.split or records.split_like(a1, index, trigger), on_stall)

    pairs = list(enumerate(candidate(*pair) for pair in _pairs(records, wanted)))
    safe_bets = [
        (0.5, candidate(records.best, finisher, records.scaled(index)))
        for finisher, index in FINISHERS.items()
        if finisher != records.best and finisher in records.ert and wanted.allows(records.best, finisher)
        if records.ert[records.best][records.scaled(index)] < math.inf
    ]
    return _in_order([*(pairs if wanted.split else _on_ladders(pairs)), *safe_bets])


def single_solvers(records: Records, trigger: str) -> list[Candidate]:
    """The rivals that change no solver: one that takes over from itself, or that the trigger restarts at random."""
    by_speed = sorted(records.ert, key=lambda name: records.ert[name][records.near])
    names = dict.fromkeys([by_speed[0], records.best, *by_speed])
    promising = [name for name in names if records.ert[name][records.near] < math.inf]
    ranked: list[tuple[float, Candidate]] = []
    for rank, name in enumerate(promising):
        split = records.split_like(name, records.near, trigger)
        rules = [(rank / 2, Candidate(name, name, trigger, split, "first" if trigger == "evaluations" else "best"))]
        if trigger != ORACLE:
            rules.append((rank / 2 + 0.1, Candidate(name, None, trigger, split)))
        ranked += _on_ladders(rules)
        if trigger == "stall" and records.ert[name][records.near] <= records.best_ert:
            ranked.append((rank / 4 - 0.4, Candidate(name, name, trigger, GIVES_UP, "best")))
    return _in_order(ranked)


def variants(winner: Candidate, wanted: Wanted, *, move_split: bool) -> list[Candidate]:
    """The winner itself, then with its other answers to a stall, then at splits beside its own."""
    near = [winner]
    if wanted.on_stall is None:
        near += [winner._replace(a2=winner.a2 or winner.a1, on_stall=on_stall) for on_stall in ON_STALL]
    if move_split and wanted.split is None:
        # Another answer to a stall may pay only when A2 starts earlier.
        near += [winner.moved(-0.4), winner.moved(0.4), *(other.moved(-1) for other in near)]
    return list(dict.fromkeys(near))


def _on_ladders(ranked: Iterable[tuple[float, Candidate]]) -> list[tuple[float, Candidate]]:
    """Each candidate at splits ever further from its own, which rank ever lower."""
    ladder = sorted(range(-5, 6), key=abs)
    return [(rank + 0.75 * abs(steps), each.moved(steps)) for rank, each in ranked for steps in ladder]


def _in_order(ranked: Iterable[tuple[float, Candidate]]) -> list[Candidate]:
    return list(dict.fromkeys(each for _, each in sorted(ranked, key=lambda entry: entry[0])))


def _pairs(records: Records, wanted: Wanted) -> list[tuple[str, str, int]]:
    """(A1, A2, index of the split) by estimated cost."""
    leaders = {records.best, min(records.ert, key=lambda name: records.ert[name][records.near])}
    estimates = []
    for a1, a2 in permutations(records.ert, 2):
        predicted = records.predicted(a1, a2)[: records.scaled(LAST_SPLIT) + 1]
        cost, index = float(predicted.min()), int(predicted.argmin())
        if cost == math.inf:
            index = records.near
            if (a1 in leaders or wanted.a1) and (a2 in FINISHERS or wanted.a2):
                # With nothing to go on, it ranks just ahead of not switching.
                cost = max(records.ert[a1][records.near], 0.9 * records.best_ert if records.best_ert < math.inf else 0)
        if wanted.allows(a1, a2) and (cost < math.inf or wanted.names_a_pair):
            estimates.append((cost, a1, a2, index))
    return [(a1, a2, index) for _, a1, a2, index in sorted(estimates)]
