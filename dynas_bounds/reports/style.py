"""Colours, the theme and text handling that all figures share."""

import html
import math
from collections.abc import Sequence
from typing import Any

from dynas_bounds.reports.parts import Spec
from dynas_bounds.tables.formats import readable

# Okabe and Ito's colour-blind safe set, less the yellow, then two of Tol's.
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#882255", "#777777"]
INK = "#1c2430"
MUTED = "#5d6878"
MISSING = "#d5d8dd"

_AXIS = {
    "automargin": True,
    "gridcolor": "#e9ecf0",
    "linecolor": "#b8bfc9",
    "zeroline": False,
    "exponentformat": "power",
    "title": {"standoff": 10},
}
THEME: Spec = {
    "layout": {
        "font": {"family": "Inter, Helvetica Neue, Helvetica, Arial, sans-serif", "size": 12, "color": INK},
        "colorway": PALETTE,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "bordercolor": MUTED, "font": {"color": INK}, "namelength": -1},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}

BLUE, ORANGE = PALETTE[:2]
# Blues and oranges around white stay apart under every common colour blindness. Both are light enough for dark text.
GAINS = ["#ffffff", "#cfe3f4", "#9bc6e9", "#66a8dc", "#3589cc"]
LOSSES = ["#ffffff", "#fde0c2", "#fbbc84", "#f5964a", "#e5701c"]
LEGEND_ABOVE: Spec = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}

_LABEL_LENGTH = 32


def plain(text: str) -> str:
    """Users' text for a figure, where plotly would read tags, templates and TeX.

    >>> plain("<b>50%{x} & $y$")
    '&lt;b&gt;50&#37;{x} &amp; &#36;y&#36;'
    """
    return html.escape(text, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def label(name: str) -> str:
    """A name short enough for an axis. Names differ at both ends, so the middle gives way."""
    name = name.removesuffix("_noiseless") or name
    return plain(name if len(name) <= _LABEL_LENGTH else f"{name[: _LABEL_LENGTH - 11]}…{name[-10:]}")


def figure_text(number: float | None) -> str:
    """A ratio in the few characters that a heatmap's cell has room for.

    >>> [figure_text(x) for x in (1.0, 1.234, 12.34, 1234.0, float("inf"))]
    ['1', '1.23', '12.3', '1.2k', '∞']
    """
    if number is None or number == math.inf:
        return "–" if number is None else "∞"
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if number >= 0.9995 * size:
            return f"{float(f'{number / size:.2g}'):g}{suffix}"
    return "<.01" if 0 < number < 0.005 else f"{round(number, 2):.3g}"


def pretty(number: float | None) -> str:
    """A number for a page.

    >>> [pretty(x) for x in (1.23456, 1234567.8, 1e-8, float("inf"), None)]
    ['1.235', '1,234,568', '1e-8', '∞', '–']
    """
    if number is None or math.isnan(number):
        return "–"
    return f"{number:,.0f}" if 1e3 <= number < 1e12 else readable(number).replace("inf", "∞")


def ratio(number: float | None) -> str:
    """A speed-up, with the two decimals that let a column of them be compared."""
    return f"{number:.2f}" if number is not None and number < 100 else pretty(number)


def link(function: int, dim: int) -> str:
    """The address of a function's view. A point whose `customdata` is one opens it on a click."""
    return f"d{dim}-f{function}"


def category_axis(labels: Sequence[str], **more: Any) -> Spec:
    """Labels at 0, 1, 2, …, so that two alike stay two and none is read as a number or a date."""
    ticks = {"tickmode": "array", "tickvals": list(range(len(labels))), "ticktext": list(labels)}
    return (
        ticks
        | {
            "showgrid": False,
            "showline": False,
            "ticks": "",
            "ticklabelstandoff": 4,
            "range": [-0.5, len(labels) - 0.5],
        }
        | more
    )


def downward(labels: Sequence[str], **more: Any) -> Spec:
    return category_axis(labels, range=[len(labels) - 0.5, -0.5], **more)


def function_axis(functions: Sequence[int], **more: Any) -> Spec:
    return category_axis([f"f{function}" for function in functions], tickangle=0, **more)


def numbered_functions(functions: Sequence[int]) -> Spec:
    """An axis on which a mark stands at, or just beside, its function's id."""
    ends = [functions[0] - 0.6, functions[-1] + 0.6]
    return {"title": {"text": "Function"}, "tickvals": functions, "range": ends}


def target_axis(final: float) -> Spec:
    ends = [2.2, math.log10(final) - 0.2]
    return {
        "type": "log",
        "range": ends,
        "dtick": 1,
        "showexponent": "all",
        "title": {"text": "Target precision"},
    }
