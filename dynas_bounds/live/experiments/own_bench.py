"""Runs on a user's problem: as plain values, or on the grid once the records have fixed what a precision is."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.progress import Progress
from dynas_bounds.data.runs import Floats, Ints, Runs, first_hits
from dynas_bounds.live.engine.objective import FINAL_TARGET, Objective
from dynas_bounds.live.engine.policy import Policy
from dynas_bounds.live.experiments.bench import Bench, generator
from dynas_bounds.live.experiments.own_problem import Evaluator, NamedProblem


def _generator(problem: NamedProblem, seed: int, run: int, *more: int | str) -> np.random.Generator:
    """By the problem's name, since its id depends on what else the store holds."""
    return generator(seed, problem.name, problem.dim, run, *more)


@dataclass(frozen=True)
class ValuesTask:
    """One run that uses its whole budget, unless it comes within 1e-8 of a known optimum. `progress_of` reads it."""

    problem: NamedProblem
    budget: int
    seed: int
    policy: Policy
    number: int

    def run(self) -> pl.DataFrame:
        problem, instance = self.problem, self.problem.instance_of(self.number)
        evaluator = Evaluator(problem, instance)
        floor = problem.floors[instance - 1] if problem.floors else math.nan
        objective = Objective(
            evaluator.on_the_cube(), problem.dim, budget=self.budget, optimum=floor, target=FINAL_TARGET, traced=True
        )
        try:
            self.policy(objective, None, _generator(problem, self.seed, self.number))
        except DynasError as error:
            raise DynasError(f"On {problem.name}, run {self.number}, seed {self.seed}: {error}") from error
        evaluations, values = objective.improvements()
        run = {
            "dim": problem.dim,
            "instance": instance,
            "length": objective.evaluations,
            "failures": evaluator.failures,
        }
        lists = pl.DataFrame({"evaluations": evaluations, "values": values}).select(pl.all().implode())
        return lists.with_columns(**run, cause=pl.lit(evaluator.first_cause))


def progress_of(runs: Iterable[tuple[int, pl.DataFrame]]) -> Progress:
    """From function ids, each with the result of a `ValuesTask`."""
    functions, frames = zip(*runs, strict=True)
    rows = pl.concat(frames)
    lists = (rows[name].to_list() for name in ("evaluations", "values"))
    return Progress.of(functions, rows["dim"], rows["instance"], rows["length"], *lists)


class Scale(NamedTuple):
    """What a precision is on one instance: how many times `unit` a value lies above `best`."""

    best: float
    unit: float

    def goal(self, target: float) -> float:
        return self.best + self.unit * target

    def precision(self, values: Floats, target: float) -> Floats:
        """It is 0 from the final target on, whose hit therefore also stands for all harder ones."""
        precision = np.maximum((values - self.best) / self.unit, np.nextafter(target, math.inf))
        return np.where(values <= self.goal(target), 0.0, precision)

    def hits(self, evaluations: Ints, values: Floats, target: float) -> Ints:
        hits: Ints = first_hits(np.zeros_like(evaluations), evaluations, self.precision(values, target), 1)[0]
        return hits


class _ScaledObjective(Objective):
    """A run that ends at the final target. Only a stated optimum can be asked for."""

    def __init__(self, bench: OwnBench, run: int, stop_at_target: bool, cut_off: float) -> None:
        instance = bench.problem.instance_of(run)
        self._scale, self._final = bench.scales[instance - 1], bench.target
        self._floor = self._scale.best if bench.problem.floors else math.nan
        function = Evaluator(bench.problem, instance).on_the_cube()
        goal = self._scale.goal(bench.target) if stop_at_target else -math.inf
        super().__init__(function, bench.dim, budget=bench.budget, optimum=0.0, target=goal, cut_off=cut_off)

    def value_at(self, precision: float) -> float:
        return self._floor + precision

    def _progress(self) -> tuple[Ints, Floats]:
        evaluations, values = self.improvements()
        return evaluations, self._scale.precision(values, self._final)


@dataclass(frozen=True, kw_only=True)
class OwnBench(Bench):
    """What a bench calls an instance is here the number of a run. There is one of `scales` for each real instance."""

    problem: NamedProblem
    scales: Sequence[Scale]

    def objective(self, instance: int, *, stop_at_target: bool = True, cut_off: float = math.inf) -> Objective:
        return _ScaledObjective(self, instance, stop_at_target, cut_off)

    def generator(self, instance: int, *more: int | str) -> np.random.Generator:
        return _generator(self.problem, self.seed, instance, *more)

    def graded(self, progress: Progress) -> Runs:
        """The hits of runs on this problem."""
        each_run = zip(progress.instance, progress.evaluations, progress.values, strict=True)
        hits = [self.scales[instance - 1].hits(counts, values, self.target) for instance, counts, values in each_run]
        return Runs(progress.function, progress.dim, progress.instance, progress.length, np.array(hits))
