import hashlib
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial

import pytest

import dynas_bounds as db
from dynas_bounds.archive import catalogue, download, limits
from dynas_bounds.archive import fetch as fetching
from tests.samples import RUNS, coco_files, tgz, write
from tests.server import CATALOGUE, Archive, catalogue_of

A, B = "2009/A.tgz", "2015-CEC/B b.tgz"
FILES = {
    A: tgz(coco_files()),
    B: tgz(coco_files(algorithm="X", folder="x/") | coco_files(algorithm="Y", folder="y/")),
}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(fetching, "Client", partial(download.Client, backoff=0.01))
    with Archive() as archive:
        archive.publish(FILES)
        yield archive


def stored():
    return db.list_algorithms().select("algorithm", "year", "runs").rows()


BOTH = [("A", 2009, 3), ("B b", 2015, 6)]


def test_fetch_says_the_size_first_and_then_takes_only_what_is_new(server, run, home):
    assert run("fetch", "--url", server.url).err.startswith("To fetch: 2 data sets, 0.0 MB")
    assert stored() == BOTH
    assert not list((home / "downloads").iterdir())
    server.publish({A: tgz(coco_files(RUNS * 3)), "incomplete/2016/B b.tgz": FILES[B], "2020/C.tgz": FILES[A]})
    server.requests.clear()
    outcomes = {each.name: each.outcome for result in db.fetch(url=server.url) for each in result.algorithms}
    assert outcomes == {"A": "replaced", "B b": "moved", "C": "added"}
    assert {path for path, _ in server.requests} == {CATALOGUE, A, "2020/C.tgz"}
    assert stored() == [("A", 2009, 9), ("B b", 2016, 6), ("C", 2020, 3)]
    assert db.fetch(url=server.url) == []


def test_a_renamed_entry_moves_with_all_its_rows(server, home):
    db.fetch(url=server.url)
    server.publish({"2009/Z.tgz": FILES[A], B: FILES[B]})
    db.fetch(url=server.url)
    assert stored() == [BOTH[1], ("Z", 2009, 3)]
    assert len(list(home.glob("algorithms-timed/*"))) == 2
    assert db.tables.versus(db.load(focus="Z", min_runs=1), against="B b")["ranked_by"].to_list() == ["tdat"]


@pytest.mark.parametrize("faults", [[429], [503, 503], ["encoded"], ["cut", "whole"], ["cut", 503, "cut"]])
def test_passing_faults_are_overcome(server, faults):
    server.faults |= {A: list(faults), CATALOGUE: [503, "cut"]}
    db.fetch(url=server.url)
    assert stored() == BOTH
    assert len(server.ranges(A)) == len(faults) + (faults[-1] not in ("encoded", "whole"))


