from dataclasses import replace

import numpy as np
import pytest

import dynas_bounds as db
from dynas_bounds.data.store import Algorithm, Store
from tests.samples import random_runs

STORED = [
    ("BFGS", "archive", 2009),
    ("L-BFGS", "archive", 2019),
    ("(1+1), [x]", "own", None),
    ("Müller", "own", None),
]


@pytest.fixture(autouse=True)
def filled():
    rows = [*STORED, ("BFGS", "live", None), ("DE", "live", None)]
    Store().put_all([Algorithm(name=n, source=s, year=y, data=random_runs(i)) for i, (n, s, y) in enumerate(rows)])


@pytest.mark.parametrize(
    ("filters", "names"),
    [
        ({}, ["(1+1), [x]", "BFGS", "L-BFGS", "Müller"]),
        ({"algorithms": "bfgs"}, ["BFGS"]),
        ({"algorithms": ["*bfgs", "(1+1), [x]"]}, ["(1+1), [x]", "BFGS", "L-BFGS"]),
        ({"algorithms": "Mu\u0308l"}, ["Müller"]),
        ({"exclude": ["*BFGS"]}, ["(1+1), [x]", "Müller"]),
        ({"until_year": 2010}, ["(1+1), [x]", "BFGS", "Müller"]),
        ({"source": "live"}, ["BFGS", "DE"]),
        ({"source": ["live", "archive"]}, ["BFGS", "BFGS (live)", "DE", "L-BFGS"]),
        ({"source": "archive", "focus": "DE"}, ["BFGS", "DE", "L-BFGS"]),
    ],
)
def test_filters(filters, names):
    assert db.load(**filters).names == names


def test_the_default_source_falls_back_to_live_and_then_to_the_starter_data():
    db.remove(["*"], source="archive")
    db.remove(["*"], source="own")
    assert (db.load().names, db.load().notes) == (["BFGS", "DE"], [])
    db.remove("*")
    study = db.load()
    assert "starter data" in study.notes[0] and "fetch" in study.notes[0]
    assert study.dims == [2, 3, 5, 10] and {each.source for each in study.algorithms} == {"starter"}


@pytest.mark.parametrize(
    ("filters", "words"),
    [
        ({"algorithms": "BFSG"}, "Did you mean BFGS"),
        ({"exclude": "nothing"}, "No algorithm matches"),
        ({"exclude": "*"}, "leave no algorithm"),
        ({"dims": 7}, "no data in dimension 7, only in 2, 5"),
        ({"functions": "0-3"}, "no BBOB function"),
        ({"functions": 20}, "no data on the functions 20"),
        ({"target": 0.5}, "not on the grid"),
        ({"target": float("nan")}, "not on the grid"),
        ({"source": "arkive"}, "Did you mean archive"),
        ({"focus": "*BFGS"}, "takes one algorithm"),
        ({"min_runs": 0}, "at least 1"),
    ],
)
def test_bad_filters_say_why(filters, words):
    with pytest.raises(db.DynasError, match=words):
        db.load(**filters)


@pytest.mark.parametrize(
    "data",
    [
        "BFGS\nMüller\n(1+1), [x]".encode(),
        '\ufeffMy portfolio\r\n\r\nAlgorithm;\r\nbfgs;;\r\n;;\r\n MÜLLER \r\n"(1+1), [x]",\r\n'.encode(),
        "# chosen by hand\nBFGS  # the old one\nMüller\n(1+1), [x]\n".encode("cp1252"),
        "BFGS\t\nMüller\t\n(1+1)*\t\n".encode("utf-16"),
    ],
)
def test_portfolio_files_as_people_save_them(tmp_path, data):
    (tmp_path / "p.txt").write_bytes(data)
    assert db.load(portfolio=tmp_path / "p.txt").names == ["(1+1), [x]", "BFGS", "Müller"]


@pytest.mark.parametrize(("text", "words"), [("BFGS\nL-BFG\n", "line 2: .*Did you mean L-BFGS"), ("# \n", "names no")])
def test_a_wrong_portfolio_file_names_the_line(tmp_path, text, words):
    (tmp_path / "p.txt").write_text(text)
    with pytest.raises(db.DynasError, match=words):
        db.load(portfolio=tmp_path / "p.txt")


GOOD = random_runs(0, functions=[1], dims=[2])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"function": GOOD.function + 24}, "25 is no BBOB function"),
        ({"function": np.arange(15)}, "0 is no BBOB function"),
        ({"dim": GOOD.dim - 2}, "dimension"),
        ({"dim": 2}, r"`dim` .* shape \(15,\)"),
        ({"hits": GOOD.hits[:, :8]}, r"`hits` .* shape \(15, 51\)"),
        ({"hits": np.where(GOOD.hits > 0, GOOD.hits, -1)}, "has the hit 0"),
        ({"hits": np.where(GOOD.hits > 0, GOOD.hits, np.nan)}, "has the hit 0"),
        ({"hits": np.where(GOOD.hits > 0, GOOD.hits, np.inf)}, "has the hit 0"),
        ({"hits": GOOD.hits[:, ::-1]}, "easier one"),
        ({"length": GOOD.hits[:, -1]}, "shorter than its last hit"),
        (vars(GOOD[:0]), "no rows"),
    ],
)
def test_data_in_memory_that_would_give_empty_or_wrong_tables_is_refused(change, words):
    with pytest.raises(db.UsageError, match=f"data of mine.*{words}"):
        db.Study.of({"good": GOOD, "mine": replace(GOOD, **change)})


def test_a_study_in_memory_needs_algorithms_and_a_focus_among_them():
    with pytest.raises(db.UsageError, match="at least one algorithm"):
        db.Study.of({})
    with pytest.raises(db.UsageError, match="Did you mean mine"):
        db.Study.of({"mine": GOOD}, focus="mien")
