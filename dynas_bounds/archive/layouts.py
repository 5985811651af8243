"""The kinds of `.dat` file, and how a row of each gives a precision."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dynas_bounds.archive import penalty
from dynas_bounds.archive.index import is_bbob_function
from dynas_bounds.data.runs import Floats, Ints, best_levels

TIMED_ROUNDING = 1e-6
"""A `.tdat` value this close to a target may have been rounded to it, and proves no hit."""

_IOH_FILE = re.compile(r"_f(\d{1,3})_DIM([1-9]\d{0,5})[^/]*$", re.IGNORECASE)
_IOH_FOLDER = re.compile(r"(?:^|/)data_f\d+_([^/]+)/[^/]*$")
_IOH_WHOLE_ROW = re.compile(rb"\s*\S+\s+(\S+\s|\S+\.\d{10})")
_SIX_DECIMALS = re.compile(rb"-?\d+\.\d{6}")
_HEAD_BYTES = 2**16


@dataclass(frozen=True)
class Layout:
    """COCO's rows, and what all layouts share.

    `heading` starts a run. `columns` are those that are read beside the count of evaluations. `whole_row` matches
    a last row that has not lost its precision. `margin` is added to each value, to make up for rounding.
    """

    heading: bytes = b"%"
    columns: tuple[int, ...] = (2,)
    whole_row: re.Pattern[bytes] = re.compile(rb"\s*(\S+\s+){3}")
    margin: float = 0.0
    may_be_suspect: ClassVar[bool] = False

    def precision(self, values: Sequence[Floats]) -> Floats:
        return values[0] + self.margin if self.margin else values[0]

    def is_suspect(self, run: Ints, evaluations: Ints, values: Sequence[Floats]) -> bool:
        """Whether one file's rows show that, as logged, they do not give the first hits."""
        return False


@dataclass(frozen=True)
class Ioh(Layout):
    """ioh's rows, where `raw_y` is the precision."""

    heading: bytes = b"evaluations"
    columns: tuple[int, ...] = (1,)
    whole_row: re.Pattern[bytes] = _IOH_WHOLE_ROW


@dataclass(frozen=True)
class IohWithPenalty(Ioh):
    """`raw_y`, and further columns that give the penalty that it lacks."""

    may_be_suspect = True

    def is_suspect(self, run: Ints, evaluations: Ints, values: Sequence[Floats]) -> bool:
        return bool((best_levels(run, self.precision(values)) != best_levels(run, values[0])).any())


@dataclass(frozen=True)
class IohWithPositions(IohWithPenalty):
    """`raw_y` and the coordinates, which give the penalty that it lacks."""

    weight: float = 0.0

    def precision(self, values: Sequence[Floats]) -> Floats:
        return values[0] + self.weight * penalty.violation(np.column_stack(values[1:]))


@dataclass(frozen=True)
class IohWithTerms(IohWithPenalty):
    """`raw_y` and further columns, whose weighted sum is the penalty that it lacks."""

    weights: tuple[float, ...] = ()

    def precision(self, values: Sequence[Floats]) -> Floats:
        missing: Floats = np.column_stack(values[1:]) @ np.array(self.weights)
        return values[0] + missing


@dataclass(frozen=True)
class IohWithoutPenalty(Ioh):
    """`raw_y` alone, which is the precision only while the solver stays in the box."""

    may_be_suspect = True

    def is_suspect(self, run: Ints, evaluations: Ints, values: Sequence[Floats]) -> bool:
        """An improvement whose `raw_y` rises must have shed a penalty.

        Rows are also logged at a run's end, and by a schedule: then all runs that last so long have that row.
        """
        is_first, is_last = np.diff(run, prepend=-1) != 0, np.diff(run, append=-1) != 0
        rises = evaluations[(np.diff(values[0], prepend=np.inf) > 0) & ~is_first & ~is_last]
        if not len(rises):
            return False
        in_order = np.sort(evaluations)
        logged = in_order.searchsorted(rises, "right") - in_order.searchsorted(rises)
        begun = np.sort(evaluations[is_first]).searchsorted(rises, "right")
        ended = np.sort(evaluations[is_last]).searchsorted(rises)
        return bool((logged < begun - ended).any())


