from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from dynas_bounds.data.errors import DynasError, UsageError
from dynas_bounds.data.store import STARTER_HOME, Store
from dynas_bounds.live import Executor, RecordExperiment, Restarts, record_solvers
from dynas_bounds.live.experiments.provenance import library_versions, machine
from dynas_bounds.live.starter import write_starter
from tests.live.helpers import process

SMALL = {"dims": 2, "functions": 1, "solvers": "BFGS", "instances": 3, "budget": 50}


def small_record(home, own=None, name=None, replace=False, **settings):
    experiment, executor = RecordExperiment(**SMALL | settings), Executor(home, workers=1)
    return record_solvers(experiment, executor, own_solvers=own, name=name, replace=replace)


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
    assert (stored.source, stored.settings["budgets"]) == ("live", {"2": 50})
    assert stored.settings["versions"] == library_versions()
    assert stored.settings["machines"] == [machine()]


def test_runs_in_other_cells_join_and_each_dimension_may_have_its_own_budget(home):
    for settings in ({}, {"dims": 3, "budget": 9}, {"functions": 2}, {}):
        small_record(home, **settings)
    stored = Store(home).get("BFGS", "live")
    assert (stored.data.dim.tolist(), stored.settings["budgets"]) == ([2] * 6 + [3] * 3, {"2": 50, "3": 9})


@pytest.mark.parametrize("other", [{"seed": 2}, {"budget": 60}, {"instances": 4}, {"first_instance": 7}])
def test_other_settings_displace_stored_runs_only_when_told_to(home, other):
    small_record(home, functions=[1, 2])
    before = {file: file.read_bytes() for file in home.rglob("*.parquet")}
    with pytest.raises(DynasError, match=f"differ in: {next(iter(other))}.*--replace"):
        small_record(home, **other)
    assert {file: file.read_bytes() for file in home.rglob("*.parquet")} == before
    small_record(home, name="second try", **other)
    assert set(Store(home).get("BFGS", "live").data.function) == {1, 2}
    small_record(home, replace=True, **other)
    assert np.array_equal(Store(home).get("BFGS", "live").data.hits, Store(home).get("second try", "live").data.hits)


def test_several_commands_at_once_lose_no_cell(home, tmp_path):
    """Each waits after it has read the stored runs, so that without a lock all would read before any writes."""
    code = (
        "import time; from dynas_bounds.data.store import Store; get = Store.get;"
        "Store.get = lambda *given: (get(*given), time.sleep(0.5))[0]; from dynas_bounds.cli import main; main()"
    )
    command = [
        "-c",
        code,
        *["live", "record", "--dim", "2", "--solver", "BFGS", "--budget", "9", "--workers", "1", "--functions"],
    ]
    with process(*command, 1) as one, process(*command, 2) as two, process(*command, 3) as three:
        assert [each.wait(120) for each in (one, two, three)] == [0, 0, 0]
    assert Store(home).get("BFGS", "live").data.function.tolist() == [1] * 15 + [2] * 15 + [3] * 15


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
    (sphere,) = (bench for bench in experiment.benches() if (bench.function, bench.dim) == (1, 2))
    for name, solver in experiment.named_solvers().items():
        stored = Store(STARTER_HOME).get(name, "starter")
        assert len(stored.data) == 24 * 4 * 15
        assert [stored.settings[key] for key in ("portfolio", "seed")] == [experiment.portfolio, experiment.seed]
        assert set(stored.data.instance) == set(experiment.first_instances(experiment.instances))
        assert {bench.dim: bench.budget for bench in experiment.benches()} == {
            dim: stored.data.in_dim(dim).length.max() for dim in experiment.dims
        }
        if stored.settings["versions"] | {"dynas-bounds": ""} == library_versions() | {"dynas-bounds": ""}:
            # Only the first targets of the sphere, before another processor's rounding could tell.
            again = sphere.run(Restarts(solver), range(1, 4))
            assert np.array_equal(again.hits[:, :11], stored.data.hits[:3, :11])
