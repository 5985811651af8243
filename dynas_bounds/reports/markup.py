"""The parts of a report as HTML, and the data that the page's script needs for them."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import jinja2
import numpy as np
from markupsafe import Markup, escape

from dynas_bounds.data.suite import Suite
from dynas_bounds.reports.parts import Chart, Explorer, Spec, Table
from dynas_bounds.reports.style import link, pretty, ratio
from dynas_bounds.tables.formats import to_csv

_RATIOS = {"speedup", "held_out", "low", "high", "guarded", "gain", "speedup_with_runs", "held_out_with_runs"}
_RATIOS |= {"score", "rival_score"}
_SHARES = {"won", "lost", "undefined", "stability", "gap_closed"}


class Field(NamedTuple):
    """One cell of a table: what it shows, and the value that it sorts by."""

    text: str
    value: float | None
    below: str | None
    unfolds: str | None
    link: str | None


class Row(NamedTuple):
    """`dim` is the dimension in which an algorithm that the row names is looked up."""

    dim: int | None
    fields: list[Field]


def script_json(data: Any) -> Markup:
    """JSON that no text in it can close the script element around it."""
    dumps = partial(json.dumps, separators=(",", ":"), ensure_ascii=False, default=np.ndarray.tolist)
    try:
        text = dumps(data, allow_nan=False)
    except ValueError:  # JSON has no NaN and no infinity.
        text = dumps(json.loads(dumps(data), parse_constant=lambda _: None))
    return Markup(text.replace("<", "\\u003c"))


def prose(text: str) -> Markup:
    """Escaped text in which the project's own commands, between backticks, are set as code."""
    return Markup(re.sub(r"`(dynas-bounds [^`]*)`", r"<code>\1</code>", str(escape(text))))


def chart_data(chart: Chart) -> Spec:
    csv = to_csv(chart.data) if chart.data.width else ""
    return {
        "title": chart.title,
        "caption": chart.caption,
        "traces": chart.traces,
        "layout": chart.layout,
        "csv": csv,
    }


def explorer_data(explorer: Explorer) -> Spec:
    return {
        str(view.function): {"text": view.text, "terms": view.terms}
        | {name: chart_data(chart) for name, chart in (("curves", view.curves), ("pairs", view.pairs)) if chart}
        for view in explorer.views
    }


def _text(value: Any, column: str = "") -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0%}" if column in _SHARES else ratio(value) if column in _RATIOS else pretty(value)
    return "" if value is None else ", ".join(map(_text, value)) if isinstance(value, list) else str(value)


def table_headings(table: Table, suite: Suite) -> dict[str, str]:
    """The columns to show. Where functions go by name, their ids mean nothing to a reader."""
    headings = dict(table.headings) or {column: column for column in table.data.columns}
    if "function" in headings and not suite.is_coco:
        headings["function"] = "Function"
        if "name" in headings:
            del headings["function"]
    return headings


def table_rows(table: Table, suite: Suite) -> list[Row]:
    columns, by_name = table_headings(table, suite), not suite.is_coco
    rows = []
    for row in table.data.iter_rows(named=True):
        address = link(row["function"], row["dim"]) if row.get("function") is not None and row.get("dim") else None
        if by_name and row.get("function") is not None:
            row["function"] = suite.label(row["function"])
        fields = [
            Field(
                _text(row[column], column),
                row[column] if isinstance(row[column], int | float) and not isinstance(row[column], bool) else None,
                row.get(table.below.get(column, "")),
                row.get(table.unfolds.get(column, "")),
                address if column in ("function", "name") else None,
            )
            for column in columns
        ]
        rows.append(Row(row.get("dim"), fields))
    return rows


def render(**context: Any) -> Iterator[str]:
    """The page in pieces, so that a large one is never in memory whole."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dynas_bounds.reports", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "script_json": script_json,
        "pretty": pretty,
        "ratio": ratio,
        "prose": prose,
        "csv": to_csv,
    }
    environment.globals |= {
        "chart_data": chart_data,
        "explorer_data": explorer_data,
        "table_headings": table_headings,
        "table_rows": table_rows,
        "link": link,
    }
    environment.tests |= {
        "chart": lambda part: isinstance(part, Chart),
        "table": lambda part: isinstance(part, Table),
    }
    return environment.get_template("page.html").generate(**context)
