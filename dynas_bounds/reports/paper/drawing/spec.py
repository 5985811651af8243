"""A chart's JSON that remembers what was read of it, so that nothing in it can be ignored unnoticed."""

from collections.abc import Iterator, Mapping
from typing import Any

from dynas_bounds.reports.parts import Spec

# What these say is for the screen alone, or is print's own to decide: type, spacing, the grid and the key's place.
_WITHOUT_MEANING = (
    "automargin clickmode cliponaxis constrain constraintext customdata dragmode exponentformat fixedrange font "
    "gridcolor gridwidth insidetextanchor legend len lenmode linecolor linewidth margin meta minor mirror "
    "outlinecolor outlinewidth paper_bgcolor plot_bgcolor showexponent showline standoff textangle thickness "
    "tickangle tickcolor tickfont ticklabelstandoff ticklen uid uirevision uniformtext xgap xpad ygap ypad zeroline"
)
_IGNORED = frozenset(_WITHOUT_MEANING.split())


class NotDrawnWarning(UserWarning):
    """A report holds something that the export cannot show. The tests make this an error."""


class Node:
    """One JSON object of a chart."""

    def __init__(self, spec: Spec, path: str) -> None:
        self._spec, self._path = spec, path
        self._read: set[str] = set()
        self._refused: list[str] = []
        self._children: dict[str, list[Node]] = {}

    def __bool__(self) -> bool:
        return bool(self._spec)

    def peek(self, key: str) -> Any:
        """A value to plan with, which does not count as drawn."""
        return self._spec.get(key)

    def get(self, key: str, default: Any = None) -> Any:
        self._read.add(key)
        value = self._spec.get(key)
        if isinstance(value, dict):
            self.refuse(key)
        return default if value is None else value

    def skip(self, *keys: str) -> None:
        """These have no bearing on what the figure says."""
        self._read.update(keys)

    def refuse(self, key: str) -> None:
        self._refused.append(f"{self._path}.{key}={self._spec.get(key)!r:.60}")

    def pick[Choice](self, key: str, choices: Mapping[Any, Choice]) -> Choice:
        """What the value stands for. The first choice is the default."""
        default = next(iter(choices))
        value = self.get(key, default)
        if value not in list(choices):
            self.refuse(key)
            value = default
        return choices[value]

    def one_of(self, key: str, *values: Any) -> Any:
        return self.pick(key, {value: value for value in values})

    def part(self, key: str) -> Node:
        """The object under a key, which is empty if there is none."""
        value = self._spec.get(key) or {}
        spec = {"text": value} if isinstance(value, str) else value  # A title may be given as its text.
        return self._children.setdefault(key, [Node(spec, f"{self._path}.{key}")])[0]

    def parts(self, key: str) -> list[Node]:
        return self._children.setdefault(key, [Node(each, f"{self._path}.{key}") for each in self._spec.get(key, [])])

    def undrawn(self) -> Iterator[str]:
        yield from self._refused
        for key in self._spec:
            if key in self._children:
                for child in self._children[key]:
                    yield from child.undrawn()
            elif key not in self._read and key not in _IGNORED and not key.startswith("hover"):
                yield f"{self._path}.{key}"


def each(value: Any, count: int) -> list[Any]:
    """A value for every point, where plotly takes one for all or one for each."""
    return [value] * count if value is None or isinstance(value, str | int | float) else list(value)
