"""`report --export`: the report's contents as the files of a paper."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from dynas_bounds.bounds.divisions import DIVISIONS
from dynas_bounds.bounds.shapley import SAMPLES
from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.files import StrPath
from dynas_bounds.data.study import Study
from dynas_bounds.reports import appendix
from dynas_bounds.reports.analysis import Analysis
from dynas_bounds.reports.charts import cell
from dynas_bounds.reports.contents import contents
from dynas_bounds.reports.paper import numbers
from dynas_bounds.reports.paper.folder import Exported, check_folder, save
from dynas_bounds.reports.paper.references import references
from dynas_bounds.reports.parts import Chart, Explorer, Section
from dynas_bounds.reports.summary import Summary
from dynas_bounds.tables.formats import to_csv
from dynas_bounds.tables.noise import MOST_SWITCHES
from dynas_bounds.tables.short_names import renamer, short_names
lazy from dynas_bounds.reports.paper.document import MAIN, Document  # These import matplotlib, which is slow.
lazy from dynas_bounds.reports.paper.drawing.many import draw_all


def _renamed(study: Study, short: Mapping[str, str]) -> Study:
    """Every sentence, axis and table then has the short names. The order stays, since it settles ties."""
    return replace(
        study,
        algorithms=[replace(algorithm, name=short[algorithm.name]) for algorithm in study.algorithms],
        run_readers={short[name]: read for name, read in study.run_readers.items()},
        focus=study.focus and short[study.focus],
        _cells={},
        _held_runs={},
    )


def _remaining(short: Mapping[str, str], study: Study) -> Callable[[str], str]:
    """Shortens the names that come from live results and the reference, also as an axis has trimmed them."""
    trimmed = {name.removesuffix("_noiseless"): own for name, own in short.items()}
    done = set(study.names)
    return renamer({name: own for name, own in (trimmed | dict(short)).items() if name not in done and name != own})


def _functions(study: Study, detail: str | int | Iterable[int] | None) -> list[int] | None:
    if detail is None:
        return None
    text = str(detail) if isinstance(detail, str | int) else ",".join(map(str, detail))
    functions = study.suite.parse_functions(text)
    if missing := sorted(set(functions) - {each.function for each in study.cells()}):
        raise UsageError(f"The study has no data on {study.suite.label(missing[0])}, so it cannot be shown in detail.")
    return functions


def _views(explorer: Explorer, analysis: Analysis, functions: Collection[int]) -> Iterator[str | Chart]:
    for view in explorer.views:
        if view.function in functions:
            yield view.text
            if view.curves:
                yield view.curves
                pairs = cell.pairs(analysis.solved_cell(view.function))
                if len(pairs.data) > 1:
                    yield pairs


def _opened(section: Section, whole: Analysis, summary: Summary, functions: Collection[int] | None) -> Section:
    """Paper cannot be clicked, so an explorer gives way to the views of some functions."""
    parts: list[Any] = []
    for part in section.parts:
        if isinstance(part, Explorer) and section.dim is not None:
            leaders = [row["function"] for row in summary.leaders if row["dim"] == section.dim]
            analysis = Analysis(whole.study.in_dims([section.dim]))
            parts += _views(part, analysis, functions or [part.first, *leaders])
        else:
            parts.append(part)
    return replace(section, parts=parts)


def export_report(
    study: Study,
    folder: StrPath,
    *,
    names: StrPath | Mapping[str, str] | None = None,
    detail: str | int | Iterable[int] | None = None,
    paper_only: bool = False,
    most: int = MOST_SWITCHES,
    switch_cost: float = 0,
    splits: int = DIVISIONS,
    samples: int = SAMPLES,
    seed: int = 0,
    command: str | None = None,
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> Exported:
    """Write the report's figures, tables, numbers and references for a paper, and a main.tex that shows them all.

    `names` overrides short names, as in `short_names`. `detail` gives the functions that get figures of their own;
    by default, those that the summary names. The other keywords are those of `write_report`.
    """
    path = check_folder(folder, store=study.store.home if study.store else None)
    short, functions = short_names(study, names), _functions(study, detail)
    whole = Analysis(_renamed(study, short), most, switch_cost, splits, samples, seed)
    summary, sections = contents(whole, paper_only=paper_only)
    macros, cited = list(numbers.macros(whole, summary, sections)), list(references(study, sections))
    sections = [_opened(section, whole, summary, functions) for section in sections]
    charts = [part for section in sections for part in section.parts if isinstance(part, Chart)]
    rename = _remaining(short, whole.study)
    document = Document(study.suite, rename, iter(draw_all(charts, rename, progress)))
    for section in [Section("summary", "Summary", [*study.notes, *summary.opening, *summary.sentences]), *sections]:
        document.add_section(section)
    options = f"{paper_only=}, {most=}, {switch_cost=}, {splits=}, {samples=}, {seed=}"
    command = command or f"dynas_bounds.export_report({study.call}, folder, {options})"
    texts = {
        "dynas-numbers.tex": numbers.definitions(macros),
        "dynas-references.bib": "\n".join(reference.bibtex() for reference in cited),
        "dynas-contents.tex": document.contents(macros, appendix.definitions(study), cited, command),
        "names.csv": to_csv(pl.DataFrame({"algorithm": study.names, "short": whole.study.names})),
        "main.tex": MAIN,
    }
    files = document.files | {name: text.encode() for name, text in texts.items()}
    return save(path, files, reads=[study.portfolio_file, None if isinstance(names, Mapping) else names])
