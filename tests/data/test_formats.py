"""Stores of each format, and the step from one to the next. The files in tests/stores must stay as they are."""

import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

import dynas_bounds as db
from dynas_bounds.data.store import Store
from dynas_bounds.live.show import stored_results
from tests.samples import evaluations

STORES = Path(__file__).parents[1] / "stores"

KILLED_AT = """
import itertools, os, signal, sys
import dynas_bounds as db

calls = itertools.count()

def or_die(real):
    return lambda *given: os.kill(os.getpid(), signal.SIGKILL) if next(calls) == int(sys.argv[1]) else real(*given)

os.replace = or_die(os.replace)
db.add(sys.argv[2], home=sys.argv[3], suite="parts")
"""


def old_erts(home):
    return db.tables.ert(db.load(home, source=["own", "live"]))


def test_a_store_of_format_2_opens_whole():
    home = STORES / "format-2"

    def final(suite):
        study = db.load(home, suite=suite, source=["own", "live"], target=1e-8)
        rows = db.tables.ert(study).filter(target=1e-8).select("algorithm", "function", "ert").rows()
        return [(algorithm, study.suite.label(function), ert) for algorithm, function, ert in rows]

    assert Store(home).suites() == ["bbob", "bbob-noisy", "Parts"]
    assert final(None) == [("runs", "f1", 500)] and final("bbob-noisy") == [("runs", "f101", 500)]
    assert final("parts") == [("solver", "wing", 6), ("values", "wing", 25), ("values", "lift", 8)]
    assert Store(home).entries()[0].timed_runs(2).timed.precisions_at(300).tolist() == [1e-9, 0.3, 9]
    assert "except on lift" in db.load(home, suite="parts").precision
    assert Store(home, "parts").problems().maximised == {"lift"}
    assert stored_results("compare", home=home, suite="parts")["ert_static"].to_list() == [6]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_kill_at_any_step_of_the_first_write_loses_nothing(tmp_path):
    evaluations().write_csv(tmp_path / "runs.csv")
    db.add(tmp_path / "runs.csv", suite="parts")
    for step in count():
        home = shutil.copytree(STORES / "format-1", tmp_path / str(step))
        code = subprocess.run([sys.executable, "-c", KILLED_AT, str(step), tmp_path / "runs.csv", home]).returncode
        assert_frame_equal(old_erts(home), old_erts(STORES / "format-1"))
        assert "damaged" not in db.list_algorithms(home)["data"]
        db.add(tmp_path / "runs.csv", home=home, suite="parts")
        assert_frame_equal(*(db.tables.runs(db.load(each, suite="parts")) for each in (home, None)))
        if code == 0:
            break
        assert code == -signal.SIGKILL
    assert step == 4  # The format, the problems, and two algorithms.


def test_reading_a_store_of_format_1_writes_nothing(tmp_path, run):
    home = shutil.copytree(STORES / "format-1", tmp_path / "old")
    before = {path: path.stat().st_mtime_ns for path in (home, *home.rglob("*"))}
    for path in before:
        path.chmod(0o555)
    commands = [
        ["list"],
        ["table", "runs"],
        ["live", "show", "record"],
        ["report", "--min-runs", 3, "--out", tmp_path / "a.html"],
    ]
    codes = [run(*command, "--home", home).code for command in commands]
    for path in before:
        path.chmod(0o755)
    assert codes == [0] * 4 and before == {path: path.stat().st_mtime_ns for path in (home, *home.rglob("*"))}


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"PAR1")])
def test_ids_are_never_given_out_again_when_their_names_are_lost(home, run, harm):
    db.add(evaluations(), suite="parts")
    harm(next(home.rglob("problems.parquet")))
    with pytest.raises(db.DynasError, match=r"problems\.parquet"):
        db.add(evaluations(problems=["fin"]), suite="parts")
    assert "problems.parquet" in run("table", "bounds").err and len(db.list_algorithms()) == 2
    db.remove("*")
    db.add(evaluations(problems=["fin"]), suite="parts")
    assert db.load().suite.functions == {1: "fin"}
