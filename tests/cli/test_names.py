"""Names and patterns reach the library as they were typed, and come back whole, on any system."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import dynas_bounds as db
from tests.samples import coco_files, fill, write


def stored():
    return db.list_algorithms()["algorithm"].to_list()


@pytest.mark.parametrize(("name", "other"), [("DE[1]", "DE1"), ("DE[!1]", "DE2"), ("DE", "de")])
def test_removing_twice_removes_nothing_else(home, run, name, other):
    fill(home, [name, other])
    assert [run("remove", name).code, run("remove", name).code] == [0, 2]
    assert stored() == [other]


def test_only_star_and_question_mark_are_wildcards(home, tmp_path):
    fill(home, ["DE[1]-a", "DE1-a", "PSO"])
    (tmp_path / "mine.txt").write_text("de[1]-?\n")
    assert db.load(algorithms="de[1]*").names == db.load(portfolio=tmp_path / "mine.txt").names == ["DE[1]-a"]
    assert db.load(exclude="DE[1]*").names == ["DE1-a", "PSO"]
    assert db.load(focus="de[1]-a").focus == "DE[1]-a"
    assert db.remove("DE[1]*") == ["DE[1]-a"]


@pytest.mark.parametrize("suffix", [".txt", ".csv"])
def test_a_saved_portfolio_gives_its_names_back(home, tmp_path, suffix):
    names = ['(1,2) "ES" #3', "=x", "name"]
    fill(home, [*names, "other"])
    db.write_portfolio(names, tmp_path / f"mine{suffix}", comment="a, b")
    assert db.load(portfolio=tmp_path / f"mine{suffix}").names == names


def test_on_windows_a_pattern_is_not_matched_against_files(home, run, tmp_path, monkeypatch):
    fill(home, ["CMA-1", "CMA-2", "PSO"])
    monkeypatch.chdir(write(tmp_path, {"CMA-1": b""}))
    monkeypatch.setattr("typer.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    assert run("remove", "CMA*").code == 0
    assert stored() == ["PSO"]


def test_paths_are_expanded_where_the_shell_does_not(run, tmp_path):
    write(tmp_path / "[x]", coco_files(folder="one/") | coco_files(folder="two/"))
    assert run("check", tmp_path / "[x]" / "o?e").out.startswith("readable one")
    assert run("add", tmp_path / "[x]" / "*").code == 0
    assert stored() == ["one", "two"]


def test_any_name_is_printed_under_windows_1252(tmp_path):
    name = "(μ,λ)-ES"
    write(tmp_path / name, coco_files())
    for command in (
        f"check {name}",
        f"add {name}",
        "list",
        "table switches --min-runs 3",
        f"export {name} --format coco --out exported",
        f"report --out {name}.html",
        f"remove {name}",
    ):
        arguments = [sys.executable, "-m", "dynas_bounds", *command.split()]
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        result = subprocess.run(arguments, capture_output=True, cwd=tmp_path, env=environment)
        assert result.returncode == 0 and name in result.stdout.decode(), result.stderr
    assert Path(tmp_path, f"{name}.html").exists()
