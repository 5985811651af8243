"""Random divisions of a cell's instances into two thirds that choose and one third that scores.

An instance is on the same side for every algorithm, with all its runs. So luck that belongs to an instance cannot
reach the score through a repeated run, or through a near copy of an algorithm.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynas_bounds.bounds.contenders import contenders
from dynas_bounds.data.cell import Rules
from dynas_bounds.data.ert import evaluations_spent
from dynas_bounds.data.runs import Bools, Floats, Ints, PooledRuns

DIVISIONS = 100
_VALUES_AT_ONCE = 3_000_000


def needed_successes(rules: Rules) -> int:
    """What the choosing runs must show: their share of `min_successes`."""
    return math.ceil(2 * rules.min_successes / 3)


def _draw(designs: Sequence[Ints], instances: int, divisions: int, seed: Sequence[int]) -> Bools:
    """Which instances choose, as division × instance. A design is the instances that some algorithm ran.

    The smallest designs draw first. Each later one brings its share to two thirds with the instances still free.
    """
    random = np.random.default_rng([*seed, instances])
    choosing, drawn = np.zeros((divisions, instances), bool), np.zeros(instances, bool)
    for design in sorted(designs, key=lambda design: (len(design), design.tolist())):
        free = design[~drawn[design]]
        if len(free):
            missing = round(2 * len(design) / 3) - choosing[:, design].sum(1, keepdims=True)
            choosing[:, free] = random.permuted(np.arange(len(free)) < missing, axis=1)
            drawn[free] = True
    return choosing


class _Stack(NamedTuple):
    """The algorithms that ran the same instances equally often. `spent` and `hit` are target × run × algorithm."""

    places: Ints
    instance: Ints
    spent: Floats
    hit: NDArray[np.float32]

    def only(self, kept: Bools) -> _Stack:
        return _Stack(self.places[kept], self.instance, self.spent.compress(kept, 2), self.hit.compress(kept, 2))


class Block(NamedTuple):
    """Some divisions, with the ERTs on their choosing runs and where those rest on enough successes.

    Both are division × algorithm × target.
    """

    divisions: Ints
    ert: Floats
    reached: Bools


class ScoringRuns(NamedTuple):
    """One row for each scoring run of each pick: what it spent on the pick's target, and whether it hit it."""

    pick: Ints
    instance: Ints
    spent: Ints
    hit: Bools


