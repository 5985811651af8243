"""The options that choose a study, declared once for `table`, `report` and `portfolio`."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from dynas_bounds.cli.options import Dims, Functions, Home, UntilYear
from dynas_bounds.cli.output import note

if TYPE_CHECKING:
    from dynas_bounds.data.study import Study


def _option(text: str, metavar: str | None = None, panel: str = "Which algorithms") -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel=panel)


def _study(
    dims: Dims = None,
    functions: Functions = None,
    algorithms: Annotated[list[str] | None, _option("Only these; repeat for more.", "PATTERN")] = None,
    exclude: Annotated[list[str] | None, _option("Not these; repeat for more.", "PATTERN")] = None,
    portfolio: Annotated[Path | None, _option("Only those in this file, one a line.", "FILE")] = None,
    source: Annotated[list[str] | None, _option("archive, own, live or starter; repeat for more.", "SOURCE")] = None,
    until_year: UntilYear = None,
    focus: Annotated[str | None, _option("Show what this algorithm adds to the others.", "NAME")] = None,
    target: Annotated[float, _option("The final precision.", "PRECISION", "Rules")] = 1e-8,
    min_runs: Annotated[int, _option("Runs that make an algorithm admissible.", "N", "Rules")] = 15,
    min_successes: Annotated[int, _option("Successes that make it admissible.", "N", "Rules")] = 1,
    starters: Annotated[
        Literal["reached-final", "reached-split"], _option("What A1 must have reached.", panel="Rules")
    ] = "reached-final",
    home: Home = None,
) -> "Study":
    filters = dict(locals())
    from dynas_bounds.data.study import load

    study = load(**filters)
    for text in study.notes:
        note(text)
    return study


def with_study(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the filters as options, and call it with the study that they choose as its first argument."""
    own = list(inspect.signature(command).parameters.values())[1:]
    filters = inspect.signature(_study).parameters

    @wraps(command)
    def run(**options: Any) -> None:
        study = _study(**{name: options.pop(name) for name in filters})
        command(study, **options)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *filters.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
