import contextlib
import json
import os
import signal
import socket
import subprocess

import psutil
import pytest

from dynas_bounds.data.errors import DynasError, UsageError
from dynas_bounds.data.store import Store
from dynas_bounds.live.experiments import runner
from dynas_bounds.live.experiments.provenance import library_versions
from dynas_bounds.live.experiments.runner import Executor
from dynas_bounds.live.experiments.switch import SwitchExperiment, switch
from tests.live.helpers import process, wait_for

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
posix = pytest.mark.skipif(os.name != "posix", reason="kills a process group")


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    table = switch(EXPERIMENT, Executor(tmp_path_factory.mktemp("one-worker"), workers=1))
    assert table["static_split"].is_not_null().any()
    return table


def checkpoints(home):
    return {file: file.stat().st_mtime_ns for file in home.glob("live/checkpoints/*.parquet")}


def test_two_workers_give_the_same(home, expected):
    assert switch(EXPERIMENT, Executor(home, workers=2)).equals(expected)


@posix
def test_a_killed_run_resumes_to_the_same(home, tmp_path, expected):
    file = tmp_path / "experiment.toml"
    file.write_text("\n".join(f"{name} = {json.dumps(value)}" for name, value in SETTINGS.items()))
    with process("-c", "from dynas_bounds.cli import main; main()", "live", "switch", file, "--workers", 1):
        wait_for(lambda: len(checkpoints(home)) >= 3)
    survivors = checkpoints(home)
    assert switch(EXPERIMENT, Executor(home, workers=1)).equals(expected)
    assert survivors.items() < checkpoints(home).items()


class Cluster:
    def __init__(self, stack, folder):
        self.stack, self.folder, file = stack, folder, folder / "scheduler.json"
        self.local = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
        self.local += ["--scheduler-file", file]
        stack.enter_context(process("-m", "dask", "scheduler", *self.local, "--port", 0))
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self):
        options = ["--nthreads", 1, "--no-nanny", "--local-directory", self.folder]
        return self.stack.enter_context(process("-m", "dask", "worker", *self.local, *options, cwd=self.folder))


@pytest.fixture
def cluster(tmp_path):
    with contextlib.ExitStack() as stack:
        yield Cluster(stack, tmp_path)


@posix
def test_a_dask_cluster_gives_the_same(home, cluster, expected):
    cluster.add_worker()
    assert switch(EXPERIMENT, Executor(home, scheduler=cluster.address)).equals(expected)


GATED = """
import os, pathlib, time
from neighbour import FOLDER

def gated(objective, start, rng):
    pathlib.Path(FOLDER, f"{os.getpid()}.pid").touch()
    while not pathlib.Path(FOLDER, "open").exists():
        time.sleep(0.01)
    objective.many(rng.random((objective.remaining, objective.dim)))
"""


def record_gated(folder, *options):
    """The arguments of a `live record` whose solver notes its process, and waits until the file `open` exists."""
    (folder / "code").mkdir()
    (folder / "code" / "mine.py").write_text(GATED)
    (folder / "code" / "neighbour.py").write_text(f"FOLDER = {str(folder)!r}")
    small = ["--dim", 2, "--functions", "1-8", "--instances", 1, "--budget", 5]
    return ["-m", "dynas_bounds", "live", "record", "--solver", f"{folder}/code/mine.py:gated", *small, *options]


def busy(folder):
    return {int(file.stem) for file in folder.glob("*.pid")}


@posix
def test_a_late_dask_worker_gets_work_and_a_lost_one_loses_nothing(home, tmp_path, cluster):
    first = cluster.add_worker()
    with process(*record_gated(tmp_path, "--scheduler", cluster.address)) as command:
        wait_for(lambda: busy(tmp_path))
        late = cluster.add_worker()
        wait_for(lambda: len(busy(tmp_path)) == 2)
        first.kill()
        (tmp_path / "open").touch()
        assert command.wait(120) == 0
    assert busy(tmp_path) == {first.pid, late.pid}
    assert Store(home).get("gated", "live").data.function.tolist() == list(range(1, 9))


@posix
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGKILL"])
def test_no_worker_outlives_the_command(tmp_path, signal_name):
    def is_running(pid):
        return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE

    with process(*record_gated(tmp_path, "--workers", 2), stderr=subprocess.PIPE, text=True) as command:
        wait_for(lambda: len(busy(tmp_path)) == 2)
        command.send_signal(getattr(signal, signal_name))
        assert command.wait(60) != 0
        with contextlib.suppress(psutil.NoSuchProcess):
            wait_for(lambda: not any(map(is_running, busy(tmp_path))))
        assert signal_name == "SIGKILL" or "Traceback" not in command.stderr.read()


def test_a_worker_with_other_code_refuses_its_task():
    with pytest.raises(DynasError, match="Install the same on both"):
        runner.run_sent(b"", {**library_versions(), "numpy": "1.0"})


def test_a_damaged_checkpoint_is_run_again(home, expected):
    switch(EXPERIMENT, Executor(home, workers=1))
    next(iter(checkpoints(home))).write_bytes(b"PAR1")
    assert switch(EXPERIMENT, Executor(home, workers=1)).equals(expected)


def test_a_scheduler_that_does_not_answer_is_named(home, monkeypatch):
    monkeypatch.setattr(runner, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(DynasError, match=f"Cannot use the Dask scheduler at {address}"):
            switch(EXPERIMENT, Executor(home, scheduler=address))


@pytest.mark.parametrize("options", [{"workers": 0}, {"workers": 2, "scheduler": "tcp://127.0.0.1:1"}])
def test_senseless_workers_are_refused(options):
    with pytest.raises(UsageError, match="workers"):
        Executor(**options)
