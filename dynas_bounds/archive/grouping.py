"""Which runs of an added path make up which algorithm."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

import numpy as np

from dynas_bounds.archive.dataset import DataSet
from dynas_bounds.archive.index import Listing
from dynas_bounds.archive.members import without_archive_suffix
from dynas_bounds.data.entries import Data
from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.ert import ert_curves
from dynas_bounds.data.names import clean_name
from dynas_bounds.data.runs import Bools, Problem, Runs
from dynas_bounds.data.suite import is_coco
from dynas_bounds.data.timed import TimedRuns

Experiments = Literal["merge", "split"] | None

FULL_EXPERIMENT = 15
DESIGN_OF_2009 = Counter({1: 3, 2: 3, 3: 3, 4: 3, 5: 3})
"""Runs by instance. Some experiments of that year spread the repetitions over several folders."""
DEFAULT_NAMES = ("", "ALG", "algorithm_name")


@dataclass(frozen=True)
class Part:
    """One algorithm of a data set. The label is empty where it is the only one."""

    label: str
    data: Data
    problems: list[Problem]
    folders: int


@dataclass(frozen=True)
class _Batch:
    """The runs of one listing."""

    index: int
    listing: Listing
    algorithm: str
    folder: str
    instances: list[int]


def _by[Key: Hashable](batches: Iterable[_Batch], key: Callable[[_Batch], Key]) -> dict[Key, list[_Batch]]:
    groups = defaultdict(list)
    for batch in batches:
        groups[key(batch)].append(batch)
    return dict(groups)


def _shared_cells(batches: Sequence[_Batch]) -> list[list[_Batch]]:
    """The batches of each cell that has several."""
    cells = _by(batches, lambda batch: (batch.listing.function, batch.listing.dim))
    return [cell for cell in cells.values() if len(cell) > 1]


def _source(batch: _Batch) -> tuple[str, str]:
    """What sets apart two experiments that have the same name and settings."""
    return batch.folder, batch.listing.comment


def _repeat(cell: Sequence[_Batch]) -> tuple[_Batch, _Batch] | None:
    """Two batches of different sources that ran the same instance. Those of one experiment share none."""
    first: dict[int, _Batch] = {}
    for batch in cell:
        for instance in batch.instances:
            if instance and _source(first.setdefault(instance, batch)) != _source(batch):
                return first[instance], batch
    return None


def _follow_design_of_2009(cells: Sequence[Sequence[_Batch]]) -> bool:
    designs = [Counter(instance for batch in cell for instance in batch.instances) for cell in cells]
    return DESIGN_OF_2009 in designs and all(design <= DESIGN_OF_2009 for design in designs)


def _clash(batches: Sequence[_Batch]) -> str:
    """Why batches under one name are not plainly one experiment; empty if they are."""
    cells = _shared_cells(batches)
    repeats = [pair for cell in cells if (pair := _repeat(cell))]
    if repeats and (batches[0].algorithm in DEFAULT_NAMES or not _follow_design_of_2009(cells)):
        one, other = repeats[0]
        if one.folder == other.folder:
            comments = f"'{one.listing.comment[:60]}' and '{other.listing.comment[:60]}'"
            return f"Experiments with the comments {comments} each hold runs on the same instances"
        return f"The folders {one.folder or '.'} and {other.folder or '.'} each hold runs on the same instances"
    for cell in cells:
        sizes: Counter[str] = Counter()
        for batch in cell:
            sizes[batch.folder] += len(batch.instances)
        full = [folder or "." for folder, size in sizes.items() if size >= FULL_EXPERIMENT]
        if len(full) > 1:
            return f"The folders {full[0]} and {full[1]} each hold {FULL_EXPERIMENT} or more runs"
    return ""


def _ask(clash: str, algorithm: str) -> DynasError:
    return DynasError(
        f"{clash} of the same function and dimension, under the same algorithm name (algId) '{algorithm}'. "
        "Pass --merge if they are one algorithm, or --split to make one algorithm of each."
    )


def _by_source(batches: Sequence[_Batch]) -> dict[str, list[_Batch]]:
    """Split at the highest level of folders that sets the experiments apart, so that batches stay pooled."""
    paths = {}
    for folder, own in _by(batches, lambda batch: batch.folder).items():
        levels = [without_archive_suffix(level) for level in folder.split("/")]
        several = any(_repeat(cell) for cell in _shared_cells(own))
        for batch in own:
            paths[batch.index] = [*levels, batch.listing.comment] if several else levels
    shared = sum(1 for _ in takewhile(lambda level: len(set(level)) == 1, zip(*paths.values(), strict=False)))
    for depth in range(shared + 1, max(map(len, paths.values())) + 1):
        labels = {index: "-".join(levels[shared:depth]) for index, levels in paths.items()}
        groups = _by(batches, lambda batch: labels[batch.index])  # noqa: B023
        if not any(_clash(group) for group in groups.values()):
            return groups
    return _by(batches, lambda batch: " ".join(_source(batch)))


def _by_settings(batches: Sequence[_Batch]) -> dict[str, list[_Batch]]:
    """Split by the settings that differ within a cell. Others, such as a budget, may follow the dimension."""
    differing: set[str] = set()
    for cell in _shared_cells(batches):
        settings = [set(batch.listing.settings) for batch in cell]
        differing |= {key for key, _ in set.union(*settings) - set.intersection(*settings)}

    def label(batch: _Batch) -> str:
        return " ".join(f"{key}={value}" for key, value in sorted(batch.listing.settings) if key in differing)

    return _by(batches, label)


def _experiments_of(name: str, batches: Sequence[_Batch], split: bool) -> list[tuple[str, Sequence[_Batch]]]:
    """The experiments under one name, each with what tells it from the others: its settings or its folder."""
    by_settings = _by_settings(batches)
    if len(by_settings) > 1 and not split and not any(_repeat(cell) for cell in _shared_cells(batches)):
        one, other, *_ = by_settings
        raise _ask(f"Experiments with the attributes '{one[:60]}' and '{other[:60]}' each hold runs", name)
    found: list[tuple[str, Sequence[_Batch]]] = []
    for settings, group in by_settings.items():
        if split and any(len({_source(batch) for batch in cell}) > 1 for cell in _shared_cells(group)):
            found += _by_source(group).items()
        elif clash := _clash(group):
            raise _ask(clash, name)
        else:
            found.append((f"{name} {settings}" if len(by_settings) > 1 else "", group))
    return found


def _groups(batches: Sequence[_Batch], experiments: Experiments, by_name: bool) -> list[tuple[str, Sequence[_Batch]]]:
    by_id = _by(batches, lambda batch: batch.algorithm)
    by_name = by_name and (len(by_id) > 1 or batches[0].algorithm not in DEFAULT_NAMES)
    if experiments == "merge":
        return list(by_id.items()) if by_name else [("", batches)]
    if not (by_name or any(len({batch.algorithm for batch in cell}) > 1 for cell in _shared_cells(batches))):
        by_id = {"": list(batches)}
    named = [
        (algorithm, mark, part)
        for algorithm, group in by_id.items()
        for mark, part in _experiments_of(group[0].algorithm, group, experiments == "split")
    ]
    labels = Counter(mark or algorithm for algorithm, mark, _ in named)
    groups = []
    for algorithm, mark, part in named:
        label = mark or algorithm
        groups.append((clean_name(label if labels[label] == 1 else f"{mark} {algorithm}"), part))
    return groups


def _batches(data: DataSet) -> list[_Batch]:
    instances = defaultdict(list)
    for index, instance in zip(data.origin.tolist(), data.runs.instance.tolist(), strict=True):
        instances[index].append(instance)
    names = {name: clean_name(name) for name in {listing.algorithm for listing in data.listings}}
    return [
        _Batch(index, listing, names[listing.algorithm], listing.folder, instances[index])
        for index, listing in enumerate(data.listings)
        if index in instances
    ]


def _runs_or_curves(data: DataSet, own: Bools) -> Data:
    """A stored run has no way to say that a hit is unknown, but an ERT curve may have gaps."""
    order = data.runs.cell_order()  # All later steps need it.
    rows = order[own[order]]
    runs, unknown = data.runs[rows], data.unknown[rows]
    if isinstance(runs, TimedRuns) and not (is_coco(data.suite) and runs.timed.has_rows().any()):
        runs = runs.untimed()
    if not (isinstance(runs, Runs) and unknown.any()):
        return runs
    curves = ert_curves(runs)
    gaps = ert_curves(replace(runs, hits=unknown.astype(np.int64))).successes > 0
    return replace(curves, ert=np.where(gaps, np.nan, curves.ert), successes=np.where(gaps, -1, curves.successes))


def parts(data: DataSet, experiments: Experiments) -> list[Part]:
    """One algorithm, unless different names or settings cover the same cell, or `experiments` says to split.

    Outside COCO's suites, whose archive has a file an algorithm, each name in the logs is an algorithm.
    """
    groups = _groups(_batches(data), experiments, by_name=not is_coco(data.suite))
    owners: dict[tuple[str, str] | str, set[str]] = defaultdict(set)
    for label, group in groups:
        for batch in group:
            owners[batch.algorithm, batch.folder].add(label)
            owners[batch.algorithm].add(label)
    problems = defaultdict(list)
    for listing, problem in data.problems:
        algorithm = clean_name(listing.algorithm) if listing else ""
        folder = listing.folder if listing else posixpath.dirname(problem.file)
        for label in owners.get((algorithm, folder)) or owners.get(algorithm) or dict(groups):
            problems[label].append(problem)
    return [
        Part(
            label,
            _runs_or_curves(data, np.isin(data.origin, [batch.index for batch in group])),
            problems[label],
            len({batch.folder for batch in group}),
        )
        for label, group in groups
    ]
