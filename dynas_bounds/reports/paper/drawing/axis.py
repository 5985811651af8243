"""One of plotly's axes: where it puts a value, and its range, ticks and title."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from itertools import count, pairwise
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from dynas_bounds.data.runs import Floats
from dynas_bounds.reports.paper.drawing.look import SMALL_TEXT, SMALLEST_TEXT, TEXT
from dynas_bounds.reports.paper.drawing.spec import Node
from dynas_bounds.reports.paper.drawing.text import Rename, number_format, printed, width_of

_LONGEST_LABEL = 50
_WIDEST_LABEL = 140
_LABEL_GAP = 2.5
_FEW_DECADES = 100


def _wrapped(text: str, room: float) -> str:
    """In lines of about equal length."""
    lines = max(math.ceil(width_of(text, TEXT) / room), 1)
    return textwrap.fill(text, len(text) // lines + 8, break_long_words=False)


class Axis:
    """`name` is as a trace gives it: x, y, x2 and so on. `values` are all that the traces put on it."""

    def __init__(self, name: str, layout: Node, values: Sequence[Any], rename: Rename) -> None:
        self.name, self.letter, self.rename = name, name[0], rename
        self.node = layout.part(f"{name[0]}axis{name[1:]}")
        kind = self.node.one_of("type", "-", "linear", "log", "category")
        self.is_log = kind == "log"
        self.categories: dict[str, int] = {}
        if kind == "category" or (kind == "-" and any(isinstance(value, str) for value in values)):
            self.node.one_of("categoryorder", "trace", "array")
            given = [*self.node.get("categoryarray", []), *values]
            names = dict.fromkeys(str(value) for value in given if value is not None)
            self.categories = {name: place for place, name in enumerate(names)}
        self.node.one_of("tickmode", "auto", "array", "linear")
        places, labels = self.node.get("tickvals"), self.node.get("ticktext")
        self.is_named = bool(self.categories) or (labels is not None and not self.is_log)
        if places is None and self.categories:
            places = list(self.categories)
        self.ticks = None if places is None else self.place(places)
        self.labels = [self._label(each) for each in (places if labels is None else labels) or []]

    @property
    def slots(self) -> int:
        """How many things stand side by side on it."""
        return len(self.labels) if self.is_named or (self.letter == "x" and not self.is_log) else 0

    def _label(self, value: Any) -> str:
        if not isinstance(value, str):
            return self._number(value)
        forms = (printed(value, self.rename, most) for most in range(_LONGEST_LABEL, 9, -1))
        return next((text for text in forms if width_of(text, SMALL_TEXT) <= _WIDEST_LABEL), "…")

    def _number(self, value: float) -> str:
        pattern = self.node.get("tickformat")
        write = number_format(pattern) if pattern else "{:,.10g}".format
        if write is None:
            self.node.refuse("tickformat")
        text = (write or str)(round(value, 12) + 0).replace("-", "−")
        return printed(f"{self.node.get('tickprefix', '')}{text}{self.node.get('ticksuffix', '')}")

    def place(self, values: Iterable[Any]) -> Floats:
        """Coordinates, with NaN for a gap."""
        if self.categories:
            values = [self.categories.get(value) if isinstance(value, str) else self._index(value) for value in values]
        places = np.array(list(values), dtype=float)
        return np.where(np.isfinite(places), places, np.nan)

    def _index(self, value: Any) -> Any:
        return self.categories.get(str(value), value)

    def _own(self, axes: Axes) -> Any:
        return axes.xaxis if self.letter == "x" else axes.yaxis

    def set_scale(self, axes: Axes) -> None:
        axes.set(**{f"{self.letter}scale": "log" if self.is_log else "linear"})

    def _set_range(self, axes: Axes) -> None:
        ends = sorted(axes.get_xlim() if self.letter == "x" else axes.get_ylim())
        data = self._own(axes).get_data_interval()
        if self.node.one_of("rangemode", "normal", "tozero") == "tozero" and not self.is_log and data[0] <= data[1]:
            margin = (axes.get_xmargin() if self.letter == "x" else axes.get_ymargin()) * (
                max(data[1], 0) - min(data[0], 0)
            )
            ends = [0 if data[0] >= 0 else data[0] - margin, 0 if data[1] < 0 else data[1] + margin]
        if self.categories:
            ends = [-0.5, len(self.categories) - 0.5]
        if self.node.one_of("autorange", True, False, "reversed") == "reversed":
            ends.reverse()
        for index, end in enumerate(self.node.get("range", [])):
            if end is not None:
                ends[index] = 10.0**end if self.is_log else end
        if ends[0] != ends[1]:
            axes.set(**{f"{self.letter}lim": ends})

    def _set_ticks(self, own: Any) -> None:
        step, most = self.node.get("dtick"), self.node.get("nticks")
        low, high = sorted(own.get_view_interval())
        own.set_minor_locator(ticker.NullLocator())
        if isinstance(step, str):
            self.node.refuse("dtick")
            step = None
        if self.ticks is not None:
            shown = [pair for pair in zip(self.ticks, self.labels, strict=True) if low <= pair[0] <= high]
            own.set_ticks([place for place, _ in shown], [label for _, label in shown])
            return
        if self.is_log and high / low < _FEW_DECADES:  # Too few powers of ten to read a value from.
            own.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        elif self.is_log:
            decades = range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1, step or 1)
            own.set_major_locator(ticker.FixedLocator([10.0**decade for decade in decades]))
        elif step:
            own.set_major_locator(ticker.MultipleLocator(step, self.node.get("tick0", 0)))
        else:
            own.set_major_locator(ticker.MaxNLocator(most - 1 if most else "auto", steps=[1, 2, 5, 10]))
        formatted = any(self.node.peek(key) for key in ("tickformat", "tickprefix", "ticksuffix"))
        if formatted or not self.is_log or 0.01 <= low < high < min(_FEW_DECADES * low, 1e5):
            own.set_major_formatter(lambda value, _: self._number(value))
        else:
            own.set_major_formatter(ticker.LogFormatterSciNotation(minor_thresholds=(math.inf, math.inf)))

    def dress(self, axes: Axes, *, labelled: bool, grid: bool, room: float) -> None:
        """Call this once the traces are drawn. `room` is about the axis's length in pt."""
        own, node = self._own(axes), self.node
        self._set_range(axes)
        self._set_ticks(own)
        near, far = ("bottom", "top") if self.letter == "x" else ("left", "right")
        side = node.one_of("side", near, far)
        own.set_ticks_position(side)
        own.set_label_position(side)
        visible = node.get("visible", True)
        own.set_visible(visible)
        own.grid(node.get("showgrid", not self.categories) and grid)
        marks = node.get("ticks") != "" and not self.categories
        own.set_tick_params(length=2 if marks else 0)
        own.set_tick_params(**{f"label{side}": node.get("showticklabels", True) and labelled})
        axes.spines[near].set_visible(side == near and grid and visible)
        title = node.part("title").get("text")
        if title and labelled:
            lines = printed(title, self.rename, 120).split("\n")
            own.set_label_text("\n".join(_wrapped(line, max(room, 70)) for line in lines), linespacing=1)

    def _apart(self, marks: Sequence[tuple[float, str]], size: float, turn: int) -> bool:
        """Whether labels at these places, in pt, keep clear of each other."""

        def extent(text: str) -> float:
            if self.letter == "x" and not turn:
                return width_of(text, size) + _LABEL_GAP
            return size * (text.count("\n") + 1) / math.sin(math.radians(turn or 90))

        return all(abs(a - b) >= (extent(first) + extent(second)) / 2 for (a, first), (b, second) in pairwise(marks))

    def fit_labels(self, axes: Axes, length: float) -> None:
        """Shrink or turn names that would touch on an axis of `length` pt, and thin out numbers."""
        own = self._own(axes)
        low, high = sorted(own.get_view_interval())
        places = own.get_majorticklocs()
        labels = own.get_major_formatter().format_ticks(places)
        shown = sorted((at, text) for at, text in zip(places, labels, strict=True) if low <= at <= high)
        if len(shown) < 2 or not own.get_ticklabels():
            return
        scale = np.log10 if self.is_log else np.asarray
        points = scale([at for at, _ in shown]) * length / (scale(high) - scale(low))
        marks = [(float(point), text) for point, (_, text) in zip(points, shown, strict=True)]
        turns = (0, 45, 90) if self.letter == "x" else (0,)
        tries = [(own.get_ticklabels()[0].get_fontsize(), 0)]
        if self.is_named:
            tries += [*((SMALL_TEXT, turn) for turn in turns), (SMALLEST_TEXT + 0.5, turns[-1])]
        size, turn = next((each for each in tries if self._apart(marks, *each)), tries[-1])
        # Counted from the last label, which may be a word such as "unsolved".
        step = next(step for step in count(1) if self._apart(marks[::-step], size, turn))
        if step > 1:
            own.set_ticks(*zip(*shown[::-step], strict=True))
        own.set_tick_params(labelsize=size, labelrotation=turn)
        for label in own.get_ticklabels() if turn else []:
            above = self.node.peek("side") == "top"
            label.set(ha="left" if above else "right", va="center", rotation_mode="anchor")
