"""Reading users' text and writing files whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

lazy import charset_normalizer  # Most commands read no such text.

from dynas_bounds.data.errors import DynasError

StrPath = str | os.PathLike[str]

MAX_TEXT_BYTES = 10 * 2**20
_MOST_LINKS = 40


def user_path(text: StrPath) -> Path:
    """A path as a user typed it, with `~` for the home folder, and with `..` even after a folder yet to be made."""
    path = Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib's raises at a name such as ~draft.csv)
    if ".." in path.parts and not path.exists():
        return Path(os.path.realpath(path))
    return path


def decode_text(data: bytes) -> str:
    """Text as editors and spreadsheets save it: UTF-8, UTF-16 or Windows-1252. Empty where it is none."""
    encodings = ["utf_8", "utf_16", "cp1252"]
    readings = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=100)
    # Not `best`, which may find a short UTF-8 text more plausible as Windows-1252.
    return str(min(readings, key=lambda reading: encodings.index(reading.encoding), default=""))


def read_text(path: StrPath) -> str:
    """A small file that a user wrote, such as a portfolio or an experiment."""
    with user_path(path).open("rb") as file:
        data = file.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise DynasError(f"{path} is larger than the limit of {MAX_TEXT_BYTES >> 20} MiB for such a file.")
    return decode_text(data)


def _descriptor(path: Path) -> int | None:
    """The number of the open file that a path such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    raise DynasError(f"{path} is a loop of links.")


def is_stream(path: Path) -> bool:
    """Whether a path is a device, a pipe or a file that is open already. Those are written to, never replaced."""
    return _descriptor(path) is not None or (path.exists() and not path.is_file())


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """A file to write that takes the place of `path` only once it is complete and on disk."""
    path = user_path(path)
    if is_stream(path):
        # Opening /dev/stdout anew would empty the file that a shell's >> appends to.
        descriptor = _descriptor(path)
        with path.open("wb") if descriptor is None else open(descriptor, "wb", closefd=False) as file:
            yield file
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        if temporary.exists():
            temporary.unlink()


def write_atomically(path: StrPath, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)
