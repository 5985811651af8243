"""A data set's runs: each listed run matched with its rows."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from dynas_bounds.archive import coco, iohprofiler, limits
from dynas_bounds.archive.index import Listed, Listing
from dynas_bounds.archive.logs import COCO, IOH, Logs, last_evaluations
from dynas_bounds.archive.members import members
from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.ert import evaluations_spent
from dynas_bounds.data.runs import Ints, Problem, Runs, targets_reached

_NO_ROWS = -1


@dataclass(frozen=True)
class DataSet:
    """The runs, each with the index of the listing that it came from, and the problems of each listing."""

    runs: Runs
    origin: Ints
    listings: list[Listing]
    problems: list[tuple[Listing | None, Problem]]


@dataclass
class _Matcher:
    """Collects runs as rows of (listing, instance, length, number of the logged run)."""

    hits: Ints
    last: list[int]
    listings: list[Listing]
    rows: list[tuple[int, int, int, int]] = field(default_factory=list)
    problems: list[tuple[Listing | None, Problem]] = field(default_factory=list)

    def report(self, listing: int, reason: str) -> None:
        self.problems.append((self.listings[listing], self.listings[listing].problem(reason)))

    def match(self, sharing: Sequence[int], logged: range, lengths: Sequence[int]) -> None:
        """Pair the runs that some listings give for one row file with the runs logged in it."""
        listed = [(index, run) for index in sharing for run in self.listings[index].runs]
        numbers = list(logged) if len(listed) <= len(logged) else self._align([run for _, run in listed], logged)
        for index, count in Counter(index for index, _ in listed[len(numbers) :]).items():
            self.report(index, f"{count} listed runs are missing from {self.listings[index].rows_file}; skipped")
        listed += [(sharing[-1], Listed(0, 0, None))] * (len(numbers) - len(listed))
        # The .tdat file has no names for its runs, so it counts only where it has as many.
        if len(lengths) != len(numbers):
            by_number = dict(zip(logged, lengths, strict=True)) if len(lengths) == len(logged) else {}
            lengths = [by_number.get(number, 0) for number in numbers]
        for (index, run), number, timed in zip(listed, numbers, lengths, strict=False):
            last = self.last[number]
            self.rows.append((index, run.instance, max(run.length, last, timed), number))
            if not last or run.precision is None:
                which = f"the run on instance {run.instance}" if run.instance else "an unlisted run"
                state = "is unfinished; it counts with what it logged" if last else "has no rows; it counts as failed"
                self.report(index, f"{which} {state}")

    def _align(self, listed: Sequence[Listed], logged: range) -> list[int]:
        """With fewer runs logged than listed, tell from lengths and precisions which ones left no trace."""
        numbers, spare = [], len(listed) - len(logged)
        runs = iter(listed)
        for number in logged:
            reached = np.count_nonzero(self.hits[number])
            for run in runs:
                # Old indexes give the precision less 1e-8, and all round it to two digits.
                final = run.precision or 0.0
                fewest, most = targets_reached([1.1 * final + 1e-8, 0.9 * final])
                fits = self.last[number] <= run.length and fewest - 1 <= reached <= most
                if fits or not spare or run.precision is None:
                    break
                numbers.append(_NO_ROWS)
                spare -= 1
            numbers.append(number)
        return numbers


def _read_files(path: Path) -> tuple[list[Listing], list[Logs], dict[str, list[int]]]:
    listings: list[Listing] = []
    coco_logs, ioh_logs = Logs(COCO), Logs(IOH)
    lengths: dict[str, list[int]] = {}
    index_bytes = listed_runs = timed_runs = 0
    for name, data in members(path, (".info", ".json", ".dat", ".tdat")):
        stem, _, suffix = name.rpartition(".")
        suffix = suffix.lower()
        if suffix == "dat":
            (ioh_logs if IOH.heading in data[:16] and b"%" not in data[:16] else coco_logs).add(name, data)
        elif suffix == "tdat":
            lengths[stem] = last_evaluations(data)
            limits.RUNS.check(timed_runs := timed_runs + len(lengths[stem]), "It")
        else:
            limits.INDEXES.check(index_bytes := index_bytes + len(data), "It")
            found = (coco if suffix == "info" else iohprofiler).read_index(name, data)
            limits.RUNS.check(listed_runs := listed_runs + sum(len(each.runs) or 1 for each in found), "It")
            listings += found
    # The order of an archive's members is arbitrary; that of the runs must not be.
    return sorted(listings, key=lambda listing: listing.file), [coco_logs, ioh_logs], lengths


def _refuse(path: Path, problems: Sequence[Problem], row_files: int) -> DynasError:
    if problems:
        reason, _ = Counter(problem.reason for problem in problems).most_common(1)[0]
        example = next(problem for problem in problems if problem.reason == reason)
        return DynasError(f"It holds no usable bbob runs. {str(example).removesuffix('; skipped')}.")
    hint = "Row files alone do not say which function and instance a run belongs to." if row_files else ""
    if not row_files and path.is_dir():
        hint = f"If it holds archives or tables, name them: {path / '*'}"
    return DynasError(f"It has no index files (COCO's .info or IOHprofiler's .json). {hint}".strip())


def read_data_set(path: Path) -> DataSet:
    """Read COCO or IOHprofiler output. Damaged parts are skipped; data with no usable run is refused."""
    listings, all_logs, lengths = _read_files(path)
    finished = [logs.finish() for logs in all_logs]
    # One more run, without rows, stands last for those that were listed but never logged.
    hits = np.concatenate([*(hits for hits, _ in finished), np.zeros((1, finished[0][0].shape[1]), np.int64)])
    matcher = _Matcher(hits, [*finished[0][1].tolist(), *finished[1][1].tolist(), 0], listings)
    logged, offset = dict(all_logs[0].files), len(finished[0][1])
    logged |= {name: range(runs.start + offset, runs.stop + offset) for name, runs in all_logs[1].files.items()}
    damage = all_logs[0].problems | all_logs[1].problems
    any_case = {name.casefold(): name for name in logged}

    sharing: dict[str, list[int]] = defaultdict(list)
    for index, listing in enumerate(listings):
        name = listing.rows_file if listing.rows_file in logged else any_case.get(listing.rows_file.casefold())
        if listing.refusal:
            matcher.report(index, f"{listing.refusal}; skipped")
        elif name is None:
            matcher.report(index, f"{listing.rows_file} is missing; skipped")
        else:
            sharing[name].append(index)
    for name, indices in sharing.items():
        matcher.match(indices, logged[name], lengths.get(name.rpartition(".")[0], ()))
        if name in damage:
            listing = listings[indices[0]]
            matcher.problems.append((listing, replace(damage[name], function=listing.function, dim=listing.dim)))

    origin, instance, length, number = np.array(matcher.rows, np.int64).reshape(-1, 4).T
    own_hits = hits[number]
    disordered = (np.diff(evaluations_spent(own_hits, length), append=length[:, None]) < 0).any(1)
    for row in np.flatnonzero(disordered):
        matcher.report(origin[row], f"the evaluation count of instance {instance[row]} runs backwards; skipped")
    if not any(matcher.last[each] for each in number[~disordered]):
        raise _refuse(path, [problem for _, problem in matcher.problems], len(logged))
    refused_folders = {posixpath.dirname(listing.file) for listing in listings if listing.refusal}
    for name in sorted(logged.keys() - sharing.keys()):
        if logged[name] and posixpath.dirname(posixpath.dirname(name)) not in refused_folders:
            matcher.problems.append((None, Problem(name, None, "no index file lists it; skipped")))
    cells = np.array([(listing.function or 0, listing.dim or 0) for listing in listings])[origin]
    runs = Runs(cells[:, 0], cells[:, 1], instance, length, own_hits)
    sound = np.flatnonzero(~disordered)
    return DataSet(runs[sound], origin[sound], listings, matcher.problems)
