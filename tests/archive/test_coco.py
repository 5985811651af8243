import re
import shutil

import pytest

from dynas_bounds import DynasError
from dynas_bounds.archive import logs
from dynas_bounds.archive.ingest import read, read_entry
from tests.loggers import log_with_coco
from tests.samples import DAT, ERT, HEADING, INFO, RUNS, TDAT, as_logged, coco_files, read_one, rows, runs_of, write


@pytest.mark.parametrize("name", ["wide", "narrow", "ioh"])
def test_the_real_loggers_output_gives_the_runs_that_were_made(logged, name):
    assert as_logged(logged[name].path) == logged[name].runs


@pytest.mark.parametrize("kind", ["gztar", "zip", "tar", "bztar", "xztar"])
def test_archives_read_like_the_folder(logged, tmp_path, kind):
    path = shutil.make_archive(tmp_path / "déjà vu", kind, logged["wide"].path)
    assert as_logged(path) == logged["wide"].runs
    assert read(path)[0].name == "déjà vu"


def test_runs_may_span_batches(logged, monkeypatch):
    monkeypatch.setattr(logs, "BATCH_BYTES", 1500)
    assert as_logged(logged["narrow"].path) == logged["narrow"].runs


def changed(name, old, new):
    files = coco_files()
    assert old in files[name]
    return files | {name: files[name].replace(old, new)}


CLEAN = coco_files()
HARMLESS = {
    "windows": {n: d.replace(b"\n", b"\r\n").replace(b"/", b"\\").replace(b"e-0", b"e-00") for n, d in CLEAN.items()},
    "no tdat": {INFO: CLEAN[INFO], DAT: CLEAN[DAT]},
    "nul bytes": {name: data + b"\0" * 40 for name, data in CLEAN.items()},
    "byte-order mark": {name: b"\xef\xbb\xbf" + data for name, data in CLEAN.items()},
    "odd bytes in a comment": changed(INFO, b"% note", b"% caf\xe9 \xff funcId = 3, x.dat, 1:2"),
    "empty algId": changed(INFO, b"'ALG'", b"''"),
    "comma in algId": changed(INFO, b"'ALG'", b"'(1,4)-ES, it's mine'"),
    "tabs": changed(DAT, b" +", b"\t+"),
    "doubled spaces": changed(DAT, b" +", b"  +"),
    "blank lines": changed(DAT, b"\n", b"\n\n"),
    "comment within a run": changed(DAT, b"\n40 ", b"\n% restart\n40 "),
    "count with exponent": changed(DAT, b"\n650 ", b"\n6.5e+02 "),
    "no final line end": CLEAN | {DAT: CLEAN[DAT].rstrip()},
    "negative precision": changed(DAT, b"+4.000000000e-09", b"-1.400000000e-14"),
    "windows infinity": changed(DAT, b"+7.000000000e+01", b"+1.#INF00000e+000"),
    "nan": changed(DAT, b"+7.000000000e+01", b"-nan"),
    "precision rises again": CLEAN | {DAT: CLEAN[DAT] + b"660 +5.0e+00 +5.0e+00 +1 +1\n670 +1e-9 +1e-9 +1 +1\n"},
    "length only in tdat": changed(INFO, b"2:300", b"2:90"),
    "other letter case": changed(INFO, b"data_f1", b"Data_F1"),
    "hidden copies": CLEAN | coco_files(folder=".ipynb_checkpoints/") | coco_files(folder="__MACOSX/"),
    "hidden file": CLEAN | {"._" + INFO: b"\0\5\26\7"},
    "other json": CLEAN | {"settings.json": b'{"sigma": 2}'},
    "two folders": coco_files(RUNS[:1], folder="a/") | coco_files(RUNS[1:], folder="b/", first=2),
    "three row files on a line": {
        INFO: CLEAN[INFO].replace(b", 2:", b", 2/b.dat, 2:").replace(b", 3:", b", c d.dat, 3:"),
        **{name: rows(run[1]).encode() for name, run in zip([DAT, "2/b.dat", "c d.dat"], RUNS, strict=True)},
    },
    "a name in another encoding": {
        INFO: CLEAN[INFO].replace(b"data_f1", b"gr\xf6\xdfe"),
        DAT.replace("data_f1", "größe"): CLEAN[DAT],
    },
    "two entries, one file": changed(
        INFO, b", 2:", b"funcId = 1, DIM = 2, algId = 'ALG'\n%\n" + DAT.encode() + b", 2:"
    ),
}


@pytest.mark.parametrize("kind", HARMLESS)
def test_harmless_oddities_change_nothing(tmp_path, kind):
    assert read_one(write(tmp_path / "set", HARMLESS[kind])) == (ERT, 3, "")


