"""A study: the algorithms chosen from the store, arranged by cell, under one set of rules."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from dynas_bounds.data.cell import Cell, Rules, Starters
from dynas_bounds.data.defaults import choose_rules
from dynas_bounds.data.entries import Algorithm, Entry
from dynas_bounds.data.errors import DynasError, UsageError, suggest
from dynas_bounds.data.excerpts import covering
from dynas_bounds.data.files import StrPath, user_path
from dynas_bounds.data.names import read_portfolio, resolve
from dynas_bounds.data.own_problems import OwnProblems
from dynas_bounds.data.precision import WITH_OPTIMUM, describe_precision, grade
from dynas_bounds.data.progress import Progress
from dynas_bounds.data.run_readers import HeldRuns, RunReaders, read_runs
from dynas_bounds.data.runs import Coverage, Curves, Runs
from dynas_bounds.data.sources import SHIPPED, from_sources
from dynas_bounds.data.store import Store
from dynas_bounds.data.suite import BBOB, SUITES, Suite, named_suite, suite_name, suites_with_data
from dynas_bounds.data.validation import check_data, check_shape

_UNTOLD = ("home", "for_report")
STARTER_NOTE = (
    "The store holds no algorithms, so this is the starter data: solvers recorded with dynas-bounds itself. "
    "Run `dynas-bounds fetch` for the COCO archive, or `dynas-bounds add` for your own results."
)


@dataclass(frozen=True, eq=False)
class Study:
    """What every table, figure and report is computed from. Make one with `load` or `Study.of`.

    `dims` are the dimensions asked for; a report's overview also covers the rest of `stored_dims`. `precision`
    says in a sentence what a precision is.
    """

    algorithms: Sequence[Algorithm] = field(repr=False)
    run_readers: RunReaders = field(repr=False)
    rules: Rules
    stored_dims: list[int] = field(repr=False)
    functions: Sequence[int] = field(default=tuple(BBOB.functions), repr=False)
    chosen_dims: Sequence[int] = ()
    suite: Suite = BBOB
    precision: str = WITH_OPTIMUM
    focus: str | None = None
    store: Store | None = field(default=None, repr=False)
    portfolio_file: Path | None = field(default=None, repr=False)
    notes: Sequence[str] = field(default=(), repr=False)
    call: str = field(default="study", repr=False)
    _cells: dict[int, list[Cell]] = field(default_factory=dict, repr=False)
    _held_runs: dict[int, HeldRuns] = field(default_factory=dict, repr=False)

    @classmethod
    def of(
        cls,
        data: Mapping[str, Runs | Curves | Progress],
        *,
        suite: str | Suite = BBOB,
        problems: OwnProblems | None = None,
        focus: str | None = None,
        **rules: Any,
    ) -> Self:
        """A study of data in memory. The other keywords are those of `Rules`.

        A name that is no fixed suite's makes a user's suite. `problems` then gives its names and optima.
        """
        if not data:
            raise UsageError("A study needs at least one algorithm.")
        if focus is not None and focus not in data:
            raise UsageError(f"The focus '{focus}' is none of the algorithms.{suggest(focus, data)}")
        for name, rows in data.items():
            check_shape(name, rows)
        if isinstance(suite, str):
            suite = SUITES.get(suite_name(suite)) or _own_suite(suite_name(suite), problems, data.values())
        for name, rows in data.items():
            check_data(name, rows, suite)
        algorithms = [Algorithm(name=name, source="own", data=data[name]) for name in sorted(data)]
        problems = problems or OwnProblems({name: function for function, name in suite.functions.items()})
        return cls(**_contents(algorithms, {}, suite, problems, None, (), rules), focus=focus)

    @cached_property
    def names(self) -> list[str]:
        return [algorithm.name for algorithm in self.algorithms]

    @property
    def dims(self) -> list[int]:
        return sorted(set(self.chosen_dims)) or self.stored_dims

    def in_dims(self, dims: Iterable[int]) -> Self:
        """The same study on other dimensions."""
        dims = tuple(dims)
        if missing := [dim for dim in dims if dim not in self.stored_dims]:
            stored = ", ".join(map(str, self.stored_dims))
            raise DynasError(f"The chosen algorithms have no data in dimension {missing[0]}, only in {stored}.")
        algorithms = covering(self.algorithms, dims or self.stored_dims)
        # What had to be read again goes when the new study does.
        cells = self._cells if algorithms is self.algorithms else dict(self._cells)
        return replace(self, algorithms=algorithms, chosen_dims=dims, _cells=cells)

    def each_dim(self) -> Iterator[Self]:
        """The study of each dimension in turn. The cells that these arrange are not kept."""
        for dim in self.dims:
            yield replace(self, chosen_dims=(dim,), _cells=dict(self._cells))

    def only(self, names: Collection[str]) -> Self:
        """The same study with only some of its algorithms."""
        algorithms = [algorithm for algorithm in self.algorithms if algorithm.name in names]
        readers = {name: read for name, read in self.run_readers.items() if name in names}
        dims = _stored_dims(algorithms, self.functions)
        return replace(self, algorithms=algorithms, run_readers=readers, stored_dims=dims, _cells={}, _held_runs={})

    @contextmanager
    def holding_runs(self, dim: int) -> Iterator[HeldRuns]:
        """Keep the dimension's runs in memory meanwhile, so that several tables read them once."""
        if (held := self._held_runs.get(dim)) is not None:
            yield held
            return
        self._held_runs[dim] = held = HeldRuns(self.run_readers, self.names, dim)
        try:
            yield held
        finally:
            self._held_runs.pop(dim, None)

    def each_runs(self, dim: int) -> Iterator[tuple[str, Runs]]:
        """The name and the runs in that dimension, sorted by cell, of each algorithm that has runs."""
        if (held := self._held_runs.get(dim)) is not None:
            return held.each()
        return read_runs(self.run_readers, dim)

    def cells(self) -> list[Cell]:
        """Each cell in which some algorithm has data, by dimension and then function."""
        for dim in self.dims:
            if dim not in self._cells:
                self._cells[dim] = self._arrange(dim)
        return [cell for dim in self.dims for cell in self._cells[dim]]

    def _arrange(self, dim: int) -> list[Cell]:
        parts = [a.data[a.data.span_of(dim)] for a in self.algorithms if isinstance(a.data, Curves)]
        rows, end = Curves.concat(parts), self.rules.targets
        owner = np.arange(len(parts)).repeat([len(part) for part in parts])
        cells, everyone = [], np.array(self.names, object)
        for function in self.functions:
            own = np.flatnonzero(rows.function == function)
            if len(own):
                members = owner[own]
                names = everyone[members].tolist()
                arrays = rows.runs[own], rows.ert[own, :end], rows.successes[own, :end]
                cells.append(Cell(function, dim, members, names, *arrays, self.rules, self.suite))
        return cells


