"""Figures and the HTML report. `figures` loads on first use, since the page needs none of plotly's objects."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["figures"])
