"""Where a result may be written: never over a file that was read, and never over anything in a store."""

import os
from collections.abc import Iterable
from pathlib import Path

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.files import StrPath, is_stream, user_path

_STORE_PARTS = (
    "FORMAT",
    "write.lock",
    "fetch.lock",
    "algorithms",
    "algorithms-timed",
    "solvers",
    "live",
    "suites",
    "downloads",
)


def _real(path: Path) -> Path:
    """The path without links and `..`. Unlike `Path.resolve`, it does not raise at a loop of links."""
    return Path(os.path.realpath(path))


def _same(first: Path, second: Path) -> bool:
    """Whether two paths are one place. Where both exist, hard links and letter case are seen through too."""
    if first.exists() and second.exists():
        return first.samefile(second)
    return _real(first) == _real(second)


def _within(path: Path, place: Path) -> bool:
    real = _real(path)
    return any(_same(each, place) for each in (real, *real.parents))


def _stores_around(path: Path) -> list[Path]:
    """The stores that a path passes through or leads into, known by their FORMAT file."""
    markers = [folder / "FORMAT" for folder in (*path.absolute().parents, *_real(path).parents)]
    readable = [marker for marker in markers if marker.is_file() and os.access(marker, os.R_OK)]
    return [marker.parent for marker in readable if marker.read_bytes().strip().isdigit()]


def _would_change(path: Path, store: Path) -> bool:
    """A new file may lie in a store's folder, but not among the store's own parts, which may be links."""
    if path.is_file() and _within(path, store):
        return True
    parts = [store / name for name in _STORE_PARTS]
    if any(_within(path, part) for part in parts):
        return True
    return path.is_file() and any(_same(path, file) for part in parts for file in part.rglob("*"))


def _check_outside_stores(path: Path, store: Path | None) -> None:
    stores = _stores_around(path)
    if store is not None:
        stores.append(store)
    for each in stores:
        if _would_change(path, each):
            raise UsageError(f"{path} belongs to the store in {each}. Write to a place outside it.")


def _check_can_be_made(path: Path) -> None:
    folder = next(parent for parent in _real(path).parents if parent.exists())
    if not folder.is_dir():
        raise UsageError(f"{path} cannot be written, because {folder} is no folder.")
    if not os.access(folder, os.W_OK):
        raise UsageError(f"{path} cannot be written, because {folder} is read-only.")


def check_file(out: StrPath, *, reads: Iterable[StrPath | None] = (), store: Path | None = None) -> None:
    """Refuse a file that is one of `reads`, belongs to a store, or cannot be written.

    Any store that holds data is recognised. `store` adds the folder of one that may still be empty.
    """
    path = user_path(out)
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Give the name of a file.")
    for read in filter(None, reads):
        if path.is_file() and _same(path, user_path(read)):
            raise UsageError(f"Writing {path} would overwrite the input {read}. Choose another file.")
    _check_outside_stores(path, store)
    if not is_stream(path):
        _check_can_be_made(path)


def check_new_folder(out: StrPath, *, store: Path | None = None) -> None:
    """Refuse a folder that holds anything already, belongs to a store, or cannot be made."""
    path = user_path(out)
    _check_outside_stores(path, store)
    real = _real(path)
    if real.exists() and (not real.is_dir() or any(real.iterdir())):
        raise UsageError(f"{path} exists already, and nothing is overwritten. Give a new or empty folder.")
    if not real.exists():
        _check_can_be_made(path)
