"""IOHprofiler's logs of users' problems. Their rows are values, so every improvement is kept, and not only hits."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from dynas_bounds.archive.contents import Contents
from dynas_bounds.archive.evidence import Claims, doubts
from dynas_bounds.archive.index import Listing
from dynas_bounds.archive.layouts import Unusable, layout_of, layout_of_values
from dynas_bounds.archive.logs import Logs
from dynas_bounds.archive.members import ARCHIVE_SUFFIXES, members
from dynas_bounds.archive.pairing import NO_ROWS, UNLISTED, Pairing, loose_name
from dynas_bounds.data.progress import Progress, improves
from dynas_bounds.data.runs import Bools, Ints


def _to_minimise(listing: Listing) -> Listing:
    """Legacy indexes list a transformed value, which says nothing of the rows."""
    if listing.logger == "legacy ioh" and not listing.holds_precisions:
        return replace(listing, runs=tuple(run._replace(precision=None) for run in listing.runs))
    if not listing.maximised:
        return listing
    return replace(
        listing, runs=tuple(run._replace(precision=run.precision and -run.precision) for run in listing.runs)
    )


def read_values(path: Path, listings: Sequence[Listing]) -> Contents:
    """A second pass over the row files, now that their indexes have told what they hold."""
    listing_of = {loose_name(listing.rows_file): listing for listing in listings}
    logs, unusable = Logs("improvements"), {}
    for name, data in members(path, (".dat", *ARCHIVE_SUFFIXES)):
        name = f"{name.rpartition('.')[0]}.dat"
        listing = listing_of.get(loose_name(name))
        if listing is None:
            continue
        layout = layout_of(name, data) if listing.holds_precisions else layout_of_values(data, bool(listing.maximised))
        if isinstance(layout, Unusable):
            unusable[name] = layout.reason
        else:
            logs.add(name, data, layout)
    nothing = Logs().finish()
    return Contents(
        [_to_minimise(listing) for listing in listings], logs.finish(), unusable, nothing, set(), nothing, []
    )


class ValueReview:
    """Keeps the paired runs whose rows are whole. `kept`, `instance` and `lowest` have a row for each."""

    def __init__(self, contents: Contents, pairing: Pairing) -> None:
        self.contents, self.pairing = contents, pairing
        self.claims = Claims.of(pairing, contents)
        self.last = contents.logged.last[self.claims.number]
        self.lowest = contents.logged.lowest[self.claims.number]
        self.instance: Ints = self.claims.instance.copy()
        reasons = doubts(contents, pairing, self.claims)
        self.problems = [*pairing.problems, *((index, f"{why}; skipped") for index, why in sorted(reasons.items()))]
        self.kept: Bools = ~np.isin(self.claims.origin, list(reasons))
        run, evaluations, _ = contents.logged.rows
        self._backwards = set(run[1:][(run[1:] == run[:-1]) & (evaluations[1:] < evaluations[:-1])].tolist())
        for each in np.flatnonzero(self.kept).tolist():
            words, self.kept[each] = self._judge(each)
            if words:
                is_listed = pairing.listed[each] is not UNLISTED
                which = f"a run on instance {self.instance[each]}" if is_listed else "an unlisted run"
                self.problems.append((int(self.claims.origin[each]), f"{which} {words}"))

    def _judge(self, run: int) -> tuple[str, bool]:
        """What is wrong with a run, and whether it counts. An unlisted one is given its listing's only instance."""
        listing, listed = self.contents.listings[self.pairing.origin[run]], self.pairing.listed[run]
        if self.claims.number[run] == NO_ROWS or not self.last[run]:
            return "has no rows; skipped", False
        if self.claims.number[run] in self._backwards:
            return "has an evaluation count that runs backwards; skipped", False
        if listed is UNLISTED:
            instances = {each.instance for each in listing.runs}
            if len(instances) != 1:
                return "is unfinished, and its values cannot be judged without its instance; skipped", False
            self.instance[run] = instances.pop()
            return f"is unfinished; it counts with the {self.last[run]:,} evaluations that it logged", True
        if listed.precision is not None and self.last[run] < listed.best_by:
            return f"is cut off in {listing.rows_file}, before the best value that the index lists; skipped", False
        return ("has only infinite values; it counts as failed" if np.isnan(self.lowest[run]) else ""), True

    def progress(self) -> Progress:
        run, evaluations, values = self.contents.logged.rows
        # Of two rows with one count, the later holds the better value.
        better = np.flatnonzero(improves(run, values))
        better = better[(np.diff(run[better], append=-1) != 0) | (np.diff(evaluations[better], append=-1) != 0)]
        run, evaluations, values = run[better], evaluations[better], values[better]
        spans = [slice(*run.searchsorted((number, number + 1))) for number in self.claims.number.tolist()]
        listings = [self.contents.listings[index] for index in self.pairing.origin]
        return Progress.of(
            [listing.function or 0 for listing in listings],
            [listing.dim or 0 for listing in listings],
            self.instance,
            np.maximum(self.claims.length, self.last),
            [evaluations[span] for span in spans],
            [values[span] for span in spans],
        )
