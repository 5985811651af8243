import bz2
import gzip
import io
import lzma
import shutil
import signal
import subprocess
import sys
import tarfile
import zipfile

import pytest

import dynas_bounds as db
from dynas_bounds.archive import limits
from dynas_bounds.archive.ingest import read
from dynas_bounds.archive.layouts import COCO
from dynas_bounds.archive.logs import Logs
from tests.fuzz import zipped
from tests.samples import DAT, ERT, INFO, RUNS, TDAT, coco_files, read_one, stored, tgz, write


def test_other_data_overwrites_only_with_replace(tmp_path, run):
    first, second = (
        write(tmp_path / "a" / "set", coco_files()),
        write(tmp_path / "b" / "set", coco_files(RUNS * 2)),
    )
    assert run("add", first).out.startswith("added")
    assert run("add", first).out.startswith("unchanged")
    assert "--replace" in run("add", second).err
    assert stored() == {"set": 3}
    assert run("add", second, "--replace").out.startswith("replaced")
    assert run("add", first, second, "--replace").code == 1
    assert stored() == {"set": 3}


def test_one_bad_path_does_not_stop_the_rest(tmp_path, run):
    result = run("add", tmp_path / "nowhere", write(tmp_path / "good", coco_files()))
    assert (result.code, stored()) == (1, {"good": 3})
    assert "nowhere: There is no such file" in result.err


def test_check_stores_nothing_and_damage_stays_on_record(tmp_path, run, home):
    path = write(tmp_path / "set", coco_files() | {"b/" + INFO: coco_files()[INFO]})
    assert "is missing" in run("check", path).err
    assert not home.exists()
    db.add(path, name="mine")
    assert "b/bbobexp_f1.info, line 3" in db.tables.excluded(db.load())["reason"][0]


def test_links_and_parent_paths_touch_nothing_outside(tmp_path):
    outside = write(tmp_path / "outside", coco_files(RUNS * 2))
    path = tmp_path / "inside" / "set.tgz"
    write(path.parent, {"set.tgz": b""})
    with tarfile.open(path, "w:gz") as archive:
        for name, data in (coco_files() | {"../escaped.dat": b"1 1 1\n", "b/" + INFO: coco_files()[INFO]}).items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
        link = tarfile.TarInfo("b/" + DAT)
        link.type, link.linkname = tarfile.SYMTYPE, str(outside / DAT)
        archive.addfile(link)
    before = set(tmp_path.rglob("*"))
    assert read_one(path)[:2] == (ERT, 3)
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    "damage", [lambda d: d[:-30], lambda d: d[:-6] + b"xx" + d[-4:], lambda d: b"", lambda d: b"<html>"]
)
def test_a_broken_archive_is_refused_whole(tmp_path, damage):
    with pytest.raises(db.DynasError, match="damaged, cut off"):
        read(write(tmp_path, {"set.tgz": damage(tgz(coco_files()))}) / "set.tgz")


def test_a_plain_tar_that_ends_within_a_file_is_refused(tmp_path):
    data = gzip.decompress(tgz(coco_files()))
    with pytest.raises(db.DynasError, match="damaged, cut off"):
        read(write(tmp_path, {"set.tar": data[: data.index(b"650 ")]}) / "set.tar")


def test_a_broken_header_is_not_taken_for_the_end(tmp_path):
    data = gzip.decompress(tgz(coco_files(folder="a/") | coco_files(folder="b/")))
    with pytest.raises(db.DynasError, match="header is broken"):
        read(write(tmp_path, {"set.tar": data.replace(b"b/" + INFO.encode(), b"c/" + INFO.encode())}) / "set.tar")


@pytest.mark.parametrize(
    ("limit", "most"),
    [("UNPACKED", 500), ("MEMBER", 500), ("MEMBERS", 2), ("RUNS", 2), ("LINE", 40), ("INDEXES", 40), ("INDEX", 40)],
)
@pytest.mark.parametrize("kind", ["tgz", "zip"])
def test_each_limit_refuses(tmp_path, monkeypatch, limit, most, kind):
    path = tmp_path / f"set.{kind}"
    path.write_bytes(tgz(coco_files()))
    if kind == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in coco_files().items():
                archive.writestr(name, data)
    monkeypatch.setattr(limits, limit, limits.Limit(most, "things"))
    with pytest.raises(db.DynasError, match=f"past the limit of {most} things"):
        read(path)


def test_rows_that_go_up_and_down_take_no_memory():
    logs = Logs()
    logs.add("a.dat", b"1 1 1\n2 9 9\n" * 50_000, COCO)
    assert logs.finish().last[0] == 2
    assert sum(len(run) for run, *_ in logs._kept) == 2


@pytest.mark.parametrize("filler", [b"% comment\n", b"\n", b"1x\n"])
def test_endless_filler_is_refused(tmp_path, filler):
    files = coco_files()
    with pytest.raises(db.DynasError, match="past the limit"):
        read(write(tmp_path / "set", files | {DAT: files[DAT] + filler * 600_000}))


def test_a_file_name_that_is_no_text_can_be_reported(tmp_path):
    db.add(write(tmp_path, {"set.tgz": tgz(coco_files() | {"caf\udce9\x1b.dat": b"1 1 1\n"})}) / "set.tgz")
    assert db.tables.excluded(db.load())["reason"][0].startswith("caf\ufffd\ufffd.dat")


