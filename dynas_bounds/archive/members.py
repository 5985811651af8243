"""The files of a data set, read in place from a folder, a tar or a zip. Nothing is extracted."""

import bz2
import copy
import io
import lzma
import os
import posixpath
import re
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from isal import igzip, isal_zlib

from dynas_bounds.archive import limits, tars
from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.runs import Problem
from dynas_bounds.data.wording import printable

ARCHIVE_SUFFIXES = (".tar.gz", ".tar.bz2", ".tar.xz", ".tgz", ".tbz2", ".tbz", ".tb2", ".txz", ".tar", ".zip")
GZIP_MAGIC = b"\x1f\x8b"
# zipfile raises RuntimeError for a password, NotImplementedError for a method that it lacks.
UNPACK_ERRORS: tuple[type[Exception], ...] = (  # type: ignore[assignment]  # isal's stub declares an instance.
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    isal_zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    OverflowError,
)

_FOREIGN_ARCHIVES = (".7z", ".rar", ".tar.zst", ".tzst")
_DECOMPRESSORS: dict[bytes, Callable[[BinaryIO], Any]] = {
    GZIP_MAGIC: igzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ZIP_UTF8_FLAG = 0x800
_ZIP_PASSWORD_FLAG = 1
_HIDDEN = re.compile(r"/(?:\.(?!\./)|__MACOSX(?:/|$))")


@dataclass(slots=True)
class _Member:
    """Only a regular file can be read. `link` is where a link points that cannot be followed."""

    name: str
    size: int = 0
    read: Callable[[], bytes] | None = None
    link: str = ""
    path: Path | None = None


def normal_path(*parts: str) -> str:
    """One spelling of a path within a data set, whichever system wrote it."""
    joined = parts[0] if len(parts) == 1 else posixpath.join(*parts)
    path = posixpath.normpath(joined.replace("\\", "/"))
    return path if path.isascii() else unicodedata.normalize("NFC", printable(path))


def without_archive_suffix(name: str) -> str:
    suffix = next((suffix for suffix in ARCHIVE_SUFFIXES if name.lower().endswith(suffix)), "")
    return name[: len(name) - len(suffix)]


def _is_hidden(path: str) -> bool:
    return bool(_HIDDEN.search("/" + path))


def _raise(error: OSError) -> None:
    raise error


def _leads_back(link: Path) -> bool:
    """Whether a link leads to a folder above itself, so that following it would never end."""
    if not link.is_symlink():
        return False
    target = link.resolve()
    return any(above.resolve().is_relative_to(target) for above in link.parents)


def _folder(path: Path) -> Iterator[_Member]:
    path = path.resolve()
    for root, folders, files in os.walk(path, onerror=_raise, followlinks=True):
        folder = Path(root)
        folders[:] = [name for name in folders if not _is_hidden(name) and not _leads_back(folder / name)]
        relative = folder.relative_to(path).as_posix()
        yield _Member(relative)
        for name in files:
            file = folder / name
            if file.is_file():
                yield _Member(f"{relative}/{name}", file.stat().st_size, file.read_bytes, path=file)
            elif file.is_symlink():
                yield _Member(f"{relative}/{name}", link=str(file.readlink()))


def _zip_name(member: zipfile.ZipInfo) -> str:
    """Many tools write UTF-8 without saying so, and zipfile then takes it for code page 437."""
    if not member.filename.isascii() and not member.flag_bits & _ZIP_UTF8_FLAG:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _zip_content(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    most = member.file_size + 1  # Without a size, a false header would be inflated whole.
    if member.compress_type != zipfile.ZIP_DEFLATED or member.flag_bits & _ZIP_PASSWORD_FLAG:
        with archive.open(member) as content:
            return content.read(most)
    # isal inflates three times as fast as zipfile, which gives the packed bytes if it takes them to be stored.
    packed = copy.copy(member)
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, member.compress_size
    del packed.CRC
    with archive.open(packed) as content:
        data = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS).decompress(content.read(2 * most + 1024), most)
    if len(data) != member.file_size or isal_zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile(f"Bad CRC-32 for file {member.filename!r}")
    return data


def _zip(file: BinaryIO) -> Iterator[_Member]:
    with zipfile.ZipFile(file) as archive:
        limits.UNPACKED.check(sum(member.file_size for member in archive.infolist()), "It")
        for member in archive.infolist():
            if stat.S_ISLNK(member.external_attr >> 16):
                limits.LINE.check(member.file_size, "A link in the archive")
                yield _Member(_zip_name(member), link=_zip_content(archive, member).decode(errors="replace"))
            else:
                yield _Member(_zip_name(member), member.file_size, partial(_zip_content, archive, member))


def _tar(file: BinaryIO, start: bytes) -> Iterator[_Member]:
    unpack = next((unpack for magic, unpack in _DECOMPRESSORS.items() if start.startswith(magic)), None)
    content: Any = unpack(file) if unpack else file
    with content:
        stream = tars.Stream(content)
        for name, size, kind, link in stream.headers():
            yield _Member(name, size, partial(stream.take, size) if kind == tarfile.REGTYPE else None, link)


def _archive(file: BinaryIO) -> Iterator[_Member]:
    with file:
        start = file.read(6)
        file.seek(0)
        yield from _zip(file) if start.startswith((b"PK\3\4", b"PK\5\6")) else _tar(file, start)


def _cause(error: Exception) -> str:
    cause = str(error).partition("\n")[0].rstrip(":")
    return f"damaged, cut off, or no tar or zip archive ({cause})"


@dataclass
class _Search:
    """One pass through a data set. An archive within it counts as a folder, and towards the same limits."""

    suffixes: tuple[str, ...]
    problems: list[Problem]
    count: int = 0
    unpacked: int = 0
    found: int = 0
    names: list[str] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)

    def files(self, source: Iterator[_Member], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, bytes]]:
        for member in source:
            self.count += 1
            limits.MEMBERS.check(self.count, "It")
            self.names.append(prefix + member.name)
            lower = member.name.lower()
            is_wanted = lower.endswith(self.suffixes)
            if is_wanted or member.path is None:
                self.unpacked += member.size
                limits.UNPACKED.check(self.unpacked, "It")
            if not (member.link or is_wanted or lower.endswith(_FOREIGN_ARCHIVES)):
                continue
            name = normal_path(prefix + member.name)
            if _is_hidden(name):
                continue
            if member.link:
                self.links[name] = member.link
            elif lower.endswith(_FOREIGN_ARCHIVES):
                self.problems.append(
                    Problem(name, None, "an archive that is no tar or zip; unpack it if it holds runs")
                )
            elif member.read and lower.endswith(ARCHIVE_SUFFIXES):
                if member.path is None:
                    limits.MEMBER.check(member.size, name)
                file = member.path.open("rb") if member.path else io.BytesIO(member.read())
                yield from self.inner_files(file, name, depth + 1)
            elif member.read:
                limits.MEMBER.check(member.size, name)
                self.found += 1
                yield name, member.read()

    def inner_files(self, file: BinaryIO, name: str, depth: int) -> Iterator[tuple[str, bytes]]:
        limits.NESTING.check(depth, "It")
        found_before = self.found
        try:
            yield from self.files(_archive(file), f"{name}/", depth)
        except UNPACK_ERRORS as error:
            if self.found > found_before:
                raise DynasError(f"{name} in it is {_cause(error)}.") from error
            self.problems.append(Problem(name, None, f"{_cause(error)}; skipped"))

    def report_links(self) -> None:
        """What a link points to within the data set has been read in its own place."""
        if not self.links:
            return
        names = {normal_path(name) for name in self.names}
        for name in list(names):
            while (name := posixpath.dirname(name)) not in names:
                names.add(name)
        for name, target in self.links.items():
            if normal_path(posixpath.dirname(name), target) not in names:
                self.problems.append(Problem(name, None, f"a link to {target[:200]}, which is not there; skipped"))


def members(
    path: Path, suffixes: tuple[str, ...], problems: list[Problem] | None = None
) -> Iterator[tuple[str, bytes]]:
    """Name and content of each visible file with one of the suffixes.

    Archives within are searched too, if `suffixes` holds theirs. `problems` collects what may hold runs but cannot
    be read.
    """
    search = _Search(suffixes, [] if problems is None else problems)
    try:
        yield from search.files(_folder(path) if path.is_dir() else _archive(path.open("rb")))
    except PermissionError:
        raise
    except UNPACK_ERRORS as error:
        raise DynasError(f"It is {_cause(error)}.") from error
    search.report_links()
