"""`--optima`: the best possible values of users' problems."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

lazy import polars as pl

from dynas_bounds.archive import limits
from dynas_bounds.archive.found import Found, Request
from dynas_bounds.archive.index import IOH_NAMES
from dynas_bounds.data.errors import DynasError, UsageError, suggest
from dynas_bounds.data.files import user_path
from dynas_bounds.data.own_problems import OwnProblems, Place, describe_place
from dynas_bounds.data.progress import Progress
from dynas_bounds.data.store import Store
lazy from dynas_bounds.archive.table_file import Table, as_polars, read_rows, require, whole
lazy from dynas_bounds.archive.table_forms import OPTIMA


def _as_table(optima: Any) -> Table:
    if isinstance(optima, str | os.PathLike):
        return user_path(optima)
    if isinstance(optima, Mapping):
        values = ["" if value is None else str(value) for value in optima.values()]
        return pl.DataFrame(
            {"problem": [str(name) for name in optima], "optimum": values}, dict.fromkeys(OPTIMA.required, pl.String)
        )
    frame = as_polars(optima)
    if frame is None:
        raise UsageError(f"optima takes a path, a frame or a dict, not {type(optima).__name__}.")
    return frame


def _by_place(rows: pl.DataFrame) -> dict[Place, float]:
    dim, instance, optimum = pl.col("dim"), pl.col("instance"), pl.col("optimum")
    require(rows, "problem", pl.col("problem").is_not_null(), "every row needs one")
    require(rows, "dim", dim.is_null() | whole("dim", 1, limits.MAX_DIM), "it must be a whole number from 1")
    require(
        rows, "instance", instance.is_null() | whole("instance", 0, limits.MAX_INSTANCE), "it must be a whole number"
    )
    require(rows, "optimum", optimum.is_null() | optimum.is_finite(), "it must be finite, or empty where unknown")
    found: dict[Place, float | None] = {}
    for line, name, *rest, value in rows.select("line", "problem", dim.cast(int), instance.cast(int), optimum).rows():
        place = (name, rest[0], rest[1])
        if found.setdefault(place, value) != value:
            raise DynasError(f"Line {line}: an earlier row gives {describe_place(*place)} another optimum.")
    if not found:
        raise DynasError("It has a header, but no row.")
    return {place: math.nan if value is None else value for place, value in found.items()}


def _check_covered(found: Found, progress: Progress, legend: OwnProblems, request: Request) -> None:
    """A mistyped name must not quietly leave a problem without its optimum."""
    stored = Store(request.home, found.suite).problems() if request.home else OwnProblems()
    names = legend.names
    for function, dim, instance in sorted(set(progress.places())):
        place = names[function], dim, instance
        if legend.stated(*place) is None and stored.stated(*place) is None:
            near = suggest(place[0], {name for name, _, _ in request.optima} - {place[0]})
            raise DynasError(
                f"The optima have no row for {describe_place(*place)}. Add one, and leave its optimum empty if it is "
                f"unknown.{near}"
            )


def _check_unambiguous(legend: OwnProblems, request: Request) -> None:
    """ioh gives a wrapped function with a name of BBOB's that function's id too, so the logs look alike."""
    for (name, _, _), optimum in request.optima.items():
        if (name, None, None) in legend.optima and name in IOH_NAMES.split() and abs(optimum) > 0:
            raise DynasError(
                f"{name} has the name and id of a BBOB function, whose logs hold the distance from the optimum. If it "
                "is that function, give it the optimum 0; if it is your own, rename it in the index file."
            )


def with_optima(found: Sequence[Found], request: Request) -> Iterator[Found]:
    """The algorithms with the user's optima in their legends. Logs that hold precisions keep their optimum of 0."""
    for each in found:
        if each.legend is not None and isinstance(each.data, Progress):
            _check_unambiguous(each.legend, request)
            given = {place: value for place, value in request.optima.items() if each.legend.stated(*place) is None}
            legend = replace(each.legend, optima={**given, **each.legend.optima})
            if request.optima:
                _check_covered(each, each.data, legend, request)
            legend.check(each.name, each.data)
            each = replace(each, legend=legend)
        yield each


def read_optima(optima: Any) -> dict[Place, float]:
    """From a table's path, a frame, or a dict by name. An optimum that is left empty is NaN."""
    table = _as_table(optima)
    try:
        return _by_place(read_rows(table, OPTIMA))
    except DynasError as error:
        raise DynasError(f"{'The optima' if isinstance(table, pl.DataFrame) else table}: {error}") from None
