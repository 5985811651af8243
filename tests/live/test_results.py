"""Results of different experiments live side by side."""

import io
import subprocess
import sys
import tarfile

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import dynas_bounds as db
from tests.live.helpers import sections

SMALL = "--dim 2 --solver BFGS --solver CMA-ES --instances 3 --budget 300 --workers 1"
SWITCH = f"live switch {SMALL} --effort 3000"


@pytest.fixture
def table(run):
    def call(command, *more):
        done = run(*command.split(), *more, "--format", "csv")
        assert done.code == 0, done.err
        return pl.read_csv(io.StringIO(done.out))

    return call


def test_no_command_erases_anothers_results_and_remove_takes_just_one(table, run, home):
    first = table(f"{SWITCH} --functions 10")
    (id,) = table("live show switch")["experiment"].unique()
    table(f"{SWITCH} --functions 10 --seed 2")
    table(f"{SWITCH} --functions 10 --a1 CMA-ES --a2 BFGS --split 1")
    table(f"live compare {SMALL} --quick --functions 10")
    assert_frame_equal(table(f"live show switch --experiment {id}").drop("experiment"), first)
    assert table("live show switch")["experiment"].value_counts()["count"].sort().to_list() == [1, 3, 3]
    origins = [part for part in sections(home, 2)["real-switches"].parts if str(part).startswith("Experiment")]
    assert len(set(origins)) == 3

    assert run("remove", id).out == f"removed {id}\n"
    assert len(table("live show switch")) == 4
    assert len(table("live show compare")) == 1
    assert run("live", "show", "switch", "--experiment", id).code == 2


def test_the_same_settings_join_across_functions_triggers_and_dimensions(table):
    for more in ("--functions 5 --trigger stall", "--functions 1 --trigger stall", "--functions 5 --dim 3"):
        table(f"{SWITCH} {more}")
    shown = table("live show switch")
    assert shown["experiment"].n_unique() == 1
    assert shown["dim", "function"].rows() == [(2, 1)] + [(2, 5)] * 3 + [(3, 5)] * 3
    assert len(table("live show switch --dim 3")) == 3


def test_a_found_switch_and_selector_become_algorithms_like_any_other(table, run):
    switched = table(f"{SWITCH} --functions 1,10 --trigger stall --record found")
    compared = table(f"live compare {SMALL} --quick --functions 1,10 --record chooser")
    erts = db.tables.ert(db.load(source="live")).filter(target=1e-8)
    assert erts.filter(algorithm="found")["ert"].to_list() == pytest.approx(switched["achieved"].to_list())
    assert erts.filter(algorithm="chooser")["ert"].to_list() == pytest.approx(compared["ert_selector"].to_list())
    assert db.tables.runs(db.load(source="live"))["instance"].min() == 1001
    refused = run(*f"{SWITCH} --functions 1 --trigger stall --seed 2 --record found".split())
    assert (refused.code, "--replace" in refused.err) == (1, True)

    shown = table("live show record")
    assert run("remove", shown.filter(algorithm="found")["experiment"][0]).code == 0
    assert db.list_algorithms()["algorithm"].to_list() == ["chooser"]


def test_an_empty_store_says_what_to_run(run):
    done = run("live", "show", "select")
    assert (done.code, "dynas-bounds live select" in done.err) == (0, True)


@pytest.fixture
def format_1(shared, tmp_path):
    with tarfile.open(shared / "stores" / "format-1.tgz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "format-1"


@pytest.mark.parametrize("kind", ["switch", "select", "compare"])
def test_a_store_of_format_1_shows_its_live_results_before_and_after_new_ones(format_1, shared, table, kind):
    expected = pl.read_csv(shared / "stores" / "format-1-tables" / f"{kind}.csv")
    ids = None
    for _ in range(2):
        shown = table(f"live show {kind} --home", format_1)
        stored = shown.filter(pl.col("experiment").is_in(ids := ids or shown["experiment"].to_list()))
        rows = stored.select(expected.columns).filter(pl.col("dim").is_in(expected["dim"].to_list()))
        assert_frame_equal(rows, expected, check_dtypes=False)
        table(f"{SWITCH} --functions 8 --home", format_1)
    assert set(table("live show record --home", format_1)["algorithm"]) == {"BFGS", "CMA-ES"}


def test_stored_results_are_shown_and_reported_without_the_live_extra(format_1, tmp_path):
    extra = ["scipy", "ioh", "modcma", "sklearn", "loky", "greenlet"]
    code = f"import sys; sys.modules.update(dict.fromkeys({extra})); from dynas_bounds.cli import main; main()"
    page = tmp_path / "page.html"
    for command in (["live", "show", "select"], ["report", "--dim", "2", "--dim", "3", "--out", page]):
        subprocess.run([sys.executable, "-c", code, *command, "--home", format_1], check=True)
    assert all(f'id="{id}"' in page.read_text() for id in ("real-switches", "selector", "achieved"))
