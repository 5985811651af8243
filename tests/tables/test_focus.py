from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration import NOISES, USUAL, Design, draw_runs, focus_gains, mean_steps
from dynas_bounds import Study, tables
from dynas_bounds.data.ert import ert_curves


def clones(count, noise="light", design=USUAL, functions=3):
    random = np.random.default_rng(1)
    steps = mean_steps(count, planted=False)
    return {f"c{i}": draw_runs(random, own, noise, design, functions) for i, own in enumerate(steps)}


def faster(runs, factor):
    return replace(runs, hits=-(-runs.hits // factor), length=-(-runs.length // factor))


@pytest.mark.parametrize(("noise", "design"), [*((noise, USUAL) for noise in NOISES), ("instance luck", Design(5, 3))])
def test_one_more_clone_has_gains_but_no_clear_ones(noise, design):
    gains, clear = np.transpose([focus_gains(noise, False, seed, design=design) for seed in range(4)])
    assert gains.sum() > 10 and clear.sum() <= 1


@pytest.mark.parametrize(
    ("noise", "least"), [("light", 24), ("heavy steps", 20), ("instance luck", 20), ("heavy runs", 15)]
)
def test_a_planted_starter_is_clear(noise, least):
    assert min(focus_gains(noise, True, seed)[1] for seed in range(4)) >= least


def test_against_one_rival_the_interval_is_the_paired_t_interval_for_the_cells_looked_at():
    data = clones(2, functions=24)
    data["c0"] = faster(data["c0"], 2)
    for functions in (1, 24):
        study = Study.of({name: runs[runs.function <= functions] for name, runs in data.items()}, focus="c0")
        row = tables.focus(study, splits=10_000 if functions == 1 else 1000).row(0, named=True)
        own, rival = (runs.length[:15] for runs in data.values())
        margin = stats.t.isf(0.025 / functions, 14) * stats.sem(rival / rival.mean() - own / own.mean())
        expected = rival.mean() / own.mean() * np.exp([0, -margin, margin])
        assert [row["held_out"], row["low"], row["high"]] == pytest.approx(expected, rel=0.01)
        assert row["clear"]


def test_a_copy_has_no_clear_gain():
    data = clones(6, "failures", functions=24)
    assert not tables.focus(Study.of(data | {"copy": data["c0"]}, focus="copy"))["clear"].any()


@pytest.mark.parametrize(("successes", "clear"), [(15, True), (2, False), (1, False)])
def test_solving_what_no_other_solves_is_clear_only_with_enough_successes(successes, clear):
    data = clones(3, functions=1)
    for name, runs in data.items():
        runs.hits[successes if name == "c0" else 0 :, 40:] = 0
    row = tables.focus(Study.of(data, focus="c0")).row(0, named=True)
    assert (row["gain"], row["clear"], row["flags"]) == (np.inf, clear, "" if clear else "few-successes")


def test_a_gain_over_an_ert_table_gets_no_held_out_value():
    data = clones(3)
    data |= {"c0": faster(data["c0"], 4), "c1": ert_curves(faster(data["c1"], 2))}
    table = tables.focus(Study.of(data, focus="c0")).filter(role="static")
    assert (table["gain"] > 1.5).all() and table["held_out"].count() == 0 and not table["clear"].any()
    assert table["reason"].str.contains("ERT table").all(ignore_nulls=False)


def test_an_algorithm_that_is_not_admissible_is_told_what_to_pass():
    data = clones(3)
    data["c0"] = data["c0"][data["c0"].instance <= 5]
    table = tables.focus(Study.of(data, focus="c0"))
    assert set(table["reason"]) == {"not admissible: fewer than 15 runs (has 5); pass --min-runs 5"}
    assert tables.focus(Study.of(data, focus="c0", min_runs=5))["held_out"].null_count() == 0
    reasons = tables.focus(Study.of(data, focus="c0", min_successes=9))["reason"]
    assert reasons[0].endswith("pass --min-runs 5 and --min-successes 5")
