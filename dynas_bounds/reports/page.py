"""The report: one HTML file that works from disk, with no network."""

from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from markupsafe import Markup

from dynas_bounds.bounds.divisions import DIVISIONS
from dynas_bounds.bounds.shapley import SAMPLES
from dynas_bounds.data.destinations import check_file
from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.files import StrPath, replacing, user_path
from dynas_bounds.data.study import Study
from dynas_bounds.reports import appendix
from dynas_bounds.reports.analysis import Analysis
from dynas_bounds.reports.contents import assemble, by_dimension
from dynas_bounds.reports.lookup import lookup_data
from dynas_bounds.reports.markup import render
from dynas_bounds.reports.parts import Spec
from dynas_bounds.reports.style import THEME, label, plain
from dynas_bounds.reports.summary import first_dim
from dynas_bounds.tables.noise import MOST_SWITCHES

DEFAULT_PATH = Path("reports", "dynas-bounds.html")
_SCRIPTS = ("common", "names", "figures", "pairs", "explorer", "lookup", "search", "save", "print", "address", "page")


def _asset(package: str, path: str) -> Markup:
    return Markup(files(package).joinpath(path).read_text("utf-8"))


def _settings(study: Study) -> Spec:
    """What the page's scripts need to know of the study."""
    suite = study.suite
    return {
        "theme": THEME,
        "names": [[name, plain(name), label(name)] for name in study.names],
        "own": [algorithm.name for algorithm in study.algorithms if algorithm.source == "own"],
        "functions": {function: [suite.label(function), suite.functions[function]] for function in study.functions},
        "dims": study.dims,
        "storedDims": study.stored_dims,
        "firstDim": first_dim(study.dims),
    }


def report_path(out: StrPath | None) -> Path:
    """The file that `out` means. A folder gets the default name."""
    path = user_path(out or DEFAULT_PATH)
    if path.is_dir():
        return path / DEFAULT_PATH.name
    if path.suffix.lower() not in ("", ".html", ".htm"):
        raise UsageError(f"The report is an HTML page, so it cannot be saved as {path.suffix}. Use .html.")
    return path


def write_report(
    study: Study,
    out: StrPath | None = None,
    *,
    paper_only: bool = False,
    most: int = MOST_SWITCHES,
    switch_cost: float = 0,
    splits: int = DIVISIONS,
    samples: int = SAMPLES,
    seed: int = 0,
    command: str | None = None,
) -> Path:
    """Write the report, by default to reports/dynas-bounds.html, and return its path.

    The study's dimensions get the detail sections; the overview covers all that are stored. `paper_only` leaves
    out what goes beyond the paper's bound. `command` is shown as the way to make the page again.
    """
    path = report_path(out)
    check_file(path, reads=[study.portfolio_file], store=study.store.home if study.store else None)
    options = {"most": most, "switch_cost": switch_cost, "splits": splits, "samples": samples, "seed": seed}
    whole = Analysis(study, most, switch_cost, splits, samples, seed)
    standings = by_dimension(whole)
    summary, sections = assemble(whole, standings, paper_only=paper_only)
    keywords = ", ".join(f"{name}={value}" for name, value in (options | {"paper_only": paper_only}).items())
    page = render(
        study=study,
        summary=summary,
        sections=sections,
        first_dim=first_dim(study.dims),
        lookups={each.analysis.dim: lookup_data(each, paper_only=paper_only) for each in standings},
        definitions=appendix.definitions(study),
        command=command or f"dynas_bounds.write_report({study.call}, {keywords})",
        version=version("dynas-bounds"),
        settings=_settings(study),
        plotly=_asset("plotly", "package_data/plotly.min.js"),
        script=Markup("\n").join(_asset(__package__, f"assets/{name}.js") for name in _SCRIPTS),
        style=_asset(__package__, "assets/page.css"),
    )
    with replacing(path) as file:
        file.writelines(piece.encode(errors="replace") for piece in page)
    return path
