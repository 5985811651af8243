"""What a report is made of. All text here is plain text; the page escapes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

Spec = dict[str, Any]


@dataclass(frozen=True)
class Chart:
    """A figure in plotly's plain JSON form, which is far cheaper to build than plotly's objects.

    `data` is what the figure shows, for saving as CSV.
    """

    title: str
    caption: str
    traces: list[Spec]
    layout: Spec
    data: pl.DataFrame


@dataclass(frozen=True)
class Table:
    """A sortable table. `headings` picks the columns to show and names them; by default all are shown."""

    title: str
    caption: str
    data: pl.DataFrame
    headings: Mapping[str, str] = field(default_factory=dict)
    folded: bool = False


@dataclass(frozen=True)
class Section:
    """A headed part of the page. A string among its parts is a paragraph."""

    id: str
    title: str
    parts: Sequence[str | Chart | Table]