class Divisions:
    """The runs of one cell, divided `count` times. Each algorithm must have run at least two instances."""

    def __init__(self, rows: PooledRuns, rules: Rules, count: int, seed: Sequence[int]) -> None:
        self.rules, self.count = rules, count
        self._starts = rows.owner_starts()
        self._sizes = np.diff(self._starts, append=len(rows))
        self._order = order = np.lexsort((rows.instance, rows.owner))
        ids, self._instance = np.unique(rows.instance[order], return_inverse=True)
        self._hits, self._length = rows.hits[:, : rules.targets], rows.length[order]
        self._stacks = self._stack()
        self.instances = len(ids)
        self.choosing = _draw([np.unique(stack.instance) for stack in self._stacks], self.instances, count, seed)

    def _stack(self) -> list[_Stack]:
        by_design = defaultdict(list)
        for place, (start, size) in enumerate(zip(self._starts.tolist(), self._sizes.tolist(), strict=True)):
            by_design[self._instance[start : start + size].tobytes()].append(place)
        stacks = []
        for places in by_design.values():
            rows = np.arange(self._sizes[places[0]])[:, None] + self._starts[places]
            hits = np.empty((self.rules.targets, *rows.shape), self._hits.dtype)
            for run, own in enumerate(self._order[rows]):  # A run at a time, the turning stays in the cache.
                hits[:, run] = self._hits[own].T
            length: Floats = self._length[rows].astype(float)
            spent = evaluations_spent(hits[..., None], length)[..., 0]
            hit = (hits > 0).astype(np.float32)  # Exact for counts of up to 16 million.
            stacks.append(_Stack(np.array(places), self._instance[rows[:, 0]], spent, hit))
        return stacks

    def instances_of(self, algorithm: int) -> int:
        start = self._starts[algorithm]
        return len(np.unique(self._instance[start : start + self._sizes[algorithm]]))

    def keep_contenders(self) -> Ints:
        """Leave out of the `blocks` those that no division can put in a best schedule. Returns the others' places."""
        least, most = zip(*map(self._step_ranges, self._stacks), strict=True)
        kept = contenders(np.hstack(least), np.hstack(most))
        by_stack = np.split(kept, np.cumsum([len(stack.places) for stack in self._stacks[:-1]]).astype(int))
        self._stacks = [stack.only(own) for stack, own in zip(self._stacks, by_stack, strict=True) if own.any()]
        return np.sort(np.concatenate([stack.places for stack in self._stacks]))

    def _step_ranges(self, stack: _Stack) -> tuple[Floats, Floats]:
        """Over all divisions, the least that the ERT rises on the way to each target, and the most.

        It rises by the choosing runs' mean step, or by more if some fail. So only those that never fail have a most.
        """
        choosing = self._choosing_runs(stack, slice(None))
        counts = choosing.sum(1, keepdims=True)
        shares = (choosing / counts.clip(1)).astype(np.float32)
        least, most = np.empty((2, len(stack.spent), len(stack.places)))
        for target, spent in enumerate(stack.spent):
            steps = spent - stack.spent[target - 1] if target else spent
            means = shares @ steps.astype(np.float32)
            least[target], most[target] = means.min(0), means.max(0)
        return least, most[:, stack.hit[-1].all(0) & (counts.min() >= needed_successes(self.rules))]

    def blocks(self, *, legs: int = 2) -> Iterator[Block]:
        """All divisions, so few at a time that choosing schedules of `legs` legs takes bounded memory."""
        algorithms = sum(len(stack.places) for stack in self._stacks)
        step = max(1, _VALUES_AT_ONCE // (max(algorithms, legs) * self.rules.targets))
        return map(self._block, np.array_split(np.arange(self.count), math.ceil(self.count / step)))

    def _block(self, divisions: Ints) -> Block:
        erts, reached = zip(*(self._choosing_ert(stack, divisions) for stack in self._stacks), strict=True)
        return Block(divisions, self._by_algorithm(erts), self._by_algorithm(reached))

    def _choosing_runs(self, stack: _Stack, divisions: Ints | slice) -> Bools:
        choosing = self.choosing[divisions][:, stack.instance]
        # Where designs overlap, a division may leave one no run to score. Its algorithms then sit that one out.
        choosing[choosing.all(1)] = False
        return choosing

    def _choosing_ert(self, stack: _Stack, divisions: Ints) -> tuple[Floats, Bools]:
        choosing = self._choosing_runs(stack, divisions)
        spent, successes = choosing.astype(float) @ stack.spent, choosing.astype(np.float32) @ stack.hit
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.divide(spent, successes, out=spent), successes >= needed_successes(self.rules)

    def _by_algorithm(self, parts: Sequence[np.ndarray]) -> np.ndarray:
        # Algorithms stay adjacent in memory, because every step takes a minimum over them.
        if len(parts) == 1:
            return parts[0].transpose(1, 2, 0)
        order = np.argsort(np.concatenate([stack.places for stack in self._stacks]))
        return np.concatenate(parts, 2).take(order, 2).transpose(1, 2, 0)

    def scoring_runs(self, divisions: Ints, algorithms: Ints, targets: Ints) -> ScoringRuns:
        """The scoring runs of some picks. Pick i is `algorithms[i]` on `targets[i]` in `divisions[i]`."""
        sizes = self._sizes[algorithms]
        pick = np.arange(len(sizes)).repeat(sizes)
        row = self._starts[algorithms][pick] + np.arange(len(pick)) - (sizes.cumsum() - sizes)[pick]
        scores = ~self.choosing[divisions[pick], self._instance[row]]
        pick, row = pick[scores], row[scores]
        hits = self._hits[self._order[row], targets[pick]]
        spent = evaluations_spent(hits[:, None], self._length[row])[:, 0]
        return ScoringRuns(pick, self._instance[row], spent, hits > 0)