@dataclass(frozen=True)
class Legacy(Layout):
    """The rows of ioh before 0.3.3: the best precision so far, and the current one. Both include the penalty."""

    heading: bytes = b'"function evaluation'
    columns: tuple[int, ...] = (2, 1)
    may_be_suspect = True

    def is_suspect(self, run: Ints, evaluations: Ints, values: Sequence[Floats]) -> bool:
        """A new best that is not the row's own value was found at an evaluation that has no row."""
        best, current = values
        improved = (np.diff(run) == 0) & (np.diff(best) < 0)
        return bool((improved & (current > best)[1:]).any())


@dataclass(frozen=True)
class Negated(Layout):
    """The rows of a maximised problem."""

    def precision(self, values: Sequence[Floats]) -> Floats:
        return -values[0]


@dataclass(frozen=True)
class Unusable:
    """A `.dat` file that holds no runs with precisions."""

    reason: str


COCO, IOH = Layout(), Ioh()


def _ioh_layout(name: str, head: bytes) -> Layout:
    cell = _IOH_FILE.search(name)
    if not cell:
        return IOH
    function, dim = int(cell[1]), int(cell[2])
    weight = penalty.missing_weight(function, dim)
    named = _IOH_FOLDER.search(name)
    if not weight or (named and not is_bbob_function(function, named[1])):
        return IOH
    place = {title: index for index, title in enumerate(head.partition(b"\n")[0].decode(errors="replace").split())}
    if "penalty" in place:
        return IohWithTerms(columns=(1, place["penalty"]), weights=(1,))
    if "violation" in place:
        return IohWithTerms(columns=(1, place["violation"]), weights=(weight,))
    if "current_y" in place and "transformed_y" in place:
        return IohWithTerms(columns=(1, place["current_y"], place["transformed_y"]), weights=(1, -1))
    if all(f"x{axis}" in place for axis in range(dim)):
        return IohWithPositions(columns=(1, *(place[f"x{axis}"] for axis in range(dim))), weight=weight)
    return IohWithoutPenalty()


def _legacy_layout(head: bytes, tail: bytes) -> Layout | Unusable:
    lines = head.splitlines()[:-1] + tail.splitlines()[1:]
    rows = [line.split()[:5] for line in lines if line[:1].isdigit()]
    rows = [row for row in rows if len(row) == 5]
    # The last two columns add the optimum. Where they add nothing, it is not known to have been taken off.
    if all(row[2] == row[4] for row in rows):
        return Unusable(
            "a legacy IOHprofiler log that holds raw function values and not precisions; log again with a current ioh"
        )
    rounded = all(_SIX_DECIMALS.fullmatch(value) for value in rows[0][1:])
    return Legacy(margin=5e-7 if rounded else 0.0)


def layout_of_values(data: bytes, maximised: bool) -> Layout:
    """For ioh's rows on a user's problem: the function's own value, before any transformation of an instance."""
    written = Legacy() if Legacy.heading in data[:32] else IOH
    return (Negated if maximised else Layout)(written.heading, written.columns[:1], written.whole_row)


def layout_of(name: str, data: bytes) -> Layout | Unusable:
    if b"%" in data[:16]:
        if b"algorithm type = best" in data[:100]:
            return Unusable("COCO's virtual best algorithm, which holds other algorithms' ERTs and no runs")
        return COCO
    if Legacy.heading in data[:32]:
        return _legacy_layout(data[:2000], data[-2000:])
    if IOH.heading in data[:16]:
        return _ioh_layout(name, data[:_HEAD_BYTES])
    return COCO
