"""The runs of many algorithms in one dimension, from the store or from memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, islice

import numpy as np

from dynas_bounds.data.entries import Entry, runs_of
from dynas_bounds.data.runs import Ints, PooledRuns, Runs
from dynas_bounds.data.threads import working_ahead

RunReaders = Mapping[str, Callable[[int], Runs]]

_ALGORITHMS_A_POOL = 72  # Larger pools do not fit into the gaps in memory that a report's overview leaves.


def _batches(readers: RunReaders) -> Iterator[RunReaders]:
    """A few at a time, in order. Those of a batch are all in files, or all in memory."""
    for _, alike in groupby(readers.items(), lambda pair: isinstance(pair[1], Entry)):
        while some := dict(islice(alike, _ALGORITHMS_A_POOL)):
            yield some


def _pools(readers: RunReaders, dim: int) -> Iterator[tuple[list[str], PooledRuns]]:
    """Each batch's names and runs. An algorithm's runs are sorted by cell."""

    def pooled(some: RunReaders) -> tuple[list[str], PooledRuns]:
        if entries := [read for read in some.values() if isinstance(read, Entry)]:
            return list(some), runs_of(entries, dim)
        return list(some), PooledRuns.of([read(dim).sorted_by_cell() for read in some.values()])

    return (reading.result() for reading in working_ahead(pooled, _batches(readers), threads=1, most=1))


def read_runs(readers: RunReaders, dim: int) -> Iterator[tuple[str, Runs]]:
    """Each algorithm's runs, sorted by cell."""
    for names, pool in _pools(readers, dim):
        for owner, name in enumerate(names):
            yield name, pool.owned_by(owner)


def _narrow(values: Ints) -> np.ndarray:
    """In half the size, where they fit. Sums and differences of those could overflow."""
    fits = values.dtype == np.int64 and -(2**31) <= values.min(initial=0) <= values.max(initial=0) < 2**31
    return values.astype(np.int32) if fits else values


def _wide(values: np.ndarray) -> Ints:
    return values.astype(np.int64) if values.dtype == np.int32 else values


class HeldRuns:
    """The runs of one dimension, in little memory. An algorithm is known by its place among the `names`."""

    def __init__(self, readers: RunReaders, names: Sequence[str], dim: int) -> None:
        self._names = names
        self._pools: list[tuple[list[int], PooledRuns]] = []
        place_of = {name: place for place, name in enumerate(names)}
        for some, pool in _pools({name: readers[name] for name in names if name in readers}, dim):
            places = [place_of[name] for name in some]
            placed = replace(pool, owner=np.take(places, pool.owner))
            self._pools.append((places, PooledRuns(*map(_narrow, vars(placed).values()))))

    def each(self) -> Iterator[tuple[str, Runs]]:
        """What `read_runs` gives."""
        for places, pool in self._pools:
            for place in places:
                yield self._names[place], Runs(*map(_wide, vars(pool.owned_by(place)).values()))

    def on_function(self, function: int, places: Ints) -> PooledRuns | None:
        """The runs of some algorithms, as narrow as they are held. None if they have none."""
        wanted = np.zeros(len(self._names), bool)
        wanted[places] = True
        parts = [pool[np.flatnonzero((pool.function == function) & wanted[pool.owner])] for _, pool in self._pools]
        return PooledRuns.concat(parts) if any(parts) else None
