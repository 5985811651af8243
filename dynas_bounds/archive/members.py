"""The files of a data set, read in place from a folder, a tar or a zip. Nothing is extracted."""

import io
import os
import posixpath
import re
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from lzma import LZMAError
from pathlib import Path
from typing import BinaryIO

from isal import igzip, isal_zlib

from dynas_bounds.archive import limits
from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.wording import printable

ARCHIVE_SUFFIXES = (".tar.gz", ".tar.bz2", ".tar.xz", ".tgz", ".tar", ".zip")
GZIP_MAGIC = b"\x1f\x8b"
# zipfile raises RuntimeError for a password, NotImplementedError for a method that it lacks.
UNPACK_ERRORS: tuple[type[Exception], ...] = (  # type: ignore[assignment]  # isal's stub declares an instance.
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    isal_zlib.error,
    LZMAError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    OverflowError,
)

_HIDDEN = re.compile(r"(?:^|/)(?:\.(?!\./)|__MACOSX(?:/|$))")

Member = tuple[str, int, Callable[[], bytes] | None]
"""A name, a size, and a way to read it where it is a regular file."""


def normal_path(*parts: str) -> str:
    """One spelling of a path within a data set, whichever system wrote it."""
    path = posixpath.normpath(posixpath.join(*parts).replace("\\", "/"))
    return path if path.isascii() else unicodedata.normalize("NFC", printable(path))


def _raise(error: OSError) -> None:
    raise error


def _folder(path: Path) -> Iterator[Member]:
    for root, folders, files in os.walk(path, onerror=_raise):
        folders[:] = [folder for folder in folders if not _HIDDEN.search(folder)]
        folder = Path(root)
        relative = folder.relative_to(path).as_posix()
        yield relative, 0, None
        for name in files:
            if (file := folder / name).is_file():
                yield f"{relative}/{name}", file.stat().st_size, file.read_bytes


def _zip(path: Path) -> Iterator[Member]:
    with zipfile.ZipFile(path) as archive:
        limits.UNPACKED.check(sum(member.file_size for member in archive.infolist()), "It")

        def read(member: zipfile.ZipInfo) -> bytes:
            with archive.open(member) as file:
                return file.read(member.file_size + 1)  # Without a size, a false header would be inflated whole.

        for member in archive.infolist():
            yield member.filename, member.file_size, partial(read, member)


class _BoundedHeader(tarfile.TarInfo):
    """tarfile reads a long name or an extended header whole, whatever size that claims."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        if self.type in (
            tarfile.GNUTYPE_LONGNAME,
            tarfile.GNUTYPE_LONGLINK,
            tarfile.XHDTYPE,
            tarfile.XGLTYPE,
        ):
            limits.LINE.check(self.size, "A header in the archive")
        return super()._proc_member(archive)  # type: ignore[misc,no-any-return]


def _tar(path: Path) -> Iterator[Member]:
    with ExitStack() as stack:
        file: BinaryIO = stack.enter_context(path.open("rb"))
        packed = file.read(2) == GZIP_MAGIC
        file.seek(0)
        if packed:
            # Inflating in large pieces frees the GIL for longer, and tarfile's many small steps stay in C.
            file = stack.enter_context(io.BufferedReader(igzip.open(file), 4 * limits.MIB))
        archive = stack.enter_context(tarfile.open(None, "r:" if packed else "r", file, tarinfo=_BoundedHeader))
        stream = archive.fileobj
        for member in archive:
            # The stream stands at the member's data, so this spares a buffered file object for each.
            regular = member.isreg() and not member.issparse()
            yield member.name, member.size, partial(stream.read, member.size) if regular else None
        # tarfile takes a bad header for the end, and gzip checks its checksum only at the very end.
        if stream.read(64 * limits.MIB).strip(b"\0"):
            raise tarfile.ReadError("a file's header is broken")


def members(path: Path, suffixes: tuple[str, ...]) -> Iterator[tuple[str, bytes]]:
    """Name and content of each visible file with one of the suffixes. Links in archives are passed over."""
    unpacked, is_archive = 0, not path.is_dir()
    try:
        if not is_archive:
            source = _folder(path)
        else:
            with path.open("rb") as file:
                source = _zip(path) if file.read(4) in (b"PK\3\4", b"PK\5\6") else _tar(path)
        for count, (raw_name, size, read) in enumerate(source, 1):
            wanted = raw_name.lower().endswith(suffixes) and not _HIDDEN.search(name := normal_path(raw_name))
            unpacked += size if wanted or is_archive else 0
            limits.MEMBERS.check(count, "It")
            limits.UNPACKED.check(unpacked, "It")
            if wanted and read:
                limits.MEMBER.check(size, name)
                yield name, read()
    except PermissionError:
        raise
    except UNPACK_ERRORS as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise DynasError(f"It is damaged, cut off, or no tar or zip archive ({cause}).") from error
