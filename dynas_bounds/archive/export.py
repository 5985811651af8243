"""`export`: an algorithm's runs as COCO or IOHprofiler output."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from dynas_bounds.archive import coco_writer, ioh_writer
from dynas_bounds.archive.traces import traces_by_dim
from dynas_bounds.data.destinations import check_new_folder
from dynas_bounds.data.errors import DynasError, UsageError
from dynas_bounds.data.files import StrPath, user_path
from dynas_bounds.data.inventory import find_algorithm
from dynas_bounds.data.runs import Runs
from dynas_bounds.data.store import Store

_WRITERS = {"coco": coco_writer.files, "ioh": ioh_writer.files}


@dataclass(frozen=True)
class Exported:
    """What was written. `left_out` counts the runs that made no evaluation, which neither format can hold."""

    name: str
    source: str
    folder: Path
    runs: int
    left_out: int


def _files(name: str, runs: Runs, format: str) -> Iterator[tuple[str, str]]:
    for function in np.unique(runs.function).tolist():
        yield from _WRITERS[format](name, function, traces_by_dim(runs, function))


def _fill(folder: Path, files: Iterable[tuple[str, str]]) -> None:
    """The files appear only once all are written, so that a full disk leaves nothing that looks complete."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as staging:
        for name, text in files:
            path = Path(staging, name)
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(text.encode())
        # Folders first: of two exports at once, the second then fails before it replaces an index.
        for path in sorted(Path(staging).iterdir(), key=Path.is_file):
            path.rename(folder / path.name)


def export(
    name: str,
    out: StrPath,
    *,
    format: Literal["coco", "ioh"],
    source: str | None = None,
    home: StrPath | None = None,
) -> Exported:
    """Write an algorithm's runs into the new or empty folder `out`, for cocopp or for IOHprofiler's tools.

    Instances, lengths and hits are exact, and so is every ERT on the grid. A precision is only an upper bound, and
    there are no positions. `source` is needed where two sources hold the name.
    """
    if format not in _WRITERS:
        raise UsageError(f"'{format}' is no format to export to: {', '.join(_WRITERS)}.")
    check_new_folder(out, store=Store(home).home)
    algorithm = find_algorithm(name, home=home, source=source)
    if not isinstance(algorithm.data, Runs):
        raise DynasError(f"{algorithm.name} came from an ERT table, so it has no runs. `table ert` saves its ERTs.")
    runs = algorithm.data[algorithm.data.length > 0]
    folder = user_path(out)
    _fill(folder.resolve(), _files(algorithm.name, runs, format))
    return Exported(algorithm.name, algorithm.source, folder, len(runs), len(algorithm.data) - len(runs))
