from dataclasses import replace

import numpy as np
import pytest

import dynas_bounds as db
from dynas_bounds.data.ert import ert_curves
from dynas_bounds.data.store import Algorithm, Store
from tests.samples import random_runs

DATA = {
    "both": random_runs(0),
    "low": random_runs(1, dims=(2,)),
    "high": random_runs(2, dims=(5,)),
    "many": random_runs(3, count=200),
    "table": ert_curves(random_runs(4)),
}


@pytest.fixture(autouse=True)
def filled():
    Store().put_all([Algorithm(name=name, source="own", data=data) for name, data in DATA.items()])


@pytest.mark.parametrize("for_report", [False, True])
def test_a_study_holds_only_its_dimensions_and_reads_the_others_on_request(for_report):
    study, in_memory = db.load(dims=5, for_report=for_report), db.Study.of(DATA)
    assert {dim for each in study.algorithms for dim in each.data.dim.tolist()} == {5}
    assert study.stored_dims == [2, 5]
    for dims in ([2], [2, 5], [], [5]):
        for table in (db.tables.ert, db.tables.bounds, db.tables.robustness, db.tables.ranking):
            assert table(study.in_dims(dims)).equals(table(in_memory.in_dims(dims)))


def test_other_dimensions_are_not_taken_from_a_file_that_has_changed():
    study = db.load(dims=5)
    Store().put(Algorithm(name="table", source="own", data=ert_curves(random_runs(9))), replace=True)
    with pytest.raises(db.DynasError, match="table was replaced"):
        study.in_dims([2])


def test_files_whose_cells_carry_on_each_others_order_are_kept_apart(tmp_path):
    store, cells = Store(tmp_path / "apart"), [(function, dim) for function in (1, 2, 3) for dim in (2, 3, 5)]
    store.put_all([Algorithm(name=f"{f} {d}", source="own", data=random_runs(0, (f,), (d,))) for f, d in cells])
    found = {entry.name: (*entry.summary.data.function, *entry.summary.data.dim) for entry in store.entries()}
    assert found == {f"{f} {d}": (f, d) for f, d in cells}


@pytest.mark.parametrize("factor", [1, 10**9])
def test_held_runs_are_the_same_runs_and_are_let_go(factor):
    runs = replace(DATA["high"], hits=DATA["high"].hits * factor, length=DATA["high"].length * factor)
    study = db.Study.of({"a": runs})
    plain = db.tables.aocc(study, budget=10**14)
    with study.holding_runs(5) as held:
        assert np.array_equal(dict(held.each())["a"].hits, runs.sorted_by_cell().hits)
        assert db.tables.aocc(study, budget=10**14).equals(plain)
    with study.holding_runs(5) as again:
        assert again is not held
