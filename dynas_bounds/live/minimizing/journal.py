"""A run's log on disk, from which it can go on: one line of JSON for its settings, then one an evaluation."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from dynas_bounds.data.errors import DynasError, UsageError
from dynas_bounds.data.files import StrPath, user_path
from dynas_bounds.data.runs import Floats

_MARK = "dynas-bounds log"


class Journal:
    """`settings` are those of the run that began the file, and `rows` the evaluations that it holds."""

    def __init__(self, path: StrPath, settings: Mapping[str, Any], *, may_differ: set[str]) -> None:
        self._path = user_path(path)
        self.settings = {_MARK: 1, **settings}
        self.rows: list[tuple[Floats, float, str]] = []
        if not self._path.exists() or not self._path.stat().st_size:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_text(json.dumps(self.settings) + "\n", "utf-8")
            return
        given, end = self.settings, self._read()
        if changed := [key for key in settings if key not in may_differ and self.settings.get(key) != given[key]]:
            raise UsageError(f"The log {path} is of a run with another {changed[0]}. Give the same, or another file.")
        # A kill may have cut the last line.
        with self._path.open("rb+") as file:
            file.truncate(end)

    def write(self, x: Floats, value: float, solver: str) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(
                json.dumps({"x": x.tolist(), "fun": value if value < math.inf else None, "solver": solver}) + "\n"
            )

    def _read(self) -> int:
        """Gives the size of the whole lines."""
        with self._path.open("rb") as file:
            first = file.readline(2**20)
            if not first.startswith(b'{"%s"' % _MARK.encode()) or not first.endswith(b"\n"):
                raise UsageError(f"{self._path} exists, and is no log of `minimize`. Give another file.")
            number, end = 1, len(first)
            try:
                self.settings = json.loads(first)
                for number, line in enumerate(file, 2):  # noqa: B007
                    if line.endswith(b"\n"):
                        row, end = json.loads(line), end + len(line)
                        value = math.inf if row["fun"] is None else float(row["fun"])
                        self.rows.append((np.array(row["x"], float), value, row["solver"]))
            except ValueError, LookupError, TypeError:
                raise DynasError(f"Line {number} of the log {self._path} is damaged. Delete that line.") from None
        return end
