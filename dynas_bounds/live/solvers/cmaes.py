"""CMA-ES with the active update and mirrored, orthogonal samples, after Hansen's tutorial (2016)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from dynas_bounds.data.runs import Floats, Ints
from dynas_bounds.live.engine.handover import Handover, Model
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.problems import BOUND, inside
from dynas_bounds.live.solvers.rounding import SHORTEST_STEP, rounding
from dynas_bounds.live.solvers.sampling import generations, likeliest_inside, mirrored_mass
from dynas_bounds.live.solvers.surrogate import Surrogate

MAX_CONDITION = 1e15
FLAT = 4
"""So many generations whose values differ only by rounding end a search."""

FASTEST_LEARNING = 0.8
"""Over √D, the most of the covariance that a generation replaces. A large population would forget it all."""


def usual_population(dim: int) -> int:
    """The tutorial's population size.

    >>> usual_population(5)
    8
    """
    return 4 + int(3 * math.log(dim))


class _Memory(NamedTuple):
    """What step size and shape leave out."""

    mean: Floats
    path: Floats
    step_path: Floats
    generation: int
    population: int


@dataclass(frozen=True)
class Cmaes:
    """`crowd` multiplies the usual population, and `learning` the covariance's usual rates.

    With a `surrogate`, most generations cost a few evaluations: it ranks the rest once its rank correlation with the
    latest values is `trust`. Where a rugged function hides all progress, the step would wander, so `drift` shrinks it.
    From the hand-over of another CMA-ES, it carries on where that left off.
    """

    crowd: float = 1
    surrogate: bool = False
    trust: float = 0.85
    learning: float = 1
    drift: float = 1.5

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        dim = objective.dim
        memory = start.memory if isinstance(start.memory, _Memory) else None
        size = memory.population if memory else round(self.crowd * usual_population(dim))
        search = _Distribution(start, size, self.learning)
        if memory:
            search.recall(memory)
        objective.describe(search.model)
        surrogate = Surrogate(dim, size, self.trust) if self.surrogate else None
        if surrogate:
            surrogate.add(start.points, start.values)
        history = _History(10 + 30 * dim // size)
        normals = generations(size, dim, rng)
        while search.is_sound():
            points = search.sample(next(normals), surrogate.minimum() if surrogate else None)
            if surrogate:
                order, values = surrogate.rank(objective, points, search.mean, search.whitening / search.step)
            else:
                values = objective.many(points)
                order = values.argsort()
            search.update(points, order)
            if history.has_ended(sorted(values.tolist())):
                return
            if history.is_no_better():
                search.step *= math.exp(-self.drift / history.patience)


class _History:
    def __init__(self, patience: int) -> None:
        self.patience = patience
        self._bests: list[float] = []
        self._medians: list[float] = []

    def is_no_better(self) -> bool:
        """Whether the last median is no better than that of `patience` generations before."""
        return len(self._medians) > self.patience and self._medians[-1] >= self._medians[-1 - self.patience]

    def has_ended(self, ordered: list[float]) -> bool:
        """Whether the values have been flat for a few generations, or no better for many."""
        bests, medians = self._bests, self._medians
        bests.append(ordered[0])
        medians.append(ordered[len(ordered) // 2])
        low = min(bests[-FLAT:])
        if len(bests) >= FLAT and not max(medians[-FLAT:]) - low > 30 * rounding(low):
            return True
        span = 4 * self.patience
        if len(bests) < span:
            return False
        third = span // 3
        is_stuck = all(np.median(each[-third:]) >= np.median(each[:third]) for each in (bests, medians))
        del bests[:third], medians[:third]
        return is_stuck


class _Distribution:
    """The normal distribution that is sampled, with the tutorial's rates of learning."""

    def __init__(self, start: Handover, size: int, learning: float) -> None:
        dim = len(start.x)
        directions, deviations = start.axes()
        self.mean, self.step = inside(start.x), float(deviations[-1])
        self.covariance = (directions * (deviations / self.step) ** 2) @ directions.T
        self._path, self._step_path, self._generation = np.zeros(dim), np.zeros(dim), 0

        ranks = math.log((size + 1) / 2) - np.log(np.arange(1, size + 1))
        good, bad = ranks[: size // 2], ranks[size // 2 :]
        mass, bad_mass = (float(part.sum() ** 2 / (part @ part)) for part in (good, bad))
        self._mass, self._parents = mass, np.pad(good / good.sum(), (0, len(bad)))
        self._path_rate = (4 + mass / dim) / (dim + 4 + 2 * mass / dim)
        self._step_rate = (mass + 2) / (dim + mass + 3)
        self._damping = 1 + self._step_rate + 2 * max(0, math.sqrt((mass - 1) / (dim + 1)) - 1)
        self._one = one = learning * 2 / ((dim + 1.3) ** 2 + mass)
        many = learning * 2 * (mass - 1.75 + 1 / mass) / ((dim + 2) ** 2 + mass)
        many = min(many, 1 - one, FASTEST_LEARNING / math.sqrt(dim))
        shrinking = min(1 + one / many, 1 + 2 * bad_mass / (mass + 2), (1 - one - many) / (dim * many))
        self._weights = many * np.concatenate([good / good.sum(), shrinking * bad / -bad.sum()])
        self._kept = 1 - one - float(self._weights.sum())
        self._usual_length = math.sqrt(dim) * (1 - 1 / (4 * dim) + 1 / (21 * dim**2))
        self._generations_a_decomposition = max(1, int(0.3 / ((one + many) * dim)))
        self._decompose()

    def model(self) -> Model:
        memory = _Memory(self.mean, self.step * self._path, self._step_path, self._generation, len(self._weights))
        return Model(self.step, self.covariance, memory)

    def recall(self, memory: _Memory) -> None:
        self.mean, self._generation = memory.mean, memory.generation
        self._path, self._step_path = memory.path / self.step, memory.step_path

    def is_sound(self) -> bool:
        return self._is_definite and SHORTEST_STEP < self.step * self._longest < 200 * BOUND

    def sample(self, normal: Floats, hint: Floats | None) -> Floats:
        """A generation from standard normal points. The first goes towards the hint, as far as is plausible."""
        if hint is not None:
            towards = (hint - self.mean).dot(self.whitening) / self.step
            normal[0] = towards * min(1, (self._usual_length + 2) / (math.sqrt(towards.dot(towards)) or 1))
        return likeliest_inside(self.mean + normal.dot(self.step * self._root), self.covariance)

    def update(self, points: Floats, order: Ints) -> None:
        """Learn from a generation. `order` lists its points from best to worst."""
        dim, ranks = len(self.mean), order.argsort()
        parents, weights = self._parents[ranks], self._weights[ranks]
        steps = (points - self.mean) / self.step
        white = steps.dot(self.whitening)
        squares = np.vecdot(white, white) + 1e-30
        if squares.max() > (limit := (self._usual_length + 4) ** 2):
            # The way back into the box can be one that the distribution has almost ruled out.
            steps *= np.sqrt(np.minimum(1, limit / squares))[:, None]
            white, squares = steps.dot(self.whitening), np.minimum(squares, limit)
        move, mass = parents.dot(steps), mirrored_mass(parents)
        self.mean = self.mean + self.step * move
        self._generation += 1

        rate = self._step_rate
        self._step_path = (1 - rate) * self._step_path + math.sqrt(rate * (2 - rate) * mass) * parents.dot(white)
        length = math.sqrt(self._step_path.dot(self._step_path)) / self._usual_length
        self.step *= math.exp(min(1, rate / self._damping * (length - 1)))

        self._path *= 1 - self._path_rate
        if length < (1.4 + 2 / (dim + 1)) * math.sqrt(1 - (1 - rate) ** (2 * self._generation)):
            self._path += math.sqrt(self._path_rate * (2 - self._path_rate) * self._mass) * move
        # Bad points count as if they had the usual length, which keeps the covariance definite.
        weights = np.where(parents, weights, weights * dim / squares)
        learnt = (steps.T * weights).dot(steps) + self._path[:, None] * (self._one * self._path)
        self.covariance = self._kept * self.covariance + learnt
        if self._generation % self._generations_a_decomposition == 0:
            self._decompose()

    def _decompose(self) -> None:
        variances, axes, failed = lapack.dsyevd(self.covariance)
        self._is_definite = not failed and bool(variances[0] * MAX_CONDITION > variances[-1] > 0)
        if self._is_definite:
            deviations = np.sqrt(variances)
            # Symmetric roots, so that the step's path keeps its meaning when the axes turn.
            self._root, self.whitening = (axes * deviations).dot(axes.T), (axes / deviations).dot(axes.T)
            self._longest = float(deviations[-1])
