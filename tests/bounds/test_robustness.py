import numpy as np
import pytest

from benchmarks.calibration import TAILS, simulate
from dynas_bounds import Study, tables
from dynas_bounds.bounds import robustness
from dynas_bounds.bounds.switching import vbs_dyn
from dynas_bounds.data.cell import Rules
from dynas_bounds.data.ert import ert_curves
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


def rarely_successful(seed, count):
    runs = random_runs(seed, [1], [2], count)
    runs.hits[np.random.default_rng(seed).random(count) < 0.8, 30:] = 0
    return runs


@pytest.mark.parametrize("starters", ["reached-final", "reached-split"])
def test_every_split_equals_choosing_and_scoring_by_hand(monkeypatch, starters):
    monkeypatch.setattr(robustness, "_VALUES_AT_ONCE", 5000)
    rules, runs = Rules(starters=starters), [rarely_successful(i, n) for i, n in enumerate([15, 24, 15, 18])]
    result = robustness.held_out(runs, rules)[1]
    stacks = robustness._stacks(runs, rules.targets, 100, (0,))
    masks = {len(stack.spent): stack.choosing.astype(bool) for stack in stacks}
    assert masks[15].sum(1).tolist() == [10] * 100
    expected = []
    for split in range(100):
        choose, score = (
            np.concatenate([ert_curves(each[masks[len(each)][split] == side]).ert for each in runs])
            for side in (True, False)
        )
        a1, a2, at, _ = vbs_dyn(rules.usable(choose, np.isfinite(choose)))
        static = score[choose[:, -1].argmin(), -1]
        cost = np.inf if np.isinf(score[a2, -1]) else score[a1, at] + (score[a2, -1] - score[a2, at])
        expected.append(1 if np.isinf(static) and np.isinf(cost) else static / cost)
    assert {0, 1, np.inf} < set(expected)
    assert result.ratio.tolist() == pytest.approx(expected)


def test_a_copy_of_an_algorithm_changes_nothing_and_one_switch_equals_robustness():
    data = {name: random_runs(seed) for seed, name in enumerate("abcd")}
    alone = tables.robustness(Study.of(data))["held_out"].to_list()
    assert tables.robustness(Study.of(data | {"e": data["a"]}))["held_out"].to_list() == alone
    assert tables.switches(Study.of(data)).filter(switches=1)["held_out"].to_list() == alone
    assert tables.robustness(Study.of(data), seed=1)["held_out"].to_list() != alone


def test_algorithms_without_runs_get_none_invented():
    data = {name: random_runs(seed) for seed, name in enumerate("abc")}
    mixed = tables.robustness(Study.of(data | {"table": ert_curves(random_runs(9))}))
    plain = tables.robustness(Study.of(data))
    assert mixed["held_out"].to_list() == plain["held_out"].to_list()
    assert mixed["speedup_with_runs"].to_list() == plain["speedup"].to_list() != mixed["speedup"].to_list()
