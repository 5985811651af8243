"""The store's files: Parquet with the format version, metadata, and a checksum of the whole."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from isal.isal_zlib import crc32
lazy import polars as pl

from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.files import write_atomically

FORMAT = 2

_KEY = "dynas-bounds"
_SEAL = b"dynas-crc32:"
_BLANK = b"00000000"


class DamagedFileError(DynasError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"The stored file {path} is damaged. Add, fetch or record its data again, or delete the file.")


def check_format(version: int, path: Path) -> None:
    if version > FORMAT:
        raise DynasError(
            f"{path} has store format {version}, but this release reads up to {FORMAT}. Upgrade dynas-bounds."
        )


def _seal_place(data: bytes) -> slice:
    start = data.rfind(_SEAL) + len(_SEAL)
    return slice(start, start + len(_BLANK))


def seal_of(data: bytes) -> bytes:
    """The checksum that a file states."""
    return data[_seal_place(data)]


def checksum_of(data: bytes) -> bytes:
    """The CRC-32 of a file, less the place in its metadata where that checksum stands."""
    place, view = _seal_place(data), memoryview(data)
    return b"%08x" % crc32(view[place.stop :], crc32(view[: place.start]))


def sealed(
    frame: pl.DataFrame, meta: Mapping[str, Any], *, group_size: int | None = None, quick: bool = False
) -> bytes:
    """Parquet with the format version, `meta` and a checksum of the whole. `quick` is for what compresses badly."""
    buffer = io.BytesIO()
    metadata = {_KEY: json.dumps({"format": FORMAT, "meta": meta}), "seal": (_SEAL + _BLANK).decode()}
    packing: dict[str, Any] = {"compression": "snappy"} if quick else {"compression_level": 1}
    frame.write_parquet(buffer, metadata=metadata, statistics=False, row_group_size=group_size, **packing)
    data = buffer.getvalue()
    place, view = _seal_place(data), memoryview(data)
    return b"".join([view[: place.start], checksum_of(data), view[place.stop :]])


def write_frame(path: Path, frame: pl.DataFrame, meta: Mapping[str, Any]) -> None:
    write_atomically(path, sealed(frame, meta))


def read_verified(path: Path) -> tuple[bytes, dict[str, Any]]:
    data = path.read_bytes()
    try:
        header = json.loads(pl.read_parquet_metadata(data)[_KEY])
        check_format(header["format"], path)
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        OSError,
        LookupError,
        ValueError,
    ) as error:
        raise DamagedFileError(path) from error
    if checksum_of(data) != seal_of(data):
        raise DamagedFileError(path)
    return data, header["meta"]


def read_frame(path: Path) -> tuple[pl.DataFrame, dict[str, Any]]:
    """What `write_frame` wrote. A newer format or a damaged file is refused."""
    data, meta = read_verified(path)
    return pl.read_parquet(data), meta
