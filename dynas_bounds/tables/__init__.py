"""Every table, as a function from a `Study` to a polars frame."""

from dynas_bounds.tables.data import ert, excluded, runs
from dynas_bounds.tables.paper import alternatives, bounds, improvement, pairs, sbs

__all__ = ["alternatives", "bounds", "ert", "excluded", "improvement", "pairs", "runs", "sbs"]
