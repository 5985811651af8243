import inspect

import numpy as np
import plotly.graph_objects as go
import pytest

import dynas_bounds as db
from dynas_bounds.reports import figures
from tests.samples import random_runs

STUDY = db.Study.of({name: random_runs(seed) for seed, name in enumerate("abcdefgh")}, focus="a")
FIGURES = {
    name: function
    for name, function in inspect.getmembers(figures, inspect.isfunction)
    if inspect.signature(function).return_annotation is go.Figure and name != "to_figure"
}


@pytest.mark.parametrize("name", FIGURES)
def test_every_figure_is_a_valid_plotly_figure(name):
    wanted = inspect.signature(FIGURES[name]).parameters
    arguments = {key: value for key, value in {"dim": 5, "function": 2, "value": "i1"}.items() if key in wanted}
    figure = FIGURES[name](STUDY, **arguments)
    assert isinstance(figure, go.Figure) and figure.data and figure.layout.title.text


def test_the_stitched_curve_ends_at_t():
    row = db.tables.bounds(STUDY).filter(function=2, dim=5).row(0, named=True)
    *_, stitched, switch = figures.ert_curves(STUDY, 2, dim=5).data
    assert (switch.x[0], switch.y[0], stitched.y[-1]) == (row["split"], row["ert_a1"], row["ert_dyn"])


def test_the_speedup_heatmap_shows_the_table():
    speedups = db.tables.bounds(STUDY)["speedup"].to_numpy().reshape(2, 3)
    assert 2 ** np.array(figures.speedup_heatmap(STUDY).data[0].z) == pytest.approx(speedups.clip(max=8), rel=1e-3)


def test_a_figure_of_one_dimension_asks_for_it():
    with pytest.raises(db.UsageError, match="Pass dim"):
        figures.ert_distribution(STUDY)