def test_a_zip_member_without_a_name_is_passed_over(tmp_path):
    assert read_one(
        write(tmp_path, {"set.zip": zipped(coco_files() | {"nameless": b""}).replace(b"nameless", bytes(8))})
        / "set.zip"
    ) == (ERT, 3, "")


FIRST, SECOND = coco_files(RUNS[:1]), coco_files(RUNS[1:], first=2)


@pytest.mark.parametrize(
    "batch",
    [
        {"b.tgz": tgz(SECOND)},
        {"deep/b.ZIP": zipped(SECOND)},
        {"b.txz": lzma.compress(gzip.decompress(tgz(SECOND)))},
        {"b.tbz": bz2.compress(gzip.decompress(tgz(SECOND)))},
        {"b.zip": zipped({"c.tar.gz": tgz(SECOND)})},
    ],
    ids=lambda batch: next(iter(batch)),
)
def test_a_packed_batch_counts_wherever_it_lies(tmp_path, batch):
    files = FIRST | batch
    write(tmp_path, {"set.zip": zipped(files), "set.tgz": tgz(files)})
    for path in (write(tmp_path / "set", files), tmp_path / "set.zip", tmp_path / "set.tgz"):
        assert read_one(path) == (ERT, 3, "")


@pytest.mark.parametrize(("name", "words"), [("code.zip", "damaged"), ("b.7z", "no tar or zip")])
def test_an_archive_that_cannot_be_opened_is_reported(tmp_path, name, words):
    ert, runs, problems = read_one(write(tmp_path / "set", coco_files() | {name: b"7z"}))
    assert (ert, runs) == (ERT, 3) and name in problems and words in problems


def test_a_batch_that_breaks_off_is_not_taken_in_part(tmp_path):
    broken = gzip.decompress(tgz(SECOND)).replace(TDAT.encode(), TDAT.upper().encode())
    with pytest.raises(db.DynasError, match=r"b\.tar in it is damaged"):
        read(write(tmp_path / "set", FIRST | {"b.tar": broken}))


def test_archives_nest_only_so_deep(tmp_path):
    files = coco_files()
    for _ in range(5):
        files = {"in.zip": zipped(files)}
    with pytest.raises(db.DynasError, match="4 levels of archives"):
        read(write(tmp_path / "set", files))


def test_linked_folders_count_once_and_loops_end(tmp_path):
    path = write(tmp_path / "set" / "a", FIRST).parent
    write(tmp_path / "unrelated", coco_files(algorithm="other"))
    (path / "b").symlink_to(write(tmp_path / "elsewhere", SECOND))
    (path / "latest").symlink_to("a")
    (path / "a" / "up").symlink_to("../..")
    (tmp_path / "elsewhere" / "back").symlink_to(path)
    (path / "unmounted").symlink_to(tmp_path / "nowhere")
    ert, runs, problems = read_one(path)
    assert (ert, runs) == (ERT, 3)
    assert "latest: a copy" in problems and "unmounted: a link to" in problems


def test_a_link_that_leaves_an_archive_is_reported(tmp_path):
    path = write(tmp_path / "set" / "a", coco_files()).parent
    (path / "latest").symlink_to("a")
    (path / "b").symlink_to("../elsewhere")
    problems = "b: a link to ../elsewhere, which is not there; skipped"
    assert read_one(shutil.make_archive(tmp_path / "packed", "gztar", path)) == (ERT, 3, problems)


@pytest.mark.parametrize("encoding", ["utf-8", "cp850"])
def test_zip_names_without_the_utf_8_flag(tmp_path, encoding):
    name = "größe".encode(encoding)
    placeholder = "X" * len(name)
    files = {
        file.replace("data_f1", placeholder): data.replace(b"data_f1", "größe".encode())
        for file, data in coco_files().items()
    }
    write(tmp_path, {"set.zip": zipped(files).replace(placeholder.encode(), name)})
    assert read_one(tmp_path / "set.zip") == (ERT, 3, "")


@pytest.mark.parametrize("kind", [tarfile.GNUTYPE_LONGNAME, tarfile.XHDTYPE])
def test_a_tar_header_that_claims_gigabytes_is_refused(tmp_path, kind):
    header = tarfile.TarInfo("long")
    header.type, header.size = kind, 4 * 2**30
    with pytest.raises(db.DynasError, match="A header in the archive is past the limit"):
        read(write(tmp_path, {"set.tgz": gzip.compress(header.tobuf())}) / "set.tgz")


def many_sets(tmp_path, count):
    return [write(tmp_path, {f"s{i}.tgz": tgz(coco_files(RUNS * (i + 1)))}) / f"s{i}.tgz" for i in range(count)]


def start_adding(paths):
    return subprocess.Popen([sys.executable, "-m", "dynas_bounds", "add", *paths], stdout=subprocess.PIPE)


def test_a_killed_ingest_leaves_a_usable_store(tmp_path):
    paths = many_sets(tmp_path, 120)
    with start_adding(paths) as process:
        process.stdout.readline()
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert 0 < len(stored()) < len(paths)
    assert set(db.tables.ert(db.load()).filter(target=1e-8)["ert"]) == {ERT}
    db.add(paths)
    assert stored() == {f"s{i}": 3 * (i + 1) for i in range(len(paths))}


def test_two_commands_at_once_store_each_algorithm_once(tmp_path):
    paths = many_sets(tmp_path, 30)
    processes = [start_adding(paths), start_adding(paths[::-1])]
    output = b"".join(process.communicate()[0] for process in processes)
    assert [process.returncode for process in processes] == [0, 0]
    assert output.count(b"added") == output.count(b"unchanged") == len(stored()) == 30
