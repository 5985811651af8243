"""A user's solver from a file or a module: it runs everywhere, is never served stale, and its errors are named."""

import importlib
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import dynas_bounds
from dynas_bounds.live import IMPROVED, Executor, RecordExperiment, record_solvers
from dynas_bounds.live.experiments.fingerprint import Fingerprint

SOURCE = """
from __future__ import annotations
import dataclasses, functools, re, typing
import numpy as np
import tuning
from dynas_bounds.live import IMPROVED, Switch

SHRINK = 0.9
WORDS = {"a", "b", "c"}
WEIGHTS, PATTERN = np.ones(3), re.compile("a+")

class Pair(typing.NamedTuple):
    x: object

@functools.cache
def growth():
    return 1.5

@dataclasses.dataclass
class Climber:
    step: float = 1.0

    @property
    def floor(self):
        return 1e-10

    def __call__(self, objective, start, rng):
        x, step = Pair(start.x).x, self.step * tuning.SCALE * len(WORDS) * WEIGHTS[0] * bool(PATTERN)
        value = objective(x)
        while step > self.floor:
            trial = x + step * rng.standard_normal(objective.dim)
            new = objective(trial)
            x, value, step = (trial, new, step * growth()) if new < value else (x, value, step * SHRINK)

climber = Climber()
both = Switch(climber, IMPROVED["BFGS"], "target", 1e-1)

def lazy(objective, start, rng):
    from tuning import SCALE
    objective(start.x * SCALE)

def fragile(objective, start, rng):
    if objective.dim == 3:
        raise ZeroDivisionError("no luck")
    climber(objective, start, rng)
"""
SMALL = "--dim 2 --functions 1,2 --instances 3 --format csv"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(SOURCE)
    (tmp_path / "tuning.py").write_text("SCALE = 0.3")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    yield tmp_path
    for name in ("mine", "tuning"):
        sys.modules.pop(name, None)


@pytest.fixture
def table(run):
    def call(command):
        done = run("live", *command.split())
        assert done.code == 0, done.err
        return pl.read_csv(done.out.encode())

    return call


def test_a_file_and_a_module_give_the_same_runs_here_and_on_workers(folder, table):
    tables = [
        table(f"record {SMALL} --budget 300 --solver {spec}:climber --workers {workers} --home {spec}{workers}")
        for spec, workers in [("mine.py", 1), ("mine.py", 2), ("mine", 2)]
    ]
    assert tables[0].row(0, named=True)["successes"] == 3
    assert tables[0].equals(tables[1]) and tables[0].equals(tables[2])


def test_every_experiment_takes_it_also_from_a_toml_file_in_another_folder(folder, table, monkeypatch):
    (folder / "both.toml").write_text('solvers = ["bfgs", "mine.py:climber"]')
    (folder / "elsewhere").mkdir()
    monkeypatch.chdir(folder / "elsewhere")
    given = f"../both.toml {SMALL} --workers 1"
    assert set(table(f"record {given} --budget 99")["algorithm"]) == {"BFGS", "climber"}
    switched = table(f"switch {given} --budget 99 --effort 999 --a1 ../mine.py:climber --a2 BFGS --split 1")
    assert switched["a1", "a2"].row(0) == ("climber", "BFGS")
    selected = table(f"select {given} --runs 2 --budget 50")
    assert (set(selected["portfolio"]), selected["fixed_plan"][0]) == ({"own"}, "BFGS")
    compared = table(f"compare {SMALL} --workers 1 --quick --solver PSO --solver ../mine.py:climber --functions 1")
    assert compared["vbs_static", "fixed_plan"].row(0) == ("climber", "climber")


def test_a_policy_is_recorded_like_a_solver_even_with_an_oracle(folder, table):
    erts = table(f"record {SMALL} --budget 300 --solver mine.py:both --solver mine.py:climber --workers 1")
    sphere = dict(erts.filter(function=1)["algorithm", "ert"].rows())
    assert sphere["both"] < sphere["climber"] / 2


def test_an_exception_names_its_place_and_the_other_tasks_finish(folder, run, home):
    done = run(*f"live record {SMALL} --dim 3 --budget 99 --seed 7 --solver mine.py:fragile --solver DE".split())
    assert done.code == 1
    assert "On f1 in 3-D, instance 1, seed 7: The solver fragile raised ZeroDivisionError: no luck" in done.err
    assert f"in fragile, line {SOURCE.splitlines().index('    if objective.dim == 3:') + 2}" in done.err
    assert len(list(home.glob("live/checkpoints/*"))) == 6
    assert dynas_bounds.list_algorithms()["algorithm", "runs"].rows() == [("DE", 12)]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("absent.py:x", "no file absent.py"),
        ("absent:x", "No module named 'absent'"),
        ("mine.py:climer", "Did you mean climber"),
        ("mine.py:Climber", "an instance"),
        ("mine.py:SHRINK", "must be a function"),
        ("broken.py:x", "Loading broken.py raised SyntaxError"),
    ],
)
def test_a_solver_that_cannot_be_loaded_is_named(folder, run, spec, message):
    (folder / "broken.py").write_text("def x(:")
    done = run("live", "record", "--solver", spec)
    assert done.code != 0
    assert message in done.err


