"""Which rows belong to which listed run. Row files do not name their runs, so the order must tell."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dynas_bounds.archive.contents import Contents
from dynas_bounds.archive.index import Listed, Listing
from dynas_bounds.archive.logs import Logged
from dynas_bounds.data.runs import Floats, Ints, targets_reached

NO_ROWS = -1
UNLISTED = Listed(0, 0, None, 0)
_LOOK_AHEAD = 30


class Pair(NamedTuple):
    """A listed run with its listing's index, its number among the logged runs, and its last `.tdat` row."""

    origin: int
    listed: Listed
    number: int
    last_timed: tuple[int, bytes]


@dataclass
class Pairing:
    """All pairs, the row file of each listing that has one, and what is wrong, by the index of the listing."""

    pairs: list[Pair] = field(default_factory=list)
    rows_file: dict[int, str] = field(default_factory=dict)
    problems: list[tuple[int, str]] = field(default_factory=list)


def level_range(precision: Floats | float, rounding: Floats | float, offset: Floats | float) -> tuple[Ints, Ints]:
    """The fewest and the most targets that a listed precision stands for."""
    with np.errstate(invalid="ignore", over="ignore"):
        error = np.abs(precision) * rounding
        return targets_reached(precision + error + offset), targets_reached(precision - error)


def _loose(name: str) -> str:
    """A name as it survives a move between systems, which may change its case and its encoding."""
    return re.sub(r"[^\0-\x7f]+", "?", name).lower()


def _find_row_files(contents: Contents, pairing: Pairing) -> None:
    names = contents.logged.files.keys() | contents.unusable.keys()
    alike = defaultdict(list)
    if any(listing.rows_file not in names for listing in contents.listings):
        for name in names:
            alike[_loose(name)].append(name)
    first_index: dict[tuple[str, tuple[Listed, ...]], str] = {}
    for index, listing in enumerate(contents.listings):
        found = [listing.rows_file] if listing.rows_file in names else alike[_loose(listing.rows_file)]
        if listing.refusal:
            pairing.problems.append((index, f"{listing.refusal}; skipped"))
        elif len(found) != 1:
            pairing.problems.append((index, f"{listing.rows_file} is missing; skipped"))
        elif found[0] in contents.unusable:
            pairing.problems.append((index, f"{contents.unusable[found[0]]}; skipped"))
        else:
            original = first_index.setdefault((found[0], listing.runs), listing.file)
            # Were they runs of its own, the row file would hold them twice.
            if original != listing.file and len(contents.logged.files[found[0]].runs) < 2 * len(listing.runs):
                pairing.problems.append((index, f"a copy of {original}; its runs count once"))
            else:
                pairing.rows_file[index] = found[0]


@dataclass(frozen=True)
class _Aligner:
    """For a file that holds more or fewer runs than are listed: tells from lengths and precisions which are odd."""

    listed: Sequence[Listed]
    numbers: range
    listing: Listing
    logged: Logged
    margin: float

    def fits(self, place: int, number: int, *, whole: bool = True) -> bool:
        """Whether the rows may be those of the listed run; or, unless `whole`, the first of them."""
        run, last = self.listed[place], self.logged.last[number]
        if run.precision is None:
            return True
        if last > run.length and self.listing.logger != "legacy ioh":  # That one lists the best evaluation.
            return False
        if self.listing.logger == "ioh":
            return not whole or (last == run.length and np.isfinite(self.logged.lowest[number]))
        fewest, most = level_range(run.precision, self.listing.rounding, self.listing.offset)
        lowest = self.logged.lowest[number]
        surely, perhaps = targets_reached([lowest, lowest - 2 * self.margin])
        return bool(surely <= most + 1 and (perhaps >= fewest - 1 or not whole))

    def left_no_trace(self, place: int, number: int, spare: int) -> bool:
        later = [later for later in range(place + 1, place + 1 + spare) if self.fits(later, number)]
        if number == self.numbers[-1] and self.fits(place, number, whole=False):
            # The file may just as well be cut off in this run.
            return any(self.listed[each].length == self.logged.last[number] for each in later)
        return bool(later)

    def pairs(self) -> Iterator[tuple[int | None, int]]:
        """Places in the list with numbers of logged runs. Listed runs past the end of the file are left out."""
        place = 0
        for number in self.numbers:
            while True:
                spare = (len(self.listed) - place) - (self.numbers.stop - number)
                if spare <= 0 or self.fits(place, number):
                    break
                if not self.left_no_trace(place, number, min(spare, _LOOK_AHEAD)):
                    break
                yield place, NO_ROWS
                place += 1
            later = range(number + 1, number + 1 + min(-spare, _LOOK_AHEAD))
            if place == len(self.listed) or (
                later and not self.fits(place, number) and any(self.fits(place, each) for each in later)
            ):
                yield None, number
            else:
                yield place, number
                place += 1


def _pair_file(name: str, indices: Sequence[int], contents: Contents, pairing: Pairing) -> None:
    origins = [index for index in indices for _ in contents.listings[index].runs]
    listed = [run for index in indices for run in contents.listings[index].runs]
    numbers, layout = contents.logged.files[name]
    matches: list[tuple[int | None, int]] = list(enumerate(numbers))
    if len(listed) != len(numbers):
        aligner = _Aligner(listed, numbers, contents.listings[indices[0]], contents.logged, layout.margin)
        matches = list(aligner.pairs())
        paired = sum(place is not None for place, _ in matches)
        for index, count in Counter(origins[paired:]).items():
            pairing.problems.append((index, f"{count} listed runs are missing from the end of {name}; skipped"))
    # The .tdat file has no names for its runs either, so it counts only where it has as many as one side.
    timed = contents.last_timed.get(name, [])
    for place, number in matches:
        if len(timed) == len(numbers) and number != NO_ROWS:
            last_timed = timed[number - numbers.start]
        elif len(timed) == len(listed) and place is not None:
            last_timed = timed[place]
        else:
            last_timed = (0, b"")
        if place is None:
            pairing.pairs.append(Pair(indices[-1], UNLISTED, number, last_timed))
        else:
            pairing.pairs.append(Pair(origins[place], listed[place], number, last_timed))


def pair_runs(contents: Contents) -> Pairing:
    pairing = Pairing()
    _find_row_files(contents, pairing)
    sharing = defaultdict(list)
    for index, name in pairing.rows_file.items():
        sharing[name].append(index)
    for name, indices in sharing.items():
        _pair_file(name, indices, contents, pairing)
    return pairing
