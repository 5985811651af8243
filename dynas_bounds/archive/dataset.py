"""A data set's runs: those that its files list, pair and prove, and a problem for each that they do not."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dynas_bounds.archive.contents import Contents, read_contents
from dynas_bounds.archive.evidence import Claims, doubts
from dynas_bounds.archive.index import Listing
from dynas_bounds.archive.layouts import IohWithPenalty
from dynas_bounds.archive.logs import best_in_row
from dynas_bounds.archive.pairing import Pairing, pair_runs
from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.ert import evaluations_spent
from dynas_bounds.data.runs import TARGETS, Bools, Floats, Ints, Problem, Runs, targets_reached


@dataclass(frozen=True)
class DataSet:
    """The runs, and the problems of each listing.

    For each run, `origin` is the index of its listing, `lowest` its best precision, and `unknown` marks the targets
    whose first hit is hidden by rounded values.
    """

    runs: Runs
    origin: Ints
    lowest: Floats
    unknown: Bools
    listings: list[Listing]
    problems: list[tuple[Listing | None, Problem]]

    def only(self, kept: Bools) -> "DataSet":
        return replace(
            self, runs=self.runs[kept], origin=self.origin[kept], lowest=self.lowest[kept], unknown=self.unknown[kept]
        )


@dataclass
class _Review:
    """Goes through the paired runs, mends what the files allow, and drops the rest. Each step says what it did."""

    contents: Contents
    pairing: Pairing

    def __post_init__(self) -> None:
        logged = self.contents.logged
        self.claims = Claims.of(self.pairing, self.contents)
        self.hits = logged.hits[self.claims.number]
        self.last = logged.last[self.claims.number]
        self.lowest = logged.lowest[self.claims.number]
        self.length = np.maximum.reduce([self.claims.length, self.last, self.claims.timed_length])
        self.kept = np.ones(len(self.last), bool)
        self.unknown = np.zeros(self.hits.shape, bool)
        self.problems = list(self.pairing.problems)

    def report(self, run: int, words: str) -> None:
        instance = self.claims.instance[run]
        which = f"the run on instance {instance}" if instance else "an unlisted run"
        self.problems.append((self.claims.origin[run], f"{which} {words}"))

    def judge_doubtful_listings(self, *, drop: bool) -> None:
        reasons = doubts(self.contents, self.pairing, self.claims)
        for index, reason in sorted(reasons.items()):
            self.problems.append((index, f"{reason}; skipped" if drop else reason))
        if drop:
            self.kept &= ~np.isin(self.claims.origin, list(reasons))

    def mend_or_drop_cut_runs(self) -> None:
        """A run's rows are cut off if they end before its listed best, and short of the targets that it reached."""
        fewest, most = self.claims.levels()
        reached = np.count_nonzero(self.hits, axis=1)
        for run in np.flatnonzero(self.kept & (self.last < self.claims.best_by) & (reached < most)).tolist():
            listed, number = self.pairing.listed[run], self.pairing.number[run]
            low, high = fewest[run], most[run]
            count, row = self.pairing.last_timed[run]
            best = best_in_row(row) if count >= listed.length else None
            if best is not None:  # The .tdat file has more digits than the index.
                low, high = np.minimum(targets_reached([best * (1 + 1e-6), best]), high)
            name = self.pairing.rows_file[self.pairing.origin[run]]
            ends_file = number == self.contents.logged.files[name].runs.stop - 1
            failed_without_rows = not self.last[run] and not ends_file and low < len(TARGETS)
            if reached[run] >= low or failed_without_rows:
                continue
            cause = f"is cut off in {name}, whose rows stop short of the precision that the index lists"
            if low == high and listed.best_by == self.last[run] + 1:
                self.hits[run, reached[run] : low] = listed.best_by
                self.report(run, f"{cause}; the index gives the one evaluation that is lost")
            else:
                self.kept[run] = False
                self.report(run, f"{cause}; skipped")

    def drop_disordered_runs(self) -> None:
        spent = evaluations_spent(self.hits, self.length)
        backwards = (spent[:, 1:] < spent[:, :-1]).any(1) | (spent[:, -1] > self.length)
        for run in np.flatnonzero(self.kept & backwards).tolist():
            self.kept[run] = False
            self.report(run, "has an evaluation count that runs backwards; skipped")

    def report_incomplete_runs(self) -> None:
        for run in np.flatnonzero(self.kept & ((self.last == 0) | np.isnan(self.claims.precision))).tolist():
            if not self.last[run]:
                self.report(run, "has no rows; it counts as failed")
            elif np.isnan(self.lowest[run]):
                self.report(run, "has only infinite values; it counts as failed, with the evaluations that it logged")
            elif self.pairing.listed[run].precision is None:
                self.report(run, "is unfinished; it counts with what it logged")

    def mark_rounded_hits(self) -> None:
        """A rounded value may or may not be a hit. The listed best, which has more digits, settles some."""
        logged, hopeful = self.contents.logged, self.contents.hopeful
        if not hopeful.files:
            return
        fewest, most = self.claims.levels()
        for run, listed in enumerate(self.pairing.listed):
            name = self.pairing.rows_file[self.pairing.origin[run]]
            if name not in hopeful.files or not self.last[run]:
                continue
            place = self.pairing.number[run] - logged.files[name].runs.start
            earliest = hopeful.hits[hopeful.files[name].runs[place]].copy()
            latest = self.hits[run]
            if abs(self.lowest[run] - self.claims.precision[run]) < 2e-6 + 1e-5 * self.lowest[run]:
                earliest[most[run] :] = 0
                proven = latest[: fewest[run]]
                proven[(proven == 0) | (proven > listed.best_by)] = listed.best_by
            self.unknown[run] = earliest != latest
        for index in np.unique(self.claims.origin[self.kept & self.unknown.any(1)]).tolist():
            targets = TARGETS[self.unknown[self.claims.origin == index].any(0)]
            reason = (
                f"values rounded to six decimals hide the first hits of {len(targets)} targets from {targets[0]:.3g} "
                f"to {targets[-1]:.3g}; only the ERTs of the others are stored, without runs"
            )
            self.problems.append((index, reason))


