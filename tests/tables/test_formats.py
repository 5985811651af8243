import csv
import html
import io
import json

import polars as pl
import pytest
from markdown_it import MarkdownIt

from dynas_bounds.tables.formats import SUFFIXES, write_frames

NAMES = ["</script><b>x_1 & 50%", "=1+1", "@x", "a|b *c* `d` \\ [e](f) $g$", "-1"]
TABLE = pl.DataFrame({"name": NAMES, "ert": [1.5, float("inf"), None, -2.0, 1e-8]})


def written(table, format):
    file = io.BytesIO()
    write_frames(table, file, format)
    return file.getvalue() if format == "parquet" else file.getvalue().decode()


def test_csv_holds_no_formula_and_full_numbers():
    rows = list(csv.reader(io.StringIO(written(TABLE, "csv"))))[1:]
    assert rows == [[NAMES[0], "1.5"], ["'=1+1", "inf"], ["'@x", ""], [NAMES[3], "-2.0"], ["'-1", "1e-8"]]


def test_markdown_renders_names_as_text():
    page = MarkdownIt("commonmark").enable("table").render(written(TABLE, "markdown"))
    for name in NAMES:
        assert f">{html.escape(name)}</td>" in page


def test_latex_escapes_every_special_character():
    lines = written(TABLE, "latex").splitlines()
    assert lines[4] == r"\textless{}/script\textgreater{}\textless{}b\textgreater{}x\_1 \& 50\% & 1.5 \\"
    assert lines[5] == r"=1+1 & $\infty$ \\"
    assert lines[7] == r"a\textbar{}b {*}c{*} `d` \textbackslash{} {[}e{]}(f) \$g\$ & -2 \\"


def test_json_is_strict_json():
    rows = json.loads(written(TABLE, "json"), parse_constant=pytest.fail)
    assert [row["name"] for row in rows] == NAMES


@pytest.mark.parametrize("format", SUFFIXES.values())
def test_pieces_equal_the_whole(format):
    pieces = [TABLE[:0], TABLE[:4], TABLE[:0], TABLE[4:]]
    if format == "parquet":
        assert pl.read_parquet(written(pieces, format)).equals(TABLE)
    else:
        assert written(pieces, format).split() == written(TABLE, format).split()
