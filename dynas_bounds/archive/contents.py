"""One pass over a data set's files: what its index files list, and what its row files hold."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from dynas_bounds.archive import coco, iohprofiler, limits
from dynas_bounds.archive.index import Listing
from dynas_bounds.archive.layouts import TIMED, Unusable, layout_of
from dynas_bounds.archive.logs import Logged, Logs
from dynas_bounds.archive.members import ARCHIVE_SUFFIXES, members
from dynas_bounds.archive.rows import best_in_row, last_rows, run_spans
from dynas_bounds.data.runs import TARGETS, Problem

_SUFFIXES = (".info", ".json", ".dat", ".tdat")
# Only COCO's logger with this heading lets users choose its triggers.
_ADJUSTABLE_LOGGER = b"% f evaluations"
_SAMPLE_OF_FILE, _SAMPLE_OF_FOLDER = 4096, 2**18  # In bytes.


@dataclass(frozen=True)
class Contents:
    """Everything that is known of a `.dat` file stands under its name.

    `last_timed` holds the last row of each run in the `.tdat` file beside it, and `timed` a sample of those runs.
    `hopeful` holds files with rounded values once more, each value as low as it may have been.
    """

    listings: list[Listing]
    logged: Logged
    unusable: dict[str, str]
    last_timed: dict[str, list[tuple[int, bytes]]]
    timed: Logged
    hopeful: Logged
    problems: list[Problem]


class _TimedSample:
    """The first runs of some `.tdat` files. These files are most of the data, and a folder has one set of triggers.

    Past a folder's share, only a run that gets further than all before is taken: triggers may end early.
    """

    def __init__(self) -> None:
        self.logs = Logs()
        self.taken: Counter[str] = Counter()
        self.furthest: dict[str, float] = {}

    def offer(self, name: str, data: bytes, ends: list[int], final: float | None) -> None:
        folder = name.rpartition("/")[0].rpartition("/")[0]
        if final is not None and final < self.furthest.get(folder, math.inf):
            self.furthest[folder] = final if final > TARGETS[-1] else -math.inf
        elif self.taken[folder] > _SAMPLE_OF_FOLDER:
            return
        end = next((end for end in ends if end > _SAMPLE_OF_FILE), len(data))
        self.taken[folder] += end
        self.logs.add(name, data[:end], TIMED)


def read_contents(path: Path, *, open_archives: bool) -> Contents:
    listings: list[Listing] = []
    logs, timed, hopeful = Logs(), _TimedSample(), Logs()
    unusable: dict[str, str] = {}
    last_timed: dict[str, list[tuple[int, bytes]]] = {}
    problems: list[Problem] = []
    index_bytes = listed_runs = timed_runs = 0
    for name, data in members(path, _SUFFIXES + ARCHIVE_SUFFIXES if open_archives else _SUFFIXES, problems):
        stem, _, suffix = name.rpartition(".")
        suffix = suffix.lower()
        if suffix == "dat":
            layout = layout_of(name, data)
            if isinstance(layout, Unusable):
                unusable[f"{stem}.dat"] = layout.reason
                continue
            logs.add(f"{stem}.dat", data, layout)
            if layout.margin:
                hopeful.add(f"{stem}.dat", data, replace(layout, margin=-layout.margin))
        elif suffix == "tdat":
            spans = run_spans(data, TIMED.heading)
            last_timed[f"{stem}.dat"] = rows = last_rows(data, spans)
            timed_runs += len(rows)
            limits.RUNS.check(timed_runs, "It")
            if rows and data.startswith(_ADJUSTABLE_LOGGER):
                timed.offer(f"{stem}.dat", data, spans.ends, best_in_row(rows[0][1]))
        else:
            index_bytes += len(data)
            limits.INDEXES.check(index_bytes, "It")
            found = coco.read_index(name, data) if suffix == "info" else iohprofiler.read_index(name, data)
            listed_runs += sum(len(listing.runs) or 1 for listing in found)
            limits.RUNS.check(listed_runs, "It")
            listings += found
    # The order of an archive's members is arbitrary; that of the runs must not be.
    listings.sort(key=lambda listing: listing.file)
    return Contents(listings, logs.finish(), unusable, last_timed, timed.logs.finish(), hopeful.finish(), problems)
