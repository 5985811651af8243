"""The learners. Each predicts, from a prefix's features, a cost for every plan; the lowest is chosen."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut

from dynas_bounds.data.runs import Floats, Ints
from dynas_bounds.live.learning.ela import ELA_NAMES
from dynas_bounds.live.learning.features import FEATURE_NAMES

Predictor = Callable[[pl.DataFrame], Floats]
"""From features, one row a trial, to costs in the shape of those that it was trained on."""

PAPER_GRID: Mapping[str, list[Any]] = {
    "n_estimators": [100, 500, 1000],
    "max_features": ["sqrt", "log2"],
    "max_depth": [4, 8, 15, None],
    "min_samples_split": [2, 5, 10],
    "criterion": ["squared_error", "absolute_error", "poisson"],
}
"""The paper's Table I, less `max_features="auto"`, which scikit-learn no longer has."""


def _matrix(trials: pl.DataFrame, names: tuple[str, ...]) -> Floats:
    # Trees compute in single precision, which a ratio of coefficients can exceed.
    matrix: Floats = np.clip(trials.select(names).to_numpy().astype(float), -1e30, 1e30)
    return matrix


@dataclass(frozen=True)
class Trees:
    """The default: one ensemble of extremely randomised trees for all plans and budgets.

    It learns each plan's cost less the mean of all plans. How hard a trial is then drops out, and every split
    serves to tell the plans apart.
    """

    seed: int
    features: tuple[str, ...] = FEATURE_NAMES
    trees: int = 200
    leaf: int = 3
    feature_share: float = 0.2
    per_budget: ClassVar[bool] = False

    def fit(self, trials: pl.DataFrame, costs: Floats, groups: Ints | None = None) -> FittedTrees:
        """`costs` is trial × plan, or trial × plan × budget."""
        centred = costs - costs.mean(axis=1, keepdims=True)
        forest = ExtraTreesRegressor(
            self.trees, min_samples_leaf=self.leaf, max_features=self.feature_share, random_state=self.seed
        )
        forest.fit(_matrix(trials, self.features), centred.reshape(len(costs), -1))
        return FittedTrees(forest, self.features, costs.shape[1:])


@dataclass(frozen=True)
class FittedTrees:
    forest: Any
    features: tuple[str, ...]
    shape: tuple[int, ...]

    def __call__(self, trials: pl.DataFrame) -> Floats:
        costs: Floats = self.forest.predict(_matrix(trials, self.features)).reshape(-1, *self.shape)
        return costs


@dataclass(frozen=True)
class Forests:
    """The paper's: a random forest for each plan and budget, on the 38 landscape features.

    It learns and predicts log10 precision or, with `actual`, precision itself. With a `grid`, each forest's
    settings are searched by leaving out one training group at a time; without, they are scikit-learn's.
    """

    seed: int
    actual: bool = False
    grid: Mapping[str, list[Any]] | None = None
    features: ClassVar[tuple[str, ...]] = ELA_NAMES
    per_budget: ClassVar[bool] = True

    def response(self, costs: Floats) -> Floats:
        return 10**costs if self.actual else costs

    def fit(self, trials: pl.DataFrame, costs: Floats, groups: Ints) -> Predictor:
        x, responses = _matrix(trials, self.features), self.response(costs).reshape(len(costs), -1)
        forests = [self._forest(x, y, groups) for y in responses.T]

        def predict(trials: pl.DataFrame) -> Floats:
            columns = [forest.predict(_matrix(trials, self.features)) for forest in forests]
            return np.column_stack(columns).reshape(-1, *costs.shape[1:])

        return predict

    def _forest(self, x: Floats, y: Floats, groups: Ints) -> Any:
        forest = RandomForestRegressor(random_state=self.seed)
        if self.grid is None:
            return forest.fit(x, y)
        # Poisson deviance takes no negative targets, which logarithms are.
        criteria = [name for name in self.grid["criterion"] if self.actual or name != "poisson"]
        grid = {**self.grid, "criterion": criteria}
        search = GridSearchCV(forest, grid, scoring="r2", cv=LeaveOneGroupOut(), error_score="raise")
        return search.fit(x, y, groups=groups)


Learner = Trees | Forests
