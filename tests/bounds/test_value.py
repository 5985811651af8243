from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given

import dynas_bounds as db
from dynas_bounds import Study
from dynas_bounds.bounds.portfolio import best_pair, best_portfolios, best_single_triple
from dynas_bounds.bounds.shapley import dynamic_shapley, static_shapley
from dynas_bounds.bounds.switching import remaining
from dynas_bounds.bounds.value import Game
from tests.bounds.strategies import dimensions, dynamic_cost, static_cost, triples
from tests.samples import random_runs


def values(cells, players, cost):
    return {
        subset: np.mean([cost(cell) / cost(cell, players[list(subset)]) for cell in cells])
        for size in range(len(players) + 1)
        for subset in combinations(range(len(players)), size)
    }


def over_all_orders(value, count):
    orders, shares = list(permutations(range(count))), np.zeros(count)
    for order in orders:
        for place, player in enumerate(order):
            shares[player] += value[tuple(sorted(order[: place + 1]))] - value[tuple(sorted(order[:place]))]
    return shares / len(orders)


@given(dimensions())
def test_shapley_values_equal_the_mean_over_all_orders(cells):
    game = Game.of(cells)
    for found, cost in (
        (static_shapley(game), static_cost),
        (dynamic_shapley(game).roles.sum(0), dynamic_cost),
    ):
        assert found == pytest.approx(over_all_orders(values(cells, game.players, cost), len(game.players)))
        assert found.sum() == pytest.approx(1)


@pytest.fixture(scope="module")
def game():
    return Game.of(Study.of({f"a{i:02}": random_runs(i, range(1, 9), [2]) for i in range(12)}).cells())


def test_sampled_values_sum_to_the_whole_and_their_errors_are_honest(game):
    exact = dynamic_shapley(game)
    samples = [dynamic_shapley(game, exact_up_to=0, seed=seed, samples=250) for seed in range(12)]
    assert [each.roles.sum() for each in samples] == pytest.approx([1] * 12)
    deviations = np.array([(each.roles.sum(0) - exact.roles.sum(0)) / each.error for each in samples])
    assert 0.8 < np.sqrt(np.mean(deviations**2)) < 1.25
    assert np.mean([each.roles for each in samples], 0) == pytest.approx(exact.roles, abs=0.005)


@given(dimensions())
def test_portfolios_equal_brute_force(cells):
    game = Game.of(cells)
    value = values(cells, game.players, dynamic_cost)
    for size, (members, exact) in enumerate(best_portfolios(game, 5), 1):
        assert exact and len(set(members)) == size
        assert game.dynamic_value(members) == pytest.approx(value[tuple(sorted(members))])
        assert game.dynamic_value(members) == pytest.approx(max(v for s, v in value.items() if len(s) == size))


def test_the_heuristic_says_so_and_equals_the_exact_search(game):
    exact, heuristic = best_portfolios(game, 5), best_portfolios(game, 5, exact_players=0)
    assert [each.exact for each in exact + heuristic] == [True] * 7 + [False] * 3
    assert [set(each.members) for each in heuristic] == [set(each.members) for each in exact]


@pytest.mark.parametrize("seed", range(20))
def test_the_best_pair_is_found_from_any_start(seed):
    random = np.random.default_rng(seed)
    head = (random.lognormal(0, 1, (6, 25, 3)).repeat(4, -1) * random.lognormal(0, 1, (6, 25, 12))).cumsum(-1)
    head[:, 1:][random.random((6, 24)) < 0.3] = np.inf
    game = Game(np.arange(25), np.arange(12), head, remaining(head))
    best = max(game.dynamic_value(list(pair)) for pair in combinations(range(25), 2))
    assert game.dynamic_value(best_pair(game, [0, 1])) == pytest.approx(best)


@pytest.fixture(scope="module")
def published(shared, tmp_path_factory):
    home = tmp_path_factory.mktemp("published")
    db.add(shared / "published" / "ert.csv.gz", home=home)
    return db.load(home)


def game_of(study):
    return Game.of([cell for cell in study.cells() if cell.admissible.any()])


def test_the_best_pair_of_the_published_algorithms_is_exact(published):
    for dim, value, method in db.tables.portfolios(published, size=2).filter(size=2)["dim", "dynamic", "method"].rows():
        game = game_of(published.in_dims([dim]))
        best = max(game.dynamic_value(list(pair)) for pair in combinations(range(len(game.players)), 2))
        assert (dim, value, method) == (dim, pytest.approx(best), "exact")


@pytest.mark.parametrize("dim", [2, 3, 5, 10, 20])
def test_the_heuristic_finds_the_exact_portfolios_of_published_subsets(published, dim):
    random = np.random.default_rng([2027, dim])
    for _ in range(10):
        game = game_of(published.in_dims([dim]).only(random.choice(published.names, 24, replace=False).tolist()))
        exact, heuristic = best_portfolios(game, 5), best_portfolios(game, 5, exact_players=0)
        assert all(each.exact for each in exact)
        values = [[game.dynamic_value(each.members) for each in found] for found in (heuristic, exact)]
        assert values[0] == pytest.approx(values[1])


@given(dimensions())
def test_the_single_triple_equals_brute_force(cells):
    scores = {}
    for cell in cells:
        best = dynamic_cost(cell)
        for cost, *triple in triples(cell):
            solved, value = scores.get(tuple(triple), (0, 0))
            scores[tuple(triple)] = solved + 1, value + best / cost / len(cells)
    found = best_single_triple(Game.of(cells))
    assert (found.solved, found.value) == pytest.approx(max(scores.values()))