@pytest.mark.parametrize("fault", ["cut", "stall"])
def test_a_broken_transfer_resumes_where_it_stopped(server, fault):
    server.faults[A] = [fault]
    db.fetch(url=server.url, timeout=1)
    assert server.ranges(A) == [0, len(FILES[A]) // 2]
    assert stored() == BOTH


@pytest.mark.parametrize(
    ("faults", "words", "tries"),
    [([404], "404", 1), ([503] * 9, "503", 4), ([429] * 9, "429", 4), (["cut"] * 9, "broke off", 4)],
)
def test_a_lasting_fault_fails_only_its_entry(server, run, faults, words, tries):
    server.faults[A] = list(faults)
    result = run("fetch", "--url", server.url)
    assert (result.code, stored(), len(server.ranges(A))) == (1, BOTH[1:], tries)
    assert "1 of 2 failed" in result.err and words in result.err


def test_a_wrong_hash_stores_nothing(server, home):
    server.files[A] = FILES[B]
    with pytest.raises(db.IngestError, match=hashlib.sha256(FILES[A]).hexdigest()):
        db.fetch(url=server.url)
    assert stored() == BOTH[1:]
    assert not list((home / "downloads").iterdir())


@pytest.mark.parametrize("spoil", [False, True])
def test_a_killed_fetch_resumes(server, home, spoil):
    server.faults[A] = ["stall"]
    with subprocess.Popen([sys.executable, "-m", "dynas_bounds", "fetch", "A", "--url", server.url]) as process:
        while not (parts := [part for part in home.glob("downloads/*") if part.stat().st_size]):
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    if spoil:
        parts[0].write_bytes(bytes(len(FILES[A]) // 2))
    db.fetch("A", url=server.url)
    assert server.ranges(A) == [0, len(FILES[A]) // 2] + [0] * spoil
    assert stored() == BOTH[:1]


@pytest.mark.parametrize(
    ("path", "fault", "resumed_at"),
    [(A, "silent", 0), (A, "busy", 0), (A, "stall", len(FILES[A]) // 2), (CATALOGUE, "silent", 0)],
)
def test_ctrl_c_does_not_wait_for_the_server_and_the_next_fetch_resumes(server, home, path, fault, resumed_at):
    server.faults[path] = [fault]
    command = [sys.executable, "-m", "dynas_bounds", "fetch", "A", "--url", server.url, "--timeout", "600"]
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job inherits deafness.
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=hear_ctrl_c) as process:
        while not server.ranges(path) or sum(part.stat().st_size for part in home.glob("downloads/*")) < resumed_at:
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(10) == 130  # The server keeps it waiting for 50 seconds or more.
        finally:
            process.kill()
        assert b"Traceback" not in process.stderr.read()
    db.fetch("A", url=server.url)
    assert (server.ranges(path), stored()) == ([0, resumed_at], BOTH[:1])


def test_an_abandoned_transfer_writes_nothing_more(server, tmp_path):
    server.faults[A] = ["busy"]
    client, part = download.Client(), tmp_path / "part"
    before = set(threading.enumerate())
    server.retry_after = 1
    with ThreadPoolExecutor(1) as pool:
        transfer = pool.submit(client.download, f"{server.url}/{A}", part, "", print)
        while not server.ranges(A):
            time.sleep(0.01)
        client.stop.set()
        assert isinstance(transfer.exception(), CancelledError)
    part.write_bytes(b"the next fetch's")
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert (len(server.ranges(A)), part.read_bytes()) == (2, b"the next fetch's")


@pytest.mark.parametrize("timeout", ["nan", "inf", "0", "-1", "1e9"])
def test_the_timeout_has_limits(server, run, timeout):
    result = run("fetch", "--url", server.url, "--timeout", timeout)
    assert result.code == 2 and "at most 3600 seconds" in result.err
    with pytest.raises(db.UsageError, match="at most 3600 seconds"):
        db.list_catalogue(url=server.url, timeout=float(timeout))


def test_brackets_in_a_pattern_are_text(server):
    server.publish({"2009/DE[1].tgz": FILES[A], "2009/DE1.tgz": FILES[B]})
    assert db.list_catalogue("2009/DE[1]*", url=server.url)["algorithm"].to_list() == ["DE[1]"]


def test_the_second_default_stands_in_for_the_first(server, monkeypatch):
    with Archive() as first:
        monkeypatch.setattr(fetching, "DEFAULT_URLS", (first.url, server.url))
        db.fetch("A")
        first.files[CATALOGUE] = server.files[CATALOGUE]
        db.fetch()
    assert stored() == BOTH


def test_patterns_years_and_list(server, run):
    assert db.list_catalogue("2015*", url=server.url)["algorithm"].to_list() == ["B b"]
    assert db.list_catalogue(url=server.url, until_year=2014)["algorithm"].to_list() == ["A"]
    assert "new" in run("fetch", "--list", "--url", server.url).out
    assert stored() == []
    typo = run("fetch", "B c", "--url", server.url)
    assert typo.code == 2 and "Did you mean B b?" in typo.err


def test_a_local_cache_gives_what_it_holds(tmp_path, run):
    folder = write(tmp_path / "cache", {A: FILES[A], CATALOGUE: catalogue_of(FILES)})
    result = run("fetch", "--url", folder)
    assert (result.code, stored()) == (0, BOTH[:1])
    assert "1 not in this folder" in result.err
    assert run("fetch", "B b", "--url", folder).code == 1
    assert (folder / A).exists()


@pytest.mark.parametrize("path", ["../out.tgz", "/out.tgz", "2009/../../out.tgz", "C:\\out.tgz"])
def test_a_catalogue_path_never_leads_outside(server, path):
    server.publish({path: FILES[A], B: FILES[B]})
    with pytest.raises(db.IngestError, match="leads outside"):
        db.fetch(url=server.url)
    assert {asked for asked, _ in server.requests} == {CATALOGUE, B}


def test_fetch_never_overwrites_own_data(server, tmp_path):
    db.add(write(tmp_path / "A", coco_files(RUNS * 2)))
    with pytest.raises(db.IngestError, match="Your own data"):
        db.fetch(url=server.url)
    assert stored()[0] == ("A", None, 6)


def test_the_catalogue_is_read_and_never_run(tmp_path):
    items = catalogue.parse(b"[('_url_', 'x'), ('2010/A.tgz', 'aa'), ('2011/A.tgz', 'bb', 7)]", "it")
    assert [(item.name, item.year, item.size) for item in items] == [
        ("A", 2010, None),
        ("A (2011)", 2011, 7000),
    ]
    witness = tmp_path / "ran"
    for text in (f"[open({str(witness)!r}, 'w')]", "<html>", "[" * 5000, "[3]", ""):
        with pytest.raises(db.DynasError, match=r"no catalogue|not of the form"):
            catalogue.parse(text.encode(), "it")
    assert not witness.exists()


@pytest.mark.parametrize("limit", ["CATALOGUE", "DOWNLOAD"])
def test_oversized_answers_are_refused(server, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, limits.Limit(50, "bytes"))
    with pytest.raises(db.DynasError, match="past the limit"):
        db.fetch(url=server.url)
