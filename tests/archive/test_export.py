import errno
import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import dynas_bounds as db
from dynas_bounds.archive.ingest import read
from dynas_bounds.data.ert import ert_curves
from dynas_bounds.data.store import STARTER_HOME, Algorithm, Store
from tests.samples import fill, random_runs, write

both_formats = pytest.mark.parametrize("format", ["coco", "ioh"])
ODD_NAME = "Bob's \"(μ,λ)\" indicator, funcId = 7, DIM = '3' \\IOH\\ 50% [nan] ../x.dat"


def awkward_runs():
    """Instances repeat or are unknown; runs hit nothing, hit everything at once, or go on after their last hit."""
    runs = random_runs(1, functions=(1, 4, 23), dims=(2, 5))
    runs = replace(runs, instance=np.arange(len(runs)) % 5 + 1)
    runs.instance[15:30] = 0
    runs.hits[:2] = runs.hits[30:45] = 0
    runs.length[1] = 1
    runs.hits[2:4], runs.length[2:4] = 1, 1
    runs.length[4:8] += 10**10
    return runs


@pytest.fixture
def runs(home):
    runs = awkward_runs()
    Store(home).put(Algorithm(name=ODD_NAME, source="own", data=runs))
    return runs.sorted_by_cell()


def assert_read_back(folder, runs):
    (algorithm,) = read(folder)
    assert list(algorithm.problems) == []
    np.testing.assert_equal(vars(algorithm.data.sorted_by_cell()), vars(runs.sorted_by_cell()))


@both_formats
def test_add_gets_the_same_runs_back(runs, run, tmp_path, format):
    result = run("export", ODD_NAME, "--format", format, "--out", tmp_path / "copy")
    assert result.out == f"exported {ODD_NAME} (own): 90 runs to {tmp_path / 'copy'}\n"
    assert_read_back(tmp_path / "copy", runs)
    db.add(tmp_path / "copy")
    first, second = db.tables.ert(db.load()).partition_by("algorithm", include_key=False)
    assert first.equals(second)


@both_formats
def test_the_starter_data_comes_back_on_all_24_functions(tmp_path, format):
    assert db.export("cma-es", tmp_path / "copy", format=format).source == "starter"
    assert_read_back(tmp_path / "copy", Store(STARTER_HOME).get("CMA-ES", "live").data)


@both_formats
def test_real_data_comes_back(shared, tmp_path, format):
    db.add(shared / "experiments" / "BFGS-2009.tgz")
    db.export("BFGS-2009", tmp_path / "copy", format=format)
    assert_read_back(tmp_path / "copy", Store().get("BFGS-2009").data)


@both_formats
def test_runs_of_no_evaluations_are_left_out_and_told(home, run, tmp_path, format):
    runs = random_runs(0)
    runs.hits[3], runs.length[3] = 0, 0
    Store(home).put(Algorithm(name="a", source="own", data=runs))
    assert "Left out 1 run" in run("export", "a", "--format", format, "--out", tmp_path / "copy").err
    np.testing.assert_equal(read(tmp_path / "copy")[0].curves().ert, ert_curves(runs).ert)


def test_no_position_or_function_value_is_made_up(runs, tmp_path):
    db.export(ODD_NAME, tmp_path / "coco", format="coco")
    lines = (tmp_path / "coco/data_f1/bbobexp_f1_DIM2.dat").read_text().splitlines()
    assert {tuple(line.split()[3:]) for line in lines if line[0] != "%"} == {("nan", "nan")}
    db.export(ODD_NAME, tmp_path / "ioh", format="ioh")
    index = json.loads((tmp_path / "ioh/IOHprofiler_f1_Sphere.json").read_text())
    assert [run["best"]["x"] for run in index["scenarios"][0]["runs"]] == [[]] * 15


def test_a_name_in_two_sources_needs_its_source(home, run, tmp_path):
    data = {"archive": random_runs(1), "live": random_runs(2), "starter": Store(STARTER_HOME).get("DE", "live").data}
    Store(home).put_all([Algorithm(name="DE", source=source, data=data[source]) for source in ("archive", "live")])
    result = run("export", "DE", "--format", "ioh", "--out", tmp_path / "copy")
    assert result.code == 2 and "archive and live. Say which with --source" in result.err
    for source, runs in data.items():
        assert run("export", "DE", "--format", "ioh", "--out", tmp_path / source, "--source", source).code == 0
        assert_read_back(tmp_path / source, runs)


@pytest.mark.parametrize(
    ("name", "out", "format", "words"),
    [
        ("a", "full", "coco", "nothing is overwritten"),
        ("a", "new/../full", "coco", "nothing is overwritten"),
        ("a", "full/file", "ioh", "nothing is overwritten"),
        ("a", "full/file/new", "ioh", "is no folder"),
        ("a", "store/algorithms/new", "coco", "belongs to the store"),
        ("a", "new", "csv", "no format"),
        ("tabel", "new", "coco", "Did you mean table"),
        ("*", "new", "coco", "Give one algorithm"),
        ("table", "new", "coco", "has no runs"),
    ],
)
def test_a_refusal_changes_nothing(home, tmp_path, name, out, format, words):
    Store(fill(home, "a")).put(Algorithm(name="table", source="own", data=ert_curves(random_runs(0))))
    before = set(write(tmp_path, {"full/file": b"mine"}).rglob("*"))
    with pytest.raises(db.DynasError, match=words):
        db.export(name, tmp_path / out, format=format)
    assert set(tmp_path.rglob("*")) == before


