"""A data set's runs: those that its files list, pair and prove, and a problem for each that they do not."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dynas_bounds.archive.contents import Contents, read_contents
from dynas_bounds.archive.index import Listing
from dynas_bounds.archive.layouts import IohWithPenalty
from dynas_bounds.archive.pairing import Pairing, pair_runs
from dynas_bounds.archive.review import Review
from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.runs import Bools, Floats, Ints, Problem, Runs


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

    A `published` set is taken as COCO's own post-processing takes it: its rows count, whatever its triggers and its
    index say, unless a file is cut off. Archives within it stay shut.
    """
    contents = read_contents(path, open_archives=not published)
    pairing = pair_runs(contents)

    review = Review(contents, pairing)
    review.judge_doubtful_listings(drop=not published)
    review.mend_or_drop_cut_runs(only_at_file_end=published)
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
