"""Where policies are run and compared: one function in one dimension, with a budget and a seed."""

import math
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import polars as pl

from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.runs import Runs
from dynas_bounds.data.suite import Suite
from dynas_bounds.live.engine.objective import suite_objective
from dynas_bounds.live.engine.policy import Policy


def generator(*identity: int | str) -> np.random.Generator:
    """The random generator of the run with this identity, whichever process runs it and whenever.

    >>> bool(generator(1, "train", 8).random() == generator(1, "train", 8).random())
    True
    """
    words = [zlib.crc32(part.encode()) if isinstance(part, str) else part for part in identity]
    # numpy pads with zeros, so the length tells (1,) from (1, 0).
    return np.random.default_rng([len(words), *words])


@dataclass(frozen=True)
class Bench:
    suite: Suite
    function: int
    dim: int
    budget: int
    seed: int

    def run(self, policy: Policy, instances: Iterable[int], *, cut_off: float = math.inf) -> Runs:
        """One run an instance. Every policy gets the same seed there, so that comparisons are paired."""
        rows = []
        for instance in instances:
            problem = (self.function, self.dim, instance)
            objective = suite_objective(self.suite, *problem, budget=self.budget, cut_off=cut_off)
            with self.blaming(instance):
                policy(objective, None, generator(self.seed, *problem))
            rows.append((*problem, objective.evaluations, objective.hits()))
        return Runs(*map(np.array, zip(*rows, strict=True)))

    @contextmanager
    def blaming(self, instance: int) -> Iterator[None]:
        """Say where a solver failed, so that its author can run that case again."""
        try:
            yield
        except DynasError as error:
            raise DynasError(
                f"On f{self.function} in {self.dim}-D, instance {instance}, seed {self.seed}: {error}"
            ) from error


@dataclass(frozen=True)
class RunTask:
    """A policy's runs. `runs_of` reads the result."""

    bench: Bench
    policy: Policy
    instances: range

    def run(self) -> pl.DataFrame:
        return pl.DataFrame(vars(self.bench.run(self.policy, self.instances)))


def runs_of(*frames: pl.DataFrame) -> Runs:
    return Runs(*(column.to_numpy() for column in pl.concat(frames)))
