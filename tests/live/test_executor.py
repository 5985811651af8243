import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest

from dynas_bounds.data.errors import DynasError, UsageError
from dynas_bounds.live import executor
from dynas_bounds.live.executor import Executor
from dynas_bounds.live.switching.settings import SwitchExperiment
from dynas_bounds.live.switching.study import switch

SETTINGS = {
    "dims": 2,
    "functions": [3, 10],
    "solvers": ["BFGS", "CMA-ES", "DE", "MLSL", "PSO"],
    "triggers": ["target", "stall"],
    "instances": 3,
    "budget": 500,
    "effort": 10_000,
    "max_runs": 5,
}
EXPERIMENT = SwitchExperiment(**SETTINGS)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    table = switch(EXPERIMENT, Executor(tmp_path_factory.mktemp("one-worker"), workers=1))
    assert table["split"].is_not_null().any()
    return table


def checkpoints(home):
    return {file: file.stat().st_mtime_ns for file in home.glob("live/checkpoints/*.parquet")}


def wait_for(condition):
    for _ in range(12_000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("gave up waiting")


@contextlib.contextmanager
def process(*arguments):
    """A Python process that is killed afterwards, with its children."""
    started = subprocess.Popen([sys.executable, *map(str, arguments)], start_new_session=True)
    try:
        yield
    finally:
        os.killpg(started.pid, signal.SIGKILL)
        started.wait()


def test_two_workers_give_the_same(home, expected):
    assert switch(EXPERIMENT, Executor(home, workers=2)).equals(expected)


@pytest.mark.skipif(os.name != "posix", reason="kills a process group")
def test_a_killed_run_resumes_to_the_same(home, tmp_path, expected):
    file = tmp_path / "experiment.toml"
    file.write_text("\n".join(f"{name} = {json.dumps(value)}" for name, value in SETTINGS.items()))
    with process("-c", "from dynas_bounds.cli import main; main()", "live", "switch", file, "--workers", 1):
        wait_for(lambda: len(checkpoints(home)) >= 3)
    survivors = checkpoints(home)
    assert switch(EXPERIMENT, Executor(home, workers=1)).equals(expected)
    assert survivors.items() < checkpoints(home).items()


@pytest.mark.skipif(os.name != "posix", reason="kills a process group")
def test_a_dask_cluster_gives_the_same(home, tmp_path, expected):
    from distributed import Client

    file = tmp_path / "scheduler.json"
    local = [
        "--host",
        "127.0.0.1",
        "--dashboard-address",
        "127.0.0.1:0",
        "--no-dashboard",
        "--scheduler-file",
        file,
    ]
    worker = ["-m", "dask", "worker", *local, "--nthreads", 2, "--no-nanny", "--local-directory", tmp_path]
    with process("-m", "dask", "scheduler", *local, "--port", 0), process(*worker), process(*worker):
        wait_for(file.exists)
        with Client(scheduler_file=str(file), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            table = switch(EXPERIMENT, Executor(home, scheduler=client.scheduler.address))
            executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert table.equals(expected)
    assert len(executed) == 2
    assert min(executed.values()) > 0


def test_a_damaged_checkpoint_is_run_again(home, expected):
    switch(EXPERIMENT, Executor(home, workers=1))
    next(iter(checkpoints(home))).write_bytes(b"PAR1")
    assert switch(EXPERIMENT, Executor(home, workers=1)).equals(expected)


def test_a_scheduler_that_does_not_answer_is_named(home, monkeypatch):
    monkeypatch.setattr(executor, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(DynasError, match=f"Cannot use the Dask scheduler at {address}"):
            switch(EXPERIMENT, Executor(home, scheduler=address))


@pytest.mark.parametrize("options", [{"workers": 0}, {"workers": 2, "scheduler": "tcp://127.0.0.1:1"}])
def test_senseless_workers_are_refused(options):
    with pytest.raises(UsageError, match="workers"):
        Executor(**options)
