"""The runs of many algorithms in one dimension, from the store or from memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from dynas_bounds.data.entries import FILES_AT_ONCE, Entry, runs_of
from dynas_bounds.data.runs import Ints, PooledRuns, Runs

RunReaders = Mapping[str, Callable[[int], Runs]]

_ALGORITHMS_A_POOL = 8  # Larger pools do not fit into the memory that a report's overview has freed.


def read_runs(readers: RunReaders, dim: int) -> Iterator[tuple[str, Runs]]:
    """Each algorithm's runs, sorted by cell."""
    remaining = iter(readers.items())
    while some := dict(islice(remaining, FILES_AT_ONCE)):
        entries = {name: read for name, read in some.items() if isinstance(read, Entry)}
        stored = dict(zip(entries, runs_of(list(entries.values()), dim), strict=True))
        for name, read in some.items():
            yield name, stored[name] if name in stored else read(dim).sorted_by_cell()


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
        remaining = read_runs({name: readers[name] for name in names if name in readers}, dim)
        while some := {place_of[name]: runs for name, runs in islice(remaining, _ALGORITHMS_A_POOL)}:
            pool = PooledRuns.of(list(some.values()), list(some))
            self._pools.append((list(some), PooledRuns(*map(_narrow, vars(pool).values()))))

    def each(self) -> Iterator[tuple[str, Runs]]:
        """What `read_runs` gives."""
        for places, pool in self._pools:
            runs = Runs(*map(_wide, (pool.function, pool.dim, pool.instance, pool.length, pool.hits)))
            for place in places:
                start, stop = pool.owner.searchsorted((place, place + 1)).tolist()
                yield self._names[place], runs[start:stop]

    def on_function(self, function: int, places: Ints) -> PooledRuns | None:
        """The runs of some algorithms, as narrow as they are held. None if they have none."""
        wanted = np.zeros(len(self._names), bool)
        wanted[places] = True
        parts = [pool[np.flatnonzero((pool.function == function) & wanted[pool.owner])] for _, pool in self._pools]
        return PooledRuns.concat(parts) if any(parts) else None
