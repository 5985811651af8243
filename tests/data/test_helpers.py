import multiprocessing
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import dynas_bounds as db
from dynas_bounds.archive.readers import FEWEST_DATA_SETS, readers_for
from dynas_bounds.data import helpers as module
from tests.samples import RUNS, coco_files, write


@pytest.fixture
def readers(monkeypatch):
    """With one further process, which has started."""
    monkeypatch.setattr(module, "cores", lambda: 2)
    with readers_for(FEWEST_DATA_SETS) as started:
        assert started.idle.acquire(timeout=60)
        started.idle.release()
        yield started


def files_in(home):
    return {path.name: path.read_bytes() for path in home.glob("algorithms/*")}


def add_all(paths, home):
    with pytest.raises(db.IngestError) as failure:
        db.add(paths, home=home)
    return failure.value.results


def test_other_processes_store_the_same_files_and_give_the_same_errors(tmp_path, request):
    paths = [write(tmp_path / f"set{number}", coco_files(RUNS * number)) for number in range(1, 5)]
    paths = [tmp_path / "nowhere", *paths]
    here = add_all(paths, tmp_path / "here")
    readers = request.getfixturevalue("readers")
    assert readers.run(os.getpid) != os.getpid()
    for order, home in ((paths, tmp_path / "error first"), (paths[::-1], tmp_path / "error last")):
        assert sorted(add_all(order, home), key=str) == sorted(here, key=str)
        assert files_in(home) == files_in(tmp_path / "here")


def test_a_process_leaves_ctrl_c_to_its_parent(readers):
    worker = readers.run(os.getpid)
    os.kill(worker, signal.SIGINT)
    time.sleep(0.1)
    assert readers.run(os.getpid) == worker


def test_a_process_that_has_grown_is_not_restarted(readers):
    def grow():
        sys.held = b"x" * 350_000_000
        time.sleep(1.1)  # loky looks once a second.

    worker = readers.run(os.getpid)
    readers.run(grow)
    assert readers.run(os.getpid) == worker


def test_reading_goes_on_when_a_process_is_killed(readers):
    psutil.Process(readers.run(os.getpid)).kill()
    assert [readers.run(os.getpid) for _ in range(2)] == [os.getpid()] * 2


def test_the_processes_end_with_the_block(monkeypatch):
    monkeypatch.setattr(module, "cores", lambda: 2)
    with readers_for(FEWEST_DATA_SETS) as readers:
        worker = readers.pool.submit(os.getpid).result()
    assert not psutil.pid_exists(worker)
    with readers_for(FEWEST_DATA_SETS - 1) as later:
        assert later.pool is None


def test_a_worker_of_a_pool_can_add_many_paths(tmp_path, home):
    paths = [write(tmp_path / f"set{number}", coco_files()) for number in range(FEWEST_DATA_SETS)]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert len(pool.apply(db.add, [paths], {"home": home})) == FEWEST_DATA_SETS


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="This system cannot pin a process to a core.")
def test_a_job_that_was_given_one_core_starts_no_process(monkeypatch):
    monkeypatch.delenv("PYTHON_CPU_COUNT", raising=False)
    script = f"""
import os
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from dynas_bounds.archive.readers import readers_for
with readers_for({FEWEST_DATA_SETS}) as readers:
    print(readers.pool)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "None\n"
