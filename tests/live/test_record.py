import importlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.store import STARTER_HOME, Store
from dynas_bounds.live.executor import Executor
from dynas_bounds.live.provenance import NamedSolver, library_versions
from dynas_bounds.live.record import Alone, RecordExperiment, record_solvers
from dynas_bounds.live.starter import write_starter

SMALL = {"dims": 2, "functions": 1, "solvers": "BFGS", "instances": 3, "budget": 50}


def small_record(home, own=None, warn=print, **settings):
    return record_solvers(RecordExperiment(**SMALL | settings), Executor(home, workers=1), own_solvers=own, warn=warn)


@dataclass
class Sampler:
    radius: float

    def __call__(self, objective, start, rng):
        objective.many(rng.uniform(-self.radius, self.radius, (10, objective.dim)))


def test_records_go_into_the_store_with_their_settings(home):
    runs = small_record(home, functions=[1, 24])["BFGS"]
    stored = Store(home).get("BFGS", "live")
    assert np.array_equal(stored.data.hits, runs.hits)
    assert (runs.instance.tolist(), runs.length[3:].tolist()) == ([1, 2, 3] * 2, [100] * 3)
    assert (stored.source, stored.settings["budget"]) == ("live", 50)
    assert stored.settings["versions"] == library_versions()


def test_other_cells_are_kept_only_under_the_same_settings(home):
    warnings = []
    for settings in ({}, {"dims": 3}, {}):
        small_record(home, warn=warnings.append, **settings)
    assert (Store(home).get("BFGS", "live").data.dim.tolist(), warnings) == ([2, 2, 2, 3, 3, 3], [])
    small_record(home, warn=warnings.append, seed=2)
    assert Store(home).get("BFGS", "live").data.dim.tolist() == [2, 2, 2]
    assert "6 stored runs had another seed" in warnings[0]


def test_a_changed_own_solver_is_run_again(home):
    near, far = (small_record(home, {"mine": Sampler(radius)})["mine"] for radius in (3, 500))
    assert near.hits.astype(bool).sum() > far.hits.astype(bool).sum()


def test_editing_a_solvers_file_changes_its_fingerprint(tmp_path, monkeypatch):
    file = tmp_path / "edited_solver.py"
    file.write_text("def solver(objective, start, rng): objective(start.x)")
    monkeypatch.syspath_prepend(tmp_path)
    solver = importlib.import_module("edited_solver").solver
    before = NamedSolver.of("mine", solver)
    assert NamedSolver.of("mine", solver) == before
    file.write_text("def solver(objective, start, rng): objective(-start.x)")
    assert NamedSolver.of("mine", solver) != before


@pytest.mark.parametrize(("own", "message"), [({"bfgs": Sampler(1)}, "another name"), ({"mine": Sampler}, "instance")])
def test_unusable_own_solvers_are_refused(home, own, message):
    with pytest.raises(UsageError, match=message):
        small_record(home, own)


def test_the_starter_folder_holds_just_the_latest_experiment(home, tmp_path):
    for solver in ("DE", "BFGS"):
        write_starter(RecordExperiment(**SMALL | {"solvers": solver}), Executor(home, workers=1), tmp_path / "new")
    assert [(e.name, e.summary.source) for e in Store(tmp_path / "new").entries()] == [("BFGS", "starter")]


def test_the_shipped_starter_data_is_small_and_is_what_its_experiment_file_gives():
    assert sum(file.stat().st_size for file in STARTER_HOME.rglob("*")) < 3e6
    experiment = RecordExperiment.load(Path(__file__).parents[2] / "live" / "record.toml")
    for solver in experiment.named_solvers():
        stored = Store(STARTER_HOME).get(solver.name, "starter")
        assert len(stored.data) == 24 * 4 * 15
        assert {**stored.settings, "versions": None} == {**experiment.settings_of(solver), "versions": None}
        if stored.settings["versions"] == library_versions():
            # Only the first targets of the sphere, before another processor's rounding could tell.
            again = experiment.cell(1, 2).run(Alone(solver), range(1, 4))
            assert np.array_equal(again.hits[:, :11], stored.data.hits[:3, :11])