def _file_problems(contents: Contents, pairing: Pairing) -> list[tuple[Listing | None, Problem]]:
    """Mended and damaged rows, row files that nothing lists, and what could not be opened."""
    problems: list[tuple[Listing | None, Problem]] = []
    listing_of = {name: contents.listings[index] for index, name in pairing.rows_file.items()}
    refused_folders = {listing.folder for listing in contents.listings if listing.refusal}
    for name, file in sorted(contents.logged.files.items()):
        listing, damage = listing_of.get(name), contents.logged.damage.get(name)
        index_folder = posixpath.dirname(posixpath.dirname(name))
        if listing and name in contents.logged.suspect and isinstance(file.layout, IohWithPenalty):
            reason = "raw_y lacks BBOB's boundary penalty at points outside [-5, 5]; it was added"
            problems.append((listing, Problem(name, None, reason, listing.function, listing.dim)))
        if listing and damage:
            problems.append((listing, replace(damage, function=listing.function, dim=listing.dim)))
        elif not listing and file.runs and index_folder not in refused_folders:
            problems.append((None, Problem(name, None, "no index file lists it; skipped")))
    return problems + [(None, problem) for problem in contents.problems]


def _refusal(path: Path, contents: Contents, problems: Sequence[Problem]) -> DynasError:
    if problems:
        reason, _ = Counter(problem.reason for problem in problems).most_common(1)[0]
        example = next(problem for problem in problems if problem.reason == reason)
        return DynasError(f"It holds no usable bbob runs. {str(example).removesuffix('; skipped')}.")
    hint = ""
    if contents.logged.files or contents.unusable:
        hint = " Row files alone do not say which function and instance a run belongs to."
    elif path.is_dir():
        hint = f" If it holds tables, name them: {path / '*'}"
    return DynasError(f"It has no index files (COCO's .info or IOHprofiler's .json).{hint}")


def read_data_set(path: Path, *, published: bool = False) -> DataSet:
    """Read COCO or IOHprofiler output. Damaged parts are skipped; data with no usable run is refused.

    A `published` set is taken as COCO's own post-processing takes it: with its triggers as they are, and without
    the archives that lie within it.
    """
    contents = read_contents(path, open_archives=not published)
    pairing = pair_runs(contents)

    review = _Review(contents, pairing)
    review.judge_doubtful_listings(drop=not published)
    review.mend_or_drop_cut_runs()
    review.drop_disordered_runs()
    review.report_incomplete_runs()
    review.mark_rounded_hits()

    listings = contents.listings
    problems = [(listings[index], listings[index].problem(reason)) for index, reason in review.problems]
    if not review.last[review.kept].any():
        raise _refusal(path, contents, [problem for _, problem in problems] or contents.problems)

    origin = review.claims.origin
    function = np.array([listing.function or 0 for listing in listings])[origin]
    dim = np.array([listing.dim or 0 for listing in listings])[origin]
    runs = Runs(function, dim, review.claims.instance, review.length, review.hits)
    all_problems = [*problems, *_file_problems(contents, pairing)]
    return DataSet(runs, origin, review.lowest, review.unknown, listings, all_problems).only(review.kept)
