"""Leave-one-group-out predictions: each trial's come from a model that saw nothing of its group."""

import hashlib
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from sklearn.metrics import r2_score

from dynas_bounds.data.runs import Floats, Ints
from dynas_bounds.live.experiments.runner import Runner
from dynas_bounds.live.learning.models import Learner


def digest(*arrays: Floats | Ints) -> str:
    """Stands for training data in a task's `repr`, so that other data never reuses the task's result."""
    return hashlib.sha256(b"".join(str(a.shape).encode() + a.tobytes() for a in arrays)).hexdigest()[:32]


@dataclass(frozen=True)
class FoldTask:
    """Train without one group, and predict that group."""

    learner: Learner
    held_out: int
    data: str
    features: pl.DataFrame = field(repr=False, compare=False)
    costs: Floats = field(repr=False, compare=False)
    groups: Ints = field(repr=False, compare=False)

    def run(self) -> pl.DataFrame:
        training = self.groups != self.held_out
        predict = self.learner.fit(self.features.filter(training), self.costs[training], self.groups[training])
        return pl.DataFrame({"predicted": predict(self.features.filter(~training))})


def held_out_predictions(
    learner: Learner, trials: pl.DataFrame, costs: Floats, groups: Ints, runner: Runner, description: str
) -> Floats:
    """Predictions in the shape of `costs`, which is trial × plan × budget."""
    features = trials.select(learner.features)
    budgets = costs.shape[2]
    spans = [(i, i + 1) for i in range(budgets)] if learner.per_budget else [(0, budgets)]
    folds: dict[tuple[int, int, int], FoldTask] = {}
    for first, end in spans:
        own = costs[:, :, first:end]
        data = digest(features.to_numpy(), own, groups)
        folds |= {
            (first, end, g): FoldTask(learner, g, data, features, own, groups) for g in np.unique(groups).tolist()
        }
    predicted = np.empty_like(costs)
    for (first, end, group), frame in runner.run(folds, description).items():
        predicted[groups == group, :, first:end] = frame["predicted"].to_numpy()
    return predicted


def mean_r2(actual: Floats, predicted: Floats, groups: Ints) -> Floats:
    """R² of each plan and budget within each held-out group, averaged over the groups as in the paper."""
    shape = actual.shape
    actual, predicted = actual.reshape(len(groups), -1), predicted.reshape(len(groups), -1)
    scores = [
        r2_score(actual[groups == group], predicted[groups == group], multioutput="raw_values")
        for group in np.unique(groups)
    ]
    means: Floats = np.mean(scores, axis=0).reshape(shape[1:])
    return means
