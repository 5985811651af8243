"""ERT curves in only some dimensions, so that a study's memory follows what was asked for."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dynas_bounds.data.entries import FILES_AT_ONCE, Algorithm, Entry, StoredFile, curves_of
from dynas_bounds.data.runs import Coverage, Curves


@dataclass(frozen=True, eq=False, kw_only=True)
class Excerpt(Algorithm):
    """A stored algorithm whose `data` holds only the dimensions `dims`. `whole` lists the cells of all.

    `spare` may hold the curves of all dimensions, for the first who needs them. Later ones read the `file` again.
    """

    dims: frozenset[int]
    whole: Coverage
    file: StoredFile
    spare: list[Curves]

    def coverage(self) -> Coverage:
        return self.whole


def _compact(curves: Curves) -> Curves:
    """Successes take as few bits as the runs allow."""
    bits = np.min_scalar_type(-2 * int(curves.runs.max(initial=1)) - 1)
    return Curves(curves.function, curves.dim, curves.runs, curves.ert, curves.successes.astype(bits, copy=False))


def _within(curves: Curves, dims: Collection[int]) -> Curves:
    """A copy, so that the rest can be freed, unless all is wanted."""
    wanted = np.array([dim in dims for dim in curves.dim.tolist()])
    return curves if wanted.all() else curves[wanted]


def excerpt(entry: Entry, dims: Collection[int], *, spare: bool) -> Entry:
    curves = _compact(entry.summary.curves())
    whole, spares = Coverage(curves.function, curves.dim, curves.runs), [curves] if spare else []
    details: dict[str, Any] = vars(entry.summary) | {"data": _within(curves, dims)}
    return replace(entry, summary=Excerpt(**details, dims=frozenset(dims), file=entry.file, whole=whole, spare=spares))


def _whole_curves(excerpts: Sequence[Excerpt]) -> Iterator[Curves]:
    for first in range(0, len(excerpts), FILES_AT_ONCE):
        some = excerpts[first : first + FILES_AT_ONCE]
        if all(each.spare for each in some):
            yield from (each.spare.pop() for each in some)
        else:
            yield from map(_compact, curves_of([each.file.read() for each in some]))


def covering(algorithms: Sequence[Algorithm], dims: Collection[int]) -> Sequence[Algorithm]:
    """The algorithms with their curves in these dimensions: the same sequence, if none lacks any."""
    lacking = [each for each in algorithms if isinstance(each, Excerpt) and not each.dims.issuperset(dims)]
    read: dict[Algorithm, Algorithm] = {
        each: replace(each, data=_within(curves, dims), dims=frozenset(dims))
        for each, curves in zip(lacking, _whole_curves(lacking), strict=True)
    }
    return [read.get(each, each) for each in algorithms] if read else algorithms
