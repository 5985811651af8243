from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dynas_bounds.bounds.focus import roles
from dynas_bounds.bounds.schedules import best_schedules, cost_of
from dynas_bounds.bounds.switching import (
    NO_SWITCH,
    best_pairs,
    guarded_cost,
    pair_costs,
    real_switch_costs,
    remaining,
    role_costs,
    vbs_dyn,
)
from dynas_bounds.data.ert import ert_curves
from dynas_bounds.data.runs import TARGETS, first_hits
from tests.bounds.strategies import cells, dynamic_cost, may_run_to, static_cost, triples
from tests.samples import random_runs


def lowest(costs):
    return min(costs, default=np.inf)


@given(st.lists(st.lists(st.sampled_from([*TARGETS[::7], 500, 0.37, 0, -1, np.nan]), max_size=6), max_size=4))
def test_first_hits_equal_a_scan_of_the_rows(runs):
    rows = np.array([(run, 3 * i + 1, value) for run, values in enumerate(runs) for i, value in enumerate(values)])
    run, evaluations, precision = rows.reshape(-1, 3).T
    expected = [[next((3 * i + 1 for i, v in enumerate(values) if v <= t), 0) for t in TARGETS] for values in runs]
    assert first_hits(run.astype(int), evaluations.astype(int), precision, len(runs)).tolist() == expected


def test_ert_charges_each_failed_run_its_own_length():
    runs = random_runs(1, functions=(4,), dims=(3,))
    assert 0 < np.count_nonzero(runs.hits[:, -1]) < len(runs)
    for target, ert in enumerate(ert_curves(runs).ert[0]):
        spent = [hit or length for hit, length in zip(runs.hits[:, target], runs.length, strict=True)]
        assert ert == sum(spent) / np.count_nonzero(runs.hits[:, target])


@given(cells())
def test_vbs_dyn_equals_a_loop_over_all_triples_with_its_tie_rule(cell):
    cost, split, a1, a2 = min(triples(cell))
    if cost == static_cost(cell):
        a1 = a2 = min(a for a in range(len(cell.ert)) if static_cost(cell, [a]) == cost)
        split = NO_SWITCH
    assert vbs_dyn(cell.usable) == (a1, a2, split, cost)


def test_rounding_makes_no_switch():
    ert = np.array([[0.1, 0.7, 1.3], [0.1, 0.7, 1.3]]) * 1e7 / 3
    ert[1, 1] *= 1 + 1e-15
    assert vbs_dyn(ert).split == NO_SWITCH


@given(cells())
def test_roles_pairs_and_the_guard_equal_the_loop(cell):
    every, ert, everyone = triples(cell), cell.usable, range(len(cell.ert))
    first, second = role_costs(ert)
    assert first.tolist() == [lowest(t[0] for t in every if t[2] == a) for a in everyone]
    assert second.tolist() == [lowest(t[0] for t in every if t[3] == a) for a in everyone]
    pairs = [[lowest(t[0] for t in every if t[2:] == (a1, a2)) for a2 in everyone] for a1 in everyone]
    assert pair_costs(ert, remaining(ert)).tolist() == best_pairs(ert, remaining(ert))[1].tolist() == pairs
    assert guarded_cost(ert) == lowest(t[0] for t in every if cell.ert[t[3], -1] <= 2 * static_cost(cell))


@given(cells(), st.sampled_from([1, 1.05, 1.5, 9]))
def test_real_switches_equal_the_loop(cell, factor):
    limit = factor * dynamic_cost(cell)
    real = [t for t in triples(cell) if t[0] <= limit and t[0] < static_cost(cell, [t[2]])]
    algorithms, targets = map(range, cell.ert.shape)
    expected = [[lowest(t[0] for t in real if (t[3], t[1]) == (a2, s)) for s in targets] for a2 in algorithms]
    assert real_switch_costs(cell.usable, limit).tolist() == expected


@given(cells())
def test_the_focus_algorithm_accounts_for_the_change_in_the_bound(cell):
    found, others = roles(cell, 0), range(1, len(cell.ert))
    assert (found["static"].others.cost, found["static"].own.cost) == (static_cost(cell, others), cell.ert[0, -1])
    assert found["finisher"].others.cost == dynamic_cost(cell, others)
    final = cell.ert.shape[1] - 1
    assert found["finisher"].own.cost == lowest(t[0] for t in triples(cell) if t[1] < final and t[2] != t[3] == 0)
    if cell.rules.starters == "reached-split":
        assert min(found["starter"].others.cost, *(role.own.cost for role in found.values())) == dynamic_cost(cell)


def schedule_costs(cell, switches):
    final = cell.ert.shape[1] - 1
    for splits in combinations(range(final), switches):
        for members in product(range(len(cell.ert)), repeat=switches + 1):
            legs = list(zip(members, (None, *splits), (*splits, final), strict=True))
            if all(
                may_run_to(cell, a, end) and (start is None or may_run_to(cell, a, start)) for a, start, end in legs
            ):
                yield sum(cell.ert[a, end] - (0 if start is None else cell.ert[a, start]) for a, start, end in legs)


@given(cells(algorithms=3), st.sampled_from([0, 0, 1, 4]))
def test_schedules_equal_brute_force(cell, switch_cost):
    exactly = [lowest(schedule_costs(cell, k)) + k * switch_cost for k in range(4)]
    ert = cell.usable[None]
    for k, schedule in enumerate(best_schedules(ert, 3, switch_cost=switch_cost)):
        assert cost_of(schedule, ert, switch_cost)[0] == min(exactly[: k + 1])
        assert schedule.switches()[0] == np.argmin(exactly[: k + 1])


@given(cells())
def test_no_and_one_switch_are_the_virtual_best_solvers(cell):
    ert = cell.usable[None]
    none, one, _ = best_schedules(ert, 2)
    a1, a2, split, cost = vbs_dyn(cell.usable)
    assert (cost_of(none, ert)[0], cost_of(one, ert)[0]) == (static_cost(cell), cost)
    assert one.algorithms[0].tolist() == [a1, a2]
    assert one.ends[0, 0] == split % ert.shape[-1]


@pytest.mark.parametrize("most", [1, 3])
def test_a_batch_equals_its_problems_one_by_one(most):
    ert = np.random.default_rng(0).exponential(size=(6, 5, 9)).cumsum(-1)
    together = best_schedules(ert, most)[-1]
    for index in range(len(ert)):
        alone = best_schedules(ert[index : index + 1], most)[-1]
        assert [legs[0].tolist() for legs in alone] == [legs[index].tolist() for legs in together]
