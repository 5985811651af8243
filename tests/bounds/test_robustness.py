from dataclasses import replace

import numpy as np
import pytest

from benchmarks.calibration import DESIGNS, TAILS, Design, draw_runs, mean_steps, simulate
from dynas_bounds import Study, tables
from dynas_bounds.bounds import divisions, robustness
from dynas_bounds.bounds.switching import vbs_dyn
from dynas_bounds.data.cell import Rules
from dynas_bounds.data.ert import ert_curves
from dynas_bounds.data.runs import PooledRuns, Runs
from tests.samples import random_runs


@pytest.mark.parametrize("tails", TAILS)
def test_equal_algorithms_show_a_gain_only_in_the_papers_bound(tails):
    found = simulate(tails, planted=False, cells=100, seed=1)
    assert found.paper > 1.01
    assert found.held_out == pytest.approx(1, abs=0.03)
    assert found.coverage >= 0.85


def test_where_noise_hides_a_planted_gain_the_held_out_value_errs_low_and_the_interval_holds():
    found = simulate("heavy runs", planted=True, cells=100, seed=1)
    assert 1 < found.held_out < found.truth < 2
    assert found.coverage >= 0.85


@pytest.mark.parametrize("tails", ["light", "heavy steps"])
def test_a_planted_gain_is_found(tails):
    found = simulate(tails, planted=True, cells=100, seed=1)
    assert found.held_out == pytest.approx(2, rel=0.1)
    assert found.coverage >= 0.85


@pytest.mark.parametrize("design", DESIGNS[:3], ids=str)
def test_luck_that_belongs_to_an_instance_is_no_gain_and_hides_no_planted_one(design):
    clones, planted = (simulate("instance luck", p, 48, 1, design=design, algorithms=30) for p in (False, True))
    assert clones.paper > 1.08
    assert clones.held_out == pytest.approx(1, abs=0.03)
    assert planted.held_out == pytest.approx(2, rel=0.1)


def lucky_clones(design, count=30):
    random = np.random.default_rng(1)
    return {
        f"c{i}": draw_runs(random, steps, "instance luck", design) for i, steps in enumerate(mean_steps(count, False))
    }


def test_instance_luck_leaks_neither_between_designs_nor_into_schedules():
    clones = lucky_clones(Design(6, 5))
    shifted = {name: replace(runs, instance=runs.instance + i % 4) for i, (name, runs) in enumerate(clones.items())}
    table = tables.switches(Study.of(shifted))
    assert table.filter(switches=3)["speedup"].median() > 1.2
    assert [table.filter(switches=k)["held_out"].median() for k in (1, 2, 3)] == pytest.approx([1] * 3, abs=0.08)


def test_one_instance_gives_no_value_and_says_why():
    study = Study.of(lucky_clones(Design(1, 25), 3), focus="c0")
    for table in (tables.robustness(study), tables.switches(study), tables.focus(study)):
        assert table["held_out"].count() == 0
        assert table["reason"].str.contains("only one instance").all(ignore_nulls=False)


def on_instances(seed, instances):
    runs = replace(random_runs(seed, [1], [2], len(instances)), instance=np.array(instances))
    runs.hits[np.random.default_rng(seed).random(len(runs)) < 0.8, 30:] = 0
    return runs


def on_designs(designs):
    return PooledRuns.of([on_instances(0, each) for each in designs])


FIRST = [1, 2, 3, 4, 5]
ARCHIVE = [FIRST * 3, [*FIRST, *range(21, 31)], [*range(24, 0, -1)], [*range(21, 31), *FIRST], [*FIRST, *range(41, 51)]]


def test_each_of_the_archives_designs_chooses_on_two_thirds_of_its_instances():
    designs = [ARCHIVE[0], ARCHIVE[1], ARCHIVE[4], [*range(1, 16)]]
    choosing = divisions.Divisions(on_designs(designs), Rules(), 100, (0,)).choosing
    ids = np.unique(np.concatenate(designs))
    assert [set(choosing[:, np.isin(ids, each)].sum(1).tolist()) for each in designs] == [{3}, {10}, {10}, {10}]
    assert 0.5 < choosing.mean(0).min() < choosing.mean(0).max() < 0.85


def test_an_algorithm_that_a_division_leaves_nothing_to_score_is_not_chosen_there():
    divided = divisions.Divisions(on_designs([[1, 2], [1, 3], [2, 3]]), Rules(), 100, (0,))
    (block,) = divided.blocks()
    assert divided.choosing[:, 1:].all(1).any()
    assert not block.reached[:, 2].any() and block.reached[:, :2, 0].all()


