"""Holding each run's rows against what its index says of it."""

import numpy as np

from dynas_bounds.archive.contents import Contents
from dynas_bounds.archive.evidence import Claims, doubts
from dynas_bounds.archive.layouts import TIMED_ROUNDING
from dynas_bounds.archive.pairing import UNLISTED, Pairing
from dynas_bounds.data.ert import evaluations_spent
from dynas_bounds.data.runs import TARGETS, targets_reached


class Review:
    """Goes through the paired runs, mends what the files allow, and drops the rest. Each step says what it did.

    The arrays have a row for each run. `last` is the count in its last row, and `lowest` its best precision there.
    """

    def __init__(self, contents: Contents, pairing: Pairing) -> None:
        self.contents, self.pairing = contents, pairing
        logged = contents.logged
        self.claims = Claims.of(pairing, contents)
        self.hits = logged.hits[self.claims.number]
        self.last = logged.last[self.claims.number]
        self.lowest = logged.lowest[self.claims.number]
        timed_length = np.maximum(contents.timed.last, contents.timed.cut_off)[self.claims.timed]
        self.length = np.maximum.reduce([self.claims.length, self.last, timed_length])
        self.kept = np.ones(len(self.last), bool)
        self.unknown = np.zeros(self.hits.shape, bool)
        self.problems = list(pairing.problems)

    def rows_file(self, run: int) -> str:
        return self.pairing.rows_file[self.pairing.origin[run]]

    def report(self, run: int, words: str) -> None:
        instance = self.claims.instance[run]
        which = f"the run on instance {instance}" if self.pairing.listed[run] is not UNLISTED else "an unlisted run"
        self.problems.append((self.claims.origin[run], f"{which} {words}"))

    def judge_doubtful_listings(self, *, drop: bool) -> None:
        reasons = doubts(self.contents, self.pairing, self.claims)
        for index, reason in sorted(reasons.items()):
            self.problems.append((index, f"{reason}; skipped" if drop else reason))
        if drop:
            self.kept &= ~np.isin(self.claims.origin, list(reasons))

    def mend_or_drop_cut_runs(self, *, only_at_file_end: bool) -> None:
        """A run's rows are cut off if they end before its listed best, and short of the targets that it reached."""
        fewest, most = self.claims.levels()
        reached = np.count_nonzero(self.hits, axis=1)
        may_be_cut = self.kept & (self.last < self.claims.best_by) & (reached < most)
        for run in np.flatnonzero(may_be_cut).tolist():
            at_least, at_most = fewest[run], most[run]
            best = self.best_in_tdat(run)
            if best is not None:  # It has more digits than the index.
                at_least = min(at_most, targets_reached(best * (1 + TIMED_ROUNDING)))
                at_most = min(at_most, targets_reached(best))
            if reached[run] >= at_least:
                continue
            # Without rows, a failed run still gives what the final ERT needs: its length.
            failed_without_rows = self.last[run] == 0 and at_least < len(TARGETS)
            if (only_at_file_end or failed_without_rows) and not self.ends_its_file(run):
                continue
            cause = f"is cut off in {self.rows_file(run)}, whose rows stop short of the precision that the index lists"
            if at_least == at_most and self.claims.best_by[run] == self.last[run] + 1:
                self.hits[run, reached[run] : at_least] = self.claims.best_by[run]
                self.report(run, f"{cause}; the index gives the one evaluation that is lost")
            else:
                self.kept[run] = False
                self.report(run, f"{cause}; skipped")

    def best_in_tdat(self, run: int) -> float | None:
        """The run's final precision, if its `.tdat` rows are whole."""
        timed, number = self.contents.timed, self.claims.timed[run]
        return float(timed.lowest[number]) if timed.last[number] >= max(self.claims.length[run], 1) else None

    def ends_its_file(self, run: int) -> bool:
        runs_in_file = self.contents.logged.files[self.rows_file(run)].runs
        return bool(self.claims.number[run] == runs_in_file.stop - 1)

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
            name = self.rows_file(run)
            if name not in hopeful.files or not self.last[run]:
                continue
            place = self.pairing.number[run] - logged.files[name].runs.start
            earliest = hopeful.hits[hopeful.files[name].runs[place]].copy()
            latest = self.hits[run]
            # The listed best is used only where the rows bear it out.
            if np.isclose(self.claims.precision[run], self.lowest[run], rtol=1e-5, atol=2e-6):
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
