"""Which rows belong to which listed run. Row files do not name their runs, so the order must tell."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from dynas_bounds.archive.contents import Contents
from dynas_bounds.archive.index import Listed, Listing
from dynas_bounds.archive.logs import Logged
from dynas_bounds.data.runs import Floats, Ints, targets_reached

NO_ROWS = -1
UNLISTED = Listed(0, 0, None, 0)
_LOOK_AHEAD = 30


@dataclass
class Pairing:
    """Listed runs beside logged ones. The four lists have an item for each run.

    `origin` is the index of its listing, `number` its number among the logged runs, and `timed` that among the
    runs in `.tdat` files. `rows_file` and `problems` go by the index of the listing.
    """

    origin: list[int] = field(default_factory=list)
    listed: list[Listed] = field(default_factory=list)
    number: list[int] = field(default_factory=list)
    timed: list[int] = field(default_factory=list)
    rows_file: dict[int, str] = field(default_factory=dict)
    problems: list[tuple[int, str]] = field(default_factory=list)


def level_range(precision: Floats | float, rounding: Floats | float, offset: Floats | float) -> tuple[Ints, Ints]:
    """The fewest and the most targets that a listed precision stands for."""
    with np.errstate(invalid="ignore", over="ignore"):
        error = np.abs(precision) * rounding
        return targets_reached(precision + error + offset), targets_reached(precision - error)


def loose_name(name: str) -> str:
    """A name as it survives a move between systems, which may change its case and its encoding."""
    return re.sub(r"[^\0-\x7f]+", "?", name).lower()


def _find_row_files(contents: Contents, pairing: Pairing) -> None:
    names = contents.logged.files.keys() | contents.unusable.keys()
    alike = defaultdict(list)
    if any(listing.rows_file not in names for listing in contents.listings):
        for name in names:
            alike[loose_name(name)].append(name)
    for index, listing in enumerate(contents.listings):
        found = [listing.rows_file] if listing.rows_file in names else alike[loose_name(listing.rows_file)]
        if listing.refusal:
            pairing.problems.append((index, f"{listing.refusal}; skipped"))
        elif len(found) != 1:
            pairing.problems.append((index, f"{listing.rows_file} is missing; skipped"))
        elif found[0] in contents.unusable:
            pairing.problems.append((index, f"{contents.unusable[found[0]]}; skipped"))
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
        if self.fits(place, number):
            return False
        later = [each for each in range(place + 1, place + 1 + min(spare, _LOOK_AHEAD)) if self.fits(each, number)]
        if number == self.numbers[-1] and self.fits(place, number, whole=False):
            # The file may just as well be cut off in this run.
            return any(self.listed[each].length == self.logged.last[number] for each in later)
        return bool(later)

    def is_unlisted(self, place: int, number: int, surplus: int) -> bool:
        if place == len(self.listed):
            return True
        later = range(number + 1, number + 1 + min(surplus, _LOOK_AHEAD))
        return not self.fits(place, number) and any(self.fits(place, each) for each in later)

    def pairs(self) -> Iterator[tuple[int | None, int]]:
        """Places in the list with numbers of logged runs. Listed runs past the end of the file are left out."""
        place, number = 0, self.numbers.start
        while number < self.numbers.stop:
            spare = (len(self.listed) - place) - (self.numbers.stop - number)
            if spare > 0 and self.left_no_trace(place, number, spare):
                yield place, NO_ROWS
                place += 1
            elif spare < 0 and self.is_unlisted(place, number, -spare):
                yield None, number
                number += 1
            else:
                yield place, number
                place += 1
                number += 1


def _without_copied_indexes(name: str, indices: list[int], contents: Contents, pairing: Pairing) -> list[int]:
    """Where several index files list more runs than the row file holds, those that repeat another are copies."""
    listings = contents.listings
    if sum(len(listings[index].runs) for index in indices) <= len(contents.logged.files[name].runs):
        return indices
    first_file: dict[tuple[Listed, ...], str] = {}
    originals = []
    for index in indices:
        original = first_file.setdefault(listings[index].runs, listings[index].file)
        if original == listings[index].file:
            originals.append(index)
        else:
            pairing.problems.append((index, f"a copy of {original}; its runs count once"))
    return originals


def _pair_file(name: str, indices: Sequence[int], contents: Contents, pairing: Pairing) -> None:
    origins: list[int] = []
    listed: list[Listed] = []
    for index in indices:
        listed += contents.listings[index].runs
        origins += [index] * len(contents.listings[index].runs)
    numbers, layout = contents.logged.files[name]
    # The .tdat file has no names for its runs either, so it counts only where it has as many as one side.
    timed = contents.timed.files[name].runs if name in contents.timed.files else range(0)
    if len(listed) == len(numbers):
        pairing.origin += origins
        pairing.listed += listed
        pairing.number += numbers
        pairing.timed += timed if len(timed) == len(numbers) else [NO_ROWS] * len(numbers)
        return
    paired = 0
    aligner = _Aligner(listed, numbers, contents.listings[indices[0]], contents.logged, layout.margin)
    for place, number in aligner.pairs():
        pairing.origin.append(indices[-1] if place is None else origins[place])
        pairing.listed.append(UNLISTED if place is None else listed[place])
        pairing.number.append(number)
        if len(timed) == len(numbers) and number != NO_ROWS:
            pairing.timed.append(timed[number - numbers.start])
        elif len(timed) == len(listed) and place is not None:
            pairing.timed.append(timed[place])
        else:
            pairing.timed.append(NO_ROWS)
        if place is not None:
            paired += 1
    for index, count in Counter(origins[paired:]).items():
        pairing.problems.append((index, f"{count} listed runs are missing from the end of {name}; skipped"))


def pair_runs(contents: Contents) -> Pairing:
    pairing = Pairing()
    _find_row_files(contents, pairing)
    sharing = defaultdict(list)
    for index, name in pairing.rows_file.items():
        sharing[name].append(index)
    for name, indices in sharing.items():
        originals = _without_copied_indexes(name, indices, contents, pairing) if len(indices) > 1 else indices
        _pair_file(name, originals, contents, pairing)
    return pairing
