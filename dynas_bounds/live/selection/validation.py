"""Leave-one-group-out predictions: each trial's come from a model that saw nothing of its group."""

import hashlib
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from sklearn.metrics import r2_score

from dynas_bounds.data.runs import Floats, Ints
from dynas_bounds.live.executor import Executor
from dynas_bounds.live.selection.models import Model


def digest(*arrays: Floats | Ints) -> str:
    """Stands for training data in a task's `repr`, so that other data never reuses the task's result."""
    return hashlib.sha256(b"".join(str(a.shape).encode() + a.tobytes() for a in arrays)).hexdigest()[:32]


@dataclass(frozen=True)
class FoldTask:
    """Train without one group, and predict that group."""

    model: Model
    held_out: int
    data: str
    features: pl.DataFrame = field(repr=False, compare=False)
    costs: Floats = field(repr=False, compare=False)
    groups: Ints = field(repr=False, compare=False)

    def run(self) -> pl.DataFrame:
        training = self.groups != self.held_out
        predict = self.model.fit(self.features.filter(training), self.costs[training], self.groups[training])
        return pl.DataFrame({"predicted": predict(self.features.filter(~training))})


def held_out_predictions(
    model: Model, trials: pl.DataFrame, costs: Floats, groups: Ints, executor: Executor, description: str
) -> Floats:
    """Predictions in the shape of `costs`, which is trial × plan × budget."""
    features = trials.select(model.features)
    budgets = costs.shape[2]
    spans = [slice(i, i + 1) for i in range(budgets)] if model.per_budget else [slice(budgets)]
    folds = []
    for span in spans:
        own = costs[:, :, span]
        data = digest(features.to_numpy(), own, groups)
        folds += [(span, FoldTask(model, int(g), data, features, own, groups)) for g in np.unique(groups)]
    predicted = np.empty_like(costs)
    for (span, task), frame in zip(folds, executor.run([task for _, task in folds], description), strict=True):
        predicted[groups == task.held_out, :, span] = frame["predicted"].to_numpy()
    return predicted


def mean_r2(actual: Floats, predicted: Floats, groups: Ints) -> Floats:
    """R² of each plan and budget within each held-out group, averaged over the groups as in the paper."""
    actual, predicted, shape = (
        actual.reshape(len(groups), -1),
        predicted.reshape(len(groups), -1),
        actual.shape,
    )
    scores = [
        r2_score(actual[groups == group], predicted[groups == group], multioutput="raw_values")
        for group in np.unique(groups)
    ]
    means: Floats = np.mean(scores, axis=0).reshape(shape[1:])
    return means