def _stored_dims(algorithms: Sequence[Algorithm], functions: Sequence[int]) -> list[int]:
    if not algorithms:
        return []
    cells = Coverage.concat([algorithm.coverage() for algorithm in algorithms])
    return [int(dim) for dim in np.unique(cells.dim[np.isin(cells.function, functions)])]


def _listed(value: Any) -> list[Any]:
    """Lets a caller give one value where several may stand."""
    return [] if value is None else [value] if isinstance(value, str | int | np.integer) else list(value)


def _own_suite(name: str, problems: OwnProblems | None, data: Iterable[Runs | Curves | Progress]) -> Suite:
    if problems:
        return problems.suite(name)
    ids = {int(function) for rows in data for function in np.unique(rows.function) if function >= 0}
    return named_suite(name, {function: f"problem {function}" for function in ids})


def _contents(
    algorithms: Sequence[Algorithm],
    readers: RunReaders,
    suite: Suite,
    problems: OwnProblems,
    functions: Sequence[int] | None,
    dims: Sequence[int],
    rules: Mapping[str, Any],
) -> dict[str, Any]:
    """The fields of a study that follow from its data. `readers` give the runs that are not in memory."""
    graded = grade({algorithm.name: algorithm.data for algorithm in algorithms}, problems)
    algorithms = [
        replace(each, data=graded.runs[each.name]) if each.name in graded.runs else each for each in algorithms
    ]
    in_memory = {each.name: each.data.in_dim for each in algorithms if isinstance(each.data, Runs)}
    curves = [algorithm.curves() for algorithm in algorithms]
    precision, studied = WITH_OPTIMUM, curves
    if not suite.is_coco:
        present = set(np.concatenate([each.function for each in curves]).tolist())
        functions = [function for function in functions or suite.functions if function in present]
        studied = [each[np.isin(each.function, functions) & np.isin(each.dim, dims or each.dim)] for each in curves]
    if suite.is_own:
        precision = describe_precision(problems, functions or (), graded.without_optimum)
    chosen_rules, notes = choose_rules(suite, studied if any(studied) else curves, **rules)
    algorithms = [
        each if each.data is own else replace(each, data=own) for each, own in zip(algorithms, curves, strict=True)
    ]
    functions = tuple(suite.functions) if functions is None else functions
    return {
        "algorithms": algorithms,
        "stored_dims": _stored_dims(algorithms, functions),
        "run_readers": dict(sorted({**readers, **in_memory}.items())),
        "rules": chosen_rules,
        "functions": functions,
        "suite": suite,
        "precision": precision,
        "notes": notes,
    }


