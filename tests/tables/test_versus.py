"""`versus`, and both it and the restarted ECDF against cocopp."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import dynas_bounds as db
from benchmarks.calibration import USUAL, Design, draw_runs, mean_steps
from benchmarks.versus import against_the_best, on_clones
from dynas_bounds.data.ert import ert_curves
from dynas_bounds.data.runs import Runs
from tests.cocopp_peer import compare_ecdf, compare_tests
from tests.samples import fill, random_runs


def simulated(seed, pace=1.0, noise="light"):
    return draw_runs(np.random.default_rng(seed), pace * mean_steps(1, False)[0], noise, USUAL, 4)


def versus(own, other, **options):
    return db.tables.versus(db.Study.of({"own": own, "other": other}, focus="own"), against="other", **options)


def test_nothing_is_found_between_an_algorithm_and_its_copy():
    table = versus(random_runs(0), random_runs(0), every_decade=True)
    assert len(table) == 6 * 11 and not table["verdict"].count()
    assert set(table["p"]) == set(table["p_adjusted"]) == set(table["ratio"]) == {1}
    assert table["low"].max() <= 1 <= table["high"].min()


def test_a_planted_factor_is_found_from_either_side():
    fast, slow = simulated(0), simulated(1, pace=2)
    table, mirrored = versus(fast, slow), versus(slow, fast)
    assert (set(table["verdict"]), set(mirrored["verdict"])) == ({"better"}, {"worse"})
    assert table["low"].max() < 0.5 < table["high"].min() and table["high"].max() < 0.6
    assert table["p"].equals(mirrored["p"]) and list(table["low"]) == pytest.approx(list(1 / mirrored["high"]))


def test_without_failures_it_is_the_plain_rank_sum_test():
    own, other = simulated(0), simulated(1, pace=1.1)
    p = [stats.ranksums(own.on_function(f).length, other.on_function(f).length).pvalue for f in range(1, 5)]
    table = versus(own, other)
    assert table["p"].to_list() == pytest.approx(p) and table["p_adjusted"].min() == pytest.approx(4 * min(p))


@pytest.mark.parametrize("noise", ["light", "heavy runs", "failures"])
def test_the_error_rate_holds_on_clones(noise):
    shares = on_clones(noise, 60)
    assert 0.01 < shares["p < 0.05"] < 0.065 and shares["any verdict"] <= 0.1 and shares["covered"] > 0.88


def test_repeated_instances_mislead_the_plain_p_but_not_the_verdict():
    shares = on_clones("instance luck", 60, design=Design(5, 3))
    assert shares["p < 0.05"] > 0.1 and shares["any verdict"] <= 0.1 and shares["covered"] > 0.92
    random, steps = np.random.default_rng(0), mean_steps(1, False)[0]
    fast, slow = (draw_runs(random, pace * steps, "instance luck", Design(5, 3)) for pace in (1, 3))
    assert versus(fast, slow)["verdict"].to_list().count("better") >= 20


def test_the_best_of_many_clones_is_not_called_better():
    assert against_the_best("light", 30) <= 0.1


def test_the_rivals_sbs_and_vbs_are_chosen_among_the_others():
    study = db.Study.of({name: random_runs(seed) for seed, name in enumerate("abcd")}, focus="a")
    others = study.only("bcd")
    best = db.tables.versus(study, against="vbs").select("against", "ert_against")
    assert best.rows() == db.tables.bounds(others).select("vbs_static", "ert_static").rows()
    single = db.tables.versus(study, against="SBS").select("against", "ert_against")
    assert single.rows() == db.tables.sbs(others).drop_nulls("ert_sbs").select("sbs", "ert_sbs").rows()


def test_a_side_without_a_success_has_a_one_sided_interval():
    own = simulated(0)
    stalled = replace(own, hits=own.hits * (np.arange(51) < 10), length=100 * own.length)
    table = versus(stalled, simulated(1))
    assert set(table["ratio"]) == set(table["high"]) == {np.inf} and set(table["verdict"]) == {"worse"}
    assert table["low"].min() > 300 and versus(stalled, stalled)["ratio"].null_count() == 4


def test_what_cannot_be_tested_says_why():
    own = simulated(0)
    table = versus(own, ert_curves(own))
    assert set(table["ratio"]) == {1} and not table["p"].count() and "ERT table" in table["reason"][0]
    partly = Runs.concat([own[:1], own.on_function(2)])
    reasons = ["a single run gives no interval", None, "the rival has no data", "the rival has no data"]
    assert versus(own, partly)["reason"].to_list() == reasons


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--against ab", "Name an algorithm with --focus"),
        ("--focus ab --against zz", "No algorithm matches 'zz'"),
        ("--focus ab --against a*", "--against takes one algorithm"),
        ("--focus ab --algorithms ab", "no other algorithm"),
    ],
)
def test_mistakes_are_named(run, home, arguments, words):
    fill(home, ["ab", "ac"])
    result = run("table", "versus", *arguments.split())
    assert (result.code, result.out) == (2, "") and words in result.err


def test_the_restarted_ecdf_is_cocopps(shared, tmp_path):
    ecdf = compare_ecdf(shared / "experiments" / "BFGS-2009.tgz", tmp_path)
    assert (ecdf["share_restarted"] - ecdf["cocopp"]).abs().max() < 0.003
    assert (ecdf["share"] - ecdf["cocopp"]).abs().max() > 0.03


def test_the_p_values_are_cocopps(shared, tmp_path):
    names = ["BFGS-2009.tgz", "BFGS-scipy-2019.tgz", "Nelder-Mead.tgz", "L-SHADE.tgz"]
    table = compare_tests([shared / "experiments" / name for name in names], tmp_path, [5])
    assert len(table) == 6 * 24 * 11 and 300 < table["ranked_by"].null_count() < 1000
    assert (table["p"] - table["cocopp"]).abs().max() < 1e-6
    assert (table["p_on_hits"] - table["cocopp_on_hits"]).abs().max() < 1e-6
    assert (table["p_on_hits"] - table["cocopp"]).abs().max() > 0.1
