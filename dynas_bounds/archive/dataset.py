"""A data set's runs: those that its files list, pair and prove, and a problem for each that they do not."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dynas_bounds.archive.contents import Contents, read_contents
from dynas_bounds.archive.found import Request
from dynas_bounds.archive.index import Listing
from dynas_bounds.archive.layouts import IohWithPenalty
from dynas_bounds.archive.pairing import NO_ROWS, Pairing, loose_name, pair_runs
from dynas_bounds.archive.placing import place
from dynas_bounds.archive.review import Review
from dynas_bounds.archive.traces import NOTICE
from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.own_problems import OwnProblems, Place
from dynas_bounds.data.progress import Progress
from dynas_bounds.data.runs import Bools, Floats, Ints, Problem, Runs
from dynas_bounds.data.suite import SUITES
from dynas_bounds.data.timed import TimedRows, TimedRuns
lazy from dynas_bounds.archive.value_logs import ValueReview, read_values


@dataclass(frozen=True)
class DataSet:
    """The runs, and the problems of each listing.

    For each run, `origin` is the index of its listing, `lowest` its best precision, and `unknown` marks the targets
    whose first hit is hidden by rounded values. On a user's suite, `legend` names the functions.
    """

    runs: Runs | Progress
    origin: Ints
    lowest: Floats
    unknown: Bools
    listings: list[Listing]
    problems: list[tuple[Listing | None, Problem]]
    suite: str = ""
    legend: OwnProblems | None = None

    def only(self, kept: Bools) -> DataSet:
        if kept.all():
            return self
        return replace(
            self, runs=self.runs[kept], origin=self.origin[kept], lowest=self.lowest[kept], unknown=self.unknown[kept]
        )


def _file_problems(
    contents: Contents, pairing: Pairing, elsewhere: Collection[str] = ()
) -> list[tuple[Listing | None, Problem]]:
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
        elif not listing and file.runs and index_folder not in refused_folders and loose_name(name) not in elsewhere:
            problems.append((None, Problem(name, None, "no index file lists it; skipped")))
    return problems + [(None, problem) for problem in contents.problems]


def _refusal(path: Path, contents: Contents, problems: Sequence[Problem]) -> DynasError:
    if problems:
        reason, _ = Counter(problem.reason for problem in problems).most_common(1)[0]
        example = next(problem for problem in problems if problem.reason == reason)
        return DynasError(f"It holds no usable runs. {str(example).removesuffix('; skipped')}.")
    hint = ""
    if contents.logged.files or contents.unusable:
        hint = " Row files alone do not say which function and instance a run belongs to."
    elif path.is_dir():
        hint = f" If it holds tables, name them: {path / '*'}"
    return DynasError(f"It has no index files (COCO's .info or IOHprofiler's .json).{hint}")


def _hits(contents: Contents, elsewhere: Collection[str], *, published: bool) -> DataSet:
    """The runs of all the fixed suites. `elsewhere` are the row files of users' problems."""
    pairing = pair_runs(contents)

    review = Review(contents, pairing)
    review.judge_doubtful_listings(drop=not published)
    review.mend_or_drop_cut_runs(only_at_file_end=published)
    review.drop_disordered_runs()
    review.report_incomplete_runs()
    review.mark_rounded_hits()

    listings, origin = contents.listings, review.claims.origin
    problems = [(listings[index], listings[index].problem(reason)) for index, reason in review.problems]
    function = np.array([listing.function or 0 for listing in listings], np.int64)[origin]
    dim = np.array([listing.dim or 0 for listing in listings], np.int64)[origin]
    runs = Runs(function, dim, review.claims.instance, review.length, review.hits)
    # The rows that `export` writes hold only upper limits, which must not be ranked among true precisions.
    is_exported = np.array([listing.comment == NOTICE for listing in listings], bool)[origin]
    runs = TimedRuns.of(runs, TimedRows.of(np.where(is_exported, NO_ROWS, review.claims.timed), *contents.timed.rows))
    all_problems = [*problems, *_file_problems(contents, pairing, elsewhere)]
    kept = review.kept & review.last[review.kept].any()
    return DataSet(runs, origin, review.lowest, review.unknown, listings, all_problems).only(kept)


def _legend(listings: Sequence[Listing]) -> OwnProblems:
    maximised = {listing.function_name for listing in listings if listing.maximised}
    if both := sorted(maximised & {listing.function_name for listing in listings if not listing.maximised}):
        raise DynasError(f"It has {both[0]} both as a maximised and as a minimised problem. Rename one.")
    optima: dict[Place, float] = {
        (listing.function_name, None, None): 0.0 for listing in listings if listing.holds_precisions
    }
    return OwnProblems.of((listing.function_name for listing in listings), maximised=maximised, optima=optima)


def _values(path: Path, suite: str, listings: Sequence[Listing]) -> DataSet:
    """The runs of one suite of a user's."""
    legend = _legend(listings)
    contents = read_values(path, [replace(each, function=legend.ids[each.function_name]) for each in listings])
    pairing = pair_runs(contents)
    review = ValueReview(contents, pairing)
    problems = [(contents.listings[index], contents.listings[index].problem(why)) for index, why in review.problems]
    all_problems = [*problems, *_file_problems(contents, pairing)]
    unknown = np.zeros((len(review.kept), 1), bool)
    data = DataSet(review.progress(), review.claims.origin, review.lowest, unknown, contents.listings, all_problems)
    return replace(data, suite=suite, legend=legend).only(review.kept)


def _by_suite(data: DataSet) -> list[DataSet]:
    suite_of = np.array([listing.suite for listing in data.listings], str)[data.origin]
    return [replace(data.only(suite_of == suite), suite=suite) for suite in sorted(set(suite_of.tolist()))]


def read_data_sets(path: Path, request: Request, *, published: bool = False) -> list[DataSet]:
    """COCO or IOHprofiler output, by suite. Damaged parts are skipped; data with no usable run is refused.

    A `published` set is taken as COCO's own post-processing takes it: its rows count, whatever its triggers and its
    index say, unless a file is cut off. Archives within it stay shut.
    """
    contents = read_contents(path, open_archives=not published)
    fixed: list[Listing] = []
    own: dict[str, list[Listing]] = defaultdict(list)
    for listing in contents.listings:
        place(listing, request)
        (fixed if listing.refusal or listing.suite in SUITES else own[listing.suite]).append(listing)
    elsewhere = {loose_name(listing.rows_file) for listings in own.values() for listing in listings}
    hits = _hits(replace(contents, listings=fixed), elsewhere, published=published)
    values = [_values(path, suite, listings) for suite, listings in own.items()]
    found = [data for data in (*_by_suite(hits), *values) if len(data.runs)]
    problems = [pair for data in (hits, *values) for pair in data.problems]
    if not found:
        listed = [problem for listing, problem in problems if listing]
        raise _refusal(path, contents, listed or contents.problems)
    suites = {data.suite for data in found}
    return [replace(data, problems=list(_problems_of(data.suite, problems, suites))) for data in found]


def _problems_of(
    suite: str, problems: Sequence[tuple[Listing | None, Problem]], suites: Collection[str]
) -> Iterator[tuple[Listing | None, Problem]]:
    """A suite's own problems, and those that no suite with runs can tell of."""
    for listing, problem in problems:
        if listing and listing.suite == suite:
            yield listing, problem
        elif not listing or listing.suite not in suites:
            yield listing, replace(problem, function=None)
