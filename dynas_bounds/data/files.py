"""Reading users' text and writing files whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import charset_normalizer

from dynas_bounds.data.errors import DynasError

StrPath = str | os.PathLike[str]

MAX_TEXT_BYTES = 10 * 2**20


def decode_text(data: bytes) -> str:
    """Text as editors and spreadsheets save it: UTF-8, UTF-16 or Windows-1252. Empty where it is none."""
    encodings = ["utf_8", "utf_16", "cp1252"]
    return str(charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=100).best() or "")


def read_text(path: StrPath) -> str:
    """A small file that a user wrote, such as a portfolio or an experiment."""
    with Path(path).open("rb") as file:
        data = file.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise DynasError(f"{path} is larger than the limit of {MAX_TEXT_BYTES >> 20} MiB for such a file.")
    return decode_text(data)


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """A file to write that takes the place of `path` only once it is complete and on disk."""
    if Path(path).exists() and not Path(path).is_file():
        # A device or pipe, such as /dev/stdout, is written to and never replaced.
        with Path(path).open("wb") as file:
            yield file
        return
    target = Path(path).resolve()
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
