import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import ParameterGrid

from dynas_bounds.data.suite import BBOB
from dynas_bounds.live.engine.objective import Objective, bbob_objective
from dynas_bounds.live.experiments.bench import Bench, generator
from dynas_bounds.live.experiments.runner import Executor, Runner
from dynas_bounds.live.learning.ela import ELA_NAMES
from dynas_bounds.live.learning.features import FEATURE_NAMES, trajectory_features
from dynas_bounds.live.learning.models import PAPER_GRID, Forests, Trees
from dynas_bounds.live.portfolios import PLANS
from dynas_bounds.live.selection.trials import TrialTask
from dynas_bounds.live.selection.validation import held_out_predictions, mean_r2
from tests.live.helpers import run_prefix

GROUPS = np.repeat([1, 2, 3], 12)
SMALL_GRID = {"n_estimators": [3], "max_depth": [1, None], "criterion": ["squared_error", "poisson"]}


def synthetic():
    rng = np.random.default_rng(0)
    names = ELA_NAMES + FEATURE_NAMES
    return pl.DataFrame(rng.random((len(GROUPS), len(names))), list(names)), rng.normal(size=(len(GROUPS), 2, 1))


@pytest.mark.parametrize(
    "model",
    [Trees(1, trees=10), Forests(1, grid=SMALL_GRID), Forests(1, actual=True, grid=SMALL_GRID)],
    ids=["default", "paper", "paper-actual"],
)
def test_no_held_out_group_reaches_training(model):
    """Scrambling one group changes the predictions for all others, and none for the rest of its own."""
    trials, costs = synthetic()
    before = held_out_predictions(model, trials, costs, GROUPS, Runner(Executor(workers=1)), "")
    own = GROUPS == 2
    rest = own & (np.arange(len(GROUPS)) % 2 == 0)
    features = trials.to_numpy().copy()
    features[own & ~rest] *= 50
    costs[own] += [[3], [-3]]
    scrambled = pl.DataFrame(features, trials.columns)
    after = held_out_predictions(model, scrambled, costs, GROUPS, Runner(Executor(workers=1)), "")
    assert np.array_equal(after[rest], before[rest])
    assert all((after[other == GROUPS] != before[other == GROUPS]).any() for other in (1, 3))


def test_shifting_f_changes_none_of_the_default_selectors_choices():
    functions, budgets = range(1, 25), (60, 300)
    trials = pl.concat(
        TrialTask(Bench(BBOB, function, 3, 300, 7), range(1, 4), 1, PLANS["paper"], budgets).run()
        for function in functions
    )
    predict = Trees(1).fit(trials, trials["outcomes"].to_numpy())

    def choices(shift):
        rows = []
        for function in functions:
            for instance in (11, 12):
                f = bbob_objective(function, 3, instance, budget=1000, stop_at_target=False)
                shifted = Objective(lambda x, f=f: f(x) + shift, 3, budget=1000, resolution=f.resolution)
                rows.append(trajectory_features(*run_prefix(shifted, generator(function, instance))[:2]))
        return predict(pl.DataFrame(rows)).argmin(axis=1)

    plain = choices(0)
    assert len(np.unique(plain)) >= 3
    for shift in (-1234.5, 1e5):
        assert np.array_equal(choices(shift), plain)


def test_the_default_selector_learns_which_plan_wins_whatever_the_level():
    trials = synthetic()[0].with_columns(pl.col(FEATURE_NAMES[0]).round())
    second_wins = trials[FEATURE_NAMES[0]].to_numpy() > 0.5
    level = 100 * trials[FEATURE_NAMES[1]].to_numpy()
    costs = np.column_stack([level + second_wins, level + 0.5])
    predicted = Trees(1, FEATURE_NAMES[:2], trees=30, feature_share=1.0).fit(trials, costs)(trials)
    assert np.array_equal(predicted.argmin(axis=1), second_wins)


def test_scikit_learn_accepts_the_whole_grid_even_with_missing_features():
    x = np.random.default_rng(0).random((12, 3))
    x[0, 0] = np.nan
    for settings in ParameterGrid({**PAPER_GRID, "n_estimators": [1]}):
        assert np.isfinite(RandomForestRegressor(**settings).fit(x, x[:, 1]).predict(x)).all()


def test_r2_is_averaged_over_the_groups_not_pooled():
    actual = np.array([0.0, 2, 10, 12]).reshape(4, 1, 1)
    predicted = np.array([0.0, 2, 11, 11]).reshape(4, 1, 1)
    assert mean_r2(actual, predicted, np.array([1, 1, 2, 2])).tolist() == [[0.5]]
