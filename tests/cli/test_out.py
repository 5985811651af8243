"""No command replaces a file that it reads, or anything in a store."""

import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import dynas_bounds as db
from tests.samples import coco_files, fill, tgz, write
from tests.server import CATALOGUE, catalogue_of

WRITERS = ["table bounds --format csv", "list --format csv", "report", "portfolio --size 1"]


@pytest.fixture(autouse=True)
def workplace(home, tmp_path, monkeypatch):
    fill(home, "ab")
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    Path("mine").write_text("a\nb\n")


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def spellings(path):
    """Other paths to the same file."""
    Path("soft").symlink_to(path)
    Path("hard").hardlink_to(path)
    Path("here").symlink_to(".")
    Path("sub").mkdir()
    return [
        path,
        Path(path).absolute(),
        f"sub/../{path}",
        f"new/../{path}",
        f"here/{path}",
        f"~/{path}",
        "soft",
        "hard",
    ]


@pytest.mark.parametrize("command", ["table bounds", "report", "portfolio --size 1"])
def test_an_input_is_never_replaced(run, command):
    for spelling in spellings("mine"):
        for read, out in (("mine", spelling), (spelling, "mine")):
            result = run(*command.split(), "--portfolio", read, "--out", out)
            assert result.code != 0 and Path("mine").read_text() == "a\nb\n", (read, out)
            assert "would overwrite the input" in result.err


def test_an_export_never_replaces_its_inputs(run):
    write(Path("paper"), {"dynas-numbers.tex": b"a\n"})
    result = run("report", "--portfolio", "paper/dynas-numbers.tex", "--functions", 1, "--export", "paper")
    assert result.code == 2 and contents("paper") == {Path("paper/dynas-numbers.tex"): b"a\n"}


def test_the_reports_default_name_is_guarded_too(run):
    write(Path(), {"reports/dynas-bounds.html": b"a\n"})
    for out in ([], ["--out", "reports"]):
        assert "would overwrite" in run("report", "--portfolio", "reports/dynas-bounds.html", *out).err


@pytest.mark.parametrize("command", WRITERS)
def test_nothing_in_a_store_is_replaced(run, command):
    write(Path("store"), {"notes": b"mine"})
    fill(Path("other"), "c")
    before = contents("store") | contents("other")
    inside = [
        "store/write.lock",
        "new/../store/notes",
        "store/notes",
        "store/algorithms/new",
        "store/live/new",
        "other/FORMAT",
    ]
    for out in [*spellings("store/FORMAT"), *inside, *Path("store/algorithms").iterdir()]:
        assert run(*command.split(), "--out", out).code == 2, out
    assert contents("store") | contents("other") == before


def test_a_part_of_the_store_that_lies_elsewhere_is_guarded(run):
    Path("store/algorithms").rename("disk")
    Path("store/algorithms").symlink_to("../disk")
    for path in Path("disk").iterdir():
        assert "belongs to the store" in run("list", "--out", path).err
    assert len(db.list_algorithms().filter(data="runs")) == 2


def test_an_empty_store_is_guarded(run):
    assert run("table", "bounds", "--home", "empty", "--out", "empty/algorithms/t.parquet").code == 2
    assert not Path("empty").exists()


def test_other_files_are_written_and_replaced(run):
    for out in ("store/new.csv", "store-2/t.csv", "store-2/t.csv", "~/t.csv", "~draft.csv"):
        assert run("list", "--out", out).code == 0
        assert len(pl.read_csv(out.removeprefix("~/"), glob=False)) == 2


@pytest.mark.parametrize(("out", "words"), [("mine", "the input"), ("store/FORMAT", "the store"), ("r.pdf", "HTML")])
def test_write_report_is_guarded(out, words):
    with pytest.raises(db.UsageError, match=words):
        db.write_report(db.load(portfolio="mine"), out)


def test_the_api_knows_a_store():
    before = contents("store")
    with pytest.raises(db.UsageError, match="belongs to the store"):
        db.write_table(db.list_algorithms(), next(Path("store/algorithms").iterdir()))
    with pytest.raises(db.UsageError, match="belongs to the store"):
        db.write_portfolio(["a"], "store/FORMAT")
    assert contents("store") == before


@pytest.mark.parametrize("command", ["table bounds", "report", "portfolio --size 1"])
@pytest.mark.parametrize(("out", "words"), [("t.docx", ".docx"), ("mine/t", "no folder"), ("store/FORMAT", "store")])
def test_a_refusal_comes_before_any_work(run, monkeypatch, command, out, words):
    monkeypatch.setattr("dynas_bounds.cli.filters.load", lambda **filters: pytest.fail("The work began."))
    result = run(*command.split(), "--out", out)
    assert result.code == 2 and words in result.err


def test_reading_commands_leave_their_input_alone(run):
    files = {"2009/A.tgz": tgz(coco_files())}
    before = contents(write(Path("mirror"), files | {CATALOGUE: catalogue_of(files)}))
    for command in ("check mirror/2009/A.tgz", "fetch --url mirror", "add mirror/2009/A.tgz --name B"):
        assert run(*command.split()).code == 0
    assert contents("mirror") == before


@pytest.mark.skipif(os.name == "nt", reason="Windows has no /dev")
@pytest.mark.parametrize("out", ["/dev/stdout", "/dev/stderr", "/dev/fd/{}", "link"])
def test_an_open_file_is_appended_to(out):
    Path("link").symlink_to("/dev/stdout")
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        command = [sys.executable, "-m", "dynas_bounds", "list", "--format", "csv", "--out", out.format(log.fileno())]
        subprocess.run(command, stdout=log, stderr=log, pass_fds=[log.fileno()], check=True)
        log.write("later\n")
    text = Path("log").read_text()
    assert text.startswith("earlier\nalgorithm,source") and text.endswith("later\n")
