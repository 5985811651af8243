"""One pass over a data set's files: what its index files list, and what its row files hold."""

from dataclasses import dataclass, replace
from pathlib import Path

from dynas_bounds.archive import coco, iohprofiler, limits
from dynas_bounds.archive.index import Listing
from dynas_bounds.archive.layouts import COCO, Unusable, layout_of
from dynas_bounds.archive.logs import Logged, Logs, UnreadableRowsError
from dynas_bounds.archive.members import ARCHIVE_SUFFIXES, members
from dynas_bounds.data.runs import Problem

_SUFFIXES = (".info", ".json", ".dat", ".tdat")
# Only COCO's logger with this heading lets users choose its triggers.
_ADJUSTABLE_LOGGER = b"% f evaluations"


@dataclass(frozen=True)
class Contents:
    """Everything that is known of a `.dat` file stands under its name.

    `timed` holds the `.tdat` file beside it. The triggers of the `adjustable` files may have been set by the user.
    `hopeful` holds files with rounded values once more, each value as low as it may have been.
    """

    listings: list[Listing]
    logged: Logged
    unusable: dict[str, str]
    timed: Logged
    adjustable: set[str]
    hopeful: Logged
    problems: list[Problem]


class _TimedLogs:
    """The `.tdat` files. No hit comes from them, so the data set is read without them if they are past the limit."""

    def __init__(self, problems: list[Problem]) -> None:
        self.logs: Logs | None = Logs("changes")
        self.problems = problems
        self.adjustable: set[str] = set()

    def add(self, stem: str, data: bytes) -> None:
        if data.startswith(_ADJUSTABLE_LOGGER):
            self.adjustable.add(f"{stem}.dat")
        try:
            if self.logs:
                self.logs.add(f"{stem}.tdat", data, COCO)
        except UnreadableRowsError:
            self._give_up()

    def finish(self) -> Logged:
        try:
            logged = (self.logs or Logs()).finish()
        except UnreadableRowsError:
            self._give_up()
            return self.finish()
        return replace(logged, files={name.removesuffix("tdat") + "dat": file for name, file in logged.files.items()})

    def _give_up(self) -> None:
        self.logs = None
        reason = f"over {limits.UNREADABLE_ROWS.most:,} rows in these files are blank or unreadable; all were skipped"
        self.problems.append(Problem("*.tdat", None, reason))


def read_contents(path: Path, *, open_archives: bool) -> Contents:
    listings: list[Listing] = []
    problems: list[Problem] = []
    logs, timed, hopeful = Logs(), _TimedLogs(problems), Logs()
    unusable: dict[str, str] = {}
    index_bytes = listed_runs = 0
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
            timed.add(stem, data)
        else:
            index_bytes += len(data)
            limits.INDEXES.check(index_bytes, "It")
            found = coco.read_index(name, data) if suffix == "info" else iohprofiler.read_index(name, data)
            listed_runs += sum(len(listing.runs) or 1 for listing in found)
            limits.RUNS.check(listed_runs, "It")
            listings += found
    # The order of an archive's members is arbitrary; that of the runs must not be.
    listings.sort(key=lambda listing: listing.file)
    return Contents(listings, logs.finish(), unusable, timed.finish(), timed.adjustable, hopeful.finish(), problems)