def digest_in_a_new_process(spec):
    code = f"from dynas_bounds.live import RecordExperiment as E; print(E(solvers={spec!r}).named_solvers())"
    return subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout


def test_an_unchanged_solver_resumes_in_another_process_and_an_edited_neighbour_does_not(folder):
    specs = ["mine.py:climber", "mine:both", "mine.py:lazy"]
    before = digest_in_a_new_process(specs)
    assert digest_in_a_new_process(specs) == before
    (folder / "tuning.py").write_text("SCALE = 0.4")
    assert not set(digest_in_a_new_process(specs).split(b", ")) & set(before.split(b", "))


@pytest.mark.parametrize(
    "change",
    [
        "mine.SHRINK = 0.8",
        "mine.tuning.SCALE = 2",
        "mine.WEIGHTS[0] = 2",
        "mine.WORDS.add('d')",
        "mine.climber.step = 2",
        "mine.Climber.floor = property(lambda self: 1e-9)",
        "mine.growth.__wrapped__.__code__ = (lambda: 2.0).__code__",
    ],
)
def test_no_run_is_served_after_a_change_in_memory(folder, change):
    mine = importlib.import_module("mine")
    before = Fingerprint(mine.climber).digest
    assert Fingerprint(mine.climber).digest == before
    exec(change)
    assert Fingerprint(mine.climber).digest != before


def sample(objective, start, rng, radius):
    objective.many(rng.uniform(-radius, radius, (10, objective.dim)))


def test_a_partials_argument_and_a_modules_global_reach_the_workers(folder):
    def hits(solver):
        experiment = RecordExperiment(dims=2, functions=1, solvers="BFGS", instances=3, budget=50)
        return record_solvers(experiment, Executor(workers=2), own_solvers={"x": solver}, replace=True)["x"].hits

    assert not np.array_equal(hits(partial(sample, radius=3)), hits(partial(sample, radius=500)))
    mine = importlib.import_module("mine")
    before = hits(mine.climber)
    mine.tuning.SCALE = 0.01
    assert not np.array_equal(hits(mine.climber), before)


LAZY = """
lazy import absent
lazy from tuning import SCALE

def shrinking(objective, start, rng):
    objective(start.x * SCALE if objective.dim else absent.x)
"""


def test_a_lazy_import_counts_as_what_it_stands_for(folder):
    (folder / "mine.py").write_text(LAZY)
    mine = importlib.import_module("mine")
    before = Fingerprint(mine.shrinking).digest
    assert (mine.SCALE, Fingerprint(mine.shrinking).digest) == (0.3, before)
    assert before.encode() in digest_in_a_new_process(["mine:shrinking"])
    (folder / "tuning.py").write_text("SCALE = 0.4")
    assert before.encode() not in digest_in_a_new_process(["mine:shrinking"])


def test_a_solver_with_lazy_imports_runs_on_workers(folder, table):
    (folder / "mine.py").write_text(LAZY)
    (folder / "front.py").write_text("lazy from mine import shrinking")
    given = f"record {SMALL} --budget 9 --solver front.py:shrinking"
    assert table(f"{given} --workers 2 --home two").equals(table(f"{given} --workers 1 --home one"))


def test_state_that_cannot_be_read_is_never_reused():
    @dataclass
    class Solver:
        state: object

    assert Fingerprint(Solver(threading.Lock())).digest == Fingerprint(Solver(threading.Lock())).digest
    unreadable = Solver(x for x in "abc")
    assert Fingerprint(unreadable).digest != Fingerprint(unreadable).digest
    assert all(Fingerprint(solver).digest == Fingerprint(solver).digest for solver in IMPROVED.values())


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("solvers/pso.py", "uniform(-0.5, 0.5", "uniform(-0.1, 0.1"), ("experiments/bench.py", "[len(words), ", "[9, ")],
)
def test_no_run_is_served_after_an_edit_to_the_package(tmp_path, file, old, new):
    shutil.copytree(Path(dynas_bounds.__file__).parent, tmp_path / "dynas_bounds")

    def record():
        command = f"-B -m dynas_bounds live record {SMALL} --solver PSO --workers 1 --replace".split()
        return subprocess.run([sys.executable, *command], cwd=tmp_path, capture_output=True, check=True).stdout

    before, source = record(), tmp_path / "dynas_bounds" / "live" / file
    source.write_text(source.read_text().replace(old, new))
    assert record() != before


@pytest.mark.parametrize("out", ["mine.py", "settings.toml"])
def test_no_command_writes_over_its_solver_or_its_experiment(folder, run, out):
    (folder / "settings.toml").write_text("solvers = 'mine.py:climber'")
    done = run("live", "record", "settings.toml", "--format", "csv", "--out", out)
    assert (done.code, "climber" in (folder / out).read_text()) == (2, True)
