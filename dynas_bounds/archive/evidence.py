"""Signs that a log's rows are not the runs' first hits. Each rests on what the logger always or never writes."""

from dataclasses import dataclass

import numpy as np

from dynas_bounds.archive.contents import Contents
from dynas_bounds.archive.layouts import TIMED_ROUNDING, IohWithoutPenalty, IohWithPenalty
from dynas_bounds.archive.pairing import NO_ROWS, Pairing, level_range
from dynas_bounds.data.runs import Bools, Floats, Ints, targets_reached

_COARSE_COCO = (
    "the logger's triggers are too coarse to show first hits ({name} has a hit later than its .tdat file); "
    "log again with COCO's default number_target_triggers and log_target_precision"
)
_COARSE_IOH = (
    "the logger's triggers are too coarse to show first hits ({name} lacks an improvement); "
    "log again with the trigger ON_IMPROVEMENT"
)
_NO_PENALTY = (
    "ioh's raw_y lacks BBOB's boundary penalty on f4, f16, f17, f18 and f23, and {name} has points outside "
    "[-5, 5] or, with coarse triggers, lacks an improvement; log again with store_positions=True"
)
# ioh's default trigger passes over improvements of up to 1e-10, and its rows have ten decimals.
_IOH_RESOLUTION = 2e-10


@dataclass(frozen=True)
class Claims:
    """What the index files say of each paired run, as arrays. `number` and `timed` are as in `Pairing`."""

    origin: Ints
    number: Ints
    timed: Ints
    instance: Ints
    length: Ints
    best_by: Ints
    precision: Floats
    rounding: Floats
    offset: Floats

    @classmethod
    def of(cls, pairing: Pairing, contents: Contents) -> Claims:
        origin, number = np.array(pairing.origin, np.int64), np.array(pairing.number, np.int64)
        instance = np.array([run.instance for run in pairing.listed], np.int64)
        length = np.array([run.length for run in pairing.listed], np.int64)
        best_by = np.array([run.best_by for run in pairing.listed], np.int64)
        precision = np.array([run.precision for run in pairing.listed], float)
        timed = np.array(pairing.timed, np.int64)
        rounding = np.array([listing.rounding for listing in contents.listings])[origin]
        offset = np.array([listing.offset for listing in contents.listings])[origin]
        return cls(origin, number, timed, instance, length, best_by, precision, rounding, offset)

    def levels(self) -> tuple[Ints, Ints]:
        return level_range(self.precision, self.rounding, self.offset)


def _listings_with(runs: Bools, claims: Claims) -> set[int]:
    return set(claims.origin[runs].tolist())


def _earlier_in_tdat(contents: Contents, claims: Claims) -> set[int]:
    """The listings with a run that its `.tdat` file shows at a target before the `.dat` file does."""
    logged, timed = contents.logged, contents.timed
    twin = np.full(len(timed.last), NO_ROWS)
    for name in (contents.adjustable & logged.files.keys() & timed.files.keys()) - logged.damage.keys():
        numbers, timed_numbers = logged.files[name].runs, timed.files[name].runs
        if len(numbers) == len(timed_numbers):
            twin[timed_numbers.start : timed_numbers.stop] = np.arange(numbers.start, numbers.stop)
    if (twin == NO_ROWS).all():
        return set()
    run, evaluations, precision = timed.rows
    with np.errstate(over="ignore"):
        levels = targets_reached(precision * (1 + TIMED_ROUNDING))
    # For each number of targets, the last hit among so many.
    latest = np.maximum.accumulate(np.pad(logged.hits, ((0, 0), (1, 0))), axis=1)
    number = twin[run]
    return _listings_with(np.isin(claims.number, number[latest[number, levels] > evaluations]), claims)


def _better_than_listed(contents: Contents, claims: Claims) -> set[int]:
    """The listings with a row below the run's listed best. ioh lists the best of the improvements that it logged."""
    with np.errstate(invalid="ignore", over="ignore"):
        floor = claims.precision - np.abs(claims.precision) * claims.rounding - _IOH_RESOLUTION
    found = _listings_with(contents.logged.lowest[claims.number] < floor, claims)
    return {index for index in found if contents.listings[index].logger == "ioh"}


def _without_first_evaluation(contents: Contents, claims: Claims) -> set[int]:
    """ioh's listings in folders where no run has a row for its first evaluation, which is always an improvement."""
    first, listings = contents.logged.first[claims.number], contents.listings
    if not (first > 1).any():
        return set()
    sound_folders = {listings[index].folder for index in _listings_with(first == 1, claims)}
    return {
        index
        for index in _listings_with(first > 1, claims)
        if listings[index].logger in ("ioh", "legacy ioh") and listings[index].folder not in sound_folders
    }


def doubts(contents: Contents, pairing: Pairing, claims: Claims) -> dict[int, str]:
    """Why listings cannot be trusted, by their index.

    One logger wrote a whole folder for one solver, so a sign in one file counts against all that it can concern.
    """
    listings, files = contents.listings, pairing.rows_file
    layouts = {index: contents.logged.files[name].layout for index, name in files.items()}
    mended = {index for index, layout in layouts.items() if isinstance(layout, IohWithPenalty)}
    suspect = {index for index, name in files.items() if name in contents.logged.suspect} - mended
    suspect |= _better_than_listed(contents, claims)
    unpenalised = {index for index, layout in layouts.items() if isinstance(layout, IohWithoutPenalty)}
    left_box = suspect & unpenalised
    left_box |= {index for index in files if listings[index].left_box} - mended
    coarse_ioh = (suspect - unpenalised) | _without_first_evaluation(contents, claims)
    reasons: dict[int, str] = {}
    for signs, concerned, reason in [
        (left_box, unpenalised | left_box, _NO_PENALTY),
        (coarse_ioh, files.keys(), _COARSE_IOH),
        (_earlier_in_tdat(contents, claims), files.keys(), _COARSE_COCO),
    ]:
        example = {listings[index].folder: files[index] for index in sorted(signs, reverse=True)}
        for index in concerned if example else ():
            if listings[index].folder in example:
                reasons[index] = reason.format(name=example[listings[index].folder])
    return reasons
