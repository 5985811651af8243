"""Saves an export into a folder that may hold an earlier one, and the user's own files.

A list in the folder has the hash of every file that an export wrote. So a file is the export's own, edited, or
foreign, and only the first kind is ever replaced or deleted.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from dynas_bounds.data.destinations import check_file
from dynas_bounds.data.errors import DynasError, UsageError
from dynas_bounds.data.files import StrPath, user_path, write_atomically

LIST = "dynas-files.json"
ASIDE = "edited-earlier"
FOR_EDITING = ("main.tex", "names.csv")
"""Once the user has changed one of these it stays, and the new one is saved beside it."""


class Exported(NamedTuple):
    """`main` is the document that shows everything. `notes` say what became of files that the user had edited."""

    main: Path
    files: list[Path]
    notes: list[str]


def _hash(data: bytes) -> str:
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()  # Git may change the line ends.


def _listed(folder: Path) -> dict[str, list[str]]:
    if not (folder / LIST).exists():
        return {}
    try:
        listed = {name: list(hashes) for name, hashes in json.loads((folder / LIST).read_bytes()).items()}
    except ValueError, AttributeError, TypeError:
        raise DynasError(f"{folder / LIST} is damaged. Restore it, or export to a new folder.") from None
    return {name: hashes for name, hashes in listed.items() if not {"..", "/"} & set(PurePosixPath(name).parts)}


def _save_list(folder: Path, listed: Mapping[str, list[str]]) -> None:
    write_atomically(folder / LIST, json.dumps(listed, indent=1, sort_keys=True).encode())


def check_folder(out: StrPath, *, store: Path | None = None) -> Path:
    """Refuse, before any work, a folder that cannot or must not be written to."""
    folder = user_path(out)
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. The export needs a folder.")
    if store is not None and folder.resolve().is_relative_to(store.resolve()):
        raise UsageError(f"{folder} belongs to the store in {store}. Write to a place outside it.")
    check_file(folder / LIST, store=store)
    _listed(folder)
    return folder


def _set_aside(folder: Path, name: str) -> str:
    place = next(path for number in count(1) if not (path := folder / ASIDE / str(number) / name).exists())
    place.parent.mkdir(parents=True, exist_ok=True)
    (folder / name).rename(place)
    return f"You had edited {folder / name}. Your version is now {place}."


def save(folder: Path, files: Mapping[str, bytes], *, reads: Iterable[StrPath | None] = ()) -> Exported:
    """`files` are by their paths within the folder. Nothing is written if any is refused."""
    listed, files, notes = _listed(folder), dict(files), []
    inputs = [user_path(path) for path in reads if path]

    def is_users(name: str) -> bool:
        path = folder / name
        if not path.is_file():
            return path.exists() or path.is_symlink()
        if path.is_symlink() or any(path.samefile(each) for each in inputs):
            return True
        new = [_hash(files[name])] if name in files else []
        return _hash(path.read_bytes()) not in listed.get(name, []) + new

    for name in filter(is_users, FOR_EDITING):
        files[f"dynas-{name}"] = files.pop(name)
        listed.pop(name, None)
        notes.append(f"Your {folder / name} is kept. The new one is dynas-{name}.")
    edited = [name for name in {**listed, **files} if is_users(name)]
    if foreign := [name for name in edited if name not in listed]:
        raise UsageError(f"{folder / foreign[0]} is not from an earlier export. Move it, or export to another folder.")
    for name in {**listed, **files}:
        check_file(folder / name, reads=inputs)
    notes += [_set_aside(folder, name) for name in edited]
    new = {name: [_hash(data)] for name, data in files.items()}
    # Both versions count as the export's own until the end, in case it is interrupted.
    _save_list(folder, {name: listed.get(name, []) + new.get(name, []) for name in {**listed, **new}})
    for name in listed.keys() - files.keys():
        (folder / name).unlink(missing_ok=True)
    for name, data in files.items():
        write_atomically(folder / name, data)
    _save_list(folder, new)
    main = "main.tex" if "main.tex" in files else "dynas-main.tex"
    return Exported(folder / main, [folder / name for name in files], notes)
