"""Reading a tar in one pass. Data sets have thousands of small files, so the cost of each step counts."""

import re
import tarfile
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from dynas_bounds.archive import limits

Header = tuple[str, int, bytes, str]
"""A member's name, size and type, and where it points if it is a symbolic link."""

_PIECE = limits.MIB
# The name; mode and owners; size; time; checksum; the type of a file or folder; no prefix to the name.
_USUAL_HEADER = re.compile(
    rb"(?=([^\0]{0,100}+)).{100}[0-7 \0]{24}([0-7 ]{11})[ \0][0-7 \0]{12}([0-7 ]{6}[ \0]{2})([05]).{188}\0.{166}",
    re.DOTALL,
)


def usual_header(block: bytes) -> Header | None:
    """Of a plain file or folder, if the block is sound and has the usual form. tarfile takes five times as long."""
    if not (block.isascii() and (usual := _USUAL_HEADER.fullmatch(block))):
        return None
    name, size, checksum, kind = usual.groups()
    try:
        size, stated = int(size, 8), int(checksum.rstrip(b" \0"), 8)
    except ValueError:
        return None
    # The low half of Adler-32 is 1 + the sum of the bytes. In tar's sum, its own field counts as spaces.
    if (zlib.adler32(block) & 0xFFFF) - 1 - sum(checksum) + 8 * ord(" ") != stated:
        return None
    return name.decode(), size if kind == tarfile.REGTYPE else 0, kind, ""


class Stream:
    """A tar's bytes, unpacked in large pieces. That frees the GIL for longer, and small steps need no system call."""

    def __init__(self, content: BinaryIO) -> None:
        self._content, self._piece = content, b""
        self._start = self._place = 0  # Of the piece in the tar, and of the next byte in the piece.
        self._header_start = 0

    def tell(self) -> int:
        return self._start + self._place

    def seek(self, offset: int) -> None:
        if not 0 <= offset - self._start <= len(self._piece):
            self._start, self._piece = self._content.seek(offset - 1), self._content.read(1)
            if not self._piece:
                raise tarfile.ReadError("unexpected end of data")
        self._place = offset - self._start

    def read(self, size: int) -> bytes:
        """tarfile collects a long name or an extended header whole, whatever size that claims. This refuses."""
        limits.LINE.check(self.tell() - self._header_start + size, "A header in the archive")
        return self.take(size)

    def take(self, size: int) -> bytes:
        place = self._place
        if 0 <= size <= len(self._piece) - place:
            self._place += size
            return self._piece[place : place + size]
        if size < 0:
            raise tarfile.ReadError("a file's header is broken")
        rest = memoryview(self._piece)[place:]
        self._start += len(self._piece)
        self._piece = self._content.read(max(size - len(rest), _PIECE))
        self._place = min(size - len(rest), len(self._piece))
        return b"".join([rest, memoryview(self._piece)[: self._place]])

    def headers(self) -> Iterator[Header]:
        """After each, the stream stands at that member's content. Only a plain file has the type `REGTYPE`."""
        while True:
            block = self.take(tarfile.BLOCKSIZE)
            if header := usual_header(block):
                end = self.tell() + header[1] + -header[1] % tarfile.BLOCKSIZE
            else:
                self._put_back(block)
                self._header_start = self.tell()
                header, end = _by_tarfile(self)
                if header is None:
                    break
            yield header
            self.seek(end)
        # tarfile takes a bad header for the end, and gzip checks its checksum only at the very end.
        if self.take(64 * limits.MIB).strip(b"\0"):
            raise tarfile.ReadError("a file's header is broken")

    def _put_back(self, block: bytes) -> None:
        if len(block) > self._place:  # It began in the piece before.
            self._start, self._piece = self.tell() - len(block), block + self._piece[self._place :]
            self._place = len(block)
        self._place -= len(block)


def _by_tarfile(stream: Any) -> tuple[Header | None, int]:
    """The member at the stream's place, unless that is the end, and the place of the next."""
    archive = tarfile.TarFile(fileobj=stream)
    member = next(iter(archive), None)
    if member is None:
        return None, archive.offset
    if member.size < 0 or archive.offset < stream.tell():
        raise tarfile.ReadError("a file's header is broken")
    kind = tarfile.GNUTYPE_SPARSE if member.issparse() else tarfile.REGTYPE if member.isreg() else member.type
    return (member.name, member.size, kind, member.linkname if member.issym() else ""), archive.offset
