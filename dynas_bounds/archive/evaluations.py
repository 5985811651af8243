"""Tables of evaluations, reduced to each run's improvements while they are read."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from dynas_bounds.archive import limits
from dynas_bounds.archive.found import Found, Request, declared_suite
from dynas_bounds.archive.improvements import Course, Evaluations, Improvements, narrow
from dynas_bounds.archive.table_file import Table, name_in, read_pieces, require, whole
from dynas_bounds.archive.table_forms import EVALUATIONS
from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.names import loose_spelling, natural_order
from dynas_bounds.data.own_problems import OwnProblems, lowest_allowed, past_optimum
from dynas_bounds.data.progress import Progress
from dynas_bounds.data.runs import Floats, Ints, Problem
from dynas_bounds.data.store import Store
from dynas_bounds.data.suite import OWN, SUITES
from dynas_bounds.data.wording import count

_KEY = ["algorithm", "problem", "run", "dim", "instance", "suite"]


class _Run(NamedTuple):
    algorithm: str
    problem: str
    run: str
    dim: int
    instance: int

    def renamed(self, column: str, name: str) -> _Run:
        return self._replace(algorithm=name) if column == "algorithm" else self._replace(problem=name)


@dataclass
class _Reader:
    """Numbers the runs as they appear, and keeps the rows that may matter."""

    table: Table
    request: Request
    suite: str = ""
    declared: str = ""
    known: list[OwnProblems] = field(default_factory=list)
    numbers: dict[_Run, int] = field(default_factory=dict)
    first_lines: list[int] = field(default_factory=list)
    optima: Floats = field(default_factory=lambda: np.empty(0))
    spellings: pl.DataFrame = field(default_factory=pl.DataFrame)
    kept: Improvements = field(default_factory=Improvements)
    failed: int = 0
    first_failed: int = 0
    rows: int = 0

    @property
    def sign(self) -> int:
        return -1 if self.request.maximize else 1

    def add(self, piece: pl.DataFrame, columns: list[str]) -> None:
        if piece.is_empty():
            return
        evaluation = piece["evaluation"].to_numpy()
        if not (
            evaluation.min() >= 1
            and evaluation.max() <= limits.MAX_EVALUATIONS
            and (evaluation == np.floor(evaluation)).all()
        ):
            rule = "evaluations are whole numbers that count from 1"
            require(piece, "evaluation", whole("evaluation", 1, limits.MAX_EVALUATIONS), rule)
        line, value = piece["line"].to_numpy(), self.sign * piece["value"].to_numpy()
        failed = np.flatnonzero(~np.isfinite(value))
        value[failed] = np.inf
        if len(failed):
            self.failed, self.first_failed = self.failed + len(failed), self.first_failed or int(line[failed[0]])
        rows = Evaluations(self._run_numbers(piece, columns), narrow(evaluation), value, line).reduced()
        self._check_optima(rows)
        self.rows += len(piece)
        self.kept.add(rows)

    def _run_numbers(self, piece: pl.DataFrame, columns: list[str]) -> Ints:
        """Only the first of each stretch of rows with one key is looked up, and only a new key is cleaned."""
        key = [name for name in _KEY if name in columns]
        is_head = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in key)
        starts = piece.select((is_head | (pl.int_range(pl.len()) == 0)).arg_true()).to_series()
        heads = piece if len(starts) == len(piece) else piece[starts]
        if self.spellings.columns != [*key, "number"]:  # Another header.
            self.spellings = heads.select(*key, number=pl.lit(0, pl.Int64)).clear()
        numbers = self._look_up(heads, key)
        if numbers.has_nulls():
            new = heads.filter(numbers.is_null()).unique(key, keep="first", maintain_order=True)
            numbered = new.select(*key, number=pl.Series(self._number(new, {"dim", "instance"} - set(key))))
            self.spellings = pl.concat([self.spellings, numbered], rechunk=True)
            numbers = self._look_up(heads, key)
        return narrow(numbers.to_numpy()).repeat(np.diff(starts.to_numpy(), append=len(piece)))

    def _look_up(self, rows: pl.DataFrame, key: list[str]) -> pl.Series:
        return rows.select(key).join(self.spellings, key, "left", nulls_equal=True, maintain_order="left")["number"]

    def _number(self, new: pl.DataFrame, absent: Collection[str]) -> list[int]:
        new = new.select("line", *_KEY).with_columns(**dict.fromkeys(absent, 1.0))
        require(new, "dim", whole("dim", 1, limits.MAX_DIM), "it must be a whole number from 1")
        require(new, "instance", whole("instance", 0, limits.MAX_INSTANCE), "it must be a whole number from 0")
        numbers, optima = [], []
        for line, *cells, dim, instance, suite in new.iter_rows():
            names = [name_in(self.table, cell) or "" for cell in cells]
            if "" in names:
                raise DynasError(f"Line {line}: the {_KEY[names.index('')]} is empty, but every row needs one.")
            self._check_suite(line, declared_suite(suite))
            run = _Run(names[0], names[1], names[2], int(dim), int(instance))
            if run not in self.numbers:
                self.numbers[run] = len(self.numbers)
                self.first_lines.append(line)
                stated = (problems.stated(run.problem, run.dim, run.instance) for problems in self.known)
                optima.append(next((optimum for optimum in stated if optimum is not None), np.nan))
            numbers.append(self.numbers[run])
        limits.RUNS.check(len(self.numbers), "It")
        self.optima = np.append(self.optima, optima)
        return numbers

    def _check_suite(self, line: int, declared: str) -> None:
        if self.suite:
            if declared and declared.casefold() != (self.declared or self.suite).casefold():
                raise DynasError(f"Line {line}: the suite is {declared}, but a table of evaluations holds only one.")
            return
        self.suite, self.declared = self.request.suite or declared or OWN, declared
        if self.suite in SUITES or declared in SUITES:
            raise DynasError(
                f"A table of evaluations cannot join {self.suite if self.suite in SUITES else declared}, whose "
                "problems are fixed. Give --suite a name of your own, and leave out the column suite."
            )
        stored = Store(self.request.home, self.suite).problems() if self.request.home else OwnProblems()
        # A problem that is stored in the other direction is refused for that, later.
        alike = {
            place: value
            for place, value in stored.optima.items()
            if (place[0] in stored.maximised) == self.request.maximize
        }
        self.known = [OwnProblems(optima=self.request.optima), OwnProblems(optima=alike)]

    def _check_optima(self, rows: Evaluations) -> None:
        past = np.flatnonzero(rows.value < lowest_allowed(self.sign * self.optima)[rows.run])
        if len(past):
            row = past[rows.line[past].argmin()]
            run = list(self.numbers)[rows.run[row]]
            value, optimum = self.sign * rows.value[row], self.optima[rows.run[row]]
            words = past_optimum(value, optimum, (run.problem, None, None), maximised=self.request.maximize)
            hint = "" if self.request.maximize else " If higher values are better, pass --maximize."
            raise DynasError(f"Line {rows.line[row]}: {words}.{hint}")

    def _check_spellings(self, courses: Sequence[Course]) -> None:
        """Names that differ only as typing errors do are two only if both start a run that is otherwise the same."""
        for column in ("algorithm", "problem"):
            spellings: dict[str, dict[str, int]] = defaultdict(dict)
            for run, number in self.numbers.items():
                name = getattr(run, column)
                spellings[loose_spelling(name)].setdefault(name, self.first_lines[number])
            for (first, _), *others in (same.items() for same in spellings.values()):
                for name, line in others:
                    own = [run for run in self.numbers if getattr(run, column) == name]
                    twins = [(self.numbers[run], self.numbers.get(run.renamed(column, first))) for run in own]
                    if not any(twin is not None and courses[run].start == courses[twin].start for run, twin in twins):
                        raise DynasError(
                            f"Line {line}: the names '{first}' and '{name}' differ only in letter case, width or a "
                            f"final dot. Spell one {column} alike, or give two distinct names."
                        )

    def finish(self, file: str) -> list[Found]:
        if not self.numbers:
            raise DynasError("It has a header, but no row with an evaluation.")
        courses = self.kept.courses()
        self._check_spellings(courses)
        if not any(len(course.values) for course in courses):
            raise DynasError("It has no finite value.")
        names = {run.problem for run in self.numbers}
        legend = OwnProblems.of(names, maximised=names if self.request.maximize else ())
        by_algorithm = defaultdict(list)
        for run in sorted(
            self.numbers, key=lambda run: (run.dim, legend.ids[run.problem], run.instance, natural_order(run.run))
        ):
            _, length, evaluations, values = courses[self.numbers[run]]
            by_algorithm[run.algorithm].append(
                (legend.ids[run.problem], run.dim, run.instance, length, evaluations, values)
            )
        limits.ALGORITHMS.check(len(by_algorithm), "It")
        found = [
            Found(name=name, data=Progress.of(*zip(*runs, strict=True)), suite=self.suite, legend=legend)
            for name, runs in sorted(by_algorithm.items())
        ]
        return [replace(found[0], problems=self._problems(file, courses)), *found[1:]]

    def _problems(self, file: str, courses: Sequence[Course]) -> list[Problem]:
        problems = []
        if self.failed:
            reason = f"{count(self.failed, 'row')} of the table without a finite value counted as failed evaluations"
            problems.append(Problem(file, self.first_failed, reason))
        lengths = [course.length for course in courses]
        all_end_in_improvements = all(course.length in course.evaluations[-1:] for course in courses)
        if all_end_in_improvements and self.rows < sum(lengths) and len(set(lengths)) > 1:
            reason = (
                "every run of the table ends with an improvement, and is taken to have stopped there; if runs went on, "
                "add a row for each run's last evaluation, or ERTs come out too low"
            )
            problems.append(Problem(file, None, reason))
        return problems


def read_evaluations(table: Table, file: str, request: Request) -> list[Found]:
    """Each algorithm of a table. The time is linear in the rows, and the memory in the improvements."""
    reader = _Reader(table, request)
    for piece, columns in read_pieces(table, EVALUATIONS):
        reader.add(piece, columns)
    return reader.finish(file)
