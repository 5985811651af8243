import shutil

import pytest

from dynas_bounds import DynasError
from dynas_bounds.archive import logs
from dynas_bounds.archive.ingest import read
from tests.samples import DAT, ERT, HEADING, INFO, RUNS, TDAT, coco_files, read_one, rows, write


def as_logged(path):
    (algorithm,) = read(path)
    runs = algorithm.data
    keys = zip(runs.function.tolist(), runs.dim.tolist(), runs.instance.tolist(), strict=True)
    assert not algorithm.problems
    return dict(zip(keys, zip(runs.length.tolist(), runs.hits.tolist(), strict=True), strict=True))


@pytest.mark.parametrize("name", ["wide", "narrow", "ioh"])
def test_the_real_loggers_output_gives_the_runs_that_were_made(logged, name):
    assert as_logged(logged[name].path) == logged[name].runs


@pytest.mark.parametrize("kind", ["gztar", "zip", "tar", "xztar"])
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
    "two folders": coco_files(RUNS[:1], folder="a/") | coco_files(RUNS[1:], folder="b/"),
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
    "last row cut off": (CLEAN | {DAT: CLEAN[DAT][:-24]}, 1050, 3, "line 10: a cut-off row"),
    "run with no rows": (changed(DAT, SECOND, HEADING.encode()), ERT, 3, "instance 2 has no rows"),
    "run with no trace": (changed(DAT, SECOND, b""), ERT, 3, "instance 2 has no rows"),
    "last run lost": (changed(DAT, rows(RUNS[2][1]).encode(), b""), 350, 2, "missing from"),
    "unfinished": (changed(INFO, b"3:700|4.0e-09", b"3"), ERT, 3, "instance 3 is unfinished"),
    "unlisted run": (changed(INFO, b", 3:700|4.0e-09", b""), ERT, 3, "an unlisted run is unfinished"),
    "garbled row": (changed(DAT, b"\n40 ", b"\n4\xff "), ERT, 3, "line 9: unreadable"),
    "heading glued to a row": (
        changed(DAT, b"3.000000000e-01 +1.0e+02 +1.0e+02\n", b"3.0"),
        ERT,
        3,
        "cut-off",
    ),
    "count runs backwards": (changed(DAT, b"\n650 ", b"\n7 "), 350, 2, "runs backwards"),
    "missing dat": (CLEAN | {"b/" + INFO: CLEAN[INFO]}, ERT, 3, "is missing"),
    "dat outside": (CLEAN | {"b.info": CLEAN[INFO].replace(b"data_f1", b"../../x")}, ERT, 3, "is missing"),
    "noisy part": (CLEAN | coco_files(folder="n/", function=101), ERT, 3, "bbob-noisy"),
    "copied index": (CLEAN | {"copy.info": CLEAN[INFO]}, ERT, 3, "missing from"),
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
        (coco_files(function=107), "bbob-noisy"),
        (changed(INFO, b"funcId", b"suite = 'bbob-mixint', funcId"), "mixed-integer"),
        (changed(INFO, b"funcId", b"suite = 'bbob-constrained', funcId"), "bbob-constrained"),
        (changed(INFO, b"algId", b'maximization = "F", algId'), "raw function values"),
    ],
)
def test_unusable_data_is_refused_with_the_reason(tmp_path, files, words):
    with pytest.raises(DynasError, match=words):
        read(write(tmp_path / "set", files))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"maximization": false', '"maximization": true', "maximisation"),
        ('"function_name": "', '"function_name": "My', "not one of bbob's 24"),
        ('"suite": "unknown_suite"', '"suite": "SBOX"', "suite SBOX"),
        ('"scenarios"', '"other"', "missing or wrong field"),
        ('"scenarios":', '"scenarios"', "no valid JSON"),
    ],
)
def test_other_ioh_problems_are_refused(logged, tmp_path, old, new, words):
    folder = shutil.copytree(logged["ioh"].path, tmp_path / "set")
    for index in folder.glob("*.json"):
        index.write_text(index.read_text().replace(old, new))
    with pytest.raises(DynasError, match=words):
        read(folder)


def test_a_cut_off_ioh_row_is_no_hit(logged, tmp_path):
    folder = shutil.copytree(logged["ioh"].path, tmp_path / "set")
    rows_file = next(folder.glob("data_f8*/*DIM3.dat"))
    rows_file.write_text(rows_file.read_text() + "500 0.00")
    (algorithm,) = read(folder)
    assert algorithm.data.hits[-1].tolist() == logged["ioh"].runs[8, 3, 15][1]
    assert algorithm.data.hits[-1, -1] == 0
    assert "cut-off" in str(algorithm.problems[0])
