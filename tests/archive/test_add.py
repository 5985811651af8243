import gzip
import io
import signal
import subprocess
import sys
import tarfile
import zipfile

import pytest

import dynas_bounds as db
from dynas_bounds.archive import limits
from dynas_bounds.archive.ingest import read
from dynas_bounds.archive.logs import COCO, Logs
from tests.fuzz import zipped
from tests.samples import DAT, ERT, INFO, RUNS, coco_files, read_one, tgz, write


def stored():
    return dict(db.list_algorithms().select("algorithm", "runs").rows())


def test_different_algids_on_one_cell_are_one_algorithm_each(tmp_path):
    db.add(
        write(
            tmp_path / "set",
            coco_files(algorithm="A", folder="a/") | coco_files(algorithm="B,1", folder="b/"),
        )
    )
    assert stored() == {"A": 3, "B,1": 3}


def test_different_algids_on_different_cells_are_one_algorithm(tmp_path):
    files = coco_files(algorithm="A", folder="a/") | coco_files(algorithm="B", folder="b/", function=2)
    db.add(write(tmp_path / "set", files))
    assert stored() == {"set": 6}


def test_batches_are_pooled_and_the_output_says_so(tmp_path, run):
    result = run("add", write(tmp_path / "set", coco_files(folder="a/") | coco_files(folder="b/")))
    assert result.out == "added set: 6 runs in 1 cell, pooled from 2 folders\n"


def test_two_full_experiments_need_merge_or_split(tmp_path, run):
    files = coco_files(RUNS * 5, folder="x/one/") | coco_files(RUNS * 5, folder="x/two/batch1/")
    path = write(tmp_path / "set", files | coco_files(folder="x/two/batch2/"))
    refused = run("add", path)
    assert (refused.code, stored()) == (1, {})
    assert "--merge" in refused.err and "--split" in refused.err
    run("add", path, "--merge")
    run("add", path, "--split")
    assert stored() == {"set": 33, "one": 15, "two": 18}


def test_two_algorithms_never_share_a_name(tmp_path):
    files = coco_files(algorithm="set", folder="a/") | coco_files(algorithm="", folder="b/")
    with pytest.raises(db.DynasError, match="would get the same name"):
        db.add(write(tmp_path / "set", files))
    assert stored() == {}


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
    logs = Logs(COCO)
    logs.add("a.dat", b"1 1 1\n2 9 9\n" * 50_000)
    assert logs.finish()[1].tolist() == [2]
    assert sum(len(run) for run, _, _ in logs._kept) == 2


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
