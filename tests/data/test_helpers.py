import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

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
        started.idle.put(started.idle.get(timeout=60))
        yield started


def files_in(home):
    return {path.relative_to(home): path.read_bytes() for path in home.glob("algorithms*/*")}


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


def test_an_error_comes_back_with_its_traceback_and_the_process_stays(readers):
    worker = readers.run(os.getpid)
    with pytest.raises(ValueError, match=r"(?s)invalid literal.*In a helper process"):
        readers.run(partial(int, "many"))
    assert readers.run(os.getpid) == worker != os.getpid()


def test_what_a_task_prints_is_not_taken_for_its_result(readers):
    assert readers.run(partial(os.write, 1, b"noise")) == 5
    assert readers.run(os.getpid) != os.getpid()


def test_large_tasks_and_results_arrive_whole(readers):
    data = bytes(range(256)) * 40_000
    assert readers.run(partial(bytes.upper, data)) == data.upper()
    assert readers.run(os.getpid) != os.getpid()


def test_any_kind_of_path_goes_to_another_process(tmp_path, home, readers):
    folder = write(tmp_path / "sets" / "mine", coco_files())
    (result,) = db.add(os.scandir(folder.parent), home=home)
    assert (result.origin, result.algorithms[0].name) == (str(folder), "mine")
    assert readers.run(os.getpid) != os.getpid()


def test_reading_goes_on_when_a_process_is_killed(readers):
    psutil.Process(readers.run(os.getpid)).kill()
    assert [readers.run(os.getpid) for _ in range(2)] == [os.getpid()] * 2


def test_the_processes_end_with_the_block_and_their_task_is_not_begun_again(monkeypatch):
    monkeypatch.setattr(module, "cores", lambda: 2)
    with ThreadPoolExecutor(1) as threads:
        with readers_for(FEWEST_DATA_SETS) as readers:
            readers.idle.put(readers.idle.get(timeout=60))
            worker = readers.run(os.getpid)
            sleeping = threads.submit(readers.run, partial(time.sleep, 20))
            while not readers.idle.empty():
                time.sleep(0.01)
        assert isinstance(sleeping.exception(), InterruptedError)
    assert not psutil.pid_exists(worker)


def test_few_data_sets_start_no_process():
    before = set(psutil.Process().children())
    with readers_for(FEWEST_DATA_SETS - 1):
        assert set(psutil.Process().children()) <= before


def parent(body):
    """A program with one helper, in a process group of its own."""
    script = f"""
import os, time
from dynas_bounds.data.helpers import helpers
with helpers("numpy") as others:
    {body}
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [sys.executable, "-c", script], env=os.environ | {"PYTHON_CPU_COUNT": "2"}, process_group=0, **pipes
    )


def test_a_process_ends_with_a_parent_that_is_killed():
    body = "others.idle.put(others.idle.get()); print(others.run(os.getpid), flush=True); time.sleep(60)"
    with parent(body) as program:
        worker = psutil.Process(int(program.stdout.readline()))
        program.kill()
    deadline = time.monotonic() + 30
    with suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.mark.parametrize("delay", [0.005, 0.02, 0.05])
def test_ctrl_c_while_a_process_starts_prints_nothing(delay):
    body = f"import signal; signal.signal(2, signal.SIG_IGN); time.sleep({delay}); os.killpg(0, 2); time.sleep(0.3)"
    with parent(body) as program:
        assert (program.communicate(), program.returncode) == (("", ""), 0)


def test_a_worker_of_a_pool_can_add_many_paths(tmp_path, home):
    paths = [write(tmp_path / f"set{number}", coco_files()) for number in range(FEWEST_DATA_SETS)]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert len(pool.apply(db.add, [paths], {"home": home})) == FEWEST_DATA_SETS


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="This system cannot pin a process to a core.")
def test_a_job_that_was_given_one_core_starts_no_process(monkeypatch):
    monkeypatch.delenv("PYTHON_CPU_COUNT", raising=False)
    script = f"""
import os, psutil
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from dynas_bounds.archive.readers import readers_for
with readers_for({FEWEST_DATA_SETS}):
    print(psutil.Process().children())
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
