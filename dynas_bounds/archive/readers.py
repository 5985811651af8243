"""Further processes that read data sets. A quarter of that work holds the GIL, so threads alone wait for each other."""

from contextlib import AbstractContextManager, nullcontext

from dynas_bounds.data.helpers import Helpers, helpers

FEWEST_DATA_SETS = 16
"""Fewer are read by the time that another process has started."""


def readers_for(data_sets: int) -> AbstractContextManager[Helpers]:
    return helpers("dynas_bounds.archive.ingest") if data_sets >= FEWEST_DATA_SETS else nullcontext(Helpers())
