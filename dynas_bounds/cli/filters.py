"""The options that choose a study, declared once for `table`, `report` and `portfolio`."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from dynas_bounds.cli.options import Dims, Functions, Home, SuiteName, UntilYear
from dynas_bounds.cli.output import note
lazy from dynas_bounds.data.study import Study, load


def _choice(text: str, metavar: str) -> object:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="Which algorithms")


def _rule(text: str, metavar: str | None = None) -> object:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="Rules")


@dataclass(frozen=True)
class Filters:
    """Each field is an option of the command line, and a keyword of `dynas_bounds.load`."""

    suite: SuiteName = None
    dims: Dims = None
    functions: Functions = None
    algorithms: Annotated[list[str] | None, _choice("Only these; repeat for more.", "PATTERN")] = None
    exclude: Annotated[list[str] | None, _choice("Not these; repeat for more.", "PATTERN")] = None
    portfolio: Annotated[Path | None, _choice("Only those in this file, one a line.", "FILE")] = None
    source: Annotated[list[str] | None, _choice("archive, own, live, starter or dynas; repeatable.", "SOURCE")] = None
    until_year: UntilYear = None
    focus: Annotated[str | None, _choice("Show what this algorithm adds to the others.", "NAME")] = None
    target: Annotated[
        float | None, _rule("The final precision. Default: 1e-8, or what suits your own problems.", "PRECISION")
    ] = None
    min_runs: Annotated[
        int | None, _rule("Runs that make an algorithm admissible. Default: 15 on COCO's suites.", "N")
    ] = None
    min_successes: Annotated[int, _rule("Successes that make it admissible.", "N")] = 1
    starters: Annotated[Literal["reached-final", "reached-split"], _rule("What A1 must have reached.")] = (
        "reached-final"
    )
    home: Home = None

    def load(self, *, for_report: bool = False) -> Study:
        """The study that these options choose. Its notes are printed."""
        study = load(**asdict(self), for_report=for_report)
        if study.suite.is_own:
            note(study.precision)
        for text in study.notes:
            note(text)
        return study


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's `filters` parameter into one option for each field of `Filters`.

    Typer makes an option of each parameter in a function's signature, and cannot share a group of them. So it is
    given a function whose signature lists the command's own parameters and then the fields.
    """
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "filters"]
    fields = list(inspect.signature(Filters).parameters.values())

    @wraps(command)
    def run(**options: Any) -> None:
        own_values = {each.name: options[each.name] for each in own}
        field_values = {each.name: options[each.name] for each in fields}
        command(filters=Filters(**field_values), **own_values)

    run.__signature__ = inspect.Signature(own + fields)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in own + fields}
    return run
