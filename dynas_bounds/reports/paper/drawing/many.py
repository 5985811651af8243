"""Draws a report's charts on all cores, since that is nearly all of an export's time."""

import gc
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import partial

from dynas_bounds.data.helpers import helpers
from dynas_bounds.data.threads import cores, working_ahead
from dynas_bounds.reports.paper.drawing.figure import Drawing, draw
from dynas_bounds.reports.paper.drawing.text import Rename
from dynas_bounds.reports.parts import Chart

_ONE_AT_A_TIME = threading.Lock()  # The settings of matplotlib and of warnings belong to the whole process.


def _with_warnings(chart: Chart, rename: Rename) -> tuple[Drawing, list[Warning | str]]:
    with _ONE_AT_A_TIME, warnings.catch_warnings(record=True, action="always") as caught:
        drawing = draw(chart, rename)
        gc.collect()  # A figure is full of cycles, and holds a large canvas.
        return drawing, [each.message for each in caught]


def draw_all(charts: Sequence[Chart], rename: Rename, progress: Callable[[float, float], None]) -> list[Drawing]:
    """Warnings reach the caller, whichever process drew the chart."""
    done = []
    with helpers(__name__) as others:
        tasks = (partial(_with_warnings, chart, rename) for chart in charts)
        for drawing in working_ahead(others.run, tasks, threads=cores(), most=len(charts)):
            done.append(drawing.result())
            progress(len(done), len(charts))
    for message in (message for _, messages in done for message in messages):
        warnings.warn(message, stacklevel=2)
    return [drawing for drawing, _ in done]
