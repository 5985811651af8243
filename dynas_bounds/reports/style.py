"""Colours, the theme and text handling that all figures share."""

import html

from dynas_bounds.reports.parts import Spec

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
        "font": {"family": "Inter, system-ui, Helvetica, Arial, sans-serif", "size": 12, "color": INK},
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


def plain(text: str) -> str:
    """Users' text for a figure, where plotly would read tags, templates and TeX.

    >>> plain("<b>50%{x} & $y$")
    '&lt;b&gt;50&#37;{x} &amp; &#36;y&#36;'
    """
    return html.escape(text, quote=False).replace("%", "&#37;").replace("$", "&#36;")
