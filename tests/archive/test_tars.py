import io
import tarfile

import pytest

from dynas_bounds.archive import tars
from dynas_bounds.archive.members import members


def by_tarfile(block):
    header = tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
    return header.name, header.size, header.type, header.linkname


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT])
@pytest.mark.parametrize("name", ["a/b.dat", "n" * 100, "folder/" * 20 + "b.dat", "Müller.dat"])
def test_a_header_reads_as_tarfile_reads_it_whichever_byte_is_damaged(format, name):
    member = tarfile.TarInfo(name)
    member.size = 1234
    block = member.tobuf(format)[-512:]
    assert tars.usual_header(block) == by_tarfile(block) or not name.isascii() or len(name) > 100
    for place in range(512):
        for byte in (b"\0", b" ", b"7", b"\xff"):
            damaged = block[:place] + byte + block[place + 1 :]
            if usual := tars.usual_header(damaged):
                assert usual == by_tarfile(damaged)


@pytest.mark.parametrize("mode", ["w", "w:gz"])
@pytest.mark.parametrize("piece", [1, 700, 5000])
def test_files_are_whole_wherever_a_piece_ends(tmp_path, monkeypatch, mode, piece):
    monkeypatch.setattr(tars, "_PIECE", piece)
    files = {
        f"{'long' * size}{size}.{suffix}": bytes(range(256)) * size
        for size in (0, 1, 2, 3, 40)
        for suffix in ("dat", "skipped")
    }
    with tarfile.open(tmp_path / "set.tar", mode) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    wanted = {name: data for name, data in files.items() if name.endswith(".dat")}
    assert dict(members(tmp_path / "set.tar", (".dat",))) == wanted
