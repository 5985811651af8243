"""Which runs of an added path make up which algorithm."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

import numpy as np

from dynas_bounds.archive.dataset import DataSet
from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.names import clean_name
from dynas_bounds.data.runs import Problem, Runs

Experiments = Literal["merge", "split"] | None

FULL_EXPERIMENT = 15


@dataclass(frozen=True)
class Part:
    """One algorithm of a data set. The label is empty where it is the only one."""

    label: str
    runs: Runs
    problems: list[Problem]
    folders: int


@dataclass(frozen=True)
class _Batch:
    """The runs of one listing."""

    index: int
    algorithm: str
    folder: str
    cell: tuple[int | None, int | None]
    runs: int


def _by(batches: Sequence[_Batch], key: Callable[[_Batch], str]) -> dict[str, list[_Batch]]:
    groups = defaultdict(list)
    for batch in batches:
        groups[key(batch)].append(batch)
    return dict(groups)


def _overlap(batches: Sequence[_Batch], key: Callable[[_Batch], str], runs: int) -> tuple[str, str] | None:
    """Two keys that each have at least so many runs of the same cell."""
    counts: Counter[tuple[Hashable, str]] = Counter()
    for batch in batches:
        counts[batch.cell, key(batch)] += batch.runs
    first: dict[Hashable, str] = {}
    for (cell, name), count in counts.items():
        if count >= runs and first.setdefault(cell, name) != name:
            return first[cell], name
    return None


def _folder(batch: _Batch) -> str:
    return batch.folder


def _by_subfolder(batches: Sequence[_Batch]) -> dict[str, list[_Batch]]:
    """Split at the highest level of folders that sets the experiments apart, so that batches stay pooled."""
    paths = {batch.folder: batch.folder.split("/") for batch in batches}
    shared = sum(1 for _ in takewhile(lambda level: len(set(level)) == 1, zip(*paths.values(), strict=False)))
    for depth in range(shared + 1, max(map(len, paths.values())) + 1):
        labels = {folder: "-".join(parts[shared:depth]) for folder, parts in paths.items()}
        groups = _by(batches, lambda batch: labels[batch.folder])  # noqa: B023
        if not any(_overlap(group, _folder, FULL_EXPERIMENT) for group in groups.values()):
            break
    return groups


def _groups(batches: Sequence[_Batch], experiments: Experiments) -> list[tuple[str, Sequence[_Batch]]]:
    if experiments == "merge":
        return [("", batches)]
    several = _overlap(batches, lambda batch: batch.algorithm, 1)
    by_id = _by(batches, lambda batch: batch.algorithm) if several else {"": list(batches)}
    named: list[tuple[str, str, Sequence[_Batch]]] = []
    for algorithm, group in by_id.items():
        if experiments == "split" and _overlap(group, _folder, 1):
            named += [(algorithm, folder, part) for folder, part in _by_subfolder(group).items()]
        elif clash := _overlap(group, _folder, FULL_EXPERIMENT):
            raise DynasError(
                f"The folders {clash[0] or '.'} and {clash[1] or '.'} each hold {FULL_EXPERIMENT} or more runs of "
                f"the same function and dimension, under the same algId '{group[0].algorithm}'. Pass --merge if "
                "they are one algorithm, or --split to make one algorithm of each folder."
            )
        else:
            named.append((algorithm, "", group))
    labels = Counter(folder or algorithm for algorithm, folder, _ in named)
    groups = []
    for algorithm, folder, part in named:
        label = folder or algorithm
        groups.append((clean_name(label if labels[label] == 1 else f"{folder} {algorithm}"), part))
    return groups


def parts(data: DataSet, experiments: Experiments) -> list[Part]:
    """One algorithm, unless different algIds cover the same cell, or `experiments` says to split."""
    counts = np.bincount(data.origin, minlength=len(data.listings)).tolist()
    batches = [
        _Batch(index, clean_name(each.algorithm), posixpath.dirname(each.file), (each.function, each.dim), count)
        for index, (each, count) in enumerate(zip(data.listings, counts, strict=True))
        if count
    ]
    groups = _groups(batches, experiments)
    owners: dict[tuple[str, str] | str, set[str]] = defaultdict(set)
    for label, group in groups:
        for batch in group:
            owners[batch.algorithm, batch.folder].add(label)
            owners[batch.algorithm].add(label)
    problems = defaultdict(list)
    for listing, problem in data.problems:
        algorithm = clean_name(listing.algorithm) if listing else ""
        folder = posixpath.dirname(problem.file if listing is None else listing.file)
        for label in owners.get((algorithm, folder)) or owners.get(algorithm) or dict(groups):
            problems[label].append(problem)
    return [
        Part(
            label,
            data.runs[np.isin(data.origin, [batch.index for batch in group])],
            problems[label],
            len({batch.folder for batch in group}),
        )
        for label, group in groups
    ]