def _choose(
    entries: Mapping[str, Entry],
    offered: set[str],
    algorithms: Sequence[str],
    exclude: Sequence[str],
    portfolio: StrPath | None,
    until_year: int | None,
) -> set[str]:
    chosen = resolve(algorithms, offered) | (read_portfolio(portfolio, offered) if portfolio else set())
    chosen = (chosen or offered) - resolve(exclude, offered)
    if until_year is None:
        return chosen
    return {name for name in chosen if (entries[name].summary.year or until_year) <= until_year}


def _one_name(focus: str, names: Collection[str]) -> str:
    name, *others = sorted(resolve([focus], names))
    if others:
        raise UsageError(f"--focus takes one algorithm, but matches {', '.join([name, *others[:5]])}.")
    return name


@contextmanager
def _naming_other_suites(store: Store) -> Iterator[None]:
    """What is not found in this suite may be in another."""
    try:
        yield
    except DynasError as error:
        if others := suites_with_data(store.other_suites()):
            error.args = (f"{error} This is the suite {store.suite_name}.{others}",)
        raise


def load(
    home: StrPath | None = None,
    *,
    suite: str | None = None,
    dims: int | Iterable[int] | None = None,
    functions: str | int | Iterable[str | int] | None = None,
    algorithms: str | Iterable[str] | None = None,
    exclude: str | Iterable[str] | None = None,
    portfolio: StrPath | None = None,
    until_year: int | None = None,
    source: str | Iterable[str] | None = None,
    focus: str | None = None,
    target: float | None = None,
    min_runs: int | None = None,
    min_successes: int = 1,
    starters: Starters = "reached-final",
    for_report: bool = False,
) -> Study:
    """Choose algorithms from the store. The keywords are the options of `table` and `report`.

    The `focus` algorithm takes part whatever the filters say. `target` and `min_runs` default to what suits the suite.
    `for_report` changes no result: it spares a report's overview a second reading of the other dimensions.
    """
    given = [f"{key}={value!r}" for key, value in locals().items() if key not in _UNTOLD and value is not None]
    asked = {"target": target, "min_runs": min_runs, "min_successes": min_successes, "starters": starters}
    rules: dict[str, Any] = {key: value for key, value in asked.items() if value is not None}
    Rules(**rules)  # A wrong rule is refused before anything is read.
    sources, wanted_dims = _listed(source), [int(dim) for dim in _listed(dims)]
    is_shipped = bool(sources) and set(sources) <= set(SHIPPED)
    store = Store(home, suite or BBOB.name) if is_shipped else Store.choosing(home, suite)
    entries, offered = from_sources(store, sources, focus, wanted_dims, spare=for_report)
    stored_suite, wanted_functions = store.suite(), [str(each) for each in _listed(functions) if each != ""]
    with _naming_other_suites(store):
        ids = sorted({function for text in wanted_functions for function in stored_suite.parse_functions(text)})
        chosen = _choose(entries, offered, _listed(algorithms), _listed(exclude), portfolio, until_year)
        if focus is not None:
            focus = _one_name(focus, entries)
            chosen.add(focus)
        if not chosen:
            raise DynasError("The filters leave no algorithm. `dynas-bounds list` shows what is stored.")
    members = {name: entries[name] for name in sorted(chosen)}
    data = [replace(each.load() if each.has_values else each.summary, name=name) for name, each in members.items()]
    readers = {name: entry for name, entry in members.items() if entry.has_runs and not entry.has_values}
    contents = _contents(data, readers, stored_suite, store.problems(), ids or None, wanted_dims, rules)
    if source is None and any(algorithm.source == "starter" for algorithm in data):
        contents["notes"].append(STARTER_NOTE)
    study = Study(
        **contents,
        focus=focus,
        store=store,
        portfolio_file=user_path(portfolio).absolute() if portfolio else None,
        call=f"dynas_bounds.load({', '.join(given)})",
    )
    with _naming_other_suites(store):
        if not study.stored_dims:
            raise DynasError(f"The chosen algorithms have no data on the functions {','.join(wanted_functions)}.")
        return study.in_dims(wanted_dims)