def test_a_full_disk_leaves_no_half_export(runs, tmp_path, monkeypatch):
    write_bytes = Path.write_bytes

    def until_full(path, data):
        if "f23" in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")
        write_bytes(path, data)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "write_bytes", until_full)
        db.export(ODD_NAME, tmp_path / "copy", format="coco")
    assert list((tmp_path / "copy").iterdir()) == []
    assert db.export(ODD_NAME, tmp_path / "copy", format="coco").runs == 90


@both_formats
def test_iohinspector_finds_every_hit_and_length(runs, tmp_path, format):
    import iohinspector

    db.export(ODD_NAME, tmp_path / "copy", format=format)
    manager = iohinspector.DataManager()
    manager.add_folder(str(tmp_path / "copy"))
    listed, rows = manager.overview.sort("dimension", "function_id", "run_id"), manager.load()
    assert listed["evals"].to_list() == runs.length.tolist()
    for column, target in enumerate(db.TARGETS):
        hits = rows.filter(pl.col("raw_y") <= target).group_by("data_id").agg(pl.col("evaluations").min())
        found = listed.join(hits, "data_id", "left", maintain_order="left")["evaluations"].fill_null(0)
        assert found.to_list() == runs.hits[:, column].tolist()
    if format == "ioh":
        assert (listed["instance"].to_list(), listed["algorithm_name"][0]) == (runs.instance.tolist(), ODD_NAME)


def test_iohinspector_gives_our_erts_where_failed_runs_share_a_budget(home, tmp_path):
    """It charges every failed run one budget, so only there can its ERT equal COCO's."""
    import iohinspector

    runs = random_runs(3, functions=[8], dims=[5])
    runs.length[:] = budget = runs.length.max()
    Store(home).put(Algorithm(name="a", source="own", data=runs))
    db.export("a", tmp_path / "copy", format="ioh")
    manager = iohinspector.DataManager()
    manager.add_folder(str(tmp_path / "copy"))
    data = manager.load(include_meta_data=True)
    # Its 50 steps from 63.1 to 1e-8 are our grid, less the first target.
    table = iohinspector.metrics.aggregate_running_time(data, f_min=1e-8, f_max=db.TARGETS[1], eval_max=budget)
    assert not runs.hits.all()
    np.testing.assert_allclose(table["ERT"][::-1], ert_curves(runs).ert[0, 1:], rtol=1e-12)


# cocopp contacts its archive as it is imported.
OFFLINE = """
import sys
def refuse(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        raise OSError("The tests use no network.")
sys.addaudithook(refuse)
"""
COCOPP_ERTS = """
import json, cocopp
cocopp.genericsettings.balance_instances = False
targets = [10 ** (2 - i / 5) * (1 + 1e-12) for i in range(51)]
sets = sorted(cocopp.load("copy"), key=lambda each: (each.dim, each.funcId))
name = dict(cocopp.pproc.parseinfo(open("copy/bbobexp_f1.info", encoding="utf-8").readline().strip()))["algId"]
print(json.dumps([name, [each.instancenumbers for each in sets], [list(each.detERT(targets)) for each in sets]]))
"""


def with_cocopp(code, folder, *arguments):
    """The last line that the code prints, with a home folder of its own."""
    environment = os.environ | {"HOME": str(folder), "XDG_CACHE_HOME": "", "BROWSER": "true", "MPLBACKEND": "agg"}
    command = [sys.executable, "-c", OFFLINE + code, *arguments]
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]
    return result.stdout.splitlines()[-1]


def test_cocopp_gives_our_erts(runs, tmp_path):
    db.export(ODD_NAME, tmp_path / "copy", format="coco")
    name, instances, erts = json.loads(with_cocopp(COCOPP_ERTS, tmp_path))
    assert (name, np.ravel(instances).tolist()) == (ODD_NAME, runs.instance.tolist())
    np.testing.assert_allclose(erts, ert_curves(runs).ert, rtol=1e-12)


def test_cocopp_post_processes_it(home, tmp_path):
    runs = awkward_runs()
    Store(home).put(Algorithm(name="a", source="own", data=runs[(runs.dim == 2) & (runs.function != 4)]))
    db.export("a", tmp_path / "copy", format="coco")
    with_cocopp("import runpy; runpy.run_module('cocopp', run_name='__main__')", tmp_path, "copy")
    assert list(tmp_path.glob("ppdata/*/ppfigdim_f001.svg"))


@pytest.mark.skipif(sys.platform != "linux", reason="checks the place on Linux")
def test_cocopps_cache_is_where_the_docs_say(tmp_path):
    docs = Path(__file__).parents[2] / "docs" / "archive.md"
    cache = tmp_path / re.search(r"\| Linux \| `~/(.*?)`", docs.read_text())[1]
    write(cache, {"coco_archive_definition.txt": b"[('2009/A.tgz', '0', 1)]"})
    # Offline, cocopp finds the official archive only if its catalogue is in the cache.
    code = "from cocopp import archiving; print(archiving.get(archiving.coco_urls[-1] + '/bbob').local_data_path)"
    assert with_cocopp(code, tmp_path) == str(cache)
