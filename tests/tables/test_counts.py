"""Every count has a stated limit, and one past it is refused before the work starts."""

from pathlib import Path

import pytest

import dynas_bounds as db
from dynas_bounds.data import counts
from tests.samples import fill

HUGE = 10**9


@pytest.fixture(autouse=True)
def filled(home, monkeypatch, tmp_path):
    fill(home, "abc")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("command", "option", "most"),
    [
        ("table robustness", "--splits", "10,000"),
        ("table switches", "--splits", "10,000"),
        ("report", "--splits", "10,000"),
        ("report --paper-only", "--splits", "10,000"),
        ("table shapley", "--samples", "100,000"),
        ("report", "--samples", "100,000"),
        ("table switches", "--switches", "50"),
        ("report", "--switches", "50"),
        ("portfolio", "--size", "1,000"),
        ("table bounds", "--min-runs", "1,000,000"),
        ("table robustness", "--min-successes", "1,000,000"),
    ],
)
@pytest.mark.parametrize("value", [HUGE, 10**400], ids=["1e9", "1e400"])
def test_the_command_line_refuses_a_count_past_its_limit(run, command, option, most, value):
    result = run(*command.split(), option, value)
    assert (result.code, result.out) == (2, "")
    assert f"{option} must be at most {most}" in result.err


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda study: db.tables.focus(study, splits=HUGE), "at most 10,000"),
        (lambda study: db.tables.focus(study, seed=-1), "negative"),
        (lambda study: db.tables.robustness(study, splits=200.5), "whole number"),
        (lambda study: db.tables.switches(study, switch_cost=1e308), "above 1e"),
        (lambda study: db.tables.shapley(study, seed=0.5), "whole number"),
        (lambda study: db.figures.schedules(study, most=-1), "at least 0"),
        (lambda study: db.figures.held_out(study, splits=HUGE), "at most 10,000"),
        (lambda study: db.figures.pair_heatmap(study, 1, top=-1), "at least 1"),
        (lambda study: db.figures.ert_curves(study, 1, top=0), "at least 1"),
    ],
)
def test_python_calls_refuse_too(call, words):
    with pytest.raises(db.UsageError, match=words):
        call(db.load(dims=2, focus="a"))


def test_the_limits_themselves_are_accepted():
    study = db.load(dims=2, functions=1)
    assert db.tables.robustness(study, splits=counts.SPLITS.most)["held_out"].count() == 1
    assert db.tables.switches(study, most=counts.SWITCHES.most)["held_out"].count() == 51
    assert len(db.tables.portfolios(study, size=counts.SIZE.most)) == 3


def test_every_limit_is_documented():
    text = (Path(__file__).parents[2] / "docs" / "definitions.md").read_text()
    stated = [each for each in vars(counts).values() if isinstance(each, counts.Count)]
    assert stated and [each for each in stated if each.allowed not in text] == []
