"""The rows of `.tdat` files: from the reader through the store to the rank-sum test."""

import errno
import os
import shutil
from dataclasses import replace

import pytest
from scipy import stats

import dynas_bounds as db
from dynas_bounds.archive import limits
from dynas_bounds.data.store import Algorithm, Store
from tests.samples import DAT, ERT, INFO, TDAT, coco_files, read_one, rows, write

# No run reaches the first target, so hits cannot tell any two apart.
AHEAD, BEHIND = [200.0, 210.0, 220.0, 260.0], [250.0, 300.0, 400.0, 500.0]
P = stats.ranksums(AHEAD, BEHIND).pvalue


def files_of(values, length, **options):
    """Runs that have these precisions after 10 evaluations, and a lower one at the end if they go on."""
    points = [[(1, 1e6), (5, 1e6), (10, value), (length, value if length == 10 else 150.0)] for value in values]
    files = coco_files([(length, each) for each in points], **options)
    return files | {name: "".join(map(rows, points)).encode() for name in files if name.endswith(".tdat")}


@pytest.fixture
def paths(tmp_path):
    folders = [write(tmp_path / "ahead", files_of(AHEAD, 10)), write(tmp_path / "behind", files_of(BEHIND, 99))]
    db.add(folders)
    return folders


def result():
    table = db.tables.versus(db.load(focus="ahead", min_runs=1), against="behind")
    return table.select("p", "ranked_by").row(0)


BY_TDAT, BY_HITS = (pytest.approx(P), "tdat"), (1, "hits")


def timed_files(home):
    return sorted(home.glob("algorithms-timed/*"))


def test_unfinished_runs_are_ranked_by_their_rows_at_the_shortest_failure(paths):
    assert result() == BY_TDAT and P < 0.05


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b" +", b"\t+"),
        lambda text: text.replace(b" +", b"  +"),
        lambda text: text.replace(b"\n", b"\n\n"),
        lambda text: text.replace(b"000000e+02", b"e2"),
        lambda text: b"\xef\xbb\xbf" + text.rstrip(),
    ],
)
def test_the_form_of_the_rows_does_not_matter(paths, change):
    (paths[0] / TDAT).write_bytes(change((paths[0] / TDAT).read_bytes()))
    db.add(paths[0], replace=True)
    assert result() == BY_TDAT


def test_each_run_keeps_its_own_rows_through_copies_splitting_and_sorting(tmp_path):
    def in_dim(dim, files):
        def moved(text):
            return text.replace("DIM2", f"DIM{dim}").replace("DIM = 2", f"DIM = {dim}")

        return {moved(name): moved(data.decode()).encode() for name, data in files.items()}

    files = {}
    for folder, algorithm, function, dim in ("aA25", "bB25", "cA15", "dA22"):
        values = [int(f"{function}{dim}{ord(folder)}{run}") for run in range(4)]
        files |= in_dim(dim, files_of(values, 10, algorithm=algorithm, folder=f"{folder}/", function=function))
    files |= {f"copy of {name}": data for name, data in files.items() if name.startswith("a/")}
    db.add(write(tmp_path / "set", files))
    first, second = Store().entries()
    assert first.timed_runs().timed.precisions_at(10)[::4].tolist() == [221000, 15990, 25970]
    assert first.timed_runs(5).timed.precisions_at(10)[3:5].tolist() == [15993, 25970]
    assert second.timed_runs(5).timed.precisions_at(10).tolist() == [25980, 25981, 25982, 25983]


def test_without_rows_on_one_side_both_are_ranked_by_their_hits(paths, home):
    (paths[0] / TDAT).unlink()
    db.add(paths[0], replace=True)
    assert result() == BY_HITS and len(timed_files(home)) == 1


def test_the_upper_limits_in_an_export_are_not_ranked_among_true_precisions(paths, tmp_path):
    db.export("ahead", tmp_path / "copy", format="coco")
    db.add(tmp_path / "copy", name="ahead", replace=True)
    assert result() == BY_HITS


def test_a_run_without_rows_leaves_its_cell_to_the_hits(paths):
    text = (paths[0] / TDAT).read_bytes()
    (paths[0] / TDAT).write_bytes(text[: text.index(b"\n", text.rindex(b"%")) + 1])
    db.add(paths[0], replace=True)
    assert result() == BY_HITS


def test_adding_the_same_data_again_supplies_missing_rows(paths, home):
    shutil.rmtree(home / "algorithms-timed")
    assert result() == BY_HITS
    assert {each.algorithms[0].outcome for each in db.add(paths)} == {"unchanged"}
    assert result() == BY_TDAT


def test_rows_that_were_written_for_other_runs_are_not_used(paths, home):
    ahead, behind = timed_files(home)
    shutil.copyfile(behind, ahead)
    assert result() == BY_HITS


def test_damaged_rows_stop_only_the_test_and_adding_again_mends_them(paths, home, run):
    file = timed_files(home)[0]
    file.write_bytes(file.read_bytes().replace(b"PAR1", b"PAR2", 1))
    assert run("table", "ert").code == 0
    with pytest.raises(db.DynasError, match=f"{file.name} is damaged"):
        result()
    db.add(paths[0])
    assert result() == BY_TDAT


def test_a_failing_disk_keeps_the_old_rows(paths, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(db.IngestError, match="No space"):
        db.add(paths[1], name="ahead", replace=True)
    assert result() == BY_TDAT


def test_a_table_is_not_saved_over_them(paths, home, run):
    assert run("table", "ert", "--out", timed_files(home)[0]).code == 2
    assert result() == BY_TDAT


def test_removing_takes_the_rows_but_not_those_of_a_namesake(paths, home):
    Store().put(Algorithm(name="ahead", source="live", data=Store().get("behind").data))
    db.remove("ahead", source="live")
    assert result() == BY_TDAT
    db.remove("*")
    assert not timed_files(home)


@pytest.mark.parametrize("further", [0, 5_000_000])
def test_unreadable_tdat_files_do_not_cost_the_data_set(tmp_path, monkeypatch, further):
    monkeypatch.setattr(limits, "UNREADABLE_ROWS", replace(limits.UNREADABLE_ROWS, most=5))
    files = coco_files()
    junk = b"% evaluations\n" + b"1 2\n" * (6 + further // 4)
    ert, runs, problems = read_one(write(tmp_path, {INFO: files[INFO], DAT: files[DAT], TDAT: junk}))
    assert (ert, runs) == (ERT, 3) and problems.startswith("*.tdat: over 5 rows")


def test_a_line_past_the_limit_is_refused_with_the_name_of_its_own_file(tmp_path):
    files = coco_files()
    files[TDAT] += b"1" * 2**21 + b"\n"
    with pytest.raises(db.DynasError, match=r"DIM2\.tdat is past the limit"):
        read_one(write(tmp_path, files))


def test_the_count_of_a_cut_off_row_still_gives_the_length(tmp_path):
    files = coco_files([(300, [(1, 70.0), (90, 0.3)])])
    files[TDAT] += b"800 +3.0"
    db.add(write(tmp_path / "killed", files))
    assert Store().get("killed").data.length.tolist() == [800]