@pytest.mark.parametrize("starters", ["reached-final", "reached-split"])
def test_every_division_equals_choosing_and_scoring_by_hand(monkeypatch, starters):
    monkeypatch.setattr(divisions, "_VALUES_AT_ONCE", 5000)
    rules, runs = Rules(starters=starters), [on_instances(i, each) for i, each in enumerate(ARCHIVE)]
    result = robustness.held_out(PooledRuns.of(runs), rules)[1]
    ids = np.unique(np.concatenate(ARCHIVE))
    expected = []
    for choosing in divisions.Divisions(PooledRuns.of(runs), rules, 100, (0,)).choosing:
        choose, score = (
            np.concatenate([ert_curves(each[np.isin(each.instance, ids[side])]).ert for each in runs])
            for side in (choosing, ~choosing)
        )
        a1, a2, at, _ = vbs_dyn(rules.usable(choose, np.isfinite(choose)))
        static = score[choose[:, -1].argmin(), -1]
        cost = np.inf if np.isinf(score[a2, -1]) else score[a1, at] + (score[a2, -1] - score[a2, at])
        expected.append(1 if np.isinf(static) and np.isinf(cost) else static / cost)
    assert {0, 1, np.inf} < set(expected)
    assert result.ratio.tolist() == pytest.approx(expected)


def of_varied_pace(random, instances):
    """Few distinct steps make ties, and some algorithms fail in some runs."""
    steps = random.integers(0, 3, (len(instances), 51)) * random.choice([1, 2, 30, 1000], 3).repeat(17)
    hits = 1 + steps.cumsum(1)
    length = hits[:, -1].copy()
    hits[random.random(len(hits)) < random.choice([0, 0, 0.5]), random.integers(1, 51) :] = 0
    return Runs(np.ones(len(hits), int), np.full(len(hits), 2), np.array(instances), length, hits)


@pytest.mark.parametrize("seed", range(12))
def test_leaving_out_those_that_cannot_be_chosen_changes_no_result(monkeypatch, seed):
    random = np.random.default_rng(seed)
    rules = Rules(starters=["reached-final", "reached-split"][seed % 2], min_successes=[1, 1, 14][seed % 3])
    designs = [*ARCHIVE, [1, 2], [2, 3]]
    runs = PooledRuns.of([of_varied_pace(random, designs[each % len(designs)]) for each in range(60)])
    options = {"most": 3, "switch_cost": 10 * (seed // 6)}
    assert len(divisions.Divisions(runs, rules, 100, (0,)).keep_contenders()) < 60
    pruned = robustness.held_out(runs, rules, **options)
    monkeypatch.setattr(divisions.Divisions, "keep_contenders", lambda _: np.arange(60))
    for one, other in zip(pruned, robustness.held_out(runs, rules, **options), strict=True):
        assert np.array_equal(one.pair, other.pair) and np.array_equal(one.ratio, other.ratio)


def test_a_copy_of_an_algorithm_changes_nothing_and_one_switch_equals_robustness():
    data = {name: random_runs(seed) for seed, name in enumerate("abcd")}
    alone = tables.robustness(Study.of(data))["held_out"].to_list()
    assert tables.robustness(Study.of(data | {"e": data["a"]}))["held_out"].to_list() == alone
    assert tables.switches(Study.of(data)).filter(switches=1)["held_out"].to_list() == alone
    assert tables.robustness(Study.of(data), seed=1)["held_out"].to_list() != alone


def test_a_held_out_value_stands_only_beside_a_bound_that_it_describes():
    data = {name: random_runs(seed) for seed, name in enumerate("abc")}
    study = Study.of(data | {"table": ert_curves(random_runs(9))})
    mixed, plain = tables.robustness(study), tables.robustness(Study.of(data))
    from_table = ["table" in names for names in tables.bounds(study).select("vbs_static", "a1", "a2").rows()]
    assert set(from_table) == {True, False}
    assert mixed["held_out"].to_list() == [None if t else v for t, v in zip(from_table, plain["held_out"], strict=True)]
    assert mixed["reason"].is_not_null().to_list() == from_table
    assert mixed["speedup_with_runs", "held_out_with_runs"].rows() == plain["speedup", "held_out"].rows()
    schedules = tables.switches(study)
    assert schedules.filter(schedules["schedule"].str.contains("table"))["held_out"].count() == 0
    assert schedules.filter(switches=1)["held_out"].to_list() == mixed["held_out"].to_list()


def test_one_algorithm_with_runs_gets_no_forced_value():
    runs = random_runs(0)
    slower = ert_curves(replace(runs, length=9 * runs.length, hits=9 * runs.hits))
    table = tables.robustness(Study.of({"runs": runs, "table": slower}))
    assert table["held_out"].count() == table["held_out_with_runs"].count() == 0
    assert table["reason"].str.contains("no second algorithm").all(ignore_nulls=False)