SECOND = rows(RUNS[1][1]).encode()
DAMAGED = {
    # What is left of 4e-09 reads as 4, and must neither count nor stop the reading.
    "last row cut off": (CLEAN | {DAT: CLEAN[DAT][:-24]}, 350, 2, "line 10: a cut-off row"),
    "cut at a line end": (CLEAN | {DAT: CLEAN[DAT].rpartition(b"650 ")[0]}, 350, 2, "instance 3 is cut off"),
    "cut in the middle run": (CLEAN | {DAT: CLEAN[DAT].rpartition(b"90 ")[0]}, 50, 1, "instance 2 is cut off"),
    "successful run with no rows": (
        changed(DAT, rows(RUNS[0][1]).encode(), HEADING.encode()),
        950,
        2,
        "instance 1 is cut off",
    ),
    "unlisted first run": (
        changed(INFO, b", 1:50|1.0e-09", b"") | {TDAT: b""},
        ERT,
        3,
        "an unlisted run is unfinished",
    ),
    "run with no rows": (changed(DAT, SECOND, HEADING.encode()), ERT, 3, "instance 2 has no rows"),
    "run with no trace": (changed(DAT, SECOND, b""), ERT, 3, "instance 2 has no rows"),
    "last run lost": (changed(DAT, rows(RUNS[2][1]).encode(), b""), 350, 2, "missing from"),
    "unfinished": (changed(INFO, b"3:700|4.0e-09", b"3"), ERT, 3, "instance 3 is unfinished"),
    "unlisted run": (changed(INFO, b", 3:700|4.0e-09", b""), ERT, 3, "an unlisted run is unfinished"),
    "garbled row": (changed(DAT, b"\n40 ", b"\n4\xff "), ERT, 3, "line 9: unreadable"),
    "heading glued to a row": (
        changed(DAT, b"3.000000000e-01 +1.0e+02 +1.0e+02\n", b"3.0"),
        350,
        2,
        "cut-off",
    ),
    "count runs backwards": (changed(DAT, b"\n650 ", b"\n7 "), 350, 2, "runs backwards"),
    "missing dat": (CLEAN | {"b/" + INFO: CLEAN[INFO]}, ERT, 3, "is missing"),
    "dat outside": (CLEAN | {"b.info": CLEAN[INFO].replace(b"data_f1", b"../../x")}, ERT, 3, "is missing"),
    "unknown function": (CLEAN | coco_files(folder="n/", function=50), ERT, 3, "outside bbob"),
    "copied index": (CLEAN | {"copy.info": CLEAN[INFO]}, ERT, 3, "a copy of"),
    "orphan dat": (CLEAN | {"other.dat": CLEAN[DAT]}, ERT, 3, "no index file lists it"),
}


@pytest.mark.parametrize("kind", DAMAGED)
def test_damage_is_reported_and_the_rest_is_right(tmp_path, kind):
    files, ert, runs, words = DAMAGED[kind]
    found = read_one(write(tmp_path / "set", files))
    assert found[:2] == (ert, runs)
    assert words in found[2]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({DAT: CLEAN[DAT], TDAT: CLEAN[TDAT]}, "no index files"),
        ({"notes.txt": b""}, "no index files"),
        ({INFO: CLEAN[INFO]}, "is missing"),
        (coco_files(function=131), "outside bbob"),
        (changed(INFO, b"funcId", b"suite = 'bbob-mixint', funcId"), "bbob-mixint has the dimensions 5, "),
        (changed(INFO, b"funcId", b"suite = 'bbob-constrained', funcId"), "bbob-constrained"),
        (changed(INFO, b"algId", b'maximization = "F", algId'), "names neither its function nor its suite"),
    ],
)
def test_unusable_data_is_refused_with_the_reason(tmp_path, files, words):
    with pytest.raises(DynasError, match=words):
        read(write(tmp_path / "set", files))


@pytest.mark.parametrize(
    "setting",
    [
        "number_target_triggers: 1",
        "number_target_triggers: 3",
        "number_target_triggers: 7",
        "number_target_triggers: 0",
        "log_target_precision: 1e-4",
    ],
)
def test_coarse_triggers_are_refused_unless_the_archive_has_published_them(tmp_path, setting):
    path = log_with_coco(tmp_path, "coarse", options=setting).path
    with pytest.raises(DynasError, match="triggers are too coarse"):
        read(path)
    entry = read_entry(path, "entry", "bbob")
    assert len(entry.data) == 90 and "too coarse" in str(entry.problems[0])


@pytest.mark.parametrize("setting", ["number_target_triggers: 5", "number_target_triggers: 100", "prefix: mine"])
def test_other_settings_that_show_every_first_hit_are_read(tmp_path, setting):
    made = log_with_coco(tmp_path, "fine", options=setting)
    assert as_logged(made.path) == made.runs


@pytest.mark.parametrize("name", ["narrow", "ioh"])
def test_a_file_cut_anywhere_gives_only_runs_as_they_were_made(logged, tmp_path, name):
    folder = shutil.copytree(logged[name].path, tmp_path / "set")
    file = next(folder.glob("data_f1*/*_f1_DIM2.dat"))
    data = file.read_bytes()
    line_ends = [end.end() for end in re.finditer(b"\n", data)][:-1]
    for end in [*line_ends[::23], *line_ends[-3:], *range(1, len(data) - 100, len(data) // 17)]:
        file.write_bytes(data[:end])
        (algorithm,) = read(folder)
        found = runs_of(algorithm)
        assert found.items() <= logged[name].runs.items(), end
        assert len(found) >= 75 + len(re.findall(b"evaluations (?:raw_y|. g)", data[:end])) - 1
        assert len(found) == 90 or algorithm.problems


def test_an_index_that_the_tdat_file_contradicts_drops_no_run(tmp_path):
    assert read_one(write(tmp_path / "set", changed(INFO, b"3.0e-01", b"-1.0e-08"))) == (ERT, 3, "")


def test_a_published_entry_keeps_a_run_amid_others_whatever_its_index_says(tmp_path):
    path = write(tmp_path / "set", changed(INFO, b"3.0e-01", b"-1.0e-08") | {TDAT: b""})
    assert read_one(path)[:2] == (350, 2)
    assert read_entry(path, "entry", "bbob").curves().ert[0, -1] == ERT


def test_the_virtual_best_algorithm_is_not_taken_for_runs(tmp_path):
    best = {
        DAT: b"% Artificial instance\n% algorithm type = best\n44 1e-08 1e-08 solver.tgz 15 15\n",
        INFO: CLEAN[INFO],
    }
    files = CLEAN | {f"best/{name}": data for name, data in best.items()}
    ert, runs, problems = read_one(write(tmp_path / "set", files))
    assert (ert, runs) == (ERT, 3) and "virtual best algorithm" in problems
